//! The `inspect` command: shows the kernels of a source or a code object.

mod code_object;
mod graph;
mod listing;

use std::ffi::OsString;
use std::fmt::Write;
use std::path::PathBuf;

use clap::Args;

use super::failure::Failure;
use super::input::InputFile;
use super::options::CompileOptions;
use super::{output, stats};
use crate::exec::choose_kernel;
use crate::{Code, Error, KernelSummary, Occupancy, Registers, Target};
use graph::Graph;

#[derive(Args)]
pub struct Arguments {
    /// A source, or a code object or a bundle from any compiler
    file: PathBuf,

    #[command(flatten)]
    options: InspectOptions,
}

#[derive(Args)]
pub struct InspectOptions {
    /// The GPU to compile a source for; `--gfx1100` is short for `--target gfx1100`
    #[arg(long, value_name = "NAME", default_value = "gfx900")]
    target: Target,

    /// Show only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,

    /// Print only the control-flow graph, for Graphviz, with divergent branches in red
    #[arg(long, alias = "dot")]
    cfg: bool,

    /// Print only the arguments and resources, as a JSON array
    #[arg(long, conflicts_with = "cfg")]
    json: bool,

    #[command(flatten)]
    compile: CompileOptions,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let mut contents = Vec::new();
    let file = InputFile::read(&arguments.file, &mut contents)?;
    if !code_object::is_compiled(file.bytes) {
        arguments.options.compile.check_language_of(&arguments.file)?;
    }
    output::print(&arguments.options.inspect(&file.name, file.bytes)?)
}

impl InspectOptions {
    /// From options as the command takes them.
    pub fn parse(options: impl Iterator<Item = OsString>) -> Result<Self, Failure> {
        super::parse_options(options)
    }

    /// What the command prints. Never panics.
    pub fn inspect(&self, name: &str, bytes: &[u8]) -> Result<String, Failure> {
        let is_compiled = code_object::is_compiled(bytes);
        Failure::catch(name, || if is_compiled { self.code_objects(name, bytes) } else { self.source(name, bytes) })
    }

    fn source(&self, name: &str, bytes: &[u8]) -> Result<String, Failure> {
        let source = self.compile.source(name, bytes)?;
        let reject = |error: Error| Failure::in_source(&source, error);
        let module = source.read(&self.compile.for_reading()).map_err(reject)?.module;
        let (mut context, options) = (self.compile.context(), self.compile.for_target(self.target)?);
        if self.cfg {
            let (module, _) = context.optimize_for_waves(module, &options).map_err(reject)?;
            let kernels = self.chosen(name, module.kernels().collect(), |&id| module.functions[id].name.clone())?;
            return Ok(kernels.into_iter().map(|id| Graph::of_kernel(&module, id).to_string()).collect());
        }
        let compiled = context.compile(module, &options).map_err(reject)?;
        let Code::Nvidia { module, .. } = &compiled.code else {
            return self.code_objects(name, &compiled.object().map_err(reject)?);
        };
        let kernels = self.chosen(name, compiled.code.kernels(), |kernel| kernel.name.clone())?;
        Ok(match self.json {
            true => stats::kernels_json(&kernels) + "\n",
            false => kernels.iter().map(describe).collect::<String>() + &module.text,
        })
    }

    fn code_objects(&self, name: &str, bytes: &[u8]) -> Result<String, Failure> {
        let reject = |error| Failure::rejected(format!("{name}: {error}"));
        // Not every entry of a bundle need have the kernel.
        let (mut kernels, mut first_miss) = (Vec::new(), None);
        for object in code_object::unbundled(bytes).map_err(reject)? {
            let all = code_object::kernels(object).map_err(reject)?;
            match self.chosen(name, all, |(summary, _)| summary.name.clone()) {
                Ok(chosen) => kernels.extend(chosen),
                Err(miss) => _ = first_miss.get_or_insert(miss),
            }
        }
        if let Some(miss) = first_miss.filter(|_| kernels.is_empty()) {
            return Err(miss);
        }
        if self.json {
            return Ok(stats::kernels_json(kernels.iter().map(|(summary, _)| summary)) + "\n");
        }
        let show = |(summary, listing): &(KernelSummary, Option<listing::Listing>)| match (listing, self.cfg) {
            (Some(listing), true) => Ok(listing.graph(&summary.name).to_string()),
            (Some(listing), false) => Ok(format!("{}{listing}\n", describe(summary))),
            (None, true) => Err(Failure::rejected(format!("{name}: code for {} cannot be decoded", summary.target))),
            (None, false) => Ok(format!("{}Its code cannot be decoded.\n\n", describe(summary))),
        };
        kernels.iter().map(show).collect()
    }

    fn chosen<T>(&self, file: &str, kernels: Vec<T>, name_of: impl Fn(&T) -> String) -> Result<Vec<T>, Failure> {
        if self.kernel.is_none() && !kernels.is_empty() {
            return Ok(kernels);
        }
        let names: Vec<_> = kernels.iter().map(name_of).collect();
        let chosen = choose_kernel(kernels.into_iter().zip(names.iter().map(String::as_str)), self.kernel.as_deref());
        chosen.map(|kernel| vec![kernel]).map_err(|error| Failure::rejected(format!("{file}: {error}")))
    }
}

fn describe(kernel: &KernelSummary) -> String {
    let mut text = format!("kernel {} for {}\n", kernel.name.escape_debug(), kernel.target.escape_debug());
    let mut row = |title: &str, value: std::fmt::Arguments| _ = writeln!(text, "  {title:<14}{value}");
    for (index, argument) in kernel.arguments.iter().enumerate() {
        let (kind, name) = (argument.kind.name(), argument.name.escape_debug());
        let line = format!("{kind:<7}{:>4} bytes at {:<5}{name}", argument.size, argument.offset);
        row(if index == 0 { "arguments" } else { "" }, format_args!("{}", line.trim_end()));
    }
    match kernel.group_size {
        Some([x, y, z]) => row("workgroup", format_args!("{x} by {y} by {z}, in waves of {}", kernel.wave_size)),
        None => row("workgroup", format_args!("at most {}, in waves of {}", kernel.max_group_size, kernel.wave_size)),
    }
    row("instructions", format_args!("{}", kernel.instructions));
    if let Some(Registers { vgprs, sgprs }) = kernel.registers {
        row("registers", format_args!("{vgprs} VGPRs, {sgprs} SGPRs"));
    }
    let [shared, private] = if kernel.registers.is_some() { ["LDS", "scratch"] } else { ["shared", "local"] };
    row(shared, format_args!("{} bytes for each workgroup", kernel.shared_bytes));
    row(private, format_args!("{} bytes for each work-item", kernel.private_bytes));
    if let Some(Occupancy { waves_per_simd, most_waves, limited_by }) = kernel.occupancy {
        let limit = limited_by.unwrap_or("the hardware alone");
        row("occupancy", format_args!("{waves_per_simd} of {most_waves} waves for each SIMD, limited by {limit}"));
    }
    text + "\n"
}
