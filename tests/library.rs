//! The Rust interface, as a program that embeds the compiler uses it.
#![cfg(feature = "import")]

use std::thread;

use wavesmith::{ArgumentKind, Context, Error, Language, Options, ReadOptions, Source};

const SAXPY: &str = include_str!("../kernel.ir");
const EXAMPLES: [&str; 4] = [
    SAXPY,
    include_str!("../examples/reduce.ir"),
    include_str!("../examples/matrix_product.ir"),
    include_str!("../examples/top_k.ir"),
];

fn options(target: &str) -> Options {
    Options { target: target.parse().unwrap(), ..Options::default() }
}

fn compile(context: &mut Context, text: &str, target: &str) -> Result<wavesmith::Compiled, Error> {
    context.compile(Source::new("<test>", text)?.read(&ReadOptions::default())?.module, &options(target))
}

#[test]
fn contents_show_the_language() {
    let cases: [(&[u8], _); 11] = [
        (SAXPY.as_bytes(), Some(Language::Ir)),
        (b"\xef\xbb\xbf\r\n\tkernel @k() {", Some(Language::Ir)),
        (b"declare @f()\nkernel @k() {", Some(Language::Ir)),
        (b"declare void @f()\ndefine amdgpu_kernel void @k() {", Some(Language::Llvm)),
        (b"; ModuleID = 'kernel'", Some(Language::Llvm)),
        (b"BC\xc0\xde", Some(Language::Bitcode)),
        (b"\x03\x02\x23\x07", Some(Language::Spirv)),
        (b"HloModule m", Some(Language::Hlo)),
        (b"// A comment\nmodule @jit_f {", Some(Language::Mlir)),
        (b"#loc = loc(unknown)", Some(Language::Mlir)),
        (b"__global__ void k() {}", None),
    ];
    for (bytes, language) in cases {
        assert_eq!(Language::of_contents(bytes), language, "{}", bytes.escape_ascii());
    }
    assert_eq!(Source::new("K.LL", SAXPY).unwrap().language, Language::Llvm);
}

#[test]
fn a_diagnostic_counts_lines_and_characters_however_the_file_was_saved() {
    let text = "kernel @k() {\n    %é = add i32 %y, 1\n    return\n}\n";
    for text in [text.to_owned(), text.replace('\n', "\r\n"), text.replace('\n', "\r"), format!("\u{feff}{text}")] {
        let source = Source::new("k.ir", &text).unwrap();
        let diagnostic = source.diagnose(&source.read(&ReadOptions::default()).unwrap_err());
        let place = diagnostic.place.as_ref().unwrap();
        assert_eq!((place.line, place.column, &place.text[place.word.clone()]), (2, 18, "%y"));
        assert!(diagnostic.to_string().starts_with("k.ir:2:18: "), "{diagnostic}");
    }
}

#[test]
fn both_vendors_describe_the_arguments() {
    for target in ["gfx900", "sm_90"] {
        let kernels = compile(&mut Context::default(), SAXPY, target).unwrap().code.kernels();
        let [kernel] = kernels.as_slice() else { panic!("{kernels:?}") };
        let arguments = Vec::from_iter(kernel.arguments.iter().map(|it| (&*it.name, it.kind, it.offset, it.size)));
        let (value, buffer) = (ArgumentKind::Value, ArgumentKind::Buffer);
        assert_eq!(arguments, [("a", value, 0, 4), ("x", buffer, 8, 8), ("y", buffer, 16, 8), ("n", value, 24, 4)]);
        assert_eq!((&*kernel.name, &*kernel.target), ("saxpy", target));
    }
}

#[test]
fn bytes_depend_on_neither_threads_nor_what_a_context_did_before() {
    let jobs: Vec<_> = EXAMPLES.iter().flat_map(|text| [(text, "gfx900"), (text, "sm_90")]).collect();
    let bytes =
        |context: &mut Context, job: usize| compile(context, jobs[job].0, jobs[job].1).unwrap().object().unwrap();
    let fresh: Vec<_> = (0..jobs.len()).map(|job| bytes(&mut Context::default(), job)).collect();
    let too_large = "shared @s: i8[1000000]\nkernel @k() {\n store @s, i8 1\n return\n}";
    thread::scope(|scope| {
        for stride in [1, 3, 5, 7] {
            let (mut context, fresh) = (Context::default(), &fresh);
            scope.spawn(move || {
                for job in (0..fresh.len()).map(|turn| turn * stride % fresh.len()) {
                    assert!(compile(&mut context, too_large, "gfx900").is_err());
                    assert!(bytes(&mut context, job) == fresh[job], "job {job}");
                }
            });
        }
    });
}
