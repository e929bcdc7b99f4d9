//! Runs one wave through a program, before or after allocation, and records what its instructions read.
//!
//! Moves and control flow have their real meaning. Any other instruction writes numbers that depend only on how many
//! came before it, so two runs take the same path and must read the same.

use std::collections::HashMap;

use wavesmith_isa::{Class, Inst, Opcode, Operand, OperandType, Program, Props, Reg};

use crate::mix;

const LANES: usize = 64;
const REGISTERS: usize = 512;

/// `None` is undefined. A scalar has the same number in every lane.
type Word = [Option<u32>; LANES];

struct Wave {
    /// The physical registers, then the temporaries.
    words: Vec<Word>,
    scratch: HashMap<u32, Word>,
    reads: Vec<Option<u32>>,
    count: u64,
}

pub fn simulate(program: &Program) -> Vec<Option<u32>> {
    let mut words = vec![[None; LANES]; REGISTERS + program.temps.word_count()];
    (0..7).for_each(|index| words[index] = [Some(index as u32); LANES]);
    (256..258).for_each(|index| words[index] = std::array::from_fn(|lane| Some((index * LANES + lane) as u32)));
    let mut wave = Wave { words, scratch: HashMap::new(), reads: Vec::new(), count: 0 };
    wave.set_mask(Reg::EXEC.into(), !0);
    let mut first_writers = vec![usize::MAX; wave.words.len()];
    for (index, block) in program.blocks.iter().enumerate().rev() {
        block.insts.iter().flat_map(Inst::writes).flat_map(indices).for_each(|word| first_writers[word] = index);
    }
    let mut index = 0;
    while let Some(block) = program.blocks.get(index) {
        let next = block.insts.iter().find_map(|inst| wave.run(inst)).unwrap_or(index + 1);
        if next <= index {
            // What a loop writes first is dead at its header.
            for word in (REGISTERS..wave.words.len()).filter(|&word| first_writers[word] >= next) {
                wave.write(word, program.temps.tuple(word - REGISTERS).class, [None; LANES]);
            }
        }
        index = next;
    }
    wave.reads
}

fn indices(operand: Operand) -> std::ops::Range<usize> {
    match operand {
        Operand::Reg(reg) => reg.indices(),
        Operand::Temp(temp) => REGISTERS + temp.words().start..REGISTERS + temp.words().end,
        _ => 0..0,
    }
}

impl Wave {
    fn read(&self, operand: Operand, size: u8) -> Vec<Word> {
        match operand.constant_bits(if size == 2 { OperandType::I64 } else { OperandType::I32 }) {
            Some(bits) => (0..size).map(|index| [Some((bits >> (32 * index)) as u32); LANES]).collect(),
            None => self.words[indices(operand)].to_vec(),
        }
    }

    fn number(&self, operand: Operand) -> u32 {
        self.read(operand, 1)[0][0].expect("a lane or an offset is defined")
    }

    fn mask(&self, operand: Operand) -> u64 {
        let half = |word: &Word| u64::from(word[0].expect("a mask that steers the wave is defined"));
        self.read(operand, 2).iter().rev().fold(0, |mask, word| mask << 32 | half(word))
    }

    fn set_mask(&mut self, operand: Operand, mask: u64) {
        indices(operand)
            .zip([0, 32])
            .for_each(|(word, shift)| self.words[word] = [Some((mask >> shift) as u32); LANES]);
    }

    fn lanes(&self, class: Class) -> impl Iterator<Item = usize> + use<> {
        let mask = if class == Class::Vgpr { self.mask(Reg::EXEC.into()) } else { !0 };
        (0..LANES).filter(move |lane| mask >> lane & 1 == 1)
    }

    fn write(&mut self, word: usize, class: Class, value: Word) {
        self.lanes(class).for_each(|lane| self.words[word][lane] = value[lane]);
    }

    fn set(&mut self, operand: Operand, values: impl IntoIterator<Item = Word>) {
        indices(operand).zip(values).for_each(|(word, value)| self.write(word, operand.class().unwrap(), value));
    }

    /// Returns the block that it jumps to.
    fn run(&mut self, inst: &Inst) -> Option<usize> {
        let ([result, _], [first, second, _, fourth]) = (inst.defs, inst.srcs);
        let exec = self.mask(Reg::EXEC.into());
        let slot = |wave: &Self| wave.number(fourth) / LANES as u32 + inst.imm as u32;
        match inst.opcode {
            Opcode::COPY | Opcode::S_MOV_B32 | Opcode::S_MOV_B64 | Opcode::V_MOV_B32 => {
                self.set(result, self.read(first, result.size()));
            }
            Opcode::UNDEF => self.set(result, std::iter::repeat([None; LANES])),
            Opcode::V_READLANE_B32 => self.set(result, [[self.read(first, 1)[0][self.number(second) as usize]; LANES]]),
            Opcode::V_WRITELANE_B32 => {
                let lane = self.number(second) as usize;
                self.words[indices(result).start][lane] = self.read(first, 1)[0][0];
            }
            Opcode::BUFFER_LOAD_DWORD => self.set(result, [*self.scratch.get(&slot(self)).unwrap_or(&[None; LANES])]),
            Opcode::BUFFER_STORE_DWORD => {
                let (data, lanes) = (self.read(second, 1)[0], self.lanes(Class::Vgpr));
                let stored = self.scratch.entry(slot(self)).or_insert([None; LANES]);
                lanes.for_each(|lane| stored[lane] = data[lane]);
            }
            Opcode::S_AND_SAVEEXEC_B64 => {
                self.set_mask(Reg::EXEC.into(), exec & self.mask(first));
                self.set_mask(result, exec);
            }
            Opcode::S_AND_B64 => self.set_mask(result, self.mask(first) & self.mask(second)),
            Opcode::S_OR_B64 => self.set_mask(result, self.mask(first) | self.mask(second)),
            Opcode::S_ANDN2_B64 => self.set_mask(result, self.mask(first) & !self.mask(second)),
            _ => self.compute(inst),
        }
        let Operand::Block(target) = first else { return None };
        let scc = self.words[usize::from(Reg::SCC.index)][0].is_some_and(|scc| scc % 2 == 1);
        let is_taken = match inst.opcode {
            Opcode::S_CBRANCH_EXECZ => exec == 0,
            Opcode::S_CBRANCH_EXECNZ => exec != 0,
            Opcode::S_CBRANCH_SCC0 => !scc,
            Opcode::S_CBRANCH_SCC1 => scc,
            _ => true,
        };
        is_taken.then_some(target as usize)
    }

    fn compute(&mut self, inst: &Inst) {
        let vcc = inst.opcode.info().has(Props::READS_VCC).then_some(Reg::VCC.into());
        for source in inst.reads().chain(vcc) {
            for word in indices(source) {
                let lanes = self.lanes(source.class().unwrap()).take(if source.class() == Some(Class::Sgpr) {
                    1
                } else {
                    LANES
                });
                self.reads.extend(lanes.map(|lane| self.words[word][lane]));
            }
        }
        for result in inst.writes().chain(inst.implied_writes().map(Operand::Reg)) {
            let spread = usize::from(result.class() == Some(Class::Vgpr));
            for word in indices(result) {
                self.count += 1;
                // Sparse bits make loops end soon and arms run with few lanes, or none.
                let number = |lane: usize| mix(self.count << 8 | (lane * spread) as u64);
                let sparse = |bits: u64| (bits & bits >> 32 | bits >> 63) as u32;
                let value =
                    std::array::from_fn(|lane| Some(sparse(number(lane)) & !u32::from(self.count.is_multiple_of(3))));
                self.write(word, result.class().unwrap(), value);
            }
        }
    }
}
