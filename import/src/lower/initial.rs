//! The initial values of variables.

use wavesmith_ir::{Global, InitialAddress, Pos};

use super::{Lowering, Operand};
use crate::error::{Error, Result};
use crate::limits;

impl Lowering {
    /// Each byte is written at most once. Zeros at the end are left out.
    #[inline]
    pub fn initialize(&mut self, global: &mut Global, offset: u32, bytes: &[u8], pos: Pos) -> Result<()> {
        let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else { return Ok(()) };
        let (init, end) = (&mut global.init, offset as usize + last + 1);
        self.initialized_bytes += end.saturating_sub(init.len()) as u64;
        let what = "bytes of initial values in one module";
        Error::check_limit(pos, self.initialized_bytes, limits::INITIALIZED_BYTES, what)?;
        init.resize(end.max(init.len()), 0);
        init[offset as usize..end].copy_from_slice(&bytes[..=last]);
        Ok(())
    }

    /// Writes a constant scalar or an address.
    pub fn initialize_with(&mut self, global: &mut Global, offset: u32, value: Operand, pos: Pos) -> Result<()> {
        if let Some(bits) = self.constant_of(value) {
            return self.initialize(global, offset, &bits.to_le_bytes(), pos);
        }
        let address = self.device_address(value).filter(|_| offset.is_multiple_of(8));
        let refusal = "in an initial value, an expression other than an aligned address in device memory";
        let (target, addend) = address.ok_or_else(|| Error::unsupported(pos, refusal))?;
        // The bytes under an address must exist, so zeros won't do until they are there.
        self.initialize(global, offset, &[1; 8], pos)?;
        global.init[offset as usize..][..8].fill(0);
        global.addresses.push(InitialAddress { offset, target, addend });
        Ok(())
    }
}
