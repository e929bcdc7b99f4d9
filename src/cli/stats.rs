//! Kernels as JSON, and what `--time-passes` prints.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{ArgumentSummary, Code, KernelSummary, Stopwatch};

/// One object for each kernel, a line each.
pub fn lines(file: &str, code: &Code) -> String {
    let line = |kernel| {
        let mut fields = json_of(kernel);
        fields["file"] = file.into();
        if let Code::Nvidia { module, .. } = code {
            fields["ptx_version"] = module.version.to_string().into();
        }
        format!("{fields}\n")
    };
    code.kernels().iter().map(line).collect()
}

pub fn kernels_json<'a>(kernels: impl IntoIterator<Item = &'a KernelSummary>) -> String {
    kernels.into_iter().map(json_of).collect::<Value>().to_string()
}

fn json_of(kernel: &KernelSummary) -> Value {
    let argument =
        |it: &ArgumentSummary| json!({"name": it.name, "kind": it.kind.name(), "size": it.size, "offset": it.offset});
    let mut fields = json!({
        "kernel": kernel.name,
        "symbol": kernel.symbol,
        "target": kernel.target,
        "arguments": kernel.arguments.iter().map(argument).collect::<Value>(),
        "group_size": kernel.group_size,
        "max_group_size": kernel.max_group_size,
        "wave_size": kernel.wave_size,
        "instructions": kernel.instructions,
    });
    let [shared, private] =
        if kernel.registers.is_some() { ["lds_bytes", "scratch_bytes"] } else { ["shared_bytes", "local_bytes"] };
    (fields[shared], fields[private]) = (kernel.shared_bytes.into(), kernel.private_bytes.into());
    if let Some(registers) = kernel.registers {
        (fields["vgprs"], fields["sgprs"]) = (registers.vgprs.into(), registers.sgprs.into());
    }
    if let Some(occupancy) = kernel.occupancy {
        fields["waves_per_simd"] = occupancy.waves_per_simd.into();
        fields["limited_by"] = occupancy.limited_by.into();
    }
    fields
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
