//! What the verifier refuses, where it says so, and that no module makes it or the printer panic.

use wavesmith_ir::text::{parse, print};
use wavesmith_ir::{
    Access, Block, Edge, Flags, FuncId, Function, GlobalId, List, Module, Op, Slot, Space, Terminator, Type, Value,
    VerifyErrorKind, verify,
};

/// `^` marks the place of the error.
fn assert_refused(marked: &str, message: &str) {
    let error = verify(&parse(&marked.replace('^', "")).expect(marked)).expect_err(marked);
    assert_eq!((error.kind.to_string().as_str(), Some(error.pos.0 as usize)), (message, marked.find('^')), "{marked}");
}

#[test]
fn faults_in_a_body() {
    let not_dominated = "operand 1 of `add` is not defined on every path that leads here";
    for (body, message) in [
        ("^%a = add i32 %a, 1", not_dominated),
        ("^%a = add i32 %b, 1\n%b = add %n, 1", not_dominated),
        ("branch %c, yes, join\nyes:\n%a = add %n, 1\njump join\njoin:\n^%b = add %a, 1", not_dominated),
        ("jump join\ndead:\n%a = add %n, 1\njump join\njoin:\n^%b = add %a, 1", not_dominated),
        (
            "jump b\nb:\n^branch %d, b, e\ne:\n%d = copy %c",
            "operand 1 of `branch` is not defined on every path that leads here",
        ),
        ("entry:\n^jump entry(%n, %c, %p, %k, %l)\nrest:", "no edge may enter the entry block"),
        ("^%a = zext i32 %n", "`zext` can't convert i32 to i32"),
        ("^%a = trunc i64 %n", "`trunc` can't convert i32 to i64"),
        ("^%a = bitcast f64 %n", "`bitcast` can't convert i32 to f64"),
        ("^%a = fext f64 %n", "operand 1 of `fext` is i32, but must be a float"),
        ("^%a = load i32 %n", "operand 1 of `load` is i32, but must be a pointer"),
        ("^%a = load i1 %p", "`load` takes a value of 8 bits or more, not i1"),
        ("^%a = load i32 %p, align 3", "the alignment 3 is not a power of two up to 32768"),
        ("^%a = load unwritten i32 %l", "this `load` can't have the flag `unwritten`"),
        ("^%a = and nsw %n, 1", "this `and` can't have the flag `nsw`"),
        ("^%a = select no_nan %c, %n, 1", "this `select` can't have the flag `no_nan`"),
        (
            "^store %k, %n",
            "operand 1 of `store` is ptr.constant, but must be a pointer to global, shared or private memory",
        ),
        (
            "^atomic add relaxed wave %l, %n",
            "operand 1 of `atomic` is ptr.private, but must be a pointer to global or shared memory",
        ),
        ("^%a = atomic load release device i32 %p", "an atomic `load` can't have the ordering `release`"),
        ("return\ndead:\n^%a = zext i8 %n", "`zext` can't convert i32 to i8"),
    ] {
        let header = "function @f(%n: i32, %c: i1, %p: ptr.global, %k: ptr.constant, %l: ptr.private)";
        assert_refused(&format!("{header} {{\n{body}\nreturn\n}}"), message);
    }
}

#[test]
fn faults_between_functions() {
    let group_size = "a workgroup has from 1 to 1024 work-items, and no more than `max_group_size`";
    for (source, message) in [
        ("function @f() {\n^call @f()\nreturn }", "the call to `f` is recursive"),
        ("function @f() {\ncall @g()\nreturn }\nfunction @g() {\n^call @f()\nreturn }", "the call to `f` is recursive"),
        ("kernel @k() { return }\nfunction @f() {\n^call @k()\nreturn }", "`k` is a kernel, and can't be called"),
        ("kernel ^@k() -> i32 { return 1 }", "a kernel can't have results"),
        ("kernel ^@k(%a: i32, %b: i1) { return }", "argument 2 of the kernel can't be i1"),
        ("kernel ^@k(%a: ptr.private) { return }", "argument 1 of the kernel can't be ptr.private"),
        ("kernel ^@\"\"() { return }", "a kernel's name can't be empty or hold a zero byte"),
        ("kernel ^@k() group_size(64, 32) { return }", group_size),
        ("kernel ^@k() group_size(65536, 65536, 2) max_group_size(8) { return }", group_size),
        ("kernel ^@k() max_group_size(0) { return }", group_size),
        ("shared ^@s: i32 = 1", "shared memory can't have an initialiser"),
        ("private ^@s: i32", "a global can't be in private memory"),
        ("global ^@g: i16 = [1, 2]", "the initialiser has 4 bytes, but there is room for 2"),
        ("global ^@g: i64[100000000]", "800000000 bytes is over the limit of 268435456 for a global"),
    ] {
        assert_refused(source, message);
    }
}

#[test]
fn unreachable_blocks_and_shared_callees_are_accepted() {
    let source = "
        function @leaf() { return }
        function @twice() {
            call @leaf()
            call @leaf()
            return
        dead:
            %a = add i32 %b, 1
            %b = add i32 %a, 1
            jump dead
        }";
    assert_eq!(verify(&parse(source).unwrap()), Ok(()));
}

#[test]
fn a_deep_chain_of_calls_needs_no_deep_stack() {
    let link = |n| format!("function @f{n}() {{\ncall @f{}()\nreturn }}\n", n + 1);
    let source: String = (0..50_000).map(link).collect();
    assert_eq!(verify(&parse(&(source + "function @f50000() { return }")).unwrap()), Ok(()));
}

fn sample() -> Module {
    parse(include_str!("version_1.ir")).unwrap()
}

#[test]
fn hand_built_faults_are_named() {
    type Damage = fn(&mut Function);
    let cases: [(Damage, &str); 6] = [
        (|f| f.positions.clear(), "values and positions differ in number"),
        (|f| f.blocks.clear(), "a function has no blocks"),
        (|f| f.blocks[0].insts.extend_from_within(..1), "a value is defined twice"),
        (|f| f.blocks[0].terminator = Terminator::Jump(Edge::to(Block(99))), "no such block"),
        (|f| f.blocks[4].terminator = f.blocks[0].terminator, "two lists overlap"),
        (|f| f.slots.clear(), "a constant or address doesn't fit its type"),
    ];
    for (damage, message) in cases {
        let mut module = sample();
        damage(&mut module.functions[0]);
        assert_eq!(verify(&module).unwrap_err().kind, VerifyErrorKind::Malformed(message));
    }
}

/// Changes one field, chosen by a number, to something that may be nonsense.
fn damage(function: &mut Function, mut choice: usize) {
    let mut pick = |count: usize| {
        let picked = choice % count;
        choice /= count;
        picked
    };
    let (value_count, other) = (function.insts.len(), function.insts[pick(function.insts.len())]);
    let number = [pick(value_count + 2) as u32, pick(4) as u32, u32::MAX, u32::MAX - 1][pick(4)];
    let (inst, block) = (pick(value_count), pick(function.blocks.len()));
    let (inst, block) = (&mut function.insts[inst], &mut function.blocks[block]);
    let list = List { start: number, len: pick(4) as u32 };
    let access = Access { offset: 0, align: pick(3) as u16, count: number as u8 };
    let ops = [Op::Const(number.into()), Op::Extra(number), Op::Call(FuncId(number)), Op::Global(GlobalId(number))];
    match pick(11) {
        0 => inst.op = other.op,
        1 => inst.op = ops[pick(4)],
        2 => {
            inst.op = [Op::Slot(Slot(number)), Op::Load(access), Op::Store(access), Op::FClass(number as u16)][pick(4)]
        }
        3 => inst.ty = [other.ty, Type::Void, Type::Ptr(Space::Shared)][pick(3)],
        4 => inst.args[pick(3)] = Value(number),
        5 => inst.flags = Flags::from_bits_retain(1 << pick(16)),
        6 => block.insts.push(Value(number)),
        7 => block.params.push(Value(number)),
        8 => block.terminator = Terminator::Jump(Edge { target: Block(pick(8) as u32), args: list }),
        9 => block.terminator = Terminator::Return(list),
        _ => {
            let place = pick(function.pool.len());
            function.pool[place] = Value(number);
        }
    }
}

#[test]
fn a_damaged_module_is_refused_or_survives_the_text_form() {
    let (sample, mut accepted) = (sample(), 0);
    for round in 0..20_000u64 {
        let mut module = sample.clone();
        damage(
            &mut module.functions[usize::from(round % 8 == 0)],
            (round.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 8) as usize,
        );
        let printed = print(&module);
        if verify(&module).is_ok() {
            let again = parse(&printed).unwrap_or_else(|error| panic!("{error} in\n{printed}"));
            assert_eq!((verify(&again), print(&again)), (Ok(()), printed));
            accepted += 1;
        }
    }
    assert!((100..10_000).contains(&accepted), "{accepted}");
}
