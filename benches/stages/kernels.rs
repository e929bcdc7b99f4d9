//! Kernels of any size, as LLVM IR text.

use std::fmt::Write;

/// Gives a module of about this many instructions.
type Generator = fn(usize) -> String;

pub const SHAPES: [(&str, Generator); 4] =
    [("straight", straight), ("branchy", branchy), ("crowded", crowded), ("many", many)];

const HEAD: &str = r#"target triple = "amdgcn-amd-amdhsa"
declare i32 @llvm.amdgcn.workitem.id.x()
"#;

const START: &str = r#"define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
b0:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %t
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %t
  %x0 = load i32, ptr addrspace(1) %from, align 4
"#;

/// `step(i, i + 1)` gives the text that makes one `%x` from the one before.
fn chain(steps: usize, step: impl Fn(usize, usize) -> String) -> String {
    let mut text = [HEAD, START].concat();
    text.extend((0..steps).map(|i| step(i, i + 1)));
    writeln!(text, "  store i32 %x{steps}, ptr addrspace(1) %to, align 4\n  ret void\n}}").unwrap();
    text
}

/// Loads and arithmetic in one block.
fn straight(instructions: usize) -> String {
    chain(instructions / 5, |i, next| {
        format!(
            "  %p{i} = getelementptr i32, ptr addrspace(1) %from, i32 {}
  %v{i} = load i32, ptr addrspace(1) %p{i}, align 4
  %m{i} = mul i32 %x{i}, %v{i}
  %s{i} = lshr i32 %m{i}, {}
  %x{next} = xor i32 %m{i}, %s{i}\n",
            64 * next,
            1 + i % 31
        )
    })
}

/// One divergent `if` after another, each with a store that keeps it a branch.
fn branchy(instructions: usize) -> String {
    chain(instructions / 8, |i, next| {
        format!(
            "  %c{i} = icmp ult i32 %x{i}, {}
  br i1 %c{i}, label %then{i}, label %b{next}
then{i}:
  %p{i} = getelementptr i32, ptr addrspace(1) %to, i32 {}
  store i32 %x{i}, ptr addrspace(1) %p{i}, align 4
  %m{i} = mul i32 %x{i}, 747796405
  br label %b{next}
b{next}:
  %y{i} = phi i32 [ %x{i}, %b{i} ], [ %m{i}, %then{i} ]
  %x{next} = add i32 %y{i}, %t\n",
            (next as u32).wrapping_mul(2_654_435_761) >> 1,
            64 * next
        )
    })
}

/// Chains of 250 values that are made forward and used backward, so that each must spill.
fn crowded(instructions: usize) -> String {
    const LIVE: usize = 250;
    chain(instructions / (4 * LIVE), |i, next| {
        let mut text = format!("  %v{i}.0 = add i32 %x{i}, %t\n  %h{i}.{LIVE} = add i32 %x{i}, 1\n");
        for k in 1..=LIVE {
            writeln!(text, "  %m{i}.{k} = mul i32 %v{i}.{}, 747796405\n  %v{i}.{k} = xor i32 %m{i}.{k}, {k}", k - 1)
                .unwrap();
        }
        for k in (1..=LIVE).rev() {
            writeln!(text, "  %g{i}.{k} = mul i32 %h{i}.{k}, 31\n  %h{i}.{} = xor i32 %g{i}.{k}, %v{i}.{k}", k - 1)
                .unwrap();
        }
        text + &format!("  %x{next} = add i32 %h{i}.0, 1\n")
    })
}

/// A kernel for every 100 instructions.
fn many(instructions: usize) -> String {
    let kernel = branchy(100).replace(HEAD, "");
    HEAD.to_owned()
        + &String::from_iter((0..instructions / 100).map(|index| kernel.replace("@k(", &format!("@k{index}("))))
}
