//! A library that stands in for both CUDA's driver and HIP's runtime. It aborts on any misuse of their interfaces,
//! and hands each launch to wavesmith's emulator. Build it with `rustc --edition 2024 --crate-type cdylib`.
//!
//! | Variable | Meaning |
//! | --- | --- |
//! | `MOCK_WAVESMITH` | The binary that emulates |
//! | `MOCK_DEVICE` | Such as `sm_90` or `gfx900:xnack-`; empty for no device |
//! | `MOCK_VERSION` | The release, as the driver numbers it |
//! | `MOCK_PTX_VERSION` | The newest PTX that it knows, if not all |
//! | `MOCK_LAYOUT` | For HIP, each argument as `OFFSET:SIZE` or `OFFSET:shared`, with commas between |

#![allow(non_snake_case, clippy::missing_safety_doc)]

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::process::Command;
use std::sync::{Mutex, MutexGuard};
use std::{env, fs, slice};

const MODULE: usize = 0x100;
const KERNEL: usize = 0x200;
const CONTEXT: usize = 0x300;
const DEVICE: i32 = 7;
const MILLISECONDS_PER_LAUNCH: f32 = 0.25;

struct State {
    is_initialised: bool,
    has_context: bool,
    image: Vec<u8>,
    kernel: String,
    shared_limit: u32,
    /// The largest workgroup that the module's registers leave room for, if it took as many as it could.
    most_threads: u32,
    buffers: BTreeMap<u64, Vec<u8>>,
    /// The count of launches when each was recorded.
    events: BTreeMap<usize, Option<u32>>,
    launches: u32,
    /// What the next wait reports.
    fault: i32,
}

static STATE: Mutex<State> = Mutex::new(State {
    is_initialised: false,
    has_context: false,
    image: Vec::new(),
    kernel: String::new(),
    shared_limit: 0,
    most_threads: u32::MAX,
    buffers: BTreeMap::new(),
    events: BTreeMap::new(),
    launches: 0,
    fault: 0,
});

fn initialised() -> MutexGuard<'static, State> {
    let state = STATE.lock().unwrap();
    assert!(state.is_initialised, "a call before the initialisation");
    state
}

fn in_context() -> MutexGuard<'static, State> {
    let state = initialised();
    assert!(state.has_context, "a call with no current context");
    state
}

fn setting(name: &str) -> String {
    env::var(format!("MOCK_{name}")).unwrap_or_default()
}

fn is_cuda() -> bool {
    setting("DEVICE").starts_with("sm_")
}

/// Each function gives success unless it returns early.
macro_rules! export {
    ($(fn [$($name:ident),+] $parameters:tt $body:block)*) => {$($(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        pub unsafe extern "system" fn $name $parameters -> i32 {
            unsafe { $body };
            0
        }
    )+)*};
}

export! {
    fn [cuInit, hipInit](flags: u32) {
        assert_eq!(flags, 0);
        if setting("DEVICE").is_empty() {
            return 100;
        }
        let mut state = STATE.lock().unwrap();
        (state.is_initialised, state.has_context) = (true, !is_cuda());
    }
    fn [cuDriverGetVersion, hipRuntimeGetVersion](version: *mut i32) {
        *version = setting("VERSION").parse().unwrap();
    }
    fn [cuDeviceGetCount, hipGetDeviceCount](count: *mut i32) {
        *count = initialised().is_initialised.into();
    }
    fn [cuDeviceGet](device: *mut i32, ordinal: i32) {
        assert!(initialised().is_initialised && ordinal == 0);
        *device = DEVICE;
    }
    fn [cuDeviceGetAttribute](value: *mut i32, attribute: i32, device: i32) {
        assert_eq!(device, DEVICE);
        let capability: i32 = setting("DEVICE")[3..].parse().unwrap();
        *value = [capability / 10, capability % 10][attribute as usize - 75];
    }
    fn [hipGetDeviceProperties](properties: *mut [u8; 792], device: i32) {
        assert_eq!(device, 0);
        let (properties, name) = (&mut *properties, setting("DEVICE") + "\0");
        properties.fill(b'?');
        properties[396..][..name.len()].copy_from_slice(name.as_bytes());
    }
    fn [cuDevicePrimaryCtxRetain](context: *mut usize, device: i32) {
        assert_eq!(device, DEVICE);
        *context = CONTEXT;
    }
    fn [cuDevicePrimaryCtxRelease_v2](device: i32) {
        assert!(device == DEVICE && initialised().image.is_empty(), "a module is left");
    }
    fn [cuCtxSetCurrent](context: usize) {
        initialised().has_context = context == CONTEXT;
    }
    fn [cuGetErrorName](status: i32, name: *mut *const c_char) {
        *name = hipGetErrorName(status);
    }

    fn [cuModuleLoadDataEx](
        module: *mut usize, image: *const c_char, count: u32, options: *const [i32; 3], values: *const [usize; 3]
    ) {
        assert_eq!(slice::from_raw_parts(options.cast::<i32>(), count as usize), &[5, 6, 1][..count.max(2) as usize]);
        in_context().most_threads = if count == 3 { (*values)[2] as u32 } else { 256 };
        let (text, newest) = (CStr::from_ptr(image).to_str().unwrap(), setting("PTX_VERSION"));
        if !newest.is_empty() && text.split_once(".version ").unwrap().1[..3] > newest[..] {
            return 222;
        }
        if text.contains("nonsense") {
            let log = slice::from_raw_parts_mut((*values)[0] as *mut u8, (*values)[1]);
            log[..14].copy_from_slice(b"bad nonsense\n\0");
            return 218;
        }
        (in_context().image, *module) = (text.into(), MODULE);
    }
    fn [hipModuleLoadDataEx](module: *mut usize, image: *const u8, _count: u32, _options: usize, _values: usize) {
        // The table of sections comes last.
        let table = image.add(0x28).cast::<usize>().read_unaligned();
        let size = table + 64 * usize::from(image.add(0x3c).cast::<u16>().read_unaligned());
        (in_context().image, *module) = (slice::from_raw_parts(image, size).into(), MODULE);
    }
    fn [cuModuleUnload, hipModuleUnload](module: usize) {
        let mut state = in_context();
        assert!(module == MODULE && state.buffers.is_empty() && state.events.is_empty(), "something is left");
        state.image.clear();
    }
    fn [cuModuleGetFunction, hipModuleGetFunction](kernel: *mut usize, module: usize, name: *const c_char) {
        assert_eq!(module, MODULE);
        (in_context().kernel, *kernel) = (CStr::from_ptr(name).to_str().unwrap().into(), KERNEL);
    }
    fn [cuFuncSetAttribute](kernel: usize, attribute: i32, value: i32) {
        assert_eq!((kernel, attribute), (KERNEL, 8));
        in_context().shared_limit = value as u32;
    }

    fn [cuMemAlloc_v2, hipMalloc](address: *mut u64, size: usize) {
        assert!(size > 0);
        let mut state = in_context();
        *address = 0x7e57_0000_0000 + ((state.buffers.len() as u64) << 32);
        state.buffers.insert(*address, vec![0xa5; size]);
    }
    fn [cuMemFree_v2, hipFree](address: u64) {
        in_context().buffers.remove(&address).unwrap();
    }
    fn [cuMemcpyHtoD_v2, hipMemcpyHtoD](address: u64, host: *const u8, size: usize) {
        in_context().buffers.get_mut(&address).unwrap()[..size].copy_from_slice(slice::from_raw_parts(host, size));
    }
    fn [cuMemcpyDtoH_v2, hipMemcpyDtoH](host: *mut u8, address: u64, size: usize) {
        slice::from_raw_parts_mut(host, size).copy_from_slice(&in_context().buffers[&address][..size]);
    }

    fn [cuLaunchKernel, hipModuleLaunchKernel](
        kernel: usize, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, shared: u32, stream: usize,
        parameters: *const *const u8, extra: *const [usize; 5]
    ) {
        assert_eq!((kernel, stream, parameters.is_null(), extra.is_null()), (KERNEL, 0, !is_cuda(), is_cuda()));
        let mut state = in_context();
        if width * height * depth > state.most_threads {
            return 701;
        }
        let values = if is_cuda() { cuda_values(&state, parameters, shared) } else { hip_values(*extra) };
        state.emulate([format!("{x},{y},{z}"), format!("{width},{height},{depth}")], values, shared);
    }
    fn [cuCtxSynchronize, hipDeviceSynchronize]() {
        if let fault @ 1.. = in_context().fault {
            return fault;
        }
    }
    fn [cuEventCreate, hipEventCreateWithFlags](event: *mut usize, flags: u32) {
        assert_eq!(flags, 0);
        let mut state = in_context();
        *event = state.events.len() + 1;
        state.events.insert(*event, None);
    }
    fn [cuEventDestroy_v2, hipEventDestroy](event: usize) {
        in_context().events.remove(&event).unwrap();
    }
    fn [cuEventRecord, hipEventRecord](event: usize, stream: usize) {
        let state = &mut *in_context();
        assert!(stream == 0 && state.events.insert(event, Some(state.launches)).is_some());
    }
    fn [cuEventElapsedTime, hipEventElapsedTime](milliseconds: *mut f32, start: usize, end: usize) {
        let events = &in_context().events;
        *milliseconds = (events[&end].unwrap() - events[&start].unwrap()) as f32 * MILLISECONDS_PER_LAUNCH;
    }
}

#[unsafe(no_mangle)]
pub extern "system" fn hipGetErrorName(status: i32) -> *const c_char {
    if status == 700 { c"MOCK_ILLEGAL_ADDRESS" } else { c"MOCK_ERROR" }.as_ptr()
}

/// An argument's bytes, or `None` for the one that gets all the launch's shared memory.
type Value = Option<Vec<u8>>;

unsafe fn cuda_values(state: &State, pointers: *const *const u8, mut shared: u32) -> Vec<Value> {
    assert!(shared <= state.shared_limit.max(48 << 10));
    let text = str::from_utf8(&state.image).unwrap();
    let list = text.split_once(&format!(".entry {}(", state.kernel)).unwrap().1.split_once(')').unwrap().0;
    let value = |(index, declaration): (usize, &str)| {
        let bits = declaration.split_whitespace().find_map(|word| word.strip_prefix('.')?[1..].parse::<usize>().ok());
        let length = declaration.split(['[', ']']).nth(1).map_or(1, |length| length.parse().unwrap());
        let bytes = unsafe { slice::from_raw_parts(*pointers.add(index), bits.unwrap() / 8 * length) };
        // The emulator passes the offset 0 for this, as the launch did.
        let takes_shared = bytes == [0; 4] && std::mem::take(&mut shared) > 0;
        (!takes_shared).then(|| bytes.to_vec())
    };
    list.split(".param").skip(1).enumerate().map(value).collect()
}

unsafe fn hip_values([pointer_key, pointer, size_key, size, end]: [usize; 5]) -> Vec<Value> {
    assert_eq!([pointer_key, size_key, end], [1, 2, 3]);
    let bytes = unsafe { slice::from_raw_parts(pointer as *const u8, *(size as *const usize)) };
    let value = |(offset, size): (&str, &str)| Some(bytes[offset.parse().unwrap()..][..size.parse().ok()?].to_vec());
    setting("LAYOUT").split(',').filter_map(|place| place.split_once(':')).map(value).collect()
}

impl State {
    fn emulate(&mut self, [grid, block]: [String; 2], values: Vec<Value>, shared: u32) {
        let folder = env::temp_dir().join(format!("wavesmith-mock-{}", std::process::id()));
        fs::create_dir(&folder).unwrap();
        let file = if is_cuda() { "k.ptx" } else { "k.hsaco" };
        fs::write(folder.join(file), &self.image).unwrap();
        for (address, bytes) in &self.buffers {
            let header = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({},)}}\n", bytes.len());
            let array = [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), bytes];
            fs::write(folder.join(format!("{address}.npy")), array.concat()).unwrap();
        }
        let spell = |value: Value| {
            let Some(bytes) = value else { return format!("shared:{shared}") };
            match bytes[..].try_into().map(u64::from_le_bytes) {
                Ok(address) if self.buffers.contains_key(&address) => format!("inout:{address}.npy:{address}.npy"),
                Ok(0) => "null".to_owned(),
                _ => bytes.iter().fold("bytes:".to_owned(), |text, byte| format!("{text}{byte:02x}")),
            }
        };
        let mut command = Command::new(setting("WAVESMITH"));
        command.args(["run", file, "--kernel", &self.kernel, "--grid", &grid, "--block", &block]);
        let output = command.args(values.into_iter().map(spell)).current_dir(&folder).output().unwrap();
        for (address, bytes) in &mut self.buffers {
            let array = fs::read(folder.join(format!("{address}.npy"))).unwrap();
            *bytes = array[array.len() - bytes.len()..].to_vec();
        }
        fs::remove_dir_all(folder).unwrap();
        self.launches += 1;
        self.fault = match output.status.code() {
            Some(0) => 0,
            Some(3) => 700,
            _ => panic!("{}", String::from_utf8_lossy(&output.stderr)),
        };
    }
}
