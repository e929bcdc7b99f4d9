//! Variables, and their initial values.

use rspirv::spirv::{Op as Opcode, StorageClass};
use wavesmith_ir::{Emit, Flags, Global, GlobalId, Inst, Op, Scope, Space, Type};

use super::Reader;
use super::calls::Capture;
use super::ids::{Id, Meaning};
use super::inputs;
use super::stream::Instruction;
use crate::error::{Error, Result};
use crate::limits;
use crate::lower::{Argument, Operand, Transfer, TypeId};

/// The key in `Reader::globals` of the shared variables that are blocks, all of which lie at one address.
const SHARED_BLOCKS: Id = 0;

impl Reader<'_> {
    /// `instruction` is at the storage class.
    pub(super) fn module_variable(&mut self, id: Id, ty: Id, instruction: &mut Instruction) -> Result<Meaning> {
        use StorageClass::*;
        let class = instruction.enumerant("storage class", StorageClass::from_u32)?;
        let (initial, pointee, decorations) = (instruction.optional(), self.pointee(ty)?, self.decorations(id)?);
        let align = decorations.alignment.unwrap_or(self.lowering.types[pointee.memory].align);
        let address = match (class, decorations.built_in) {
            (Input | UniformConstant, Some(built_in)) => {
                return Ok(Meaning::Input(inputs::Input { built_in, ty, lane: None, is_pointer: true }));
            }
            _ if let Some(import) = decorations.import => {
                return Err(self.unsupported(format!("the external variable `{}`", self.imported_name(import)?)));
            }
            (Uniform | StorageBuffer | PushConstant, _) => return self.resource(id, ty, class, &decorations),
            (Private, _) => self.capture(Capture::Variable(id), TypeId::of(Type::Ptr(Space::Private)))?,
            // Only a kernel can clear it, so its uses must be known there.
            (Workgroup, _) if self.outline.is_shader && initial.is_some() => {
                self.capture(Capture::Variable(id), TypeId::of(Type::Ptr(Space::Shared)))?
            }
            (Workgroup, _) => {
                if initial.is_some_and(|initial| !self.is(initial, Opcode::Undef)) {
                    return Err(self.unsupported("an initial value for shared memory"));
                }
                self.shared_variable(id, ty)?
            }
            (CrossWorkgroup, _) => self.global(id, Space::Global, pointee.memory, align, initial)?,
            (UniformConstant, _) if !self.outline.is_shader => {
                self.global(id, Space::Constant, pointee.memory, align, initial)?
            }
            _ => {
                let name = self.name_or_number(id)?;
                return Err(self.unsupported(format!("the variable `{name}` in the storage class `{class:?}`")));
            }
        };
        self.variable_pointer(address, ty, align, decorations.is_volatile).map(Meaning::Pointer)
    }

    pub(super) fn function_variable(&mut self, instruction: &mut Instruction) -> Result<()> {
        let [ty, id, _] = instruction.words()?;
        let (initial, memory, decorations) = (instruction.optional(), self.pointee(ty)?.memory, self.decorations(id)?);
        let pointer_type = self.ty(ty)?.value;
        self.lowering.check_type(pointer_type, TypeId::of(Type::Ptr(Space::Private)))?;
        let layout = self.lowering.types[memory];
        let align = decorations.alignment.unwrap_or(layout.align);
        let table = self.table(id, memory);
        let address = match table {
            Some(constant) => self.global(constant, Space::Constant, memory, layout.align, Some(constant))?,
            None => self.lowering.slot(layout.size, align),
        };
        let align = if table.is_some() { layout.align } else { align };
        let pointer = self.variable_pointer(address, ty, align, decorations.is_volatile)?;
        if let (Some(initial), None) = (initial, table) {
            self.initialize(address, memory, initial)?;
        }
        self.ids.define(id, Meaning::Pointer(pointer), instruction.pos)
    }

    /// In a kernel: the memory of a `Private` variable, or of a shared one that starts as zeros.
    pub(super) fn own_variable(&mut self, id: Id, space: Space) -> Result<Operand> {
        let mut instruction = self.definition(id)?;
        let [ty, _, _] = instruction.words()?;
        let memory = self.pointee(ty)?.memory;
        let layout = self.lowering.types[memory];
        let align = self.decorations(id)?.alignment.unwrap_or(layout.align);
        let address = match space {
            Space::Shared => self.shared_variable(id, ty)?,
            _ => self.lowering.slot(layout.size, align),
        };
        self.body.uninitialized.extend(instruction.optional().map(|initial| (address, memory, initial)));
        Ok(address)
    }

    /// Gives the variables from `own_variable` their values.
    pub(super) fn initialize_variables(&mut self) -> Result<()> {
        let mut clears_shared = false;
        while let Some((address, memory, initial)) = self.body.uninitialized.pop() {
            if address.ty == TypeId::of(Type::Ptr(Space::Private)) {
                self.initialize(address, memory, initial)?;
            } else if self.is(initial, Opcode::ConstantNull) {
                self.lowering.clear_together(address, self.lowering.types[memory].size);
                clears_shared = true;
            } else {
                return Err(self.unsupported("an initial value for shared memory other than zeros"));
            }
            self.lowering.check_size()?;
        }
        if clears_shared {
            self.lowering.ordered_barrier(Scope::Workgroup);
        }
        Ok(())
    }

    /// Whether an id is defined outside functions, by this opcode.
    pub(super) fn is(&self, id: Id, opcode: Opcode) -> bool {
        self.ids.get(id).definition.0 != 0 && self.definition(id).is_ok_and(|instruction| instruction.opcode == opcode)
    }

    fn initialize(&mut self, address: Operand, memory: TypeId, initial: Id) -> Result<()> {
        let layout = self.lowering.types[memory];
        if u64::from(layout.parts) > limits::VALUE_SCALARS && self.is(initial, Opcode::ConstantNull) {
            let [zero, length] = [(Type::I8, 0), (Type::I32, layout.size.into())]
                .map(|(ty, bits)| Operand::scalar(ty, self.lowering.constant(ty, bits)));
            let arguments = [address, zero, length].map(|value| Argument { value, align: Some(layout.align) });
            return self.lowering.transfer(Transfer::Fill, arguments, Flags::empty());
        }
        let value = self.value(initial)?;
        let stored = self.lowering.retype(value, memory)?;
        self.lowering.store(stored, address, None, Flags::empty())
    }

    fn shared_variable(&mut self, id: Id, ty: Id) -> Result<Operand> {
        let pointee = self.pointee(ty)?;
        let layout = self.lowering.types[pointee.memory];
        let align = self.decorations(id)?.alignment.unwrap_or(layout.align);
        let key = if pointee.is_block { SHARED_BLOCKS } else { id };
        let address = self.global(key, Space::Shared, pointee.memory, align, None)?;
        let global = &mut self.module.globals[self.globals[&key]];
        (global.size, global.align) = (global.size.max(layout.size), global.align.max(align));
        // Shaders clear it by words.
        if self.outline.is_shader {
            (global.size, global.align) = (global.size.next_multiple_of(4), global.align.max(4));
        }
        Ok(address)
    }

    /// The address of the global for `key`, which is added at its first use.
    fn global(&mut self, key: Id, space: Space, memory: TypeId, align: u32, initial: Option<Id>) -> Result<Operand> {
        let global = match self.globals.get(&key) {
            Some(&known) => known,
            None => {
                let (name, size) = (self.name_or_number(key)?, self.lowering.types[memory].size);
                let global = GlobalId::new(self.module.globals.len());
                self.module.globals.push(Global::new(name, self.lowering.pos, space, size, align, Vec::new()));
                self.globals.insert(key, global);
                initial.map_or(Ok(()), |initial| self.write_constant(initial, memory, global, 0))?;
                global
            }
        };
        let pointer = Type::Ptr(space);
        Ok(Operand::scalar(pointer, self.lowering.emit(Inst::new(Op::Global(global), pointer, &[]))))
    }

    fn write_constant(&mut self, id: Id, memory: TypeId, global: GlobalId, offset: u32) -> Result<()> {
        let pos = self.lowering.pos;
        self.written_constants += 1;
        Error::check_limit(pos, self.written_constants, limits::MODULE_VALUES, "constants in initial values")?;
        let mut instruction = self.definition(id)?;
        let [ty, _] = instruction.words()?;
        match instruction.opcode {
            Opcode::ConstantNull | Opcode::Undef => return Ok(()),
            Opcode::ConstantComposite | Opcode::SpecConstantComposite => {
                for index in 0..instruction.remaining() as u64 {
                    let member = self.lowering.member(memory, index)?;
                    let (constituent, offset) = (instruction.word()?, offset.saturating_add(member.offset));
                    self.nested(|this| this.write_constant(constituent, member.ty, global, offset))?;
                }
                return Ok(());
            }
            _ => {}
        }
        if let Some((scalar, bits)) = self.scalar_bits(id, ty, &mut instruction)? {
            let bytes = (bits & scalar.mask()).to_le_bytes();
            return self.lowering.initialize(&mut self.module.globals[global], offset, &bytes, pos);
        }
        let value = self.value(id)?;
        let (out, global) = (&mut self.lowering, &mut self.module.globals[global]);
        let value = out.retype(value, memory)?;
        let places = out.types.runs(memory).into_iter();
        let places = places.flat_map(|run| (0..run.count).map(move |n| (run.part, run.offset + n * run.part.bytes())));
        for (index, (scalar, within)) in places.enumerate() {
            let part = Operand::scalar(scalar, out.part(value, index));
            out.initialize_with(global, offset.saturating_add(within), part, pos)?;
        }
        Ok(())
    }
}
