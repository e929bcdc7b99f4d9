//! NVIDIA's driver.

use std::ffi::c_int;
use std::path::Path;
use std::ptr::null_mut;
use std::time::Duration;

use wavesmith_exec::ptx::Entry;
use wavesmith_exec::{Argument, Launch};
use wavesmith_isa::ptx::Target;

use crate::Error;
use crate::launcher::{Launcher, Passed};
use crate::library::{Function, Handle, Library, Status, Vendor, call};

type Device = c_int;
type GetDevice = unsafe extern "system" fn(*mut Device, c_int) -> Status;
type GetAttribute = unsafe extern "system" fn(*mut c_int, c_int, Device) -> Status;
type RetainContext = unsafe extern "system" fn(*mut Handle, Device) -> Status;
type ReleaseContext = unsafe extern "system" fn(Device) -> Status;
type SetContext = unsafe extern "system" fn(Handle) -> Status;
type SetKernelAttribute = unsafe extern "system" fn(Handle, c_int, c_int) -> Status;

const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const COMPUTE_CAPABILITY_MINOR: c_int = 76;
const MAX_DYNAMIC_SHARED_BYTES: c_int = 8;
const UNSUPPORTED_PTX_VERSION: Status = 222;

/// The first device that CUDA shows, for use on the thread that opened it.
pub struct Cuda {
    library: Library,
    device: Device,
    context: Handle,
    /// 90 for sm_90.
    capability: u32,
    release: Function<ReleaseContext>,
}

impl Cuda {
    /// Uses the driver library at `path`, or else the system's.
    pub fn open(path: Option<&Path>) -> Result<Self, Error> {
        let library = Library::open(Vendor::Cuda, path)?;
        let (mut device, mut major, mut minor, mut context) = (0, 0, 0, null_mut());
        // SAFETY: the types are the header's, and the pointers are to live values.
        let release = unsafe {
            let get_device = library.find::<GetDevice>("cuDeviceGet")?;
            let get_attribute = library.find::<GetAttribute>("cuDeviceGetAttribute")?;
            let retain = library.find::<RetainContext>("cuDevicePrimaryCtxRetain")?;
            let release = library.find::<ReleaseContext>("cuDevicePrimaryCtxRelease_v2")?;
            call!(library, get_device, &mut device, 0)?;
            call!(library, get_attribute, &mut major, COMPUTE_CAPABILITY_MAJOR, device)?;
            call!(library, get_attribute, &mut minor, COMPUTE_CAPABILITY_MINOR, device)?;
            call!(library, retain, &mut context, device)?;
            release
        };
        Ok(Self { library, device, context, capability: (10 * major + minor) as u32, release })
    }

    /// The newest target whose PTX the device runs.
    pub fn target(&self) -> Result<Target, Error> {
        let runs = |target: &&Target| target.number <= self.capability && !target.is_specific();
        let target = Target::ALL.iter().rfind(runs).copied();
        target.ok_or_else(|| Error::NoTarget { device: format!("sm_{}", self.capability) })
    }

    /// Runs a kernel of a PTX file, and then times `repeats` more launches from the same inputs.
    /// After an error, the arguments are as they were.
    pub fn run(
        &self,
        text: &str,
        kernel: Option<&str>,
        launch: &Launch,
        arguments: &mut [Argument],
        repeats: u32,
    ) -> Result<Vec<Duration>, Error> {
        let (library, entry) = (&self.library, Entry::find(text, kernel)?);
        if entry.target > self.capability {
            return Err(Error::DeviceTooOld { needed: entry.target, device: self.capability });
        }
        // SAFETY: the types are the header's, and the context is retained.
        let set_attribute = unsafe {
            let set_context = library.find::<SetContext>("cuCtxSetCurrent")?;
            call!(library, set_context, self.context)?;
            library.find::<SetKernelAttribute>("cuFuncSetAttribute")?
        };
        let mut launcher = self.load(text, &entry, launch)?;
        launcher.prepare(&entry.name, arguments)?;
        let mut packed = entry.pack(launch, arguments, &launcher.addresses, None)?;
        let mut pointers: Vec<Handle> = packed.values.iter_mut().map(|value| value.as_mut_ptr().cast()).collect();
        let passed = Passed { shared_bytes: packed.shared_bytes, parameters: Some(&mut pointers), extra: None };
        // SAFETY: the kernel is loaded, and `pack` gave a value of the declared size for each of its parameters.
        unsafe {
            // Without this, all shared memory together is limited to 48 KiB.
            if packed.shared_bytes > 0 {
                call!(library, set_attribute, launcher.kernel, MAX_DYNAMIC_SHARED_BYTES, packed.shared_bytes as c_int)?;
            }
            launcher.run(launch, passed, arguments, repeats)
        }
    }

    fn load(&self, text: &str, entry: &Entry, launch: &Launch) -> Result<Launcher<'_>, Error> {
        let mut launcher = Launcher::new(&self.library);
        let image = [text.trim_start_matches('\u{feff}').as_bytes(), &[0]].concat();
        // SAFETY: the text ends with a zero.
        match unsafe { launcher.load(&image, launch) } {
            Ok(()) => Ok(launcher),
            Err((Error::Call { status: UNSUPPORTED_PTX_VERSION, .. }, _)) => {
                let ((major, minor), (ptx_major, ptx_minor)) = (self.library.version()?, entry.version);
                let cause = format!("CUDA {major}.{minor} does not know PTX {ptx_major}.{ptx_minor}");
                Err(Error::TooOld { vendor: Vendor::Cuda.name(), cause })
            }
            Err(failure) => Err(launcher.refusal(failure)),
        }
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // SAFETY: `open` retained the context once.
        unsafe { (self.release.pointer)(self.device) };
    }
}
