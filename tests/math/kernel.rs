//! A kernel that makes one call in each work-item.

use wavesmith_ir::{MathFn, Type};

pub const GROUP_SIZE: usize = 64;

pub fn kernel(function: MathFn, ty: Type) -> String {
    let (name, second) = (function.name(), function.operand_type(1, ty));
    let operands = if function.arity() == 2 { "%x, %y" } else { "%x" };
    format!(
        "kernel @call(%slots: ptr.global) {{
            %group = group_id.x
            %first = mul %group, {GROUP_SIZE}
            %local = local_id.x
            %id = add %first, %local
            %bytes = shl %id, 5
            %offset = zext i64 %bytes
            %at = ptradd %slots, %offset
            %x = load {ty} %at
            %y = load {second} %at, offset 8
            %result = {name} {operands}
            store %at, %result, offset 16
            return
        }}"
    )
}

/// Its buffer, for whole workgroups. Each work-item has four words: two operands, the result, and one to spare.
pub fn buffer(operands: &[[u64; 2]]) -> Vec<u8> {
    let mut bytes: Vec<u8> = operands.iter().flat_map(|&[x, y]| [x, y, 0, 0]).flat_map(u64::to_le_bytes).collect();
    bytes.resize(32 * operands.len().next_multiple_of(GROUP_SIZE), 0);
    bytes
}

pub fn results(buffer: &[u8]) -> Vec<u64> {
    buffer.as_chunks().0.chunks(4).map(|words| u64::from_le_bytes(words[2])).collect()
}
