//! What differs between GPUs.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Gfx9,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum CodeObjectVersion {
    V4,
    #[default]
    V5,
    V6,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub name: &'static str,
    pub generation: Generation,
    pub wave_size: u32,
    /// `None` if the code must run with XNACK either on or off.
    pub xnack: Option<bool>,
}

impl Target {
    pub const GFX900: Self = Self { name: "gfx900", generation: Generation::Gfx9, wave_size: 64, xnack: None };
}
