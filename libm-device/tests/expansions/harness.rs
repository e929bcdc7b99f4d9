//! Expands one instruction, and runs the sequence with its approximations pushed to the ends of their bounds.

use wavesmith_ir::analysis::Bits;
use wavesmith_ir::eval::{eval, infinity, is_nan};
use wavesmith_ir::float::to_f64;
use wavesmith_ir::{Block, BlockData, Builder, Emit, Flags, Function, Inst, Op, Type, Value};
use wavesmith_libm_device::Vendor;

#[derive(Clone, Copy, Debug)]
pub enum Argument {
    Variable(Type, Bits),
    Constant(Type, u64),
}

pub fn any(ty: Type) -> Argument {
    Argument::Variable(ty, Bits::unknown(ty))
}

pub struct Sequence {
    function: Function,
    original: Inst,
    result: Value,
    values: Vec<u64>,
}

impl Sequence {
    /// Gives `None` if the instruction is native.
    pub fn try_new(op: Op, ty: Type, flags: Flags, arguments: &[Argument]) -> Option<Self> {
        Self::for_vendor(Vendor::Amd, op, ty, flags, arguments)
    }

    pub fn for_vendor(vendor: Vendor, op: Op, ty: Type, flags: Flags, arguments: &[Argument]) -> Option<Self> {
        let mut function = Function { blocks: vec![BlockData::default()], ..Function::default() };
        let mut builder = Builder::new(&mut function, Block::new(0));
        let (operands, known): (Vec<Value>, Vec<Bits>) = arguments
            .iter()
            .map(|&argument| match argument {
                Argument::Variable(ty, bits) => (builder.undef(ty), bits),
                Argument::Constant(ty, bits) => {
                    let value = builder.constant(ty, bits);
                    (value, Bits::of(builder.function, &builder.function.insts[value], |_| unreachable!()))
                }
            })
            .unzip();
        let original = Inst::new(op, ty, &operands).with_flags(flags);
        let Some(result) = vendor.expand(&mut builder, &original, |value| known[value.index()]) else {
            assert_eq!(function.insts.len(), arguments.len(), "{original:?} is native, but left instructions");
            return None;
        };
        assert_eq!(function.ty(result), ty);
        let mut copy = function.clone();
        for inst in &function.insts {
            let again =
                vendor.expand(&mut Builder::new(&mut copy, Block::new(0)), inst, |arg| Bits::unknown(function.ty(arg)));
            assert_eq!(again, None, "{inst:?} in the expansion of {original:?} is not native");
        }
        Some(Self { values: vec![0; function.insts.len()], function, original, result })
    }

    pub fn new(op: Op, ty: Type, flags: Flags, arguments: &[Argument]) -> Self {
        Self::try_new(op, ty, flags, arguments).expect("the operation is expanded")
    }

    /// Without the constants.
    pub fn length(&self) -> usize {
        self.function.blocks[0].insts.len()
    }

    /// `lean` gives the result of an approximation from its instruction, its operand and its nearest result.
    fn run(&mut self, inputs: [u64; 3], lean: impl Fn(&Inst, u64, u64) -> u64) -> u64 {
        for (index, inst) in self.function.insts.iter().enumerate() {
            let args = inst.args.map(|arg| self.values.get(arg.index()).copied().unwrap_or(0));
            let operand_ty = self.function.insts.get(inst.args[0].index()).map_or(inst.ty, |operand| operand.ty);
            let nearest = match inst.op {
                Op::Undef => inputs[index],
                _ => eval(inst, operand_ty, args).unwrap_or_else(|| panic!("{inst:?} is open for {inputs:x?}")),
            };
            let is_rough =
                matches!(inst.op, Op::RcpApprox | Op::RsqApprox | Op::SqrtApprox | Op::Exp2Approx | Op::Log2Approx)
                    && (1..infinity(inst.ty)).contains(&(nearest & !inst.ty.sign_bit()));
            self.values[index] = if is_rough { lean(inst, args[0], nearest) } else { nearest };
        }
        self.values[self.result.index()]
    }

    fn has_approximation(&self) -> bool {
        self.function.insts.iter().any(|inst| matches!(inst.op, Op::RcpApprox | Op::RsqApprox | Op::SqrtApprox))
    }

    /// Allows an approximation a whole step from the nearest result, and in `f64` one part in 2^22.
    pub fn assert_exact(&mut self, inputs: [u64; 3]) {
        let (ty, operand_ty) = (self.original.ty, self.function.ty(self.original.args[0]));
        let Some(expected) = eval(&self.original, operand_ty, inputs) else { return };
        for &direction in if self.has_approximation() { &[-1, 0, 1][..] } else { &[0] } {
            let found = self.run(inputs, |inst, _, nearest| match inst.ty {
                Type::F64 => (f64::from_bits(nearest) * (1.0 + direction as f64 / f64::from(1 << 22))).to_bits(),
                _ => nearest.wrapping_add_signed(direction),
            });
            assert!(
                found == expected || is_nan(ty, found) && is_nan(ty, expected),
                "{:?} of {inputs:x?}, leaning {direction}: {found:#x}, not {expected:#x}",
                self.original
            );
        }
    }

    /// The worst error in ULP, if approximations are within 1 ULP of the true value.
    pub fn error(&mut self, inputs: [u64; 3]) -> f64 {
        let original = self.original;
        let errors = [-1, 0, 1].map(|direction| {
            let found = self.run(inputs, |inst, operand, nearest| {
                let pushed = nearest.wrapping_add_signed(direction);
                if error_in_ulp(inst, [operand, 0, 0], pushed) <= 1.0 { pushed } else { nearest }
            });
            error_in_ulp(&original, inputs, found)
        });
        errors.into_iter().fold(0.0, f64::max)
    }
}

/// For `f16` and `f32`, against the same operation in `f64`. Overflow counts as the power of two past the last float.
fn error_in_ulp(inst: &Inst, inputs: [u64; 3], found: u64) -> f64 {
    let ty = inst.ty;
    let wide = Inst { ty: Type::F64, ..*inst };
    let exact = f64::from_bits(eval(&wide, Type::F64, inputs.map(|bits| to_f64(ty, bits).to_bits())).expect("defined"));
    let found = to_f64(ty, found);
    if exact.is_nan() || found.is_nan() {
        return if exact.is_nan() == found.is_nan() { 0.0 } else { f64::INFINITY };
    }
    let is_special = exact == 0.0 || exact.is_infinite();
    if is_special && exact != found || exact.is_sign_negative() != found.is_sign_negative() {
        return f64::INFINITY;
    }
    let (digits, top) = if ty == Type::F16 { (11, 16) } else { (24, 128) };
    let [exact, found] = [exact, found].map(|value| value.abs().min(2f64.powi(top)));
    // As in OpenCL, a power of two has the ULP of the floats below it.
    let exponent = ((exact.to_bits().saturating_sub(1) >> 52) as i32 - 1023).clamp(2 - top, top - 1);
    (exact - found).abs() / 2f64.powi(exponent + 1 - digits)
}

/// Seeded bits.
pub struct Random(fastrand::Rng);

impl Default for Random {
    fn default() -> Self {
        Self(fastrand::Rng::with_seed(1))
    }
}

impl Random {
    pub fn bits(&mut self, ty: Type) -> u64 {
        self.0.u64(..) & ty.mask()
    }

    /// Favours short numbers, long runs of equal bits, and the neighbours of those.
    pub fn int(&mut self, ty: Type) -> u64 {
        let mut shift = || self.0.u32(..ty.bits());
        let (first, second) = (shift(), shift());
        let base = match self.0.u8(..5) {
            0 => self.bits(ty),
            1 => self.bits(ty) >> first,
            2 => self.bits(ty) >> first << second,
            3 => 1 << first,
            _ => (1 << first) ^ (1 << second),
        };
        let near = base.wrapping_add_signed(self.0.i64(-1..=1));
        (if self.0.u8(..4) == 0 { near.wrapping_neg() } else { near }) & ty.mask()
    }

    /// Favours special values, exponents near zero and at the ends, and fractions with long runs.
    pub fn float(&mut self, ty: Type) -> u64 {
        let fraction_bits = infinity(ty).trailing_zeros();
        let top = infinity(ty) >> fraction_bits;
        let exponent = match self.0.u8(..8) {
            0 => [0, 1, top - 1, top][self.0.usize(..4)],
            1..=3 => self.0.u64(..=top),
            4 | 5 => top / 2 + self.0.u64(..10) - 2,
            _ => (top / 2 + self.0.u64(..70)).min(top),
        };
        let fraction = if self.0.bool() { self.bits(ty) } else { self.int(ty) } & ((1 << fraction_bits) - 1);
        self.bits(ty) & ty.sign_bit() | exponent << fraction_bits | fraction
    }
}
