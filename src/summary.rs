//! What a launcher and a curious user need to know of a compiled kernel.

use wavesmith_ir as ir;
use wavesmith_isa::{self as isa, Program};
use wavesmith_isel::ptx;

use crate::Code;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelSummary {
    pub name: String,
    /// The name that a driver finds the kernel by. PTX allows fewer names than sources do.
    pub symbol: String,
    pub target: String,
    /// Without AMD's hidden arguments.
    pub arguments: Vec<ArgumentSummary>,
    /// The workgroup size that every launch must have, if it is fixed.
    pub group_size: Option<[u32; 3]>,
    pub max_group_size: u32,
    pub wave_size: u32,
    pub instructions: usize,
    /// Shared memory (LDS) of fixed size, for each workgroup.
    pub shared_bytes: u32,
    /// Private memory (scratch), for each work-item.
    pub private_bytes: u32,
    /// Absent for PTX, where `ptxas` assigns the registers.
    pub registers: Option<Registers>,
    pub occupancy: Option<Occupancy>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgumentSummary {
    /// May be empty.
    pub name: String,
    pub kind: ArgumentKind,
    pub size: u32,
    /// Among the bytes of all the arguments.
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArgumentKind {
    Value,
    Buffer,
    /// A pointer to shared memory, whose size the launch gives.
    Shared,
    /// An image, a sampler or the like, in another compiler's code object.
    Other,
}

impl ArgumentKind {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Value => "value",
            Self::Buffer => "buffer",
            Self::Shared => "shared",
            Self::Other => "other",
        }
    }
}

/// As in a code object's metadata, where the SGPRs include the reserved ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    pub vgprs: u32,
    pub sgprs: u32,
}

/// With the largest workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    pub waves_per_simd: u32,
    /// What the target holds of a kernel that needs nothing.
    pub most_waves: u32,
    /// `vgprs`, `sgprs` or `lds`, if there are fewer waves than that.
    pub limited_by: Option<&'static str>,
}

impl Occupancy {
    /// `sgprs` are the numbered ones.
    pub(crate) fn new(target: &isa::Target, vgprs: u32, sgprs: u32, lds_bytes: u32, group_size: u32) -> Self {
        let waves = |[vgprs, sgprs, lds_bytes]: [u32; 3]| target.waves_per_simd(vgprs, sgprs, lds_bytes, group_size);
        let (waves_per_simd, most_waves) = (waves([vgprs, sgprs, lds_bytes]), waves([0; 3]));
        let alone = [("vgprs", [vgprs, 0, 0]), ("lds", [0, 0, lds_bytes]), ("sgprs", [0, sgprs, 0])];
        let limit = alone.into_iter().find(|&(_, need)| waves(need) == waves_per_simd && waves_per_simd < most_waves);
        Self { waves_per_simd, most_waves, limited_by: limit.map(|(name, _)| name) }
    }
}

impl Code {
    /// In the module's order.
    pub fn kernels(&self) -> Vec<KernelSummary> {
        match self {
            Self::Amd { programs, target, .. } => {
                programs.iter().filter(|it| !it.info.is_function).map(|program| of_amd(program, target)).collect()
            }
            Self::Nvidia { module, target } => module.kernels.iter().map(|kernel| of_ptx(kernel, target)).collect(),
        }
    }
}

fn of_amd(program: &Program, target: &isa::Target) -> KernelSummary {
    let info = &program.info;
    let argument = |argument: &isa::Argument| {
        let kind = match argument.kind {
            isa::ArgumentKind::ByValue => ArgumentKind::Value,
            isa::ArgumentKind::GlobalBuffer | isa::ArgumentKind::ConstantBuffer => ArgumentKind::Buffer,
            isa::ArgumentKind::DynamicShared { .. } => ArgumentKind::Shared,
            isa::ArgumentKind::Hidden(_) => return None,
        };
        Some(ArgumentSummary { name: argument.name.clone(), kind, size: argument.size, offset: argument.offset })
    };
    KernelSummary {
        name: info.name.clone(),
        symbol: info.name.clone(),
        target: target.to_string(),
        arguments: info.arguments.iter().filter_map(argument).collect(),
        group_size: info.group_size,
        max_group_size: info.max_group_size,
        wave_size: target.wave_size,
        instructions: program
            .blocks
            .iter()
            .flat_map(|block| &block.insts)
            .filter(|inst| inst.form != isa::Form::Dual)
            .count(),
        shared_bytes: info.lds_bytes,
        private_bytes: info.scratch_bytes,
        registers: Some(Registers {
            vgprs: info.allotted_vgprs(target),
            sgprs: info.sgprs + target.reserved_sgprs(info.uses_vcc),
        }),
        occupancy: Some(Occupancy::new(
            target,
            info.allotted_vgprs(target),
            info.sgprs,
            info.lds_bytes,
            info.max_group_size,
        )),
    }
}

fn of_ptx(info: &ptx::KernelInfo, target: &isa::ptx::Target) -> KernelSummary {
    let mut end = 0_u32;
    let argument = |(argument, ty): (&ir::Argument, &ir::Type)| {
        let (kind, size, align) = match argument.kind {
            ir::ArgumentKind::Scalar => (ArgumentKind::Value, ty.bytes(), ty.bytes()),
            ir::ArgumentKind::Buffer { .. } => (ArgumentKind::Buffer, ty.bytes(), ty.bytes()),
            ir::ArgumentKind::Shared { .. } => (ArgumentKind::Shared, ty.bytes(), ty.bytes()),
            ir::ArgumentKind::Bytes { size, align } => (ArgumentKind::Value, size, align),
        };
        let offset = end.next_multiple_of(align);
        end = offset + size;
        ArgumentSummary { name: argument.name.clone(), kind, size, offset }
    };
    KernelSummary {
        name: info.name.clone(),
        symbol: info.symbol.clone(),
        target: target.name.to_owned(),
        arguments: info.launch.arguments.iter().zip(&info.parameter_types).map(argument).collect(),
        group_size: info.launch.group_size,
        max_group_size: info.launch.max_group_size,
        wave_size: isa::ptx::Target::WARP_SIZE,
        instructions: info.instructions,
        shared_bytes: info.shared_bytes,
        private_bytes: info.local_bytes,
        registers: None,
        occupancy: None,
    }
}
