//! A kernel that leans on `core`. The host computes the same rows. An index out of range panics.
#![cfg_attr(any(target_arch = "nvptx64", target_arch = "amdgpu"), no_std)]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, stdarch_nvptx))]
#![cfg_attr(target_arch = "amdgpu", feature(abi_gpu_kernel, link_llvm_intrinsics), allow(internal_features))]

use core::cmp::Ordering;
use core::num::NonZeroU8;

const ITEMS: usize = 128;
static NAMES: [&str; 3] = ["wave", "smith", "héllo"];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Shape {
    Point,
    Circle(f32),
    Box { sides: [u16; 3], tag: Option<NonZeroU8> },
}

impl Shape {
    fn new(word: u32) -> Self {
        match word % 3 {
            0 => Self::Point,
            1 => Self::Circle((word >> 20) as f32 / 8.0),
            _ => Self::Box { sides: [0, 7, 14].map(|shift| (word >> shift) as u16), tag: NonZeroU8::new(word as u8 & 3) },
        }
    }

    #[inline(never)]
    fn size(self) -> Result<u32, i8> {
        match self {
            Self::Point => Err(-1),
            Self::Circle(radius) => Ok((radius * radius * 3.5) as u32),
            Self::Box { sides, tag } => {
                let volume = sides.iter().try_fold(1_u32, |volume, &side| volume.checked_mul(u32::from(side) >> 5));
                Ok(volume.ok_or(-2_i8)?.saturating_add(tag.ok_or(-3_i8)?.get().into()))
            }
        }
    }
}

fn rows(input: &[u32], id: usize) -> [u32; 12] {
    let (a, b) = (input[id], input[ITEMS + id]);
    let window = &input[id..][..(b % 9) as usize];
    let wide = u128::from(a) << 90 | u128::from(b) << 37 | 12_345;
    let mut bytes = (u64::from(a) << 32 | u64::from(b)).to_be_bytes();
    bytes[..5].reverse();
    bytes.swap((a % 8) as usize, 7);
    bytes.copy_within(1..4, (b % 4) as usize);
    [
        Shape::new(a).size().unwrap_or_else(|code| code as u32),
        Shape::new(a).partial_cmp(&Shape::new(b)).map_or(9, |order| order as i32 as u32),
        window.iter().rev().enumerate().fold(0, |sum: u32, (index, word)| sum.wrapping_add(word.rotate_left(index as u32))),
        window.windows(2).filter(|pair| pair[0].cmp(&pair[1]) == Ordering::Less).count() as u32,
        window.iter().copied().max_by_key(|word| word.count_ones()).unwrap_or_default(),
        bytes.chunks_exact(4).fold(0, |sum, word| sum ^ u32::from_le_bytes(word.try_into().unwrap())),
        (wide / u128::from(b | 1)).swap_bytes().rotate_right(a) as u32 ^ wide.leading_zeros(),
        wide.checked_mul(u128::from(b >> 24)).map_or(1, |product| (product >> 70) as u32),
        NAMES[(a % 3) as usize].chars().fold(0, |sum: u32, letter| sum.wrapping_mul(33) ^ u32::from(letter)),
        (f64::from(a as i32) * 1.75).clamp(-3e9, 2e9).abs() as i32 as u32,
        (a as i32).rem_euclid(1000).pow(3) as u32 + b.isqrt() + (a | 1).ilog10(),
        u32::from(bytes[..2] == bytes[2..4]) + 2 * u32::from(bytes[..(a % 8) as usize] < bytes[(b % 8) as usize..]),
    ]
}

/// # Safety
/// `input` has `length` words, and `out` has room for every row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn alone(input: *const u32, out: *mut u32, length: u32, id: u32) {
    let input = unsafe { core::slice::from_raw_parts(input, length as usize) };
    for (row, word) in rows(input, id as usize).into_iter().enumerate() {
        unsafe { out.add(row * ITEMS + id as usize).write(word) };
    }
}

#[cfg(target_arch = "nvptx64")]
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn k(input: *const u32, out: *mut u32, length: u32) {
    use core::arch::nvptx::{_block_dim_x, _block_idx_x, _thread_idx_x};
    unsafe { alone(input, out, length, (_block_idx_x() * _block_dim_x() + _thread_idx_x()) as u32) }
}

#[cfg(target_arch = "amdgpu")]
#[unsafe(no_mangle)]
pub unsafe extern "gpu-kernel" fn k(input: *const u32, out: *mut u32, length: u32) {
    unsafe extern "C" {
        #[link_name = "llvm.amdgcn.workitem.id.x"]
        safe fn thread() -> u32;
        #[link_name = "llvm.amdgcn.workgroup.id.x"]
        safe fn group() -> u32;
    }
    unsafe { alone(input, out, length, group() * 64 + thread()) }
}
