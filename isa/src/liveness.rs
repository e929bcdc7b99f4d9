//! Which words of temporaries are live where blocks meet.
//!
//! Each word that some block reads before writing it is traced backward from there, so the cost follows the size
//! of the live ranges. VGPRs go along lane edges and SGPRs along wave edges, as [`Program`] describes.

use crate::{Block, Class, Operand, Program};

const NONE: u32 = u32::MAX;

/// Lists of numbers by key, in one array.
#[derive(Debug, Default)]
struct Lists {
    pairs: Vec<(u32, u32)>,
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    #[inline]
    fn add(&mut self, key: u32, item: u32) {
        self.pairs.push((key, item));
    }

    /// Makes the lists from what was added since the last time, keeping its order.
    fn finish(&mut self, key_count: usize) {
        self.starts.clear();
        self.starts.resize(key_count + 1, 0);
        for &(key, _) in &self.pairs {
            self.starts[key as usize] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.items.resize(self.pairs.len(), 0);
        for (key, item) in self.pairs.drain(..).rev() {
            self.starts[key as usize] -= 1;
            self.items[self.starts[key as usize] as usize] = item;
        }
    }

    fn finish_predecessors(&mut self, blocks: &[Block], successors: impl Fn(&Block) -> &[u32]) {
        for (index, block) in (0..).zip(blocks) {
            successors(block).iter().for_each(|&successor| self.add(successor, index));
        }
        self.finish(blocks.len());
    }

    #[inline]
    fn get(&self, key: usize) -> &[u32] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

#[derive(Clone, Copy, Debug)]
struct Word {
    first_writer: u32,
    /// The latest block that reads or writes it.
    last_block: u32,
    last_writer: u32,
    /// The head of its chain in `Liveness::mentions`.
    mentions: u32,
    write_count: u32,
    may_be_unwritten: bool,
}

/// A block, other than the first writer, that writes a word; or one that reads it before any write of its own.
#[derive(Clone, Copy, Debug)]
struct Mention {
    block: u32,
    writes: bool,
    next: u32,
}

/// The word being traced, for each fact that holds of it in a block.
#[derive(Clone, Copy, Debug)]
struct Marks {
    written: u32,
    live_in: u32,
    live_out: u32,
}

/// Live words at the ends of each block. Physical registers are left out. One value serves any number of programs.
#[derive(Debug, Default)]
pub struct Liveness {
    words: Vec<Word>,
    mentions: Vec<Mention>,
    marks: Vec<Marks>,
    lane_predecessors: Lists,
    wave_predecessors: Lists,
    live_in: Lists,
    live_out: Lists,
    pending: Vec<u32>,
}

impl Liveness {
    pub fn of(program: &Program) -> Self {
        let mut liveness = Self::default();
        liveness.compute(program);
        liveness
    }

    /// The results stay right when instructions move within their blocks, as long as their dependences hold.
    pub fn compute(&mut self, program: &Program) {
        self.compute_within(program, usize::MAX);
    }

    /// Gives up, with false and no results, once the blocks' sets of live words hold more than `limit` in all.
    pub fn compute_within(&mut self, program: &Program, limit: usize) -> bool {
        self.find_mentions(program);
        self.lane_predecessors.finish_predecessors(&program.blocks, |block| &block.lane_successors);
        self.wave_predecessors.finish_predecessors(&program.blocks, |block| &block.wave_successors);
        self.marks.clear();
        self.marks.resize(program.blocks.len(), Marks { written: NONE, live_in: NONE, live_out: NONE });
        for word in 0..self.words.len() {
            if self.words[word].mentions != NONE {
                self.trace(word as u32, program.temps.tuple(word).class);
                if self.live_in.pairs.len() > limit {
                    *self = Self::default();
                    return false;
                }
            }
        }
        self.live_in.finish(program.blocks.len());
        self.live_out.finish(program.blocks.len());
        true
    }

    /// The words that are live at the start of a block, in ascending order.
    #[inline]
    pub fn live_in(&self, block: usize) -> &[u32] {
        self.live_in.get(block)
    }

    /// The words that are live at the end of a block, in ascending order.
    #[inline]
    pub fn live_out(&self, block: usize) -> &[u32] {
        self.live_out.get(block)
    }

    /// Whether one instruction writes the word, and every path to a read passes through it.
    #[inline]
    pub fn has_one_value(&self, word: usize) -> bool {
        self.words[word].write_count == 1 && !self.words[word].may_be_unwritten
    }

    fn find_mentions(&mut self, program: &Program) {
        let unseen = Word {
            first_writer: NONE,
            last_block: NONE,
            last_writer: NONE,
            mentions: NONE,
            write_count: 0,
            may_be_unwritten: false,
        };
        self.words.clear();
        self.words.resize(program.temps.word_count(), unseen);
        self.mentions.clear();
        for (index, block) in (0..).zip(&program.blocks) {
            for inst in &block.insts {
                inst.srcs.iter().for_each(|source| self.note_read(source, index));
                if inst.reads_result() {
                    self.note_read(&inst.defs[0], index);
                }
                inst.defs.iter().for_each(|result| self.note_write(result, index));
            }
        }
    }

    #[inline(always)]
    fn note_read(&mut self, operand: &Operand, block: u32) {
        let Operand::Temp(temp) = operand else { return };
        for word in &mut self.words[temp.words()] {
            if word.last_block != block {
                word.last_block = block;
                self.mentions.push(Mention { block, writes: false, next: word.mentions });
                word.mentions = self.mentions.len() as u32 - 1;
            }
        }
    }

    #[inline(always)]
    fn note_write(&mut self, operand: &Operand, block: u32) {
        let Operand::Temp(temp) = operand else { return };
        for word in &mut self.words[temp.words()] {
            if word.first_writer == NONE {
                word.first_writer = block;
            } else if word.last_writer != block {
                self.mentions.push(Mention { block, writes: true, next: word.mentions });
                word.mentions = self.mentions.len() as u32 - 1;
            }
            word.last_block = block;
            word.last_writer = block;
            word.write_count += 1;
        }
    }

    fn trace(&mut self, word: u32, class: Class) {
        let Word { first_writer, mentions, may_be_unwritten, .. } = &mut self.words[word as usize];
        let mut next = *mentions;
        let Some(first) = self.marks.get_mut(*first_writer as usize) else { return };
        first.written = word;
        while let Some(mention) = self.mentions.get(next as usize) {
            if mention.writes {
                self.marks[mention.block as usize].written = word;
            } else if mention.block >= *first_writer {
                self.pending.push(mention.block);
            } else {
                *may_be_unwritten = true;
            }
            next = mention.next;
        }
        let predecessors = if class == Class::Vgpr { &self.lane_predecessors } else { &self.wave_predecessors };
        while let Some(block) = self.pending.pop() {
            if std::mem::replace(&mut self.marks[block as usize].live_in, word) == word {
                continue;
            }
            self.live_in.add(block, word);
            *may_be_unwritten |= block == *first_writer;
            for &predecessor in predecessors.get(block as usize) {
                let marks = &mut self.marks[predecessor as usize];
                if predecessor < *first_writer {
                    *may_be_unwritten = true;
                } else if std::mem::replace(&mut marks.live_out, word) != word {
                    self.live_out.add(predecessor, word);
                    if marks.written != word {
                        self.pending.push(predecessor);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Inst, Opcode, Reg, Temp};

    fn block(insts: &[Inst], lanes: &[u32], wave: &[u32]) -> Block {
        Block { insts: insts.to_vec(), lane_successors: lanes.into(), wave_successors: wave.into(), loop_depth: 0 }
    }

    fn write(temp: Temp) -> Inst {
        Inst::new(Opcode::UNDEF, &[temp.into()], &[])
    }

    fn read(temp: Temp) -> Inst {
        Inst::new(Opcode::COPY, &[Reg::vgpr(0, temp.size).into()], &[temp.into()])
    }

    fn live_sets(program: &Program) -> (Liveness, String) {
        let liveness = Liveness::of(program);
        let sets = |block| format!("{:?}{:?}", liveness.live_in(block), liveness.live_out(block));
        let text = (0..program.blocks.len()).map(sets).collect::<Vec<_>>().join(" ");
        (liveness, text)
    }

    #[test]
    fn each_class_follows_its_own_graph() {
        let mut program = Program::default();
        let [vector, scalar] = [Class::Vgpr, Class::Sgpr].map(|class| program.temps.add(class, 1));
        program.blocks = vec![
            block(&[write(vector), write(scalar)], &[1, 2], &[1]),
            block(&[], &[3], &[2]),
            block(&[read(vector), read(scalar)], &[3], &[3]),
            block(&[], &[], &[]),
        ];
        let (liveness, sets) = live_sets(&program);
        assert_eq!(sets, "[][0, 1] [1][1] [0, 1][] [][]");
        assert!(liveness.has_one_value(0) && liveness.has_one_value(1));
    }

    #[test]
    fn a_word_is_dead_before_its_first_writer() {
        let mut program = Program::default();
        let [skipped, never] = [(); 2].map(|()| program.temps.add(Class::Sgpr, 1));
        program.blocks = vec![
            block(&[], &[], &[1, 2]),
            block(&[write(skipped)], &[], &[2]),
            block(&[read(skipped), read(never)], &[], &[]),
        ];
        let (liveness, sets) = live_sets(&program);
        assert_eq!(sets, "[][] [][0] [0][]");
        assert!(!liveness.has_one_value(0) && !liveness.has_one_value(1));
    }

    #[test]
    fn words_of_a_tuple_go_round_a_loop_apart() {
        let mut program = Program::default();
        let pair = program.temps.add(Class::Vgpr, 2);
        program.blocks = vec![
            block(&[write(pair)], &[1], &[1]),
            block(&[read(pair)], &[2], &[2]),
            block(&[write(pair.part(1, 1))], &[1, 3], &[1, 3]),
            block(&[], &[], &[]),
        ];
        assert_eq!(live_sets(&program).1, "[][0, 1] [0, 1][0] [0][0, 1] [][]");
    }
}
