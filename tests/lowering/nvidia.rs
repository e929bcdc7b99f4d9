//! What rests on threads of a warp that run apart, or on how a launch for NVIDIA passes its arguments.

use wavesmith::exec::{Argument, Launch, interp, ptx};
use wavesmith::ir::{Module, text};
use wavesmith::{Context, OptLevel};

use crate::options;

/// The words of the first argument afterwards, on which the interpreter and the PTX must agree, and the last PTX.
#[track_caller]
fn run(module: &Module, threads: u32, others: &[Argument]) -> (Vec<u32>, String) {
    let launch = Launch::linear(1, threads);
    let fresh = || [&[Argument::Buffer(vec![0; 4 * threads as usize])], others].concat();
    let (mut interpreted, mut text) = (fresh(), String::new());
    interp::run(module, None, &launch, &mut interpreted).unwrap();
    for (target, level) in [("sm_50", OptLevel::O2), ("sm_90", OptLevel::O0), ("sm_90", OptLevel::O2)] {
        let mut found = fresh();
        text = Context::default().compile(module.clone(), &options(target, level)).unwrap().assembly().unwrap();
        ptx::run(&text, None, &launch, &mut found).unwrap();
        assert!(found == interpreted, "{found:x?} is not {interpreted:x?}, from {text}");
    }
    let Argument::Buffer(bytes) = &interpreted[0] else { unreachable!() };
    (bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect(), text)
}

/// A kernel that stores the word `%r` at `%out`, its thread's place. `@s` is a word of shared memory for each thread.
fn kernel(body: &str) -> Module {
    let source = format!(
        r#"target triple = "nvptx64-nvidia-cuda"
        @s = addrspace(3) global [64 x i32] undef
        define ptx_kernel void @k(ptr %p) "nvvm.maxntid"="1024" {{
        entry:
            %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
            %out = getelementptr i32, ptr %p, i32 %id
            {body}
            store i32 %r, ptr %out
            ret void
        }}"#
    );
    text::parse(&text::print(&wavesmith::import::llvm::read(&source).unwrap())).unwrap()
}

#[test]
fn a_warp_barrier_hands_data_over() {
    // In a loop that the two halves of a warp leave at different times.
    let body = "%own = getelementptr i32, ptr addrspace(3) @s, i32 %id
        %partner = xor i32 %id, 1
        %other = getelementptr i32, ptr addrspace(3) @s, i32 %partner
        %last = lshr i32 %id, 4
        br label %again
    again:
        %turn = phi i32 [0, %entry], [%next, %again]
        %value = phi i32 [%id, %entry], [%r, %again]
        store i32 %value, ptr addrspace(3) %own
        %members = call i32 @llvm.nvvm.activemask()
        call void @llvm.nvvm.bar.warp.sync(i32 %members)
        %theirs = load i32, ptr addrspace(3) %other
        call void @llvm.nvvm.bar.warp.sync(i32 %members)
        %r = add i32 %theirs, 100
        %next = add i32 %turn, 1
        %more = icmp ult i32 %turn, %last
        br i1 %more, label %again, label %done
    done:";
    let expected: Vec<u32> = (0..64).map(|id| (id ^ (id / 16 + 1) & 1) + 100 * (id / 16 + 1)).collect();
    assert_eq!(run(&kernel(body), 64, &[]).0, expected);
}

#[test]
fn shuffles_by_a_fixed_distance_need_no_lane_number() {
    for (width, distance) in [(32, 1), (32, 16), (8, 3), (4, 2)] {
        for mode in ["up", "down", "bfly"] {
            let bounds = (32 - width) << 8 | if mode == "up" { 0 } else { 31 };
            let call =
                format!("%r = call i32 @llvm.nvvm.shfl.sync.{mode}.i32(i32 -1, i32 %id, i32 {distance}, i32 {bounds})");
            let source = |id: u32| match mode {
                "up" if id % width >= distance => id - distance,
                "down" if id % width + distance < width => id + distance,
                "bfly" => id ^ distance,
                _ => id,
            };
            let (found, text) = run(&kernel(&call), 64, &[]);
            assert_eq!(found, (0..64).map(source).collect::<Vec<_>>(), "{call}");
            assert!(!text.contains("%laneid"), "{text}");
        }
    }
}

#[test]
fn nvidia_modules_get_the_atomic_addition_and_the_limit_that_llvm_gives_them() {
    let body = "%old = atomicrmw fadd ptr %out, float 1.5 monotonic
        %r = load i32, ptr %out";
    let (found, text) = run(&kernel(body), 1, &[]);
    assert_eq!(found, [1.5_f32.to_bits()]);
    assert!(text.contains("global.add.f32") && text.contains(".maxntid 1024"), "{text}");
}

#[test]
fn other_modules_keep_denormals_in_an_atomic_addition_unless_they_waive_them() {
    let sum = |waiver: &str| {
        let body = format!("%old = atomicrmw fadd ptr addrspace(1) %p, float 0x36A0000000000000 monotonic{waiver}");
        let (module, mut arguments) = (crate::kernel(&body, "!0 = !{}"), [Argument::Buffer(vec![0; 4])]);
        let report = interp::run(&module, None, &Launch::default(), &mut arguments).unwrap();
        let text = Context::default().compile(module, &options("sm_90", OptLevel::O2)).unwrap().assembly().unwrap();
        (report.doubts[0][0].is_approximate(), text.contains("global.add.f32"))
    };
    assert_eq!([sum(""), sum(", !amdgpu.ignore.denormal.mode !0")], [(false, false), (true, true)]);
}

#[test]
fn shared_arguments_keep_their_alignment_and_their_null() {
    let source = "kernel @k(%out: ptr.global, %small: ptr.shared, %large: ptr.shared align 64, %none: ptr.shared) {
        %address = bitcast i32 %large
        %rest = and %address, 63
        %is_null = icmp eq %none, null
        %flag = zext i32 %is_null
        store %out, %rest, %flag
        return
    }";
    let others = [Argument::Shared(4), Argument::Shared(64), Argument::Null];
    assert_eq!(run(&text::parse(source).unwrap(), 2, &others).0, [0, 1]);
}

#[test]
fn a_wave_fence_orders_a_volatile_flag_for_the_lanes_elsewhere() {
    let fences = |flag| {
        let body = format!("store %out, i32 7\nfence acq_rel wave\nstore {flag} %out, i32 1, offset 4\nreturn");
        let module = text::parse(&format!("kernel @k(%out: ptr.global) {{\n{body}\n}}")).unwrap();
        let compiled = Context::default().compile(module, &options("sm_90", OptLevel::O2)).unwrap();
        compiled.assembly().unwrap().matches("fence.acq_rel.cta").count()
    };
    assert_eq!(["", "volatile"].map(fences), [0, 1]);
}
