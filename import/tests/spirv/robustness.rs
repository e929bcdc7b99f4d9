//! Damaged, deep and huge input gets an answer, never a panic.

use wavesmith_import::{ErrorKind, limits, spirv};

use crate::kernels::{LIBRARY, POINTERS, arguments_sample, control_sample};
use crate::shaders::{
    constants_sample, functions_sample, layout_sample, resources_sample, subgroup_sample, table_sample,
};
use crate::{assemble, bytes, kernel, read, shader, words};

fn samples() -> Vec<Vec<u8>> {
    let kernels =
        [arguments_sample(), control_sample(), kernel(POINTERS[0], POINTERS[1]), kernel(LIBRARY[0], LIBRARY[1])];
    let shaders = [resources_sample, layout_sample, constants_sample, subgroup_sample, functions_sample];
    let texts = kernels.into_iter().chain(shaders.map(|sample| sample())).chain([table_sample("")]);
    texts.map(|text| assemble(&text)).collect()
}

fn is_accepted(binary: &[u8]) -> bool {
    let pos = match spirv::read(binary) {
        Ok(module) => wavesmith_ir::verify(&module).err().map(|error| error.pos),
        Err(error) => Some(error.pos()),
    };
    pos.inspect(|&pos| assert!(pos.0 as usize <= binary.len() && !spirv::describe_place(binary, pos).is_empty()))
        .is_none()
}

#[test]
fn both_byte_orders_give_the_same_module() {
    for sample in samples() {
        let swapped: Vec<u8> = words(&sample).into_iter().flat_map(u32::to_be_bytes).collect();
        let [little, big] = [sample, swapped].map(|binary| wavesmith_ir::text::print(&spirv::read(&binary).unwrap()));
        assert_eq!(little, big);
    }
}

#[test]
fn a_truncated_file_is_refused() {
    let sample = assemble(&resources_sample());
    assert!((0..sample.len()).all(|length| !is_accepted(&sample[..length])));
}

#[test]
fn mutations_are_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    let rounds = std::env::var("WAVESMITH_MUTATIONS").map_or(1000, |count| count.parse().unwrap());
    for sample in samples() {
        let (original, mut accepted) = (words(&sample), 0);
        for _ in 0..rounds {
            let mut changed = original.clone();
            for _ in 0..random.usize(1..3) {
                let word = &mut changed[random.usize(..original.len())];
                *word = match random.u8(..8) {
                    _ if *word >> 16 != 0 && random.bool() => *word & !0xffff | random.u32(..410),
                    0 => *word ^ 1 << random.u32(..32),
                    1 => [0, 1 << 31, u32::MAX][random.usize(..3)],
                    _ => random.u32(..original[3]),
                };
            }
            accepted += usize::from(is_accepted(&bytes(&changed)));
        }
        assert!((rounds / 100..rounds / 2).contains(&accepted), "{accepted}");
    }
}

#[track_caller]
fn exceeds(binary: &[u8], expected: u64) {
    let error = spirv::read(binary).map(drop).unwrap_err();
    assert!(matches!(*error.kind(), ErrorKind::Limit { limit, .. } if limit == expected), "{error}");
}

#[test]
fn sizes_and_nesting_have_limits() {
    let using = |rest: &str, body: &str| assemble(&shader(rest, body));
    exceeds(&using("%t = TypeStruct %t", "%a = Undef %t"), limits::NESTING);
    exceeds(&using("%c = SpecConstantOp %u32 IAdd %c %c", "Store %own %c"), limits::NESTING);
    exceeds(&using("%t = TypeArray %u8 %u32=100000", "%a = Undef %t"), limits::VALUE_SCALARS);
    exceeds(&using("%t = TypeArray %u64 %u64=-1", "%a = Variable %Function*t Function"), limits::OBJECT_BYTES);
    let buffers =
        "%t = TypeArray %block %u32=100000; Decorate %v Binding 0; %v = Variable %StorageBuffer*t StorageBuffer";
    exceeds(&using(buffers, ""), limits::SHADER_BUFFERS);
    let mut sparse = words(&using("", ""));
    sparse[3] = u32::MAX;
    exceeds(&bytes(&sparse), limits::SPIRV_IDS);
}

#[test]
fn a_long_chain_of_calls_needs_no_stack() {
    let function = |n| {
        format!(
            "%g{n} = Function %void 0 %signature; %l{n} = Label; %c{n} = FunctionCall %void %g{}; Return; FunctionEnd;",
            n + 1
        )
    };
    let chain: String = (0..3000).map(function).collect();
    let last = "%g3000 = Function %void 0 %signature; %l = Label; %n = ArrayLength %u32 %out 0; Return; FunctionEnd";
    let module = read(&shader(&(chain + last), "%c = FunctionCall %void %g0"));
    assert!(module.functions.iter().all(|function| function.params().len() == 2));
}
