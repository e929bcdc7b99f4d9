//! The ways from a module to code that an emulator runs. All but the first need LLVM's tools.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use wavesmith::ir::{Module, text};
use wavesmith::{Code, Compiled, Context, Math, Options, Registers, Target, isa};

use crate::check::Outcome;
use crate::generate::commas;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Direct,
    /// Our assembly text, through `llvm-mc`.
    Assembly,
    /// Math functions are calls, and are linked from a module of public functions.
    Extern,
    /// The program is written as LLVM IR, and `llc` compiles it.
    Llvm,
    /// `llc` compiles only the kernel. The functions that it calls are public ones, and ours.
    Functions,
}

/// The one that `WAVESMITH_ROUTE` names.
pub static ROUTE: LazyLock<Route> = LazyLock::new(|| match std::env::var("WAVESMITH_ROUTE").as_deref() {
    Err(_) | Ok("direct") => Route::Direct,
    Ok("assembly") => Route::Assembly,
    Ok("extern") => Route::Extern,
    Ok("llc") => Route::Llvm,
    Ok("functions") => Route::Functions,
    Ok(other) => panic!("WAVESMITH_ROUTE is direct, assembly, extern, llc or functions, not `{other}`"),
});

pub enum Runnable {
    CodeObject(Vec<u8>),
    Ptx(String),
}

impl Route {
    pub fn uses_llc(self) -> bool {
        matches!(self, Self::Llvm | Self::Functions)
    }

    /// Also gives what wavesmith made of the module.
    pub fn build(self, module: &Module, options: &Options, context: &mut Context) -> Outcome<(Runnable, Option<Code>)> {
        let is_amd = matches!(options.target, Target::Amd(_));
        if self == Self::Llvm {
            return Ok((link(vec![compile_with_llc(module, options, None)?], is_amd)?, None));
        }
        let is_linked = matches!(self, Self::Extern | Self::Functions);
        let options = &Options { math: if is_linked { Math::Extern } else { Math::Builtin }, ..*options };
        let mut ours = module.clone();
        if self == Self::Functions {
            ours.functions.iter_mut().for_each(|function| function.kernel = None);
        }
        let library = if is_linked { compile_library(&ours, options, context)? } else { None };
        let compiled = context.compile(ours, options)?;
        let file = |it: &Compiled| if is_amd { it.object() } else { it.assembly().map(String::into_bytes) };
        let runnable = match (&compiled.code, self) {
            (Code::Amd { target, .. }, Self::Assembly) => {
                let arguments = ["-triple=amdgcn-amd-amdhsa", "-filetype=obj"];
                link(vec![tool("llvm-mc-22", &arguments, &processor_options(target), &compiled.assembly()?)?], is_amd)?
            }
            (Code::Amd { .. }, Self::Direct) => Runnable::CodeObject(compiled.object()?),
            _ => {
                let parts = library.iter().chain([&compiled]);
                let mut files = parts.clone().map(file).collect::<Result<Vec<_>, _>>()?;
                if self == Self::Functions {
                    files.push(compile_with_llc(module, options, most_registers(parts))?);
                }
                link(files, is_amd)?
            }
        };
        Ok((runnable, Some(compiled.code)))
    }
}

fn most_registers<'a>(parts: impl Iterator<Item = &'a Compiled>) -> Option<Registers> {
    let programs = |part: &'a Compiled| if let Code::Amd { programs, .. } = &part.code { &programs[..] } else { &[] };
    let each = parts.flat_map(programs).map(|it| Registers { vgprs: it.info.vgprs, sgprs: it.info.sgprs });
    each.reduce(|a, b| Registers { vgprs: a.vgprs.max(b.vgprs), sgprs: a.sgprs.max(b.sgprs) })
}

/// The built-in bodies of the stubs that a module leaves undefined, if there are any.
fn compile_library(module: &Module, options: &Options, context: &mut Context) -> Outcome<Option<Compiled>> {
    const PREFIX: &str = "body.";
    let mut source = String::new();
    for stub in context.optimize(module.clone(), options)?.0.functions.iter().filter(|it| it.is_declaration()) {
        let (name, types, result) = (&stub.name, Vec::from_iter(stub.param_types()), stub.results[0]);
        let params = commas(types.iter().enumerate().map(|(index, ty)| format!("%p{index}: {ty}")));
        let (args, types) = (commas((0..types.len()).map(|index| format!("%p{index}"))), commas(types));
        source += &format!(
            "declare @{name}({types}) -> {result}
            public function @{PREFIX}{name}({params}) -> {result} {{\n%r = call @{name}({args})\nreturn %r\n}}\n"
        );
    }
    if source.is_empty() {
        return Ok(None);
    }
    let (mut library, _) = context.optimize(text::parse(&source)?, &Options { math: Math::Builtin, ..*options })?;
    library.functions.iter_mut().for_each(|function| function.name = function.name.replace(PREFIX, ""));
    Ok(Some(context.compile(library, options)?))
}

/// Gives a relocatable object, or PTX.
fn compile_with_llc(module: &Module, options: &Options, reserved: Option<Registers>) -> Outcome<Vec<u8>> {
    // From version 5 on, LLVM 22 reads gfx803's apertures through a null pointer in any function but a kernel.
    let is_oldest = matches!(options.target, Target::Amd(target) if target.generation == isa::Generation::Gfx8);
    let version =
        if is_oldest && reserved.is_none() { isa::CodeObjectVersion::V4 } else { options.code_object_version };
    let source = crate::llvm::write(module, options.target, version, reserved);
    match options.target {
        Target::Amd(target) => {
            // Each of these keeps LLVM from something that may well work on hardware, but that the emulator faults on.
            let cautions = [
                // A wait within a clause.
                (target.has(isa::Features::RDNA1), "-amdgpu-hard-clause-length-limit=1"),
                // A misaligned pair of LDS accesses.
                (target.has(isa::Features::RDNA1), "-mattr=-unaligned-access-mode"),
                // An early read of the half of a register beside a transcendental result.
                (target.has(isa::Features::TRANSCENDENTAL_USE_BUG), "-mattr=-real-true16"),
                // The first guess of a compare-and-swap loop from a stale scalar cache.
                (source.contains("atomicrmw"), "-amdgpu-scalarize-global-loads=false"),
            ];
            // LLVM 22's vectoriser takes the wrong bytes from loads that overlap by part of an element.
            let mut arguments = vec!["-mtriple=amdgcn-amd-amdhsa", "-filetype=obj", "-amdgpu-load-store-vectorizer=0"];
            arguments.extend(cautions.into_iter().filter(|(applies, _)| *applies).map(|(_, option)| option));
            tool("llc-22", &arguments, &processor_options(&target), &source)
        }
        Target::Nvidia(target) => {
            let arguments = ["-mtriple=nvptx64-nvidia-cuda", "-nvptx-short-ptr", "-nvptx-fma-level=0", "-mattr=+ptx88"];
            // The emulator lacks the instructions that came with Blackwell.
            let processor = if target.number < 100 { target.name } else { "sm_90" };
            let more = [format!("-mcpu={processor}"), "-disable-nvptx-load-store-vectorizer".into()];
            tool("llc-22", &arguments, &more, &source)
        }
    }
}

fn processor_options(target: &isa::Target) -> Vec<String> {
    let settings = [("xnack", target.xnack), ("sramecc", target.sramecc)];
    let set =
        settings.into_iter().filter_map(|(name, on)| Some(format!("-mattr={}{name}", if on? { '+' } else { '-' })));
    set.chain([format!("-mcpu={}", target.name), format!("-mattr=+wavefrontsize{}", target.wave_size)]).collect()
}

/// Each file comes after those that it calls.
fn link(files: Vec<Vec<u8>>, is_amd: bool) -> Outcome<Runnable> {
    if is_amd {
        return Ok(Runnable::CodeObject(link_objects(&files)?));
    }
    let texts = files.into_iter().map(String::from_utf8).collect::<Result<Vec<_>, _>>()?;
    Ok(Runnable::Ptx(texts.into_iter().reduce(|callees, callers| link_ptx(&callees, &callers)).unwrap()))
}

/// The callees' text takes the place of their declarations, and their variables get other names.
fn link_ptx(callees: &str, callers: &str) -> String {
    const HEADER_END: &str = ".address_size 64\n";
    let [(_, callees), (header, callers)] = [callees, callers].map(|text| text.split_once(HEADER_END).unwrap());
    let mut parts = callers.split(".extern .func");
    let before_declarations = parts.next().unwrap();
    let after_each: String = parts.map(|part| part.split_once(';').unwrap().1).collect();
    format!("{header}{HEADER_END}{}{before_declarations}{after_each}", callees.replace("$g", "$gg"))
}

fn link_objects(objects: &[Vec<u8>]) -> Outcome<Vec<u8>> {
    static FILE_COUNT: AtomicUsize = AtomicUsize::new(0);
    let write = |object: &Vec<u8>| {
        let name = format!("random-{}-{}.o", std::process::id(), FILE_COUNT.fetch_add(1, Ordering::Relaxed));
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
        std::fs::write(&path, object).map(|()| path.display().to_string())
    };
    let paths = objects.iter().map(write).collect::<Result<Vec<_>, _>>()?;
    let linked = tool("ld.lld-22", &["--threads=1", "-shared", "-o", "-"], &paths, "");
    paths.iter().try_for_each(std::fs::remove_file)?;
    linked
}

/// Each of these tools reads all its input before it writes.
fn tool(name: &str, arguments: &[&str], more_arguments: &[String], input: &str) -> Outcome<Vec<u8>> {
    let mut command = Command::new(name);
    command.args(arguments).args(more_arguments).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = started.map_err(|error| format!("{name} can't be run: {error}"))?;
    child.stdin.take().unwrap().write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    let message = String::from_utf8_lossy(&output.stderr);
    // With those words, LLVM rejects code that it made itself.
    if output.status.code().is_none() || message.contains("Illegal instruction detected") {
        return Err(format!("{name} crashed").into());
    }
    if !output.status.success() {
        return Err(format!("{name} failed: {}", Vec::from_iter(message.lines().take(8)).join("\n")).into());
    }
    Ok(output.stdout)
}
