//! Sets of classes of floats, as `Op::FClass` takes them.

pub const NAN: u16 = 0x003;
pub const INFINITE: u16 = 0x204;
pub const ZERO: u16 = 0x060;
pub const DENORMAL: u16 = 0x090;
pub const NORMAL: u16 = 0x108;
pub const FINITE: u16 = ZERO | DENORMAL | NORMAL;
