//! What `--stats json` and `--time-passes` print.

use std::time::Duration;

use crate::isa::{KernelInfo, Program, Target};
use crate::{Code, Stopwatch};
use serde_json::{Value, json};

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

/// A line for each pass and one for the total, or nothing if no pass was timed.
pub fn pass_times(times: &Stopwatch) -> String {
    let total: Duration = times.totals().iter().map(|&(_, time)| time).sum();
    let line = |&(pass, time): &(&str, Duration)| {
        format!("{:>10.3} ms {:>5.1}%  {pass}\n", time.as_secs_f64() * 1e3, time.div_duration_f64(total) * 1e2)
    };
    if times.totals().is_empty() {
        String::new()
    } else {
        times.totals().iter().chain([&("total", total)]).map(line).collect()
    }
}
