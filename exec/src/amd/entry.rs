//! A kernel as a driver's launcher sees it.

use wavesmith_isa::{CodeObjectVersion, Target};

use super::dispatch::lay_out_arguments;
use super::load::{self, Kernel, Kind};
use crate::{Argument, Launch, Noise, Rejection};

pub struct Entry(Kernel);

impl Entry {
    /// Checks a code object and finds a kernel of it, whose name may be left out if there is only one.
    pub fn find(code_object: &[u8], kernel: Option<&str>) -> Result<Self, Rejection> {
        load::load(code_object, kernel).map(|(_, kernel)| Self(kernel))
    }

    pub fn name(&self) -> &str {
        &self.0.note.name
    }

    pub fn target(&self) -> Target {
        self.0.target
    }

    pub fn version(&self) -> CodeObjectVersion {
        self.0.version
    }

    pub fn shared_parameter_count(&self) -> usize {
        self.0.note.arguments.iter().filter(|argument| matches!(argument.kind, Kind::Shared { .. })).count()
    }

    /// Checks a launch. Gives the bytes of its arguments, and how much shared memory they add to the kernel's own.
    /// `addresses` has one for each argument.
    pub fn pack(
        &self,
        launch: &Launch,
        arguments: &[Argument],
        addresses: &[u64],
    ) -> Result<(Vec<u8>, u32), Rejection> {
        let kernel = &self.0;
        launch.check(kernel.note.group_size, kernel.note.max_group_size)?;
        launch.check_no_offset()?;
        let (bytes, lds_bytes) = lay_out_arguments(kernel, launch, arguments, addresses, &mut Noise::new(launch.seed))?;
        Ok((bytes, lds_bytes - kernel.descriptor.lds_bytes))
    }
}
