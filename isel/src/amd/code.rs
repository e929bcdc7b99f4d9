//! Appending machine instructions, with their operands made legal.

use rustc_hash::FxHashMap;
use wavesmith_isa::{
    Block, Class, Generation, Inst, Opcode, Operand, OperandType, Program, Props, Reg, Target, Temp, Waitcnt, edit,
};

use crate::amd::word::{Pair, Source, Word};

/// How many instructions a copy or a constant is kept for, in case it is needed again.
const REUSE_DISTANCE: u32 = 160;
/// How many of those may gather before the stale ones are dropped.
const SWEEP_SIZE: usize = 512;
/// How many words of constants and copies each loop may keep in SGPRs and in VGPRs, made once before it.
const HOIST_BUDGET: [u8; 2] = [12, 4];

/// A value that selection makes for its own needs: an operation and its operands.
pub(crate) type Recipe = (Opcode, [Word; 3]);

#[derive(Clone, Copy, Debug)]
struct Made {
    words: Pair,
    /// The first place in the layout that its block doesn't dominate.
    scope_end: u32,
    last_use: u32,
}

impl Made {
    fn is_at_hand(&self, place: u32, clock: u32) -> bool {
        place < self.scope_end && clock.saturating_sub(self.last_use) < REUSE_DISTANCE
    }
}

/// The innermost loop around the block that is being selected.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hoisting {
    preheader: u32,
    pub scope_end: u32,
    /// Words with lower numbers are defined before the loop.
    first_word: u32,
    budget: [u8; 2],
}

#[derive(Debug, Default)]
pub(crate) struct Code {
    pub target: Target,
    pub program: Program,
    /// The instructions of the current block.
    pub insts: Vec<Inst>,
    /// The first word of a uniform lane mask, while SCC says whether it is set.
    pub scc: Option<Word>,
    made: FxHashMap<Recipe, Made>,
    /// How many were left when the stale ones were last dropped.
    made_after_sweep: usize,
    loops: Vec<Hoisting>,
    place: u32,
    scope_end: u32,
    clock: u32,
}

impl Code {
    pub fn reset(&mut self, target: &Target) {
        self.target = *target;
        self.program = Program::default();
        self.insts.clear();
        self.made.clear();
        self.made_after_sweep = 0;
        self.loops.clear();
        self.clock = 0;
    }

    /// Starts the block at `place`, which dominates those up to `scope_end`.
    pub fn begin_scope(&mut self, place: u32, scope_end: u32, heads_loop: bool) {
        (self.place, self.scope_end) = (place, scope_end);
        while self.loops.pop_if(|around| around.scope_end <= place).is_some() {}
        if heads_loop {
            let preheader = self.program.blocks.len() as u32 - 1;
            let first_word = self.program.temps.word_count() as u32;
            self.loops.push(Hoisting { preheader, scope_end, first_word, budget: HOIST_BUDGET });
        }
    }

    pub fn end_block(&mut self, block: Block) {
        self.program.blocks.push(Block { insts: edit::hand_over(&mut self.insts), ..block });
        self.scc = None;
    }

    pub fn temp(&mut self, class: Class, size: u8) -> Temp {
        self.program.temps.add(class, size)
    }

    /// Registers for a lane mask.
    pub fn mask(&mut self) -> Temp {
        self.temp(Class::Sgpr, self.target.mask_size())
    }

    pub fn exec(&self) -> Operand {
        self.target.exec().into()
    }

    /// A scalar instruction on lane masks, given by its opcode for 64 lanes.
    #[inline]
    pub fn emit_on_masks(&mut self, opcode: Opcode, def: Operand, srcs: &[Operand]) {
        self.emit(self.target.mask_opcode(opcode), &[def], srcs);
    }

    #[inline]
    pub fn push(&mut self, inst: Inst) {
        if inst.opcode.info().has(Props::WRITES_SCC) {
            self.scc = None;
        }
        self.clock += 1;
        self.insts.push(inst);
    }

    #[inline]
    pub fn emit(&mut self, opcode: Opcode, defs: &[Operand], srcs: &[Operand]) {
        self.push(Inst::new(opcode, defs, srcs));
    }

    pub fn wait(&mut self, counts: Waitcnt) {
        self.push(Inst::new(Opcode::S_WAITCNT, &[], &[]).with_imm(counts.pack(&self.target)));
    }

    /// The result of `make`, unless a recent one of the same recipe is still at hand.
    pub fn reuse(&mut self, recipe: Recipe, make: impl FnOnce(&mut Self) -> Pair) -> Pair {
        if let Some(words) = self.recall(recipe) {
            return words;
        }
        let words = make(self);
        self.offer(recipe, words);
        words
    }

    /// Keeps a result at hand for a while.
    pub fn offer(&mut self, recipe: Recipe, words: Pair) {
        self.remember(recipe, Made { words, scope_end: self.scope_end, last_use: self.clock });
    }

    /// Drops the stale ones now and then, which keeps the table in the cache however long the kernel is.
    fn remember(&mut self, recipe: Recipe, made: Made) {
        if self.made.len() >= SWEEP_SIZE.max(2 * self.made_after_sweep) {
            self.made.retain(|_, made| made.is_at_hand(self.place, self.clock));
            self.made_after_sweep = self.made.len();
        }
        self.made.insert(recipe, made);
    }

    pub fn recall(&mut self, recipe: Recipe) -> Option<Pair> {
        let (place, clock) = (self.place, self.clock);
        let made = self.made.get_mut(&recipe)?;
        made.is_at_hand(place, clock).then(|| {
            made.last_use = made.last_use.max(clock);
            made.words
        })
    }

    /// The registers that hold these words, if they are adjacent and aligned.
    pub fn adjacent(&self, words: &[Word]) -> Option<Temp> {
        let first = words.first()?.temp()?;
        let tuple = self.program.temps.tuple(first.word as usize);
        let run = Temp { size: words.len() as u8, ..first };
        let aligned = (first.word - tuple.word).is_multiple_of(self.target.alignment(run));
        let in_order = (0..).zip(words).all(|(index, &word)| word == Word::of(run, index));
        (aligned && in_order && run.words().end <= tuple.words().end).then_some(run)
    }

    /// Sets registers to words. Only uniform words may go to SGPRs.
    pub fn copy(&mut self, to: Temp, words: &[Word]) {
        if let Some(from) = self.adjacent(words).filter(|from| from.class == Class::Sgpr || to.class == Class::Vgpr) {
            return self.emit(Opcode::COPY, &[to.into()], &[from.into()]);
        }
        if let (Class::Sgpr, &[low, high]) = (to.class, words)
            && let Some(constant) = Source::from([low, high]).constant(OperandType::I64)
        {
            return self.emit(Opcode::S_MOV_B64, &[to.into()], &[constant]);
        }
        for (index, &word) in (0..).zip(words) {
            let narrows = to.class == Class::Sgpr && word.is_vector();
            let opcode = if narrows { Opcode::V_READFIRSTLANE_B32 } else { Opcode::COPY };
            self.emit(opcode, &[to.part(index, 1).into()], &[word.operand()]);
        }
    }

    /// Adjacent registers of a class that hold these words.
    pub fn registers(&mut self, class: Class, words: &[Word]) -> Temp {
        if let Some(temp) = self.adjacent(words).filter(|temp| temp.class == class) {
            return temp;
        }
        let recipe = copy_recipe(class, words);
        if let Some([Word::Temp(first), _]) = recipe.and_then(|recipe| self.recall(recipe)) {
            return Temp { size: words.len() as u8, ..first };
        }
        let (temp, start) = (self.temp(class, words.len() as u8), self.insts.len());
        self.copy(temp, words);
        if let Some(recipe) = recipe {
            let made = Made { words: Word::pair(temp), scope_end: self.scope_end, last_use: self.clock };
            let made = self.hoist(start, class, words).map_or(made, |scope_end| Made {
                scope_end,
                last_use: u32::MAX,
                ..made
            });
            self.remember(recipe, made);
        }
        temp
    }

    /// Moves the copies from `start` on out of the loop, if they can go, and gives the loop's end.
    fn hoist(&mut self, start: usize, class: Class, words: &[Word]) -> Option<u32> {
        let around = self.loops.last_mut()?;
        let is_invariant = |word: &Word| word.temp().is_none_or(|temp| temp.word < around.first_word);
        if !words.iter().all(is_invariant) {
            return None;
        }
        let budget = &mut around.budget[class as usize];
        *budget = budget.checked_sub(words.len() as u8)?;
        self.program.blocks[around.preheader as usize].insts.extend(self.insts.drain(start..));
        Some(around.scope_end)
    }

    pub fn vgpr(&mut self, word: Word) -> Operand {
        self.registers(Class::Vgpr, &[word]).into()
    }

    /// A uniform word, as a constant or in an SGPR.
    pub fn scalar(&mut self, word: Word) -> Word {
        if word.is_vector() { self.registers(Class::Sgpr, &[word]).into() } else { word }
    }

    /// An operand for a scalar instruction that has no other literal.
    pub fn mask_operand(&mut self, mask: Source) -> Operand {
        let operand_type = if self.target.mask_size() == 1 { OperandType::I32 } else { OperandType::I64 };
        mask.constant(operand_type).unwrap_or_else(|| self.registers(Class::Sgpr, mask.part(operand_type)).into())
    }

    /// A scalar instruction on uniform sources.
    pub fn salu_to(&mut self, opcode: Opcode, def: Operand, sources: &[Source]) {
        let mut inst = Inst::new(opcode, &[def], &[]);
        for (index, (source, &operand_type)) in sources.iter().zip(&opcode.info().srcs).enumerate() {
            inst.srcs[index] = match source.constant(operand_type) {
                Some(constant) if !(constant.is_literal() && inst.srcs[0].is_literal()) => constant,
                _ => self.registers(Class::Sgpr, source.part(operand_type)).into(),
            };
        }
        self.push(inst);
    }

    /// Whether a copy of these words in VGPRs dominates this place.
    pub fn has_vector_copy(&self, words: &[Word]) -> bool {
        let made = copy_recipe(Class::Vgpr, words).and_then(|recipe| self.made.get(&recipe));
        made.is_some_and(|made| self.place < made.scope_end)
    }

    /// A scalar or vector instruction, into new registers. A second result is dropped.
    pub fn compute(&mut self, opcode: Opcode, sources: &[Source]) -> Pair {
        if self.target.generation == Generation::Gfx8 && !self.target.has_opcode(opcode) {
            return [self.substitute(opcode, sources), Word::ZERO];
        }
        let info = opcode.info();
        let is_vector = info.format.is_valu();
        let class = if is_vector && info.defs[0] != OperandType::Mask { Class::Vgpr } else { Class::Sgpr };
        let result = self.temp(class, self.target.size_of(info.defs[0]));
        if !is_vector {
            self.salu_to(opcode, result.into(), sources);
        } else if info.defs[1] == OperandType::Mask {
            let dropped = match self.target.generation.is_rdna() {
                true => Reg::NULL.into(),
                false => self.mask().into(),
            };
            self.valu_to(opcode, &[result.into(), dropped], sources);
        } else {
            self.valu_to(opcode, &[result.into()], sources);
        }
        Word::pair(result)
    }

    /// An instruction from single words to a single word.
    pub fn word<const N: usize>(&mut self, opcode: Opcode, words: [Word; N]) -> Word {
        self.compute(opcode, &words.map(Source::from))[0]
    }
}

/// Longer tuples come again only where they fill memory with a pattern.
fn copy_recipe(class: Class, words: &[Word]) -> Option<Recipe> {
    let kind = Word::Const(class as u32 | (words.len() as u32) << 1);
    match *words {
        [only] => Some((Opcode::COPY, [kind, only, only])),
        [low, high] => Some((Opcode::COPY, [kind, low, high])),
        [low, high, third, fourth] if [low, high] == [third, fourth] => Some((Opcode::COPY, [kind, low, high])),
        _ => None,
    }
}
