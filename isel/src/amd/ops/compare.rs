//! Comparisons, which give lane masks.

use wavesmith_ir::{Inst, IntCond, Op, Value};
use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::Operand;

use super::float::by_width;
use crate::amd::selection::Selection;
use crate::amd::word::{Fill, Location, Source, Word, all_scalar};

/// How many masks from comparing one value with constants are kept in SGPRs for their later users.
const KEPT_MASKS: u32 = 16;

/// The vector comparisons of one type follow each other in the table, numbered by the outcomes that they accept:
/// 1 for less, 2 for equal, 4 for greater and 8 for unordered.
fn accepting(never: Opcode, outcomes: u8) -> Opcode {
    Opcode::ALL[never as usize + usize::from(outcomes)]
}

impl Selection<'_> {
    pub fn compare(&mut self, inst: &Inst) -> Option<Location> {
        let [left, right, _] = inst.args;
        let ty = self.function.ty(left);
        let (opcode, second) = match inst.op {
            Op::ICmp(cond) => return Some(self.compare_integers(cond, left, right)),
            // gfx12 has no instruction for these two.
            Op::FCmp(cond) if matches!(cond.bits(), 0 | 15) => {
                let word = if cond.bits() == 0 { Word::ZERO } else { Word::ONES };
                return Some([word; 2].into());
            }
            Op::FCmp(cond) => (
                accepting(by_width(ty, [V_CMP_F_F16, V_CMP_F_F32, V_CMP_F_F64]), cond.bits()),
                self.float_source(right),
            ),
            Op::FClass(classes) => {
                (by_width(ty, [V_CMP_CLASS_F16, V_CMP_CLASS_F32, V_CMP_CLASS_F64]), Word::Const(classes.into()).into())
            }
            _ => return None,
        };
        let first = self.float_source(left);
        Some(self.code.compute(opcode, &[first, second]).into())
    }

    /// An index into an array in registers makes a mask for each element, which both reading and writing use.
    /// Comparing again is one instruction, where spilling a mask is four.
    pub fn is_fleeting(&mut self, comparison: Value) -> bool {
        let Inst { op, args: [left, right, _], .. } = self.function.insts[comparison];
        let is_shared = op == Op::ICmp(IntCond::Eq) && self.use_counts[comparison] > 1;
        if !is_shared || self.function.constant(right).is_none() {
            return false;
        }
        let earlier = self.compared.filter(|&(subject, _)| subject == left).map_or(0, |(_, count)| count);
        self.compared = Some((left, earlier + 1));
        earlier >= KEPT_MASKS
    }

    /// The mask to choose by, lane by lane.
    pub fn choosing_mask(&mut self, condition: Value) -> Location {
        let (mask, Inst { op, args: [left, right, _], .. }) =
            (self.location(condition), self.function.insts[condition]);
        match op {
            Op::ICmp(cond) if mask.is_fleeting && mask.fill != Fill::Sign => self.compare_integers(cond, left, right),
            _ => mask,
        }
    }

    pub fn compare_integers(&mut self, cond: IntCond, left: Value, right: Value) -> Location {
        let (opcode, sources) = self.comparison(cond, left, right);
        if opcode.info().format.is_valu() {
            return self.code.compute(opcode, &sources).into();
        }
        self.code.salu_to(opcode, Operand::None, &sources);
        self.mask_of_scc()
    }

    pub fn mask_of_scc(&mut self) -> Location {
        let mask = self
            .code
            .compute(self.target.mask_opcode(S_CSELECT_B64), &[[Word::ONES; 2].into(), [Word::ZERO; 2].into()]);
        self.code.scc = Some(mask[0]);
        Location { fill: Fill::Sign, ..mask.into() }
    }

    /// Makes SCC say whether a uniform condition holds, or the opposite if this returns true.
    pub fn test(&mut self, condition: Value) -> bool {
        let mask = self.location(condition);
        let Inst { op, args: [left, right, _], .. } = self.function.insts[condition];
        // Comparing again is as short as testing the mask, and the mask may then be dead.
        if let (Op::ICmp(cond), Fill::Sign) = (op, mask.fill)
            && self.code.scc != Some(mask.words[0])
        {
            let (opcode, sources) = self.comparison(cond, left, right);
            self.code.salu_to(opcode, Operand::None, &sources);
            self.code.scc = Some(mask.words[0]);
        }
        self.test_mask(mask);
        mask.inverted
    }

    fn comparison(&mut self, cond: IntCond, left: Value, right: Value) -> (Opcode, [Source; 2]) {
        let both_fit = |signed: bool| self.fits(left, 32, signed) && self.fits(right, 32, signed);
        let width = self.function.ty(left).bits();
        // Sign extension keeps the unsigned order too.
        let (is_wide, signed) = match width {
            64 if both_fit(false) => (false, false),
            64 => (!both_fit(true), cond.is_signed()),
            _ => (false, cond.is_signed()),
        };
        let pairs = [left, right].map(|value| match is_wide {
            true => self.pair(value),
            false => [self.extended(value, signed), Word::ZERO],
        });
        let (outcomes, scalar) = match cond {
            IntCond::ULt | IntCond::SLt => (1, [S_CMP_LT_U32, S_CMP_LT_I32]),
            IntCond::Eq => (2, [if is_wide { S_CMP_EQ_U64 } else { S_CMP_EQ_U32 }; 2]),
            IntCond::ULe | IntCond::SLe => (3, [S_CMP_LE_U32, S_CMP_LE_I32]),
            IntCond::UGt | IntCond::SGt => (4, [S_CMP_GT_U32, S_CMP_GT_I32]),
            IntCond::Ne => (5, [if is_wide { S_CMP_LG_U64 } else { S_CMP_LG_U32 }; 2]),
            IntCond::UGe | IntCond::SGe => (6, [S_CMP_GE_U32, S_CMP_GE_I32]),
        };
        let has_scalar_form = !is_wide || matches!(cond, IntCond::Eq | IntCond::Ne);
        let opcode = if has_scalar_form && all_scalar(pairs.as_flattened()) {
            scalar[usize::from(signed)]
        } else {
            let never = [[V_CMP_F_U32, V_CMP_F_I32], [V_CMP_F_U64, V_CMP_F_I64]];
            accepting(never[usize::from(is_wide)][usize::from(signed)], outcomes)
        };
        (opcode, pairs.map(Source::from))
    }
}
