//! The text form: what it reads, what it prints, and where it places its errors.

use wavesmith_ir::text::{parse, print};
use wavesmith_ir::{ArgumentKind, Module, Type, float, verify};

fn read(source: &str) -> Module {
    let module = parse(source).unwrap_or_else(|error| panic!("{error} at {:?}", &source[error.pos.0 as usize..]));
    verify(&module).unwrap();
    module
}

/// A file of the first version, which every later one must read.
const STORED: &str = include_str!("version_1.ir");

#[test]
fn a_stored_file_prints_as_it_always_did() {
    let printed = include_str!("version_1.printed.ir");
    assert_eq!(print(&read(STORED)), printed);
    assert_eq!(print(&read(printed)), printed);
}

#[test]
fn line_endings_tabs_and_a_byte_order_mark_change_nothing() {
    let foreign = format!("\u{feff}{}", STORED.replace('\n', "\r\n\r\n").replace("    ", "\t"));
    assert_eq!(print(&read(&foreign)), print(&read(STORED)));
}

#[test]
fn every_prefix_and_every_deletion_gives_a_module_or_a_placed_error() {
    for (at, character) in STORED.char_indices() {
        for source in [STORED[..at].to_owned(), [&STORED[..at], &STORED[at + character.len_utf8()..]].concat()] {
            let pos = parse(&source).map_or_else(|error| Some(error.pos), |module| Some(verify(&module).err()?.pos));
            assert!(pos.is_none_or(|pos| source.is_char_boundary(pos.0 as usize)));
        }
    }
}

#[test]
fn results_without_names_are_limited() {
    let (results, calls) = (["i8"; 20_000].join(", "), "call @f()\n".repeat(20_000));
    let error = parse(&format!("declare @f() -> {results}\nkernel @k() {{\n{calls}return\n}}")).unwrap_err();
    assert!(error.to_string().contains("more than 16777216 results"), "{error}");
}

fn constant(ty: Type, text: &str) -> u64 {
    let module = read(&format!("function @f() -> {ty} {{ return {text} }}"));
    module.functions[0].constant(module.functions[0].pool[0]).unwrap()
}

#[test]
fn constants_have_their_bits() {
    for (ty, text, bits) in [
        (Type::I8, "-128", 0x80),
        (Type::I8, "255", 0xff),
        (Type::I64, "-0x8000000000000000", 1 << 63),
        (Type::I64, "18446744073709551615", u64::MAX),
        (Type::F32, "1", 0x3f80_0000),
        (Type::F32, "-0.0", 0x8000_0000),
        (Type::F32, "0x1.8p1", 0x4040_0000),
        (Type::F32, "-0x1p-149", 0x8000_0001),
        (Type::F32, "0x7f800001", 0x7f80_0001),
        // By way of `f64` this would be a tie, and round down.
        (Type::F32, "1.00000005960464477539062501", 0x3f80_0001),
        (Type::F16, "65504", 0x7bff),
        (Type::F16, "-inf", 0xfc00),
        (Type::F64, "1e-3", 1e-3f64.to_bits()),
        (Type::F64, "nan", 0x7ff8 << 48),
    ] {
        assert_eq!(constant(ty, text), bits, "{ty} {text}");
    }
}

#[test]
fn floats_survive_printing() {
    let spread =
        |ty: Type| (0..20_000u64).map(move |n| (ty, n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - ty.bits())));
    let halves = (0..1 << 16).map(|bits| (Type::F16, bits));
    for (ty, bits) in halves.chain(spread(Type::F32)).chain(spread(Type::F64)) {
        let printed = print(&read(&format!("function @f() -> {ty} {{ return {bits:#x} }}")));
        let text = printed.split_whitespace().nth_back(1).unwrap();
        assert_eq!(constant(ty, text), bits, "{text} for {}", float::to_f64(ty, bits));
    }
}

#[test]
fn names_that_clash_or_need_quotes_survive_printing() {
    let mut module = read("global @g: i8\nfunction @f() { return }\nkernel @k(%a: i32, %b: i32, %c: i32) { return }");
    let awkward = "a \"b\"\\\n}é//";
    module.globals[0].name = awkward.to_owned();
    module.functions.iter_mut().for_each(|function| function.name = awkward.to_owned());
    let kernel = module.functions[1].kernel.as_mut().unwrap();
    kernel.arguments.iter_mut().zip([awkward, awkward, "0"]).for_each(|(argument, name)| argument.name = name.into());
    let again = read(&print(&module));
    assert_eq!(again.functions[1].name, awkward);
    assert_eq!(again.functions[1].kernel, module.functions[1].kernel);
}

#[test]
fn a_kernel_states_its_launch() {
    let module = read("kernel @k(%s: f32[3] align 16, %0: ptr.shared) group_size(8, 4) { return }");
    let kernel = module.functions[0].kernel.as_ref().unwrap();
    assert_eq!((kernel.group_size, kernel.max_group_size, kernel.whole_groups), (Some([8, 4, 1]), 32, true));
    let arguments: Vec<_> = kernel.arguments.iter().map(|argument| (&*argument.name, argument.kind)).collect();
    assert_eq!(
        arguments,
        [("s", ArgumentKind::Bytes { size: 12, align: 16 }), ("", ArgumentKind::Shared { align: 16 })]
    );
}

/// `^` marks the place of the error.
fn assert_error(marked: &str, message: &str) {
    let error = parse(&marked.replace('^', "")).expect_err(marked);
    assert_eq!((error.to_string().as_str(), Some(error.pos.0 as usize)), (message, marked.find('^')), "{marked}");
}

#[test]
fn errors_in_a_body_name_their_place_and_cause() {
    for (body, message) in [
        ("%a = ^plus %n, 1", "`plus` is not an operation"),
        ("%a = add ^%m, 1", "`%m` is not defined"),
        ("%a = add %n, ^%m", "`%m` is not defined"),
        ("^%n = add %n, 1", "`%n` is defined twice"),
        ("%a = add %n, ^%x", "`%x` is f32, but must be i32"),
        ("%a = ^add %x, %x", "`add` takes an integer of 8 bits or more, not f32"),
        ("%a = ^add %n", "`add` takes 2 operand(s), but has 1"),
        ("%a = add %n ^1", "expected `,` or the end of the line, found `1`"),
        ("%a = add %n,\n^%b = add %n, 1", "expected an operand, found the next instruction"),
        ("%a = add %n, ^4294967296", "`4294967296` is out of range for i32"),
        ("%a = add %n, ^1.5", "`1.5` is not a constant of type i32"),
        ("%a = fadd %x, ^1e39", "`1e39` is out of range for f32"),
        ("%a = ^add 1, 2", "the type of `add` can't be inferred here: write it before the first operand"),
        (
            "%a = ^add %b, 2\n%b = add %n, 1",
            "the type of `add` can't be inferred here: write it before the first operand",
        ),
        ("%a = ^load %p", "the type of `load` can't be inferred here: write it before the first operand"),
        ("%a = zext i64 ^1", "the type of `1` can't be inferred here: write it before the constant"),
        ("^%a = store %p, %n", "`store` has 0 result(s) here, not 1"),
        ("^store %p", "an access carries from 1 to 16 values, not 0"),
        ("%a = icmp ^lt %n, 1", "expected a comparison, such as `eq` or `slt`, found `lt`"),
        ("%a =^\n", "expected an operation, found the end of the line"),
        ("jump ^next\nlast:", "there is no block named `next`"),
        ("jump ^next(1)\nnext:", "`next` takes 0 operand(s), but has 1"),
        ("jump next(^%x)\nnext(%i: i32):", "`%x` is f32, but must be i32"),
        ("barrier\n^next:", "the block must end with `jump`, `branch`, `return`, `trap` or `unreachable`"),
        ("call ^@g()", "`@g` is not defined"),
        ("%a = load i8 ^@f", "`@f` is not a variable"),
        ("%\"a^\\q\" = lane_id", "a string's escapes are \\\\, \\\", \\n, \\t and \\x with two hex digits"),
    ] {
        assert_error(&format!("function @f(%n: i32, %x: f32, %p: ptr.global) {{\n{body}\nreturn\n}}"), message);
    }
}

#[test]
fn errors_between_functions_name_their_place_and_cause() {
    for (source, message) in [
        ("version ^2", "the file needs version 2 of the text form, but this compiler reads up to 1"),
        (
            "^define void @f()",
            "expected `kernel`, `function`, `declare`, `global`, `constant` or `shared`, found `define`",
        ),
        ("global @g: i8\nglobal ^@g: i8", "`@g` is defined twice"),
        ("global @g: i64[^1000000000]", "`1000000000` is out of range for a count"),
        ("global @g: i8[4] = ^\"ab", "expected a constant, found a string that isn't closed"),
        ("kernel @k() {\nreturn\n^", "expected a block's label or `}`, found the end of the file"),
        ("kernel @k(%a: ^int) { return }", "expected a type, found `int`"),
    ] {
        assert_error(source, message);
    }
}

#[test]
fn the_reference_opens_with_a_valid_program() {
    let program = include_str!("../../docs/ir.md").split("```").nth(1).unwrap();
    assert_eq!(read(program).functions[0].blocks.len(), 4);
}

#[test]
fn declarations_and_public_functions_print_as_they_were_read() {
    let text = "version 1

public function @twice(%0: f32) -> f32 {
    %1, %2 = call @split(%0, 1)
    call @\"no results\"()
    return %1
}

declare @split(f32, i32) -> f32, i32

declare @\"no results\"()
";
    let mut module = read(text);
    assert_eq!(print(&module), text);
    assert_eq!(module.roots().map(|id| id.index()).collect::<Vec<_>>(), [0]);
    assert_eq!(module.declare("split", Default::default(), &[], &[]).index(), 1);
    module.functions.push(module.functions[1].clone());
    assert_eq!(verify(&module).unwrap_err().kind, wavesmith_ir::VerifyErrorKind::DuplicateSymbol);
    assert!(parse("declare @f()\ndeclare @f()").is_err());
}
