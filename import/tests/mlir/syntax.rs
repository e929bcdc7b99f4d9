//! The parser that all dialects share.

use wavesmith_import::mlir::syntax::{Attribute, Layout, MemorySpace, Type, parse};

const SAMPLE: &str = r#"
#map = affine_map<(d0) -> (d0)>
#space = #gpu.address_space<workgroup>
!tile = memref<4x?xf32, strided<[?, 1], offset: 8>, #space>
module @m attributes {flag, "odd name" = [1, 2 : i32], map = #map} {
  func.func private @outside(i32 {a.b}) -> (f32, vector<4xi8>)
  func.func @f(%tile: !tile loc("x"), %n: i32) {
    "cf.br"()[^later] : () -> ()
  ^early(%x: index):  // Uses what a later block defines.
    "test.use"(%pair#1, %x) <{sizes = array<i32: 1, -2>}> {dim = #gpu<dim y>} : (vector<4xi8>, index) -> ()
    return
  ^later:
    %pair:2 = call @outside(%n) : (i32) -> (f32, vector<4xi8>) loc(#loc1)
    %i = "test.regions"() ({ ^bb0(%n2: i1): "test.use"(%n) : (i32) -> () }, {}) : () -> index
    "cf.br"(%i)[^early] : (index) -> ()
  }
}
#loc1 = loc("a(b":1:2)
"#;

fn refusal(text: &str) -> (String, &str) {
    let error = parse(text).unwrap_err();
    (error.to_string(), &text[error.pos().0 as usize..])
}

#[test]
fn both_forms_give_one_tree() {
    for text in [SAMPLE.to_owned(), format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))] {
        let document = parse(&text).unwrap();
        assert_eq!(document.operations[0].attribute("odd name").unwrap().integers(), Some(vec![1, 2]));
        let [outside, function] = document.module_body() else { panic!() };
        assert!(outside.regions[0].blocks.is_empty());
        let Type::MemRef { shape, layout, space, .. } = &document[document.signature(function).unwrap().0[0]] else {
            panic!()
        };
        assert_eq!((shape, *space), (&vec![Some(4), None], MemorySpace::Named("workgroup")));
        assert_eq!(*layout, Layout::Strided { strides: vec![None, Some(1)], offset: Some(8) });
        let [entry, early, later] = &function.regions[0].blocks[..] else { panic!() };
        assert_eq!((entry.operations[0].successors[0], later.operations[2].successors[0]), (2, 1));
        let user = &early.operations[0];
        assert_eq!(user.operands[..], [later.operations[0].results[1], early.arguments[0]]);
        assert_eq!(user.required("sizes", Attribute::integers).unwrap(), [1, -2]);
        assert_eq!(user.required("dim", Attribute::keyword).unwrap(), "y");
        assert_eq!(early.operations[1].name, "func.return");
        assert_eq!(later.operations[1].body()[0].operands[0], entry.arguments[1]);
    }
}

#[test]
fn faults_are_named_and_placed() {
    for (text, message, place) in [
        ("func.func @f() { return %x : i32 }", "`%x` is not defined", "%x"),
        ("func.func @f() { return %x : i1 } func.func @g(%x: i1) { return }", "`%x` is not defined", "%x :"),
        ("func.func @f(%x: i1, %x: i8) { return }", "`%x` is defined twice", "%x: i8"),
        ("func.func @f(%x: i1) { return %x : i8 }", "`%x` is `i8` here but `i1`", "return"),
        ("func.func @f() { \"a.b\"()[^no] : () -> () }", "`^no` is not defined", "^no"),
        ("%a, %b = \"a.b\"() : () -> i1", "has 1 results, but 2 are named", "\"a.b"),
        ("module { linalg.generic }", "the operation `linalg.generic` is not supported", "linalg"),
    ] {
        let (found, at) = refusal(text);
        assert!(found.contains(message) && at.starts_with(place), "{text}: {found} at {at}");
    }
}

#[test]
fn depth_and_aliases_are_bounded() {
    for opening in ["module {", "tuple<", "[", "("] {
        let text = format!("{}{}", if opening == "module {" { "" } else { "#a = " }, opening.repeat(100_000));
        assert!(refusal(&text).0.contains("levels of nesting"));
    }
    let doubling: String = (0..30).map(|n| format!("#a{} = [#a{n}, #a{n}]\n", n + 1)).collect();
    assert!(refusal(&format!("#a0 = \"{}\"\n{doubling}", "x".repeat(10_000))).0.contains("expanded aliases"));
}

#[test]
fn no_truncation_panics() {
    let accepted = (0..SAMPLE.len()).filter(|&end| parse(&SAMPLE[..end]).is_ok()).count();
    assert!((1..SAMPLE.len() / 4).contains(&accepted));
}
