//! Vector conversions and packing. Rust's casts saturate and make NaN zero, as the hardware does.

use super::Operation;
use crate::amd::lane::{Float, Half, Integer, Lane};

pub fn single(name: &str) -> Option<Operation> {
    Some(match name {
        "cvt_f32_f16" => |alu| alu.map1(|a: Half| a.wide() as f32),
        "cvt_hi_f32_f16" => |alu| alu.map1(|a: u32| Half::from_bits((a >> 16).into()).wide() as f32),
        "cvt_f16_f32" => |alu| alu.map1(|a: f32| Half::narrow(a.into())),
        "cvt_f64_f32" => |alu| alu.map1(f32::wide),
        "cvt_f32_f64" => |alu| alu.map1(f32::narrow),

        "cvt_f16_u16" => |alu| alu.map1(|a: u16| Half::narrow(a.into())),
        "cvt_f16_i16" => |alu| alu.map1(|a: i16| Half::narrow(a.into())),
        "cvt_f32_u32" => |alu| alu.map1(|a: u32| a as f32),
        "cvt_f32_i32" => |alu| alu.map1(|a: i32| a as f32),
        "cvt_f64_u32" => |alu| alu.map1(|a: u32| f64::from(a)),
        "cvt_f64_i32" => |alu| alu.map1(|a: i32| f64::from(a)),
        "cvt_f32_ubyte0" => |alu| alu.map1(|a: u32| f32::from(a as u8)),
        "cvt_f32_ubyte1" => |alu| alu.map1(|a: u32| f32::from((a >> 8) as u8)),
        "cvt_f32_ubyte2" => |alu| alu.map1(|a: u32| f32::from((a >> 16) as u8)),
        "cvt_f32_ubyte3" => |alu| alu.map1(|a: u32| f32::from((a >> 24) as u8)),
        "cvt_off_f32_i4" => |alu| alu.map1(|a: i32| a.extract(0, 4) as f32 / 16.0),

        "cvt_u16_f16" => |alu| alu.map1(|a: Half| a.wide() as u16),
        "cvt_i16_f16" => |alu| alu.map1(|a: Half| a.wide() as i16),
        "cvt_u32_f32" => |alu| alu.map1(|a: f32| a as u32),
        "cvt_i32_f32" => |alu| alu.map1(|a: f32| a as i32),
        "cvt_u32_f64" => |alu| alu.map1(|a: f64| a as u32),
        "cvt_i32_f64" => |alu| alu.map1(|a: f64| a as i32),
        "cvt_flr_i32_f32" => |alu| alu.map1(|a: f32| a.floor() as i32),
        "cvt_rpi_i32_f32" => |alu| alu.map1(|a: f32| (a + 0.5).floor() as i32),

        "pack_b32_f16" => |alu| alu.map2(pack::<Half>),
        "cvt_pkrtz_f16_f32" | "cvt_pk_rtz_f16_f32" => {
            |alu| alu.map2(|a: f32, b: f32| pack(toward_zero(a), toward_zero(b)))
        }
        "cvt_pk_u16_u32" => |alu| alu.map2(|a: u32, b: u32| pack(u16::saturate(a.into()), u16::saturate(b.into()))),
        "cvt_pk_i16_i32" => |alu| alu.map2(|a: i32, b: i32| pack(i16::saturate(a.into()), i16::saturate(b.into()))),
        "cvt_pk_u16_f32" => |alu| alu.map2(|a: f32, b: f32| pack(a as u16, b as u16)),
        "cvt_pk_i16_f32" => |alu| alu.map2(|a: f32, b: f32| pack(a as i16, b as i16)),
        "cvt_u32_u16" => |alu| alu.map1(|a: u16| u32::from(a)),
        "cvt_i32_i16" => |alu| alu.map1(|a: i16| i32::from(a)),
        "sat_pk_u8_i16" => |alu| {
            let byte = |half: i32| half.extract(0, 16).clamp(0, 255);
            alu.map1(|a: i32| byte(a) | byte(a >> 16) << 8);
        },
        _ => return None,
    })
}

fn pack<T: Lane>(low: T, high: T) -> u32 {
    (low.bits() | high.bits() << 16) as u32
}

fn toward_zero(value: f32) -> Half {
    let nearest = Half::narrow(value.into());
    Half::from_bits(nearest.bits() - u64::from(nearest.wide().abs() > value.wide().abs()))
}
