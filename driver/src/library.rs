//! A driver library, and the functions that CUDA and HIP have in common.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::Path;

use crate::Error;

/// A module, function, event, stream or context.
pub type Handle = *mut c_void;
/// `CUresult` or `hipError_t`. These numbers mean the same in both.
pub type Status = c_int;
const SUCCESS: Status = 0;
const NO_DEVICE: Status = 100;
/// An illegal address, a timeout, an assertion, the stack, an instruction, alignment, a space, the PC, a trap.
const FAULTS: [Status; 9] = [700, 702, 710, 714, 715, 716, 717, 718, 719];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vendor {
    Cuda,
    Hip,
}

impl Vendor {
    pub fn name(self) -> &'static str {
        if self == Self::Cuda { "CUDA" } else { "HIP" }
    }

    /// HIP's library has its release in its name.
    fn files(self) -> &'static [&'static str] {
        match (self, cfg!(windows)) {
            (Self::Cuda, false) => &["libcuda.so.1"],
            (Self::Cuda, true) => &["nvcuda.dll"],
            (Self::Hip, false) => &["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"],
            (Self::Hip, true) => &["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"],
        }
    }
}

/// A function of the library. It must not outlive that.
#[derive(Clone, Copy)]
pub struct Function<F> {
    pub name: &'static str,
    pub pointer: F,
}

/// Calls a `Function` of a `Library`, and turns its status into a result.
macro_rules! call {
    ($library:expr, $function:expr $(, $argument:expr)*) => {
        $library.check($function.name, ($function.pointer)($($argument),*))
    };
}
pub(crate) use call;

macro_rules! common_functions {
    ($($field:ident = $cuda:literal | $hip:literal ($($parameter:ty),*);)*) => {
        pub struct Functions {
            $(pub $field: Function<unsafe extern "system" fn($($parameter),*) -> Status>,)*
        }

        impl Functions {
            fn find(file: &libloading::Library, vendor: Vendor) -> Result<Self, Error> {
                // SAFETY: each type is the one that both headers declare.
                Ok(unsafe { Self { $($field: find(file, vendor, if vendor == Vendor::Cuda { $cuda } else { $hip })?,)* } })
            }
        }
    };
}

// A device address is an integer in CUDA and a pointer in HIP, both of 64 bits.
common_functions! {
    initialise = "cuInit" | "hipInit" (c_uint);
    version = "cuDriverGetVersion" | "hipRuntimeGetVersion" (*mut c_int);
    device_count = "cuDeviceGetCount" | "hipGetDeviceCount" (*mut c_int);
    load_module = "cuModuleLoadDataEx" | "hipModuleLoadDataEx" (*mut Handle, *const u8, c_uint, *mut c_int, *mut Handle);
    unload_module = "cuModuleUnload" | "hipModuleUnload" (Handle);
    find_kernel = "cuModuleGetFunction" | "hipModuleGetFunction" (*mut Handle, Handle, *const c_char);
    allocate = "cuMemAlloc_v2" | "hipMalloc" (*mut u64, usize);
    free = "cuMemFree_v2" | "hipFree" (u64);
    upload = "cuMemcpyHtoD_v2" | "hipMemcpyHtoD" (u64, *const u8, usize);
    download = "cuMemcpyDtoH_v2" | "hipMemcpyDtoH" (*mut u8, u64, usize);
    launch = "cuLaunchKernel" | "hipModuleLaunchKernel"
        (Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut Handle, *mut Handle);
    synchronise = "cuCtxSynchronize" | "hipDeviceSynchronize" ();
    create_event = "cuEventCreate" | "hipEventCreateWithFlags" (*mut Handle, c_uint);
    destroy_event = "cuEventDestroy_v2" | "hipEventDestroy" (Handle);
    record_event = "cuEventRecord" | "hipEventRecord" (Handle, Handle);
    elapsed_time = "cuEventElapsedTime" | "hipEventElapsedTime" (*mut f32, Handle, Handle);
}

pub struct Library {
    pub vendor: Vendor,
    pub functions: Functions,
    /// Never unloaded, since a driver leaves threads and exit handlers behind.
    file: &'static libloading::Library,
}

impl Library {
    /// Loads and initialises the library at `path`, or else the system's, and checks that it has a device.
    pub fn open(vendor: Vendor, path: Option<&Path>) -> Result<Self, Error> {
        let file = Box::leak(Box::new(load(vendor, path)?));
        let library = Self { vendor, functions: Functions::find(file, vendor)?, file };
        let mut count = 0;
        // SAFETY: the pointer is to a live integer.
        let outcome = unsafe {
            call!(library, library.functions.initialise, 0)
                .and_then(|()| call!(library, library.functions.device_count, &mut count))
        };
        const STUB_LIBRARY: Status = 34;
        const INSUFFICIENT_DRIVER: Status = 35;
        const INVALID_DEVICE: Status = 101;
        let vendor = vendor.name();
        match outcome {
            Ok(()) if count > 0 => Ok(library),
            Ok(()) | Err(Error::Call { status: NO_DEVICE | INVALID_DEVICE, .. }) => Err(Error::NoDevice { vendor }),
            Err(Error::Call { status: STUB_LIBRARY, .. }) => {
                Err(Error::NoDriver { vendor, cause: "the library is only a stub for linking".to_owned() })
            }
            Err(Error::Call { status: INSUFFICIENT_DRIVER, name, .. }) => Err(Error::TooOld { vendor, cause: name }),
            Err(error) => Err(error),
        }
    }

    /// # Safety
    /// `F` must be the function's type.
    pub unsafe fn find<F: Copy>(&self, name: &'static str) -> Result<Function<F>, Error> {
        unsafe { find(self.file, self.vendor, name) }
    }

    /// The major and minor numbers of the release.
    pub fn version(&self) -> Result<(c_int, c_int), Error> {
        let mut number = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { call!(self, self.functions.version, &mut number)? };
        let (major, minor) = if self.vendor == Vendor::Cuda { (1000, 10) } else { (10_000_000, 100_000) };
        Ok((number / major, number % major / minor))
    }

    pub fn check(&self, call: &'static str, status: Status) -> Result<(), Error> {
        let name = || self.status_name(status).unwrap_or_else(|| format!("error {status}"));
        match status {
            SUCCESS => Ok(()),
            _ if FAULTS.contains(&status) => Err(Error::Fault { name: name() }),
            _ => Err(Error::Call { call, status, name: name() }),
        }
    }

    fn status_name(&self, status: Status) -> Option<String> {
        type CudaName = unsafe extern "system" fn(Status, *mut *const c_char) -> Status;
        type HipName = unsafe extern "system" fn(Status) -> *const c_char;
        let mut name = std::ptr::null();
        // SAFETY: the types are the headers', and both functions give a static string or nothing.
        unsafe {
            match self.vendor {
                Vendor::Cuda => _ = (self.find::<CudaName>("cuGetErrorName").ok()?.pointer)(status, &mut name),
                Vendor::Hip => name = (self.find::<HipName>("hipGetErrorName").ok()?.pointer)(status),
            }
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }
}

/// The text in a buffer, up to its first zero.
pub fn text_in(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).trim().to_owned()
}

fn load(vendor: Vendor, path: Option<&Path>) -> Result<libloading::Library, Error> {
    let paths = path.map_or_else(|| vendor.files().iter().map(Path::new).collect(), |path| vec![path]);
    let mut causes = Vec::new();
    for path in paths {
        // SAFETY: loading runs the library's initialisers. It is the vendor's, or the one that the user named.
        match unsafe { libloading::Library::new(path.as_os_str()) } {
            Ok(file) => return Ok(file),
            Err(error) => causes.push(std::error::Error::source(&error).unwrap_or(&error).to_string()),
        }
    }
    Err(Error::NoDriver { vendor: vendor.name(), cause: causes.join("; ") })
}

unsafe fn find<F: Copy>(file: &libloading::Library, vendor: Vendor, name: &'static str) -> Result<Function<F>, Error> {
    let (vendor, cause) = (vendor.name(), format!("the library lacks `{name}`"));
    // SAFETY: the caller vouches for the type.
    match unsafe { file.get::<F>(name) } {
        Ok(symbol) => Ok(Function { name, pointer: *symbol }),
        Err(_) if name.ends_with("Init") => Err(Error::NoDriver { vendor, cause }),
        Err(_) => Err(Error::TooOld { vendor, cause }),
    }
}
