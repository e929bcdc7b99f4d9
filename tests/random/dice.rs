//! Random choices, and the constants at which operations go wrong.

use wavesmith::exec::Noise;
use wavesmith::ir::eval::{infinity, quiet_bit, quiet_nan};
use wavesmith::ir::{Type, float};

pub struct Dice(Noise);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Noise::new(Noise::new(seed).word()))
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.0.word() % count as u64) as usize
    }

    /// Includes both ends.
    pub fn between(&mut self, least: i64, most: i64) -> i64 {
        least + self.below((most - least + 1) as usize) as i64
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn weighted<T: Copy>(&mut self, choices: &[(usize, T)]) -> T {
        let mut left = self.below(choices.iter().map(|choice| choice.0).sum());
        let is_chosen = |choice: &&(usize, T)| left.checked_sub(choice.0).map(|rest| left = rest).is_none();
        choices.iter().find(is_chosen).unwrap().1
    }

    /// The word with a space before it, or nothing.
    pub fn maybe(&mut self, chance: usize, word: &str) -> String {
        if self.percent(chance) { format!(" {word}") } else { String::new() }
    }

    pub fn bits(&mut self, ty: Type) -> u64 {
        (if ty.is_float() { self.float(ty) } else { self.int(ty) }) & ty.mask()
    }

    fn int(&mut self, ty: Type) -> u64 {
        let width = ty.bits() as usize;
        let power = 1u64 << self.below(width);
        let bits = match self.below(10) {
            0 | 1 => self.between(-2, 4) as u64,
            2 => self.between(-20, 70) as u64,
            3 => power,
            4 => power.wrapping_add_signed(self.pick(&[-1, -1, 1])),
            5 => {
                (1u64 << self.pick(&[7, 8, 15, 16, 23, 24, 31, 32, width - 1])).wrapping_add_signed(self.between(-1, 1))
            }
            6 => self.pick(&[ty.sign_bit(), ty.sign_bit() - 1, 0xff, 0xff00, 0xffff, 0x3f80_0000, 0x3c00, 0x3ff << 52]),
            7 => (self.0.word() & ty.mask()) >> self.below(width),
            _ => self.0.word(),
        };
        if self.percent(15) { bits.wrapping_neg() } else { bits }
    }

    fn float(&mut self, ty: Type) -> u64 {
        let least_normal = 2 * quiet_bit(ty);
        let edges = [0, 0, 1, least_normal - 1, least_normal, infinity(ty) - 1, infinity(ty), infinity(ty) + 1];
        let integer_limit = f64::from(self.pick(&[7, 8, 10, 11, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64])).exp2();
        let magnitude = match self.below(12) {
            0 => self.pick(&edges),
            1 if self.percent(30) => quiet_nan(ty),
            1..=3 => float::from_f64(ty, self.pick(&[0.0, 0.5, 1.0, 1.0, 2.0, 4.0, 0.5 / std::f64::consts::PI])),
            4 | 5 => float::from_f64(ty, self.between(0, 40) as f64 / 4.0),
            6 => float::from_f64(ty, integer_limit).wrapping_add_signed(self.between(-1, 0)),
            7 => float::from_f64(ty, self.pick(&[0.5, 1.0, 1.5])).wrapping_add_signed(self.between(-1, 1)),
            8 => self.0.word(),
            _ => float::from_f64(ty, self.0.word() as f64 / f64::from(self.between(54, 68) as i32).exp2()),
        };
        magnitude ^ if self.percent(35) { ty.sign_bit() } else { 0 }
    }

    /// The bytes of `size / ty.bytes()` values.
    pub fn bytes(&mut self, ty: Type, size: usize) -> Vec<u8> {
        let width = ty.bytes() as usize;
        (0..size / width).flat_map(|_| self.bits(ty).to_le_bytes().into_iter().take(width)).collect()
    }
}
