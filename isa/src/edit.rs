//! Changing a block's instructions without a second copy of them, which a long block would pay for in page faults.

use crate::Inst;

/// From this many instructions on, a block takes a buffer itself instead of a copy.
const LONG_BLOCK: usize = 1024;

/// Empties a buffer into the instructions of a block, with room for the few that later passes add.
pub fn hand_over(buffer: &mut Vec<Inst>) -> Vec<Inst> {
    if buffer.len() >= LONG_BLOCK {
        return std::mem::take(buffer);
    }
    let mut insts = Vec::with_capacity(buffer.len() + buffer.len() / 16);
    insts.append(buffer);
    insts
}

/// Puts each addition before the instruction at its position. The positions must not descend.
pub fn insert_all(insts: &mut Vec<Inst>, additions: &[(usize, Inst)]) {
    let mut end = insts.len();
    insts.reserve_exact(additions.len());
    insts.extend(additions.iter().map(|&(_, inst)| inst));
    for (earlier, &(position, inst)) in additions.iter().enumerate().rev() {
        insts.copy_within(position..end, position + earlier + 1);
        insts[position + earlier] = inst;
        end = position;
    }
}

/// Brings the instruction at `sources[position]` to each position. `sources` ends up in ascending order.
pub fn permute(insts: &mut [Inst], sources: &mut [u32]) {
    for start in 0..sources.len() {
        if sources[start] as usize == start {
            continue;
        }
        let (first, mut position) = (insts[start], start);
        loop {
            let source = std::mem::replace(&mut sources[position], position as u32) as usize;
            if source == start {
                break;
            }
            (insts[position], position) = (insts[source], source);
        }
        insts[position] = first;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Opcode;

    fn numbered(number: i32) -> Inst {
        Inst::new(Opcode::S_NOP, &[], &[]).with_imm(number)
    }

    #[test]
    fn additions_keep_their_order_at_both_ends() {
        let mut insts = [0, 1, 2].map(numbered).to_vec();
        insert_all(&mut insts, &[(0, 10), (2, 11), (2, 12), (3, 13)].map(|(at, number)| (at, numbered(number))));
        assert_eq!(insts, [10, 0, 1, 11, 12, 2, 13].map(numbered));
    }

    #[test]
    fn every_cycle_of_a_permutation_is_followed() {
        let mut insts = [0, 1, 2, 3, 4, 5].map(numbered);
        permute(&mut insts, &mut [2, 0, 1, 3, 5, 4]);
        assert_eq!(insts, [2, 0, 1, 3, 5, 4].map(numbered));
    }
}
