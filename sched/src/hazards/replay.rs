//! Runs of memory instructions, which the hardware may replay after a page fault.

use wavesmith_isa::{Format, Inst, Operand};

use crate::{REGISTER_COUNT, register, writes_memory};

type RegisterSet = [u64; REGISTER_COUNT / 64];

/// A run of scalar or of vector memory instructions.
#[derive(Default)]
pub struct Clause {
    /// `None` between runs.
    is_scalar: Option<bool>,
    read: RegisterSet,
    written: RegisterSet,
}

impl Clause {
    /// Notes the next instruction, and tells whether the run must be broken before it.
    #[inline]
    pub fn add(&mut self, inst: &Inst, after_nop: bool) -> bool {
        let format = inst.opcode.info().format;
        if format != Format::Smem && !format.is_vmem() {
            self.is_scalar = None;
            return false;
        }
        let is_scalar = Some(format == Format::Smem);
        let continues = self.is_scalar == is_scalar && !after_nop;
        if continues {
            // A replayed load would see what a later store in its run wrote.
            let stores_after_load = writes_memory(inst) && self.written.iter().any(|&bits| bits != 0);
            self.note_registers(inst);
            if !stores_after_load && self.read.iter().zip(&self.written).all(|(read, written)| read & written == 0) {
                return false;
            }
        }
        *self = Self { is_scalar, ..Self::default() };
        self.note_registers(inst);
        continues
    }

    fn note_registers(&mut self, inst: &Inst) {
        let add = |set: &mut RegisterSet, operands: &[Operand]| {
            for reg in operands.iter().filter_map(register) {
                reg.indices().for_each(|index| set[index / 64 % set.len()] |= 1 << (index % 64));
            }
        };
        add(&mut self.read, &inst.srcs);
        add(&mut self.written, &inst.defs);
        if inst.reads_result() {
            add(&mut self.read, &inst.defs);
        }
    }
}
