//! Puts a place in a module into words.

use rspirv::spirv::Op as Opcode;
use wavesmith_ir::Pos;

use super::ids::Id;
use super::stream::{FIRST_INSTRUCTION, Stream, little_endian, name_of};
use crate::error::Result;

/// The source line if the module gives one, the function and the instruction: "a.comp:7, in `main`, at OpLoad (byte
/// 0x1a4)". `spirv-dis --offsets` shows the same bytes.
pub fn describe_place(bytes: &[u8], pos: Pos) -> String {
    if pos < FIRST_INSTRUCTION {
        return "in the module".to_owned();
    }
    let words = little_endian(bytes).and_then(|bytes| in_words(Stream::new(&bytes), pos));
    words.unwrap_or_else(|_| format!("at byte {:#x}", pos.0))
}

fn in_words(stream: Stream, place: Pos) -> Result<String> {
    let (mut pos, mut function, mut line) = (FIRST_INSTRUCTION, None, None);
    let mut texts: Vec<(Id, Pos)> = Vec::new();
    while pos <= place {
        let (opcode, operands, next) = stream.split(pos)?;
        let word = |index: usize| operands.get(index).map(|&word| u32::from_le_bytes(word));
        match Opcode::from_u32(opcode) {
            Some(Opcode::Name | Opcode::String) => texts.extend(word(0).map(|id| (id, pos))),
            Some(Opcode::EntryPoint) => texts.extend(word(1).map(|id| (id, pos))),
            Some(Opcode::Function) => function = word(1),
            Some(Opcode::FunctionEnd) if pos < place => (function, line) = (None, None),
            Some(Opcode::Line) => line = word(0).zip(word(1)),
            Some(Opcode::NoLine | Opcode::Label) => line = None,
            _ => {}
        }
        pos = next;
    }
    let text = |id: Id| -> Result<String> {
        let Some(&(_, pos)) = texts.iter().find(|text| text.0 == id) else { return Ok(format!("%{id}")) };
        let mut instruction = stream.at(pos)?;
        if instruction.opcode == Opcode::EntryPoint {
            instruction.word()?;
        }
        instruction.word()?;
        Ok(instruction.string()?.chars().map(|c| if c.is_control() { '?' } else { c }).collect())
    };
    let mut parts = Vec::new();
    if let Some((file, number)) = line {
        parts.push(format!("{}:{number}", text(file)?));
    }
    if let Some(function) = function {
        parts.push(format!("in `{}`", text(function)?));
    }
    let instruction = Opcode::from_u32(stream.split(place)?.0).map_or("an instruction".to_owned(), name_of);
    parts.push(format!("at {instruction} (byte {:#x})", place.0));
    Ok(parts.join(", "))
}
