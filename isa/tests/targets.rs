//! Target names, occupancy and wait counters.

use wavesmith_isa::{Target, Waitcnt};

const TARGET: Target = Target::GFX900;

#[test]
fn names_and_elf_flags_round_trip() {
    for id in ["gfx900", "gfx900:xnack-", "gfx900:xnack+", "gfx90a:sramecc+:xnack-", "gfx942:sramecc-", "gfx1201"] {
        let target: Target = id.parse().unwrap();
        assert_eq!(target.to_string(), id);
        assert_eq!(Target::from_elf_flags(target.elf_flags()), Some(target));
    }
    for (id, culprit) in [("gfx90b:xnack-", "`gfx90b`"), ("gfx900:sramecc+", "`sramecc+`"), ("gfx900:", "``")] {
        assert!(id.parse::<Target>().unwrap_err().to_string().contains(culprit));
    }
}

#[test]
fn occupancy_is_the_least_that_any_resource_allows() {
    assert_eq!([0, 24, 25, 64, 65, 256].map(|vgprs| TARGET.waves_per_simd(vgprs, 0, 0, 64)), [10, 10, 9, 4, 3, 1]);
    assert_eq!([76, 77, 96, 97].map(|sgprs| TARGET.waves_per_simd(1, sgprs, 0, 64)), [10, 9, 8, 7]);
    assert_eq!([4096, 16384, 65536].map(|lds| TARGET.waves_per_simd(1, 1, lds, 256)), [10, 4, 1]);
    assert_eq!([1, 256, 257, 1024].map(|size| TARGET.least_waves(size)), [1, 1, 2, 4]);
}

#[test]
fn budgets_are_the_most_that_keep_the_waves() {
    for waves in 1..=TARGET.max_waves() {
        let (vgprs, sgprs) = (TARGET.vgpr_budget(waves), TARGET.sgpr_budget(waves));
        assert!(TARGET.waves_per_simd(vgprs, sgprs, 0, 64) >= waves);
        assert!(vgprs == TARGET.max_vgprs() || TARGET.waves_per_simd(vgprs + 1, 0, 0, 64) < waves);
        assert!(sgprs == TARGET.max_sgprs() || TARGET.waves_per_simd(1, sgprs + 1, 0, 64) < waves);
    }
}

#[test]
fn wait_counts_pack_as_llvm_mc_packs_them() {
    let none = Waitcnt::none(&TARGET);
    for (wait, imm) in [(none, 0xcf7f), (Waitcnt { lgkm: 0, ..none }, 0xc07f), (Waitcnt { vm: 17, ..none }, 0x4f71)] {
        assert_eq!((wait.pack(&TARGET), Waitcnt::unpack(imm, &TARGET)), (imm, wait));
    }
    assert_eq!(Waitcnt { vm: 64, exp: 8, lgkm: 16 }.pack(&TARGET), 0xcf7f);
}
