//! Generic pointers and wave sizes, through the whole pipeline.

use wavesmith::exec::{Argument, Launch, amd, interp, ptx};
use wavesmith::ir::{Module, Op, Space, Type, text};
use wavesmith::{Context, OptLevel, Options, Target};

const ITEMS: u32 = 12;

/// `%mine`, `%ours` and `%device` are generic pointers to a work-item's word in each space. They hold 100, 200 and 300.
fn kernel(body: &str) -> Module {
    let source = format!(
        "shared @tile: i32[{ITEMS}]
        kernel @k(%out: ptr.global) {{
            %id = local_id.x
            %narrow = shl %id, 2
            %offset = zext i64 %narrow
            %slot = private i32
            %mine = space_cast ptr.generic %slot
            %tile = space_cast ptr.generic @tile
            %ours = ptradd %tile, %offset
            %buffer = space_cast ptr.generic %out
            %device = ptradd %buffer, %offset
            store i32 %mine, 100
            store i32 %ours, 200
            store i32 %device, 300
            %odd = trunc i1 %id
            %low = icmp ult %id, 4
            {body}
            store %device, %r
            return
        }}"
    );
    text::parse(&source).unwrap()
}

fn options(target: &str, opt_level: OptLevel) -> Options {
    Options { target: target.parse().unwrap(), opt_level, check: true, ..Options::default() }
}

#[track_caller]
fn assert_gives(module: &Module, expected: impl Fn(u32) -> u32) {
    let wanted = [Argument::Buffer((0..ITEMS).flat_map(|id| expected(id).to_le_bytes()).collect())];
    let (launch, blank) = (Launch::linear(1, ITEMS), || [Argument::Buffer(vec![0; 4 * ITEMS as usize])]);
    let mut found = blank();
    interp::run(module, None, &launch, &mut found).unwrap();
    assert_eq!(found, wanted, "in the interpreter");
    for target in ["gfx900", "sm_90"] {
        for options in [OptLevel::O0, OptLevel::O2].map(|level| options(target, level)) {
            let (compiled, mut found) = (Context::default().compile(module.clone(), &options).unwrap(), blank());
            match options.target {
                Target::Amd(_) => _ = amd::run(&compiled.object().unwrap(), None, &launch, &mut found).unwrap(),
                Target::Nvidia(_) => ptx::run(&compiled.assembly().unwrap(), None, &launch, &mut found).unwrap(),
            }
            assert_eq!(found, wanted, "on {target} at {:?}", options.opt_level);
        }
    }
}

/// The spaces of the loads that are left, and the number of blocks.
fn loads_and_blocks(module: Module) -> (Vec<Space>, usize) {
    let kernel = Context::default().optimize(module, &options("gfx900", OptLevel::O2)).unwrap().0.functions.remove(0);
    let insts = kernel.blocks.iter().flat_map(|block| &block.insts).map(|&value| kernel.insts[value]);
    assert!(insts.clone().all(|inst| inst.ty != Type::Ptr(Space::Generic)));
    let loads = insts.filter(|inst| matches!(inst.op, Op::Load(_)));
    (loads.filter_map(|load| kernel.ty(load.args[0]).space()).collect(), kernel.blocks.len())
}

#[test]
fn an_access_branches_among_the_spaces_that_it_may_reach() {
    let module = kernel(
        "%local = select %odd, %mine, %ours
        %any = select %low, %device, %local
        %old = atomic add relaxed workgroup %any, %id
        %new = load i32 %any
        %r = add %old, %new",
    );
    assert_gives(&module, |id| id + if id < 4 { 600 } else { 400 - 200 * (id % 2) });
    let two = kernel("%local = select %odd, %mine, %ours\n%r = load volatile i32 %local");
    assert_gives(&two, |id| 200 - 100 * (id % 2));
    assert!(!loads_and_blocks(two).0.contains(&Space::Global));
}

#[test]
fn a_walk_down_shared_memory_stays_there_and_may_pass_its_start() {
    let module = kernel(
        "fence release workgroup
        barrier
        fence acquire workgroup
        jump walk(%ours, 0)
    walk(%at: ptr.generic, %sum: i32):
        %word = load i32 %at
        %r = add %sum, %word
        %next = ptradd %at, -4
        %more = icmp uge %next, %tile
        branch %more, walk(%next, %r), done
    done:",
    );
    assert_gives(&module, |id| 200 * (id + 1));
    assert_eq!(loads_and_blocks(module).0, [Space::Shared]);
}

#[test]
fn a_pointer_from_memory_is_global_unless_another_was_stored() {
    let through_memory = |pointer: &str| {
        kernel(&format!(
            "%cell = private ptr.generic
            store volatile %cell, {pointer}
            %back = load volatile ptr.generic %cell
            %r = load volatile i32 %back"
        ))
    };
    assert_gives(&through_memory("%device"), |_| 300);
    assert_eq!(loads_and_blocks(through_memory("%device")), (vec![Space::Private, Space::Global], 1));
    assert_gives(&through_memory("%ours"), |_| 200);
    assert_gives(&through_memory("%mine"), |_| 100);
}

#[test]
fn null_stays_null_and_distances_hold() {
    let module = kernel(
        "%maybe = select %odd, %ours, null
        %small = space_cast ptr.shared %maybe
        %is_null = icmp eq %small, null
        %again = space_cast ptr.generic %small
        %bits = bitcast i64 %again
        %start = bitcast i64 %tile
        %from = select %is_null, 0, %start
        %distance = sub %bits, %from
        %r = trunc i32 %distance",
    );
    assert_gives(&module, |id| id % 2 * 4 * id);
}

#[test]
fn a_target_with_other_waves_refuses_the_kernel() {
    for (lanes, fitting, other) in [(32, "sm_90", "gfx900"), (64, "gfx900", "sm_90")] {
        let module = text::parse(&format!("kernel @k() wave_size({lanes}) {{\nreturn\n}}")).unwrap();
        assert!(text::print(&module).contains(&format!("wave_size({lanes})")));
        let compile = |target| Context::default().compile(module.clone(), &options(target, OptLevel::O2));
        assert!(compile(fitting).is_ok());
        let Err(error) = compile(other) else { panic!("{other} takes waves of {lanes}") };
        assert_eq!(
            error.to_string(),
            format!("kernel `k` needs waves of {lanes} lanes, but those of {other} have {}", 96 - lanes)
        );
    }
}

#[test]
fn the_kernels_of_a_file_share_a_wave_size() {
    let module = text::parse("kernel @k() wave_size(32) {\nreturn\n}\nkernel @j() wave_size(64) {\nreturn\n}").unwrap();
    let error = Context::default().compile(module, &options("gfx1100", OptLevel::O2)).err().unwrap();
    assert!(error.to_string().ends_with("share one size, and an earlier one needs 32"), "{error}");
}

#[test]
fn a_public_function_returns_what_came_through_a_generic_pointer() {
    let source = "public function @f(%p: ptr.global, %q: ptr.shared, %first: i1) -> i32, ptr.global {
        %a = space_cast ptr.generic %p
        %b = space_cast ptr.generic %q
        %either = select %first, %a, %b
        %low, %high = load i32 %either
        %back = space_cast ptr.global %a
        return %high, %back
    }";
    let caller = "kernel @k(%out: ptr.global) {
        %id = local_id.x
        %narrow = shl %id, 2
        %offset = zext i64 %narrow
        %row = shl %id, 3
        %mine = ptradd @tile, %row
        store i32 %mine, 0, 200
        %odd = trunc i1 %id
        %table = space_cast ptr.generic @table
        %device = space_cast ptr.global %table
        %high, %back = call @f(%device, %mine, %odd)
        %low = load i32 %back
        %sum = add %low, %high
        %at = ptradd %out, %offset
        store %at, %sum
        return
    }
    shared @tile: i64[64]
    global @table: i32[2] = [1, 100]";
    for level in [OptLevel::O0, OptLevel::O2] {
        let (optimized, _) =
            Context::default().optimize(text::parse(source).unwrap(), &options("gfx900", level)).unwrap();
        let whole = text::parse(&(text::print(&optimized) + caller)).unwrap();
        assert_gives(&whole, |id| if id % 2 == 1 { 101 } else { 201 });
    }
}
