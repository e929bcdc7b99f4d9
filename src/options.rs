//! What a compile can be asked for.

use wavesmith_isa::{CodeObjectVersion, ptx};
use wavesmith_opt::OptLevel;

use crate::{Math, MathControls, Target};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub target: Target,
    pub opt_level: OptLevel,
    /// For AMD targets.
    pub code_object_version: CodeObjectVersion,
    /// For NVIDIA targets. By default, the least that the target and the kernels need.
    pub ptx_version: Option<ptx::Version>,
    /// Where math functions come from.
    pub math: Math,
    /// What a vendor's library may assume, under [`Math::Vendor`].
    pub math_controls: MathControls,
    /// Collect a remark on each loop: whether it was unrolled, and why.
    pub remarks: bool,
    /// Run the checkers between the passes. The input is verified either way.
    pub check: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: Target::GFX900,
            opt_level: OptLevel::O2,
            code_object_version: CodeObjectVersion::default(),
            ptx_version: None,
            math: Math::default(),
            math_controls: MathControls::default(),
            remarks: false,
            check: false,
        }
    }
}
