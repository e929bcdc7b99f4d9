//! Which kernels rest on the size of a wave.

use wavesmith_ir::{FuncId, Module, Op};

/// Gives a wave size to each kernel that is or calls one of the `assuming` functions.
pub fn require_size(module: &mut Module, mut assuming: Vec<FuncId>, lanes: u32) {
    if assuming.is_empty() {
        return;
    }
    let mut callers = vec![Vec::new(); module.functions.len()];
    for (caller, function) in module.functions.iter().enumerate() {
        for inst in &function.insts {
            if let Op::Call(callee) = inst.op {
                callers[callee].push(FuncId::new(caller));
            }
        }
    }
    while let Some(id) = assuming.pop() {
        assuming.append(&mut callers[id]);
        if let Some(kernel) = &mut module.functions[id].kernel {
            kernel.wave_size.get_or_insert(lanes);
        }
    }
}
