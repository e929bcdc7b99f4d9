//! Writes a module as LLVM IR with the same meaning, so that `llc` can give a third opinion on it.
//!
//! Every flag is left out, and each edge case that LLVM leaves undefined is spelt out. Lanes meet as LLVM sees fit,
//! so operations on a wave are right only where the whole workgroup is together.

mod arithmetic;
mod effects;

use std::fmt::Write;

use wavesmith::ir::{ArgumentKind, Block, Function, Global, GlobalId, GlobalKind, Module, Op, Space, Terminator};
use wavesmith::ir::{Linkage, Type, Value};
use wavesmith::isa::{CodeObjectVersion, Generation};
use wavesmith::{Registers, Target};

use crate::generate::commas;

/// Public functions are only declared. On AMD, each kernel then sets `reserved` aside for them.
pub fn write(module: &Module, target: Target, version: CodeObjectVersion, reserved: Option<Registers>) -> String {
    let writer = Writer { module, target, reserved };
    let function = |function: &Function| match function.linkage {
        Linkage::Internal => writer.function(function),
        Linkage::Public => writer.declaration(function),
        Linkage::Declared => String::new(),
    };
    let globals = module.globals.iter().map(|global| writer.global(global));
    let mut text: String = globals.chain(module.functions.iter().map(function)).collect();
    text.extend(writer.needs_slow_shuffle().then_some(effects::SLOW_SHUFFLE));
    let version = 100 * u32::from(version.number());
    format!("{text}!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {version}}}\n")
}

struct Writer<'a> {
    module: &'a Module,
    target: Target,
    reserved: Option<Registers>,
}

impl Writer<'_> {
    fn is_amd(&self) -> bool {
        matches!(self.target, Target::Amd(_))
    }

    fn has_mask_erratum(&self) -> bool {
        matches!(self.target, Target::Amd(it) if it.generation == Generation::Gfx11 && it.wave_size == 64)
    }

    /// NVIDIA's constant space is too small, and arguments passed by value have generic addresses there.
    fn space(&self, space: Space) -> u32 {
        match space {
            Space::Global => 1,
            Space::Shared => 3,
            Space::Constant if self.is_amd() => 4,
            Space::Private => 5,
            Space::Constant | Space::Generic => 0,
        }
    }

    fn ty(&self, ty: Type) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::F16 => "half".into(),
            Type::F32 => "float".into(),
            Type::F64 => "double".into(),
            Type::Ptr(space) => format!("ptr addrspace({})", self.space(space)),
            _ => ty.to_string(),
        }
    }

    fn results(&self, function: &Function) -> String {
        match function.results[..] {
            [] => "void".into(),
            [only] => self.ty(only),
            _ => format!("{{{}}}", commas(function.results.iter().map(|&ty| self.ty(ty)))),
        }
    }

    fn constant(&self, ty: Type, bits: u64) -> String {
        match ty {
            _ if ty.is_int() => bits.to_string(),
            Type::Ptr(_) => format!("inttoptr ({} {bits} to {})", ty.as_int(), self.ty(ty)),
            _ => format!("bitcast ({} {bits} to {})", ty.as_int(), self.ty(ty)),
        }
    }

    fn address(&self, id: GlobalId) -> String {
        let Global { name, space, .. } = &self.module.globals[id];
        match self.space(*space) {
            0 => format!("addrspacecast (ptr addrspace(1) @{} to ptr)", symbol(name)),
            _ => format!("@{}", symbol(name)),
        }
    }

    fn value(&self, function: &Function, value: Value) -> String {
        match function.op(value) {
            Op::Const(bits) => self.constant(function.ty(value), bits),
            Op::Undef => "undef".into(),
            Op::Global(id) => self.address(id),
            Op::Slot(slot) => format!("%slot{}", slot.0),
            _ => format!("%v{}", value.0),
        }
    }

    fn typed(&self, function: &Function, value: Value) -> String {
        format!("{} {}", self.ty(function.ty(value)), self.value(function, value))
    }

    fn global(&self, global: &Global) -> String {
        let (name, space, align) = (symbol(&global.name), self.space(global.space).max(1), global.align);
        let body = match global.space {
            _ if global.kind == GlobalKind::Dynamic => "external addrspace(3) global [0 x i8]".into(),
            Space::Shared => format!("internal addrspace(3) global [{} x i8] undef", global.size),
            Space::Constant => format!("internal addrspace({space}) constant {}", self.initial_value(global)),
            _ => format!("internal addrspace({space}) global {}", self.initial_value(global)),
        };
        format!("@{name} = {body}, align {align}\n")
    }

    fn initial_value(&self, global: &Global) -> String {
        let mut bytes = global.init.clone();
        bytes.resize(global.size as usize, 0);
        let string = |bytes: &[u8]| {
            let escaped: String = bytes.iter().map(|byte| format!("\\{byte:02x}")).collect();
            (format!("[{} x i8]", bytes.len()), format!("c\"{escaped}\""))
        };
        let (mut fields, mut done) = (Vec::new(), 0);
        for address in &global.addresses {
            let (ty, base) =
                (self.ty(Type::Ptr(self.module.globals[address.target].space)), self.address(address.target));
            fields.push(string(&bytes[done..address.offset as usize]));
            fields.push((ty.clone(), format!("getelementptr (i8, {ty} {base}, i64 {})", address.addend)));
            done = address.offset as usize + 8;
        }
        fields.push(string(&bytes[done..]));
        let types = commas(fields.iter().map(|(ty, _)| ty));
        format!("<{{{types}}}> <{{{}}}>", commas(fields.iter().map(|(ty, value)| format!("{ty} {value}"))))
    }

    /// Between PTX functions, every pointer has 64 bits.
    fn is_widened(&self, ty: Type, callee: &Function) -> bool {
        callee.is_symbol() && !self.is_amd() && matches!(ty.space(), Some(Space::Shared | Space::Private))
    }

    fn declaration(&self, function: &Function) -> String {
        let passed = |ty| self.ty(if self.is_widened(ty, function) { Type::I64 } else { ty });
        let (results, params) = (self.results(function), commas(function.param_types().map(passed)));
        format!("declare hidden {results} @{}({params}) convergent nounwind\n", symbol(&function.name))
    }

    fn header(&self, function: &Function) -> String {
        let parameter = |(index, &param): (usize, &Value)| {
            let passing = match function.kernel.as_ref().map(|kernel| kernel.arguments[index].kind) {
                Some(ArgumentKind::Bytes { size, align }) => {
                    format!("{}([{size} x i8]) align {align}", if self.is_amd() { "byref" } else { "byval" })
                }
                Some(ArgumentKind::Shared { align }) => format!("align {align}"),
                _ => String::new(),
            };
            format!("{} {passing} %v{}", self.ty(function.ty(param)), param.0)
        };
        let (kind, attribute) = match &function.kernel {
            // LLVM 22 doesn't follow gfx11's erratum of lane masks from one function to the next.
            None if self.has_mask_erratum() => ("internal", "alwaysinline".to_owned()),
            None => ("internal", String::new()),
            Some(_) if !self.is_amd() => ("ptx_kernel", String::new()),
            Some(it) => ("amdgpu_kernel", format!("\"amdgpu-flat-work-group-size\"=\"1,{}\"", it.max_group_size)),
        };
        let (name, params) = (symbol(&function.name), commas(function.params().iter().enumerate().map(parameter)));
        format!("define {kind} {} @{name}({params}) convergent nounwind {attribute} {{\n", self.results(function))
    }

    /// Each edge gets a block of its own, so an instruction's steps may have blocks too.
    fn function(&self, function: &Function) -> String {
        let mut text = self.header(function);
        for (number, slot) in function.slots.iter().enumerate() {
            let alloca = format!("alloca [{} x i8], align {}", slot.size, slot.align);
            text += &match self.is_amd() {
                true => format!("%slot{number} = {alloca}, addrspace(5)\n"),
                false => {
                    format!("%s{number} = {alloca}\n%slot{number} = addrspacecast ptr %s{number} to ptr addrspace(5)\n")
                }
            };
        }
        if let Some(Registers { vgprs, sgprs }) = self.reserved {
            writeln!(text, r#"call void asm sideeffect "", "~{{v{}}},~{{s{}}}"()"#, vgprs - 1, sgprs - 1).unwrap();
        }
        text += "br label %b0\n";
        for block in function.block_ids() {
            writeln!(text, "b{}:", block.0).unwrap();
            if block != Block::ENTRY {
                text += &self.phis(function, block);
            }
            text.extend(function.blocks[block].insts.iter().map(|&value| self.instruction(function, value)));
            text += &self.terminator(function, block);
        }
        text + "}\n"
    }

    fn phis(&self, function: &Function, block: Block) -> String {
        let edges = |from: Block| function.blocks[from].terminator.edges().iter().enumerate().map(move |it| (from, it));
        let entering: Vec<_> = function.block_ids().flat_map(edges).filter(|(_, (_, it))| it.target == block).collect();
        let phi = |(index, &param): (usize, &Value)| {
            let sources = entering.iter().map(|(from, (side, edge))| {
                format!("[{}, %b{}.{side}]", self.value(function, function.list(edge.args)[index]), from.0)
            });
            format!("%v{} = phi {} {}\n", param.0, self.ty(function.ty(param)), commas(sources))
        };
        function.blocks[block].params.iter().enumerate().map(phi).collect()
    }

    fn terminator(&self, function: &Function, block: Block) -> String {
        let (terminator, name) = (function.blocks[block].terminator, format!("b{}", block.0));
        let mut text = match terminator {
            Terminator::Jump(_) => format!("br label %{name}.0\n"),
            Terminator::Branch(condition, _) => {
                format!("br {}, label %{name}.0, label %{name}.1\n", self.typed(function, condition))
            }
            Terminator::Return(_) if function.results.is_empty() => "ret void\n".into(),
            Terminator::Return(results) if results.len == 1 => {
                format!("ret {}\n", self.typed(function, function.list(results)[0]))
            }
            Terminator::Return(results) => {
                let (ty, mut text, mut sum) = (self.results(function), String::new(), "undef".to_owned());
                for (index, &result) in function.list(results).iter().enumerate() {
                    let (next, result) = (format!("%{name}.r{index}"), self.typed(function, result));
                    writeln!(text, "{next} = insertvalue {ty} {sum}, {result}, {index}").unwrap();
                    sum = next;
                }
                format!("{text}ret {ty} {sum}\n")
            }
            Terminator::Trap => "call void @llvm.trap()\nunreachable\n".into(),
            Terminator::Unreachable => "unreachable\n".into(),
        };
        text.extend(
            terminator.successors().enumerate().map(|(side, to)| format!("{name}.{side}:\nbr label %b{}\n", to.0)),
        );
        text
    }

    /// An operation is written as steps with `;` between them, of which the last gives the result. In those, `$a`, `$b`
    /// and `$c` are the operands, `$T` is the result's type, `$S` the first operand's, and `%.x` a name of their own.
    fn instruction(&self, function: &Function, value: Value) -> String {
        let (inst, args) = (&function.insts[value], function.args(value));
        let source = args.first().map_or(Type::Void, |&first| function.ty(first));
        let steps = self.effect(function, value).unwrap_or_else(|| self.arithmetic(inst, source));
        let (first, last) = steps.rsplit_once(';').unwrap_or(("", &steps));
        let result = if inst.ty == Type::Void { String::new() } else { format!("%v{} = ", value.0) };
        let mut text = format!("{first};{result}{last};").replace(';', "\n").replace("%.", &format!("%v{}.", value.0));
        text = text.replace("\n .", &format!("\nv{}.", value.0));
        for (name, &arg) in ["$a", "$b", "$c"].into_iter().zip(args) {
            text = text.replace(name, &self.value(function, arg));
        }
        text.replace("$T", &self.ty(inst.ty)).replace("$S", &self.ty(source))
    }
}

/// PTX has no dots in names.
fn symbol(name: &str) -> String {
    name.replace('.', "_")
}
