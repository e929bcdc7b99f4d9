//! Assembles SPIR-V as `spirv-dis` prints it, but without `Op`, and with `;` between instructions too.
//!
//! Some ids define themselves at their first use: `%void`, `%bool`, `%u32`, `%f16`, the vector `%u32x3`, the pointer
//! `%Function*u32`, and the constants `%u32=5` and `%f32=0.5`.

use std::collections::HashMap;
use std::str::FromStr;

use rspirv::grammar::{GLSL_STD_450_INSTRUCTION_TABLE, INSTRUCTION_TABLE, OPENCL_STD_100_INSTRUCTION_TABLE};
use rspirv::spirv::*;

#[derive(Default)]
struct Assembler {
    ids: HashMap<String, u32>,
    declarations: Vec<u32>,
    functions: Vec<u32>,
    is_in_function: bool,
}

pub fn assemble(text: &str) -> Vec<u8> {
    let mut assembler = Assembler::default();
    text.split(['\n', ';']).filter(|line| !line.trim().is_empty()).for_each(|line| assembler.instruction(line));
    let header = [MAGIC_NUMBER, 0x0001_0500, 0, assembler.ids.len() as u32 + 1, 0];
    crate::bytes(&[&header[..], &assembler.declarations, &assembler.functions].concat())
}

impl Assembler {
    fn instruction(&mut self, line: &str) {
        let (result, line) = line.split_once(" = ").map_or((None, line), |(result, rest)| (Some(result.trim()), rest));
        let mut tokens: Vec<&str> = line.split_whitespace().collect();
        let name = tokens.remove(0);
        let opcode = opcode(name).unwrap_or_else(|| panic!("no instruction {name}"));
        let is_untyped =
            opcode.is_type() || matches!(opcode, Op::Label | Op::ExtInstImport | Op::String | Op::DecorationGroup);
        if let Some(result) = result {
            tokens.insert(usize::from(!is_untyped), result);
        }
        let operands: Vec<u32> = tokens.iter().flat_map(|token| self.operand(token, opcode)).collect();
        let is_declaration = opcode.is_type() || opcode.is_constant() || opcode.is_annotation();
        self.is_in_function |= opcode == Op::Function;
        let section = if self.is_in_function && !is_declaration { &mut self.functions } else { &mut self.declarations };
        section.push((operands.len() as u32 + 1) << 16 | opcode as u32);
        section.extend(operands);
        self.is_in_function &= opcode != Op::FunctionEnd;
    }

    fn operand(&mut self, token: &str, opcode: Op) -> Vec<u32> {
        if let Some(text) = token.strip_prefix('"') {
            let mut text = text.trim_end_matches('"').as_bytes().to_vec();
            text.resize(text.len() / 4 * 4 + 4, 0);
            return crate::words(&text);
        }
        let word = token.strip_prefix('%').map(|name| self.id(name)).or(token.parse().ok());
        vec![word.or_else(|| enumerant(token, opcode)).unwrap_or_else(|| panic!("no operand {token}"))]
    }

    fn id(&mut self, name: &str) -> u32 {
        if let Some(&id) = self.ids.get(name) {
            return id;
        }
        let id = self.ids.len() as u32 + 1;
        self.ids.insert(name.to_owned(), id);
        if let Some(definition) = definition(name) {
            self.instruction(&format!("%{name} = {definition}"));
        }
        id
    }
}

fn definition(name: &str) -> Option<String> {
    if let Some((ty, number)) = name.split_once('=') {
        let bits =
            if ty == "f32" { number.parse::<f32>().ok()?.to_bits().into() } else { number.parse::<i64>().ok()? };
        let high = if ty == "u64" { ((bits >> 32) as u32).to_string() } else { String::new() };
        return Some(format!("Constant %{ty} {} {high}", bits as u32));
    }
    if let Some((class, pointee)) = name.split_once('*') {
        return Some(format!("TypePointer {class} %{pointee}"));
    }
    Some(match (name, name.split_once('x')) {
        (_, Some((lane, count))) if count.parse::<u32>().is_ok() => format!("TypeVector %{lane} {count}"),
        ("void", _) => "TypeVoid".to_owned(),
        ("bool", _) => "TypeBool".to_owned(),
        ("u8" | "u16" | "u32" | "u64", _) => format!("TypeInt {} 0", &name[1..]),
        ("f16" | "f32" | "f64", _) => format!("TypeFloat {}", &name[1..]),
        _ => return None,
    })
}

fn opcode(name: &str) -> Option<Op> {
    INSTRUCTION_TABLE.iter().find(|row| row.opname == name).map(|row| row.opcode)
}

fn enumerant(name: &str, user: Op) -> Option<u32> {
    macro_rules! among {
        ($($kind:ty),*) => { None$(.or(<$kind>::from_str(name).ok().map(|it| it as u32)))* };
    }
    match user {
        Op::MemoryModel => among!(AddressingModel, MemoryModel),
        Op::EntryPoint => among!(ExecutionModel),
        Op::ExecutionMode | Op::ExecutionModeId => among!(ExecutionMode),
        Op::TypePointer | Op::Variable => among!(StorageClass),
        Op::SpecConstantOp => opcode(name).map(u32::from),
        Op::ExtInst => {
            let mut rows = GLSL_STD_450_INSTRUCTION_TABLE.iter().chain(OPENCL_STD_100_INSTRUCTION_TABLE.iter());
            rows.find(|row| row.opname == name).map(|row| row.opcode.into())
        }
        _ => among!(Decoration, BuiltIn, FPRoundingMode, FunctionParameterAttribute, LinkageType, GroupOperation),
    }
}
