//! The instructions that need more than `Lowering` knows: LLVM's address spaces, and the names in its atomics.

use wavesmith_ir::{Atomic, AtomicOp, Emit, Flags, IntCond, Op, Ordering, Pos, Scope, Space, Type};

use super::Unit;
use super::dialect::Dialect;
use crate::error::{Error, Result};
use crate::lower::{Cast, Operand, TypeId, Update};

/// The address space whose pointers are the four words that describe a buffer.
const BUFFER_RESOURCE: u64 = 8;

const PRIVATE: Type = Type::Ptr(Space::Private);

/// What `fast` allows.
pub const FAST: Flags = Flags::NO_NAN.union(Flags::NO_SIGNED_ZERO).union(Flags::CONTRACT).union(Flags::APPROX);

/// How an atomic instruction accesses memory.
#[derive(Clone, Copy)]
pub struct Access {
    pub ordering: Ordering,
    pub scope: Scope,
    pub align: Option<u32>,
    pub flags: Flags,
}

impl Unit<'_> {
    /// The type that stands for a pointer into the address space with this number.
    #[inline]
    pub fn pointer_type(&mut self, number: u64, pos: Pos) -> Result<TypeId> {
        match (self.dialect, number) {
            (Dialect::Amd, BUFFER_RESOURCE) => self.lowering.resource_type(),
            (dialect, _) => Ok(TypeId::of(self.layout.pointer(dialect.known_space(number, pos)?))),
        }
    }

    #[inline]
    pub fn allocate(
        &mut self,
        ty: TypeId,
        count: Option<Operand>,
        align: Option<u32>,
        space: Space,
    ) -> Result<Operand> {
        if !matches!(space, Space::Private | Space::Generic) {
            return Err(Error::invalid(self.lowering.pos, "an `alloca` must be in address space 0 or 5"));
        }
        let slot = match self.has_zero_private_null {
            true => self.allocate_above_zero(ty, count, align)?,
            false => self.lowering.allocate(ty, count, align)?,
        };
        Ok(self.lowering.pointer_as(slot, self.layout.pointer(space)))
    }

    /// Any slot may come to lie at address zero, so the object starts a little way in.
    #[cold]
    fn allocate_above_zero(&mut self, ty: TypeId, count: Option<Operand>, align: Option<u32>) -> Result<Operand> {
        let (lowering, byte) = (&mut self.lowering, TypeId::of(Type::I8));
        let Some(count) = count.map_or(Some(1), |count| lowering.constant_of(count)) else {
            return lowering.allocate(ty, count, align);
        };
        let gap = align.unwrap_or(lowering.types[ty].align);
        let size = count.saturating_mul(lowering.types[ty].size.into()).saturating_add(gap.into());
        let bytes = lowering.types.array(byte, size, lowering.pos)?;
        let slot = lowering.allocate(bytes, None, Some(gap))?;
        Ok(Operand::scalar(PRIVATE, lowering.apply_int(Op::PtrAdd, lowering.part(slot, 0), gap.into())))
    }

    /// Between a private and a generic pointer, where the null of both is zero.
    #[cold]
    fn cast_keeping_zero(&mut self, value: Operand, ty: TypeId) -> Result<Operand> {
        let lowering = &mut self.lowering;
        let [from, to] = [value.ty, ty].map(|ty| lowering.build(ty, |lowering, part| lowering.constant(part, 0)));
        let is_null = lowering.compare_integers(IntCond::Eq, value, from)?;
        let cast = lowering.cast(Cast::AddressSpace, value, ty)?;
        lowering.choose(is_null, to, cast)
    }

    /// `widened` is the space that `ty` names, if the layout widens pointers into it.
    #[inline]
    pub fn cast(&mut self, cast: Cast, value: Operand, ty: TypeId, widened: Option<Space>) -> Result<Operand> {
        if matches!(cast, Cast::IntToPointer | Cast::PointerToInt)
            && [value.ty, ty].iter().all(|&ty| self.lowering.types[ty].part.is_int())
        {
            // A buffer's resource.
            return self.lowering.cast(Cast::Bits, value, ty);
        }
        if matches!(cast, Cast::IntToPointer | Cast::PointerToInt) {
            [value.ty, ty].into_iter().try_for_each(|ty| self.lowering.types.check_sized(ty, self.lowering.pos))?;
        }
        if self.has_zero_private_null && cast == Cast::AddressSpace && [value.ty, ty].contains(&TypeId::of(PRIVATE)) {
            return self.cast_keeping_zero(value, ty);
        }
        let (Cast::IntToPointer, Some(space)) = (cast, widened) else { return self.lowering.cast(cast, value, ty) };
        // Only the low word of the integer counts, so an address may have been kept in 32 bits.
        let narrow = self.lowering.types.shaped_like(ty, Type::Ptr(space), self.lowering.pos)?;
        let value = self.lowering.cast(cast, value, narrow)?;
        self.lowering.cast(Cast::AddressSpace, value, ty)
    }

    /// `null` is address zero in every space. The null pointer of C is a cast from the generic one.
    pub fn cast_constant(&mut self, cast: Cast, value: Operand, ty: TypeId, widened: Option<Space>) -> Result<Operand> {
        match (cast, ty.scalar()) {
            (Cast::AddressSpace, Some(pointer @ Type::Ptr(space)))
                if value.ty == TypeId::GENERIC && self.lowering.constant_of(value) == Some(0) =>
            {
                let null = if self.has_zero_private_null && pointer == PRIVATE { 0 } else { space.null() };
                Ok(Operand::scalar(pointer, self.lowering.constant(pointer, null)))
            }
            _ => self.cast(cast, value, ty, widened),
        }
    }

    /// A constant from its bytes, lowest first: an integer of an odd width, or a string.
    pub fn constant_from_bytes(&mut self, ty: TypeId, bytes: &[u8]) -> Operand {
        let mut bytes = bytes.iter();
        self.lowering.build(ty, |lowering, part| {
            let own = bytes.by_ref().take(part.bytes() as usize);
            lowering.constant(part, own.enumerate().map(|(index, &byte)| u64::from(byte) << (8 * index)).sum())
        })
    }

    pub fn atomic(
        &mut self,
        op: AtomicOp,
        ty: TypeId,
        pointer: Operand,
        operands: &[Operand],
        access: Access,
    ) -> Result<Operand> {
        let Access { ordering, scope, align, flags } = access;
        self.lowering.atomic(Atomic { op, ordering, scope }, ty, pointer, operands, align, flags)
    }

    /// `atomicrmw`, with the operation whose name stands at `pos`.
    pub fn update(&mut self, name: &[u8], pos: Pos, operands: [Operand; 2], access: Access) -> Result<Operand> {
        let refusal = || Error::unsupported(pos, format!("the atomic operation `{}`", name.escape_ascii()));
        if let Some(update) = looped_update_named(name) {
            let atomic = Atomic { op: AtomicOp::CompareSwap, ordering: access.ordering, scope: access.scope };
            return self.lowering.update_in_loop(update, atomic, operands, access.align, access.flags);
        }
        let (op, [pointer, mut value]) = (update_named(name).ok_or_else(refusal)?, operands);
        if name == b"fsub" {
            value = self.lowering.float_op(Op::FNeg, Flags::empty(), [value])?;
        }
        // For NVIDIA, LLVM always takes the instruction that flushes.
        let flags = if self.is_nvptx() { access.flags | Flags::APPROX } else { access.flags };
        self.atomic(op, value.ty, pointer, &[value], Access { flags, ..access })
    }

    pub fn compare_swap(&mut self, operands: [Operand; 3], access: Access, on_failure: Ordering) -> Result<Operand> {
        // One ordering must serve for success and for failure.
        let ordering = access.ordering.with(on_failure);
        let [pointer, expected, new] = operands;
        self.atomic(AtomicOp::CompareSwap, expected.ty, pointer, &[expected, new], Access { ordering, ..access })
    }

    pub fn fence(&mut self, ordering: Ordering, scope: &[u8], pos: Pos) -> Result<()> {
        match scope {
            b"singlethread" | b"singlethread-one-as" => self.lowering.own_fence(),
            _ => self.lowering.fence(ordering, scope_named(scope, pos)?),
        }
        Ok(())
    }
}

/// Scopes that the IR lacks become the next wider one, and those of one address space order all.
pub fn scope_named(name: &[u8], pos: Pos) -> Result<Scope> {
    match name.strip_suffix(b"-one-as").unwrap_or(name) {
        b"singlethread" | b"wavefront" | b"subgroup" => Ok(Scope::Wave),
        b"workgroup" | b"block" => Ok(Scope::Workgroup),
        b"cluster" | b"agent" | b"device" => Ok(Scope::Device),
        b"one-as" | b"all_svm_devices" | b"" => Ok(Scope::System),
        _ => Err(Error::unsupported(pos, format!("the scope `\"{}\"`", name.escape_ascii()))),
    }
}

fn looped_update_named(name: &[u8]) -> Option<Update> {
    Some(match name {
        b"nand" => Update::Nand,
        b"fminimum" => Update::Plain(Op::FMinimum),
        b"fmaximum" => Update::Plain(Op::FMaximum),
        b"usub_cond" => Update::SubtractIfFits { saturates: false },
        b"usub_sat" => Update::SubtractIfFits { saturates: true },
        _ => return None,
    })
}

pub fn update_named(name: &[u8]) -> Option<AtomicOp> {
    Some(match name {
        b"xchg" => AtomicOp::Swap,
        b"add" => AtomicOp::Add,
        b"sub" => AtomicOp::Sub,
        b"and" => AtomicOp::And,
        b"or" => AtomicOp::Or,
        b"xor" => AtomicOp::Xor,
        b"umin" => AtomicOp::UMin,
        b"umax" => AtomicOp::UMax,
        b"min" => AtomicOp::SMin,
        b"max" => AtomicOp::SMax,
        b"uinc_wrap" => AtomicOp::Inc,
        b"udec_wrap" => AtomicOp::Dec,
        b"fadd" | b"fsub" => AtomicOp::FAdd,
        b"fmin" => AtomicOp::FMin,
        b"fmax" => AtomicOp::FMax,
        _ => return None,
    })
}
