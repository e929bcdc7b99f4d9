//! The order of the passes.

use wavesmith_ir::{FuncId, Function, Global, Module};

use super::Optimizer;
use crate::branches::Outcome;
use crate::copy::{self, Source};
use crate::fold::Folder;
use crate::hoist::Appetite;
use crate::limits::{Excess, check_loops};
use crate::unroll::{GROWTH_LIMIT, TripCount};
use crate::{OptLevel, Remark, finish, generic, irreducible, rotate, thread};

/// A step that can expose more work for itself runs at most this often.
const ROUND_LIMIT: usize = 4;
/// How deep a nest of loops may be whose counts each depend on the loops around.
const UNROLL_ROUND_LIMIT: usize = 8;

impl Optimizer {
    /// What is done once for a function, however often it is called.
    pub(super) fn prepare(&mut self, function: &mut Function, index: usize, level: OptLevel) -> Result<(), Excess> {
        self.shape.compute(function);
        check_loops(function, &self.shape)?;
        if self.shape.loops.is_irreducible() {
            irreducible::make_reducible(function, &self.shape.cfg)?;
            self.shape.compute(function);
        }
        if level == OptLevel::O2 {
            self.promoter.run(function, &self.shape, &mut self.ssa)?;
        }
        copy::write_steps(&self.shape, &mut self.function_steps[index]);
        Ok(())
    }

    /// Leaves the optimised kernel at hand.
    pub(super) fn run_passes(
        &mut self,
        module: &Module,
        kernel: FuncId,
        remarks: Option<&mut Vec<Remark>>,
    ) -> Result<(), Excess> {
        self.inline(module, kernel)?;
        check_loops(&self.kernel, &self.shape)?;
        self.passed("inline");
        if self.mode.simplify {
            self.improve(&module.globals, remarks)
        } else {
            self.resolve_generic_pointers(&module.globals).map(drop)
        }
    }

    fn improve(&mut self, globals: &[Global], remarks: Option<&mut Vec<Remark>>) -> Result<(), Excess> {
        self.promote(globals)?;
        if self.resolve_generic_pointers(globals)? {
            self.promote(globals)?;
        }
        self.passed("promote");
        self.simplify_flow(globals)?;
        self.passed("simplify flow");
        if self.shape.has_loops() {
            self.improve_loops(globals, remarks)?;
        } else {
            self.promote_indexed()?;
        }
        self.passed("loops");
        self.mode.expand = true;
        self.copy(globals)?;
        if self.workspace.has_expanded {
            self.is_untidy |= self.hoist(Appetite::OnlyDear);
        }
        // Selections between addresses have only now been resolved.
        self.promote(globals)?;
        self.passed("expand math");
        self.settle(globals)?;
        self.passed("simplify flow");
        self.arrange();
        Ok(())
    }

    /// Whether there were any.
    fn resolve_generic_pointers(&mut self, globals: &[Global]) -> Result<bool, Excess> {
        let has_any = generic::has_generic_pointers(&self.kernel, &self.usage);
        if has_any {
            self.resolver.run(&mut self.kernel, &self.shape);
            self.shape.compute(&self.kernel);
            self.workspace.forget();
            self.copy(globals)?;
        }
        Ok(has_any)
    }

    fn improve_loops(&mut self, globals: &[Global], remarks: Option<&mut Vec<Remark>>) -> Result<(), Excess> {
        rotate::rotate_loops(&mut self.kernel, &self.shape, &mut self.repair);
        self.repair.finish(&mut self.kernel, &mut self.shape, &mut self.ssa)?;
        self.copy(globals)?;
        self.passed("loops");
        let unrolled = self.unroll(globals, remarks)?;
        self.passed("unroll");
        self.promote_indexed()?;
        if self.shape.has_loops() {
            self.hoist(Appetite::All);
            self.reducer.run(&mut self.kernel, &self.shape, &self.usage);
        }
        if unrolled {
            self.simplify_flow(globals)?;
        } else {
            self.flatten_branches();
        }
        Ok(())
    }

    fn promote_indexed(&mut self) -> Result<(), Excess> {
        if self.indexer.run(&mut self.kernel, &self.shape) {
            self.promoter.run(&mut self.kernel, &self.shape, &mut self.ssa)?;
            self.remove_dead();
        }
        Ok(())
    }

    /// Whether anything moved.
    fn hoist(&mut self, appetite: Appetite) -> bool {
        self.shape.has_loops() && {
            self.aliases.compute(&self.kernel, &self.shape);
            self.hoister.run(&mut self.kernel, &self.shape, &mut self.usage, &self.aliases, appetite)
        }
    }

    /// What one slot held may, once folded, be an offset into another.
    fn promote(&mut self, globals: &[Global]) -> Result<(), Excess> {
        for _ in 0..ROUND_LIMIT {
            if !self.promoter.run(&mut self.kernel, &self.shape, &mut self.ssa)? {
                break;
            }
            self.remove_dead();
            self.is_untidy = true;
            if !self.kernel.slots.is_empty() {
                self.copy(globals)?;
            }
        }
        Ok(())
    }

    fn simplify_flow(&mut self, globals: &[Global]) -> Result<(), Excess> {
        if self.shape.order().len() == 1 {
            return Ok(());
        }
        for _ in 0..ROUND_LIMIT {
            thread::thread_jumps(&mut self.kernel, &self.shape, &mut self.repair);
            if !self.repair.finish(&mut self.kernel, &mut self.shape, &mut self.ssa)? {
                break;
            }
            self.copy(globals)?;
        }
        self.flatten_branches();
        Ok(())
    }

    /// Whether any loop was unrolled. Each round can make the counts of further loops known.
    fn unroll(&mut self, globals: &[Global], mut remarks: Option<&mut Vec<Remark>>) -> Result<bool, Excess> {
        let (mut allowance, mut rounds) = (GROWTH_LIMIT, 0);
        loop {
            let unrolls = self.unroller.choose(&self.kernel, &self.shape, &self.usage, &mut allowance);
            remarks.iter_mut().for_each(|remarks| remarks.extend(self.unroller.remarks()));
            if !unrolls {
                return Ok(rounds > 0);
            }
            let has_other_exits = |(id, trips): (usize, &Option<TripCount>)| {
                trips.is_some_and(|trips| trips.has_other_exits(&self.kernel, &self.shape, id))
            };
            let closed: Vec<bool> = self.unroller.chosen.iter().enumerate().map(has_other_exits).collect();
            if closed.contains(&true) {
                self.repair.close_loops(&mut self.kernel, &self.shape, &self.usage, &mut self.ssa, &closed)?;
            }
            self.copy(globals)?;
            self.promote(globals)?;
            rounds += 1;
            if rounds == UNROLL_ROUND_LIMIT {
                allowance = 0;
            }
        }
    }

    /// Brings the control flow into its final form.
    fn settle(&mut self, globals: &[Global]) -> Result<(), Excess> {
        for _ in 0..ROUND_LIMIT {
            self.flatten_branches();
            if !self.is_untidy {
                break;
            }
            self.copy(globals)?;
        }
        Ok(())
    }

    /// The passes whose work a copy would undo.
    fn arrange(&mut self) {
        let Self { kernel, shape, usage, aliases, .. } = self;
        aliases.compute(kernel, shape);
        aliases.mark_unwritten(kernel, shape);
        if self.contractor.run(kernel, shape, usage) | self.merger.run(kernel, shape, aliases) {
            usage.remove_dead(kernel, shape);
        }
        self.sinker.run(kernel, shape, usage);
    }

    fn flatten_branches(&mut self) {
        let outcome = self.branches.run(&mut self.kernel, &self.shape, &self.usage);
        self.is_untidy |= outcome == Outcome::Converted;
        if outcome != Outcome::Unchanged {
            self.shape.compute(&self.kernel);
        }
        if outcome == Outcome::Shortened {
            self.usage.remove_dead(&mut self.kernel, &self.shape);
        }
    }

    fn inline(&mut self, module: &Module, kernel: FuncId) -> Result<(), Excess> {
        let function = &module.functions[kernel];
        self.kernel.kernel.clone_from(&function.kernel);
        self.workspace.function.kernel.clone_from(&function.kernel);
        let source =
            Source { functions: &module.functions, steps: &self.function_steps, kernel, aliases: None, unrolled: &[] };
        self.workspace.forget();
        // A refusal may have cut the last kernel short.
        self.unroller.chosen.clear();
        let out = Folder::new(&mut self.workspace, &module.globals, self.mode, function);
        self.is_untidy = copy::copy(source, out, &mut self.tables)?;
        self.adopt_copy();
        Ok(())
    }

    /// Also unrolls the loops that the unroller has chosen. Needs `shape`, but not `usage`.
    fn copy(&mut self, globals: &[Global]) -> Result<(), Excess> {
        copy::write_steps(&self.shape, &mut self.kernel_steps);
        self.aliases.compute(&self.kernel, &self.shape);
        let source = Source {
            functions: std::slice::from_ref(&self.kernel),
            steps: std::slice::from_ref(&self.kernel_steps),
            kernel: FuncId(0),
            aliases: Some(&self.aliases),
            unrolled: &self.unroller.chosen,
        };
        let out = Folder::new(&mut self.workspace, globals, self.mode, &self.kernel);
        self.is_untidy = copy::copy(source, out, &mut self.tables)?;
        self.unroller.chosen.clear();
        self.adopt_copy();
        Ok(())
    }

    fn adopt_copy(&mut self) {
        std::mem::swap(&mut self.kernel, &mut self.workspace.function);
        self.shape.compute(&self.kernel);
        self.remove_dead();
    }

    fn remove_dead(&mut self) {
        self.usage.remove_dead(&mut self.kernel, &self.shape);
        finish::drop_unused_slots(&mut self.kernel, |slot| self.usage.count(slot) > 0);
    }
}
