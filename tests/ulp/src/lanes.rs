//! Runs a body of the library on many operands at once, with the hardware's approximations at the ends of their bounds.

use fastrand::Rng;
use wavesmith_ir::analysis::Bits;
use wavesmith_ir::float::{from_f64, to_f64};
use wavesmith_ir::{Block, Emit, Flags, Function, Inst, IntCond, MathFn, Op, Pos, Type, Value, eval};
use wavesmith_libm_device::Vendor;
use wavesmith_libm_device::library::{self, Flow, turns};

use crate::accuracy::ulp;

pub struct Lanes {
    vendor: Vendor,
    random: Rng,
    function: Function,
    /// For each value, its bits in each lane.
    columns: Vec<Vec<u64>>,
    spare: Vec<Vec<u64>>,
}

impl Lanes {
    pub fn new(vendor: Vendor) -> Self {
        Self {
            vendor,
            random: Rng::with_seed(1),
            function: Function::default(),
            columns: Vec::new(),
            spare: Vec::new(),
        }
    }

    pub fn run(&mut self, function: MathFn, ty: Type, operands: &[[u64; 2]]) -> Vec<u64> {
        self.function = Function::default();
        self.spare.append(&mut self.columns);
        let args = [0, 1].map(|index| {
            let param = Inst::new(Op::Param, function.operand_type(index, ty), &[]);
            self.add(param, operands.iter().map(|pair| pair[index]).collect())
        });
        let call = Inst::new(Op::Math(function), function.result_type(ty), &args[..function.arity()]);
        let result = library::expand(self, self.vendor, function, &call);
        self.spare.truncate(1024);
        std::mem::take(&mut self.columns[result.index()])
    }

    fn add(&mut self, inst: Inst, column: Vec<u64>) -> Value {
        self.columns.push(column);
        self.function.add_value(inst, Pos::default())
    }
}

/// The result of an approximate instruction, and how far from it the vendor's manual lets the hardware's lie.
fn approximation(vendor: Vendor, inst: &Inst, x: f64) -> (f64, f64) {
    let ty = inst.ty;
    let flushed = |x: f64| if ty == Type::F32 && (x as f32).is_subnormal() { 0f64.copysign(x) } else { x };
    let exact = flushed(match (inst.op, flushed(x)) {
        (Op::RcpApprox, x) => x.recip(),
        (Op::RsqApprox, x) => x.sqrt().recip(),
        (Op::SqrtApprox, x) => x.sqrt(),
        (Op::Exp2Approx, x) => core_math::exp2(x),
        (_, x) => core_math::log2(x),
    });
    let relative = |bits: i32| exact.abs() / (1_u64 << bits) as f64;
    let bound = match (vendor, ty, inst.op) {
        (_, Type::F16, _) => 0.51 * ulp(ty, exact),
        (Vendor::Amd, Type::F64, _) => relative(23),
        (Vendor::Amd, ..) | (_, Type::F32, Op::RcpApprox) => ulp(ty, exact),
        (_, Type::F64, Op::RcpApprox) => relative(19),
        (_, Type::F64, _) => relative(52),
        (.., Op::Exp2Approx) => 2.0 * ulp(ty, exact),
        (.., Op::Log2Approx) => relative(22).max(1.0 / f64::from(1 << 22)),
        (.., Op::RsqApprox) => relative(23) * 1.072,
        _ => relative(23),
    };
    (exact, bound)
}

/// The furthest float within the bound, in the direction -1, 0 or 1. Zeros, infinities and NaN are exact.
fn leaning(ty: Type, (exact, bound): (f64, f64), direction: i8) -> u64 {
    let nearest = from_f64(ty, exact);
    let pushed = from_f64(ty, exact + (bound * f64::from(direction)));
    let is_within = |bits| (to_f64(ty, bits) - exact).abs() <= bound && bits & ty.sign_bit() == nearest & ty.sign_bit();
    let eased = pushed.wrapping_add_signed(nearest.cmp(&pushed) as i64);
    [pushed, eased].into_iter().find(|&bits| exact.is_normal() && is_within(bits)).unwrap_or(nearest)
}

/// The commonest operations, in loops that vectorise. Gives whether `inst` was one.
fn apply_quickly(inst: &Inst, operand_ty: Type, [a, b, c]: [&[u64]; 3], out: &mut Vec<u64>) -> bool {
    macro_rules! each {
        ($read:expr, |$x:pat_param, $y:pat_param, $z:pat_param| $result:expr) => {
            out.extend(a.iter().zip(b).zip(c).map(|((&a, &b), &c)| {
                let ($x, $y, $z) = ($read(a), $read(b), $read(c));
                u64::from($result)
            }))
        };
    }
    macro_rules! on_floats {
        ($read:expr) => {
            match inst.op {
                Op::FAdd => each!($read, |x, y, _| (x + y).to_bits()),
                Op::FSub => each!($read, |x, y, _| (x - y).to_bits()),
                Op::FMul => each!($read, |x, y, _| (x * y).to_bits()),
                Op::Fma => each!($read, |x, y, z| x.mul_add(y, z).to_bits()),
                Op::FNeg => each!($read, |x, _, _| (-x).to_bits()),
                Op::FAbs => each!($read, |x, _, _| x.abs().to_bits()),
                Op::CopySign => each!($read, |x, y, _| x.copysign(y).to_bits()),
                Op::RoundEven => each!($read, |x, _, _| x.round_ties_even().to_bits()),
                Op::Floor => each!($read, |x, _, _| x.floor().to_bits()),
                Op::RoundToZero => each!($read, |x, _, _| x.trunc().to_bits()),
                Op::FDiv => each!($read, |x, y, _| (x / y).to_bits()),
                Op::Sqrt => each!($read, |x, _, _| x.sqrt().to_bits()),
                Op::FExt | Op::FTrunc => each!($read, |x, _, _| from_f64(inst.ty, x.into())),
                Op::FToS => each!($read, |x, _, _| x as i32 as u32),
                Op::FCmp(cond) => each!($read, |x, y, _| {
                    let order = u8::from(x < y) | u8::from(x == y) << 1 | u8::from(x > y) << 2;
                    cond.bits() & if order == 0 { 8 } else { order } != 0
                }),
                _ => return false,
            }
        };
    }
    let (mask, word) = (inst.ty.mask(), |bits: u64| bits as i32);
    match (inst.op, operand_ty) {
        (Op::Const(bits), _) => out.resize(a.len(), bits),
        (Op::Select, _) => each!(u64::from, |x, y, z| if x != 0 { y } else { z }),
        (Op::Bitcast | Op::ZExt | Op::Trunc, _) => each!(u64::from, |x, _, _| x & mask),
        (Op::Add, _) => each!(u64::from, |x, y, _| x.wrapping_add(y) & mask),
        (Op::Sub, _) => each!(u64::from, |x, y, _| x.wrapping_sub(y) & mask),
        (Op::And, _) => each!(u64::from, |x, y, _| x & y),
        (Op::Or, _) => each!(u64::from, |x, y, _| x | y),
        (Op::Xor, _) => each!(u64::from, |x, y, _| x ^ y),
        (Op::Shl, Type::I32) => each!(word, |x, y, _| x.wrapping_shl(y as u32) as u32),
        (Op::AShr, Type::I32) => each!(word, |x, y, _| x.wrapping_shr(y as u32) as u32),
        (Op::Shl, Type::I64) => each!(u64::from, |x, y, _| x.wrapping_shl(y as u32)),
        (Op::LShr, Type::I64) => each!(u64::from, |x, y, _| x.wrapping_shr(y as u32)),
        (Op::SMin, Type::I32) => each!(word, |x, y, _| x.min(y) as u32),
        (Op::ICmp(IntCond::Eq), _) => each!(u64::from, |x, y, _| x == y),
        (Op::ICmp(IntCond::SGt), Type::I32) => each!(word, |x, y, _| x > y),
        (Op::SToF, Type::I32) => each!(word, |x, _, _| from_f64(inst.ty, x.into())),
        (Op::Ldexp, Type::F32) => {
            each!(u64::from, |x, y, _| libm::scalbnf(f32::from_bits(x as u32), word(y)).to_bits())
        }
        (Op::Ldexp, Type::F64) => each!(u64::from, |x, y, _| libm::scalbn(f64::from_bits(x), word(y)).to_bits()),
        (_, Type::F32) => on_floats!(|bits: u64| f32::from_bits(bits as u32)),
        (_, Type::F64) => on_floats!(f64::from_bits),
        _ => return false,
    }
    true
}

impl Emit for Lanes {
    fn function(&self) -> &Function {
        &self.function
    }

    fn emit(&mut self, inst: Inst) -> Value {
        if inst.op == Op::Log2Approx
            && !inst.flags.contains(Flags::APPROX)
            && let Some(value) = self.vendor.expand(self, &inst, |_| Bits::unknown(inst.ty))
        {
            return value;
        }
        let mut out = self.spare.pop().unwrap_or_default();
        out.clear();
        let args = inst.args.map(|arg| self.columns.get(arg.index()).unwrap_or(&self.columns[0]).as_slice());
        let ty = self.function.insts.get(inst.args[0].index()).map_or(inst.ty, |operand| operand.ty);
        if matches!(inst.op, Op::RcpApprox | Op::RsqApprox | Op::SqrtApprox | Op::Exp2Approx | Op::Log2Approx) {
            let lean = |&x| leaning(ty, approximation(self.vendor, &inst, to_f64(ty, x)), self.random.i8(-1..=1));
            out.extend(args[0].iter().map(lean));
        } else if !apply_quickly(&inst, ty, args, &mut out) {
            let lane = |lane| eval(&inst, ty, args.map(|column| column[lane])).expect("no step is open");
            out.extend((0..args[0].len()).map(lane));
        }
        self.add(inst, out)
    }
}

impl Flow for Lanes {
    fn row_of_turns(&mut self, row: Value) -> [Value; 4] {
        let rows: Vec<_> = self.columns[row.index()].iter().map(|&row| turns::row(row as usize)).collect();
        let digit = Inst::new(Op::Param, Type::F64, &[]);
        [0, 1, 2, 3].map(|place| self.add(digit, rows.iter().map(|row| row[place].to_bits()).collect()))
    }

    fn close_loop(&mut self, _header: Block, again: Value, _state: &[Value]) -> bool {
        self.columns[again.index()].contains(&1)
    }
}
