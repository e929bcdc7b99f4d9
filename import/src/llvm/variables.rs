//! Global variables and their initial values.

use rustc_hash::FxHashMap;
use wavesmith_ir::{Emit, Global, GlobalId, GlobalKind, InitialAddress, Inst, Module, Op, Pos, Space, Type};

use super::Unit;
use super::unit::quote;
use crate::error::{Error, Result};
use crate::lower::{Operand, TypeId};

/// HIP's `__managed__` variable `x` is a null pointer, beside a variable `x.managed` with the value. No code names the
/// second, but the runtime sets the first only if it finds both.
pub const MANAGED_SUFFIX: &str = ".managed";

/// All but the initial value.
pub struct Variable {
    pub name: String,
    pub pos: Pos,
    pub declared: Space,
    pub ty: TypeId,
    /// Whether it lacks an initial value.
    pub is_external: bool,
    /// Whether it is `externally_initialized`, or is exported and not constant.
    pub is_set_by_host: bool,
}

impl Unit<'_> {
    /// The variable starts as zeros, with the alignment of one that states none.
    pub fn add_variable(&mut self, variable: Variable) -> Result<GlobalId> {
        let Variable { name, pos, declared, ty, .. } = variable;
        let space = if declared == Space::Generic { Space::Global } else { declared };
        self.lowering.types.check_sized(ty, pos)?;
        let layout = self.lowering.types[ty];
        let (kind, size) = match (space, variable.is_external) {
            (Space::Shared, is_external) if layout.size == 0 || (is_external && self.is_nvptx()) => {
                (GlobalKind::Dynamic, 0)
            }
            (Space::Shared, _) => (GlobalKind::Internal, layout.size),
            (_, true) => {
                return Err(Error::unsupported(pos, format!("the external variable {}", quote(name.as_bytes()))));
            }
            _ if variable.is_set_by_host && self.environment.is_none() => (GlobalKind::Public, layout.size),
            _ => (GlobalKind::Internal, layout.size),
        };
        // LLVM's optimiser counts on up to 16 bytes for such a variable, and says so only at the accesses.
        let align = layout.align.max(size.min(16).next_power_of_two());
        self.module.globals.push(Global { kind, ..Global::new(name, pos, space, size, align, Vec::new()) });
        Ok(GlobalId::new(self.module.globals.len() - 1))
    }

    /// The variable's address, as a pointer into the space that it is declared in.
    pub fn variable_address(&mut self, id: GlobalId, declared: Space) -> Operand {
        let pointer = Type::Ptr(self.module.globals[id].space);
        let address = Operand::scalar(pointer, self.lowering.emit(Inst::new(Op::Global(id), pointer, &[])));
        self.lowering.pointer_as(address, self.layout.pointer(declared))
    }

    /// Call before an initial value other than `undef` and `poison`. For NVIDIA, front ends write zeros where they
    /// mean none.
    pub fn check_initializable(&self, id: GlobalId, pos: Pos) -> Result<()> {
        if self.is_nvptx() { Ok(()) } else { self.refuse_if_shared(id, pos) }
    }

    fn refuse_if_shared(&self, id: GlobalId, pos: Pos) -> Result<()> {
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
        self.refuse_if_shared(id, pos)?;
        self.lowering.initialize_with(&mut self.module.globals[id], offset, value, pos)
    }

    /// Call when all is read. The arrays of dynamic shared memory all start at one address, so they become one.
    pub(super) fn finish_variables(&mut self) {
        let Module { functions, globals } = &mut self.module;
        point_to_managed_values(globals);
        globals.iter_mut().filter(|global| !global.addresses.is_empty()).for_each(|it| it.align = it.align.max(8));
        let is_dynamic: Vec<bool> = globals.iter().map(|global| global.kind == GlobalKind::Dynamic).collect();
        let mut dynamic = (0..globals.len()).filter(|&index| is_dynamic[index]);
        let Some(first) = dynamic.next() else { return };
        for other in dynamic {
            (globals[first].align, globals[other].kind) =
                (globals[first].align.max(globals[other].align), GlobalKind::Internal);
        }
        for inst in functions.iter_mut().flat_map(|function| &mut function.insts) {
            if matches!(inst.op, Op::Global(id) if is_dynamic[id]) {
                inst.op = Op::Global(GlobalId::new(first));
            }
        }
    }

    #[inline]
    pub fn initialize_scalar(&mut self, id: GlobalId, offset: u32, ty: Type, bits: u64, pos: Pos) -> Result<()> {
        self.initialize(id, offset, &bits.to_le_bytes()[..ty.bytes() as usize], pos)
    }

    /// Members come in order, and zeros at the end are left out.
    #[inline]
    pub fn initialize(&mut self, id: GlobalId, offset: u32, bytes: &[u8], pos: Pos) -> Result<()> {
        if bytes.iter().any(|&byte| byte != 0) {
            self.refuse_if_shared(id, pos)?;
        }
        self.lowering.initialize(&mut self.module.globals[id], offset, bytes, pos)
    }
}

/// So they also work where no runtime of HIP's loads them.
fn point_to_managed_values(globals: &mut [Global]) {
    let public = || (0..).map(GlobalId).zip(&*globals).filter(|(_, global)| global.kind == GlobalKind::Public);
    let values: FxHashMap<&str, GlobalId> =
        public().filter_map(|(id, value)| Some((value.name.strip_suffix(MANAGED_SUFFIX)?, id))).collect();
    let null_pointers = public().filter(|(_, global)| global.size == 8 && global.init.is_empty());
    let pairs: Vec<_> = null_pointers.filter_map(|(id, it)| Some((id, *values.get(it.name.as_str())?))).collect();
    for (pointer, target) in pairs {
        globals[pointer.index()].init = vec![0; 8];
        globals[pointer.index()].addresses.push(InitialAddress { offset: 0, target, addend: 0 });
    }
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
