//! Values that are used before their definition.

use wavesmith_ir::{Inst, Op, Value};

use crate::error::Result;
use crate::lower::{Lowering, Operand, TypeId};

impl Lowering {
    /// Stands for a value that is defined further on.
    pub fn placeholder(&mut self, ty: TypeId) -> Operand {
        self.build(ty, |this, part| {
            let placeholder = this.function.add_value(Inst::new(Op::Param, part, &[]), this.pos);
            this.flow.placeholders.push(placeholder);
            placeholder
        })
    }

    /// Call at each use of a placeholder.
    pub fn use_placeholder(&mut self) {
        self.flow.placeholders_spread = true;
    }

    pub fn define_placeholder(&mut self, placeholder: Operand, value: Operand) -> Result<()> {
        self.check_type(value.ty, placeholder.ty)?;
        self.flow.definitions.resize(self.function.insts.len(), Value::NONE);
        for index in 0..self.types[value.ty].parts as usize {
            let (placeholder, value) = (self.part(placeholder, index), self.part(value, index));
            let value = resolve(&mut self.flow.definitions, value);
            if value == placeholder {
                return Err(self.invalid("this value is defined in terms of itself"));
            }
            self.flow.definitions[placeholder] = value;
        }
        Ok(())
    }

    pub(super) fn replace_placeholders(&mut self) {
        let (flow, function) = (&mut self.flow, &mut self.function);
        if flow.placeholders.is_empty() {
            return;
        }
        let mut replace = |value: &mut Value| *value = resolve(&mut flow.definitions, *value);
        flow.incoming.iter_mut().for_each(|incoming| replace(&mut incoming.value));
        if std::mem::take(&mut flow.placeholders_spread) {
            for value in (0..function.insts.len()).map(Value::new) {
                function.args_mut(value).iter_mut().for_each(&mut replace);
            }
            for block in function.block_ids() {
                function.map_terminator_args(block, |value| resolve(&mut flow.definitions, value));
            }
        }
        flow.placeholders.drain(..).for_each(|placeholder| function.insts[placeholder].op = Op::Undef);
        flow.definitions.clear();
    }
}

/// Follows placeholders to the value that they stand for, and shortens the way for next time.
fn resolve(definitions: &mut [Value], start: Value) -> Value {
    let mut end = start;
    while let Some(&next) = definitions.get(end.index()).filter(|&&next| next != Value::NONE) {
        end = next;
    }
    let mut step = start;
    while step != end {
        step = std::mem::replace(&mut definitions[step.index()], end);
    }
    end
}
