//! What each AMD generation does in its own way: the instructions appear, and give the interpreter's values.

use wavesmith::exec::{Argument, Launch, amd, interp};
use wavesmith::ir::{Module, text};
use wavesmith::{Compiled, Context, Options, Target};

const ITEMS: u32 = 128;
const FAMILIES: [&str; 10] =
    ["gfx803", "gfx908", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1100/64", "gfx1150", "gfx1200"];

/// `%at` is the work-item's 16 bytes, which hold `%a` to `%d`. They are also small floats.
fn kernel(attributes: &str, body: &str) -> Module {
    let source = format!(
        "shared @cell: f64
        kernel @k(%words: ptr.global, %n: i32) {attributes} {{
            %id = local_id.x
            %index = zext i64 %id
            %offset = shl %index, 4
            %at = ptradd %words, %offset
            %a, %b, %c, %d = load i32 %at, align 16
            {body}
            return
        }}"
    );
    text::parse(&source).unwrap()
}

/// `/64` asks for waves of that size.
fn target(name: &str) -> Target {
    let target: Target = name.trim_end_matches("/64").parse().unwrap();
    if name.ends_with("/64") { target.with_wave_size(64).unwrap() } else { target }
}

fn compile(name: &str, module: &Module) -> Compiled {
    let options = Options { target: target(name), check: true, ..Options::default() };
    Context::default().compile(module.clone(), &options).unwrap()
}

fn arguments() -> [Argument; 2] {
    let words = (0..4 * ITEMS).map(|index| 0x3f00_0000 | index.wrapping_mul(0x9e37_79b9) & 0x80ff_ffff);
    [Argument::Buffer(words.flat_map(u32::to_le_bytes).collect()), Argument::Bytes(3_u32.to_le_bytes().into())]
}

/// Gives the assembly, once it has computed what the interpreter does.
#[track_caller]
fn run(name: &str, module: &Module) -> String {
    let (compiled, mut expected, mut found) = (compile(name, module), arguments(), arguments());
    let launch = Launch { wave_size: target(name).wave_size(), ..Launch::linear(1, ITEMS) };
    interp::run(module, None, &launch, &mut expected).unwrap();
    amd::run(&compiled.object().unwrap(), None, &launch, &mut found).unwrap_or_else(|error| panic!("{name}: {error}"));
    assert!(found == expected && found != arguments(), "{name} gives other values");
    compiled.assembly().unwrap()
}

/// Runs on every family. Exactly those named use the instruction.
#[track_caller]
fn assert_used_on(module: &Module, instruction: &str, names: &str) {
    let users: Vec<_> = FAMILIES.into_iter().filter(|name| run(name, module).contains(instruction)).collect();
    assert_eq!(users.join(" "), names, "{instruction}");
}

fn repeat(numbers: impl Iterator<Item = u32>, piece: impl Fn(u32) -> String) -> String {
    numbers.map(piece).collect()
}

#[test]
fn products_of_bytes_and_halves_become_dot_products() {
    let dot = |extend: &str, width: u32| {
        let field = |word: &str, n: u32| {
            format!(
                "%{word}.moved{n} = lshr %{word}, {}\n %{word}.part{n} = trunc i{width} %{word}.moved{n}
                %{word}{n} = {extend} i32 %{word}.part{n}\n",
                n * width
            )
        };
        let terms = repeat(0..32 / width, |n| {
            format!("{}{} %p{n} = mul %a{n}, %b{n}\n %s{} = add %s{n}, %p{n}\n", field("a", n), field("b", n), n + 1)
        });
        kernel("", &format!("%s0 = xor %c, %d\n {terms} store %at, %s{}", 32 / width))
    };
    let with_bytes = "gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1100/64 gfx1150 gfx1200";
    assert_used_on(&dot("zext", 8), "v_dot4_u32_u8", with_bytes);
    assert_used_on(&dot("sext", 8), "v_dot4_i32_i", with_bytes);
    assert_used_on(&dot("zext", 16), "v_dot2_u32_u16", "gfx908 gfx90a gfx942 gfx1030");
    assert_used_on(&dot("sext", 16), "v_dot2_i32_i16", "gfx908 gfx90a gfx942 gfx1030");
}

#[test]
fn adjacent_floats_share_an_instruction() {
    let module = kernel(
        "",
        "%w, %x, %y, %z = load f32 %at, align 16
        %scale = utof f32 %id
        %first = fma %w, %scale, %z
        %second = fma %x, %scale, %y
        %low = fmul %first, %y
        %high = fmul %second, %z
        store %at, %low, %high, align 8",
    );
    assert_used_on(&module, "v_pk_fma_f32", "gfx90a gfx942");
    assert_used_on(
        &kernel("", "%x = and %a, 7\n %y = and %b, 9\n store %at, %x, %y, %x, 5, align 16"),
        "v_dual_",
        "gfx1100 gfx1150 gfx1200",
    );
}

#[test]
fn uniform_floats_stay_on_the_scalar_unit() {
    let module =
        kernel("", "%x = stof f32 %n\n %y = fma %x, 0.3, %x\n %z = floor %y\n %r = ftos i32 %z\n store %at, %r");
    assert_used_on(&module, "s_fmac_f32", "gfx1150 gfx1200");
}

#[test]
fn float_atomics_are_used_only_where_they_are_exact() {
    let add = |ty: &str, scope: &str| kernel("", &format!("atomic fadd relaxed {scope} {ty} %at, 1.5"));
    assert_used_on(&add("f32", "device"), "atomic_add_f32", "gfx942 gfx1200");
    assert_used_on(&add("f64", "device"), "atomic_add_f64", "gfx942");
    assert_used_on(&add("f32", "system"), "atomic_add_f32", "");
}

#[test]
fn at_system_scope_only_what_pci_express_carries_is_one_instruction() {
    for (ty, value) in [("i32", "%a"), ("i64", "%wide")] {
        for op in ["add", "sub", "swap", "and", "or", "xor", "umin", "umax", "smin", "smax", "inc", "dec"] {
            for scope in ["device", "system"] {
                let body = format!(
                    "%wide = sext i64 %b\n %old = atomic {op} relaxed {scope} {ty} %at, {value}\n store %at, %old, offset 8"
                );
                let is_carried = scope == "device" || matches!(op, "add" | "sub" | "swap");
                for name in ["gfx803", "gfx942", "gfx1200"] {
                    let text = run(name, &kernel("", &body));
                    assert_eq!(text.contains("atomic_cmpswap"), !is_carried, "{text}");
                    assert_eq!(text.contains("atomic_sub"), (op, scope) == ("sub", "device"), "{text}");
                }
            }
        }
    }
}

#[test]
fn a_scalar_load_that_may_run_again_keeps_its_base() {
    // Whichever of these has the base's registers free for its result must not take them.
    for offset in [4, 8, 12] {
        let source = format!(
            "kernel @k(%words: ptr.global, %n: i32) {{
                %id = local_id.x
                %is_first = icmp eq %id, 0
                branch %is_first, work, end
            work:
                %w, %x, %y, %z = load i32 @table, offset {offset}
                store %words, %z, %y, %x, %w
                jump end
            end:
                return
            }}
            public constant @table: i32[8] align 16 = [1, 2, 3, 4, 5, 6, 7, 8]"
        );
        for name in ["gfx900", "gfx942", "gfx1010"] {
            assert!(run(name, &text::parse(&source).unwrap()).contains("s_load_dwordx4"));
        }
    }
}

#[test]
fn a_spilled_shift_count_stays_out_of_gfx90as_last_vgpr() {
    let counts = repeat(0..140, |n| format!("%n{n} = load volatile i32 %at, offset {}\n", n % 4 * 4));
    let shifts = repeat(0..140, |n| {
        format!(
            "%w{n} = zext i64 %n{n}\n %l{n} = load volatile i64 %at\n %h{n} = shl %l{n}, %w{n}
            %s{} = xor %s{n}, %h{n}\n",
            n + 1
        )
    });
    let text = run("gfx90a", &kernel("", &format!("%s0 = sext i64 %a\n {counts} {shifts} store %at, %s140")));
    let shifts = text.lines().filter(|line| line.contains("v_lshlrev_b64"));
    let counts: Vec<u32> = shifts.filter_map(|line| line.split(", v").nth(1)?.parse().ok()).collect();
    assert!(text.contains("buffer_load_dword") && counts.len() == 140);
    assert!(counts.iter().all(|count| count % 2 == 0), "{counts:?}");
}

/// OpenCL's `get_num_groups` adds the partial one itself. The emulator launches none, so only the code can show this.
#[test]
fn a_partial_group_is_not_counted() {
    let code = |attribute| {
        let text = run("gfx900", &kernel(attribute, "%count = group_count.x\n store %at, %count"));
        text.split_once("s_endpgm").unwrap().0.to_owned()
    };
    assert_eq!(code("partial_groups"), code(""));
}

/// Keeps this many vector and scalar words live at once.
fn crowded(group_size: u32, vectors: u32, scalars: u32) -> Module {
    let make = repeat(0..vectors, |n| format!("%v{n} = load volatile i32 %at, offset {}\n", n % 4 * 4))
        + &repeat(0..scalars, |n| {
            format!("%x{n} = load volatile i32 %at\n %y{n} = add %x{n}, {n}\n %v{} = first_lane %y{n}\n", vectors + n)
        });
    let fold = repeat(0..vectors + scalars, |n| {
        format!("%l{n} = load volatile i32 %at\n %m{n} = mul %s{n}, %l{n}\n %s{} = add %m{n}, %v{n}\n", n + 1)
    });
    let body = format!("%s0 = copy %a\n {make} {fold} store %at, %s{}", vectors + scalars);
    kernel(&format!("max_group_size({group_size})"), &body)
}

#[test]
fn vgprs_spill_to_accumulation_registers_before_memory() {
    let module = crowded(256, 300, 0);
    assert_used_on(&module, "v_accvgpr_read", "gfx908 gfx90a gfx942");
    assert!(run("gfx942", &module).contains(".amdhsa_private_segment_fixed_size 0\n"));
}

#[test]
fn spills_reach_beyond_the_offset_field_and_into_lanes() {
    let module = crowded(1024, 1300, 150);
    for name in ["gfx803", "gfx908", "gfx942", "gfx1010", "gfx1100"] {
        assert!(run(name, &module).contains("v_writelane_b32"), "{name}");
    }
}

#[test]
fn a_shuffle_reaches_the_other_half_of_a_wide_wave() {
    let module = kernel("", "%lane = xor %id, %b\n %r = shuffle %a, %lane\n store %at, %r");
    for name in ["gfx1010/64", "gfx1030/64", "gfx1100/64", "gfx1200/64", "gfx1100"] {
        run(name, &module);
    }
}

#[test]
fn a_kernel_gets_the_waves_that_it_needs() {
    for (name, lanes) in [("gfx1100", 64), ("gfx1100/64", 32)] {
        let text = compile(name, &kernel(&format!("wave_size({lanes})"), "")).assembly().unwrap();
        assert!(text.contains(&format!(".wavefront_size: {lanes}")), "{text}");
    }
}

#[test]
fn a_trap_stops_the_launch() {
    let module = kernel("", "%odd = trunc i1 %id\n branch %odd, stop, end\n stop:\n trap\n end:");
    for name in FAMILIES {
        let outcome =
            amd::run(&compile(name, &module).object().unwrap(), None, &Launch::linear(1, ITEMS), &mut arguments());
        assert!(outcome.is_err_and(|error| error.to_string().contains("trap")), "{name}");
    }
}

#[test]
fn no_branch_of_gfx1010_skips_63_words() {
    let mut padded = 0;
    for count in 50..70 {
        let steps = repeat(0..count, |n| {
            format!("%x{} = {} %x{n}, %{}\n", n + 1, ["xor", "sub"][n as usize % 2], ["b", "c", "d"][n as usize % 3])
        });
        let body = format!(
            "%odd = trunc i1 %id\n branch %odd, then, end\n then:\n %x0 = copy %a\n {steps} store %at, %x{count}\n jump end\n end:"
        );
        padded += usize::from(run("gfx1010:xnack-", &kernel("", &body)).contains("s_nop"));
    }
    assert_eq!(padded, 1);
}

/// The emulator has no caches. These are the sequences of LLVM's `AMDGPUUsage`, less the waits for nothing.
#[test]
fn each_memory_model_has_its_cache_operations() {
    let cases = [
        ("gfx803", "workgroup", "load; wait; store"),
        ("gfx803", "device", "load glc; wait; wbinvl1_vol; store"),
        ("gfx90a", "device", "load glc; wait; wbinvl1_vol; store"),
        ("gfx90a", "system", "load glc; wait; invl2; wbinvl1_vol; wbl2; wait; store"),
        ("gfx942", "workgroup", "load sc0; wait; store sc0"),
        ("gfx942", "device", "load sc1; wait; inv sc1; wbl2 sc1; wait; store sc1"),
        ("gfx942", "system", "load sc0 sc1; wait; inv sc0 sc1; wbl2 sc0 sc1; wait; store sc0 sc1"),
        ("gfx1030", "workgroup", "load glc; wait; gl0_inv; store"),
        ("gfx1030", "device", "load glc dlc; wait; gl1_inv; gl0_inv; store"),
        ("gfx1100", "system", "load glc; wait; gl1_inv; gl0_inv; store"),
        ("gfx1200", "workgroup", "load SE; wait; inv SE; wait; store SE"),
        ("gfx1200", "system", "load SYS; wait; inv SYS; wb SYS; wait; wait; store SYS"),
    ];
    for (name, scope, expected) in cases {
        let module =
            kernel("", &format!("%x = atomic load acquire {scope} i32 %at\n atomic store release {scope} %at, %x"));
        let text = compile(name, &module).assembly().unwrap();
        let steps: Vec<_> = text.lines().filter_map(memory_step).skip_while(|step| step == "wait").collect();
        assert_eq!(steps.join("; "), expected, "{name}, {scope}");
    }
}

/// A wait, or an operation on vector memory with its cache bits.
fn memory_step(line: &str) -> Option<String> {
    let mut words = line.split_whitespace();
    let (unit, operation) = words.next()?.split_once('_')?;
    if unit == "s" && operation.starts_with("wait") && operation != "wait_alu" {
        return Some("wait".to_owned());
    }
    let operation = operation.trim_end_matches("_dword").trim_end_matches("_b32");
    let bits = words.filter_map(|word| {
        word.strip_prefix("scope:SCOPE_").or(["glc", "dlc", "sc0", "sc1"].contains(&word).then_some(word))
    });
    ["flat", "global", "buffer"]
        .contains(&unit)
        .then(|| [operation].into_iter().chain(bits).collect::<Vec<_>>().join(" "))
}
