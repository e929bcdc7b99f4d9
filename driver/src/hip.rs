//! AMD's driver.

use std::ffi::c_int;
use std::path::Path;
use std::ptr::without_provenance_mut;
use std::time::Duration;

use wavesmith_exec::amd::Entry;
use wavesmith_exec::{Argument, Launch};
use wavesmith_isa::Target;

use crate::Error;
use crate::launcher::{Launcher, Passed};
use crate::library::{Library, Status, Vendor, call, text_in};

/// `hipDeviceProp_t` as HIP 5 has it. Later releases keep that layout under the function's plain name.
#[repr(C, align(8))]
struct Properties([u8; 792]);
const ARCHITECTURE_NAME: std::ops::Range<usize> = 396..652;
type GetProperties = unsafe extern "system" fn(*mut Properties, c_int) -> Status;

/// The keys in a launch's `extra` list.
const BUFFER_POINTER: usize = 1;
const BUFFER_SIZE: usize = 2;
const END: usize = 3;

/// The first device that HIP shows, which is a thread's current one unless it has chosen another.
pub struct Hip {
    library: Library,
    /// Such as `gfx900:xnack-`.
    architecture: String,
}

impl Hip {
    /// Uses the runtime library at `path`, or else the system's.
    pub fn open(path: Option<&Path>) -> Result<Self, Error> {
        let (library, mut properties) = (Library::open(Vendor::Hip, path)?, Properties([0; _]));
        // SAFETY: the types are the header's, and the pointer is to a live value.
        unsafe {
            let get_properties = library.find::<GetProperties>("hipGetDeviceProperties")?;
            call!(library, get_properties, &mut properties, 0)?;
        }
        Ok(Self { library, architecture: text_in(&properties.0[ARCHITECTURE_NAME]) })
    }

    pub fn target(&self) -> Result<Target, Error> {
        self.architecture.parse().map_err(|_| Error::NoTarget { device: self.architecture.clone() })
    }

    /// Runs a kernel of a code object, and then times `repeats` more launches from the same inputs.
    /// After an error, the arguments are as they were.
    pub fn run(
        &self,
        code_object: &[u8],
        kernel: Option<&str>,
        launch: &Launch,
        arguments: &mut [Argument],
        repeats: u32,
    ) -> Result<Vec<Duration>, Error> {
        self.target()?;
        let entry = Entry::find(code_object, kernel)?;
        self.check(&entry, arguments)?;
        let mut launcher = Launcher::new(&self.library);
        // SAFETY: `Entry::find` has checked the file.
        unsafe { launcher.load(code_object, launch) }.map_err(|failure| launcher.refusal(failure))?;
        launcher.prepare(entry.name(), arguments)?;
        let (mut bytes, shared_bytes) = entry.pack(launch, arguments, &launcher.addresses)?;
        let (mut size, key) = (bytes.len(), without_provenance_mut);
        let mut extra =
            [key(BUFFER_POINTER), bytes.as_mut_ptr().cast(), key(BUFFER_SIZE), (&raw mut size).cast(), key(END)];
        let passed = Passed { shared_bytes, parameters: None, extra: Some(&mut extra) };
        // SAFETY: `pack` laid the bytes out as the kernel's metadata says.
        unsafe { launcher.run(launch, passed, arguments, repeats) }
    }

    fn check(&self, entry: &Entry, arguments: &[Argument]) -> Result<(), Error> {
        // No release reads a code object of a version above its own major number.
        let ((major, minor), version) = (self.library.version()?, entry.version().number());
        if major < version.into() {
            let cause = format!("HIP {major}.{minor} does not know code object version {version}");
            return Err(Error::TooOld { vendor: Vendor::Hip.name(), cause });
        }
        // HIP ignores the value of such an argument and gives it four bytes, so only the last can have more.
        let given = arguments.iter().filter(|argument| matches!(argument, Argument::Shared(_))).count();
        if entry.shared_parameter_count() > given.min(1) { Err(Error::SharedArguments) } else { Ok(()) }
    }
}
