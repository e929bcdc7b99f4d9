//! The one table of stubs.
//!
//! A row gives a meaning, AMD's name for it, and NVIDIA's for 32 and for 64 bits. An empty name means that the vendor
//! has none. In a name, `?` stands for the letter of a rounding direction, and `#` for the type.

use wavesmith_ir::MathFn::*;
use wavesmith_ir::Op::{self, Math};
use wavesmith_ir::Type::{F16, F32, F64, I32, I64};

use super::meaning::Meaning::{self, *};
use crate::classes::{FINITE, INFINITE, NAN, NORMAL};
use crate::work_item::WorkItem as Item;

/// Text in place: a table of pointers would need relocating at each start.
#[derive(Clone, Copy)]
pub struct Pattern {
    bytes: [u8; 23],
    length: u8,
}

impl Pattern {
    const fn new(text: &str) -> Self {
        let mut bytes = [0; _];
        bytes.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        Self { bytes, length: text.len() as u8 }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }
}

#[derive(Clone, Copy)]
pub struct Row {
    pub meaning: Meaning,
    pub amd: Pattern,
    pub nvidia: [Pattern; 2],
}

const fn row(meaning: Meaning, amd: &str, narrow: &str, wide: &str) -> Row {
    Row { meaning, amd: Pattern::new(amd), nvidia: [Pattern::new(narrow), Pattern::new(wide)] }
}

/// Where several rows have one meaning, the first is the one that an operation is turned into.
pub static ROWS: [Row; ALL.len()] = *ALL.first_chunk().unwrap();

const ALL: &[Row] = &[
    row(Float(Math(Exp)), "exp_#", "expf", "exp"),
    row(Float(Math(Exp2)), "exp2_#", "exp2f", "exp2"),
    row(Float(Math(Exp10)), "exp10_#", "exp10f", "exp10"),
    row(Float(Math(Expm1)), "expm1_#", "expm1f", "expm1"),
    row(Float(Math(Log)), "log_#", "logf", "log"),
    row(Float(Math(Log2)), "log2_#", "log2f", "log2"),
    row(Float(Math(Log10)), "log10_#", "log10f", "log10"),
    row(Float(Math(Log1p)), "log1p_#", "log1pf", "log1p"),
    row(Float(Math(Pow)), "pow_#", "powf", "pow"),
    row(Float(Math(Powr)), "powr_#", "", ""),
    row(Float(Math(Pown)), "pown_#", "powif", "powi"),
    row(Float(Math(Rootn)), "rootn_#", "", ""),
    row(Float(Math(Rsqrt)), "rsqrt_#", "rsqrtf", "rsqrt"),
    row(Float(Math(Cbrt)), "cbrt_#", "cbrtf", "cbrt"),
    row(Float(Math(Rcbrt)), "rcbrt_#", "rcbrtf", "rcbrt"),
    row(Float(Math(Hypot)), "hypot_#", "hypotf", "hypot"),
    row(Float(Math(Rhypot)), "rhypot_#", "rhypotf", "rhypot"),
    row(Float(Math(Sin)), "sin_#", "sinf", "sin"),
    row(Float(Math(Cos)), "cos_#", "cosf", "cos"),
    row(Float(Math(Tan)), "tan_#", "tanf", "tan"),
    row(Float(Math(Sinpi)), "sinpi_#", "sinpif", "sinpi"),
    row(Float(Math(Cospi)), "cospi_#", "cospif", "cospi"),
    row(Float(Math(Tanpi)), "tanpi_#", "", ""),
    row(Float(Math(Asin)), "asin_#", "asinf", "asin"),
    row(Float(Math(Acos)), "acos_#", "acosf", "acos"),
    row(Float(Math(Atan)), "atan_#", "atanf", "atan"),
    row(Float(Math(Atan2)), "atan2_#", "atan2f", "atan2"),
    row(Float(Math(Asinpi)), "asinpi_#", "", ""),
    row(Float(Math(Acospi)), "acospi_#", "", ""),
    row(Float(Math(Atanpi)), "atanpi_#", "", ""),
    row(Float(Math(Atan2pi)), "atan2pi_#", "", ""),
    row(Float(Math(Sinh)), "sinh_#", "sinhf", "sinh"),
    row(Float(Math(Cosh)), "cosh_#", "coshf", "cosh"),
    row(Float(Math(Tanh)), "tanh_#", "tanhf", "tanh"),
    row(Float(Math(Asinh)), "asinh_#", "asinhf", "asinh"),
    row(Float(Math(Acosh)), "acosh_#", "acoshf", "acosh"),
    row(Float(Math(Atanh)), "atanh_#", "atanhf", "atanh"),
    row(Float(Math(Erf)), "erf_#", "erff", "erf"),
    row(Float(Math(Erfc)), "erfc_#", "erfcf", "erfc"),
    row(Float(Math(Erfcx)), "erfcx_#", "erfcxf", "erfcx"),
    row(Float(Math(Erfinv)), "erfinv_#", "erfinvf", "erfinv"),
    row(Float(Math(Erfcinv)), "erfcinv_#", "erfcinvf", "erfcinv"),
    row(Float(Math(Normcdf)), "ncdf_#", "normcdff", "normcdf"),
    row(Float(Math(Normcdfinv)), "ncdfinv_#", "normcdfinvf", "normcdfinv"),
    row(Float(Math(Tgamma)), "tgamma_#", "tgammaf", "tgamma"),
    row(Float(Math(Lgamma)), "lgamma_#", "lgammaf", "lgamma"),
    row(Float(Math(Fmod)), "fmod_#", "fmodf", "fmod"),
    row(Float(Math(Remainder)), "remainder_#", "remainderf", "remainder"),
    row(Float(Math(Ilogb)), "ilogb_#", "ilogbf", "ilogb"),
    row(Float(Math(Logb)), "logb_#", "logbf", "logb"),
    row(Float(Math(Nextafter)), "nextafter_#", "nextafterf", "nextafter"),
    row(Float(Math(Fdim)), "fdim_#", "fdimf", "fdim"),
    row(Float(Math(Maxmag)), "maxmag_#", "", ""),
    row(Float(Math(Minmag)), "minmag_#", "", ""),
    row(Length { operands: 3, reciprocal: false }, "len3_#", "norm3df", "norm3d"),
    row(Length { operands: 4, reciprocal: false }, "len4_#", "norm4df", "norm4d"),
    row(Length { operands: 3, reciprocal: true }, "rlen3_#", "rnorm3df", "rnorm3d"),
    row(Length { operands: 4, reciprocal: true }, "rlen4_#", "rnorm4df", "rnorm4d"),
    row(Neighbour { upward: true }, "succ_#", "", ""),
    row(Neighbour { upward: false }, "pred_#", "", ""),
    row(Float(Math(J0)), "j0_#", "j0f", "j0"),
    row(Float(Math(J1)), "j1_#", "j1f", "j1"),
    row(Float(Math(Y0)), "y0_#", "y0f", "y0"),
    row(Float(Math(Y1)), "y1_#", "y1f", "y1"),
    row(Float(Math(I0)), "i0_#", "cyl_bessel_i0f", "cyl_bessel_i0"),
    row(Float(Math(I1)), "i1_#", "cyl_bessel_i1f", "cyl_bessel_i1"),
    row(Bessel, "", "jnf", "jn"),
    row(Bessel, "", "ynf", "yn"),
    // The fast variants.
    row(Quick(Math(Exp)), "native_exp_#", "fast_expf", ""),
    row(Quick(Math(Exp2)), "native_exp2_#", "", ""),
    row(Quick(Math(Exp10)), "native_exp10_#", "fast_exp10f", ""),
    row(Quick(Math(Log)), "native_log_#", "fast_logf", ""),
    row(Quick(Math(Log2)), "native_log2_#", "fast_log2f", ""),
    row(Quick(Math(Log10)), "native_log10_#", "fast_log10f", ""),
    row(Quick(Math(Powr)), "", "fast_powf", ""),
    row(Quick(Math(Sin)), "native_sin_#", "fast_sinf", ""),
    row(Quick(Math(Cos)), "native_cos_#", "fast_cosf", ""),
    row(Quick(Math(Tan)), "", "fast_tanf", ""),
    row(Quick(Math(Tanh)), "", "fast_tanhf", ""),
    row(Quick(Math(Rsqrt)), "native_rsqrt_#", "", ""),
    row(Quick(Op::Sqrt), "native_sqrt_#", "", ""),
    row(Quick(Op::FDiv), "", "fast_fdividef", ""),
    row(QuickReciprocal, "native_recip_#", "", ""),
    row(QuickReciprocal, "native_rcp_#", "", ""),
    row(NearestRsqrt, "", "frsqrt_rn", ""),
    // Those with a result in memory.
    row(TwoResults(Math(Sin), Math(Cos)), "sincos_#", "", ""),
    row(TwoResults(Math(Sinpi), Math(Cospi)), "sincospi_#", "", ""),
    row(BothStored { functions: [Sin, Cos], quick: false }, "", "sincosf", "sincos"),
    row(BothStored { functions: [Sin, Cos], quick: true }, "", "fast_sincosf", ""),
    row(BothStored { functions: [Sinpi, Cospi], quick: false }, "", "sincospif", "sincospi"),
    row(TwoResults(Math(Modf), Op::RoundToZero), "modf_#", "modff", "modf"),
    row(TwoResults(Math(Fract), Op::Floor), "fract_#", "", ""),
    row(TwoResults(Op::FrexpMant, Op::FrexpExp), "frexp_#", "frexpf", "frexp"),
    row(TwoResults(Math(Remainder), Math(Remquo)), "remquo_#", "remquof", "remquo"),
    row(TwoResults(Math(Lgamma), Math(LgammaSign)), "lgamma_r_#", "", ""),
    // The plain operations.
    row(Float(Op::FAbs), "fabs_#", "fabsf", "fabs"),
    row(Float(Op::CopySign), "copysign_#", "copysignf", "copysign"),
    row(Float(Op::Sqrt), "sqrt_#", "sqrtf", "sqrt"),
    row(Float(Op::Fma), "fma_#", "fmaf", "fma"),
    row(Float(Op::Fma), "fmuladd_#", "", ""),
    row(Float(Op::Fma), "mad_#", "", ""),
    row(Float(Op::FMin), "fmin_#", "fminf", "fmin"),
    row(Float(Op::FMax), "fmax_#", "fmaxf", "fmax"),
    row(Float(Op::FMin), "min_#", "", ""),
    row(Float(Op::FMax), "max_#", "", ""),
    row(Float(Op::Floor), "floor_#", "floorf", "floor"),
    row(Float(Op::Ceil), "ceil_#", "ceilf", "ceil"),
    row(Float(Op::RoundToZero), "trunc_#", "truncf", "trunc"),
    row(Float(Op::Round), "round_#", "roundf", "round"),
    row(Float(Op::RoundEven), "rint_#", "rintf", "rint"),
    row(Float(Op::RoundEven), "nearbyint_#", "nearbyintf", "nearbyint"),
    row(Float(Op::Ldexp), "ldexp_#", "ldexpf", "ldexp"),
    row(Float(Op::Ldexp), "scalbn_#", "scalbnf", "scalbn"),
    row(ScaleByFloat, "scalb_#", "", ""),
    row(Saturate, "", "saturatef", ""),
    row(Nan, "nan_#", "nanf", "nan"),
    row(Test(NAN), "isnan_#", "isnanf", "isnand"),
    row(Test(INFINITE), "isinf_#", "isinff", "isinfd"),
    row(Test(FINITE), "isfinite_#", "finitef", "isfinited"),
    row(Test(NORMAL), "isnormal_#", "", ""),
    row(SignBit, "signbit_#", "signbitf", "signbitd"),
    row(Classify, "fpclassify_#", "", ""),
    row(Rounded(Op::FAdd), "add_rt?_#", "fadd_r?", "dadd_r?"),
    row(Rounded(Op::FSub), "sub_rt?_#", "fsub_r?", "dsub_r?"),
    row(Rounded(Op::FMul), "mul_rt?_#", "fmul_r?", "dmul_r?"),
    row(Rounded(Op::FDiv), "div_rt?_#", "fdiv_r?", "ddiv_r?"),
    row(Rounded(Op::Sqrt), "sqrt_rt?_#", "fsqrt_r?", "dsqrt_r?"),
    row(Rounded(Op::Fma), "fma_rt?_#", "fmaf_r?", "fma_r?"),
    row(Rounded(Op::Fma), "", "fmaf_ieee_r?", ""),
    row(RoundedReciprocal, "", "frcp_r?", "drcp_r?"),
    // Conversions.
    row(ToInteger { signed: true, to: I32 }, "", "float2int_r?", "double2int_r?"),
    row(ToInteger { signed: false, to: I32 }, "", "float2uint_r?", "double2uint_r?"),
    row(ToInteger { signed: true, to: I64 }, "", "float2ll_r?", "double2ll_r?"),
    row(ToInteger { signed: false, to: I64 }, "", "float2ull_r?", "double2ull_r?"),
    row(ToInteger { signed: true, to: I64 }, "", "llrintf", "llrint"),
    row(RoundToLong, "", "llroundf", "llround"),
    row(FromInteger { signed: true, from: I32 }, "cvtrt?_#_s32", "int2float_r?", "int2double_rn"),
    row(FromInteger { signed: false, from: I32 }, "cvtrt?_#_u32", "uint2float_r?", "uint2double_rn"),
    row(FromInteger { signed: true, from: I64 }, "cvtrt?_#_s64", "ll2float_r?", "ll2double_r?"),
    row(FromInteger { signed: false, from: I64 }, "cvtrt?_#_u64", "ull2float_r?", "ull2double_r?"),
    row(Narrow { from: F32, to: F16 }, "cvtrt?_f16_f32", "", ""),
    row(Narrow { from: F64, to: F16 }, "cvtrt?_f16_f64", "", ""),
    row(Narrow { from: F64, to: F32 }, "cvtrt?_f32_f64", "double2float_r?", ""),
    row(ToHalfBits, "", "float2half_rn", ""),
    row(FromHalfBits, "", "half2float", ""),
    row(ToBits, "", "float_as_int", "double_as_longlong"),
    row(ToBits, "", "float_as_uint", ""),
    row(FromBits, "", "int_as_float", "longlong_as_double"),
    row(FromBits, "", "uint_as_float", ""),
    row(WordOfDouble(0), "", "", "double2loint"),
    row(WordOfDouble(1), "", "", "double2hiint"),
    row(DoubleOfWords, "", "", "hiloint2double"),
    // Integers.
    row(Integer(Op::SMin), "", "min", "llmin"),
    row(Integer(Op::SMax), "", "max", "llmax"),
    row(Integer(Op::UMin), "", "umin", "ullmin"),
    row(Integer(Op::UMax), "", "umax", "ullmax"),
    row(Integer(Op::SMulHi), "mul_hi_i#", "mulhi", "mul64hi"),
    row(Integer(Op::UMulHi), "mul_hi_u#", "umulhi", "umul64hi"),
    row(Integer(Op::BitReverse), "", "brev", "brevll"),
    row(Count(Op::Clz), "clz_u#", "clz", "clzll"),
    row(Count(Op::Ctz), "ctz_u#", "", ""),
    row(Count(Op::Popcount), "popcount_u#", "popc", "popcll"),
    row(FirstOne, "", "ffs", "ffsll"),
    row(Absolute, "", "abs", "llabs"),
    row(Multiply24 { signed: true }, "mul24_i32", "mul24", ""),
    row(Multiply24 { signed: false }, "mul24_u32", "umul24", ""),
    row(AddDistance { signed: true }, "", "sad", ""),
    row(AddDistance { signed: false }, "sadd_u32", "usad", ""),
    row(Average { signed: true, upward: false }, "", "hadd", ""),
    row(Average { signed: true, upward: true }, "", "rhadd", ""),
    row(Average { signed: false, upward: false }, "", "uhadd", ""),
    row(Average { signed: false, upward: true }, "", "urhadd", ""),
    row(PermuteBytes, "", "byte_perm", ""),
    // The launch and the wave.
    row(WorkItem(Item::LocalId), "get_local_id", "", ""),
    row(WorkItem(Item::GroupId), "get_group_id", "", ""),
    row(WorkItem(Item::GlobalId), "get_global_id", "", ""),
    row(WorkItem(Item::LocalSize), "get_local_size", "", ""),
    row(WorkItem(Item::EnqueuedSize), "get_enqueued_local_size", "", ""),
    row(WorkItem(Item::GroupCount), "get_num_groups", "", ""),
    row(WorkItem(Item::GlobalSize), "get_global_size", "", ""),
    row(WorkItem(Item::GlobalOffset), "get_global_offset", "", ""),
    row(WorkItem(Item::LocalLinearId), "get_local_linear_id", "", ""),
    row(WorkItem(Item::GlobalLinearId), "get_global_linear_id", "", ""),
    row(WorkItem(Item::Dimensions), "get_work_dim", "", ""),
    row(WorkItem(Item::LaneId), "lane_u32", "", ""),
    row(ActiveLane, "activelane_u32", "", ""),
    row(Vote { all: false }, "wfany_i32", "", ""),
    row(Vote { all: true }, "wfall_i32", "", ""),
];
