//! Writes a module as text.

use std::fmt::{self, Display, Write};

use rustc_hash::FxHashSet;

use super::items::is_numeral;
use super::lexer::is_name_byte;
use super::literal::Literal;
use super::{VERSION, names};
use crate::signature::{Role, Signature};
use crate::{
    Access, Argument, ArgumentKind, Block, Class, Edge, Function, Global, GlobalKind, InitialAddress, Inst, Kernel,
    Linkage, List, Module, Op, Terminator, Type, UnrollHint, Value,
};

/// A text that `parse` reads back as the same module, if `verify` accepts it. Values and blocks get numbers.
pub fn print(module: &Module) -> String {
    ModuleText(module).to_string()
}

/// A function that names the items of `module`.
pub fn print_function(module: &Module, function: &Function) -> String {
    let (items, name) = (ItemNames::new(module), format!("@{}", Name(&function.name)));
    fmt::from_fn(|out| FunctionText::new(function, &items).write(out, &name)).to_string()
}

/// The text of each block of such a function.
pub fn print_blocks(module: &Module, function: &Function) -> Vec<String> {
    let items = ItemNames::new(module);
    let text = FunctionText::new(function, &items);
    function.block_ids().map(|block| fmt::from_fn(|out| text.write_block(out, block)).to_string()).collect()
}

struct ModuleText<'m>(&'m Module);

impl Display for ModuleText<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let module = self.0;
        let items = ItemNames::new(module);
        writeln!(out, "version {VERSION}")?;
        if !module.globals.is_empty() {
            writeln!(out)?;
        }
        for (global, name) in module.globals.iter().zip(&items.globals) {
            write_global(out, global, name, &items.globals)?;
        }
        for (function, name) in module.functions.iter().zip(&items.functions) {
            writeln!(out)?;
            FunctionText::new(function, &items).write(out, name)?;
        }
        Ok(())
    }
}

/// A distinct name for each item, as it is written.
struct ItemNames {
    functions: Vec<String>,
    globals: Vec<String>,
}

impl ItemNames {
    fn new(module: &Module) -> Self {
        // The names that a launch or a linker sees never change.
        let symbols = module.functions.iter().filter(|function| function.is_symbol());
        let mut taken: FxHashSet<String> = symbols.map(|function| function.name.clone()).collect();
        let is_public = |global: &Global| global.kind == GlobalKind::Public;
        taken.extend(module.globals.iter().filter(|global| is_public(global)).map(|global| global.name.clone()));
        let mut suffix = 0;
        let mut claim = |wanted: &str, is_symbol: bool| {
            let mut name = wanted.to_owned();
            while !is_symbol && !taken.insert(name.clone()) {
                suffix += 1;
                name = format!("{wanted}.{suffix}");
            }
            format!("@{}", Name(&name))
        };
        let functions = module.functions.iter().map(|f| claim(&f.name, f.is_symbol())).collect();
        Self {
            functions,
            globals: module.globals.iter().map(|global| claim(&global.name, is_public(global))).collect(),
        }
    }
}

/// In quotes only if it needs them.
struct Name<'a>(&'a str);

impl Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let is_plain = !self.0.is_empty() && self.0.bytes().all(is_name_byte);
        if is_plain { out.write_str(self.0) } else { write_quoted(out, self.0) }
    }
}

fn write_quoted(out: &mut fmt::Formatter, text: &str) -> fmt::Result {
    out.write_char('"')?;
    text.chars().try_for_each(|character| match character {
        '"' | '\\' => write!(out, "\\{character}"),
        _ if character.is_ascii_control() => write!(out, "\\x{:02x}", character as u8),
        _ => out.write_char(character),
    })?;
    out.write_char('"')
}

fn write_list<T>(
    out: &mut fmt::Formatter,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut fmt::Formatter, T) -> fmt::Result,
) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        out.write_str(if index == 0 { "" } else { ", " })?;
        write(out, item)
    })
}

/// Writes memory as an array of words where they fit, and else of bytes. Gives the element's type.
fn write_layout(out: &mut fmt::Formatter, size: u32, align: u32) -> Result<Type, fmt::Error> {
    let element = if size.is_multiple_of(4) && align >= 4 { Type::I32 } else { Type::I8 };
    write!(out, "{element}[{}]", size / element.bytes())?;
    if align != element.bytes() {
        write!(out, " align {align}")?;
    }
    Ok(element)
}

fn write_global(out: &mut fmt::Formatter, global: &Global, name: &str, names: &[String]) -> fmt::Result {
    write!(out, "{}{} {name}: ", if global.kind == GlobalKind::Public { "public " } else { "" }, global.space)?;
    if global.kind == GlobalKind::Dynamic {
        return writeln!(out, "i8[] align {}", global.align);
    }
    let element = write_layout(out, global.size, global.align)?;
    if global.init.is_empty() {
        return writeln!(out);
    }
    writeln!(out, " = [")?;
    let mut done = 0;
    for &InitialAddress { offset, target, addend } in &global.addresses {
        write_elements(out, element, global.init.get(done..offset as usize).unwrap_or_default())?;
        write!(out, "    {}", names.get(target.index()).map_or("", String::as_str))?;
        if addend == 0 { writeln!(out, ",") } else { writeln!(out, " offset {addend},") }?;
        done = offset as usize + 8;
    }
    write_elements(out, element, global.init.get(done..).unwrap_or_default())?;
    writeln!(out, "]")
}

fn write_elements(out: &mut fmt::Formatter, element: Type, bytes: &[u8]) -> fmt::Result {
    const ELEMENTS_PER_LINE: usize = 8;
    bytes.chunks(ELEMENTS_PER_LINE * element.bytes() as usize).try_for_each(|line| {
        out.write_str("    ")?;
        write_list(out, line.chunks(element.bytes() as usize), |out, bytes| {
            Literal(element, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))).fmt(out)
        })?;
        writeln!(out, ",")
    })
}

fn write_argument(out: &mut fmt::Formatter, argument: &Argument, ty: Type, is_named: bool) -> fmt::Result {
    match argument.kind {
        ArgumentKind::Bytes { size, align } => write_layout(out, size, align).map(drop),
        ArgumentKind::Shared { align } => write!(out, "{ty} align {align}"),
        ArgumentKind::Buffer { no_alias: true } => write!(out, "{ty} no_alias"),
        _ => ty.fmt(out),
    }?;
    if is_named || argument.name.is_empty() {
        return Ok(());
    }
    out.write_str(" name ")?;
    write_quoted(out, &argument.name)
}

fn write_launch_bounds(out: &mut fmt::Formatter, kernel: &Kernel) -> fmt::Result {
    if let Some([x, y, z]) = kernel.group_size {
        write!(out, " group_size({x}, {y}, {z})")?;
    }
    if kernel.states_largest_size || kernel.max_group_size != Kernel::default_max_group_size(kernel.group_size) {
        write!(out, " max_group_size({})", kernel.max_group_size)?;
    }
    if let Some(lanes) = kernel.wave_size {
        write!(out, " wave_size({lanes})")?;
    }
    out.write_str(if kernel.whole_groups { "" } else { " partial_groups" })
}

/// Writes an operation's words.
fn write_op(out: &mut fmt::Formatter, op: Op) -> fmt::Result {
    out.write_str(op.mnemonic())?;
    match op {
        Op::ICmp(cond) => write!(out, " {}", names::int_cond_name(cond)),
        Op::FCmp(cond) => write!(out, " {}", names::FLOAT_CONDS[usize::from(cond.bits()) % names::FLOAT_CONDS.len()]),
        Op::FClass(classes) => {
            let chosen = names::FLOAT_CLASSES.iter().enumerate().filter(|(bit, _)| classes >> bit & 1 != 0);
            out.write_str(" [")?;
            write_list(out, chosen, |out, (_, name)| out.write_str(name))?;
            out.write_str("]")
        }
        Op::Atomic(atomic) => {
            let (ordering, scope) = (names::ordering_name(atomic.ordering), names::scope_name(atomic.scope));
            write!(out, " {} {ordering} {scope}", names::atomic_op_name(atomic.op))
        }
        Op::Fence(ordering, scope) => write!(out, " {} {}", names::ordering_name(ordering), names::scope_name(scope)),
        _ => Ok(()),
    }
}

#[derive(Clone, Copy)]
enum ValueName<'m> {
    Undefined,
    Number(usize),
    Argument(&'m str),
}

/// It looks nothing up unchecked, so that a module that the verifier rejects can be shown too.
struct FunctionText<'m> {
    function: &'m Function,
    items: &'m ItemNames,
    names: Vec<ValueName<'m>>,
}

impl<'m> FunctionText<'m> {
    fn new(function: &'m Function, items: &'m ItemNames) -> Self {
        let mut text = Self { function, items, names: vec![ValueName::Undefined; function.insts.len()] };
        let mut taken = FxHashSet::default();
        for (&param, argument) in function.params().iter().zip(text.arguments()) {
            if !is_numeral(&argument.name) && taken.insert(&argument.name) {
                text.name(param, || ValueName::Argument(&argument.name));
            }
        }
        // The slots take the first numbers.
        let mut next = function.slots.len();
        for block in &function.blocks {
            let listed = block.insts.iter().filter(|inst| inst.index() < function.insts.len());
            for value in block.params.iter().copied().chain(listed.flat_map(|&inst| function.results(inst))) {
                text.name(value, || {
                    next += 1;
                    ValueName::Number(next - 1)
                });
            }
        }
        text
    }

    fn name(&mut self, value: Value, name: impl FnOnce() -> ValueName<'m>) {
        if let Some(place @ ValueName::Undefined) = self.names.get_mut(value.index()) {
            *place = name();
        }
    }

    fn arguments(&self) -> &'m [Argument] {
        self.function.kernel.as_ref().map_or(&[], |kernel| &kernel.arguments)
    }

    fn ty(&self, value: Value) -> Type {
        self.function.insts.get(value.index()).map_or(Type::Void, |inst| inst.ty)
    }

    fn list(&self, list: List) -> &'m [Value] {
        self.function.pool.get(list.range()).unwrap_or_default()
    }

    fn write(&self, out: &mut fmt::Formatter, name: &str) -> fmt::Result {
        let function = self.function;
        let keyword = match function.linkage {
            Linkage::Declared => "declare",
            _ if function.kernel.is_some() => "kernel",
            Linkage::Public => "public function",
            Linkage::Internal => "function",
        };
        write!(out, "{keyword} {name}(")?;
        if function.is_declaration() {
            write_list(out, function.params(), |out, &param| self.ty(param).fmt(out))?;
        } else {
            self.write_params(out, function.params(), self.arguments())?;
        }
        out.write_str(if function.results.is_empty() { ")" } else { ") -> " })?;
        write_list(out, &function.results, |out, ty| ty.fmt(out))?;
        if function.is_declaration() {
            return writeln!(out);
        }
        function.kernel.iter().try_for_each(|kernel| write_launch_bounds(out, kernel))?;
        writeln!(out, " {{")?;
        for (number, slot) in function.slots.iter().enumerate() {
            write!(out, "    %{number} = private ")?;
            write_layout(out, slot.size, slot.align)?;
            writeln!(out)?;
        }
        function.block_ids().try_for_each(|block| self.write_block(out, block))?;
        writeln!(out, "}}")
    }

    fn write_params(&self, out: &mut fmt::Formatter, params: &[Value], arguments: &[Argument]) -> fmt::Result {
        write_list(out, params.iter().enumerate(), |out, (index, &param)| {
            self.write_value(out, param)?;
            out.write_str(": ")?;
            let is_named = matches!(self.names.get(param.index()), Some(ValueName::Argument(_)));
            match arguments.get(index) {
                Some(argument) => write_argument(out, argument, self.ty(param), is_named),
                None => self.ty(param).fmt(out),
            }
        })
    }

    fn write_block(&self, out: &mut fmt::Formatter, id: Block) -> fmt::Result {
        let block = &self.function.blocks[id];
        if id != Block::ENTRY {
            write!(out, "b{}", id.0)?;
            if !block.params.is_empty() {
                out.write_str("(")?;
                self.write_params(out, &block.params, &[])?;
                out.write_str(")")?;
            }
            out.write_str(match block.hint {
                UnrollHint::None => ":\n",
                UnrollHint::Unroll => " unroll:\n",
                UnrollHint::Never => " no_unroll:\n",
            })?;
        }
        for &value in &block.insts {
            out.write_str("    ")?;
            if let Some(inst) = self.function.insts.get(value.index()) {
                self.write_instruction(out, value, inst)?;
            }
            writeln!(out)?;
        }
        out.write_str("    ")?;
        self.write_terminator(out, &block.terminator)?;
        writeln!(out)
    }

    fn write_instruction(&self, out: &mut fmt::Formatter, value: Value, inst: &Inst) -> fmt::Result {
        if inst.ty != Type::Void {
            write_list(out, self.function.results(value), |out, result| self.write_value(out, result))?;
            out.write_str(" = ")?;
        }
        write_op(out, inst.op)?;
        inst.flags.iter().try_for_each(|flag| write!(out, " {}", names::flag_name(flag)))?;
        let args = match inst.op.has_list() {
            true => self.list(List { start: inst.args[0].0, len: inst.args[1].0 }),
            false => self.function.args(value),
        };
        if let Op::Call(callee) = inst.op {
            write!(out, " {}(", self.items.functions.get(callee.index()).map_or("@?", |name| name))?;
            self.write_values(out, args)?;
            return out.write_str(")");
        }
        let Some(signature) = Signature::of(inst.op) else { return Ok(()) };
        let types = std::array::from_fn(|index| args.get(index).map_or(Type::Void, |&arg| self.ty(arg)));
        let main = signature.main_type(inst.ty, types);
        if signature.main != Class::Nothing {
            write!(out, " {main}")?;
        }
        if let Some(&first) = args.first() {
            let is_literal = |inst: &Inst| matches!(inst.op, Op::Const(_) | Op::Undef);
            let is_literal = self.function.insts.get(first.index()).is_some_and(is_literal);
            if is_literal && matches!(signature.operands[0], Role::Any(_)) {
                write!(out, " {}", types[0])?;
            }
            out.write_str(" ")?;
            self.write_values(out, args)?;
        }
        match inst.op {
            Op::Load(access) | Op::Store(access) => write_access(out, access, main),
            _ => Ok(()),
        }
    }

    fn write_terminator(&self, out: &mut fmt::Formatter, terminator: &Terminator) -> fmt::Result {
        match *terminator {
            Terminator::Jump(_) => out.write_str("jump "),
            Terminator::Branch(condition, _) => {
                out.write_str("branch ")?;
                self.write_value(out, condition)?;
                out.write_str(", ")
            }
            Terminator::Return(values) => {
                out.write_str(if values.len == 0 { "return" } else { "return " })?;
                self.write_values(out, self.list(values))
            }
            Terminator::Trap => out.write_str("trap"),
            Terminator::Unreachable => out.write_str("unreachable"),
        }?;
        write_list(out, terminator.edges(), |out, edge| self.write_edge(out, edge))
    }

    fn write_edge(&self, out: &mut fmt::Formatter, edge: &Edge) -> fmt::Result {
        write!(out, "b{}", edge.target.0)?;
        if edge.args.len == 0 {
            return Ok(());
        }
        out.write_str("(")?;
        self.write_values(out, self.list(edge.args))?;
        out.write_str(")")
    }

    fn write_values(&self, out: &mut fmt::Formatter, values: &[Value]) -> fmt::Result {
        write_list(out, values, |out, &value| self.write_value(out, value))
    }

    fn write_value(&self, out: &mut fmt::Formatter, value: Value) -> fmt::Result {
        match (self.names.get(value.index()), self.function.insts.get(value.index()).map(|inst| inst.op)) {
            (Some(ValueName::Number(number)), _) => write!(out, "%{number}"),
            (Some(ValueName::Argument(name)), _) => write!(out, "%{}", Name(name)),
            (_, Some(Op::Const(bits))) => Literal(self.ty(value), bits).fmt(out),
            (_, Some(Op::Undef)) => out.write_str("undef"),
            (_, Some(Op::Slot(slot))) => write!(out, "%{}", slot.0),
            (_, Some(Op::Global(id))) => out.write_str(self.items.globals.get(id.index()).map_or("@?", |name| name)),
            _ => write!(out, "%unplaced.{}", value.0),
        }
    }
}

fn write_access(out: &mut fmt::Formatter, access: Access, ty: Type) -> fmt::Result {
    if access.offset != 0 {
        write!(out, ", offset {}", access.offset)?;
    }
    if u32::from(access.align) != ty.bytes() {
        write!(out, ", align {}", access.align)?;
    }
    Ok(())
}
