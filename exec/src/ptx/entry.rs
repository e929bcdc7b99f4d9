//! A kernel as its launcher sees it, whether that is the emulator or a driver.

use wavesmith_ir::Space;
use wavesmith_isa::ptx::escape_name;

use super::module::Module;
use super::types::StateSpace;
use crate::{Argument, Launch, Parameter, Rejection, choose_kernel};

const LEAST_SHARED_ALIGN: u32 = 16;
/// CUDA's limits along each axis.
const LARGEST_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
const LARGEST_BLOCK: [u32; 3] = [1024, 1024, 64];

#[derive(Clone, Debug)]
pub struct Entry {
    /// As the PTX spells it.
    pub name: String,
    /// The major and minor numbers of the file's `.version`.
    pub version: (u32, u32),
    /// The number in the name of the file's `.target`, such as 90.
    pub target: u32,
    /// The size of each, and where it points if it is marked `.ptr`.
    parameters: Vec<(u32, Option<StateSpace>)>,
    required_size: Option<[u32; 3]>,
    size_limit: u32,
    /// That of the `.extern .shared` array, which each argument in it gets too.
    shared_align: u32,
}

/// What a launch hands to a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packed {
    /// The bytes of each parameter.
    pub values: Vec<Vec<u8>>,
    /// The size of the `.extern .shared` array.
    pub shared_bytes: u32,
}

impl Entry {
    /// Finds a kernel by its name, escaped or not. That may be left out if there is only one.
    pub fn find(text: &str, kernel: Option<&str>) -> Result<Self, Rejection> {
        Self::choose(&Module::parse(text)?, kernel)
    }

    pub(super) fn choose(module: &Module, kernel: Option<&str>) -> Result<Self, Rejection> {
        let spelt = |name: &str| if module.kernels.contains(&name) { name.to_owned() } else { escape_name(name) };
        let name = choose_kernel(module.kernels.iter().map(|name| (name, *name)), kernel.map(spelt).as_deref())?;
        let function = &module.functions[name];
        let dynamic = module.variables.values().filter(|it| it.is_extern && it.space == StateSpace::Shared);
        Ok(Self {
            shared_align: dynamic.map(|it| it.align).fold(LEAST_SHARED_ALIGN, u32::max),
            name: name.to_string(),
            version: module.version,
            target: module.target,
            parameters: function.parameters.iter().map(|it| (it.size.unwrap_or(0), it.pointee)).collect(),
            required_size: function.required_size,
            size_limit: function.largest_size.map_or(u32::MAX, |size| size.into_iter().fold(1, u32::saturating_mul)),
        })
    }

    /// Checks a launch and lays out its arguments. `addresses` has one for each argument.
    ///
    /// Shared memory is passed as an offset into the `.extern .shared` array. A parameter marked `.ptr .shared`
    /// takes an address instead, so it is refused unless the array's address, `shared_base`, is known.
    pub fn pack(
        &self,
        launch: &Launch,
        arguments: &[Argument],
        addresses: &[u64],
        shared_base: Option<u64>,
    ) -> Result<Packed, Rejection> {
        self.check(launch, arguments)?;
        let (mut values, mut end) = (Vec::new(), u64::from(launch.shared_bytes));
        for ((&(size, pointee), argument), &address) in self.parameters.iter().zip(arguments).zip(addresses) {
            let word = match *argument {
                Argument::Bytes(ref bytes) => {
                    values.push(bytes.clone());
                    continue;
                }
                Argument::Shared(bytes) => {
                    let base = if pointee.is_some() { shared_base.ok_or(Rejection::SharedPointer)? } else { 0 };
                    let offset = end.next_multiple_of(self.shared_align.into());
                    end = offset + u64::from(bytes);
                    base + offset
                }
                Argument::Null if size == 4 && pointee.is_none() => Space::Shared.null(),
                Argument::Null | Argument::Buffer(_) => address,
            };
            values.push(word.to_le_bytes()[..size as usize].to_vec());
        }
        Ok(Packed { values, shared_bytes: Rejection::within("shared memory", end, Launch::SHARED_LIMIT)? })
    }

    fn check(&self, launch: &Launch, arguments: &[Argument]) -> Result<(), Rejection> {
        launch.check(self.required_size, self.size_limit)?;
        launch.check_no_offset()?;
        for (what, given, limits) in [("grid", launch.grid, LARGEST_GRID), ("workgroup", launch.block, LARGEST_BLOCK)] {
            if given.iter().zip(&limits).any(|(size, limit)| size > limit) {
                return Err(Rejection::AxisTooLong { what, given, limits });
            }
        }
        // PTX need not tell a pointer from an integer of its size, so there the argument decides.
        let parameter = |(index, &(size, pointee)): (usize, &_)| match (size, pointee, arguments.get(index)) {
            (4 | 8, Some(StateSpace::Shared), _) | (4, None, Some(Argument::Shared(_) | Argument::Null)) => {
                Parameter::Shared
            }
            (8, Some(_), _) | (8, None, Some(Argument::Buffer(_) | Argument::Null)) => Parameter::Buffer,
            _ => Parameter::Bytes(size),
        };
        Parameter::check(self.parameters.iter().enumerate().map(parameter), arguments)
    }
}
