//! Global variables and their initial values.

use wavesmith_ir::{Emit, Global, GlobalId, Inst, Op, Pos, Space, Type};

use super::Unit;
use super::unit::quote;
use crate::error::{Error, Result};
use crate::limits;
use crate::lower::{Operand, TypeId};

/// All but the initial value.
pub struct Variable {
    pub name: String,
    pub pos: Pos,
    pub declared: Space,
    pub ty: TypeId,
    /// Whether it lacks an initial value.
    pub is_external: bool,
    pub is_externally_initialized: bool,
}

impl Unit<'_> {
    /// The variable starts as zeros, with the alignment of its type.
    pub fn add_variable(&mut self, variable: Variable) -> Result<GlobalId> {
        let Variable { name, pos, declared, ty, .. } = variable;
        if variable.is_external {
            return Err(Error::unsupported(pos, format!("the external variable {}", quote(name.as_bytes()))));
        }
        if variable.is_externally_initialized {
            return Err(Error::unsupported(pos, "a variable marked `externally_initialized`"));
        }
        let space = if declared == Space::Generic { Space::Global } else { declared };
        let layout = self.lowering.types[ty];
        self.module.globals.push(Global { name, pos, space, size: layout.size, align: layout.align, init: Vec::new() });
        Ok(GlobalId::new(self.module.globals.len() - 1))
    }

    /// The variable's address, as a pointer into the space that it is declared in.
    pub fn variable_address(&mut self, id: GlobalId, declared: Space) -> Operand {
        let pointer = Type::Ptr(self.module.globals[id].space);
        let address = Operand::scalar(pointer, self.lowering.emit(Inst::new(Op::Global(id), pointer, &[])));
        self.lowering.pointer_as(address, self.dialect.pointer(declared))
    }

    /// Call before an initial value other than `undef` and `poison`.
    pub fn check_initializable(&self, id: GlobalId, pos: Pos) -> Result<()> {
        match self.module.globals[id].space {
            Space::Shared => Err(Error::unsupported(pos, "an initial value for shared memory")),
            _ => Ok(()),
        }
    }

    /// Call before the members of a vector, array or struct in an initial value.
    pub fn check_initial_members(&self, ty: TypeId, pos: Pos) -> Result<()> {
        if ty != TypeId::BOOL && self.lowering.types[ty].part == Type::I1 {
            return Err(Error::unsupported(pos, "a vector of `i1` in a variable's initial value"));
        }
        self.lowering.types.check_packed(ty, pos)
    }

    /// Writes an address, or the value of a constant expression, into an initial value.
    pub fn initialize_with(&mut self, id: GlobalId, offset: u32, value: Operand, pos: Pos) -> Result<()> {
        match self.lowering.constant_of(value) {
            Some(bits) => self.initialize_scalar(id, offset, self.lowering.types[value.ty].part, bits, pos),
            None => Err(Error::unsupported(pos, "an address or expression in a variable's initial value")),
        }
    }

    #[inline]
    pub fn initialize_scalar(&mut self, id: GlobalId, offset: u32, ty: Type, bits: u64, pos: Pos) -> Result<()> {
        self.initialize(id, offset, &bits.to_le_bytes()[..ty.bytes() as usize], pos)
    }

    /// Members come in order, and zeros at the end are left out.
    #[inline]
    pub fn initialize(&mut self, id: GlobalId, offset: u32, bytes: &[u8], pos: Pos) -> Result<()> {
        let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else { return Ok(()) };
        let init = &mut self.module.globals[id].init;
        self.initialized_bytes += (offset as usize + last + 1).saturating_sub(init.len()) as u64;
        let what = "bytes of initial values in one module";
        Error::check_limit(pos, self.initialized_bytes, limits::INITIALIZED_BYTES, what)?;
        init.resize(offset as usize, 0);
        init.extend_from_slice(&bytes[..=last]);
        Ok(())
    }
}

#[cold]
pub fn function_pointer(name: &[u8], pos: Pos) -> Error {
    Error::unsupported(pos, format!("a pointer to the function {}", quote(name)))
}

/// Call for each variable, even those that nothing reaches.
pub fn check_variable_name(name: &[u8], pos: Pos) -> Result<()> {
    match name {
        b"llvm.global_ctors" | b"llvm.global_dtors" => {
            Err(Error::unsupported(pos, format!("the list of functions {}", quote(name))))
        }
        _ => Ok(()),
    }
}
