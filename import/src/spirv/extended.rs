//! Extended instruction sets, and `OpenCL.std` among them.

use rspirv::spirv::{FPRoundingMode, GlslStd450Op, OpenclStd100Op};
use smallvec::SmallVec;
use wavesmith_ir::{Emit, Flags};

use super::Reader;
use super::conversions::direction;
use super::ids::{Id, Meaning};
use super::stream::Instruction;
use crate::error::Result;
use crate::lower::{Lowering, OpenCl, Operand, TypeId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InstructionSet {
    OpenCl,
    Glsl,
    /// Its instructions mean nothing to the program.
    Debug,
    Printf,
    Other,
}

impl InstructionSet {
    pub fn named(name: &str) -> Self {
        match name {
            "OpenCL.std" => Self::OpenCl,
            "GLSL.std.450" => Self::Glsl,
            "NonSemantic.DebugPrintf" => Self::Printf,
            "DebugInfo" | "OpenCL.DebugInfo.100" | "SPIRV.debug" => Self::Debug,
            _ if name.starts_with("NonSemantic.") => Self::Debug,
            _ => Self::Other,
        }
    }
}

impl Reader<'_> {
    pub(super) fn is_debug_set(&self, set: Id) -> bool {
        matches!(self.ids.meaning(set), Meaning::Set(InstructionSet::Debug))
    }

    /// `instruction` is at the set.
    pub(super) fn extended(&mut self, ty: TypeId, flags: Flags, instruction: &mut Instruction) -> Result<Operand> {
        let set = instruction.word()?;
        match self.ids.meaning(set) {
            Meaning::Set(InstructionSet::OpenCl) => {
                let function = instruction.enumerant("instruction of OpenCL.std", OpenclStd100Op::from_u32)?;
                self.opencl(function, ty, flags, instruction)
            }
            Meaning::Set(InstructionSet::Glsl) => {
                let function = instruction.enumerant("instruction of GLSL.std.450", GlslStd450Op::from_u32)?;
                self.glsl(function, ty, flags, instruction)
            }
            Meaning::Set(InstructionSet::Debug) => Ok(self.lowering.build(ty, Lowering::undef)),
            Meaning::Set(InstructionSet::Printf) => Err(self.unsupported("`printf`")),
            Meaning::Set(InstructionSet::Other) => {
                let mut import = self.definition(set)?;
                import.word()?;
                Err(self.unsupported(format!("the instruction set `{}`", import.string()?)))
            }
            _ => Err(self.not_a("set of instructions", set)),
        }
    }

    /// Calls a function of OpenCL C.
    pub(super) fn built_in(&mut self, name: &str, arguments: &[Operand], ty: TypeId, flags: Flags) -> Result<Operand> {
        let function = OpenCl::named(name, true).ok_or_else(|| self.unsupported(format!("`{name}`")))?;
        self.lowering.opencl(function, arguments, ty, flags)
    }

    fn opencl(
        &mut self,
        op: OpenclStd100Op,
        ty: TypeId,
        flags: Flags,
        instruction: &mut Instruction,
    ) -> Result<Operand> {
        use OpenclStd100Op::*;
        let function = *self.opencl_functions.entry(op).or_insert_with(|| OpenCl::extended(name_of(op)));
        let mut function = function.ok_or_else(|| self.unsupported(format!("`{}`", name_of(op))))?;
        let is_rounded = matches!(op, vstore_half_r | vstore_halfn_r | vstorea_halfn_r);
        let literals = usize::from(is_rounded || matches!(op, vloadn | vload_halfn | vloada_halfn));
        let mut arguments = SmallVec::<[Operand; 4]>::new();
        while instruction.remaining() > literals {
            arguments.push(self.next(instruction)?);
        }
        if is_rounded {
            function = function.rounded(direction(instruction.enumerant("rounding mode", FPRoundingMode::from_u32)?));
        }
        self.lowering.opencl(function, &arguments, ty, flags)
    }
}

/// What `Debug` gives, without its table of pointers, each of which would cost a relocation at start-up.
fn name_of(op: OpenclStd100Op) -> &'static str {
    let (index, names) = match op as usize {
        number @ 201.. => (number - 201, "u_abs u_abs_diff u_mul_hi u_mad_hi"),
        number @ 141.. => (
            number - 141,
            "\
            s_abs s_abs_diff s_add_sat u_add_sat s_hadd u_hadd s_rhadd u_rhadd s_clamp u_clamp clz ctz s_mad_hi \
            u_mad_sat s_mad_sat s_max u_max s_min u_min s_mul_hi rotate s_sub_sat u_sub_sat u_upsample s_upsample \
            popcount s_mad24 u_mad24 s_mul24 u_mul24 vloadn vstoren vload_half vload_halfn vstore_half vstore_half_r \
            vstore_halfn vstore_halfn_r vloada_halfn vstorea_halfn vstorea_halfn_r shuffle shuffle2 printf prefetch \
            bitselect select",
        ),
        number => (
            number,
            "\
            acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh cospi \
            erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot ilogb ldexp lgamma \
            lgamma_r log log2 log10 log1p logb mad maxmag minmag modf nan nextafter pow pown powr remainder remquo \
            rint rootn round rsqrt sin sincos sinh sinpi sqrt tan tanh tanpi tgamma trunc half_cos half_divide \
            half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_powr half_recip half_rsqrt half_sin \
            half_sqrt half_tan native_cos native_divide native_exp native_exp2 native_exp10 native_log native_log2 \
            native_log10 native_powr native_recip native_rsqrt native_sin native_sqrt native_tan fclamp degrees \
            fmax_common fmin_common mix radians step smoothstep sign cross distance length normalize fast_distance \
            fast_length fast_normalize",
        ),
    };
    names.split(' ').nth(index).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_but_printf_has_its_name_and_a_meaning() {
        for op in (0..1000).filter_map(OpenclStd100Op::from_u32) {
            assert_eq!(name_of(op), format!("{op:?}"));
            assert_eq!(OpenCl::extended(name_of(op)).is_some(), op != OpenclStd100Op::printf, "{op:?}");
        }
    }
}
