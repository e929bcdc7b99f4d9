//! What the two outputs share: the checks, the encoded code and the places of the variables.

use wavesmith_isa::{ArgumentKind, CodeObjectVersion, Data, DataAddress, Hidden, KernelInfo, Program, Target};

use crate::code::Code;
use crate::descriptor;
use crate::{Error, KernelError};

pub(crate) const PAGE_BYTES: usize = 4096;
const MAX_DATA_BYTES: u64 = 1 << 30;

/// The size and alignment of `.rodata` or `.data`.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub size: usize,
    pub align: usize,
}

pub(crate) struct Module {
    pub code: Code,
    /// `NAME.kd` for each kernel.
    pub descriptor_names: Vec<String>,
    /// `.rodata`, which starts with the descriptors, and `.data`: indexed by `Data::writable`.
    pub extents: [Extent; 2],
    /// Where each variable starts in its section.
    pub data_offsets: Vec<usize>,
}

impl Module {
    pub fn new(
        programs: &[Program],
        data: &[Data],
        target: &Target,
        version: CodeObjectVersion,
    ) -> Result<Self, Error> {
        let mut code = Code::with_room_for(programs);
        for program in programs {
            let result = check_kernel(&program.info, target, version);
            result
                .and_then(|()| code.append(program, data.len(), target))
                .map_err(|cause| cause.within(&program.info.name))?;
        }
        code.finish(target);
        let kernels = programs.iter().take_while(|program| !program.info.is_function);
        let descriptor_names: Vec<_> = kernels.map(|program| [&program.info.name, ".kd"].concat()).collect();
        if let Some(late) = programs[descriptor_names.len()..].iter().find(|program| !program.info.is_function) {
            return Err(KernelError::AfterFunction.within(&late.info.name));
        }
        let descriptors = Extent { size: descriptor_names.len() * descriptor::BYTES, align: descriptor::BYTES };
        let extents = [descriptors, Extent { size: 0, align: 1 }];
        let mut module = Self { code, descriptor_names, extents, data_offsets: Vec::new() };
        module.place(data)?;
        module.check_names(programs, data)?;
        Ok(module)
    }

    /// The bytes of `.rodata` and `.data`. `entry` gives the distance to a place in the code from one in `.rodata`.
    pub fn contents(
        &self,
        programs: &[Program],
        data: &[Data],
        (target, version): (&Target, CodeObjectVersion),
        entry: impl Fn(usize, usize) -> u64,
    ) -> [Vec<u8>; 2] {
        let mut contents = self.extents.map(|extent| vec![0; extent.size]);
        for (number, (program, code)) in
            programs.iter().zip(&self.code.kernels).take(self.descriptor_names.len()).enumerate()
        {
            let offset = number * descriptor::BYTES;
            let descriptor = descriptor::encode(&program.info, target, version, entry(code.start, offset), code.len());
            contents[0][offset..][..descriptor::BYTES].copy_from_slice(&descriptor);
        }
        for (variable, &offset) in data.iter().zip(&self.data_offsets) {
            contents[usize::from(variable.writable)][offset..][..variable.init.len()].copy_from_slice(&variable.init);
        }
        contents
    }

    fn place(&mut self, data: &[Data]) -> Result<(), Error> {
        if data.iter().map(|variable| u64::from(variable.size)).sum::<u64>() > MAX_DATA_BYTES {
            return Err(Error::TooMuchData);
        }
        for variable in data {
            let (size, align) = (variable.size as usize, variable.align as usize);
            let is_valid = |address: &DataAddress| {
                variable.writable
                    && address.offset as usize + 8 <= variable.init.len()
                    && (address.target as usize) < data.len()
            };
            let are_in_order =
                variable.addresses.is_sorted_by(|first, next| first.offset.saturating_add(8) <= next.offset);
            let has_valid_addresses = are_in_order && variable.addresses.iter().all(is_valid);
            if !align.is_power_of_two() || align > PAGE_BYTES || variable.init.len() > size || !has_valid_addresses {
                return Err(Error::Variable { name: variable.name.clone() });
            }
            let extent = &mut self.extents[usize::from(variable.writable)];
            let offset = extent.size.next_multiple_of(align);
            *extent = Extent { size: offset + size, align: extent.align.max(align) };
            self.data_offsets.push(offset);
        }
        Ok(())
    }

    fn check_names(&self, programs: &[Program], data: &[Data]) -> Result<(), Error> {
        let kernels = programs.iter().map(|program| &program.info.name).chain(&self.descriptor_names);
        let variables = data.iter().map(|variable| &variable.name).filter(|name| is_exportable(name));
        let mut names: Vec<&String> = kernels.chain(variables).collect();
        names.sort_unstable();
        match names.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(Error::DuplicateSymbol { name: pair[0].clone() }),
            None => Ok(()),
        }
    }
}

/// Whether a name survives an assembler and a linker. They keep names that start with a dot for themselves, take
/// `@` for the start of a version, and garble escapes. A variable with any other name gets no symbol.
pub(crate) fn is_exportable(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('.')
        && !name.bytes().any(|byte| b"@\"\\".contains(&byte) || byte.is_ascii_control())
}

fn check_kernel(info: &KernelInfo, target: &Target, version: CodeObjectVersion) -> Result<(), KernelError> {
    if info.name.is_empty() || info.name.contains('\0') {
        return Err(KernelError::Name);
    }
    let limits = [
        ("VGPRs", info.vgprs, target.max_vgprs()),
        ("SGPRs", info.sgprs, target.max_sgprs()),
        ("bytes of shared memory", info.lds_bytes, target.max_lds_bytes()),
        ("bytes of private memory for each work-item", info.scratch_bytes, target.max_scratch_bytes()),
        ("work-items in a group", info.max_group_size, target.max_group_size()),
    ];
    if let Some(&(what, needed, limit)) = limits.iter().find(|(_, needed, limit)| needed > limit) {
        return Err(KernelError::Limit { what, needed, limit });
    }
    let exists = |kind| match kind {
        ArgumentKind::Hidden(Hidden::GlobalOffset(axis)) => axis < 3,
        ArgumentKind::Hidden(_) if version == CodeObjectVersion::V4 => false,
        ArgumentKind::Hidden(Hidden::BlockCount(axis) | Hidden::GroupSize(axis) | Hidden::Remainder(axis)) => axis < 3,
        _ => true,
    };
    if info.arguments.iter().all(|argument| exists(argument.kind)) { Ok(()) } else { Err(KernelError::HiddenArgument) }
}
