//! The records of the instructions that address and access memory.

use wavesmith_ir::{AtomicOp, Flags, Ordering};

use super::Reader;
use super::instructions::flag;
use super::stream::Fields;
use super::values::Use;
use crate::error::{Error, Result};
use crate::llvm::instructions::{Access, scope_named};
use crate::lower::Operand;

/// The operations of `atomicrmw`, in the order of their numbers.
const UPDATES: &str = "xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin uinc_wrap udec_wrap \
                       usub_cond usub_sat fmaximum fminimum";

impl Reader<'_, '_> {
    pub(super) fn allocate(&mut self, fields: &mut Fields) -> Result<Operand> {
        let [ty, count_type, count, packed] = fields.array()?;
        if packed >> 5 & 0b111 != 0b010 {
            return Err(Error::unsupported(self.pos(), "an `alloca` with `inalloca` or `swifterror`"));
        }
        let ty = self.ty(ty)?;
        let count = match self.scope.constant(count, self.pos()).and_then(|count| count.bits()) {
            Some(1) => None,
            _ => Some(self.value_type(count_type).and_then(|count_type| self.value(count, count_type))?),
        };
        let space = fields.rest.first().copied().unwrap_or(self.outline.stack_space);
        let space = self.unit.dialect.known_space(space, self.pos())?;
        self.unit.allocate(ty, count, alignment(packed & 31 | packed >> 8 << 5), space)
    }

    pub(super) fn address(&mut self, fields: &mut Fields) -> Result<Operand> {
        let [bits, element] = fields.array()?;
        let (element, base) = (self.ty(element)?, self.typed_operand(fields)?);
        let mut address = self.unit.lowering.begin_address(base, element, address_flags(bits))?;
        while !fields.rest.is_empty() {
            let index = self.typed_operand(fields)?;
            self.unit.lowering.index_address(&mut address, index)?;
        }
        Ok(self.unit.lowering.finish_address(address))
    }

    #[inline]
    pub(super) fn load(&mut self, fields: &mut Fields, is_atomic: bool, index: usize) -> Result<Operand> {
        let (pointer, [ty, align, is_volatile]) = (self.take_use(fields)?, fields.array()?);
        let (ty, flags) = (self.value_type(ty)?, flag(is_volatile, 0, Flags::VOLATILE));
        if self.unit.environment.is_some()
            && let Some(symbol) = self.outline.symbol(self.scope.uncast(pointer.id))
            && let Some(bits) = self.unit.setting(self.outline.name(symbol))
        {
            return self.unit.setting_value(bits, ty);
        }
        let pointer = self.used(pointer)?;
        if is_atomic {
            let access = self.access(fields, align, is_volatile)?;
            return self.unit.atomic(AtomicOp::Load, ty, pointer, &[], access);
        }
        self.unit.lowering.load(ty, pointer, alignment(align), flags | self.body.attachments(index).flags)
    }

    #[inline]
    pub(super) fn store(&mut self, fields: &mut Fields, is_atomic: bool) -> Result<Operand> {
        let (pointer, value) = (self.take_use(fields)?, self.typed_operand(fields)?);
        let (pointer, [align, is_volatile]) = (self.used(pointer)?, fields.array()?);
        if is_atomic {
            let access = self.access(fields, align, is_volatile)?;
            return self.unit.atomic(AtomicOp::Store, value.ty, pointer, &[value], access);
        }
        let flags = flag(is_volatile, 0, Flags::VOLATILE);
        self.unit.lowering.store(value, pointer, alignment(align), flags).map(|()| Operand::VOID)
    }

    pub(super) fn update(&mut self, fields: &mut Fields, has_type: bool, index: usize) -> Result<Operand> {
        let pointer = self.typed_operand(fields)?;
        let value = match has_type {
            true => self.typed_operand(fields)?,
            false => self.used(Use { id: self.absolute(fields.next()?), ty: None })?,
        };
        let [operation, is_volatile] = fields.array()?;
        let name =
            UPDATES.split(' ').nth(operation as usize).ok_or_else(|| self.damaged("an unknown atomic operation"))?;
        let access = self.access(fields, 0, is_volatile)?;
        let flags = access.flags | self.body.attachments(index).update_flags;
        let access = Access { align: alignment(fields.optional()), flags, ..access };
        self.unit.update(name.as_bytes(), self.pos(), [pointer, value], access)
    }

    pub(super) fn compare_swap(&mut self, fields: &mut Fields) -> Result<Operand> {
        let (pointer, expected) = (self.typed_operand(fields)?, self.typed_operand(fields)?);
        let (new, is_volatile) = (self.operand(fields, expected.ty)?, fields.next()?);
        let (access, [on_failure, _is_weak]) = (self.access(fields, 0, is_volatile)?, fields.array()?);
        let access = Access { align: alignment(fields.optional()), ..access };
        self.unit.compare_swap([pointer, expected, new], access, self.ordering(on_failure)?)
    }

    pub(super) fn fence(&mut self, fields: &mut Fields) -> Result<()> {
        let [ordering, scope] = fields.array()?;
        let (ordering, scope) = (self.ordering(ordering)?, self.scope_name(scope)?.to_vec());
        self.unit.fence(ordering, &scope, self.pos())
    }

    /// Takes an ordering and a scope.
    fn access(&self, fields: &mut Fields, align: u64, is_volatile: u64) -> Result<Access> {
        let [ordering, scope] = fields.array()?;
        let (ordering, scope) = (self.ordering(ordering)?, scope_named(self.scope_name(scope)?, self.pos())?);
        Ok(Access { ordering, scope, align: alignment(align), flags: flag(is_volatile, 0, Flags::VOLATILE) })
    }

    fn scope_name(&self, number: u64) -> Result<&[u8]> {
        Ok(self.outline.scopes.get(number as usize).ok_or_else(|| self.damaged("an unknown scope"))?)
    }

    fn ordering(&self, number: u64) -> Result<Ordering> {
        match number {
            1 | 2 => Ok(Ordering::Relaxed),
            3 => Ok(Ordering::Acquire),
            4 => Ok(Ordering::Release),
            5 => Ok(Ordering::AcqRel),
            6 => Ok(Ordering::SeqCst),
            _ => Err(self.damaged("an unknown memory ordering")),
        }
    }
}

/// From one more than its logarithm, or zero for none. A smaller promise is still true.
#[inline]
pub fn alignment(number: u64) -> Option<u32> {
    number.checked_sub(1).map(|exponent| 1 << exponent.min(31))
}

/// The bits are `inbounds`, `nusw` and `nuw`.
#[inline]
pub fn address_flags(bits: u64) -> Flags {
    flag(bits | bits >> 1, 0, Flags::NSW) | flag(bits, 2, Flags::NUW)
}
