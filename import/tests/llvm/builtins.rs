//! Calls to OpenCL's built-in functions with any types are either refused or read into a valid module.

use crate::kernel;

const NAMES: &str = "sin pown ilogb nan remquo frexp clamp mix sign native_recip abs mad_sat mul24 upsample rotate dot
    cross distance normalize isnan signbit isless any select bitselect shuffle shuffle2 convert_int_sat convert_half_rtz
    vload3 vloada_half4 vstore2 vstore_half_rtp get_global_id get_work_dim barrier atomic_inc atomic_cmpxchg atomic_load
    atomic_fetch_sub atomic_compare_exchange_weak atomic_flag_clear async_work_group_copy to_local get_fence
    sub_group_any sub_group_reduce_max sub_group_shuffle work_group_broadcast work_group_scan_exclusive_add";
const TYPES: [&str; 12] = [
    "i1",
    "i8",
    "i32",
    "i128",
    "float",
    "bfloat",
    "<2 x i32>",
    "<2 x float>",
    "<3 x float>",
    "ptr",
    "ptr addrspace(4)",
    "{}",
];

#[test]
fn no_signature_gives_a_panic_or_an_invalid_module() {
    let mut state = 1_u32;
    let mut roll = |sides: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 16) as usize % sides
    };
    let mut accepted = 0;
    for name in NAMES.split_whitespace() {
        for _ in 0..200 {
            // Most overloads have few distinct types.
            let few = [(); 2].map(|()| TYPES[roll(TYPES.len())]);
            let types: Vec<_> = (0..roll(5)).map(|_| few[roll(2)]).collect();
            let result = [few[0], few[1], "void"][roll(3)];
            let callee = format!("{result} @_Z{}{name}i", name.len());
            let arguments: Vec<_> = types.iter().map(|ty| format!("{ty} zeroinitializer")).collect();
            let call = format!("call {callee}({})", arguments.join(", "));
            if let Ok(module) =
                wavesmith_import::llvm::read(&kernel(&call, &format!("declare {callee}({})", types.join(", "))))
            {
                wavesmith_ir::verify(&module).unwrap_or_else(|error| panic!("{call}: {error}"));
                assert_eq!(module.functions.len(), 1, "{call} is left to a library");
                accepted += 1;
            }
        }
    }
    assert!(accepted > 100, "{accepted}");
}
