//! The cases in `tests/files`. A case starts with `// # title`, and is a module without its version line.
//!
//! | Comment | What must hold at `-O2` |
//! | --- | --- |
//! | `// 2: text` | Two lines of the printed result contain the text. |
//! | `// in loop 2: text` | The same, of the lines in loops. |
//! | `// remark: text` | The next remark contains the text. A case with any of these lists them all. |
//!
//! Every case is also interpreted before and after optimisation, at both levels. Its buffers hold small integers,
//! and its scalars take several values.

mod common;

use wavesmith_exec::{Argument, Launch, interp};
use wavesmith_ir::analysis::{Cfg, Dominators, Loops};
use wavesmith_ir::{ArgumentKind, Module, text};
use wavesmith_opt::{OptLevel, Optimizer, Remark};

const BUFFER_WORDS: u32 = 8192;

/// The bytes of the buffers afterwards, each with the bits that are settled.
fn interpret(module: &Module, scalar: u64) -> Vec<(u8, u8)> {
    let function = &module.functions[module.kernels().next().unwrap()];
    let kernel = function.kernel.as_ref().unwrap();
    let word = |index: u32| index.wrapping_mul(2_654_435_761) >> 28;
    let arguments =
        (1..).zip(&kernel.arguments).zip(function.params()).map(|((number, argument), &param)| match argument.kind {
            ArgumentKind::Buffer { .. } => {
                Argument::Buffer((0..BUFFER_WORDS).flat_map(|index| word(index * number + 1).to_le_bytes()).collect())
            }
            _ => Argument::Bytes(scalar.to_le_bytes()[..function.ty(param).bytes() as usize].to_vec()),
        });
    let mut arguments: Vec<Argument> = arguments.collect();
    let launch = Launch::linear(1, kernel.group_size.map_or(16, |size| size[0]));
    let report = interp::run(module, None, &launch, &mut arguments).unwrap();
    let buffers = arguments.iter().zip(&report.doubts).filter_map(|(argument, doubts)| match argument {
        Argument::Buffer(bytes) => Some(bytes.iter().zip(doubts)),
        _ => None,
    });
    buffers.flatten().map(|(&byte, doubt)| (byte, doubt.settled_bits())).collect()
}

fn assert_same_results(before: &Module, after: &Module, context: &str) {
    for scalar in [0, 1, 5, 12] {
        let pairs = interpret(before, scalar).into_iter().zip(interpret(after, scalar));
        for (place, ((expected, settled), (found, _))) in pairs.enumerate() {
            assert_eq!(found & settled, expected & settled, "byte {place}, with scalars of {scalar}, in {context}");
        }
    }
}

/// The printed lines of the first kernel, each with whether it is in a loop.
fn lines(module: &Module) -> Vec<(String, bool)> {
    let cfg = Cfg::new(&module.functions[0]);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let mut blocks = module.functions[0].block_ids().skip(1);
    let (printed, mut is_in_loop) = (text::print(module), false);
    let body = printed.lines().skip_while(|line| !line.starts_with("kernel")).skip(1).take_while(|&line| line != "}");
    let mark = |line: &str| {
        if line.starts_with('b') {
            is_in_loop = loops.depth(blocks.next().unwrap()) > 0;
        }
        (line.to_owned(), is_in_loop)
    };
    body.map(mark).collect()
}

fn assert_expectations(case: &str, result: &Module, remarks: &[Remark], context: &str) {
    let (lines, mut expected_remarks, mut checked) = (lines(result), Vec::new(), 0);
    for (key, wanted) in case.lines().filter_map(|line| line.strip_prefix("// ")?.split_once(": ")) {
        if key == "remark" {
            expected_remarks.push(wanted);
        } else if let Ok(count) = key.trim_start_matches("in loop ").parse::<usize>() {
            let matches = |(line, is_in_loop): &&(String, bool)| {
                line.contains(wanted) && (*is_in_loop || !key.starts_with("in loop"))
            };
            assert_eq!(lines.iter().filter(matches).count(), count, "`{key}: {wanted}` in {context}");
            checked += 1;
        }
    }
    assert!(checked > 0, "nothing is expected of {context}");
    let found: Vec<String> = remarks.iter().map(Remark::to_string).collect();
    let agree = found.len() == expected_remarks.len()
        && found.iter().zip(&expected_remarks).all(|(found, wanted)| found.contains(wanted));
    assert!(agree || expected_remarks.is_empty(), "remarks {found:#?} in {context}");
}

fn run_cases(file: &str) {
    let mut optimizer = Optimizer::default();
    for case in file.split("// # ").skip(1) {
        let (title, body) = case.split_once('\n').unwrap();
        let module = common::parse(body);
        for level in [OptLevel::O0, OptLevel::O2] {
            let (result, remarks) = common::optimize(&mut optimizer, &module, level);
            let context = format!("\"{title}\" at {level:?}:\n{}", text::print(&result));
            assert_same_results(&module, &result, &context);
            if level == OptLevel::O2 {
                assert_expectations(body, &result, &remarks, &context);
            }
        }
    }
}

macro_rules! files {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            run_cases(include_str!(concat!("files/", stringify!($name), ".ir")));
        }
    )*};
}

files!(fold flow private memory loops unroll);
