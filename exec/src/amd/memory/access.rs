//! Loads, stores and atomics of global memory, LDS and scratch.

use wavesmith_ir::Space;
use wavesmith_isa::{Features, Format, Generation, Inst, Props, Reg};

use super::Device;
use super::address::{addresses, resolve_flat};
use super::atomic::{self, Update};
use crate::FaultKind;
use crate::amd::counts::Counts;
use crate::amd::lane::{Integer, Lanes, active};
use crate::amd::wave::{Wave, join, split, vgpr_number};

/// The element of a swizzled buffer, which no single access may exceed.
const SCRATCH_ELEMENT: u32 = 4;

#[derive(Clone, Copy)]
pub struct Access {
    kind: Kind,
    /// The bytes that a lane moves at one address.
    size: u32,
    /// The half of the register that a `d16` instruction uses, by its first bit.
    half: Option<u32>,
    /// The bytes in a unit of the two offsets, for an LDS access to two places.
    pair_unit: Option<i32>,
}

#[derive(Clone, Copy)]
enum Kind {
    Load { signed: bool },
    Store,
    Atomic(Update),
}

impl Access {
    pub fn of(inst: &Inst) -> Option<Self> {
        let info = inst.opcode.info();
        let (name, half) =
            match (inst.opcode.mnemonic().strip_suffix("_d16"), inst.opcode.mnemonic().strip_suffix("_d16_hi")) {
                (Some(name), _) => (name, Some(0)),
                (_, Some(name)) => (name, Some(16)),
                _ => (inst.opcode.mnemonic(), None),
            };
        let ty = name.rsplit('_').next()?;
        let size = match ty {
            "byte" | "ubyte" | "sbyte" | "b8" | "u8" | "i8" => 1,
            "short" | "ushort" | "sshort" | "b16" | "u16" | "i16" => 2,
            "dwordx2" | "x2" | "b64" | "u64" | "i64" | "f64" => 8,
            "dwordx3" | "b96" => 12,
            "dwordx4" | "b128" => 16,
            _ => 4,
        };
        let kind = match () {
            () if info.has(Props::ATOMIC) => Kind::Atomic(atomic::update(name, size)?),
            () if info.has(Props::STORE) => Kind::Store,
            () if info.has(Props::LOAD) => Kind::Load { signed: matches!(ty, "sbyte" | "sshort" | "i8" | "i16") },
            () => return None,
        };
        let unit = if name.contains("st64") { 64 * size } else { size };
        Some(Self { kind, size, half, pair_unit: info.has(Props::TWO_OFFSETS).then_some(unit as i32) })
    }

    pub fn count(&self, inst: &Inst, counts: &mut Counts) {
        *match (inst.opcode.info().format, self.kind) {
            (Format::Ds, _) => &mut counts.lds_accesses,
            (Format::Mubuf | Format::Scratch, _) => &mut counts.scratch_accesses,
            (_, Kind::Load { .. }) => &mut counts.global_loads,
            (_, Kind::Store) => &mut counts.global_stores,
            (_, Kind::Atomic(_)) => &mut counts.global_atomics,
        } += 1;
    }

    pub fn execute(&self, device: &mut Device, wave: &mut Wave, inst: &Inst) -> Result<(), FaultKind> {
        if inst.opcode.info().format == Format::Mubuf && self.size > SCRATCH_ELEMENT {
            return Err(FaultKind::Undefined("a scratch access is wider than the 4 bytes that are swizzled".into()));
        }
        let limits_lds = inst.opcode.info().format == Format::Ds && wave.target.generation == Generation::Gfx8;
        if limits_lds && wave.exec() != 0 && wave.sgpr(Reg::M0) != u32::MAX.into() {
            return Err(FaultKind::Undefined("M0, which limits LDS addresses, is not -1".into()));
        }
        let [result, data, more_data] = [inst.defs[0], inst.srcs[1], inst.srcs[2]].map(vgpr_number);
        let Some(unit) = self.pair_unit else {
            let (space, addresses) = addresses(wave, inst, inst.imm, device.is_cautious)?;
            let flat = inst.opcode.info().format == Format::Flat;
            return self.transfer(&mut Port { device, wave, space, flat }, &addresses, result, [data, more_data]);
        };
        let (space, first) = addresses(wave, inst, (inst.imm & 0xff) * unit, device.is_cautious)?;
        let (_, second) = addresses(wave, inst, (inst.imm >> 8 & 0xff) * unit, device.is_cautious)?;
        let port = &mut Port { device, wave, space, flat: false };
        self.transfer(port, &first, result, [data, None])?;
        self.transfer(port, &second, result.map(|number| number + self.size as usize / 4), [more_data, None])
    }

    /// `result` and `data` are numbers of VGPRs.
    fn transfer(
        &self,
        port: &mut Port,
        addresses: &Lanes<u64>,
        result: Option<usize>,
        data: [Option<usize>; 2],
    ) -> Result<(), FaultKind> {
        self.check_alignment(port, addresses)?;
        match (self.kind, result, data) {
            (Kind::Load { signed }, Some(result), _) => self.load(port, addresses, result, signed),
            (Kind::Store, _, [Some(data), _]) => self.store(port, addresses, data),
            (Kind::Atomic(update), _, [Some(data), second]) => {
                // A global compare-and-swap has both operands in one tuple, and the others ignore their second.
                let words = self.size as usize / 4;
                let second = second.unwrap_or((data + words).min(port.wave.vgprs.len() - words));
                self.update(port, addresses, update, result, [data, second])
            }
            _ => Ok(()),
        }
    }

    fn check_alignment(&self, port: &Port, addresses: &Lanes<u64>) -> Result<(), FaultKind> {
        let aligns_wide = port.device.is_cautious || port.wave.target.has(Features::RDNA1);
        let is_strict = (self.size > 4 && aligns_wide)
            || self.pair_unit.is_some()
            || port.wave.target.generation == Generation::Gfx8;
        let is_wide = port.space == Space::Shared && is_strict;
        if !is_wide && !matches!(self.kind, Kind::Atomic(_)) {
            return Ok(());
        }
        let align = self.size.next_power_of_two();
        match active(port.wave.exec()).map(|lane| addresses[lane]).find(|address| address & u64::from(align - 1) != 0) {
            Some(address) => Err(FaultKind::Misaligned { space: port.space, address, align }),
            None => Ok(()),
        }
    }

    fn load(&self, port: &mut Port, addresses: &Lanes<u64>, result: usize, signed: bool) -> Result<(), FaultKind> {
        let kept = if port.wave.target.d16_loads_keep_other_half() { u32::MAX } else { 0 };
        for lane in active(port.wave.exec()) {
            let bytes = port.bytes(lane, addresses[lane], self.size)?;
            if self.size >= 4 {
                let mut words = [0; 4];
                words.iter_mut().zip(bytes.as_chunks().0).for_each(|(word, &bytes)| *word = u32::from_le_bytes(bytes));
                let registers = &mut port.wave.vgprs[result..][..self.size as usize / 4];
                registers.iter_mut().zip(words).for_each(|(register, word)| register[lane] = word);
            } else {
                let value = little_endian(bytes) as u32;
                let value = if signed { (value as i32).extract(0, 8 * self.size) as u32 } else { value };
                let word = &mut port.wave.vgprs[result][lane];
                *word = self.half.map_or(value, |first| *word & kept & !(0xffff << first) | (value & 0xffff) << first);
            }
        }
        Ok(())
    }

    fn store(&self, port: &mut Port, addresses: &Lanes<u64>, data: usize) -> Result<(), FaultKind> {
        for lane in active(port.wave.exec()) {
            let mut words = [[0; 4]; 4];
            for (word, register) in words.iter_mut().zip(&port.wave.vgprs[data..][..self.size.div_ceil(4) as usize]) {
                *word = (register[lane] >> self.half.unwrap_or(0)).to_le_bytes();
            }
            let bytes = port.bytes_mut(lane, addresses[lane], self.size)?;
            match bytes.as_chunks_mut() {
                ([word], []) => *word = words[0],
                _ => bytes.copy_from_slice(&words.as_flattened()[..self.size as usize]),
            }
        }
        Ok(())
    }

    fn update(
        &self,
        port: &mut Port,
        addresses: &Lanes<u64>,
        update: Update,
        result: Option<usize>,
        data: [usize; 2],
    ) -> Result<(), FaultKind> {
        let (size, mode) = (self.size as usize, port.wave.mode);
        for lane in active(port.wave.exec()) {
            let vgprs = &port.wave.vgprs;
            let operands = data.map(|number| join(vgprs[number][lane], vgprs[number + size / 8][lane]));
            let bytes = port.bytes_mut(lane, addresses[lane], self.size)?;
            let old = little_endian(bytes);
            bytes.copy_from_slice(&update(old, operands, mode).to_le_bytes()[..size]);
            if let Some(result) = result {
                let registers = &mut port.wave.vgprs[result..][..size / 4];
                registers.iter_mut().zip(split(old)).for_each(|(register, word)| register[lane] = word);
            }
        }
        Ok(())
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// One instruction's way to memory.
struct Port<'a, 'b> {
    device: &'a mut Device<'b>,
    wave: &'a mut Wave,
    space: Space,
    flat: bool,
}

impl Port<'_, '_> {
    #[inline]
    fn resolve(&self, address: u64) -> Result<(Space, u64), FaultKind> {
        if self.flat { resolve_flat(self.wave, address) } else { Ok((self.space, address)) }
    }

    #[inline]
    fn bytes(&mut self, lane: usize, address: u64, size: u32) -> Result<&[u8], FaultKind> {
        match self.resolve(address)? {
            (Space::Global, address) => self.device.global(address, size),
            (space, address) => Ok(self.local(space, lane, address, size)?),
        }
    }

    #[inline]
    fn bytes_mut(&mut self, lane: usize, address: u64, size: u32) -> Result<&mut [u8], FaultKind> {
        match self.resolve(address)? {
            (Space::Global, address) => {
                self.wave.waits.check_store(address, size)?;
                self.device.global_mut(address, size)
            }
            (space, address) => self.local(space, lane, address, size),
        }
    }

    #[inline]
    fn local(&mut self, space: Space, lane: usize, address: u64, size: u32) -> Result<&mut [u8], FaultKind> {
        let each = self.wave.scratch.len() / self.wave.lanes();
        let all = match space {
            Space::Shared => self.device.lds.as_mut_slice(),
            _ => &mut self.wave.scratch[lane * each..][..each],
        };
        match all.get_mut(address as usize..).and_then(|rest| rest.get_mut(..size as usize)) {
            Some(bytes) => Ok(bytes),
            None => Err(FaultKind::OutOfBounds { space, address, size }),
        }
    }
}
