//! Refusals, positions, and kernels that are large in one way or another.

mod common;

use std::fmt::Write;

use wavesmith_ir::Module;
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
