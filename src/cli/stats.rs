//! What `--stats json` prints.

use serde_json::{Value, json};
use wavesmith::Code;
use wavesmith::isa::{KernelInfo, Program, Target};

/// One object for each kernel, a line each.
pub fn lines(file: &str, code: &Code) -> String {
    let kernels: Vec<Value> = match code {
        Code::Amd { programs, target, .. } => programs.iter().map(|program| amd(file, program, target)).collect(),
        Code::Nvidia { module, target } => Vec::from_iter(module.kernels.iter().map(|kernel| {
            json!({
                "file": file,
                "kernel": kernel.name,
                "symbol": kernel.symbol,
                "target": target.name,
                "ptx_version": module.version.to_string(),
                "instructions": kernel.instructions,
                "shared_bytes": kernel.shared_bytes,
                "local_bytes": kernel.local_bytes,
            })
        })),
    };
    kernels.iter().map(|kernel| format!("{kernel}\n")).collect()
}

fn amd(file: &str, program: &Program, target: &Target) -> Value {
    let KernelInfo { ref name, vgprs, sgprs, lds_bytes, scratch_bytes, max_group_size, uses_vcc, .. } = program.info;
    json!({
        "file": file,
        "kernel": name,
        "target": target.to_string(),
        "instructions": program.blocks.iter().map(|block| block.insts.len()).sum::<usize>(),
        "vgprs": vgprs,
        "sgprs": sgprs + target.reserved_sgprs(uses_vcc),
        "lds_bytes": lds_bytes,
        "scratch_bytes": scratch_bytes,
        "waves_per_simd": target.waves_per_simd(vgprs, sgprs, lds_bytes, max_group_size),
    })
}
