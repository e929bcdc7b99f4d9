//! Modules, their globals, and what a launch must know of a kernel.

use crate::{FuncId, Function, Linkage, Pos, Space, Type};

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
}

impl Module {
    pub fn kernels(&self) -> impl Iterator<Item = FuncId> + '_ {
        (0..self.functions.len()).map(FuncId::new).filter(|&id| self.functions[id].kernel.is_some())
    }

    /// What the module is compiled for: its kernels or, if it has none, its public functions.
    pub fn roots(&self) -> impl Iterator<Item = FuncId> + '_ {
        let has_kernels = self.kernels().next().is_some();
        (0..self.functions.len()).map(FuncId::new).filter(move |&id| {
            if has_kernels {
                self.functions[id].kernel.is_some()
            } else {
                self.functions[id].linkage == Linkage::Public
            }
        })
    }

    /// The declaration of `name`, which is added if it is new. It searches, so keep the answer for further calls.
    pub fn declare(&mut self, name: &str, pos: Pos, params: &[Type], results: &[Type]) -> FuncId {
        let known = self.functions.iter().position(|function| function.is_declaration() && function.name == name);
        FuncId::new(known.unwrap_or_else(|| {
            self.functions.push(Function::declaration(name, pos, params, results));
            self.functions.len() - 1
        }))
    }
}

/// A variable in global, constant or shared memory.
#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub pos: Pos,
    pub space: Space,
    pub size: u32,
    pub align: u32,
    /// The first bytes; the rest are zero. Shared memory has none, and starts open.
    pub init: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// The workgroup size that every launch has, if it is fixed.
    pub group_size: Option<[u32; 3]>,
    /// The most work-items in a workgroup.
    pub max_group_size: u32,
    /// Whether no launch has partial workgroups at the grid's edge.
    pub whole_groups: bool,
    /// The lanes in a wave, if the kernel is right for only one number: 32 or 64.
    pub wave_size: Option<u32>,
}

impl Kernel {
    pub const GROUP_SIZE_LIMIT: u32 = 1024;

    /// The largest size that a workgroup can have along each axis.
    pub fn group_extent(&self) -> [u32; 3] {
        self.group_size.unwrap_or([self.max_group_size; 3])
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    /// For metadata and messages. May be empty.
    pub name: String,
    pub kind: ArgumentKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    /// An integer of 8 bits or more, or a float.
    Scalar,
    /// A pointer to global or constant memory. If `no_alias`, memory that is both reached through it and written
    /// during the launch is reached through no other argument.
    Buffer { no_alias: bool },
    /// A pointer to shared memory, whose size the launch gives.
    Shared { align: u32 },
    /// A vector or struct passed by value. The parameter points to its bytes, in constant memory.
    Bytes { size: u32, align: u32 },
}
