//! Blocks, phis, switches and loop hints.

use std::fmt::Write;

use wavesmith_ir::{Terminator, UnrollHint};

use crate::{kernel, read, run};

#[test]
fn a_call_follows_aliases() {
    let body = "%a = call i32 @twice(<2 x i32> <i32 1, i32 2>, i32 10)
        %b = call i32 @once(<2 x i32> <i32 3, i32 4>, i32 %a)
        store i32 %b, ptr addrspace(1) %p";
    let rest = "@twice = internal alias i32 (<2 x i32>, i32), ptr @once
        @once = weak hidden alias i32 (<2 x i32>, i32), ptr @add
        define i32 @add(<2 x i32> %pair, i32 %to) {
          %last = extractelement <2 x i32> %pair, i32 1
          %sum = add i32 %last, %to
          ret i32 %sum
        }";
    assert_eq!(run(body, rest, &[0]), [16]);
    let circle = crate::kernel("call void @f()", "@f = alias void (), ptr @f");
    assert!(wavesmith_import::llvm::read(&circle).unwrap_err().to_string().contains("levels of nesting"));
}

#[test]
fn blocks_come_in_any_order() {
    let body = "br label %first
        last:
          %sum = add <2 x i32> %alias, %v
          store <2 x i32> %sum, ptr addrspace(1) %same
          ret void
        middle:
          %alias = bitcast <2 x i32> %v to <2 x i32>
          %same = getelementptr i8, ptr addrspace(1) %p, i32 0
          br i1 %always, label %last, label %never
        first:
          %v = load <2 x i32>, ptr addrspace(1) %p
          %always = icmp ne ptr addrspace(1) %p, null
          br label %middle
        never:";
    assert_eq!(run(body, "", &[3, 4]), [6, 8]);
}

#[test]
fn unnamed_values_and_blocks_take_the_next_number() {
    let rest = "define i32 @f(i32, i32) {
          add i32 %0, %1
          br label %4
          %4000000000 = phi i32 [ %3, %2 ]
          mul i32 %4000000000, 2
          ret i32 %4000000001
        }";
    assert_eq!(run("%r = call i32 @f(i32 1, i32 2)\nstore i32 %r, ptr addrspace(1) %p", rest, &[0]), [6]);
}

#[test]
fn phis_swap_around_a_block_that_is_split() {
    let rest = "@t = addrspace(4) constant [2 x i32] [i32 10, i32 20]";
    let body = "entry:
          br label %loop
        loop:
          %a = phi ptr addrspace(4) [ @t, %entry ], [ %b, %loop ]
          %b = phi ptr addrspace(4) [ getelementptr (i8, ptr addrspace(4) @t, i64 4), %entry ], [ %a, %loop ]
          %n = phi i32 [ 0, %entry ], [ %next, %loop ]
          %to = getelementptr i32, ptr addrspace(1) %p, i32 %n
          %next = add i32 %n, 1
          call void @llvm.memcpy.p1.p4.i32(ptr addrspace(1) %to, ptr addrspace(4) %a, i32 %next, i1 false)
          switch i32 %next, label %loop [ i32 7, label %done
                                          i32 3, label %done ]
        done:";
    assert_eq!(run(body, rest, &[0; 3]), [10, 20, 10]);
}

#[test]
fn switches_of_every_size_find_their_case() {
    for count in [0, 1, 6, 7, 40] {
        let keys: Vec<i32> = (0..count).map(|index| (index * 11 % count) * 3 - 20).collect();
        let mut body = "entry:\n%x = load i8, ptr addrspace(1) %p\nswitch i8 %x, label %join [\n".to_owned();
        keys.iter().for_each(|key| writeln!(body, "i8 {key}, label %\"case {key}\"").unwrap());
        body += "]\n";
        keys.iter().for_each(|key| writeln!(body, "\"case {key}\": br label %join").unwrap());
        body += "join:\n%r = phi i32 [ 999, %entry ]";
        keys.iter().for_each(|key| write!(body, ", [ {}, %\"case {key}\" ]", key * 2).unwrap());
        body += "\nstore i32 %r, ptr addrspace(1) %p";
        for x in -22..100 {
            let expected = if keys.contains(&x) { x * 2 } else { 999 };
            assert_eq!(run(&body, "", &[x as u32]), [expected as u32], "{x} among {count}");
        }
    }
}

#[test]
fn a_trap_ends_its_block() {
    let module = read(&kernel("call void @llvm.trap()\nstore i32 0, ptr addrspace(1) %p", ""));
    let entry = &module.functions[0].blocks[0];
    assert_eq!((entry.insts.len(), entry.terminator), (0, Terminator::Trap));
}

#[test]
fn hints_go_to_the_header_of_their_own_loop() {
    let hints = |property: &str| {
        let body = "%c = load i1, ptr addrspace(1) %p
              br label %outer
            outer:
              br i1 %c, label %inner, label %done
            inner:
              br i1 %c, label %outer, label %inner, !llvm.loop !0
            done:";
        let rest =
            format!("!0 = distinct !{{!0, !2, null, !1}}\n!1 = !{{{property}}}\n!2 = !DILocation(line: 1, scope: !0)");
        let text = kernel(body, &rest);
        let module = read(&text);
        let hinted = module.functions[0].blocks.iter().filter(|block| block.hint != UnrollHint::None);
        hinted.map(|block| (text[block.pos.0 as usize..].starts_with("inner:"), block.hint)).collect::<Vec<_>>()
    };
    assert_eq!(hints(r#"!"llvm.loop.unroll.full""#), [(true, UnrollHint::Unroll)]);
    assert_eq!(hints(r#"!"llvm.loop.unroll.disable""#), [(true, UnrollHint::Never)]);
    assert_eq!(hints(r#"!"llvm.loop.unroll.count", i32 1"#), [(true, UnrollHint::Never)]);
    assert_eq!(hints(r#"!"llvm.loop.mustprogress""#), []);
}
