//! How a program is launched, and on what. A few numbers decide it all, so a comment in a saved program can hold them.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use wavesmith::exec::{Argument, Launch};
use wavesmith::ir::{ArgumentKind, GlobalKind, Module, Type};
use wavesmith::isa::CodeObjectVersion;

use crate::dice::Dice;

/// The kernel that is run. A module may have others.
pub const KERNEL: &str = "random";
/// The input has a part for each of these types, and then one of bytes for each of `SMALL_RANGES`.
pub const INPUT_TYPES: [Type; 7] = [Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64];
pub const SMALL_RANGES: [(i64, i64); 3] = [(0, 7), (-9, 9), (-100, 100)];
pub const INPUT_PART: usize = 1024;
/// The bytes that a work-item has to itself, in global and in shared memory.
pub const OWN_SIZE: usize = 48;
pub const TABLE_SIZE: usize = 128;
/// The bytes that all work-items update with atomic operations.
pub const ALL_COUNTERS_SIZE: usize = 352;
/// This buffer has 8 bytes for each work-item and each of `APPROXIMATE_PLACES`.
pub const APPROXIMATE_ARGUMENT: usize = 2;
/// A type, and by how many steps two results may differ: for the hardware's approximations, and then for the library's.
pub const APPROXIMATE_PLACES: [(Type, u64); 6] =
    [(Type::F16, 4), (Type::F32, 4), (Type::F64, 1 << 31), (Type::F16, 4), (Type::F32, 12), (Type::F64, 12)];

#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub seed: u64,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// The bytes that each work-item has in the output buffer.
    pub output_size: usize,
    pub version: CodeObjectVersion,
}

impl Setting {
    pub fn launch(&self, module: &Module) -> Launch {
        let Self { seed, grid, block, .. } = *self;
        let dimensions = 1 + (0..3).rposition(|axis| grid[axis] * block[axis] > 1).unwrap_or(0) as u8;
        let is_dynamic = module.globals.iter().any(|global| global.kind == GlobalKind::Dynamic);
        let shared_bytes = if is_dynamic { self.cells_size() } else { 0 };
        Launch { grid, block, dimensions, shared_bytes, seed, step_limit: 1_000_000, ..Launch::default() }
    }

    fn cells_size(&self) -> u32 {
        8 * self.block.iter().product::<u32>()
    }

    /// Every program starts with the same seven buffers.
    pub fn arguments(&self, module: &Module) -> Vec<Argument> {
        let mut dice = Dice::new(!self.seed);
        let item_count = self.grid.iter().chain(&self.block).product::<u32>() as usize;
        let input = input_bytes(&mut dice);
        let mut own = input[..INPUT_PART * INPUT_TYPES.len()].repeat(1 + item_count * OWN_SIZE / (4 * INPUT_PART));
        own.drain(..2 * INPUT_PART);
        own.truncate(item_count * OWN_SIZE);
        let buffers = [
            input,
            vec![0; item_count * self.output_size],
            vec![0; item_count * 8 * APPROXIMATE_PLACES.len()],
            own,
            dice.bytes(Type::I32, ALL_COUNTERS_SIZE),
            dice.bytes(Type::F32, TABLE_SIZE),
            vec![0; item_count * 8],
        ];
        let function = module.functions.iter().find(|function| function.name == KERNEL).unwrap();
        let parameters = function.kernel.as_ref().unwrap().arguments.iter().zip(function.param_types());
        let others = parameters.skip(buffers.len()).map(|(argument, ty)| match argument.kind {
            ArgumentKind::Shared { .. } => Argument::Shared(self.cells_size()),
            ArgumentKind::Bytes { size, .. } => {
                let ty = dice.pick(&INPUT_TYPES);
                Argument::Bytes(dice.bytes(ty, size as usize))
            }
            _ => Argument::Bytes(dice.bytes(ty, ty.bytes() as usize)),
        });
        buffers.into_iter().map(Argument::Buffer).chain(others).collect()
    }
}

/// Each part is one of many that are made once, since making it takes longer than most programs do.
fn input_bytes(dice: &mut Dice) -> Vec<u8> {
    const PARTS: usize = INPUT_TYPES.len() + SMALL_RANGES.len();
    const CHOICES: usize = 1024;
    static MADE: [OnceLock<Vec<u8>>; PARTS * CHOICES] = [const { OnceLock::new() }; _];
    let make = |number: usize| {
        let (part, mut dice) = (number % PARTS, Dice::new(number as u64));
        match part.checked_sub(INPUT_TYPES.len()).map(|index| SMALL_RANGES[index]) {
            Some((least, most)) => (0..INPUT_PART).map(|_| dice.between(least, most) as u8).collect(),
            None => dice.bytes(INPUT_TYPES[part], INPUT_PART),
        }
    };
    let numbers: [usize; PARTS] = std::array::from_fn(|part| dice.below(CHOICES) * PARTS + part);
    numbers.map(|number| MADE[number].get_or_init(|| make(number)).as_slice()).concat()
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Self { seed, grid, block, output_size, .. }, version) = (self, self.version.number());
        write!(out, "Seed {seed}, grid {grid:?}, block {block:?}, output {output_size}, version {version}")
    }
}

impl FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Vec<u64> = text.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect();
        let [seed, x, y, z, width, height, depth, output_size, version] = numbers[..] else {
            return Err(format!("`{text}` is no setting"));
        };
        let [grid, block] = [[x, y, z], [width, height, depth]].map(|sizes| sizes.map(|size| size as u32));
        let version = CodeObjectVersion::from_number(version as u8).ok_or("an unknown version")?;
        Ok(Self { seed, grid, block, output_size: output_size as usize, version })
    }
}
