//! Writes a random program, as text, from a seed.
//!
//! Each statement is free of races, faults and endless loops whatever values it is given, so any can be left out.
//! Each program uses only some kinds of statement and some types, so that rare combinations become common.

mod arithmetic;
mod control;
mod functions;
mod idioms;
mod kernel;
mod large;
mod library;
mod loops;
mod memory;
mod operands;
mod rules;
mod together;

use std::collections::BTreeSet;
use std::fmt::{self, Write};
use std::ops::Range;

use wavesmith::ir::{Space, Type};

use crate::case::{Case, Edit};
use crate::dice::Dice;
use crate::route::{ROUTE, Route};
pub use arithmetic::FLOAT_CONDS;
use control::Label;
use functions::Callee;

const INTS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
const FLOATS: [Type; 3] = [Type::F16, Type::F32, Type::F64];
/// All but the first can be written.
const SPACES: [Space; 5] = [Space::Constant, Space::Global, Space::Shared, Space::Private, Space::Generic];

pub fn generate(seed: u64) -> Case {
    Generator::new(seed).module(seed)
}

/// A value, with what is known of it at run time.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Value {
    id: usize,
    ty: Type,
    /// The same in the whole workgroup, wherever that runs together.
    uniform: bool,
    /// No bit is open. Only a NaN can have open bits.
    settled: bool,
    /// It is a whole number between these two, if read as signed.
    range: Option<(i64, i64)>,
    /// Of a pointer.
    region: Region,
}

/// Memory that no other work-item writes, and that only this one reads if it can be written.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Region {
    size: usize,
    align: usize,
    /// The only type that accesses use, if there is one.
    element: Option<Type>,
    has_dynamic_offsets: bool,
}

impl Region {
    /// What a parameter points to.
    const LEAST: Self = Self::of(32, 8);

    const fn of(size: usize, align: usize) -> Self {
        Self { size, align, element: None, has_dynamic_offsets: true }
    }
}

impl Value {
    fn within(self, least: i64, most: i64) -> Self {
        Self { range: Some((least, most)), ..self }
    }

    fn divergent(self) -> Self {
        Self { uniform: false, ..self }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "%v{}", self.id)
    }
}

pub fn commas<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut text = String::with_capacity(32);
    for (index, item) in items.into_iter().enumerate() {
        write!(text, "{}{item}", if index == 0 { "" } else { ", " }).unwrap();
    }
    text
}

type Statement = fn(&mut Generator);

/// What holds at a place in the program.
#[derive(Clone, Copy)]
struct Place {
    /// The whole workgroup comes here together.
    converged: bool,
    /// The IR says which lanes meet here.
    has_defined_lanes: bool,
    depth: usize,
    /// The most times that a work-item comes here.
    repeats: usize,
}

struct Generator {
    dice: Dice,
    statements: Vec<(usize, Statement)>,
    ints: Vec<Type>,
    floats: Vec<Type>,
    uniform_percent: usize,
    has_barriers: bool,
    has_calls: bool,
    has_wave_operations: bool,
    has_hidden_arguments: bool,
    /// The current function has only what LLVM can compile for both vendors.
    is_portable: bool,
    /// The functions are compiled apart from the kernel that calls them.
    has_public_functions: bool,
    group_size: usize,

    lines: Vec<String>,
    edits: Vec<Edit>,
    values: Vec<Value>,
    is_used: Vec<bool>,
    /// The values that statements may use here.
    scope: Vec<Value>,
    place: Place,
    /// Whether the current statement takes only uniform operands.
    wants_uniform: bool,
    /// How many more statements the function may have.
    budget: usize,
    /// An upper bound on the statements that the function runs.
    cost: usize,
    labels: Vec<Label>,
    /// The labels that a statement may leave for.
    exits: Vec<usize>,
    callees: Vec<Callee>,
    /// The lines that declare the stubs which are called.
    declarations: BTreeSet<String>,
    /// The bytes that each work-item has in the output buffer.
    output_size: usize,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut dice = Dice::new(seed);
        let mut some = |types: &[Type]| types.iter().copied().filter(|_| dice.percent(55)).collect::<Vec<_>>();
        let (mut ints, mut floats) = (some(&INTS), some(&FLOATS));
        ints.push(dice.pick(&[Type::I32, Type::I32, Type::I32, Type::I64]));
        floats.push(Type::F32);
        let has_public_functions = *ROUTE == Route::Functions;
        let (is_portable, has_wave_operations) = (*ROUTE == Route::Llvm || has_public_functions, dice.percent(30));
        // Only a program with barriers keeps its workgroups together.
        let has_barriers = dice.percent(25) || is_portable && has_wave_operations;
        // Each of these two takes as long as a hundred other programs.
        let has_long_stretch = if has_public_functions { seed % 199 == 150 } else { seed % 4001 == 1000 };
        let has_scalar_flood = seed % 1009 == 702 && !is_portable;
        let has_calls = dice.percent(35) || has_public_functions;
        Self {
            statements: Self::choose_statements(
                &mut dice,
                [has_barriers, has_wave_operations, has_calls, has_long_stretch, has_scalar_flood],
            ),
            uniform_percent: dice.pick(&[5, 25, 50, 85]),
            dice,
            ints,
            floats,
            has_barriers,
            has_calls,
            has_wave_operations,
            has_hidden_arguments: false,
            is_portable,
            has_public_functions,
            group_size: 1,
            lines: Vec::new(),
            edits: Vec::new(),
            values: Vec::new(),
            is_used: Vec::new(),
            scope: Vec::new(),
            place: Place { converged: false, has_defined_lanes: true, depth: 0, repeats: 1 },
            wants_uniform: false,
            budget: 0,
            cost: 0,
            labels: Vec::new(),
            exits: Vec::new(),
            callees: Vec::new(),
            declarations: BTreeSet::new(),
            output_size: 0,
        }
    }

    fn choose_statements(
        dice: &mut Dice,
        [has_barriers, has_wave_operations, has_calls, has_long_stretch, has_scalar_flood]: [bool; 5],
    ) -> Vec<(usize, Statement)> {
        let always = |is_on: bool| if is_on { 100 } else { 0 };
        let [library_percent, pressure_percent, call_weight] = match *ROUTE {
            Route::Extern => [100, 6, 5],
            Route::Functions => [30, 60, 20],
            _ => [9, 6, 5],
        };
        // The chance that a program has the statement, and its weight if so.
        let kinds: [(usize, usize, Statement); _] = [
            (100, 16, Self::int_operation),
            (60, 16, Self::float_operation),
            (60, 6, Self::bounded_operation),
            (30, 2, Self::approximate_operation),
            (library_percent, 2, Self::library_function),
            (library_percent / 3, 1, Self::stub_call),
            (70, 8, Self::conversion),
            (100, 3, Self::comparison),
            (80, 6, Self::selection),
            (50, 5, Self::idiom),
            (35, 5, Self::rule),
            (40, 4, Self::division_idiom),
            (15, 2, Self::long_product),
            (15, 2, Self::indexed_choice),
            (10, 1, Self::dot_product),
            (6, 1, Self::unpacked_bytes),
            (25, 3, Self::distance_idiom),
            (30, 4, Self::vector_operation),
            (20, 2, Self::undefined_operand),
            (40, 2, Self::query),
            (100, 4, Self::input),
            (70, 8, Self::load),
            (70, 8, Self::store),
            (60, 3, Self::private_array),
            (35, 3, Self::pointer_operation),
            (25, 4, Self::atomic),
            (5, 2, Self::atomic_burst),
            (3, 1, Self::many_pointers),
            (2, 1, Self::ladder),
            (80, 7, Self::conditional),
            (70, 6, Self::counted_loop),
            (20, 2, Self::affine_loop),
            (6, 1, Self::rotating_loop),
            (65, 6, Self::exit),
            (20, 2, Self::irreducible_cycle),
            (15, 1, Self::dead_end),
            (always(has_calls), call_weight, Self::call),
            (pressure_percent, 2, Self::pressure),
            (3, 2, Self::large_array),
            (always(has_long_stretch), 60, Self::long_stretch),
            (always(has_scalar_flood), 60, Self::scalar_flood),
            (12, 2, Self::shared_columns),
            (always(has_wave_operations), 7, Self::wave_operation),
            (always(has_barriers), 5, Self::exchange),
        ];
        let choose =
            |(chance, weight, statement)| dice.percent(chance).then(|| (weight * dice.pick(&[1, 1, 3]), statement));
        kinds.into_iter().filter_map(choose).collect()
    }

    fn is_in_public_function(&self) -> bool {
        self.has_public_functions && !self.is_portable
    }

    fn line(&mut self, text: String) {
        self.lines.push(text);
    }

    /// A line that can go if nothing uses what it defines.
    fn definition(&mut self, text: String) {
        self.edits.push(Edit { lines: self.lines.len()..self.lines.len() + 1, text: String::new() });
        self.line(text);
    }

    fn fresh(&mut self, ty: Type, uniform: bool) -> Value {
        let value =
            Value { id: self.values.len(), ty, uniform, settled: !ty.is_float(), range: None, region: Region::LEAST };
        self.values.push(value);
        self.is_used.push(false);
        value
    }

    /// The operands as text.
    fn uses(&mut self, values: &[Value]) -> String {
        values.iter().for_each(|value| self.is_used[value.id] = true);
        commas(values)
    }

    /// An instruction with one result. `words` is all that comes before the operands.
    fn op(&mut self, words: &str, ty: Type, args: &[Value]) -> Value {
        let result = self.fresh(ty, args.iter().all(|arg| arg.uniform));
        let args = self.uses(args);
        self.definition(format!("{result} = {words} {args}"));
        result
    }

    /// An instruction whose result has the type of its last operand.
    fn apply(&mut self, words: &str, args: &[Value]) -> Value {
        self.op(words, args[args.len() - 1].ty, args)
    }

    fn apply_int(&mut self, words: &str, left: Value, right: i64) -> Value {
        let right = self.int(left.ty, right);
        self.apply(words, &[left, right])
    }

    fn convert(&mut self, words: &str, to: Type, value: Value) -> Value {
        self.op(&format!("{words} {to}"), to, &[value])
    }

    /// Lets later statements use a value.
    fn keep(&mut self, value: Value) {
        self.values[value.id] = value;
        self.scope.push(value);
    }

    /// Runs `write`, and notes how shrinking may leave out what it wrote.
    fn removable(&mut self, write: impl FnOnce(&mut Self)) {
        let (first_line, first_value) = (self.lines.len(), self.values.len());
        write(self);
        let lines = first_line..self.lines.len();
        let kept: Vec<_> = self.scope.iter().filter(|value| value.id >= first_value).copied().collect();
        if lines.len() > 2 * kept.len() && kept.iter().any(|value| value.range.is_none()) {
            self.add_replacement(lines.clone(), &kept, memory::stand_in_load);
        }
        self.add_replacement(lines, &kept, operands::stand_in_constant);
    }

    fn add_replacement(&mut self, lines: Range<usize>, values: &[Value], stand_in: fn(&Value) -> String) {
        if !lines.is_empty() {
            self.edits.push(Edit { lines, text: values.iter().map(stand_in).collect() });
        }
    }

    /// Up to `count` statements.
    fn sequence(&mut self, count: usize) {
        for _ in 0..count {
            let Some(budget) = self.budget.checked_sub(1) else { return };
            (self.budget, self.cost) = (budget, self.cost + self.place.repeats);
            self.wants_uniform = self.dice.percent(self.uniform_percent);
            let statement = self.dice.weighted(&self.statements);
            self.removable(statement);
        }
    }

    /// Stores the values that nothing has used, from a place in the scope onward.
    fn observe_unused(&mut self, first: usize) {
        for index in first..self.scope.len() {
            let value = self.scope[index];
            if !self.is_used[value.id] && value.ty.space().is_none() {
                self.removable(|generator| generator.observe(value));
            }
        }
    }
}
