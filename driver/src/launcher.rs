//! One kernel on the device, with its buffers. All is released when the launcher is dropped.

use std::ffi::{CString, c_int};
use std::ptr::{null_mut, without_provenance_mut};
use std::time::Duration;

use wavesmith_exec::{Argument, Launch, Rejection};

use crate::Error;
use crate::library::{Handle, Library, call, text_in};

/// The options of a module's load that ask for its errors.
const ERROR_LOG_BUFFER: c_int = 5;
const ERROR_LOG_SIZE: c_int = 6;
const LOG_BYTES: usize = 4096;
/// The option that leaves a thread no more registers than a workgroup of some size can have.
const THREADS_PER_BLOCK: c_int = 1;
/// Up to this size, a workgroup has room for all the registers that its threads can name.
const ROOMY_GROUP_SIZE: u64 = 256;

/// How a kernel gets its arguments. CUDA takes a list of pointers to them, and HIP a list that describes one buffer.
pub struct Passed<'a> {
    pub shared_bytes: u32,
    pub parameters: Option<&'a mut [Handle]>,
    pub extra: Option<&'a mut [Handle]>,
}

pub struct Launcher<'a> {
    library: &'a Library,
    module: Option<Handle>,
    pub kernel: Handle,
    /// For each argument, its buffer's address or else 0.
    pub addresses: Vec<u64>,
    events: Vec<Handle>,
}

impl<'a> Launcher<'a> {
    pub fn new(library: &'a Library) -> Self {
        Self { library, module: None, kernel: null_mut(), addresses: Vec::new(), events: Vec::new() }
    }

    /// The driver finds the end of the image itself. After an error, also gives its log.
    ///
    /// # Safety
    /// `image` must be a whole ELF file, or text that ends with a zero.
    pub unsafe fn load(&mut self, image: &[u8], launch: &Launch) -> Result<(), (Error, String)> {
        let (library, mut module, mut log) = (self.library, null_mut(), vec![0u8; LOG_BYTES]);
        let mut options = [ERROR_LOG_BUFFER, ERROR_LOG_SIZE, THREADS_PER_BLOCK];
        let (size, count) = (launch.group_size(), if launch.group_size() > ROOMY_GROUP_SIZE { 3 } else { 2 });
        let mut values =
            [log.as_mut_ptr().cast(), without_provenance_mut(LOG_BYTES), without_provenance_mut(size as usize)];
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: both lists have `count` entries or more, and the log has the size that they state.
        unsafe { call!(library, library.functions.load_module, &mut module, image.as_ptr(), count, options, values) }
            .map_err(|error| (error, text_in(&log)))?;
        self.module = Some(module);
        Ok(())
    }

    pub fn refusal(&self, (error, log): (Error, String)) -> Error {
        match error {
            Error::Call { name, .. } => Error::Refused { vendor: self.library.vendor.name(), name, log },
            error => error,
        }
    }

    /// Finds the kernel in the loaded module, and makes room for the buffers.
    pub fn prepare(&mut self, name: &str, arguments: &[Argument]) -> Result<(), Error> {
        let (library, module) = (self.library, self.module.ok_or(Rejection::NoKernel)?);
        let name = CString::new(name).map_err(|_| Rejection::Unsupported("a zero byte in a kernel's name".into()))?;
        // SAFETY: the module is loaded, and the pointers are to live values.
        unsafe { call!(library, library.functions.find_kernel, &mut self.kernel, module, name.as_ptr())? };
        for argument in arguments {
            let mut address = 0;
            if let Argument::Buffer(bytes) = argument {
                // SAFETY: the pointer is to a live integer. The drivers don't allocate zero bytes.
                unsafe { call!(library, library.functions.allocate, &mut address, bytes.len().max(1))? };
            }
            self.addresses.push(address);
        }
        Ok(())
    }

    /// Launches once for the results, and then `repeats` times more from the same inputs. Gives the times of those.
    ///
    /// # Safety
    /// `passed` must point to all that the kernel's parameters need, and `arguments` must be those of `prepare`.
    pub unsafe fn run(
        &mut self,
        launch: &Launch,
        mut passed: Passed,
        arguments: &mut [Argument],
        repeats: u32,
    ) -> Result<Vec<Duration>, Error> {
        let events = [self.create_event()?, self.create_event()?];
        // SAFETY: the caller vouches for `passed`.
        let mut launch_once =
            || self.upload(arguments).and_then(|()| unsafe { self.launch(launch, &mut passed, events) });
        launch_once()?;
        let results = self.download(arguments)?;
        let times = (0..repeats).map(|_| launch_once()).collect::<Result<_, _>>()?;
        arguments.iter_mut().zip(results).for_each(|(argument, result)| *argument = result);
        Ok(times)
    }

    fn create_event(&mut self) -> Result<Handle, Error> {
        let mut event = null_mut();
        // SAFETY: the pointer is to a live handle.
        unsafe { call!(self.library, self.library.functions.create_event, &mut event, 0)? };
        self.events.push(event);
        Ok(event)
    }

    fn upload(&self, arguments: &[Argument]) -> Result<(), Error> {
        arguments.iter().zip(&self.addresses).try_for_each(|(argument, &address)| match argument {
            // SAFETY: the host's bytes are only read, and the device's buffer has their size.
            Argument::Buffer(bytes) if !bytes.is_empty() => unsafe {
                call!(self.library, self.library.functions.upload, address, bytes.as_ptr(), bytes.len())
            },
            _ => Ok(()),
        })
    }

    fn download(&self, arguments: &[Argument]) -> Result<Vec<Argument>, Error> {
        let mut results = arguments.to_vec();
        results.iter_mut().zip(&self.addresses).try_for_each(|(result, &address)| match result {
            // SAFETY: both buffers have this size.
            Argument::Buffer(bytes) if !bytes.is_empty() => unsafe {
                call!(self.library, self.library.functions.download, bytes.as_mut_ptr(), address, bytes.len())
            },
            _ => Ok(()),
        })?;
        Ok(results)
    }

    unsafe fn launch(
        &self,
        launch: &Launch,
        passed: &mut Passed,
        [start, end]: [Handle; 2],
    ) -> Result<Duration, Error> {
        let (library, functions, stream) = (self.library, &self.library.functions, null_mut());
        let ([x, y, z], [width, height, depth], shared) = (launch.grid, launch.block, passed.shared_bytes);
        let pointer = |list: &mut Option<&mut [Handle]>| list.as_mut().map_or(null_mut(), |list| list.as_mut_ptr());
        let (parameters, extra) = (pointer(&mut passed.parameters), pointer(&mut passed.extra));
        let mut milliseconds = 0.0;
        // SAFETY: the handles are this launcher's, and the caller vouches for the lists.
        unsafe {
            call!(library, functions.record_event, start, stream)?;
            call!(
                library,
                functions.launch,
                self.kernel,
                x,
                y,
                z,
                width,
                height,
                depth,
                shared,
                stream,
                parameters,
                extra
            )?;
            call!(library, functions.record_event, end, stream)?;
            call!(library, functions.synchronise)?;
            call!(library, functions.elapsed_time, &mut milliseconds, start, end)?;
        }
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Drop for Launcher<'_> {
    /// After a fault these calls fail too, and the first error is the one to report.
    fn drop(&mut self) {
        let functions = &self.library.functions;
        // SAFETY: each handle and address is this launcher's, and is released once.
        unsafe {
            self.events.iter().for_each(|&event| _ = (functions.destroy_event.pointer)(event));
            self.addresses.iter().filter(|&&address| address != 0).for_each(|&it| _ = (functions.free.pointer)(it));
            self.module.into_iter().for_each(|module| _ = (functions.unload_module.pointer)(module));
        }
    }
}
