//! What surrounds the statements: the launch, the arguments, the globals and the kernel's first lines.

use wavesmith::ir::{Space, Type};
use wavesmith::isa::CodeObjectVersion;

use super::{Generator, Region, Value, commas};
use crate::case::{Case, Edit};
use crate::setting::{ALL_COUNTERS_SIZE, APPROXIMATE_PLACES, INPUT_PART, KERNEL, OWN_SIZE, Setting, TABLE_SIZE};

/// The most bytes of shared memory before a work-item's own, so that offsets outgrow what a pair of accesses can encode.
const OWN_MARGIN: usize = 4096;
/// In `@columns`, each work-item has 16 bytes of each of three rows.
pub const ROW_SIZE: usize = 16 * 128;
/// How far into its table each pointer of `@rows` points.
pub const ROW_OFFSET: usize = 16;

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
    (1, [1, 1, 1]), (12, [7, 1, 1]), (7, [19, 1, 1]), (5, [33, 1, 1]), (4, [64, 1, 1]), (3, [67, 1, 1]),
    (1, [128, 1, 1]), (2, [4, 5, 1]), (1, [8, 8, 1]), (1, [1, 40, 1]), (1, [24, 3, 1]), (2, [3, 2, 4]),
    (1, [5, 3, 5]), (1, [64, 1, 2]),
];

impl Generator {
    pub(super) fn module(mut self, seed: u64) -> Case {
        let mut setting = self.setting(seed);
        self.group_size = setting.block.iter().product::<u32>() as usize;
        self.has_hidden_arguments = setting.version != CodeObjectVersion::V4;
        let has_dynamic_variable = self.dice.percent(25);
        self.globals(has_dynamic_variable);
        for _ in 0..if self.has_calls { 1 + self.dice.below(3) } else { 0 } {
            self.function();
        }
        let mut output_lines = Vec::new();
        for &name in self.dice.weighted::<&[_]>(&[(48, &[KERNEL]), (1, &["other", KERNEL]), (1, &[KERNEL, "other"])]) {
            let first_line = self.lines.len();
            let params = self.header(name, &setting, has_dynamic_variable);
            output_lines.push(self.prologue(&setting, has_dynamic_variable));
            self.place.converged = true;
            let statement_count = if name == KERNEL { self.dice.pick(&[4, 10, 20, 30, 50]) } else { 8 };
            self.body(&params, &[], statement_count);
            self.edits
                .extend((name != KERNEL).then(|| Edit { lines: first_line..self.lines.len(), text: String::new() }));
        }
        setting.output_size = self.output_size.next_multiple_of(8);
        for line in output_lines {
            self.lines[line] = format!("%out.size = const i64 {}", setting.output_size);
        }
        std::mem::take(&mut self.declarations).into_iter().for_each(|line| self.definition(line));
        Case::new(setting, self.lines, self.edits)
    }

    fn setting(&mut self, seed: u64) -> Setting {
        let block = self.dice.weighted(&BLOCKS);
        let is_small = block.iter().product::<u32>() <= 24;
        let alone = if is_small { 12 } else { 30 };
        let grids = [(alone, [1, 1, 1]), (3, [2, 1, 1]), (1, [1, 2, 1]), (1, [1, 1, 2]), (is_small.into(), [2, 3, 1])];
        let version = self.dice.pick(&[CodeObjectVersion::V4, CodeObjectVersion::V5, CodeObjectVersion::V6]);
        Setting { seed, grid: self.dice.weighted(&grids), block, output_size: 0, version }
    }

    fn globals(&mut self, has_dynamic_variable: bool) {
        let ty = self.number_type();
        let count = TABLE_SIZE / ty.bytes() as usize;
        for (name, given) in [("table", count), ("sparse", count / 3)] {
            let values = commas((0..given).map(|_| format!("{:#x}", self.dice.bits(ty))));
            let public = self.dice.maybe(15, "public");
            self.definition(format!("{public} constant @{name}: {ty}[{count}] align 16 = [{values}]"));
        }
        let rows = format!("@table offset {ROW_OFFSET}, @sparse offset {ROW_OFFSET}");
        self.definition(format!("constant @rows: ptr.constant[2] = [{rows}]"));
        let public = self.dice.maybe(15, "public");
        self.definition(format!("{public} global @counters: i64[{}] = [1, 2, 3]", ALL_COUNTERS_SIZE / 8));
        if has_dynamic_variable {
            self.definition("shared @dynamic: i64[]".to_owned());
        }
        self.definition(format!("shared @cells: i64[{}]", self.group_size));
        // A size that narrow atomic operations make the compiler round up.
        self.definition(format!("shared @columns: i8[{}] align 16", 3 * ROW_SIZE + 1));
        self.definition(format!("shared @own: i8[{}] align 16", OWN_MARGIN + self.group_size * OWN_SIZE));
    }

    /// Gives the parameters that differ between programs.
    fn header(&mut self, name: &str, setting: &Setting, has_dynamic_variable: bool) -> Vec<Value> {
        let buffers = ["%in", "%outs", "%nears", "%owns", "%counters.argument", "%constants", "%all.cells"];
        let declare = |name| {
            let space = if name == "%constants" { Space::Constant } else { Space::Global };
            format!("{name}: ptr.{space}{}", self.dice.maybe(50, "no_alias"))
        };
        let mut declared = Vec::from(buffers.map(declare));
        declared.extend((!has_dynamic_variable).then(|| "%cells.shared: ptr.shared align 8".to_owned()));
        let (mut params, most) = (Vec::new(), self.dice.weighted(&[(30, 6), (1, 40)]));
        for _ in 0..self.dice.below(most) {
            let ty = self.number_type();
            let param = if self.dice.percent(80) {
                let param = self.fresh(ty, true);
                declared.push(format!("{param}: {ty}"));
                Value { settled: true, ..param }
            } else {
                let size = self.dice.pick(&[8, 24, 40]);
                let region = Region::of(size, self.dice.pick(&[1, 4, 8, 16]));
                let param = Value { region, ..self.fresh(Type::Ptr(Space::Constant), true) };
                declared.push(format!("{param}: i8[{size}] align {}", region.align));
                param
            };
            params.push(param);
        }
        let bounds = match self.dice.below(4) {
            0 => format!("group_size({})", commas(setting.block)),
            1 => format!("max_group_size({})", self.group_size.next_multiple_of(64)),
            2 => "max_group_size(256)".to_owned(),
            _ => String::new(),
        };
        let partial = self.dice.maybe(15, "partial_groups");
        self.line(format!("kernel @{name}({}) {bounds}{partial} {{", declared.join(", ")));
        params
    }

    /// Defines the `CONTEXT`. Gives the line that is to state the size of a work-item's output.
    fn prologue(&mut self, setting: &Setting, has_dynamic_variable: bool) -> usize {
        if has_dynamic_variable {
            self.definition("%cells.shared = ptradd @dynamic, 0".to_owned());
        }
        self.linear_id("%item", "local_id", "group_size", setting.block);
        self.linear_id("%group", "group_id", "group_count", setting.grid);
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
            near_size = 8 * APPROXIMATE_PLACES.len(),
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
}
