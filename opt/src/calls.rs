//! Which functions the kernels reach, and whether they can all be inlined.

use wavesmith_ir::{FuncId, Function, Inst, Module, Op, Space, Type, refill};
use wavesmith_libm_device::library;

use crate::{Error, ErrorKind, INLINED_SIZE_LIMIT, MODULE_SIZE_LIMIT, cost};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Open,
    /// With its size once everything is inlined.
    Done(u64),
}

#[derive(Clone, Copy)]
enum Task {
    Visit(FuncId),
    Measure(FuncId),
}

#[derive(Default)]
pub struct CallGraph {
    states: Vec<State>,
    tasks: Vec<Task>,
    /// Whether any reached function calls a library function that reads the table of turns.
    pub needs_table_of_turns: bool,
}

impl CallGraph {
    pub fn compute(&mut self, module: &Module) -> Result<(), Error> {
        refill(&mut self.states, module.functions.len(), State::Unseen);
        self.tasks.clear();
        self.needs_table_of_turns = false;
        let mut total = 0;
        for kernel in module.roots() {
            let function = &module.functions[kernel];
            if function.param_types().chain(function.results.iter().copied()).any(|ty| ty == Type::Ptr(Space::Generic))
            {
                let kind = ErrorKind::GenericInterface { function: function.name.clone() };
                return Err(Error { pos: function.pos, kind });
            }
            self.tasks.push(Task::Visit(kernel));
            self.run_tasks(module);
            if self.size(kernel) > INLINED_SIZE_LIMIT {
                return Err(Error { pos: function.pos, kind: ErrorKind::TooLarge { kernel: function.name.clone() } });
            }
            total += self.size(kernel);
            if total > MODULE_SIZE_LIMIT {
                return Err(Error { pos: function.pos, kind: ErrorKind::ModuleTooLarge });
            }
        }
        Ok(())
    }

    pub fn is_reached(&self, function: FuncId) -> bool {
        self.states[function] != State::Unseen
    }

    fn run_tasks(&mut self, module: &Module) {
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Visit(id) if self.states[id] == State::Unseen => {
                    self.states[id] = State::Open;
                    self.tasks.push(Task::Measure(id));
                    self.tasks.extend(calls(&module.functions[id]).map(Task::Visit));
                }
                Task::Visit(_) => {}
                Task::Measure(id) => {
                    let function = &module.functions[id];
                    let own = function.blocks.iter().map(|block| 1 + block.params.len() + block.insts.len());
                    let mut size = own.sum::<usize>() as u64;
                    for &value in function.blocks.iter().flat_map(|block| &block.insts) {
                        size = size.saturating_add(self.growth(function, &function.insts[value]));
                    }
                    self.states[id] = State::Done(size);
                }
            }
        }
    }

    /// What inlining or expansion adds for an instruction. One that is no longer than a float division counts once.
    fn growth(&mut self, function: &Function, inst: &Inst) -> u64 {
        match inst.op {
            Op::Call(callee) => return self.size(callee),
            Op::Math(math) => self.needs_table_of_turns |= library::may_read_table(math),
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {}
            _ => return 0,
        }
        cost::of(function, inst).saturating_sub(10).into()
    }

    fn size(&self, function: FuncId) -> u64 {
        if let State::Done(size) = self.states[function] { size } else { 0 }
    }
}

fn calls(function: &Function) -> impl Iterator<Item = FuncId> + '_ {
    function.blocks.iter().flat_map(|block| &block.insts).filter_map(|&value| match function.op(value) {
        Op::Call(callee) => Some(callee),
        _ => None,
    })
}

/// Appends the declarations that the finished functions still call, and points the calls at them.
pub fn keep_declarations(finished: &mut Vec<Function>, originals: &mut [Function]) {
    if !originals.iter().any(Function::is_declaration) {
        return;
    }
    let (mut places, mut kept, first) = (vec![FuncId::NONE; originals.len()], Vec::new(), finished.len());
    for Function { blocks, insts, .. } in finished.iter_mut() {
        for &value in blocks.iter().flat_map(|block| &block.insts) {
            if let Op::Call(callee) = &mut insts[value].op {
                if places[*callee] == FuncId::NONE {
                    places[*callee] = FuncId::new(first + kept.len());
                    kept.push(std::mem::take(&mut originals[callee.index()]));
                }
                *callee = places[*callee];
            }
        }
    }
    finished.append(&mut kept);
}
