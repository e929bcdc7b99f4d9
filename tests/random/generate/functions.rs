//! Functions, and calls to them.

use wavesmith::ir::{Space, Type};

use super::control::MAX_REPEATS;
use super::kernel::CONTEXT;
use super::{Generator, Value, commas};
use crate::case::Edit;

/// With the `CONTEXT`, they fit the registers that a public function's arguments arrive in.
const MOST_PUBLIC_PARAMS: usize = 7;

#[derive(Clone)]
pub struct Callee {
    params: Vec<Value>,
    results: Vec<Type>,
    cost: usize,
}

impl Generator {
    pub(super) fn function(&mut self) {
        let (first_line, was_portable) = (self.lines.len(), self.is_portable);
        self.is_portable &= !self.has_public_functions;
        let (params, results) = self.signature();
        // Arguments arrive in VGPRs, so without this little would be loaded into SGPRs.
        let has_scalar_input = self.has_public_functions && self.has_wave_operations;
        let rename = |name| if has_scalar_input && name == "%in" { "%in.each" } else { name };
        let declared = CONTEXT.iter().map(|(name, ty)| format!("{}: {ty}", rename(name)));
        let declared = commas(declared.chain(params.iter().map(|param| format!("{param}: {}", param.ty))));
        let arrow = if results.is_empty() { "" } else { "->" };
        let public = if self.has_public_functions { "public " } else { "" };
        self.line(format!("{public}function @f{}({declared}) {arrow} {} {{", self.callees.len(), commas(&results)));
        self.lines.extend(has_scalar_input.then(|| "%in = first_lane %in.each".to_owned()));
        let statement_count = 1 + self.dice.below(if self.has_public_functions { 30 } else { 10 });
        self.body(&params, &results, statement_count);
        self.callees.push(Callee { params, results, cost: self.cost });
        self.edits.push(Edit { lines: first_line..self.lines.len(), text: String::new() });
        self.is_portable = was_portable;
    }

    fn signature(&mut self) -> (Vec<Value>, Vec<Type>) {
        let mut params = self.random_params(4, true);
        // A pointer to private memory would outlive it.
        let lasts = |ty: &Type| !matches!(ty.space(), Some(Space::Private | Space::Generic));
        let mut results: Vec<_> = (0..self.dice.below(4)).map(|_| self.any_type()).filter(lasts).collect();
        if self.has_public_functions {
            // In LLVM's PTX, a constant pointer is a generic one here, and a shared one is short.
            params.retain(|param| !matches!(param.ty.space(), Some(Space::Constant | Space::Generic)));
            params.truncate(MOST_PUBLIC_PARAMS);
            results.retain(|ty| !matches!(ty, Type::I8 | Type::I16 | Type::Ptr(Space::Shared)));
        }
        (params, results)
    }

    pub(super) fn call(&mut self) {
        let knows_lanes = self.place.has_defined_lanes && (self.place.converged || !self.is_portable);
        if self.callees.is_empty() || (self.has_wave_operations && !knows_lanes) {
            return;
        }
        let number = self.dice.below(self.callees.len());
        let Callee { params, results, cost } = self.callees[number].clone();
        let is_first_costly_call = self.has_public_functions && self.place.repeats == 1 && self.cost < 4 * MAX_REPEATS;
        if cost * self.place.repeats > 4 * MAX_REPEATS && !is_first_costly_call {
            return;
        }
        self.cost += cost * self.place.repeats;
        let args = self.arguments(&params);
        let args = format!("{}, {}", commas(CONTEXT.map(|(name, _)| name)), self.uses(&args));
        let results: Vec<_> = results.into_iter().map(|ty| self.fresh(ty, false)).collect();
        let equals = if results.is_empty() { "" } else { " = " };
        self.line(format!("{}{equals}call @f{number}({args})", commas(&results)));
        results.into_iter().for_each(|result| self.keep(result));
    }
}
