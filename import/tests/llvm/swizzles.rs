//! AMD's fixed patterns of exchange between lanes.

use crate::{bytes, kernel, read, run_on, words};

/// Each of 60 lanes has `%x`, its number plus 100. The wave's last four lanes are inactive.
#[track_caller]
pub fn check(call: &str, expected: impl Fn(u32) -> u32) {
    let body = format!(
        "%id = call i32 @llvm.amdgcn.workitem.id.x()
         %x = add i32 %id, 100
         %r = call i32 {call}
         %at = getelementptr i32, ptr addrspace(1) %p, i32 %id
         store i32 %r, ptr addrspace(1) %at"
    );
    let found = words(&run_on(&read(&kernel(&body, "")), 60, bytes(&[0; 60])));
    assert_eq!(found, (0..60).map(expected).collect::<Vec<_>>(), "{call}");
}

pub fn of_lane(source: u32, if_inactive: u32) -> u32 {
    if source < 60 { source + 100 } else { if_inactive }
}

#[test]
fn swizzles() {
    let swizzle = |pattern: u32| format!("@llvm.amdgcn.ds.swizzle(i32 %x, i32 {pattern})");
    check(&swizzle(0x801b), |lane| of_lane(lane ^ 3, 0));
    check(&swizzle(16 << 10 | 31), |lane| of_lane(lane ^ 16, 0));
    check(&swizzle(7 << 5 | 0x10), |lane| of_lane(lane & 0x30 | 7, 0));
}

#[test]
fn parallel_moves() {
    let update =
        |control: u32, rest: &str| format!("@llvm.amdgcn.update.dpp.i32(i32 7, i32 %x, i32 {control}, {rest})");
    let (keeps, zeros) = ("i32 15, i32 15, i1 false", "i32 15, i32 15, i1 true");
    check(&update(0xb1, keeps), |lane| of_lane(lane ^ 1, 7));
    check(&update(0x102, zeros), |lane| if lane % 16 < 14 { of_lane(lane + 2, 0) } else { 0 });
    check(&update(0x114, keeps), |lane| if lane % 16 >= 4 { lane + 96 } else { 7 });
    check(&update(0x121, keeps), |lane| of_lane(if lane % 16 == 0 { lane + 15 } else { lane - 1 }, 7));
    check(&update(0x138, keeps), |lane| if lane > 0 { lane + 99 } else { 7 });
    check(&update(0x140, "i32 15, i32 1, i1 true"), |lane| if lane % 16 < 4 { of_lane(lane ^ 15, 0) } else { 7 });
    check(&update(0x142, "i32 10, i32 15, i1 false"), |lane| [7, 115, 7, 147][lane as usize / 16]);
    check(&update(0x143, "i32 12, i32 15, i1 false"), |lane| if lane >= 32 { 131 } else { 7 });
    check(&format!("@llvm.amdgcn.mov.dpp.i32(i32 %x, i32 304, {zeros})"), |lane| of_lane(lane + 1, 0));
}

#[test]
fn moves_across_rows() {
    let reversed = format!("i32 {}, i32 {}", 0x89ab_cdef_u32, 0x0123_4567);
    let call = format!("@llvm.amdgcn.permlanex16.i32(i32 7, i32 %x, {reversed}, i1 false, i1 false)");
    check(&call, |lane| of_lane(lane ^ 31, 7));
}

#[test]
fn empty_assembly_passes_its_operand_on() {
    check(r#"asm sideeffect "", "=v,0"(i32 %x)"#, |lane| lane + 100);
}
