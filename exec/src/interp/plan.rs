//! Prepares a launch: what the kernel reaches, and where each thing lies in memory.

use wavesmith_ir::{ArgumentKind, FuncId, Global, GlobalKind, Kernel, Module, Op, Space};

use super::cell::{self, Cell, Doubt};
use super::memory::{Layout, Memories};
use super::order::Order;
use crate::{Argument, Launch, Rejection};

/// The most bytes of values and private memory that the interpreter holds for a workgroup.
const STATE_LIMIT: u64 = 1 << 32;

/// What stays fixed during a launch.
pub struct Plan<'a> {
    pub module: &'a Module,
    pub launch: &'a Launch,
    pub kernel: FuncId,
    pub wave_size: usize,
    /// Empty for the functions that the kernel doesn't reach.
    pub functions: Vec<FunctionPlan>,
    pub global_addresses: Vec<u64>,
    pub argument_values: Vec<u64>,
    pub dispatch_packet: u64,
    pub hidden_arguments: u64,
}

#[derive(Clone, Default)]
pub struct FunctionPlan {
    pub order: Order,
    /// The objects of private memory that its slots are. With no recursion, each slot needs only one.
    pub slots: std::ops::Range<usize>,
}

impl<'a> Plan<'a> {
    /// Also places everything that the kernel uses in memory.
    pub fn new(
        module: &'a Module,
        id: FuncId,
        kernel: &Kernel,
        launch: &'a Launch,
        arguments: &[Argument],
        memories: &mut Memories,
    ) -> Result<Self, Rejection> {
        let (reached, mut is_used) = find_reached(module, id);
        let needed_globals = Global::needed(&module.globals, |id| is_used[id]);
        needed_globals.iter().for_each(|&id| is_used[id] = true);
        let mut functions = vec![FunctionPlan::default(); module.functions.len()];
        let (mut slots, mut value_count) = (Vec::new(), 0);
        for id in reached {
            let (function, first) = (&module.functions[id], slots.len());
            if function.is_declaration() {
                return Err(Rejection::Module(format!("`{}` is called, but has no body", function.name)));
            }
            slots.extend(function.slots.iter().map(|slot| (slot.size, slot.align)));
            functions[id] = FunctionPlan { order: Order::new(function)?, slots: first..slots.len() };
            value_count += function.insts.len();
        }
        let private = Layout::new(&slots, "private memory", u32::MAX.into())?;
        let state_per_item = value_count * size_of::<Cell>() + private.size() * (1 + size_of::<Doubt>());
        let needed = state_per_item as u64 * launch.group_size();
        if needed > STATE_LIMIT {
            return Err(Rejection::TooMuchMemory { what: "the interpreter's memory", needed, limit: STATE_LIMIT });
        }
        let variable_bytes = needed_globals.iter().map(|&id| u64::from(module.globals[id].size)).sum();
        Rejection::within("global variables", variable_bytes, u32::MAX)?;
        crate::check_host_memory(needed + Memories::COST_OF_BYTE * variable_bytes)?;

        let shared_globals = module.globals.iter().zip(&is_used).filter(|(g, used)| **used && g.space == Space::Shared);
        let size = |global: &Global| if global.kind == GlobalKind::Dynamic { launch.shared_bytes } else { global.size };
        let mut objects: Vec<_> = shared_globals.map(|(global, _)| (size(global), global.align)).collect();
        objects.extend(kernel.arguments.iter().zip(arguments).filter_map(|pair| match (pair.0.kind, pair.1) {
            (ArgumentKind::Shared { align }, &Argument::Shared(size)) => Some((size, align)),
            _ => None,
        }));
        let shared = Layout::new(&objects, "shared memory", Launch::SHARED_LIMIT.into())?;
        let mut shared_addresses = (0..objects.len()).map(|object| shared.address(object));
        let mut next_shared = || shared_addresses.next().unwrap_or_default();

        let place_global = |(global, &used): (&Global, &bool)| match global.space {
            _ if !used => 0,
            Space::Shared => next_shared(),
            space => memories.add(&global.init, global.size as usize, global.align, space == Space::Global),
        };
        let global_addresses: Vec<u64> = module.globals.iter().zip(&is_used).map(place_global).collect();
        for (holder, address) in
            needed_globals.iter().flat_map(|&id| std::iter::repeat(id).zip(&module.globals[id].addresses))
        {
            let value = global_addresses[address.target].wrapping_add_signed(address.addend.into());
            memories.relocate(global_addresses[holder] + u64::from(address.offset), value);
        }
        let place_argument = |index: usize| match (kernel.arguments[index].kind, &arguments[index]) {
            (ArgumentKind::Bytes { align, .. }, Argument::Bytes(bytes)) => {
                memories.add(bytes, bytes.len(), align, false)
            }
            (_, Argument::Bytes(bytes)) => cell::little_endian(bytes.iter().copied()),
            (_, Argument::Shared(_)) => next_shared(),
            (ArgumentKind::Shared { .. }, _) => Space::Shared.null(),
            _ => memories.argument_address(index),
        };
        let argument_values = (0..arguments.len()).map(place_argument).collect();
        let packet = launch.dispatch_packet(private.size() as u32, shared.size() as u32, 0);
        let [dispatch_packet, hidden_arguments] =
            [&packet[..], &launch.hidden_arguments()].map(|bytes| memories.add(bytes, bytes.len(), 1, false));
        memories.set_layouts(shared, private, launch.group_size() as usize);
        Ok(Self {
            module,
            launch,
            kernel: id,
            wave_size: kernel.wave_size.unwrap_or(launch.wave_size) as usize,
            functions,
            global_addresses,
            argument_values,
            dispatch_packet,
            hidden_arguments,
        })
    }
}

/// The functions that a kernel can call, itself included, and whether they use each global.
fn find_reached(module: &Module, kernel: FuncId) -> (Vec<FuncId>, Vec<bool>) {
    let (mut reached, mut is_reached) = (vec![kernel], vec![false; module.functions.len()]);
    let mut is_used = vec![false; module.globals.len()];
    let mut next = 0;
    while let Some(function) = reached.get(next).map(|&id| &module.functions[id]) {
        next += 1;
        for block in function.block_ids() {
            let insts = function.blocks[block].insts.iter().copied();
            let operands = insts.clone().flat_map(|inst| function.args(inst)).copied();
            for op in insts.chain(operands).chain(function.terminator_args(block)).map(|value| function.op(value)) {
                match op {
                    Op::Call(callee) if !std::mem::replace(&mut is_reached[callee], true) => reached.push(callee),
                    Op::Global(global) => is_used[global] = true,
                    _ => {}
                }
            }
        }
    }
    (reached, is_used)
}
