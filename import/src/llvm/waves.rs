//! The size of the waves that each kernel was compiled for.

use wavesmith_ir::{FuncId, Module, Type};

use crate::lower::{TypeId, WaveOp};

#[derive(Default)]
pub struct Waves {
    /// What the attributes of the kernel being read say. Its features overrule its processor.
    by_features: Option<u32>,
    by_processor: Option<u32>,
    /// The kernels whose attributes give a size.
    stated: Vec<(FuncId, u32)>,
    /// What the module's intrinsics suggest.
    suggested: Option<u32>,
    /// The functions whose meaning rests on the size.
    assuming: Vec<FuncId>,
}

impl Waves {
    pub fn note_processor(&mut self, name: &[u8]) {
        self.by_processor = name.strip_prefix(b"gfx").map(|number| if number.starts_with(b"1") { 32 } else { 64 });
    }

    pub fn note_features(&mut self, features: &[u8]) {
        self.by_features = features.split(|&byte| byte == b',').find_map(|name| match name {
            b"+wavefrontsize32" => Some(32),
            b"+wavefrontsize64" => Some(64),
            _ => None,
        });
    }

    /// Front ends that name the processor only to LLVM's back end still give it away in what they call.
    pub fn note_operation(&mut self, op: WaveOp, result: TypeId) {
        self.suggested = self.suggested.max(match op {
            WaveOp::Ballot => Some(if result == TypeId::of(Type::I32) { 32 } else { 64 }),
            WaveOp::AcrossRows | WaveOp::WithinRow => Some(32),
            WaveOp::AcrossHalves => Some(64),
            _ => None,
        });
    }

    pub fn finish_function(&mut self, id: FuncId, assumes_size: bool) {
        self.stated.extend(self.by_features.take().or(self.by_processor.take()).map(|lanes| (id, lanes)));
        self.assuming.extend(assumes_size.then_some(id));
    }

    /// Gives a size to each kernel that needs one: `fixed`, or else its own, or else that of the module. If there is
    /// none, the target decides, as in `llc`.
    pub fn require_sizes(self, module: &mut Module, fixed: Option<u32>) {
        let of_module = self.stated.first().map(|&(_, lanes)| lanes).or(self.suggested);
        let Some(lanes) = fixed.or(of_module) else { return };
        crate::waves::require_size(module, self.assuming, lanes);
        for (id, lanes) in self.stated.into_iter().filter(|_| fixed.is_none()) {
            if let Some(kernel) = &mut module.functions[id].kernel {
                kernel.wave_size = kernel.wave_size.and(Some(lanes));
            }
        }
    }
}
