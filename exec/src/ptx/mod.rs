//! A strict emulator of PTX. It follows the PTX ISA, and gives noise wherever that leaves a result open.
//!
//! Each thread runs on its own, so threads meet only at barriers and `.sync` instructions. See `docs/running.md`.

mod entry;
mod form;
mod lexer;
mod load;
mod memory;
mod module;
mod program;
mod thread;
mod types;
mod warp;

pub use entry::{Entry, Packed};

use crate::group::Group;
use crate::{Argument, Error, Launch, Memory, Noise};
use memory::Memories;
use module::Module;
use thread::Machine;
use warp::Block;

const WARP_SIZE: usize = wavesmith_isa::ptx::Target::WARP_SIZE as usize;

/// Runs a kernel of a PTX file, whose name may be left out if there is only one.
/// After an error, the arguments are as they were.
pub fn run(text: &str, kernel: Option<&str>, launch: &Launch, arguments: &mut [Argument]) -> Result<(), Error> {
    let module = Module::parse(text)?;
    let entry = Entry::choose(&module, kernel)?;
    // Buffers are copied, and get a mark for each byte.
    crate::check_host_memory(2 * crate::memory::buffer_bytes(arguments))?;
    let (device, addresses) = Memory::with_arguments(arguments);
    let packed = entry.pack(launch, arguments, &addresses, Some(memory::DYNAMIC_SHARED))?;
    let mut memories = Memories::new(device, packed.shared_bytes);
    let program = load::load(&module, &entry.name, &packed, launch, &mut memories)?;

    let machine = Machine { program: &program, launch, memories, noise: Noise::new(launch.seed), group: [0; 3] };
    let mut block = Block::new(machine);
    for group in launch.groups() {
        block.start(group);
        block.run()?;
    }
    block.machine.memories.device.copy_back(arguments);
    Ok(())
}
