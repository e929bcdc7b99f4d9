//! `Math::Extern`. Public functions of our own stand in for the vendor's library.

use wavesmith::exec::{Launch, amd, ptx};
use wavesmith::ir::text;
use wavesmith::isa::{Operand, Program};
use wavesmith::{Code, Compiled, Context, Error, Math, OptLevel, Options};

use crate::{from_buffer, options, parse, refusal, run, to_buffer};

/// Keeps `live` values across calls, of which some are in a divergent loop, one stores a result, and one is a stub of
/// the other vendor.
fn kernel(live: usize) -> String {
    let lines = |line: &dyn Fn(usize) -> String| (0..live).map(line).collect::<String>();
    let loads = lines(&|n| format!("%v{n} = load volatile f64 %cells\n%u{n} = load volatile i64 %buffer, offset 56\n"));
    let sums =
        lines(&|n| format!("%f{n} = stof f64 %u{n}\n%t{n} = fma %s{n}, 0.5, %v{n}\n%s{} = fadd %t{n}, %f{n}\n", n + 1));
    format!(
        "declare @__nv_fdim(f64, f64) -> f64
        declare @__ocml_fdim_f64(f64, f64) -> f64
        declare @__nv_frexp(f64, ptr.global) -> f64
        declare @__ocml_frexp_f64(f64, ptr.global) -> f64
        kernel @k(%buffer: ptr.global) {{
            %id = local_id.x
            %index = zext i64 %id
            %offset = shl %index, 6
            %cells = ptradd %buffer, %offset
            {loads}
            %rounds = and %id, 3
            jump loop(0, 100.0)
        loop(%i: i32, %rest: f64):
            %more = icmp ult %i, %rounds
            branch %more, body, done
        body:
            %less = call @__nv_fdim(%rest, %v0)
            %least = fdim %less, 1.0
            %next = add %i, 1
            jump loop(%next, %least)
        done:
            %second = ptradd %cells, 8
            %third = ptradd %cells, 16
            %a = call @__ocml_frexp_f64(%rest, %second)
            %b = call @__nv_frexp(%v0, %third)
            %s0 = call @__ocml_fdim_f64(%a, %b)
            {sums}
            store %cells, %s{live}
            return
        }}"
    )
}

/// With a frame, and with enough values at once to need the registers that a callee must preserve, and to spill.
fn library([fdim, frexp]: [&str; 2], pointer: &str) -> String {
    let loads: String = (0..40).map(|n| format!("%x{n} = load volatile f64 %slot\n")).collect();
    let least: String = (0..40).rev().map(|n| format!("%m{n} = fmin %m{}, %x{n}\n", n + 1)).collect();
    format!(
        "public function @{fdim}(%a: f64, %b: f64) -> f64 {{
            %slot = private f64
            store volatile %slot, %a
            {loads}
            %m40 = load volatile f64 %slot
            {least}
            %difference = fsub %m0, %b
            %result = fmax %difference, 0.0
            return %result
        }}
        public function @{frexp}(%a: f64, %to: {pointer}) -> f64 {{
            %exponent = frexp_exp %a
            store %to, %exponent
            %fraction = frexp_mant %a
            return %fraction
        }}"
    )
}

fn compile(source: &str, target: &str, opt_level: OptLevel) -> Compiled {
    let options = Options { opt_level, ..options(target, Math::Extern) };
    Context::default().compile(parse(source), &options).unwrap_or_else(|error| panic!("{target}: {error}"))
}

fn items() -> Vec<Vec<u64>> {
    (0..70).map(|id| vec![(f64::from(id) / 3.0).to_bits(), 0, 0, 0, 0, 0, 0, 5]).collect()
}

#[test]
fn ptx_calls_give_the_built_in_values() {
    for level in [OptLevel::O0, OptLevel::O2] {
        let caller = compile(&kernel(2), "sm_90", level).assembly().unwrap();
        assert_eq!(caller.matches(".extern .func").count(), 2, "{caller}");
        let callees = compile(&library(["__nv_fdim", "__nv_frexp"], "ptr.private"), "sm_90", level).assembly().unwrap();
        // The caller passes a generic address.
        let callees =
            callees.replace("ld.param.u64 %d1, [$p1];", "ld.param.u64 %d1, [$p1];\ncvta.to.local.u64 %d1, %d1;");
        let (text, mut buffer) = (caller + callees.split_once(".address_size 64").unwrap().1, to_buffer(&items()));
        ptx::run(&text, None, &Launch::linear(1, 70), &mut buffer).unwrap();
        assert_eq!(from_buffer(buffer), run(&kernel(2), "interp", &items()));
    }
}

/// Does a linker's work: each callee's blocks follow the kernel's, and a call goes to the first of them.
fn link(caller: &mut Compiled, callees: Vec<Program>) {
    let Code::Amd { programs, data, .. } = &mut caller.code else { unreachable!() };
    let blocks = &mut programs[0].blocks;
    for callee in callees {
        let Some(symbol) = data.iter().position(|it| it.name == callee.info.name) else { continue };
        let start = blocks.len() as u32;
        blocks.extend(callee.blocks);
        for (number, block) in (0..).zip(blocks.iter_mut()) {
            for source in block.insts.iter_mut().flat_map(|inst| &mut inst.srcs) {
                *source = match *source {
                    Operand::Block(own) if number >= start => Operand::Block(start + own),
                    Operand::DataDistance { index, .. } if index as usize == symbol => Operand::Block(start),
                    other => other,
                };
            }
        }
    }
    data.clear();
    caller.is_relocatable = false;
}

fn run_with_library(source: &str, target: &str, level: OptLevel, items: &[Vec<u64>]) -> Vec<Vec<u64>> {
    let mut caller = compile(source, target, level);
    assert_eq!(caller.object().unwrap()[16], 1, "the type of a relocatable ELF file");
    let callees = compile(&library(["__ocml_fdim_f64", "__ocml_frexp_f64"], "ptr.private"), target, level);
    let Code::Amd { programs, .. } = callees.code else { unreachable!() };
    link(&mut caller, programs);
    let mut buffer = to_buffer(items);
    amd::run(&caller.object().unwrap(), None, &Launch::linear(1, items.len() as u32), &mut buffer).unwrap();
    from_buffer(buffer)
}

/// With 40 values, both kinds of register spill round the calls.
#[test]
fn amd_calls_give_the_built_in_values() {
    let families = ["gfx803", "gfx900", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1201"];
    let cases = families.into_iter().flat_map(|target| [(target, 2, OptLevel::O0), (target, 40, OptLevel::O2)]);
    for (target, live, level) in cases {
        let found = run_with_library(&kernel(live), target, level, &items());
        assert_eq!(found, run(&kernel(live), "interp", &items()), "{target}, {live} values, {level:?}");
    }
}

#[test]
fn the_first_sgprs_do_not_outlast_a_call() {
    let source = "declare @__ocml_fdim_f64(f64, f64) -> f64
        kernel @k(%buffer: ptr.global) {
            %difference = call @__ocml_fdim_f64(3.0, 1.0)
            %packet = dispatch_packet
            %size = load volatile i16 %packet, offset 4
            %wide = zext i64 %size
            store %buffer, %difference
            store %buffer, %wide, offset 8
            return
        }";
    for target in ["gfx900", "gfx942", "gfx1100", "gfx1201"] {
        let found = run_with_library(source, target, OptLevel::O2, &items()[..1]);
        assert_eq!(found[0][..2], [2.0_f64.to_bits(), 1], "{target}");
    }
}

#[test]
fn a_function_leaves_no_read_of_a_lane_mask_to_its_caller() {
    let source = "public function @f(%a: i32, %b: i32) -> i32 {
        %c = icmp ult %a, 7\n%d = select %c, %a, %b\nreturn %d\n}";
    let usual = options("gfx1100", Math::Extern);
    let wide = Options { target: usual.target.with_wave_size(64).unwrap(), ..usual };
    let text = Context::default().compile(parse(source), &wide).unwrap().assembly().unwrap();
    assert!(text.contains("s_mov_b64 vcc, vcc\n\ts_waitcnt_depctr 0xfffe\n\ts_setpc_b64"), "{text}");
}

#[test]
fn the_optimised_ir_declares_each_stub_of_the_target_once() {
    let source = "public function @f(%a: f32, %b: f16) -> f32, f16 {
        %c = tanh %a\n%d = tanh %b\n%e = sin approx %c\n%f = tanh %e\nreturn %f, %d\n}";
    for (target, expected) in [
        ("gfx900", &["__ocml_tanh_f32", "__ocml_tanh_f16", "__ocml_native_sin_f32"][..]),
        ("sm_90", &["__nv_tanhf", "__nv_fast_sinf"]),
    ] {
        let (module, _) = Context::default().optimize(parse(source), &options(target, Math::Extern)).unwrap();
        let again = parse(&text::print(&module));
        assert_eq!(again.functions[0].name, "f");
        assert_eq!(again.functions[1..].iter().map(|it| it.name.as_str()).collect::<Vec<_>>(), expected);
        assert!(matches!(refusal(source, &options(target, Math::Builtin)), Error::NoKernel));
    }
}

#[test]
fn a_public_function_assumes_nothing_of_its_pointers() {
    let source = "public function @f(%p: ptr.global, %q: ptr.global) -> i32 {
        %a = load i32 %p\nstore i32 %q, 1\n%b = load i32 %p\n%c = sub %a, %b\nreturn %c\n}";
    let (module, _) = Context::default().optimize(parse(source), &options("sm_90", Math::Builtin)).unwrap();
    assert_eq!(text::print(&module).matches("= load i32").count(), 2);
    let generic = refusal(&source.replace("ptr.global", "ptr.generic"), &options("sm_90", Math::Extern));
    assert!(generic.to_string().contains("generic pointer"), "{generic}");
}
