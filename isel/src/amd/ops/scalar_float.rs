//! Better encodings than the usual one for an `f32` operation: on the scalar unit, or with a literal in a short form.

use wavesmith_isa::Opcode::{self, *};
use wavesmith_isa::{Class, Features, Operand, OperandType};

use crate::amd::selection::Selection;
use crate::amd::word::{Pair, Source, Word};

fn scalar_opcode(vector: Opcode) -> Option<Opcode> {
    Some(match vector {
        V_ADD_F32 => S_ADD_F32,
        V_SUB_F32 => S_SUB_F32,
        V_MUL_F32 => S_MUL_F32,
        V_FMA_F32 => S_FMAC_F32,
        V_FLOOR_F32 => S_FLOOR_F32,
        V_CEIL_F32 => S_CEIL_F32,
        V_TRUNC_F32 => S_TRUNC_F32,
        V_RNDNE_F32 => S_RNDNE_F32,
        V_CVT_F32_U32 => S_CVT_F32_U32,
        V_CVT_F32_I32 => S_CVT_F32_I32,
        V_CVT_U32_F32 => S_CVT_U32_F32,
        V_CVT_I32_F32 => S_CVT_I32_F32,
        _ => return None,
    })
}

impl Selection<'_> {
    /// What the vector instruction `opcode` computes.
    #[inline]
    pub fn compute_float(&mut self, opcode: Opcode, sources: &[Source]) -> Pair {
        let may_improve = self.target.has(Features::FMAC) && sources.iter().all(Source::is_plain);
        let better = may_improve
            .then(|| self.on_scalar_unit(opcode, sources).or_else(|| self.fma_with_literal(opcode, sources)));
        better.flatten().map_or_else(|| self.code.compute(opcode, sources), |word| [word, Word::ZERO])
    }

    fn on_scalar_unit(&mut self, opcode: Opcode, sources: &[Source]) -> Option<Word> {
        let can = self.target.has(Features::SCALAR_FLOATS) && sources.iter().all(|source| !source.words[0].is_vector());
        let opcode = scalar_opcode(opcode).filter(|_| can)?;
        let result = self.code.temp(Class::Sgpr, 1);
        if let [_, _, addend] = sources {
            self.code.copy(result, &addend.words[..1]);
        }
        self.code.salu_to(opcode, result.into(), &sources[..sources.len().min(2)]);
        Some(result.into())
    }

    fn fma_with_literal(&mut self, opcode: Opcode, sources: &[Source]) -> Option<Word> {
        let (V_FMA_F32, &[left, right, addend]) = (opcode, sources) else { return None };
        let is_literal = |source: Source| source.constant(OperandType::F32).is_some_and(Operand::is_literal);
        let is_vector = |source: Source| source.words[0].is_vector();
        let [variable, other] = if is_vector(left) { [left, right] } else { [right, left] };
        let opcode = match is_vector(variable) {
            true if is_vector(other) && is_literal(addend) => V_FMAAK_F32,
            true if is_literal(other) && is_vector(addend) => V_FMAMK_F32,
            _ => return None,
        };
        let result = self.target.has_opcode(opcode).then(|| self.code.temp(Class::Vgpr, 1))?;
        self.code.emit(opcode, &[result.into()], &[variable, other, addend].map(|source| source.words[0].operand()));
        Some(result.into())
    }
}
