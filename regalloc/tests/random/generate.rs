//! Seeded machine programs in the shape that instruction selection gives them.

use wavesmith_isa::{Block, Class, Inputs, Inst, Opcode, Operand, Program, Reg, Temp};

use crate::mix;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// How many values of each class are made at the start and read at the end.
    pub lasting: [u32; 2],
    pub statements: u32,
    pub max_group_size: u32,
}

struct Generator {
    program: Program,
    state: u64,
    /// The values in scope, by class.
    values: [Vec<Temp>; 2],
    loop_depth: u32,
    statements_left: u32,
}

const EXEC: Operand = Operand::Reg(Reg::EXEC);
const NONE: Operand = Operand::None;

pub fn generate(seed: u64, shape: Shape) -> Program {
    let mut program = Program { blocks: vec![Block::default()], ..Program::default() };
    program.info.inputs = Inputs::SCRATCH | Inputs::KERNARGS | Inputs::GROUP_ID_X | Inputs::LOCAL_ID_Y;
    program.info.max_group_size = shape.max_group_size;
    program.info.scratch_bytes = 6;
    let values = Default::default();
    let mut generator =
        Generator { program, state: mix(seed), values, loop_depth: 0, statements_left: shape.statements };
    generator.kernel(shape.lasting);
    generator.program
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.state = mix(self.state);
        self.state as usize % bound
    }

    fn class(&mut self) -> Class {
        [Class::Sgpr, Class::Vgpr, Class::Vgpr][self.below(3)]
    }

    fn current(&self) -> u32 {
        self.program.blocks.len() as u32 - 1
    }

    fn emit(&mut self, opcode: Opcode, defs: &[Operand], srcs: &[Operand]) {
        let current = self.current() as usize;
        self.program.blocks[current].insts.push(Inst::new(opcode, defs, srcs));
    }

    fn copy(&mut self, to: impl Into<Operand>, from: impl Into<Operand>) {
        self.emit(Opcode::COPY, &[to.into()], &[from.into()]);
    }

    /// Makes a value that later statements may read.
    fn value(&mut self, class: Class, size: u8) -> Temp {
        let temp = self.program.temps.add(class, size);
        self.values[class as usize].push(temp);
        temp
    }

    fn kernel(&mut self, lasting: [u32; 2]) {
        for input in [Reg::vgpr(0, 1), Reg::vgpr(1, 1), Reg::sgpr(4, 2), Reg::sgpr(6, 1)] {
            let temp = self.value(input.class(), input.size);
            self.copy(temp, input);
        }
        for class in [Class::Sgpr, Class::Vgpr] {
            (0..lasting[class as usize]).for_each(|_| self.define(class));
        }
        let lasting = self.values.concat();
        while self.statements_left > 0 {
            self.statement(0);
        }
        for temp in lasting {
            let word = self.part(temp, 1);
            let result = self.program.temps.add(Class::Vgpr, 1);
            self.emit(Opcode::V_NOT_B32, &[result.into()], &[word.into()]);
        }
        self.emit(Opcode::S_ENDPGM, &[], &[]);
    }

    fn part(&mut self, tuple: Temp, size: u8) -> Temp {
        let step = if tuple.class == Class::Sgpr { size } else { 1 };
        tuple.part(self.below(usize::from((tuple.size - size) / step) + 1) as u8 * step, size)
    }

    /// Mostly a recent value. A wide one is built from pieces if none is at hand.
    fn pick(&mut self, class: Class, size: u8) -> Temp {
        let count = self.values[class as usize].len();
        let window = if self.below(8) == 0 { count } else { count.min(6) };
        let index = count - 1 - self.below(window);
        let tuple = self.values[class as usize][index];
        if tuple.size >= size && (size == 1 || self.below(4) > 0) {
            return self.part(tuple, size);
        }
        let built = self.program.temps.add(class, size);
        if size == 4 {
            self.assign(built.part(0, 2));
            self.assign(built.part(2, 2));
        } else {
            (0..size).for_each(|index| self.assign(built.part(index, 1)));
        }
        built
    }

    fn assign(&mut self, to: Temp) {
        match self.below(12) {
            0 => self.emit(Opcode::UNDEF, &[to.into()], &[]),
            1 | 2 if to.size == 1 => {
                let constant = Operand::word([0, 1, !0, 1234][self.below(4)]);
                self.copy(to, constant);
            }
            choice => {
                let from = self.pick(if choice == 3 { Class::Sgpr } else { to.class }, to.size);
                self.copy(to, from);
            }
        }
    }

    fn compute(&mut self, opcode: Opcode, class: Class, sources: &[Option<Class>]) {
        let info = opcode.info();
        let mut srcs = [NONE; 4];
        for (index, source) in sources.iter().enumerate() {
            srcs[index] = source.map_or(NONE, |class| self.pick(class, info.srcs[index].size()).into());
        }
        let tied = Inst::new(opcode, &[], &[]).reads_result().then(|| self.pick(class, 1));
        let mut defs = [NONE; 2];
        for (index, class) in [class, Class::Sgpr].into_iter().enumerate() {
            if info.defs[index].size() > 0 {
                defs[index] = self.value(class, info.defs[index].size()).into();
            }
        }
        if let Some(old) = tied {
            self.copy(defs[0], old);
        }
        self.emit(opcode, &defs, &srcs);
    }

    fn define(&mut self, class: Class) {
        let (scalar, vector) = (Some(Class::Sgpr), Some(Class::Vgpr));
        match (class, self.below(16)) {
            (_, choice @ (0..=2)) => {
                let temp = self.program.temps.add(class, if choice == 0 { 2 } else { 1 });
                self.assign(temp);
                self.values[class as usize].push(temp);
            }
            (Class::Sgpr, 3) => self.compute(Opcode::S_LOAD_DWORDX16, class, &[scalar]),
            (Class::Sgpr, 4) => self.compute(Opcode::S_LOAD_DWORDX4, class, &[scalar]),
            (Class::Sgpr, 5) => self.address(),
            (Class::Sgpr, 6..=8) => self.compute(Opcode::V_CMP_LT_U32, class, &[vector, vector]),
            (Class::Sgpr, 9) => self.compute(Opcode::S_LSHL_B64, class, &[scalar, scalar]),
            (Class::Sgpr, _) => self.compute(Opcode::S_MUL_I32, class, &[scalar, scalar]),
            (_, 3) => self.compute(Opcode::GLOBAL_LOAD_DWORDX4, class, &[vector]),
            (_, 4) => self.compute(Opcode::GLOBAL_LOAD_DWORDX3, class, &[vector]),
            (_, 5) => self.compute(Opcode::V_MAD_U64_U32, class, &[scalar, vector, vector]),
            (_, 6) => self.compute(Opcode::V_MAC_F32, class, &[vector, vector]),
            (_, 7) => self.compute(Opcode::V_CNDMASK_B32, class, &[vector, vector, scalar]),
            (_, 8) => self.compute(Opcode::V_MQSAD_PK_U16_U8, class, &[vector, vector, vector]),
            (_, 9) => self.compute(Opcode::V_ADD_CO_U32, class, &[scalar, vector]),
            (_, 10) => {
                let mask = self.pick(Class::Sgpr, 2);
                self.copy(Reg::VCC, mask);
                self.compute(Opcode::V_DIV_FMAS_F32, class, &[vector, vector, vector]);
            }
            _ => self.compute(Opcode::V_XOR_B32, class, &[vector, vector]),
        }
    }

    fn address(&mut self) {
        let pair = self.value(Class::Sgpr, 2);
        self.emit(Opcode::S_GETPC_B64, &[pair.into()], &[]);
        for (opcode, high) in [(Opcode::S_ADD_U32, false), (Opcode::S_ADDC_U32, true)] {
            let half = pair.part(high.into(), 1).into();
            self.emit(opcode, &[half], &[half, Operand::DataDistance { index: 0, high }]);
        }
    }

    fn statement(&mut self, nesting: u32) {
        self.statements_left = self.statements_left.saturating_sub(1);
        let diverges = self.below(3) > 0;
        match self.below(16) {
            0 | 1 if nesting < 4 => self.branch(diverges, nesting + 1),
            2 if nesting < 3 => self.repeat(diverges, nesting + 1),
            3 => self.compute(Opcode::GLOBAL_STORE_DWORDX4, Class::Vgpr, &[Some(Class::Vgpr); 2]),
            _ => {
                let class = self.class();
                self.define(class);
            }
        }
    }

    fn statements(&mut self, nesting: u32) {
        (0..self.below(8)).for_each(|_| self.statement(nesting));
    }

    fn new_block(&mut self) -> u32 {
        self.program.blocks.push(Block { loop_depth: self.loop_depth, ..Block::default() });
        self.current()
    }

    fn connect(&mut self, from: u32, lanes: &[u32], wave: &[u32]) {
        self.program.blocks[from as usize].lane_successors = lanes.into();
        self.program.blocks[from as usize].wave_successors = wave.into();
    }

    fn jump(&mut self, from: u32, opcode: Opcode, to: u32) {
        self.program.blocks[from as usize].insts.push(Inst::new(opcode, &[], &[Operand::Block(to)]));
    }

    /// The variables that carry arguments into a block.
    fn parameters(&mut self, only_vgprs: bool) -> Vec<Temp> {
        let parameter = |generator: &mut Self| {
            let (class, size) = (if only_vgprs { Class::Vgpr } else { generator.class() }, 1 + generator.below(4) / 3);
            generator.program.temps.add(class, size as u8)
        };
        (0..self.below(5)).map(|_| parameter(self)).collect()
    }

    fn pass(&mut self, parameters: &[Temp], may_omit: bool) {
        for &parameter in parameters {
            if !may_omit || self.below(8) > 0 {
                self.assign(parameter);
            }
        }
    }

    fn receive(&mut self, parameters: &[Temp]) {
        for &parameter in parameters {
            let value = self.value(parameter.class, parameter.size);
            self.copy(value, parameter);
        }
    }

    /// Sets SCC, or returns a lane mask.
    fn condition(&mut self, diverges: bool) -> Operand {
        let (opcode, class) =
            if diverges { (Opcode::V_CMP_EQ_U32, Class::Vgpr) } else { (Opcode::S_CMP_EQ_U32, Class::Sgpr) };
        let sources = [(); 2].map(|()| self.pick(class, 1).into());
        let mask = if diverges { self.program.temps.add(Class::Sgpr, 2).into() } else { NONE };
        self.emit(opcode, &[mask], &sources);
        mask
    }

    /// Returns its first and last blocks.
    fn arm(&mut self, parameters: &[Temp], nesting: u32) -> (u32, u32) {
        let (first, scope) = (self.new_block(), self.values.each_ref().map(Vec::len));
        self.statements(nesting);
        self.pass(parameters, true);
        self.values.iter_mut().zip(scope).for_each(|(values, count)| values.truncate(count));
        (first, self.current())
    }

    fn branch(&mut self, diverges: bool, nesting: u32) {
        let (parameters, has_else) = (self.parameters(diverges), self.below(2) == 0);
        let (mask, saved) = (self.condition(diverges), self.program.temps.add(Class::Sgpr, 2).into());
        if !has_else {
            self.pass(&parameters, true);
        }
        if diverges {
            self.emit(Opcode::S_AND_SAVEEXEC_B64, &[saved], &[mask]);
        }
        let top = self.current();
        let (then_first, then_last) = self.arm(&parameters, nesting);
        let flip = (has_else && diverges).then(|| {
            self.new_block();
            self.emit(Opcode::S_ANDN2_B64, &[EXEC], &[saved, mask]);
            self.current()
        });
        let other = has_else.then(|| self.arm(&parameters, nesting));
        let join = self.new_block();
        let else_first = other.map_or(join, |(first, _)| first);
        self.connect(top, &[then_first, else_first], &[then_first, flip.unwrap_or(else_first)]);
        self.jump(
            top,
            if diverges { Opcode::S_CBRANCH_EXECZ } else { Opcode::S_CBRANCH_SCC0 },
            flip.unwrap_or(else_first),
        );
        self.connect(then_last, &[join], &[flip.unwrap_or(join)]);
        if let Some((_, else_last)) = other {
            self.connect(else_last, &[join], &[join]);
            match flip {
                Some(flip) => self.connect(flip, &[], &[else_first]),
                None => self.jump(then_last, Opcode::S_BRANCH, join),
            }
        }
        if diverges {
            self.copy(EXEC, saved);
        }
        self.receive(&parameters);
    }

    fn repeat(&mut self, diverges: bool, nesting: u32) {
        let (parameters, saved) = (self.parameters(false), self.program.temps.add(Class::Sgpr, 2));
        self.pass(&parameters, false);
        self.copy(saved, EXEC);
        self.loop_depth += 1;
        let header = self.new_block();
        self.connect(header - 1, &[header], &[header]);
        self.receive(&parameters);
        self.statements(nesting);
        let mask = self.condition(diverges);
        self.pass(&parameters, false);
        if diverges {
            self.emit(Opcode::S_AND_B64, &[EXEC], &[EXEC, mask]);
        }
        self.loop_depth -= 1;
        let exit = self.new_block();
        self.jump(exit - 1, if diverges { Opcode::S_CBRANCH_EXECNZ } else { Opcode::S_CBRANCH_SCC1 }, header);
        self.connect(exit - 1, &[header, exit], &[header, exit]);
        self.emit(Opcode::S_OR_B64, &[EXEC], &[EXEC, saved.into()]);
    }
}
