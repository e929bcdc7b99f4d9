//! The C library. `docs/libraries.md` is its manual, and cbindgen makes `include/wavesmith.h` from this file.

use std::cell::OnceCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::{ptr, slice};

use compiler::cli::{self, EmbeddedCompiler, Failure, Output};

/// The numbers are the command's exit statuses.
#[repr(C)]
pub enum Status {
    WavesmithOk = 0,
    /// The source was rejected.
    WavesmithRejected = 1,
    /// An option is wrong, or a pointer is null that may not be.
    WavesmithUsage = 2,
    /// A fault in wavesmith itself. The compiler may still be used.
    WavesmithInternal = 101,
}

/// Holds the result of its last compile, and memory that the next one reuses. One thread may use it at a time.
#[derive(Default)]
pub struct Compiler {
    compiler: EmbeddedCompiler,
    /// Its bytes end with an added zero.
    output: Option<Output>,
    log: CString,
    kernels: OnceCell<CString>,
    plan: OnceCell<CString>,
}

impl Compiler {
    fn compile<'a>(
        &mut self,
        name: &str,
        source: &[u8],
        options: impl Iterator<Item = &'a CStr> + Clone,
    ) -> Result<Output, Failure> {
        if options.clone().any(|option| option.to_str().is_err()) {
            return Err(Failure::usage("options are UTF-8"));
        }
        // Freed now, their memory serves this compile. The last bytes stay, since they may be its source.
        self.output.iter_mut().for_each(|output| output.codes.clear());
        self.compiler.compile(name, source, options.flat_map(CStr::to_str))
    }

    fn keep(&mut self, outcome: Result<Output, Failure>) -> Status {
        (self.kernels, self.plan) = Default::default();
        match outcome {
            Ok(mut output) => {
                self.log = c_string(&output.log());
                output.bytes.push(0);
                self.output = Some(output);
                Status::WavesmithOk
            }
            Err(failure) => {
                (self.log, self.output) = (c_string(&format!("{failure}\n")), None);
                match failure.status {
                    cli::Status::Usage => Status::WavesmithUsage,
                    cli::Status::Internal => Status::WavesmithInternal,
                    cli::Status::Rejected | cli::Status::Fault => Status::WavesmithRejected,
                }
            }
        }
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// The library's version, such as "1.2.3".
#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Never gives null.
#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_create() -> *mut Compiler {
    Box::into_raw(Box::default())
}

/// Compiles `size` bytes of `source`. The options are the command's, such as "--gfx900" or "-O0".
///
/// Messages call the source `name`, which may be null. The language is that of "-x", or else of the name's extension,
/// or else the one that the contents show. What earlier calls gave for this compiler becomes invalid.
///
/// # Safety
///
/// `compiler` is from `wavesmith_create`. `name` and the `option_count` options end with a zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_compile(
    compiler: *mut Compiler,
    name: *const c_char,
    source: *const c_void,
    size: usize,
    option_count: usize,
    options: *const *const c_char,
) -> Status {
    // SAFETY: the caller's promise, here and below.
    let Some(compiler) = (unsafe { compiler.as_mut() }) else { return Status::WavesmithUsage };
    let name = if name.is_null() { c"<source>" } else { unsafe { CStr::from_ptr(name) } }.to_string_lossy();
    let outcome =
        Failure::catch(&name, || match unsafe { (items(source.cast(), size), items(options, option_count)) } {
            (Some(source), Some(options)) if !options.contains(&ptr::null()) => {
                compiler.compile(&name, source, options.iter().map(|&option| unsafe { CStr::from_ptr(option) }))
            }
            _ => Err(Failure::usage("the source or an option is null")),
        });
    compiler.keep(outcome)
}

/// C passes null for an empty array.
unsafe fn items<'a, T>(start: *const T, count: usize) -> Option<&'a [T]> {
    match count {
        0 => Some(&[]),
        // SAFETY: the caller's promise.
        _ => (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start, count) }),
    }
}

/// The output of the last compile, or null if it failed. `size`, unless it is null, gets the number of bytes.
/// A zero follows them, so PTX and assembly are C strings.
///
/// # Safety
///
/// `compiler` is from `wavesmith_create`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_code(compiler: *const Compiler, size: *mut usize) -> *const c_void {
    // SAFETY: the caller's promise.
    let (compiler, size) = unsafe { (compiler.as_ref(), size.as_mut()) };
    let bytes = compiler.and_then(|compiler| compiler.output.as_ref()).map(|output| &output.bytes);
    if let Some(size) = size {
        *size = bytes.map_or(0, |bytes| bytes.len() - 1);
    }
    bytes.map_or(ptr::null(), |bytes| bytes.as_ptr().cast())
}

/// The error of the last compile, or its remarks, or an empty string.
///
/// # Safety
///
/// `compiler` is from `wavesmith_create`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_log(compiler: *const Compiler) -> *const c_char {
    // SAFETY: the caller's promise.
    unsafe { compiler.as_ref() }.map_or(c"", |compiler| &compiler.log).as_ptr()
}

/// The kernels of the last compile, with their arguments and resources, as a JSON array.
///
/// # Safety
///
/// `compiler` is from `wavesmith_create`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_kernels(compiler: *const Compiler) -> *const c_char {
    // SAFETY: the caller's promise.
    match unsafe { compiler.as_ref() } {
        Some(Compiler { output: Some(output), kernels, .. }) => {
            kernels.get_or_init(|| c_string(&output.kernels_json()))
        }
        _ => c"[]",
    }
    .as_ptr()
}

/// After a compile of HLO or StableHLO, the launches and buffers as JSON. Otherwise null.
///
/// # Safety
///
/// `compiler` is from `wavesmith_create`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_plan(compiler: *const Compiler) -> *const c_char {
    // SAFETY: the caller's promise.
    match unsafe { compiler.as_ref() } {
        Some(Compiler { output: Some(Output { plan: Some(plan), .. }), plan: text, .. }) => {
            text.get_or_init(|| c_string(&plan.to_json())).as_ptr()
        }
        _ => ptr::null(),
    }
}

/// Frees a compiler and all that it gave. Null is allowed.
///
/// # Safety
///
/// `compiler` is from `wavesmith_create`, and isn't used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_destroy(compiler: *mut Compiler) {
    if !compiler.is_null() {
        // SAFETY: the caller's promise.
        drop(unsafe { Box::from_raw(compiler) });
    }
}
