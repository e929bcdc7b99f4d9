//! What surrounds the statements: the launch, the arguments, the globals and the kernel's first lines.

use wavesmith::exec::{Argument, Launch};
use wavesmith::ir::{Space, Type};
use wavesmith::isa::CodeObjectVersion;

use super::together::{COMMUTING_OPS, COUNTERS_SIZE};
use super::{Generator, Region, Value, commas};
use crate::case::{Case, Setting};

/// The input has a part for each of these types, and then one of bytes for each of `SMALL_RANGES`.
pub const INPUT_TYPES: [Type; 7] = [Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64];
pub const SMALL_RANGES: [(i64, i64); 3] = [(0, 7), (-9, 9), (-100, 100)];
pub const INPUT_PART: usize = 1024;
/// The bytes that a work-item has to itself, in global and in shared memory.
pub const OWN_SIZE: usize = 48;
/// The most bytes of shared memory before those, so that offsets outgrow what a pair of accesses can encode.
const OWN_MARGIN: usize = 4096;
pub const TABLE_SIZE: usize = 128;
/// This buffer has 8 bytes for each work-item and each of `APPROXIMATE_TYPES`.
pub const APPROXIMATE_ARGUMENT: usize = 2;
pub const APPROXIMATE_TYPES: [Type; 3] = [Type::F16, Type::F32, Type::F64];

/// The values that every function has.
pub const CONTEXT: [(&str, &str); 9] = [
    ("%in", "ptr.global"),
    ("%varied", "ptr.global"),
    ("%out", "ptr.global"),
    ("%near", "ptr.global"),
    ("%own", "ptr.global"),
    ("%own.shared", "ptr.shared"),
    ("%counters", "ptr.global"),
    ("%constants", "ptr.constant"),
    ("%item", "i32"),
];

#[rustfmt::skip]
const BLOCKS: [(usize, [u32; 3]); 14] = [
    (1, [1, 1, 1]), (5, [7, 1, 1]), (5, [19, 1, 1]), (4, [33, 1, 1]), (5, [64, 1, 1]), (3, [67, 1, 1]),
    (1, [128, 1, 1]), (2, [4, 5, 1]), (1, [8, 8, 1]), (1, [1, 40, 1]), (1, [24, 3, 1]), (2, [3, 2, 4]),
    (1, [5, 3, 5]), (1, [64, 1, 2]),
];

impl Generator {
    pub(super) fn module(mut self, seed: u64) -> Case {
        let launch = self.launch(seed);
        let version = self.dice.pick(&[CodeObjectVersion::V4, CodeObjectVersion::V5, CodeObjectVersion::V6]);
        (self.group_size, self.has_hidden_arguments) = (launch.group_size() as usize, version != CodeObjectVersion::V4);
        self.globals();
        for _ in 0..self.dice.below(4) {
            self.function();
        }
        let (params, extra_arguments) = self.header(&launch);
        let output_line = self.prologue(&launch);
        self.place.converged = true;
        let statement_count = self.dice.pick(&[4, 10, 20, 30, 50]);
        self.body(&params, &[], statement_count);
        let output_size = self.output_size.next_multiple_of(8);
        self.lines[output_line] = format!("%out.size = const i64 {output_size}");

        let item_count = self.group_size * launch.groups().count();
        let arguments = vec![
            Argument::Buffer(self.input_bytes()),
            Argument::Buffer(vec![0; item_count * output_size]),
            Argument::Buffer(vec![0; item_count * 8 * APPROXIMATE_TYPES.len()]),
            Argument::Buffer(self.dice.bytes(Type::I32, item_count * OWN_SIZE)),
            Argument::Buffer(self.dice.bytes(Type::I32, COMMUTING_OPS.len() * COUNTERS_SIZE)),
            Argument::Buffer(self.dice.bytes(Type::F32, TABLE_SIZE)),
            Argument::Buffer(vec![0; item_count * 8]),
            Argument::Shared(8 * self.group_size as u32),
        ];
        let setting = Setting { seed, launch, version, arguments: [arguments, extra_arguments].concat() };
        Case::new(setting, self.lines, self.edits)
    }

    fn launch(&mut self, seed: u64) -> Launch {
        let block = self.dice.weighted(&BLOCKS);
        let is_small = block.iter().product::<u32>() <= 24;
        let grids =
            [(12, [1, 1, 1]), (3, [2, 1, 1]), (1, [1, 2, 1]), (1, [1, 1, 2]), (usize::from(is_small), [2, 3, 1])];
        let grid = self.dice.weighted(&grids);
        let dimensions = 1 + (0..3).rposition(|axis| grid[axis] * block[axis] > 1).unwrap_or(0) as u8;
        Launch { grid, block, dimensions, seed, step_limit: 1_000_000, ..Launch::default() }
    }

    fn globals(&mut self) {
        let ty = self.number_type();
        let count = TABLE_SIZE / ty.bytes() as usize;
        for (name, given) in [("table", count), ("sparse", count / 3)] {
            let values = commas((0..given).map(|_| format!("{:#x}", self.dice.bits(ty))));
            self.definition(format!("constant @{name}: {ty}[{count}] align 16 = [{values}]"));
        }
        self.definition(format!("global @counters: i64[{}] = [1, 2, 3]", COMMUTING_OPS.len() * COUNTERS_SIZE / 8));
        self.definition(format!("shared @cells: i64[{}]", self.group_size));
        self.definition(format!("shared @own: i8[{}] align 16", OWN_MARGIN + self.group_size * OWN_SIZE));
    }

    /// Gives the parameters that differ between programs, and their arguments.
    fn header(&mut self, launch: &Launch) -> (Vec<Value>, Vec<Argument>) {
        let buffers = ["%in", "%outs", "%nears", "%owns", "%counters.argument", "%constants", "%all.cells"];
        let declare = |name| {
            let space = if name == "%constants" { Space::Constant } else { Space::Global };
            format!("{name}: ptr.{space}{}", self.dice.maybe(50, "no_alias"))
        };
        let mut declared = Vec::from(buffers.map(declare));
        declared.push("%cells.shared: ptr.shared align 8".to_owned());
        let (mut params, mut arguments) = (Vec::new(), Vec::new());
        for _ in 0..self.dice.below(6) {
            let (ty, mut size) = (self.number_type(), 0);
            let param = if self.dice.percent(80) {
                let param = self.fresh(ty, true);
                declared.push(format!("{param}: {ty}"));
                Value { settled: true, ..param }
            } else {
                size = self.dice.pick(&[8, 24, 40]);
                let region = Region::of(size, self.dice.pick(&[1, 4, 8, 16]));
                let param = Value { region, ..self.fresh(Type::Ptr(Space::Constant), true) };
                declared.push(format!("{param}: i8[{size}] align {}", region.align));
                param
            };
            params.push(param);
            arguments.push(Argument::Bytes(self.dice.bytes(ty, size.max(ty.bytes() as usize))));
        }
        let bounds = match self.dice.below(4) {
            0 => format!("group_size({})", commas(launch.block)),
            1 => format!("max_group_size({})", self.group_size.next_multiple_of(64)),
            2 => "max_group_size(256)".to_owned(),
            _ => String::new(),
        };
        self.line(format!("kernel @random({}) {bounds} {{", declared.join(", ")));
        (params, arguments)
    }

    /// Defines the `CONTEXT`. Gives the line that is to state the size of a work-item's output.
    fn prologue(&mut self, launch: &Launch) -> usize {
        self.linear_id("%item", "local_id", "group_size", launch.block);
        self.linear_id("%group", "group_id", "group_count", launch.grid);
        let output_line = self.lines.len();
        self.line(String::new());
        let counters = if self.dice.percent(85) { "%counters.argument" } else { "@counters" };
        let text = format!(
            "%counters = ptradd {counters}, 0
            %first = mul %group, {size}
            %id = add %first, %item
            %id.wide = zext i64 %id
            %out.offset = mul %id.wide, %out.size
            %out = ptradd %outs, %out.offset
            %near.offset = mul %id.wide, {near_size}
            %near = ptradd %nears, %near.offset
            %own.offset = mul %id.wide, {OWN_SIZE}
            %own = ptradd %owns, %own.offset
            %first.wide = zext i64 %first
            %cells.offset = shl %first.wide, 3
            %cells = ptradd %all.cells, %cells.offset
            %scattered = mul %id.wide, {scatter}
            %varied.offset = and %scattered, {varied_mask}
            %varied = ptradd %in, %varied.offset
            %own.shared.offset = mul %item, {OWN_SIZE}
            %own.shared.start = ptradd @own, %own.shared.offset
            %own.shared = ptradd %own.shared.start, {margin}",
            margin = self.dice.pick(&[0, 0, 1008, 2032, OWN_MARGIN]),
            size = self.group_size,
            near_size = 8 * APPROXIMATE_TYPES.len(),
            scatter = self.dice.pick(&[8, 8, 24, 2]),
            varied_mask = INPUT_PART / 2 - 8,
        );
        text.lines().for_each(|line| self.definition(line.trim().to_owned()));
        self.removable(|this| {
            let words = commas((0..OWN_SIZE / 4).map(|n| if n % 3 == 0 { "%id".to_owned() } else { n.to_string() }));
            this.line(format!("store i32 %own.shared, {words}, align 16"));
        });
        output_line
    }

    /// Numbers the work-items of a workgroup, or the workgroups of a launch.
    fn linear_id(&mut self, name: &str, id: &str, size: &str, extent: [u32; 3]) {
        let mut number = self.op(&format!("{id}.x"), Type::I32, &[]);
        if extent[1..] != [1, 1] {
            number = self.op(&format!("{id}.z"), Type::I32, &[]);
            for axis in ["y", "x"] {
                let [size, id] = [size, id].map(|fact| self.op(&format!("{fact}.{axis}"), Type::I32, &[]));
                let scaled = self.apply("mul", &[number, size]);
                number = self.apply("add", &[scaled, id]);
            }
        }
        self.definition(format!("{name} = add {number}, 0"));
    }

    fn input_bytes(&mut self) -> Vec<u8> {
        let mut bytes: Vec<_> = INPUT_TYPES.into_iter().flat_map(|ty| self.dice.bytes(ty, INPUT_PART)).collect();
        for (least, most) in SMALL_RANGES {
            bytes.extend((0..INPUT_PART).map(|_| self.dice.between(least, most) as u8));
        }
        bytes
    }
}
