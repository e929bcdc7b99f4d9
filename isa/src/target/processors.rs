//! The processors, and what each has.

use super::{Generation, Target};

bitflags::bitflags! {
    /// What differs within a generation. The instruction table names these too; see [`Target::has_opcode`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u32 {
        /// Its target id takes `xnack`.
        const XNACK = 1 << 0;
        /// Its target id takes `sramecc`.
        const SRAMECC = 1 << 1;
        /// `v_fmac_f32`, `v_xnor_b32`, and `v_fma_mix*` in the place of `v_mad_mix*`.
        const FMAC = 1 << 2;
        const DOT = 1 << 3;
        /// The accumulation registers, and `global_atomic_add_f32`, which has no result without `CDNA2`.
        const AGPRS = 1 << 4;
        /// gfx90a and later: VGPRs and AGPRs share one file, their tuples are even-aligned, and memory instructions
        /// take either. Packed `f32`, and atomics of `f64`.
        const CDNA2 = 1 << 5;
        /// gfx942: `sc0`, `sc1` and `nt`, 64-bit moves, and hazards of its own.
        const CDNA3 = 1 << 6;
        /// gfx101x, with its errata.
        const RDNA1 = 1 << 7;
        /// `v_mad_f32` and `v_mac_f32`.
        const MAD_F32 = 1 << 8;
        const SCALAR_FLOATS = 1 << 9;
        /// `v0` holds all three ids of a work-item, in ten bits each.
        const PACKED_IDS = 1 << 10;
        /// The hardware sets scratch up, for `scratch_*`. There is no descriptor, wave offset or initial value.
        const ARCHITECTED_SCRATCH = 1 << 11;
        /// Half as many VGPRs again on a SIMD.
        const LARGE_VGPR_FILE = 1 << 12;
        /// In wave32, the user and system SGPRs must number at least 16.
        const SGPR_INIT_BUG = 1 << 13;
        /// The result of `v_mad_u64_u32` and `v_mad_i64_i32` may not overlap a source.
        const MAD_64_OVERLAP_BUG = 1 << 14;
        /// A vector instruction may not read a transcendental result too soon.
        const TRANSCENDENTAL_USE_BUG = 1 << 15;
        /// A privileged wave ignores `s_trap 2`.
        const TRAP_BUG = 1 << 24;
        /// A 64-bit shift misreads a count in the last of a wave's VGPRs.
        const SHIFT_COUNT_BUG = 1 << 25;
    }
}

const fn lower_case<const N: usize>(name: &str) -> [u8; N] {
    let mut bytes = [0; N];
    bytes.copy_from_slice(name.as_bytes());
    bytes.make_ascii_lowercase();
    bytes
}

macro_rules! processors {
    ($($name:ident $machine:literal $generation:ident [$($feature:ident)*] $products:literal;)*) => {
        #[allow(clippy::upper_case_acronyms)]
        enum Index {
            $($name),*
        }

        impl Target {
            $(pub const $name: Self = Self {
                name: match str::from_utf8(&const { lower_case::<{ stringify!($name).len() }>(stringify!($name)) }) {
                    Ok(name) => name,
                    Err(_) => unreachable!(),
                },
                generation: Generation::$generation,
                wave_size: if Generation::$generation.is_rdna() { 32 } else { 64 },
                xnack: None,
                sramecc: None,
                features: Features::empty()$(.union(Features::$feature))*,
                machine: $machine,
                index: Index::$name as u8,
            };)*

            /// From the oldest to the newest.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Some of the products that have this processor.
            pub const fn products(&self) -> &'static str {
                match self.machine {
                    $($machine => $products,)*
                    _ => "",
                }
            }
        }
    };
}

processors! {
    GFX803 0x2a Gfx8 [MAD_F32] "Radeon RX 460 to 590, R9 Fury, Instinct MI6 and MI8";
    GFX900 0x2c Gfx9 [XNACK MAD_F32] "Radeon RX Vega 56 and 64, Instinct MI25";
    GFX906 0x2f Gfx9 [XNACK SRAMECC MAD_F32 FMAC DOT] "Radeon VII, Instinct MI50 and MI60";
    GFX908 0x30 Gfx9 [XNACK SRAMECC MAD_F32 FMAC DOT AGPRS] "Instinct MI100";
    GFX90A 0x3f Gfx9 [XNACK SRAMECC MAD_F32 FMAC DOT AGPRS CDNA2 PACKED_IDS SHIFT_COUNT_BUG] "Instinct MI210, MI250 and MI250X";
    GFX942 0x4c Gfx9 [XNACK SRAMECC FMAC DOT AGPRS CDNA2 CDNA3 PACKED_IDS ARCHITECTED_SCRATCH]
        "Instinct MI300A, MI300X and MI325X";
    GFX1010 0x33 Gfx10 [XNACK RDNA1 MAD_F32 FMAC] "Radeon RX 5600 and 5700";
    GFX1011 0x34 Gfx10 [XNACK RDNA1 MAD_F32 FMAC DOT] "Radeon Pro V520 and 5600M";
    GFX1012 0x35 Gfx10 [XNACK RDNA1 MAD_F32 FMAC DOT] "Radeon RX 5300 and 5500";
    GFX1030 0x36 Gfx10 [FMAC DOT] "Radeon RX 6800 to 6950 XT, Pro W6800";
    GFX1031 0x37 Gfx10 [FMAC DOT] "Radeon RX 6700 to 6750 XT";
    GFX1032 0x38 Gfx10 [FMAC DOT] "Radeon RX 6600 to 6650 XT";
    GFX1100 0x41 Gfx11
        [FMAC DOT PACKED_IDS ARCHITECTED_SCRATCH LARGE_VGPR_FILE SGPR_INIT_BUG MAD_64_OVERLAP_BUG TRANSCENDENTAL_USE_BUG
         TRAP_BUG]
        "Radeon RX 7900, Pro W7800 and W7900";
    GFX1101 0x46 Gfx11
        [FMAC DOT PACKED_IDS ARCHITECTED_SCRATCH LARGE_VGPR_FILE MAD_64_OVERLAP_BUG TRANSCENDENTAL_USE_BUG
         TRAP_BUG]
        "Radeon RX 7700 XT and 7800 XT, Pro W7700";
    GFX1102 0x47 Gfx11 [FMAC DOT PACKED_IDS ARCHITECTED_SCRATCH SGPR_INIT_BUG MAD_64_OVERLAP_BUG TRANSCENDENTAL_USE_BUG
         TRAP_BUG]
        "Radeon RX 7600, Pro W7500 and W7600";
    GFX1150 0x43 Gfx11 [FMAC DOT PACKED_IDS ARCHITECTED_SCRATCH SCALAR_FLOATS] "Radeon 880M and 890M (Strix Point)";
    GFX1151 0x4a Gfx11 [FMAC DOT PACKED_IDS ARCHITECTED_SCRATCH SCALAR_FLOATS LARGE_VGPR_FILE]
        "Radeon 8050S and 8060S (Strix Halo)";
    GFX1200 0x48 Gfx12 [FMAC DOT PACKED_IDS ARCHITECTED_SCRATCH SCALAR_FLOATS LARGE_VGPR_FILE] "Radeon RX 9060";
    GFX1201 0x4e Gfx12 [FMAC DOT PACKED_IDS ARCHITECTED_SCRATCH SCALAR_FLOATS LARGE_VGPR_FILE]
        "Radeon RX 9070, AI Pro R9700";
}
