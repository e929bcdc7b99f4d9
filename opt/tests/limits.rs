//! Refusals, positions, and kernels that are large in one way or another.

mod common;

use std::fmt::Write;

use wavesmith_ir::{Module, Op, text};
use wavesmith_opt::{Decision, ErrorKind, OptLevel, Optimizer, Options};

const HEAD: &str = "kernel @k(%out: ptr.global, %n: i32) {\n";

fn repeat(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| line(index, index + 1)).collect()
}

fn size(module: &Module) -> usize {
    module.functions[0].blocks.iter().map(|block| block.insts.len()).sum()
}

fn optimize(body: &str) -> Module {
    let (module, mut optimizer) = (common::parse(body), Optimizer::default());
    common::optimize(&mut optimizer, &module, OptLevel::O0);
    common::optimize(&mut optimizer, &module, OptLevel::O2).0
}

#[test]
fn calls_that_double_at_each_level_are_refused() {
    let callers =
        repeat(40, |this, next| format!("function @f{this}() {{\ncall @f{next}()\ncall @f{next}()\nreturn\n}}\n"));
    let module = common::parse(&format!("{HEAD}call @f0()\nreturn\n}}\n{callers}function @f40() {{\nreturn\n}}\n"));
    let error = Optimizer::default().optimize(module.clone(), &Options::default()).unwrap_err();
    assert!(matches!(error.kind, ErrorKind::TooLarge { kernel } if kernel == "k"));
    assert_eq!(error.pos, module.functions[0].pos);
}

#[test]
fn remarks_come_only_when_asked_for_and_point_at_the_header() {
    let body = format!("{HEAD}jump head(0)\nhead(%i: i32):\n%more = icmp slt %i, %n\nbranch %more, body, done\n")
        + "body:\nstore volatile %out, %i\n%next = add %i, 1\njump head(%next)\ndone:\nreturn\n}\n";
    let (module, mut optimizer) = (common::parse(&body), Optimizer::default());
    let (_, remarks) = common::optimize(&mut optimizer, &module, OptLevel::O2);
    let found: Vec<_> = remarks.iter().map(|remark| (remark.pos, remark.decision)).collect();
    assert_eq!(found, [(module.functions[0].blocks[1].pos, Decision::RunTimeCount)]);
    assert_eq!(optimizer.optimize(module, &Options::default()).unwrap().1, []);
}

#[test]
fn a_deep_chain_of_calls() {
    let callers = repeat(10_000, |this, next| {
        format!("function @f{this}(%x: i32) -> i32 {{\n%y = add %x, 1\n%z = call @f{next}(%y)\nreturn %z\n}}\n")
    });
    let last = "function @f10000(%x: i32) -> i32 {\nreturn %x\n}\n";
    assert_eq!(size(&optimize(&format!("{HEAD}%r = call @f0(%n)\nstore %out, %r\nreturn\n}}\n{callers}{last}"))), 2);
}

#[test]
fn many_diamonds_over_one_variable() {
    let diamonds = repeat(4000, |this, next| {
        format!(
            "a{this}:\n%x{this} = load i32 %slot\n%c{this} = icmp ult %x{this}, %n\nbranch %c{this}, b{this}, a{next}\n"
        ) + &format!("b{this}:\n%y{this} = mul %x{this}, 3\nstore %slot, %y{this}\njump a{next}\n")
    });
    let start = "%slot = private i32[1]\n%id = local_id.x\nstore %slot, %id\njump a0\n";
    let result = optimize(&format!("{HEAD}{start}{diamonds}a4000:\n%r = load i32 %slot\nstore %out, %r\nreturn\n}}\n"));
    assert_eq!((result.functions[0].blocks.len(), size(&result)), (1, 3 * 4000 + 2));
}

#[test]
fn many_early_returns() {
    let checks = repeat(10_000, |this, next| {
        format!(
            "a{this}:\n%x{this} = load volatile i32 %out\n%c{this} = icmp eq %x{this}, %n\nbranch %c{this}, done({this}), a{next}\n"
        )
    });
    let result = optimize(&format!(
        "{HEAD}jump a0\n{checks}a10000:\njump done(-1)\ndone(%r: i32):\nstore %out, %r\nreturn\n}}\n"
    ));
    assert_eq!(result.functions[0].blocks.len(), 10_001);
}

#[test]
fn a_nest_of_counted_loops_stops_growing() {
    let mut body = format!("{HEAD}jump h0(0)\n");
    for depth in 0..12 {
        let inner = if depth < 11 {
            format!("jump h{}(0)", depth + 1)
        } else {
            "store volatile %out, %i11\njump l11".to_owned()
        };
        let outer = if depth > 0 { format!("l{}", depth - 1) } else { "done".to_owned() };
        writeln!(body, "h{depth}(%i{depth}: i32) unroll:\n{inner}\nl{depth}:\n%j{depth} = add %i{depth}, 1").unwrap();
        writeln!(body, "%c{depth} = icmp ult %j{depth}, 10\nbranch %c{depth}, h{depth}(%j{depth}), {outer}").unwrap();
    }
    let stores = size(&optimize(&(body + "done:\nreturn\n}\n")));
    assert!((1000..50_000).contains(&stores), "{stores}");
}

/// Each branch has a block of its own on the way to its step, so the copier goes to and fro in a deep tree.
fn stair(steps: usize) -> String {
    let branches = repeat(steps, |this, next| {
        format!(
            "a{this}:\n%v{this} = xor %n, {next}\n%c{this} = icmp eq %v{this}, %id\nbranch %c{this}, b{this}, a{next}\n"
        )
    });
    let stair = repeat(steps, |this, next| {
        format!("b{this}:\n%w{this} = xor %n, {}\nstore volatile %out, %w{this}\njump s{this}\n", this / 2 + 1)
            + &format!("s{this}:\n%x{this} = mul %n, %id\nstore volatile %out, %x{this}\njump s{next}\n")
    });
    format!("{HEAD}%id = local_id.x\njump a0\n{branches}a{steps}:\nreturn\n{stair}s{steps}:\nreturn\n}}\n")
}

#[test]
fn values_are_reused_from_far_up_a_deep_tree() {
    let kernel = optimize(&stair(500)).functions.remove(0);
    let count = |op| kernel.blocks.iter().flat_map(|block| &block.insts).filter(|&&it| kernel.op(it) == op).count();
    assert_eq!([Op::Xor, Op::Mul].map(count), [500, 500]);
}

/// The optimiser must be as good as new afterwards.
fn refusal(body: &str) -> ErrorKind {
    let mut optimizer = Optimizer::default();
    let error = optimizer.optimize(common::parse(body), &Options::default()).unwrap_err();
    let again = common::optimize(&mut optimizer, &common::parse(&stair(3)), OptLevel::O2).0;
    assert_eq!(text::print(&again), text::print(&optimize(&stair(3))));
    error.kind
}

#[test]
fn variables_times_edges_have_a_limit() {
    let slots = repeat(6000, |this, _| format!("%s{this} = private i32[1]\nstore %s{this}, %n\n"));
    let cases = repeat(6000, |this, next| {
        format!("a{this}:\n%c{this} = icmp eq %n, {this}\nbranch %c{this}, b{this}, a{next}\n")
            + &format!("b{this}:\nstore i32 %s{this}, 1\njump a6000\n")
    });
    let body = format!("{HEAD}{slots}jump a0\n{cases}a6000:\nreturn\n}}\n");
    assert!(matches!(refusal(&body), ErrorKind::TooManyJoins { .. }));
}

#[test]
fn instructions_times_their_depth_have_a_limit() {
    let headers = repeat(4000, |this, next| format!("h{this}:\njump h{next}\n"));
    let latches = repeat(4000, |this, next| format!("l{next}:\nbranch %c, h{this}, l{this}\n"));
    let stores = "store volatile %out, %n\n".repeat(25_000);
    let body =
        format!("{HEAD}%c = icmp eq %n, 0\njump h0\n{headers}h4000:\n{stores}jump l4000\n{latches}l0:\nreturn\n}}\n");
    assert!(matches!(refusal(&body), ErrorKind::TooNested { .. }));
}

#[test]
fn values_have_a_limit_in_the_middle_of_inlining() {
    let callers = repeat(14, |this, next| {
        format!("function @f{this}(%p: ptr.global) {{\ncall @f{next}(%p)\ncall @f{next}(%p)\nreturn\n}}\n")
    });
    let loads = repeat(32, |load, _| repeat(16, |part, _| format!("%v{load}.{part}, ")) + "= load volatile i32 %p\n");
    let last = format!("function @f14(%p: ptr.global) {{\n{}return\n}}\n", loads.replace(", =", " ="));
    let body = format!("{HEAD}call @f0(%out)\nreturn\n}}\n{callers}{last}");
    assert!(matches!(refusal(&body), ErrorKind::TooManyValues { .. }));
}

#[test]
fn an_array_with_very_many_accesses_stays_in_memory() {
    let slots = |count| {
        let accesses = repeat(count, |this, next| {
            format!("%i{this} = and %x{this}, 252\n%p{this} = ptradd %slot, %i{this}\n%x{next} = load i32 %p{this}\n")
        });
        let start = "%slot = private i32[64]\n%x0 = local_id.x\nstore %slot, %n\n";
        optimize(&format!("{HEAD}{start}{accesses}store %out, %x{count}\nreturn\n}}\n")).functions[0].slots.len()
    };
    assert_eq!([10, 300].map(slots), [0, 1]);
}

#[test]
fn private_memory_adds_up_over_calls() {
    let array = "%array = private i32[4194304]\nstore volatile %array, i32 1\n";
    let body = format!("{HEAD}{array}call @f()\nreturn\n}}\nfunction @f() {{\n{array}return\n}}\n");
    for check in [false, true] {
        let outcome =
            Optimizer::default().optimize(text::parse(&body).unwrap(), &Options { check, ..Options::default() });
        assert!(matches!(outcome.unwrap_err().kind, ErrorKind::TooMuchMemory { needed: 0x200_0000, .. }));
    }
}
