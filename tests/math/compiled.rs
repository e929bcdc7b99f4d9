//! The library through the whole pipeline, on both emulators.

use wavesmith::exec::{Argument, Launch, amd, interp, ptx};
use wavesmith::ir::{Function, MathFn, Module, Op, Type, text};
use wavesmith::{Context, OptLevel, Options, Target};

use crate::accuracy::Call;
use crate::assert_within_bound;
use crate::inputs::inputs;
use crate::kernel::{GROUP_SIZE, buffer, kernel, results};

fn options(target: &str, opt_level: OptLevel) -> Options {
    Options { target: target.parse().unwrap(), opt_level, check: true, ..Options::default() }
}

/// With no options, on the interpreter.
fn run(module: &Module, options: Option<&Options>, approximate: bool, operands: &[[u64; 2]]) -> Vec<u64> {
    let groups = operands.len().div_ceil(GROUP_SIZE) as u32;
    let launch = Launch { approximate, ..Launch::linear(groups, GROUP_SIZE as u32) };
    let mut arguments = [Argument::Buffer(buffer(operands))];
    match options.map(|options| (options.target, Context::default().compile(module.clone(), options).unwrap())) {
        None => _ = interp::run(module, None, &launch, &mut arguments).unwrap(),
        Some((Target::Amd(_), code)) => _ = amd::run(&code.object().unwrap(), None, &launch, &mut arguments).unwrap(),
        Some((_, code)) => ptx::run(&code.assembly().unwrap(), None, &launch, &mut arguments).unwrap(),
    }
    let [Argument::Buffer(bytes)] = arguments else { unreachable!() };
    results(&bytes)
}

fn every_call() -> impl Iterator<Item = (MathFn, Type, Module, Vec<[u64; 2]>)> {
    let kinds = MathFn::ALL.iter().flat_map(|&function| [Type::F16, Type::F32, Type::F64].map(|ty| (function, ty)));
    kinds.map(|(function, ty)| {
        let stride = if function.arity() == 1 { 1 } else { 5 };
        let operands = inputs(function, ty).step_by(stride).take(2 * function.arity() * GROUP_SIZE).collect();
        (function, ty, text::parse(&kernel(function, ty)).unwrap(), operands)
    })
}

#[test]
fn bounds_hold_however_the_hardware_errs() {
    for (function, ty, module, operands) in every_call() {
        for (target, level) in [("gfx900", OptLevel::O2), ("sm_90", OptLevel::O2), ("sm_90", OptLevel::O0)] {
            for (&operands, found) in operands.iter().zip(run(&module, Some(&options(target, level)), true, &operands))
            {
                assert_within_bound(&Call::new(function, ty, operands, found), (target, level));
            }
        }
    }
}

#[test]
fn the_interpreter_gives_the_bits_of_amds_code() {
    for (function, ty, module, operands) in every_call() {
        let expected = run(&module, None, false, &operands);
        for level in [OptLevel::O0, OptLevel::O2] {
            let found = run(&module, Some(&options("gfx900", level)), false, &operands);
            for (index, &operands) in operands.iter().enumerate() {
                let [expected, found] = [&expected, &found].map(|bits| Call::new(function, ty, operands, bits[index]));
                let are_nan = expected.found.is_nan() && found.found.is_nan();
                assert!(are_nan || expected.found.to_bits() == found.found.to_bits(), "{found:?}, not {expected:?}");
            }
        }
    }
}

/// A kernel in which `body` makes `%r` of the `f64` `%x`.
fn around(body: &str) -> Module {
    let source = kernel(MathFn::Exp, Type::F64).replace("%result = exp %x", body).replace("%result", "%r");
    text::parse(&source).unwrap()
}

fn optimized(module: Module) -> Module {
    Context::default().optimize(module, &options("gfx900", OptLevel::O2)).unwrap().0
}

fn count(kernel: &Function, is_counted: impl Fn(Op) -> bool) -> usize {
    kernel.blocks.iter().flat_map(|block| &block.insts).filter(|&&value| is_counted(kernel.op(value))).count()
}

#[test]
fn functions_with_several_results_share_their_work() {
    let blocks = |body| optimized(around(body)).functions[0].blocks.len();
    assert_eq!(blocks("%s = sin %x\n%c = cos %x\n%t = tan %x\n%r = fma %s, %c, %t"), blocks("%r = sin %x"));
    let both = "%a = remainder %x, %y\n%n = remquo %x, %y\n%r = ldexp %a, %n";
    assert_eq!(blocks(both), blocks("%r = remainder %x, %y"));
}

#[test]
fn constant_calls_fold_and_leave_no_table() {
    let module = around("%s = sin f64 1e22\n%r = pow %s, -3.0");
    let folded = optimized(module.clone());
    assert!(folded.globals.is_empty());
    assert_eq!(count(&folded.functions[0], |op| op == Op::Fma), 0);
    assert_eq!(run(&folded, None, false, &[[0; 2]]), run(&module, None, false, &[[0; 2]]));
}

#[test]
fn the_table_takes_no_name_that_the_module_has() {
    let once = text::print(&optimized(around("%r = sin %x")));
    let again = text::parse(&format!("{once}\n{}", kernel(MathFn::Cos, Type::F32).replace("@call", "@other"))).unwrap();
    assert_eq!(text::parse(&text::print(&optimized(again))).unwrap().globals.len(), 2);
}

#[test]
fn calls_branch_within_loops_and_branches() {
    let module = around(
        "jump head(0.0, 0)
    head(%sum: f64, %i: i32):
        %big = fcmp ogt %sum, 0.5
        branch %big, wrap, next(%sum)
    wrap:
        %cosine = cos %x
        %rest = fmod %x, %sum
        %wrapped = fmul %rest, %cosine
        jump next(%wrapped)
    next(%part: f64):
        %sine = sin %x
        %r = fadd %part, %sine
        %j = add %i, 1
        %more = icmp ult %i, %local
        branch %more, head(%r, %j), done
    done:",
    );
    let operands: Vec<_> = (0..GROUP_SIZE as i32).map(|index| [1.7_f64.powi(index * 3).to_bits(), 0]).collect();
    let expected = run(&module, None, false, &operands);
    for level in [OptLevel::O0, OptLevel::O2] {
        assert_eq!(run(&module, Some(&options("gfx900", level)), false, &operands), expected);
    }
}
