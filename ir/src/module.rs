//! Modules, their globals, and what a launch must know of a kernel.

use crate::{FuncId, Function, GlobalId, Linkage, Pos, Space, Type};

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
    /// These replace bytes of `init`, in the order of their offsets.
    pub addresses: Vec<InitialAddress>,
    pub kind: GlobalKind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GlobalKind {
    #[default]
    Internal,
    /// In device memory. The host can find it by name, and change it between launches.
    Public,
    /// In shared memory, with the size that the launch gives. A module has at most one.
    Dynamic,
}

/// Eight aligned bytes of an initial value that point into a variable in device memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InitialAddress {
    pub offset: u32,
    pub target: GlobalId,
    pub addend: i32,
}

impl Global {
    /// An internal variable whose initial value holds no address.
    pub fn new(name: String, pos: Pos, space: Space, size: u32, align: u32, init: Vec<u8>) -> Self {
        Self { name, pos, space, size, align, init, addresses: Vec::new(), kind: GlobalKind::Internal }
    }

    /// The variables that must exist: those that are `used`, the public ones, and all whose addresses these hold.
    /// Each comes after those that it points to, unless they point back.
    pub fn needed(globals: &[Self], used: impl Fn(GlobalId) -> bool) -> Vec<GlobalId> {
        let (mut order, mut path, mut is_seen) = (Vec::new(), Vec::new(), vec![false; globals.len()]);
        for root in (0..globals.len()).map(GlobalId::new) {
            if (used(root) || globals[root.index()].kind == GlobalKind::Public) && !is_seen[root.index()] {
                is_seen[root.index()] = true;
                path.push((root, globals[root.index()].addresses.iter()));
            }
            while let Some((id, addresses)) = path.last_mut() {
                match addresses.find(|address| !std::mem::replace(&mut is_seen[address.target.index()], true)) {
                    Some(next) => path.push((next.target, globals[next.target.index()].addresses.iter())),
                    None => {
                        order.push(*id);
                        path.pop();
                    }
                }
            }
        }
        order
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// The workgroup size that every launch has, if it is fixed.
    pub group_size: Option<[u32; 3]>,
    /// The most work-items in a workgroup.
    pub max_group_size: u32,
    /// Whether the source itself gives the largest limit. NVIDIA's assembler heeds only a limit that is given.
    pub states_largest_size: bool,
    /// Whether no launch has partial workgroups at the grid's edge.
    pub whole_groups: bool,
    /// The lanes in a wave, if the kernel is right for only one number: 32 or 64.
    pub wave_size: Option<u32>,
}

impl Kernel {
    pub const GROUP_SIZE_LIMIT: u32 = 1024;

    /// With the limits that `.ir` text has by default.
    pub fn new(arguments: Vec<Argument>, group_size: Option<[u32; 3]>) -> Self {
        let max_group_size = Self::default_max_group_size(group_size);
        Self { arguments, group_size, max_group_size, states_largest_size: false, whole_groups: true, wave_size: None }
    }

    pub(crate) fn default_max_group_size(group_size: Option<[u32; 3]>) -> u32 {
        group_size.map_or(Self::GROUP_SIZE_LIMIT, |size| size.into_iter().fold(1, u32::saturating_mul))
    }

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
