//! What the back ends make of a kernel, where the values alone would not show it.

use wavesmith::{Context, Error, Options, ir};

fn try_compile(target: &str, source: &str, change: impl FnOnce(&mut Options)) -> Result<String, Error> {
    let mut options = Options { target: target.parse().unwrap(), check: true, ..Options::default() };
    change(&mut options);
    Context::default().compile(ir::text::parse(source).unwrap(), &options)?.assembly()
}

fn compile(target: &str, source: &str) -> String {
    try_compile(target, source, |_| {}).unwrap()
}

/// A kernel with `%id`, and `%at` for the work-item's word of `%out`.
fn kernel(parameters: &str, body: &str) -> String {
    format!(
        "kernel @k(%out: ptr.global no_alias{parameters}) {{
            %id = local_id.x
            %index = zext i64 %id
            %offset = shl %index, 2
            %at = ptradd %out, %offset
            {body}
        }}"
    )
}

fn store_if(left: &str) -> String {
    let body = format!(
        "%c = icmp ult {left}, %n\n branch %c, then, done\n then:\n store %at, %n\n jump done\n done:\n return"
    );
    kernel(", %n: i32, %m: i32", &body)
}

#[test]
fn only_a_divergent_branch_touches_exec() {
    let (uniform, divergent) = (compile("gfx900", &store_if("%m")), compile("gfx900", &store_if("%id")));
    assert!(uniform.contains("s_cbranch_scc") && !uniform.contains("exec"), "{uniform}");
    assert!(divergent.contains("exec") && !divergent.contains("s_cbranch_scc"), "{divergent}");
}

#[test]
fn a_64_bit_literal_has_no_modifier() {
    let body = "%x = load f64 %at\n %y = fsub %x, 5.0\n %z = fsub %y, -7.0\n store %at, %z\n return";
    let text =
        try_compile("gfx1010", &kernel("", body), |options| options.opt_level = wavesmith::OptLevel::O0).unwrap();
    assert!(text.contains(", 0xc0140000\n") && text.contains(", 0x401c0000\n") && !text.contains("neg("), "{text}");
}

#[test]
fn a_small_index_is_an_offset_from_a_scalar_base() {
    let text = compile("gfx900", &kernel("", "store %at, %id\n return"));
    assert!(text.lines().any(|line| line.contains("global_store_dword") && line.contains("s[")), "{text}");
}

#[test]
fn a_uniform_load_is_scalar_unless_a_store_may_precede_it() {
    let copy = |first: &str| {
        let body = format!("{first}\n %x = load i32 %from\n store %at, %x\n return");
        compile("gfx900", &kernel(", %from: ptr.global, %other: ptr.global", &body))
    };
    assert!(!copy("").contains("global_load"));
    assert!(copy("store %other, %id").contains("global_load"));
}

#[test]
fn neighbouring_halves_share_an_instruction() {
    let body =
        "%a, %b = load f16 %at, align 4\n %x = fmul %a, %a\n %y = fmul %b, %b\n store %at, %x, %y, align 4\n return";
    let text = compile("gfx900", &kernel("", body));
    assert!(text.contains("v_pk_mul_f16") && !text.contains("v_mul_f16"), "{text}");
}

#[test]
fn too_much_shared_memory_is_refused_with_both_figures() {
    let source = |bytes: u32| {
        let body = "%p = ptradd @tile, %id\n %x = load volatile i32 %p\n store %at, %x\n return";
        format!("shared @tile: i8[{bytes}] align 4\n{}", kernel("", body))
    };
    for (target, limit) in [("gfx900", 65536), ("sm_90", 49152)] {
        assert!(try_compile(target, &source(limit), |_| {}).is_ok());
        let message = try_compile(target, &source(limit + 4), |_| {}).unwrap_err().to_string();
        assert!(message.contains(&(limit + 4).to_string()) && message.contains(&limit.to_string()), "{message}");
    }
}

#[test]
fn the_ptx_version_is_the_least_that_will_do() {
    let plain = kernel("", "store %at, %id\n return");
    let shuffles = kernel("", "%x = shuffle %id, 3\n store %at, %x\n return");
    assert!(compile("sm_50", &plain).starts_with(".version 4.0\n.target sm_50\n"));
    assert!(compile("sm_50", &shuffles).starts_with(".version 6.0\n"));
    assert!(compile("sm_90", &shuffles).starts_with(".version 7.8\n"));
    let asking = |version: &str| try_compile("sm_50", &shuffles, |options| options.ptx_version = version.parse().ok());
    assert!(asking("8.1").unwrap().starts_with(".version 8.1\n"));
    assert!(asking("5.0").unwrap_err().to_string().contains("needs PTX version 6.0"));
}

#[test]
fn ptx_rounds_explicitly_unless_fusing_is_allowed() {
    let square = |flag: &str| {
        compile("sm_90", &kernel(", %x: f32", &format!("%y = fmul {flag} %x, %x\n store %at, %y\n return")))
    };
    assert!(square("").contains("mul.rn.f32"));
    assert!(square("contract").contains("mul.f32"));
}

#[test]
fn ptx_loads_are_read_only_just_where_nothing_writes() {
    let body = "%p = ptradd %from, %offset\n %a, %b = load f32 %p, align 8\n %x = fadd %a, %b\n store %at, %x\n";
    assert!(
        compile("sm_90", &kernel(", %from: ptr.global", &format!("{body} return"))).contains("ld.global.nc.v2.f32")
    );
    let written_later = kernel(", %from: ptr.global", &format!("{body} store %from, %id\n return"));
    assert!(compile("sm_90", &written_later).contains("ld.global.v2.f32"));
}

#[test]
fn a_stated_workgroup_limit_reaches_ptxas() {
    let text = |limit: &str| compile("sm_90", &format!("kernel @k() {limit} {{\n return\n }}"));
    assert!(text("max_group_size(1024)").contains(".maxntid 1024, 1, 1") && !text("").contains(".maxntid"));
}

#[test]
fn a_local_id_serves_as_a_lane_number_only_where_rows_start_warps() {
    let is_butterfly = |size: &str| {
        let body = "%id = local_id.x\n %other = xor %id, 4\n %x = shuffle %id, %other\n store %out, %x\n return";
        compile("sm_90", &format!("kernel @k(%out: ptr.global) {size} {{\n {body}\n }}")).contains("shfl.sync.bfly")
    };
    let sizes = ["group_size(100)", "group_size(64, 2)", "group_size(20, 2)", ""];
    assert_eq!(sizes.map(is_butterfly), [true, true, false, false]);
}

#[test]
fn ptx_atomics_keep_their_promises() {
    let code = |target, body: &str| compile(target, &kernel(", %tile: ptr.shared", &format!("{body}\n return")));
    let add = |flag| code("sm_90", &format!("atomic fadd relaxed device {flag} f32 %at, 1.0"));
    assert!(add("").contains("atom.gpu.global.cas") && add("approx").contains("atom.gpu.global.add.f32"));
    assert!(!code("sm_90", "atomic add relaxed device %at, %id\n fence acquire device").contains("red."));
    let store = |target| code(target, "atomic store relaxed workgroup %tile, %id");
    assert!(store("sm_61").contains("atom.cta.shared.exch") && store("sm_70").contains("st.relaxed.cta.shared"));
}

#[test]
fn public_functions_for_nvidia_share_their_variables_and_return_together() {
    let source = "shared @s: i32
        public function @get() -> i32 {\n %x = load i32 @s\n return %x\n }
        public function @put(%x: i32) {
            %is_odd = trunc i1 %x
            branch %is_odd, then, done
        then:
            %y = first_lane %x
            store @s, %y
            jump done
        done:
            return
        }";
    let text = try_compile("sm_90", source, |options| options.math = wavesmith::Math::Extern).unwrap();
    assert_eq!((text.matches(".shared .align").count(), text.matches("ret;").count()), (1, 2), "{text}");
}

#[test]
fn names_that_ptx_forbids_are_escaped() {
    for (name, symbol) in
        [("a.b", "a$2eb"), ("1st", "$31st"), ("_", "$5f"), ("A7", "$417"), ("é(){};", "$c3$a9$28$29$7b$7d$3b")]
    {
        let text = compile("sm_90", &format!("kernel @\"{name}\"() {{\n return\n }}"));
        assert!(text.contains(&format!(".entry {symbol}(")), "{text}");
    }
}

/// The code for `body`, which makes `%r` from the words `%a`, `%b` and `%c` of each work-item.
fn code_for(ty: &str, body: &str) -> String {
    let body = format!("%a, %b, %c = load {ty} %at\n {body}\n store %at, %r\n return");
    compile("gfx900", &kernel("", &body))
}

#[test]
fn idioms_of_three_words_take_one_instruction() {
    for (ty, body, wanted, unwanted) in [
        ("i32", "%x = umax %a, %b\n %y = umin %b, %a\n %d = sub %x, %y\n %r = add %c, %d", "v_sad_u32", "v_add_u32"),
        ("i32", "%x = smax %a, %b\n %y = smin %a, %b\n %r = sub %x, %y", "v_max_i32", "v_sad_u32"),
        ("i32", "%x = xor %a, %b\n %y = and %x, %c\n %r = xor %y, %b", "v_bfi_b32", "v_xor_b32"),
        ("i32", "%x = smax %a, -3\n %r = smin %x, 60", "v_med3_i32", "v_min_i32"),
        ("f32", "%x = fmin %a, %b\n %r = fmin %c, %x", "v_min3_f32", "v_min_f32"),
    ] {
        let text = code_for(ty, body);
        assert!(text.contains(wanted) && !text.contains(unwanted), "{text}");
    }
}

#[test]
fn a_simple_factor_needs_no_multiplication() {
    for (factor, multiplies) in [(3, false), (40, false), (7, false), (-8, false), (-15, false), (11, true)] {
        let text = code_for("i32", &format!("%r = mul %a, {factor}"));
        assert_eq!(text.contains("v_mul_lo_u32"), multiplies, "{text}");
    }
}

#[test]
fn readers_pick_their_own_part_of_a_word() {
    let text =
        code_for("i32", "%x = lshr %a, 8\n %y = and %x, 255\n %p = sub %b, %y\n %q = umin %c, %y\n %r = xor %p, %q");
    assert!(text.matches("BYTE_1").count() == 2 && !text.contains("v_bfe"), "{text}");
    let text = code_for("i32", "%s = add %a, %b\n %x = lshr %s, 16\n %r = trunc i16 %x");
    assert!(text.contains("global_store_short_d16_hi"), "{text}");
}

#[test]
fn shared_accesses_with_large_offsets_pair_over_one_sum() {
    let loads = [2052, 2060, 2068, 2076].map(|offset| format!("%x{offset} = load i32 %p, offset {offset}\n")).concat();
    let body =
        format!("%o = shl %id, 2\n %p = ptradd %tile, %o\n {loads} store %at, %x2052, %x2060, %x2068, %x2076\n return");
    let text = compile("gfx900", &kernel(", %tile: ptr.shared", &body));
    assert!(text.matches("ds_read2_b32").count() == 2 && text.matches("0x800,").count() == 1, "{text}");
}

#[test]
fn both_words_of_a_product_come_from_one_multiplication() {
    let body = "%x = zext i64 %a\n %y = zext i64 %b\n %p = mul %x, %y\n %s = lshr %p, 32
        %high = trunc i32 %s\n %low = mul %a, %b\n %r = xor %high, %low";
    let text = code_for("i32", body);
    assert!(!(text.contains("v_mad_u64_u32") && text.contains("v_mul_lo_u32")), "{text}");
}

#[test]
fn many_masks_from_one_index_are_made_again_rather_than_spilled() {
    let read = |k: u32| format!("%m{k} = icmp eq %a, {k}\n %x{} = select %m{k}, {}, %x{k}\n", k + 1, k * k % 61);
    let write = |k: u32| format!("%t{k} = xor %y{k}, %c\n %y{} = select %m{k}, %t{k}, %y{k}\n", k + 1);
    let [reads, writes] = [String::from_iter((0..60).map(read)), String::from_iter((0..60).map(write))];
    let text = code_for("i32", &format!("%x0 = add %b, 1\n {reads} %y0 = add %x60, 1\n {writes} %r = add %y60, 1"));
    assert!(!text.contains("v_writelane") && text.matches("v_cmp_").count() > 60, "{text}");
}
