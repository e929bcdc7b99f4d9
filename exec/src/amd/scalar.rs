//! Scalar arithmetic and branches.

use wavesmith_isa::{Generation, Inst, Opcode, Operand, OperandType, Props, Reg, Target};

use super::lane::{Integer, Lane, field, split_type};
use super::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use super::wave::{Mode, Status, Wave};

type Operation = fn(&mut Wave, &Inst);

const MODE: u32 = 1;
const APERTURES: u32 = 15;
/// The two words of gfx10's `flat_scratch`.
const FLAT_SCRATCH: std::ops::RangeInclusive<u32> = 20..=21;
/// The message that asks for the queue's doorbell, which code rings to trap.
const GET_DOORBELL: i32 = 128;

pub fn operation(inst: &Inst, target: &Target) -> Option<Operation> {
    let name = inst.opcode.mnemonic().strip_prefix("s_")?;
    let (stem, ty) = split_type(name);
    control(inst, target).or_else(|| word(name)).or_else(|| match ty {
        "b32" | "u32" => integer::<u32>(stem),
        "i32" => integer::<i32>(stem),
        "b64" | "u64" => integer::<u64>(stem),
        "i64" => integer::<i64>(stem),
        _ => None,
    })
}

/// The operands of an instruction with a 16-bit immediate end with that, and may start with its result.
fn operands<A: Lane, B: Lane>(wave: &Wave, inst: &Inst) -> (A, B) {
    if inst.opcode.info().format != wavesmith_isa::Format::Sopk {
        return (wave.source(inst, 0), wave.source(inst, 1));
    }
    let register = if inst.defs[0].size() > 0 { inst.defs[0] } else { inst.srcs[0] };
    (A::from_bits(wave.uniform(register, OperandType::I32)), B::from_bits(inst.imm as u64))
}

/// The function gives the result and SCC.
fn with_scc<A: Lane, B: Lane, R: Lane>(wave: &mut Wave, inst: &Inst, function: impl Fn(A, B, bool) -> (R, bool)) {
    let (first, second) = operands(wave, inst);
    let (result, scc) = function(first, second, wave.scc);
    wave.set_sgpr(inst.defs[0], result.bits());
    wave.scc = scc;
}

/// Leaves SCC alone.
fn plain<A: Lane, B: Lane, R: Lane>(wave: &mut Wave, inst: &Inst, function: impl Fn(A, B) -> R) {
    with_scc(wave, inst, |first, second, scc| (function(first, second), scc));
}

/// SCC tells whether the result is not zero.
fn tested<A: Lane, B: Lane, R: Lane>(wave: &mut Wave, inst: &Inst, function: impl Fn(A, B) -> R) {
    with_scc(wave, inst, |first, second, _| {
        let result = function(first, second);
        (result, result.bits() != 0)
    });
}

fn compare<A: Lane, B: Lane>(wave: &mut Wave, inst: &Inst, function: impl Fn(A, B) -> bool) {
    with_scc(wave, inst, |first, second, _| (0_u32, function(first, second)));
}

/// SCC tells whether the exact result doesn't fit.
fn exact<T: Integer>(wave: &mut Wave, inst: &Inst, function: impl Fn(i128, i128, i128) -> i128) {
    with_scc(wave, inst, |first: T, second: T, scc| {
        let exact = function(first.exact(), second.exact(), scc.into());
        (T::wrap(exact), T::wrap(exact).exact() != exact)
    });
}

/// The `saveexec` forms take EXEC as their second operand and their result, and save its old value.
fn bitwise<T: Integer>(wave: &mut Wave, inst: &Inst, function: impl Fn(u64, u64) -> u64) {
    if !inst.opcode.info().has(Props::WRITES_EXEC) {
        return tested(wave, inst, |first: T, second: T| T::from_bits(function(first.bits(), second.bits())));
    }
    let exec = Reg { size: (T::BITS / 32) as u8, ..Reg::EXEC };
    let old = wave.sgpr(exec);
    let new = T::from_bits(function(wave.source(inst, 0), old)).bits();
    wave.set_sgpr(inst.defs[0], old);
    wave.set_sgpr(exec, new);
    wave.scc = new != 0;
}

/// Changes the result in place.
fn update<T: Lane>(wave: &mut Wave, inst: &Inst, function: impl Fn(u64, T, bool) -> u64) {
    let old = wave.uniform(inst.defs[0], OperandType::I64);
    wave.set_sgpr(inst.defs[0], function(old, wave.source(inst, 0), wave.scc));
}

/// The operations that are the same for each integer type that has them.
fn integer<T: Integer>(stem: &str) -> Option<Operation> {
    Some(match stem.strip_suffix("_saveexec").unwrap_or(stem) {
        "mov" | "movrels" | "movreld" => |wave, inst| plain(wave, inst, |a: T, _: T| a),
        "movk" => |wave, inst| plain(wave, inst, |_: T, b: T| b),
        "cmov" => |wave, inst| update(wave, inst, |old, a: T, scc| if scc { a.bits() } else { old }),
        "cmovk" => |wave, inst| with_scc(wave, inst, |a: T, b: T, scc| (if scc { b } else { a }, scc)),
        "cselect" => |wave, inst| with_scc(wave, inst, |a: T, b: T, scc| (if scc { a } else { b }, scc)),

        "add" | "addk" => |wave, inst| exact::<T>(wave, inst, |a, b, _| a + b),
        "sub" => |wave, inst| exact::<T>(wave, inst, |a, b, _| a - b),
        "addc" => |wave, inst| exact::<T>(wave, inst, |a, b, carry| a + b + carry),
        "subb" => |wave, inst| exact::<T>(wave, inst, |a, b, borrow| a - b - borrow),
        "lshl1_add" => |wave, inst| exact::<T>(wave, inst, |a, b, _| (a << 1) + b),
        "lshl2_add" => |wave, inst| exact::<T>(wave, inst, |a, b, _| (a << 2) + b),
        "lshl3_add" => |wave, inst| exact::<T>(wave, inst, |a, b, _| (a << 3) + b),
        "lshl4_add" => |wave, inst| exact::<T>(wave, inst, |a, b, _| (a << 4) + b),
        "mul" | "mulk" => |wave, inst| plain(wave, inst, |a: T, b: T| a.bits().wrapping_mul(b.bits())),
        "mul_hi" => |wave, inst| plain(wave, inst, |a: T, b: T| T::wrap((a.exact() * b.exact()) >> T::BITS)),
        "min" => |wave, inst| with_scc(wave, inst, |a: T, b: T, _| (a.min(b), a < b)),
        "max" => |wave, inst| with_scc(wave, inst, |a: T, b: T, _| (a.max(b), a > b)),

        "not" => |wave, inst| bitwise::<T>(wave, inst, |a, _| !a),
        "and" => |wave, inst| bitwise::<T>(wave, inst, |a, b| a & b),
        "or" => |wave, inst| bitwise::<T>(wave, inst, |a, b| a | b),
        "xor" => |wave, inst| bitwise::<T>(wave, inst, |a, b| a ^ b),
        "andn1" => |wave, inst| bitwise::<T>(wave, inst, |a, b| !a & b),
        "andn2" => |wave, inst| bitwise::<T>(wave, inst, |a, b| a & !b),
        "orn1" => |wave, inst| bitwise::<T>(wave, inst, |a, b| !a | b),
        "orn2" => |wave, inst| bitwise::<T>(wave, inst, |a, b| a | !b),
        "nand" => |wave, inst| bitwise::<T>(wave, inst, |a, b| !(a & b)),
        "nor" => |wave, inst| bitwise::<T>(wave, inst, |a, b| !(a | b)),
        "xnor" => |wave, inst| bitwise::<T>(wave, inst, |a, b| !(a ^ b)),
        "wqm" => |wave, inst| bitwise::<T>(wave, inst, |a, _| ((a | a >> 1 | a >> 2 | a >> 3) & (u64::MAX / 15)) * 15),

        "lshl" => |wave, inst| tested(wave, inst, T::shift_left),
        "lshr" | "ashr" => |wave, inst| tested(wave, inst, T::shift_right),
        "bfm" => |wave, inst| plain(wave, inst, T::ones),
        "bfe" => |wave, inst| tested(wave, inst, |a: T, b: u32| a.extract(b, field(b, 16, 7))),
        "brev" => |wave, inst| plain(wave, inst, |a: T, _: T| a.bits().reverse_bits() >> (64 - T::BITS)),
        "bcnt0_i32" => |wave, inst| tested(wave, inst, |a: T, _: T| T::BITS - a.bits().count_ones()),
        "bcnt1_i32" => |wave, inst| tested(wave, inst, |a: T, _: T| a.bits().count_ones()),
        "ff0_i32" => |wave, inst| plain(wave, inst, |a: T, _: T| T::from_bits(!a.bits()).lowest_bit()),
        "ff1_i32" => |wave, inst| plain(wave, inst, |a: T, _: T| a.lowest_bit()),
        "flbit" | "flbit_i32" => |wave, inst| plain(wave, inst, |a: T, _: T| a.leading_bits()),
        "bitset0" => |wave, inst| update(wave, inst, |old, bit: u32, _| old & !(1 << (bit % T::BITS))),
        "bitset1" => |wave, inst| update(wave, inst, |old, bit: u32, _| old | 1 << (bit % T::BITS)),

        "bitcmp0" => |wave, inst| compare(wave, inst, |a: T, bit: u32| a.shift_right(bit).bits() & 1 == 0),
        "bitcmp1" => |wave, inst| compare(wave, inst, |a: T, bit: u32| a.shift_right(bit).bits() & 1 == 1),
        "cmp_eq" | "cmpk_eq" => |wave, inst| compare(wave, inst, |a: T, b: T| a == b),
        "cmp_lg" | "cmpk_lg" => |wave, inst| compare(wave, inst, |a: T, b: T| a != b),
        "cmp_lt" | "cmpk_lt" => |wave, inst| compare(wave, inst, |a: T, b: T| a < b),
        "cmp_le" | "cmpk_le" => |wave, inst| compare(wave, inst, |a: T, b: T| a <= b),
        "cmp_gt" | "cmpk_gt" => |wave, inst| compare(wave, inst, |a: T, b: T| a > b),
        "cmp_ge" | "cmpk_ge" => |wave, inst| compare(wave, inst, |a: T, b: T| a >= b),
        _ => return None,
    })
}

/// The operations that have only one type.
fn word(name: &str) -> Option<Operation> {
    Some(match name {
        "abs_i32" => |wave, inst| tested(wave, inst, |a: i32, _: i32| a.wrapping_abs()),
        "absdiff_i32" => |wave, inst| tested(wave, inst, |a: i32, b: i32| a.wrapping_sub(b).wrapping_abs()),
        "add_u64" => |wave, inst| plain(wave, inst, u64::wrapping_add),
        "sub_u64" => |wave, inst| plain(wave, inst, u64::wrapping_sub),
        "pack_hl_b32_b16" => |wave, inst| plain(wave, inst, |a: u32, b: u32| a >> 16 | b << 16),
        "sext_i32_i8" => |wave, inst| plain(wave, inst, |a: i32, _: i32| a.extract(0, 8)),
        "sext_i32_i16" => |wave, inst| plain(wave, inst, |a: i32, _: i32| a.extract(0, 16)),
        "pack_ll_b32_b16" => |wave, inst| plain(wave, inst, |a: u32, b: u32| a & 0xffff | b << 16),
        "pack_lh_b32_b16" => |wave, inst| plain(wave, inst, |a: u32, b: u32| a & 0xffff | b & !0xffff),
        "pack_hh_b32_b16" => |wave, inst| plain(wave, inst, |a: u32, b: u32| a >> 16 | b & !0xffff),
        "bitreplicate_b64_b32" => |wave, inst| {
            plain(wave, inst, |a: u32, _: u32| {
                (0..32).map(|bit| (u64::from(a >> bit & 1) * 3) << (2 * bit)).sum::<u64>()
            });
        },
        _ => return None,
    })
}

fn branch(wave: &mut Wave, inst: &Inst, taken: bool) {
    if taken {
        wave.pc = wave.pc.wrapping_add_signed(4 * i64::from(inst.imm as i16));
    }
}

fn control(inst: &Inst, target: &Target) -> Option<Operation> {
    let register = hardware_field(inst).0;
    let has_apertures = (Generation::Gfx9..=Generation::Gfx11).contains(&target.generation);
    Some(match inst.opcode {
        Opcode::S_NOP | Opcode::S_SLEEP | Opcode::S_SETPRIO => |_, _| {},
        Opcode::S_CLAUSE | Opcode::S_DELAY_ALU | Opcode::S_INST_PREFETCH | Opcode::S_WAITCNT_DEPCTR => |_, _| {},
        Opcode::S_BARRIER_SIGNAL if inst.srcs[0] == Operand::word(u32::MAX) => |wave, _| wave.has_signalled = true,
        Opcode::S_SENDMSG_RTN_B32 if inst.imm == GET_DOORBELL => |wave, inst| wave.set_sgpr(inst.defs[0], 0),
        Opcode::S_ENDPGM => |wave, _| wave.status = Status::Ended,
        Opcode::S_BRANCH => |wave, inst| branch(wave, inst, true),
        Opcode::S_CBRANCH_SCC0 => |wave, inst| branch(wave, inst, !wave.scc),
        Opcode::S_CBRANCH_SCC1 => |wave, inst| branch(wave, inst, wave.scc),
        Opcode::S_CBRANCH_VCCZ => |wave, inst| branch(wave, inst, wave.vcc() == 0),
        Opcode::S_CBRANCH_VCCNZ => |wave, inst| branch(wave, inst, wave.vcc() != 0),
        Opcode::S_CBRANCH_EXECZ => |wave, inst| branch(wave, inst, wave.exec() == 0),
        Opcode::S_CBRANCH_EXECNZ => |wave, inst| branch(wave, inst, wave.exec() != 0),
        Opcode::S_GETPC_B64 => |wave, inst| wave.set_sgpr(inst.defs[0], wave.pc),
        Opcode::S_SETPC_B64 | Opcode::S_SWAPPC_B64 => |wave, inst| {
            let destination = wave.source(inst, 0);
            wave.set_sgpr(inst.defs[0], wave.pc);
            wave.pc = destination;
        },
        Opcode::S_MEMTIME | Opcode::S_MEMREALTIME => |wave, inst| wave.set_sgpr(inst.defs[0], wave.clock.now),

        Opcode::S_SET_GPR_IDX_ON => |wave, inst| {
            wave.mode.0 |= Mode::INDEXES_VGPRS;
            set_m0_field(wave, 0, 8, wave.source(inst, 0));
            set_m0_field(wave, 12, 4, inst.imm as u32);
        },
        Opcode::S_SET_GPR_IDX_IDX => |wave, inst| set_m0_field(wave, 0, 8, wave.source(inst, 0)),
        Opcode::S_SET_GPR_IDX_MODE => |wave, inst| set_m0_field(wave, 12, 4, inst.imm as u32),
        Opcode::S_SET_GPR_IDX_OFF => |wave, _| wave.mode.0 &= !Mode::INDEXES_VGPRS,
        Opcode::S_SETREG_B32 if target.generation == Generation::Gfx10 && FLAT_SCRATCH.contains(&register) => {
            |wave, inst| {
                let (register, first, width) = hardware_field(inst);
                let word = (register - FLAT_SCRATCH.start()) as usize;
                wave.flat_scratch[word] = inserted(wave.flat_scratch[word], first, width, wave.source(inst, 0));
            }
        }
        Opcode::S_GETREG_B32 if register == MODE || (register == APERTURES && has_apertures) => |wave, inst| {
            let (register, first, width) = hardware_field(inst);
            let apertures = (SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48) as u32;
            let value = if register == MODE { wave.mode.0 } else { apertures };
            wave.set_sgpr(inst.defs[0], value.extract(first, width).into());
        },
        _ => return None,
    })
}

fn inserted(word: u32, first: u32, width: u32, value: u32) -> u32 {
    let mask = u64::ones(width, first) as u32;
    word & !mask | value << first & mask
}

fn set_m0_field(wave: &mut Wave, first: u32, width: u32, value: u32) {
    wave.set_sgpr(Reg::M0, inserted(wave.sgpr(Reg::M0) as u32, first, width, value).into());
}

/// The register, first bit and width that `s_getreg` or `s_setreg` names.
fn hardware_field(inst: &Inst) -> (u32, u32, u32) {
    let bits = inst.imm as u32;
    (field(bits, 0, 6), field(bits, 6, 5), field(bits, 11, 5) + 1)
}

pub fn names_mode(inst: &Inst) -> bool {
    hardware_field(inst).0 == MODE
}

pub fn set_mode(wave: &mut Wave, inst: &Inst) {
    let ((_, first, width), value) = match inst.opcode {
        Opcode::S_ROUND_MODE => ((MODE, 0, 4), inst.imm as u32),
        Opcode::S_DENORM_MODE => ((MODE, 4, 4), inst.imm as u32),
        _ => (hardware_field(inst), wave.source(inst, 0)),
    };
    wave.mode.0 = inserted(wave.mode.0, first, width, value);
}
