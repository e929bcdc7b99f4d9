//! The table in both directions, and the messages about names.

use std::collections::HashSet;

use wavesmith::ir::{MathFn, Type, text};
use wavesmith::{Context, Math, Stub};
use wavesmith_libm_device::Vendor;

use crate::{caller, options, parse, refusal, stub};

#[test]
fn each_name_is_one_stub() {
    let mut names = HashSet::new();
    for known in Stub::all() {
        let found = stub(&known.to_string());
        assert_eq!((found.parameters(), found.results()), (known.parameters(), known.results()), "{known}");
        assert!(names.insert(known.to_string()), "{known} is there twice");
    }
}

#[test]
fn an_operation_and_its_stub_lead_to_each_other() {
    let types = [Type::F16, Type::F32, Type::F64];
    for (&function, ty) in MathFn::ALL.iter().flat_map(|function| types.map(|ty| (function, ty))) {
        let stubs = [Vendor::Amd, Vendor::Nvidia].map(|vendor| Stub::for_operation(vendor, function, ty, false));
        let is_half_of_a_stub = matches!(function, MathFn::LgammaSign | MathFn::Remquo | MathFn::Fract | MathFn::Modf);
        assert_eq!(stubs[0].is_none(), is_half_of_a_stub, "{function:?}");
        for stub in stubs.into_iter().flatten() {
            let module = Context::default().resolve(parse(&caller(stub)), &Default::default()).unwrap();
            assert!(text::print(&module).contains(&format!("= {} {ty} ", function.name())), "{stub}");
        }
    }
}

#[test]
fn every_stub_has_a_valid_body_or_says_that_it_has_none() {
    let mut context = Context::default();
    for stub in Stub::all() {
        match context.resolve(parse(&caller(stub)), &Default::default()) {
            Ok(module) => wavesmith::ir::verify(&module).unwrap_or_else(|error| panic!("{stub}: {error}")),
            Err(error) => assert!(!stub.is_built_in() && error.to_string().contains("--math vendor"), "{error}"),
        }
    }
}

#[test]
fn a_misspelt_stub_is_refused_at_its_call_with_the_right_name() {
    for (wrong, right) in [
        ("_ocml_exp_f32", "__ocml_exp_f32"),
        ("__ocml_epx_f32", "__ocml_exp_f32"),
        ("__ocml_tanh_F32", "__ocml_tanh_f32"),
        ("nv_expf", "__nv_expf"),
        ("erff", "__nv_erff"),
    ] {
        let source = caller(stub(right)).replace(right, wrong);
        for math in [Math::Builtin, Math::Extern] {
            let error = refusal(&source, &options("sm_90", math));
            assert!(error.to_string().ends_with(&format!("did you mean `{right}`?")), "{error}");
            assert!(source[error.pos().unwrap().0 as usize..].lines().next().unwrap().contains("call"));
        }
    }
    let unrelated = caller(stub("__nv_expf")).replace("__nv_expf", "my_helper");
    let error = refusal(&unrelated, &options("gfx900", Math::Builtin));
    assert_eq!(error.to_string(), "`my_helper` is not defined in this module");
}

#[test]
fn a_stub_without_a_built_in_version_becomes_that_of_the_target() {
    let compiled =
        Context::default().compile(parse(&caller(stub("__ocml_fma_rtz_f64"))), &options("sm_90", Math::Extern));
    assert!(compiled.unwrap().assembly().unwrap().contains("call ($s0), __nv_fma_rz,"));
}

#[test]
fn a_stub_with_other_types_is_refused() {
    let source = caller(stub("__nv_exp")).replace("__nv_exp", "__nv_expf");
    let error = refusal(&source, &options("sm_90", Math::Extern)).to_string();
    assert_eq!(error, "`__nv_expf` is declared as `(f64) -> f64`, but it is `(f32) -> f32`");
}

#[test]
fn a_declaration_that_no_kernel_reaches_does_no_harm() {
    let source = "declare @missing()\ndeclare @__nv_sinf(i1)\nfunction @unused() {\ncall @missing()\nreturn\n}
        kernel @k(%p: ptr.global, %x: f32) {\n%y = sin %x\nstore %p, %y\nreturn\n}";
    let compiled = Context::default().compile(parse(source), &options("sm_90", Math::Extern)).unwrap();
    let text = compiled.assembly().unwrap();
    assert!(text.contains("__nv_sinf(.param .b32 $p0);") && !text.contains("missing"), "{text}");
}
