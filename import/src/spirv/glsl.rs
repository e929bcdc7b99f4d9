//! `GLSL.std.450`. Its functions are as accurate as OpenCL's, which is more than Vulkan asks for.

use rspirv::spirv::GlslStd450Op as Glsl;
use wavesmith_ir::{Emit, Flags, FloatCond, IntCond, MathFn, Op, Type};

use super::Reader;
use super::stream::Instruction;
use crate::error::Result;
use crate::lower::{Intrinsic, Operand, TypeId};

/// The functions that are one operation on floats of one type.
fn float_operation(function: Glsl) -> Option<Op> {
    use Glsl::*;
    let math = match function {
        Round | RoundEven => return Some(Op::RoundEven),
        Trunc => return Some(Op::RoundToZero),
        FAbs => return Some(Op::FAbs),
        Floor => return Some(Op::Floor),
        Ceil => return Some(Op::Ceil),
        Sqrt => return Some(Op::Sqrt),
        FMin | NMin => return Some(Op::FMin),
        FMax | NMax => return Some(Op::FMax),
        Fma => return Some(Op::Fma),
        Sin => MathFn::Sin,
        Cos => MathFn::Cos,
        Tan => MathFn::Tan,
        Asin => MathFn::Asin,
        Acos => MathFn::Acos,
        Atan => MathFn::Atan,
        Sinh => MathFn::Sinh,
        Cosh => MathFn::Cosh,
        Tanh => MathFn::Tanh,
        Asinh => MathFn::Asinh,
        Acosh => MathFn::Acosh,
        Atanh => MathFn::Atanh,
        Atan2 => MathFn::Atan2,
        Pow => MathFn::Pow,
        Exp => MathFn::Exp,
        Log => MathFn::Log,
        Exp2 => MathFn::Exp2,
        Log2 => MathFn::Log2,
        InverseSqrt => MathFn::Rsqrt,
        _ => return None,
    };
    Some(Op::Math(math))
}

/// The functions that OpenCL C has too, with signed integers.
fn opencl_name(function: Glsl) -> Option<&'static str> {
    use Glsl::*;
    Some(match function {
        SAbs => "abs",
        FSign => "sign",
        Radians => "radians",
        Degrees => "degrees",
        SMin => "min",
        SMax => "max",
        FClamp | NClamp | SClamp => "clamp",
        Step => "step",
        SmoothStep => "smoothstep",
        Cross => "cross",
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn glsl(
        &mut self,
        function: Glsl,
        ty: TypeId,
        flags: Flags,
        instruction: &mut Instruction,
    ) -> Result<Operand> {
        use Glsl::*;
        if matches!(function, Modf | Frexp) {
            return self.split_to_memory(function == Frexp, instruction);
        }
        let operands = self.rest(instruction)?;
        let out = &mut self.lowering;
        match (function, float_operation(function), &*operands) {
            (Fma, Some(op), &[a, b, c]) => out.float_op(op, flags, [a, b, c]),
            (FMin | NMin | FMax | NMax | Atan2 | Pow, Some(op), &[a, b]) => out.float_op(op, flags, [a, b]),
            (_, Some(op), &[a]) => out.float_op(op, flags, [a]),
            _ if let Some(name) = opencl_name(function) => self.built_in(name, &operands, ty, flags),
            (UMin, _, &[a, b]) => self.integer(Op::UMin, a, b),
            (UMax, _, &[a, b]) => self.integer(Op::UMax, a, b),
            (UClamp, _, &[value, least, greatest]) => {
                self.integer(Op::UMax, value, least).and_then(|raised| self.integer(Op::UMin, raised, greatest))
            }
            (SSign, _, &[value]) => {
                let zero = self.splat(value.ty, 0);
                self.intrinsic(Intrinsic::ThreeWay { signed: true }, &[value, zero], ty)
            }
            (FindILsb | FindSMsb | FindUMsb, _, &[value]) => self.find_bit(function, value, ty),
            (Fract, _, &[value]) => {
                let whole = out.float_op(Op::Floor, flags, [value])?;
                out.float_op(Op::FSub, flags, [value, whole])
            }
            (FMix, _, &[from, to, share]) => {
                let one = self.floats(ty, 1.0);
                let out = &mut self.lowering;
                let rest = out.float_op(Op::FSub, flags, [one, share])?;
                let terms = [out.float_op(Op::FMul, flags, [from, rest])?, out.float_op(Op::FMul, flags, [to, share])?];
                out.float_op(Op::FAdd, flags, terms)
            }
            (ModfStruct, _, &[value]) => self.whole_and_fraction(value),
            (FrexpStruct, _, [_]) => self.intrinsic(Intrinsic::Frexp, &operands, ty),
            (Ldexp, _, [_, _]) => self.intrinsic(Intrinsic::Ldexp, &operands, ty),
            (Determinant, _, &[matrix]) => out.determinant(matrix, flags),
            (MatrixInverse, _, &[matrix]) => out.inverse(matrix, flags),
            (Length | Distance | Normalize | FaceForward | Reflect | Refract, ..) => {
                self.geometry(function, &operands, flags)
            }
            (_, None, &[value]) if let Some(packed) = self.packing(function, value, ty)? => Ok(packed),
            _ => Err(self.unsupported(format!("`{function:?}` of GLSL.std.450, with {} operands,", operands.len()))),
        }
    }

    /// The fraction comes first.
    fn whole_and_fraction(&mut self, value: Operand) -> Result<Operand> {
        let [fraction, whole] =
            [Op::Math(MathFn::Modf), Op::RoundToZero].map(|op| self.lowering.float_op(op, Flags::empty(), [value]));
        self.lowering.pair(fraction?, whole?)
    }

    fn split_to_memory(&mut self, is_frexp: bool, instruction: &mut Instruction) -> Result<Operand> {
        let (value, pointer) = (self.next(instruction)?, self.pointer(instruction.word()?)?);
        let pair = if is_frexp {
            let exponents = self.pointee(pointer.ty)?.value;
            let ty = self.lowering.types.structure(&[value.ty, exponents], false, instruction.pos)?;
            self.intrinsic(Intrinsic::Frexp, &[value], ty)?
        } else {
            self.whole_and_fraction(value)?
        };
        let second = self.lowering.extract_member(pair, &[1])?;
        self.store_to(pointer, second)?;
        self.lowering.extract_member(pair, &[0])
    }

    /// Each gives -1 where there is no such bit.
    fn find_bit(&mut self, function: Glsl, value: Operand, ty: TypeId) -> Result<Operand> {
        let place = self.lowering.on_integers([value], |out, [mut bits]| {
            let lane = out.ty(bits);
            let [none, zero, top] = [-1, 0, i64::from(lane.bits()) - 1].map(|number| out.int(lane, number));
            if function == Glsl::FindILsb {
                let (is_zero, lowest) =
                    (out.icmp(IntCond::Eq, bits, zero), out.apply_with(Op::Ctz, Flags::OPEN, &[bits]));
                return out.select(is_zero, none, lowest);
            }
            if function == Glsl::FindSMsb {
                let sign = out.apply(Op::AShr, &[bits, top]);
                bits = out.apply(Op::Xor, &[bits, sign]);
            }
            let leading = out.apply(Op::Clz, &[bits]);
            out.apply(Op::Sub, &[top, leading])
        })?;
        self.resized(place, ty, true)
    }

    fn dot(&mut self, left: Operand, right: Operand, flags: Flags) -> Result<Operand> {
        let lane = self.lowering.types.element(left.ty);
        self.lowering.matrix_product([(left, true), (right, false)], lane, flags)
    }

    /// As Vulkan defines them, so squares may overflow.
    fn geometry(&mut self, function: Glsl, operands: &[Operand], flags: Flags) -> Result<Operand> {
        match (function, operands) {
            (Glsl::Length, &[value]) if value.ty.scalar().is_some_and(Type::is_float) => {
                self.lowering.float_op(Op::FAbs, flags, [value])
            }
            (Glsl::Length, &[value]) => {
                self.dot(value, value, flags).and_then(|square| self.lowering.float_op(Op::Sqrt, flags, [square]))
            }
            (Glsl::Distance, &[from, to]) => {
                let between = self.lowering.float_op(Op::FSub, flags, [from, to])?;
                self.geometry(Glsl::Length, &[between], flags)
            }
            (Glsl::Normalize, &[value]) => {
                let square = self.dot(value, value, flags)?;
                let factor = self.lowering.float_op(Op::Math(MathFn::Rsqrt), flags, [square])?;
                self.lowering.scaled(value, factor, flags)
            }
            (Glsl::FaceForward, &[normal, incident, reference]) => {
                let product = self.dot(reference, incident, flags)?;
                let (zero, out) = (self.splat(product.ty, 0), &mut self.lowering);
                let is_facing = out.compare_floats(FloatCond::LESS, flags, product, zero)?;
                let opposite = out.float_op(Op::FNeg, flags, [normal])?;
                out.choose(is_facing, normal, opposite)
            }
            (Glsl::Reflect, &[incident, normal]) => {
                let (product, out) = (self.dot(normal, incident, flags)?, &mut self.lowering);
                let twice = out.float_op(Op::FAdd, flags, [product, product])?;
                let change = out.scaled(normal, twice, flags)?;
                out.float_op(Op::FSub, flags, [incident, change])
            }
            (Glsl::Refract, &[incident, normal, ratio]) => self.refract(incident, normal, ratio, flags),
            _ => Err(self.invalid(format!("`{function:?}` of GLSL.std.450 has the wrong number of operands"))),
        }
    }

    fn refract(&mut self, incident: Operand, normal: Operand, ratio: Operand, flags: Flags) -> Result<Operand> {
        let cosine = self.dot(normal, incident, flags)?;
        let (one, zero, none) = (self.floats(cosine.ty, 1.0), self.splat(cosine.ty, 0), self.splat(incident.ty, 0));
        let ratio = self.lowering.convert_number(Default::default(), ratio, cosine.ty)?;
        let mut apply = |op, left, right| self.lowering.float_op(op, flags, [left, right]);
        let (cosine_squared, ratio_squared) = (apply(Op::FMul, cosine, cosine)?, apply(Op::FMul, ratio, ratio)?);
        let sine_squared = apply(Op::FSub, one, cosine_squared)?;
        let bent = apply(Op::FMul, ratio_squared, sine_squared)?;
        let (square, along) = (apply(Op::FSub, one, bent)?, apply(Op::FMul, ratio, cosine)?);

        let out = &mut self.lowering;
        let root = out.float_op(Op::Sqrt, flags, [square])?;
        let factor = out.float_op(Op::FAdd, flags, [along, root])?;
        let terms = [out.scaled(incident, ratio, flags)?, out.scaled(normal, factor, flags)?];
        let (refracted, is_reflected) =
            (out.float_op(Op::FSub, flags, terms)?, out.compare_floats(FloatCond::LESS, flags, square, zero)?);
        out.choose(is_reflected, none, refracted)
    }
}
