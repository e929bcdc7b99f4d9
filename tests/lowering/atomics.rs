//! The atomics that become loops.

use wavesmith::exec::Launch;

use crate::{check, kernel, run_words};

#[test]
fn neighbours_in_a_word_keep_their_updates() {
    let body = "%slot = urem i32 %id, 3
        %byte = getelementptr i8, ptr addrspace(1) %p, i32 %slot
        %old = atomicrmw add ptr addrspace(1) %byte, i8 9 monotonic
        %half = getelementptr half, ptr addrspace(1) %p, i32 3
        %sum = atomicrmw fadd ptr addrspace(1) %half, half 1.0 monotonic
        %pair = getelementptr i32, ptr addrspace(1) %p, i32 2
        %sums = atomicrmw fadd ptr addrspace(1) %pair, <2 x bfloat> <bfloat 1.0, bfloat 2.0> monotonic";
    // 32 nines wrap to 32, and 96 is 0x5600 as a half and 0x42c0 as a bfloat.
    assert_eq!(
        run_words(&kernel(body, ""), &Launch::linear(1, 96), &[0x7700_0001, 5, 0]),
        [0x7720_2021, 0x5600_0005, 0x4340_42c0]
    );
}

#[test]
fn a_byte_of_shared_memory() {
    let body = "store atomic i8 3, ptr addrspace(3) @v monotonic, align 1
        %missed = cmpxchg ptr addrspace(3) @v, i8 4, i8 5 monotonic monotonic
        %hit = cmpxchg ptr addrspace(3) @v, i8 3, i8 -6 monotonic monotonic
        %old = atomicrmw min ptr addrspace(3) @v, i8 1 monotonic
        %last = load atomic i8, ptr addrspace(3) @v monotonic, align 1
        %r = add i8 %old, %last";
    check(["i8"; 2], body, "@v = addrspace(3) global i8 undef", [([0; 3], 0xf4)]);
}

#[test]
fn operations_that_no_target_has() {
    let update = |op: &str, ty: &str, cases: [([u128; 2], u128); 2]| {
        let code = format!(
            "%old = atomicrmw {op} ptr addrspace(1) %at.a, {ty} %b seq_cst\n%r = load {ty}, ptr addrspace(1) %at.a"
        );
        check([ty; 2], &code, "", cases.map(|([a, b], r)| ([a, b, 0], r)));
    };
    update("nand", "i16", [([0xff0f, 0x0ff0], 0xf0ff), ([0, 1], 0xffff)]);
    update("usub_cond", "i32", [([7, 3], 4), ([3, 7], 3)]);
    update("usub_sat", "i64", [([7, 3], 4), ([3, 7], 0)]);
    update("fminimum", "float", [([0, 1 << 31], 1 << 31), ([0x3f80_0000, 0x4000_0000], 0x3f80_0000)]);
}

#[test]
fn private_memory_allocated_after_the_entry() {
    let body = "br label %later
        later:
        %slot = alloca i32, addrspace(5)
        store i32 %a, ptr addrspace(5) %slot
        %old = atomicrmw add ptr addrspace(5) %slot, i32 %b monotonic
        %r = load i32, ptr addrspace(5) %slot";
    check(["i32"; 2], body, "", [([5, 6, 0], 11)]);
}
