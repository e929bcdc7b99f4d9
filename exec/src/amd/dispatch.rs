//! Does the work of the runtime and of the dispatcher: lays out the arguments, and starts each workgroup's waves.

use wavesmith_ir::Space;
use wavesmith_isa::{Features, Generation, Reg};

use super::budget::Budget;
use super::code::Code;
use super::counts::Counts;
use super::lane::active;
use super::load::{Image, Kernel, Kind, UserInputs};
use super::memory::{self, Device, PRIVATE_APERTURE, SCRATCH_ADDRESS, SHARED_APERTURE};
use super::step::{Machine, Stop, check_mode};
use super::wave::{Mode, Status, Wave, split};
use crate::group::{Group, Pause};
use crate::{Argument, Error, Fault, FaultKind, Launch, Memory, Noise, Parameter, Rejection};

/// What a kernel with recursion or indirect calls gets on top of its fixed scratch, for each work-item.
const DYNAMIC_STACK_BYTES: u64 = 16 << 10;
/// A wave's scratch comes in kibibytes.
const SCRATCH_GRANULE: u64 = 1024;

pub fn run(mut image: Image, kernel: &Kernel, launch: &Launch, arguments: &mut [Argument]) -> Result<Counts, Error> {
    launch.check(kernel.note.group_size, kernel.note.max_group_size)?;
    check_occupancy(kernel, launch)?;
    let scratch_bytes = scratch_bytes(kernel)?;
    // Buffers and the image are copied, and get a mark for each byte.
    let marked = 2 * (crate::memory::buffer_bytes(arguments) + image.size());
    crate::check_host_memory(marked + u64::from(scratch_bytes) * launch.group_size())?;
    let mut noise = Noise::new(launch.seed);
    let (mut memory, addresses) = Memory::with_arguments(arguments);
    let (kernargs, lds_bytes) = lay_out_arguments(kernel, launch, arguments, &addresses, &mut noise)?;
    let user_sgprs = user_sgprs(kernel, launch, &mut memory, kernargs, [scratch_bytes, lds_bytes]);
    image.place(&mut memory);

    // Even the first wave has an offset, so that code that forgets to add it faults.
    let lanes = u64::from(kernel.target.wave_size);
    let scratch_stride = (u64::from(scratch_bytes) * lanes).next_multiple_of(SCRATCH_GRANULE);
    let vgprs = match kernel.note.agprs {
        0 => kernel.descriptor.plain_vgprs,
        agprs => kernel.target.max_vgprs() + agprs,
    };
    let new_wave = |index| Wave::new(kernel.target, vgprs, scratch_bytes, SCRATCH_ADDRESS + index * scratch_stride);
    let mut dispatch = Dispatch {
        group: [0; 3],
        entry: image.address + kernel.entry,
        user_sgprs,
        noise,
        waves: (1..=launch.group_size().div_ceil(lanes)).map(new_wave).collect(),
        code: Code::new(&image, kernel.entry),
        machine: Machine {
            kernel,
            launch,
            device: Device::new(
                memory,
                &image,
                lds_bytes,
                launch.cautious || kernel.target.generation == Generation::Gfx8,
            ),
            budget: Budget::new(kernel),
            counts: Counts::default(),
        },
    };
    launch.groups().try_for_each(|group| dispatch.run_group(group))?;
    dispatch.machine.device.memory.copy_back(arguments);
    Ok(dispatch.machine.counts)
}

/// All waves of a workgroup must be on one compute unit at once.
fn check_occupancy(kernel: &Kernel, launch: &Launch) -> Result<(), Rejection> {
    let waves = kernel.target.least_waves(launch.group_size() as u32);
    let share = kernel.descriptor.vgprs.next_multiple_of(kernel.target.vgpr_granule());
    let (needed, limit) = (waves * share, kernel.target.vgpr_file());
    Rejection::within("vector registers in a lane", 4 * u64::from(needed), 4 * limit).map(drop)
}

fn scratch_bytes(kernel: &Kernel) -> Result<u32, Rejection> {
    let descriptor = &kernel.descriptor;
    let stack = if descriptor.dynamic_stack { DYNAMIC_STACK_BYTES } else { 0 };
    let needed = u64::from(descriptor.scratch_bytes).next_multiple_of(4) + stack;
    Rejection::within("private memory", needed, kernel.target.max_scratch_bytes())
}

/// The bytes of the arguments, with noise wherever the note lists none, and the size of LDS that they bring it to.
pub fn lay_out_arguments(
    kernel: &Kernel,
    launch: &Launch,
    arguments: &[Argument],
    addresses: &[u64],
    noise: &mut Noise,
) -> Result<(Vec<u8>, u32), Rejection> {
    let parameter = |kind, size| match kind {
        Kind::Value => Some(Parameter::Bytes(size)),
        Kind::Buffer => Some(Parameter::Buffer),
        Kind::Shared { .. } => Some(Parameter::Shared),
        _ => None,
    };
    let listed = &kernel.note.arguments;
    let (explicit, hidden): (Vec<_>, Vec<_>) = listed.iter().partition(|it| parameter(it.kind, it.size).is_some());
    let parameters: Vec<_> = explicit.iter().filter_map(|it| parameter(it.kind, it.size)).collect();
    Parameter::check(parameters.into_iter(), arguments)?;

    let mut bytes = vec![0; kernel.note.kernarg_bytes as usize];
    noise.fill(&mut bytes);
    let mut put = |offset: u32, size: u32, value: &[u8]| {
        bytes[offset as usize..][..size as usize].copy_from_slice(&value[..size as usize]);
    };
    let fixed = u64::from(kernel.descriptor.lds_bytes);
    let mut lds_bytes = fixed + u64::from(launch.shared_bytes);
    for ((place, argument), &address) in explicit.iter().zip(arguments).zip(addresses) {
        let value = match (argument, place.kind) {
            (Argument::Bytes(value), _) => value.as_slice(),
            (&Argument::Shared(size), Kind::Shared { align }) => {
                let start = lds_bytes.next_multiple_of(align.max(1).into());
                lds_bytes = start + u64::from(size);
                &start.to_le_bytes()
            }
            (_, Kind::Shared { .. }) => &Space::Shared.null().to_le_bytes(),
            _ => &address.to_le_bytes(),
        };
        put(place.offset, place.size, value);
    }
    for place in hidden {
        let value = match place.kind {
            Kind::GroupCount(axis) => launch.grid[axis].into(),
            Kind::GroupSize(axis) => launch.block[axis].into(),
            Kind::GlobalOffset(axis) => launch.global_offset[axis],
            Kind::Dimensions => launch.dimensions.into(),
            Kind::DynamicLdsSize => lds_bytes - fixed,
            Kind::SharedBase => SHARED_APERTURE >> 32,
            Kind::PrivateBase => PRIVATE_APERTURE >> 32,
            _ => 0,
        };
        put(place.offset, place.size, &value.to_le_bytes());
    }
    Ok((bytes, Rejection::within("shared memory", lds_bytes, Launch::SHARED_LIMIT)?))
}

/// Puts what they point to in memory.
fn user_sgprs(
    kernel: &Kernel,
    launch: &Launch,
    memory: &mut Memory,
    kernargs: Vec<u8>,
    [scratch_bytes, lds_bytes]: [u32; 2],
) -> Vec<u32> {
    let word = |index: u32| kernargs.as_chunks().0.get(index as usize).copied().map_or(0, u32::from_le_bytes);
    let preloaded: Vec<u32> = kernel.descriptor.preloaded.clone().map(word).collect();
    let kernargs = memory.add(kernargs, false);
    let mut sgprs = Vec::new();
    for input in kernel.descriptor.user_inputs {
        match input {
            UserInputs::SCRATCH_DESCRIPTOR => sgprs.extend(memory::scratch_descriptor()),
            UserInputs::DISPATCH_PACKET => {
                let packet = launch.dispatch_packet(scratch_bytes, lds_bytes, kernargs);
                sgprs.extend(split(memory.add(packet.to_vec(), false)));
            }
            UserInputs::QUEUE => sgprs.extend(split(memory.add(queue(), false))),
            UserInputs::KERNARGS => sgprs.extend(split(kernargs)),
            UserInputs::DISPATCH_ID => sgprs.extend([0, 0]),
            UserInputs::FLAT_SCRATCH => {
                sgprs.extend(memory::flat_scratch_start(kernel.target.generation, scratch_bytes))
            }
            _ => sgprs.push(scratch_bytes),
        }
    }
    sgprs.extend(preloaded);
    sgprs
}

/// AMD's queue, as far as the high words of the two apertures, which are all that a kernel reads of it.
fn queue() -> Vec<u8> {
    let apertures = [SHARED_APERTURE, PRIVATE_APERTURE].into_iter().flat_map(|base| split(base)[1].to_le_bytes());
    [0; 64].into_iter().chain(apertures).collect()
}

struct Dispatch<'a> {
    group: [u32; 3],
    entry: u64,
    user_sgprs: Vec<u32>,
    noise: Noise,
    waves: Vec<Wave>,
    code: Code<'a>,
    machine: Machine<'a>,
}

impl Dispatch<'_> {
    fn run_group(&mut self, group: [u32; 3]) -> Result<(), Error> {
        self.group = group;
        self.noise.fill(&mut self.machine.device.lds);
        (0..self.waves.len()).for_each(|index| self.start_wave(index, group));
        check_mode(self.waves[0].mode).map_err(|stop| self.error(stop, 0))?;
        self.run()?;
        let counts = &mut self.machine.counts;
        for wave in &self.waves {
            counts.waves += 1;
            counts.instructions += wave.steps;
            counts.cycles += wave.clock.now;
            counts.issue_cycles += wave.clock.now - wave.clock.stalled;
        }
        Ok(())
    }

    fn start_wave(&mut self, index: usize, group: [u32; 3]) {
        let (descriptor, launch) = (&self.machine.kernel.descriptor, self.machine.launch);
        let wave = &mut self.waves[index];
        wave.restart(self.entry, Mode(descriptor.mode), &mut self.noise);
        wave.sgprs[..self.user_sgprs.len()].copy_from_slice(&self.user_sgprs);
        let ids = (0..3).filter(|&axis| descriptor.group_ids[axis]).map(|axis| group[axis]);
        let has_offset = descriptor.has_scratch && !wave.target.has(Features::ARCHITECTED_SCRATCH);
        let scratch_offset = has_offset.then_some((wave.scratch_address - SCRATCH_ADDRESS) as u32);
        if wave.target.generation == Generation::Gfx12 {
            let [x, y, z] = [0, 1, 2].map(|axis| if descriptor.group_ids[axis] { group[axis] } else { 0 });
            wave.set_sgpr(Reg::ttmp(9), x.into());
            wave.set_sgpr(Reg::ttmp(7), (y | z << 16).into());
        } else {
            let sgprs = &mut wave.sgprs[descriptor.user_sgprs as usize..];
            sgprs.iter_mut().zip(ids.chain(scratch_offset)).for_each(|(sgpr, value)| *sgpr = value);
        }

        let first = index * wave.lanes();
        let lanes = (launch.group_size() as usize - first).min(wave.lanes());
        wave.set_sgpr(Reg::EXEC, u64::MAX >> (64 - lanes));
        for lane in active(wave.exec()) {
            let ids = &launch.local_id((first + lane) as u32)[..descriptor.local_ids as usize];
            match wave.target.has(Features::PACKED_IDS) {
                true => wave.vgprs[0][lane] = ids.iter().rev().fold(0, |packed, id| packed << 10 | id),
                false => wave.vgprs.iter_mut().zip(ids).for_each(|(vgpr, &id)| vgpr[lane] = id),
            }
        }
    }

    fn error(&self, stop: Stop, index: usize) -> Error {
        let kind = match stop {
            Stop::Fault(kind) => kind,
            Stop::Unsupported(what) => return Rejection::Unsupported(what).into(),
        };
        let (kernel, pc) = (self.machine.kernel, self.waves[index].pc);
        let sign = if pc < self.entry { '-' } else { '+' };
        let text = self.code.text(pc, &kernel.target).map(|text| format!(": {text}")).unwrap_or_default();
        let place = format!("wave {index} at {}{sign}{:#x}{text}", kernel.note.name, pc.abs_diff(self.entry));
        Fault { kind, group: self.group, place, pos: None }.into()
    }
}

impl Group for Dispatch<'_> {
    type Barrier = ();
    const EXCUSES_FINISHED: bool = false;

    fn wave_count(&self) -> usize {
        self.waves.len()
    }

    fn resume(&mut self, index: usize) -> Result<Pause<()>, Error> {
        self.machine.take_turn(&mut self.waves[index], &mut self.code).map_err(|stop| self.error(stop, index))?;
        Ok(match self.waves[index].status {
            Status::Running => Pause::Ready,
            Status::AtBarrier => Pause::Barrier(()),
            Status::Ended => Pause::Finished,
        })
    }

    fn pass_barrier(&mut self) {
        self.waves.iter_mut().for_each(|wave| wave.status = Status::Running);
    }

    fn never_met(&mut self, index: usize) -> Error {
        self.waves[index].pc -= 4;
        self.error(FaultKind::BarrierNeverMet.into(), index)
    }
}
