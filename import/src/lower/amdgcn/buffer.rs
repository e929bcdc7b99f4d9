//! Raw buffers, as global memory whose accesses are checked against a size.
//!
//! A resource is four words: a 48-bit address with 16 bits about swizzling above it, the size in bytes, and flags.

use wavesmith_ir::{Atomic, AtomicOp, Emit, Flags, IntCond, Op, Ordering, Scope, Space, Type, Value};

use crate::error::Result;
use crate::lower::memory::Place;
use crate::lower::types::Run;
use crate::lower::{Cast, Lowering, Operand, Parts, TypeId};

const GLOBAL: Type = Type::Ptr(Space::Global);
/// In an access's last operand.
const SWIZZLES: u64 = 1 << 3;
/// `sc1`, without which an atomic operation is one for the device.
const BEYOND_DEVICE: u64 = 1 << 4;
/// The bits there that ask for more than a cached access: `glc` or `sc0`, `sc1`, and `volatile`.
const BYPASSES: u64 = 1 | BEYOND_DEVICE | 1 << 31;

/// The operands of an access are its values, and then `(resource, offset, unchecked offset, options)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferOp {
    /// `(pointer, stride, size, flags)`
    MakeResource,
    /// What lies beyond the size reads as zero.
    Load,
    /// What lies beyond the size is dropped.
    Store,
    Atomic(AtomicOp),
}

#[derive(Clone, Copy)]
struct Window {
    place: Place,
    /// The bytes from the place to the buffer's end.
    room: Value,
}

impl Lowering {
    pub fn resource_type(&mut self) -> Result<TypeId> {
        self.types.vector(TypeId::of(Type::I32), 4, self.pos)
    }

    pub(super) fn buffer(&mut self, op: BufferOp, operands: &[Operand], result: TypeId) -> Result<Operand> {
        let (values, &last) = operands.split_last_chunk().ok_or_else(|| self.wrong_argument_count())?;
        if (op, values.len()) == (BufferOp::MakeResource, 0) {
            return self.make_resource(last);
        }
        let window = self.window(last)?;
        match (op, values) {
            (BufferOp::Load, []) => {
                let run = self.pieces_of(result)?;
                let pieces = self.checked_access(window, run, None)?;
                let ty = self.types.vector(TypeId::of(run.part), run.count.into(), self.pos)?;
                let pieces = self.assemble(ty, &pieces);
                self.cast(Cast::Bits, pieces, result)
            }
            (BufferOp::Store, &[value]) => {
                let (run, parts) = (self.pieces_of(value.ty)?, self.parts(value).collect::<Parts>());
                let pieces = self.repack(&parts, run.part);
                self.checked_access(window, run, Some(&pieces)).map(|_| Operand::VOID)
            }
            (BufferOp::Atomic(op), _) if values.len() == 1 + usize::from(op == AtomicOp::CompareSwap) => {
                // The new value comes before the expected one.
                let (ty, values) = (values[0].ty, values.iter().rev().copied().collect::<Vec<_>>());
                let (fits, zero) = (self.fits(window, self.types[ty].size), self.constant(self.types[ty].part, 0));
                let scope = if self.immediate(last[3])? & BEYOND_DEVICE == 0 { Scope::Device } else { Scope::System };
                let atomic = Atomic { op, ordering: Ordering::Relaxed, scope };
                let old = self.only_if(fits, &[zero], |this| {
                    let pointer = Operand::scalar(GLOBAL, window.place.pointer);
                    let old = this.atomic(atomic, ty, pointer, &values, None, Flags::empty())?;
                    Ok(Parts::from_elem(this.part(old, 0), 1))
                })?;
                Ok(self.assemble(ty, &old))
            }
            _ => Err(self.wrong_argument_count()),
        }
    }

    fn make_resource(&mut self, [pointer, stride, size, flags]: [Operand; 4]) -> Result<Operand> {
        let pointer = self.cast(Cast::AddressSpace, pointer, TypeId::of(GLOBAL))?;
        let address = self.cast(Cast::PointerToInt, pointer, TypeId::of(Type::I64))?;
        let address = self.repack(&[self.integer_value(address)?], Type::I32);
        let [stride, size, flags] = [stride, size, flags].map(|integer| self.integer_value(integer));
        let [stride, size, flags] = [stride?, size?, flags?].map(|integer| self.resize(integer, Type::I32, false));
        let halves = [self.apply_int(Op::And, address[1], 0xffff), self.apply_int(Op::Shl, stride, 16)];
        let (second, ty) = (self.apply(Op::Or, &halves), self.resource_type()?);
        Ok(self.assemble(ty, &[address[0], second, size, flags]))
    }

    /// Traps if the resource asks for swizzled addresses, or for the lane's number to be added.
    fn window(&mut self, [resource, offset, unchecked, options]: [Operand; 4]) -> Result<Window> {
        let (ty, options) = (self.resource_type()?, self.immediate(options)?);
        self.check_type(resource.ty, ty)?;
        if options & SWIZZLES != 0 {
            return Err(self.unsupported("a swizzled access to a buffer"));
        }
        let [low, high, size, flags] = std::array::from_fn(|index| self.part(resource, index));
        let requests = [self.apply_int(Op::LShr, high, 31), self.apply_int(Op::LShr, flags, 23)];
        let requests = self.apply(Op::Or, &requests);
        let is_special = self.resize(requests, Type::I1, false);
        self.only_if(is_special, &[], |this| {
            this.trap();
            Ok(Parts::new())
        })?;

        let ([offset, unchecked], high) = (self.words([offset, unchecked])?, self.apply_int(Op::And, high, 0xffff));
        let base = self.repack(&[low, high], GLOBAL)[0];
        let pointer = [unchecked, offset].into_iter().fold(base, |pointer, step| {
            let step = self.resize(step, Type::I64, false);
            self.apply(Op::PtrAdd, &[pointer, step])
        });
        let flags = if options & BYPASSES != 0 { Flags::VOLATILE } else { Flags::empty() };
        Ok(Window { place: Place { pointer, align: 4, flags }, room: self.saturating(Op::Sub, false, size, offset) })
    }

    /// Each word of an access is checked by itself.
    fn pieces_of(&self, ty: TypeId) -> Result<Run> {
        match (self.types[ty].part, self.types.bits(ty)) {
            (Type::Void | Type::I1, _) => None,
            (_, bits @ (8 | 16)) => Type::int(bits).map(|part| Run { part, count: 1, offset: 0 }),
            (_, bits) => bits.is_multiple_of(32).then_some(Run { part: Type::I32, count: bits / 32, offset: 0 }),
        }
        .filter(|_| self.types.check_packed(ty, self.pos).is_ok())
        .ok_or_else(|| self.unsupported(format!("an access to `{}` in a buffer", self.types.describe(ty))))
    }

    fn fits(&mut self, window: Window, bytes: u32) -> Value {
        let bytes = self.constant(Type::I32, bytes.into());
        self.icmp(IntCond::UGe, window.room, bytes)
    }

    /// Stores the pieces, or loads them if there are none: all at once, or else those that fit one by one.
    fn checked_access(&mut self, window: Window, run: Run, stored: Option<&[Value]>) -> Result<Parts> {
        let (width, zero) = (run.part.bytes(), self.constant(run.part, 0));
        let place = Place { align: width, ..window.place };
        let access = |this: &mut Self, first: u32, count: u32| {
            let (mut loaded, offset) = (Parts::new(), first * width);
            let zeros = Parts::from_elem(zero, if stored.is_some() { 0 } else { count as usize });
            let fits = this.fits(window, offset + count * width);
            let loaded = this.only_if(fits, &zeros, |this| {
                match stored {
                    Some(values) => this.store_run(place, offset, &values[first as usize..][..count as usize]),
                    None => this.load_run(place, Run { count, offset, ..run }, &mut loaded),
                }
                Ok(loaded)
            });
            loaded.map(|loaded| (fits, loaded))
        };
        let (fits, whole) = access(self, 0, run.count)?;
        if run.count == 1 {
            return Ok(whole);
        }
        let is_cut = self.apply_int(Op::Xor, fits, 1);
        self.only_if(is_cut, &whole, |this| {
            let mut pieces = Parts::new();
            for index in 0..run.count - 1 {
                pieces.extend(access(this, index, 1)?.1);
            }
            pieces.resize(whole.len(), zero);
            Ok(pieces)
        })
    }
}
