//! How a vector operation reads its sources and leaves its result, modifiers included.

use std::array::from_fn;

use wavesmith_ir::{Type, float};
use wavesmith_isa::{Form, Inst, Modifiers, Operand, OperandType, Select, Switches};

use super::dpp::Routing;
use crate::Launch;
use crate::amd::lane::{Integer, LANES, Lane, Lanes, flushed};
use crate::amd::wave::{Wave, join};

pub struct Alu<'a> {
    pub wave: &'a Wave,
    pub inst: &'a Inst,
    pub launch: &'a Launch,
    pub modifiers: Modifiers,
    /// How many lanes to compute.
    pub lanes: usize,
    /// The lanes that get a result.
    pub enabled: u64,
    /// The low and high words.
    pub result: [Lanes<u32>; 2],
    /// A carry or a comparison's outcome, for each lane.
    pub flags: u64,
    routing: Option<Routing>,
}

/// The first bit and the width of a part of a register.
pub const fn part(select: Select) -> (u32, u32) {
    match select {
        Select::Byte0 | Select::Byte1 | Select::Byte2 | Select::Byte3 => (8 * select as u32, 8),
        Select::Word0 => (0, 16),
        Select::Word1 => (16, 16),
        Select::Dword => (0, 32),
    }
}

impl<'a> Alu<'a> {
    #[inline]
    pub fn new(wave: &'a Wave, inst: &'a Inst, launch: &'a Launch) -> Self {
        let routing = match inst.form {
            Form::Dpp(dpp) => Some(Routing::new(dpp, wave.exec())),
            Form::Dpp8(dpp) => Some(Routing::of_eights(dpp, wave.exec())),
            _ => None,
        };
        let enabled = routing.as_ref().map_or(wave.exec(), |routing| routing.enabled);
        let (modifiers, lanes) = (inst.modifiers, wave.lanes());
        Self { wave, inst, launch, modifiers, lanes, enabled, result: [[0; LANES]; 2], flags: 0, routing }
    }

    pub fn clamps(&self) -> bool {
        self.modifiers.switches.contains(Switches::CLAMP)
    }

    /// A source, with its bit in `op_sel`. `v_mac` and its kin have their result as the third.
    fn operand(&self, slot: usize) -> (Operand, bool) {
        let (operand, bit) =
            if self.inst.srcs[slot] == Operand::None { (self.inst.defs[0], 3) } else { (self.inst.srcs[slot], slot) };
        (operand, self.modifiers.op_sel >> bit & 1 != 0)
    }

    /// The word of a source that holds its sign, after every modifier.
    fn top_word(&self, slot: usize, bits: u32, operand_type: OperandType) -> Lanes<u32> {
        let (operand, is_high) = self.operand(slot);
        let is_second_word = bits == 64 || (is_high && operand_type == OperandType::PackedF32);
        let mut words = self.wave.words(operand, operand_type, is_second_word.into());
        if let (Some(routing), 0) = (&self.routing, slot) {
            words = routing.apply(&words);
        }
        if let (Form::Sdwa(sdwa), 0 | 1) = (self.inst.form, slot) {
            let (first, width) = part(sdwa.srcs[slot]);
            let signed = sdwa.sext >> slot & 1 != 0;
            for word in &mut words {
                *word = if signed { (*word as i32).extract(first, width) as u32 } else { word.extract(first, width) };
            }
        }
        let applies = |mask: u8| mask >> slot & 1 != 0;
        if is_high && (bits == 16 || operand_type.is_half()) {
            words.iter_mut().for_each(|word| *word >>= 16);
        }
        if applies(self.modifiers.abs | self.modifiers.neg) {
            let sign = |mask| u32::from(applies(mask)) << ((bits - 1) % 32);
            let (cleared, flipped) = (sign(self.modifiers.abs), sign(self.modifiers.neg));
            words.iter_mut().for_each(|word| *word = *word & !cleared ^ flipped);
        }
        words
    }

    /// A source with its denormals, whatever the mode. `operand_type` decides what a constant means.
    pub fn read_as<T: Lane>(&self, slot: usize, operand_type: OperandType) -> Lanes<T> {
        let top = self.top_word(slot, T::BITS, operand_type);
        if T::BITS == 64 {
            let low = self.wave.words(self.operand(slot).0, operand_type, 0);
            from_fn(|lane| T::from_bits(join(low[lane], top[lane])))
        } else {
            from_fn(|lane| T::from_bits(top[lane].into()))
        }
    }

    pub fn read_unflushed<T: Lane>(&self, slot: usize) -> Lanes<T> {
        self.read_as(slot, self.inst.opcode.info().srcs[slot])
    }

    pub fn read<T: Lane>(&self, slot: usize) -> Lanes<T> {
        let mut values = self.read_unflushed(slot);
        if T::FLOAT.is_some_and(|ty| self.wave.mode.flushes_inputs(ty)) {
            values.iter_mut().for_each(|value| *value = flushed(*value));
        }
        values
    }

    /// A source that has a bit for each lane. An absent one is zero.
    pub fn mask(&self, slot: usize) -> u64 {
        self.wave.source(self.inst, slot)
    }

    #[inline]
    pub fn write<T: Lane>(&mut self, value: impl Fn(usize) -> T) {
        for lane in 0..self.lanes.min(LANES) {
            let bits = value(lane).bits();
            self.result[0][lane] = bits as u32;
            if T::BITS == 64 {
                self.result[1][lane] = (bits >> 32) as u32;
            }
        }
        if let Some(ty) = T::FLOAT
            && (self.clamps() || self.wave.mode.flushes_results(ty))
        {
            self.finish_floats::<T>(ty);
        }
    }

    fn finish_floats<T: Lane>(&mut self, ty: Type) {
        let mode = self.wave.mode;
        // The hardware ignores the output modifier in IEEE mode, and where denormals are kept.
        let scales = !mode.is_ieee() && mode.flushes_results(ty);
        let factor = if scales { [1.0, 2.0, 4.0, 0.5][usize::from(self.modifiers.omod & 3)] } else { 1.0 };
        for lane in 0..self.lanes.min(LANES) {
            let mut bits = join(self.result[0][lane], self.result[1][lane]) & ty.mask();
            if factor != 1.0 {
                bits = float::from_f64(ty, float::to_f64(ty, bits) * factor + 0.0);
            }
            if self.clamps() {
                bits = match float::to_f64(ty, bits) {
                    value if value.is_nan() && !mode.clamps_nan() => bits,
                    value if value > 0.0 => float::from_f64(ty, value.min(1.0)),
                    _ => 0,
                };
            }
            if mode.flushes_results(ty) {
                bits = flushed(T::from_bits(bits)).bits();
            }
            (self.result[0][lane], self.result[1][lane]) = (bits as u32, (bits >> 32) as u32);
        }
    }

    #[inline]
    pub fn write_flags(&mut self, holds: impl Fn(usize) -> bool) {
        self.flags = (0..self.lanes.min(LANES)).fold(0, |flags, lane| flags | u64::from(holds(lane)) << lane);
    }

    /// Wraps, or with `clamp` saturates.
    #[inline]
    pub fn write_exact<T: Integer>(&mut self, exact: impl Fn(usize) -> i128) {
        match self.clamps() {
            true => self.write(|lane| T::saturate(exact(lane))),
            false => self.write(|lane| T::wrap(exact(lane))),
        }
    }

    #[inline]
    pub fn map1<A: Lane, R: Lane>(&mut self, function: impl Fn(A) -> R) {
        let first = self.read(0);
        self.write(|lane| function(first[lane]));
    }

    #[inline]
    pub fn map2<A: Lane, B: Lane, R: Lane>(&mut self, function: impl Fn(A, B) -> R) {
        let (first, second) = (self.read(0), self.read(1));
        self.write(|lane| function(first[lane], second[lane]));
    }

    #[inline]
    pub fn map3<A: Lane, B: Lane, C: Lane, R: Lane>(&mut self, function: impl Fn(A, B, C) -> R) {
        let (first, second, third) = (self.read(0), self.read(1), self.read(2));
        self.write(|lane| function(first[lane], second[lane], third[lane]));
    }
}
