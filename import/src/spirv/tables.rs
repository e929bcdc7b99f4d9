//! Finds the private arrays that only ever hold one constant, so that they can lie in constant memory.
//!
//! That is how GLSL compilers index a `const` array: they copy it to a variable first, in each work-item.

use rspirv::spirv::Op as Opcode;
use rustc_hash::FxHashMap;

use super::Reader;
use super::ids::Id;
use crate::lower::{Shape, TypeId};

/// A smaller array is better off in registers.
const LEAST_BYTES: u32 = 33;

impl Reader<'_> {
    /// The constant that a function's variable holds whenever it is read, if it is a table.
    pub(super) fn table(&mut self, variable: Id, memory: TypeId) -> Option<Id> {
        let layout = self.lowering.types[memory];
        if !self.outline.is_shader || layout.size < LEAST_BYTES || !matches!(layout.shape, Shape::Array { .. }) {
            return None;
        }
        if self.body.tables.is_none() {
            self.body.tables = Some(self.find_tables().unwrap_or_default());
        }
        self.body.tables.as_ref()?.get(&variable).copied()
    }

    #[inline]
    pub(super) fn is_table(&self, variable: Id) -> bool {
        self.body.tables.as_ref().is_some_and(|tables| tables.contains_key(&variable))
            && matches!(self.ids.meaning(variable), super::ids::Meaning::Pointer(pointer) if pointer.is_constant())
    }

    /// Any word that equals a pointer's id counts as a use of it, unless it is known to be something else.
    fn find_tables(&self) -> Option<FxHashMap<Id, Id>> {
        let (mut variable_of, mut contents) = (FxHashMap::<Id, Id>::default(), FxHashMap::<Id, Id>::default());
        let mut others = Vec::new();
        let (mut pos, end) = (self.body.span.start, self.body.span.end);
        while pos < end {
            let mut instruction = self.stream.at(pos).ok()?;
            pos = instruction.next;
            let written = match instruction.opcode {
                Opcode::Variable => {
                    let [_, id, _] = instruction.words().ok()?;
                    variable_of.insert(id, id);
                    instruction.optional().map(|initial| [id, initial])
                }
                Opcode::AccessChain | Opcode::InBoundsAccessChain => {
                    let [_, id, base] = instruction.words().ok()?;
                    match variable_of.get(&base) {
                        Some(&variable) => _ = variable_of.insert(id, variable),
                        None => others.push(base),
                    }
                    None
                }
                Opcode::Store => Some(instruction.words().ok()?),
                Opcode::Load | Opcode::Line | Opcode::CompositeExtract | Opcode::VectorShuffle => None,
                _ => {
                    others.extend(std::iter::from_fn(|| instruction.optional()));
                    None
                }
            };
            if let Some([pointer, value]) = written {
                let is_whole = variable_of.get(&pointer) == Some(&pointer) && self.is(value, Opcode::ConstantComposite);
                if !is_whole || *contents.entry(pointer).or_insert(value) != value {
                    others.extend([pointer, value]);
                }
            }
        }
        for variable in others.iter().filter_map(|pointer| variable_of.get(pointer)) {
            contents.remove(variable);
        }
        Some(contents)
    }
}
