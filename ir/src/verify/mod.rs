//! The verifier. The rest of the compiler trusts whatever it accepts.

mod body;
mod error;
mod instruction;

use rustc_hash::{FxHashMap, FxHashSet};

pub use error::{VerifyError, VerifyErrorKind};

use crate::{
    ArgumentKind, BlockData, FuncId, Function, Global, GlobalKind, Kernel, Linkage, Module, Pos, Space, Terminator,
    Type,
};
use VerifyErrorKind as Kind;

pub const MAX_ALIGN: u32 = 1 << 15;
/// The size of one variable in global or constant memory.
pub const MAX_GLOBAL_BYTES: u32 = 1 << 28;
/// The size of one shared variable, of one by-value argument, and of one function's private memory.
pub const MAX_LOCAL_BYTES: u32 = 1 << 24;

/// Checks every rule of `docs/ir.md` that doesn't take running the code, and gives the first fault.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    let error = |item: &str, pos, kind| VerifyError { pos, item: item.to_owned(), kind };
    let mut public_names = FxHashSet::default();
    for global in &module.globals {
        check_global(global, &module.globals).map_err(|kind| error(&global.name, global.pos, kind))?;
        if global.kind == GlobalKind::Public && !public_names.insert(global.name.as_str()) {
            return Err(error(&global.name, global.pos, Kind::DuplicateSymbol));
        }
    }
    if let Some(second) = module.globals.iter().filter(|global| global.kind == GlobalKind::Dynamic).nth(1) {
        return Err(error(&second.name, second.pos, Kind::DynamicVariable));
    }
    let mut symbols = FxHashMap::default();
    for function in &module.functions {
        check_header(function).map_err(|kind| error(&function.name, function.pos, kind))?;
        if function.is_symbol() && public_names.contains(function.name.as_str()) {
            return Err(error(&function.name, function.pos, Kind::DuplicateSymbol));
        }
        if function.is_symbol()
            && let Some(first) = symbols.insert(function.name.as_str(), function)
        {
            let are_kernels = first.kernel.is_some() && function.kernel.is_some();
            let kind = if are_kernels { Kind::DuplicateKernel } else { Kind::DuplicateSymbol };
            return Err(error(&function.name, function.pos, kind));
        }
    }
    let mut tables = body::Tables::default();
    let mut call_starts = Vec::with_capacity(module.functions.len() + 1);
    call_starts.push(0);
    for function in &module.functions {
        tables.check(module, function).map_err(|(pos, kind)| error(&function.name, pos, *kind))?;
        call_starts.push(tables.calls.len());
    }
    match find_recursion(&tables.calls, &call_starts) {
        Some((caller, (callee, pos))) => {
            let callee = module.functions[callee].name.clone();
            Err(error(&module.functions[caller].name, pos, Kind::Recursion { callee }))
        }
        None => Ok(()),
    }
}

fn require(holds: bool, kind: impl FnOnce() -> Kind) -> Result<(), Kind> {
    if holds { Ok(()) } else { Err(kind()) }
}

fn check_align(align: u32) -> Result<(), Kind> {
    require(align.is_power_of_two() && align <= MAX_ALIGN, || Kind::Alignment { align })
}

fn check_local_size(size: u64) -> Result<(), Kind> {
    require(size <= u64::from(MAX_LOCAL_BYTES), || Kind::LocalTooLarge { size })
}

fn check_global(global: &Global, all: &[Global]) -> Result<(), Kind> {
    let Global { size, ref init, .. } = *global;
    check_align(global.align)?;
    require(init.len() <= size as usize, || Kind::InitialiserTooLong { size, found: init.len() })?;
    let is_shared = global.space == Space::Shared;
    match global.kind {
        GlobalKind::Internal => {}
        GlobalKind::Dynamic => require(is_shared && size == 0, || Kind::DynamicVariable)?,
        GlobalKind::Public => require(!is_shared && !global.name.is_empty(), || Kind::PublicVariable)?,
    }
    let mut end = 0;
    for address in &global.addresses {
        let start = address.offset as usize;
        require(start >= end && start + 8 <= init.len(), || Kind::Malformed("an initial address is out of place"))?;
        let is_in_device = all.get(address.target.index()).is_some_and(|target| target.space != Space::Shared);
        require(is_in_device && start.is_multiple_of(8) && global.align >= 8, || Kind::InitialAddress)?;
        end = start + 8;
    }
    match global.space {
        Space::Private | Space::Generic => Err(Kind::GlobalSpace(global.space)),
        Space::Shared if !init.is_empty() => Err(Kind::SharedInitialiser),
        Space::Shared => check_local_size(size.into()),
        Space::Global | Space::Constant => {
            require(size <= MAX_GLOBAL_BYTES, || Kind::GlobalTooLarge { size: size.into() })
        }
    }
}

/// Checks what callers and launches see of a function, and its private memory.
fn check_header(function: &Function) -> Result<(), Kind> {
    let value_count = function.insts.len();
    require(!function.blocks.is_empty(), || Kind::Malformed("a function has no blocks"))?;
    require(function.positions.len() == value_count, || Kind::Malformed("values and positions differ in number"))?;
    require(function.params().iter().all(|param| param.index() < value_count), || Kind::Malformed("no such value"))?;
    require(!function.results.contains(&Type::Void), || Kind::Malformed("a result has no type"))?;
    function.slots.iter().try_for_each(|slot| check_align(slot.align))?;
    check_local_size(function.private_bytes())?;
    if function.linkage != Linkage::Internal {
        check_linkage(function)?;
    }
    function.kernel.as_ref().map_or(Ok(()), |kernel| check_kernel(function, kernel))
}

fn check_linkage(function: &Function) -> Result<(), Kind> {
    require(!function.name.is_empty() && !function.name.contains('\0'), || Kind::SymbolName)?;
    let is_empty = |entry: &BlockData| entry.insts.is_empty() && entry.terminator == Terminator::Unreachable;
    let has_no_body = matches!(&function.blocks[..], [entry] if is_empty(entry)) && function.kernel.is_none();
    require(!function.is_declaration() || has_no_body, || Kind::Malformed("a declaration has a body or is a kernel"))
}

fn check_kernel(function: &Function, kernel: &Kernel) -> Result<(), Kind> {
    require(!function.name.is_empty() && !function.name.contains('\0'), || Kind::KernelName)?;
    require(function.results.is_empty(), || Kind::KernelResults)?;
    let fixed_size = kernel.group_size.map_or(1, |size| size.into_iter().fold(1, u32::saturating_mul));
    let fits = (1..=kernel.max_group_size).contains(&fixed_size) && kernel.max_group_size <= Kernel::GROUP_SIZE_LIMIT;
    require(fits, || Kind::GroupSize)?;
    require(matches!(kernel.wave_size, None | Some(32 | 64)), || Kind::WaveSize)?;
    let params = function.params();
    require(params.len() == kernel.arguments.len(), || Kind::Malformed("parameters and arguments differ in number"))?;
    for (index, (&param, argument)) in params.iter().zip(&kernel.arguments).enumerate() {
        let found = function.ty(param);
        let fits = match argument.kind {
            ArgumentKind::Scalar => found.space().is_none() && found.bits() >= 8,
            ArgumentKind::Buffer { .. } => matches!(found, Type::Ptr(Space::Global | Space::Constant)),
            ArgumentKind::Shared { align } => {
                check_align(align)?;
                found == Type::Ptr(Space::Shared)
            }
            ArgumentKind::Bytes { size, align } => {
                check_align(align)?;
                check_local_size(size.into())?;
                found == Type::Ptr(Space::Constant)
            }
        };
        require(fits, || Kind::KernelArgument { argument: index + 1, found })?;
    }
    Ok(())
}

/// A caller and its call that closes a cycle. Function `n` makes the calls `starts[n]..starts[n + 1]`.
fn find_recursion(calls: &[(FuncId, Pos)], starts: &[usize]) -> Option<(FuncId, (FuncId, Pos))> {
    if calls.is_empty() {
        return None;
    }
    let mut next_call = starts.to_vec();
    let mut on_path = vec![false; starts.len()];
    let mut path = Vec::new();
    for root in (0..starts.len() - 1).map(FuncId::new) {
        path.push(root);
        while let Some(&caller) = path.last() {
            on_path[caller] = next_call[caller] < starts[caller.index() + 1];
            if !on_path[caller] {
                path.pop();
                continue;
            }
            let call = calls[next_call[caller]];
            next_call[caller] += 1;
            if on_path[call.0] {
                return Some((caller, call));
            }
            path.push(call.0);
        }
    }
    None
}
