//! Assembly text, from which `llvm-mc` and `ld.lld` make the same code object as [`crate::code_object`].

use std::fmt::{self, Display, Formatter};

use wavesmith_isa::{
    CodeObjectVersion, Data, Features, Format, Inst, KernelInfo, Opcode, Operand, Program, Props, Target,
};

use crate::code::{Issue, KERNEL_ALIGN, Padding, issues, reference};
use crate::descriptor::{self, Registers};
use crate::module::{Module, is_exportable};
use crate::{Error, KernelError, metadata};

pub fn assembly(
    programs: &[Program],
    data: &[Data],
    target: &Target,
    version: CodeObjectVersion,
) -> Result<String, Error> {
    let module = Module::new(programs, data, target, version)?;
    if let Some(program) = programs.iter().find(|program| !is_exportable(&program.info.name)) {
        return Err(KernelError::AssemblyName.within(&program.info.name));
    }
    let target_id = metadata::target_id(target);
    let text = fmt::from_fn(|f| {
        writeln!(f, "\t.amdgcn_target \"{target_id}\"\n\t.amdhsa_code_object_version {}", version.number())?;
        for (number, program) in programs.iter().enumerate() {
            write_code(f, number, program, data, target)?;
            if !program.info.is_function {
                write_descriptor(f, &program.info, target, version, module.code.kernels[number].len())?;
            }
        }
        if let Some(Padding { word, align, count }) = Padding::of(target) {
            writeln!(f, "\n\t.text\n\t.p2alignl {}, {word:#x}\n\t.fill {count}, 4, {word:#x}", align.ilog2())?;
        }
        data.iter().enumerate().try_for_each(|(number, variable)| write_variable(f, number, variable))?;
        if programs.first().is_some_and(|first| first.info.is_function) {
            return Ok(());
        }
        write!(f, "\n\t.amdgpu_metadata\n---")?;
        metadata::describe(programs, &module.descriptor_names, target, &target_id, version).write_yaml(f, 0)?;
        writeln!(f, "\n...\n\t.end_amdgpu_metadata")
    });
    Ok(text.to_string())
}

/// A name, in quotes unless it is an identifier.
struct Symbol<'a>(&'a str);

impl Display for Symbol<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let is_bare = self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.');
        if is_bare && !self.0.starts_with(|first: char| first.is_ascii_digit()) {
            f.write_str(self.0)
        } else {
            write!(f, "\"{}\"", self.0)
        }
    }
}

fn write_symbol(f: &mut Formatter, name: &str, kind: &str, size: &dyn Display) -> fmt::Result {
    let name = Symbol(name);
    writeln!(f, "\t.protected {name}\n\t.globl {name}\n\t.type {name},@{kind}\n\t.size {name}, {size}\n{name}:")
}

fn write_code(f: &mut Formatter, kernel: usize, program: &Program, data: &[Data], target: &Target) -> fmt::Result {
    let insts = || program.blocks.iter().flat_map(|block| &block.insts);
    writeln!(f, "\n\t.text\n\t.p2align {}", KERNEL_ALIGN.ilog2())?;
    write_symbol(f, &program.info.name, "function", &format_args!(".Lend{kernel}-.Lstart{kernel}"))?;
    writeln!(f, ".Lstart{kernel}:")?;
    let mut is_target = vec![false; program.blocks.len()];
    for operand in insts().filter_map(reference) {
        if let Operand::Block(block) = operand {
            is_target[block as usize] = true;
        }
    }
    let mut writer = CodeWriter { kernel, data, target, offset: 0, origin: 0, skip_to: None };
    for (number, block) in program.blocks.iter().enumerate() {
        if is_target[number] {
            writeln!(f, ".LBB{kernel}_{number}:")?;
        } else if !block.insts.is_empty() {
            writeln!(f, "; block {number}")?;
        }
        for issue in issues(&block.insts, target) {
            match issue {
                Issue::Single(inst) => writer.write(f, inst)?,
                Issue::Dual(dual) => {
                    writeln!(f, "\t{}", dual.display(target))?;
                    writer.offset += dual.byte_count();
                }
            }
        }
    }
    writeln!(f, ".Lend{kernel}:")
}

struct CodeWriter<'a> {
    kernel: usize,
    data: &'a [Data],
    target: &'a Target,
    offset: usize,
    /// The end of the last `s_getpc_b64`.
    origin: usize,
    /// Where the last branch around a far jump lands.
    skip_to: Option<usize>,
}

impl CodeWriter<'_> {
    fn write(&mut self, f: &mut Formatter, inst: &Inst) -> fmt::Result {
        let Self { kernel, target, offset, origin, .. } = *self;
        let info = inst.opcode.info();
        let is_branch = info.format == Format::Sopp && info.has(Props::BRANCH);
        let mnemonic = inst.opcode.mnemonic_on(target);
        // What a register is called depends on the target.
        let [result, base] = [inst.defs[0], inst.srcs[0]].map(|operand| {
            fmt::from_fn(move |f| match operand {
                Operand::Reg(reg) => reg.display(target).fmt(f),
                _ => operand.fmt(f),
            })
        });
        match reference(inst) {
            Some(Operand::Block(block)) if is_branch => writeln!(f, "\t{mnemonic} .LBB{kernel}_{block}"),
            Some(Operand::Block(block)) => {
                let half = if inst.opcode == Opcode::S_ADD_U32 { "&4294967295" } else { ">>32" };
                writeln!(f, "\t{mnemonic} {result}, {base}, (.LBB{kernel}_{block}-.Lpc{kernel}_{origin}){half}")
            }
            Some(Operand::DataDistance { index, high }) => {
                let (half, literal) = (if high { "hi" } else { "lo" }, offset + 4 - origin);
                write!(f, "\t{mnemonic} {result}, {base}, ")?;
                match &self.data[index as usize] {
                    Data { is_declaration: true, name, .. } => write!(f, "{}", Symbol(name)),
                    _ => write!(f, ".Ldata{index}"),
                }?;
                writeln!(f, "@rel32@{half}+{literal}")
            }
            _ if is_branch && inst.imm > 0 => {
                let end = *self.skip_to.insert(offset + 4 + 4 * inst.imm as usize);
                writeln!(f, "\t{mnemonic} .Lnear{kernel}_{end}")
            }
            _ if is_branch && inst.imm < 0 => writeln!(f, "\t{mnemonic} .Lhalt{kernel}_{}", offset - 4),
            _ if inst.opcode == Opcode::S_SETHALT => {
                writeln!(f, ".Lhalt{kernel}_{offset}:\n\t{}", inst.display(target))
            }
            _ => writeln!(f, "\t{}", inst.display(target)),
        }?;
        self.offset += inst.byte_count(target);
        if inst.opcode == Opcode::S_GETPC_B64 {
            self.origin = self.offset;
            writeln!(f, ".Lpc{kernel}_{}:", self.origin)?;
        }
        if self.skip_to == Some(self.offset) { writeln!(f, ".Lnear{kernel}_{}:", self.offset) } else { Ok(()) }
    }
}

fn write_descriptor(
    f: &mut Formatter,
    info: &KernelInfo,
    target: &Target,
    version: CodeObjectVersion,
    code_bytes: usize,
) -> fmt::Result {
    writeln!(f, "\n\t.section .rodata,\"a\",@progbits\n\t.p2align {}", descriptor::BYTES.ilog2())?;
    writeln!(f, "\t.amdhsa_kernel {}", Symbol(&info.name))?;
    let registers = Registers::of(info, target);
    let counts = [
        ("next_free_vgpr", registers.vgprs),
        ("next_free_sgpr", registers.numbered_sgprs),
        ("reserve_vcc", info.uses_vcc.into()),
    ];
    let counts = counts
        .into_iter()
        .chain((!target.has(Features::ARCHITECTED_SCRATCH)).then_some(("reserve_flat_scratch", 0)))
        .chain(target.has(Features::CDNA2).then_some(("accum_offset", registers.agpr_start)));
    for (name, value) in
        descriptor::fields(info, target, version, code_bytes).map(|(name, _, value)| (name, value)).chain(counts)
    {
        writeln!(f, "\t\t.amdhsa_{name} {value}")?;
    }
    writeln!(f, "\t.end_amdhsa_kernel")
}

fn write_variable(f: &mut Formatter, number: usize, variable: &Data) -> fmt::Result {
    if variable.is_declaration {
        return writeln!(f, "\n\t.hidden {}", Symbol(&variable.name));
    }
    let section = if variable.writable { ".data" } else { ".section .rodata,\"a\",@progbits" };
    writeln!(f, "\n\t{section}\n\t.p2align {}", variable.align.ilog2())?;
    if is_exportable(&variable.name) {
        write_symbol(f, &variable.name, "object", &variable.size)?;
    }
    writeln!(f, ".Ldata{number}:")?;
    let mut done = 0;
    for address in &variable.addresses {
        write_bytes(f, &variable.init[done..address.offset as usize])?;
        writeln!(f, "\t.quad .Ldata{}{:+}", address.target, address.addend)?;
        done = address.offset as usize + 8;
    }
    write_bytes(f, &variable.init[done..])?;
    match variable.size as usize - variable.init.len() {
        0 => Ok(()),
        zeros => writeln!(f, "\t.zero {zeros}"),
    }
}

fn write_bytes(f: &mut Formatter, bytes: &[u8]) -> fmt::Result {
    bytes.chunks(16).try_for_each(|line| {
        for (position, byte) in line.iter().enumerate() {
            write!(f, "{}{byte}", if position == 0 { "\t.byte " } else { ", " })?;
        }
        writeln!(f)
    })
}
