//! The scalar parts of a type, in the order of memory.

use smallvec::SmallVec;
use wavesmith_ir::Type;

use super::{Layout, Shape, TypeId, Types};

/// Parts of one type that lie side by side in memory. Those of `i1` are packed as bits.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub part: Type,
    pub count: u32,
    pub offset: u32,
}

pub type Runs = SmallVec<[Run; 4]>;

impl Types {
    /// Where the parts of a value lie in memory, in order.
    pub fn runs(&self, ty: TypeId) -> Runs {
        let mut runs = Runs::new();
        self.collect_runs(ty, 0, &mut runs);
        runs
    }

    pub fn part_types(&self, ty: TypeId) -> SmallVec<[Type; 16]> {
        let Layout { part, parts, shape, .. } = self[ty];
        match shape {
            Shape::Array { .. } | Shape::Struct { .. } => {
                self.runs(ty).iter().flat_map(|run| std::iter::repeat_n(run.part, run.count as usize)).collect()
            }
            _ => SmallVec::from_elem(part, parts as usize),
        }
    }

    fn collect_runs(&self, ty: TypeId, offset: u32, runs: &mut Runs) {
        let Layout { part, parts: count, .. } = self[ty];
        if count == 0 {
            return;
        }
        if part == Type::Void {
            for member in (0..).map_while(|index| self.member(ty, index)) {
                self.collect_runs(member.ty, offset + member.offset, runs);
            }
            return;
        }
        match runs.last_mut() {
            Some(last)
                if last.part == part && part != Type::I1 && last.offset + last.count * part.bytes() == offset =>
            {
                last.count += count;
            }
            _ => runs.push(Run { part, count, offset }),
        }
    }
}
