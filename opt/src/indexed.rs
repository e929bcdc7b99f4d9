//! Rewrites accesses to small private arrays at run-time offsets as selections among accesses at constant offsets,
//! so that the arrays can be promoted.

use smallvec::SmallVec;
use wavesmith_ir::analysis::KnownBits;
use wavesmith_ir::{Access, Builder, Emit, Flags, Function, IntCond, Op, Slot, Type, Value, refill};

use crate::fold::identity;
use crate::shape::Shape;

/// The most places that one access may have to choose from.
const CHOICE_LIMIT: usize = 64;
/// The most bytes of one array, and of all the arrays of a kernel, that move into registers in this way.
const ARRAY_LIMIT: u32 = 256;
const TOTAL_LIMIT: u32 = 512;
/// The most places that all the accesses at run-time offsets into one array may have to choose from.
const TOTAL_CHOICE_LIMIT: usize = 16_384;

/// An address in a slot: a constant and a run-time part.
#[derive(Clone, Copy)]
struct Address {
    slot: Slot,
    /// The one value that stands for the slot.
    base: Value,
    constant: u32,
    /// The bits of the run-time part that may be one.
    variable_bits: u32,
}

impl Address {
    const NONE: Self = Self { slot: Slot::NONE, base: Value::NONE, constant: 0, variable_bits: 0 };

    /// The offsets into the slot that an access may have.
    fn choices(self, function: &Function, access: Access, size: u32) -> impl Iterator<Item = u32> + use<> {
        let slot = function.slots[self.slot];
        let offsets = (0..(slot.size + 1).saturating_sub(size)).step_by(slot.align.min(access.align.into()) as usize);
        offsets.filter(move |&offset| self.variable_part(access, offset) & !self.variable_bits == 0)
    }

    fn variable_part(self, access: Access, offset: u32) -> u32 {
        offset.wrapping_sub(self.constant).wrapping_sub(access.offset as u32)
    }
}

#[derive(Default)]
pub struct Indexer {
    bits: KnownBits,
    addresses: Vec<Address>,
    /// For each address, its run-time part, once that has been built.
    variables: Vec<Option<Value>>,
    is_rewritten: Vec<bool>,
    /// For each slot, what counts towards `TOTAL_CHOICE_LIMIT`.
    choice_counts: Vec<usize>,
}

/// The shape of a load or store that isn't volatile, and the type that it moves.
fn as_access(function: &Function, value: Value) -> Option<(Access, Type)> {
    let inst = Some(&function.insts[value]).filter(|inst| !inst.flags.contains(Flags::VOLATILE))?;
    match inst.op {
        Op::Load(access) => Some((access, inst.ty)),
        Op::Store(access) => Some((access, function.ty(function.args(value)[1]))),
        _ => None,
    }
}

impl Indexer {
    /// Whether anything changed. All accesses but volatile ones must be of single values.
    pub fn run(&mut self, function: &mut Function, shape: &Shape) -> bool {
        if function.slots.iter().all(|slot| slot.size > ARRAY_LIMIT) {
            return false;
        }
        self.choose_slots(function, shape);
        if !self.is_rewritten.contains(&true) {
            return false;
        }
        refill(&mut self.variables, function.insts.len(), None);
        for &block in shape.order() {
            for value in std::mem::take(&mut function.blocks[block].insts) {
                let mut builder = Builder { pos: function.positions[value], function, block };
                if self.rewrite(&mut builder, value) {
                    function.blocks[block].insts.push(value);
                }
            }
        }
        true
    }

    fn choose_slots(&mut self, function: &Function, shape: &Shape) {
        self.bits.compute(function, &shape.cfg);
        let start = |base: Value| match function.op(base) {
            Op::Slot(slot) => Address { slot, base, ..Address::NONE },
            _ => Address::NONE,
        };
        self.addresses.clear();
        self.addresses.extend((0..function.insts.len()).map(Value::new).map(start));
        refill(&mut self.choice_counts, function.slots.len(), 0);
        self.is_rewritten.clear();
        self.is_rewritten.extend(function.slots.iter().map(|slot| slot.size <= ARRAY_LIMIT));
        for &block in shape.order() {
            for &value in &function.blocks[block].insts {
                let args = function.args(value);
                let is_followed = args.first().is_some_and(|&first| self.follow(function, value, first));
                args[usize::from(is_followed)..].iter().for_each(|&arg| self.keep_in_memory(arg));
            }
            function.terminator_args(block).for_each(|arg| self.keep_in_memory(arg));
        }
        let mut total = 0;
        for (is_rewritten, slot) in
            self.is_rewritten.iter_mut().zip(&function.slots).filter(|(is_rewritten, _)| **is_rewritten)
        {
            *is_rewritten = total + slot.size <= TOTAL_LIMIT;
            total += if *is_rewritten { slot.size } else { 0 };
        }
    }

    /// Whether an instruction uses `pointer` in a way that can be rewritten.
    fn follow(&mut self, function: &Function, value: Value, pointer: Value) -> bool {
        let (inst, mut address) = (&function.insts[value], self.addresses[pointer]);
        if !self.is_chosen(address) {
            return true;
        }
        if inst.op != Op::PtrAdd {
            let Some((access, ty)) = as_access(function, value) else { return false };
            let count = address.choices(function, access, ty.bytes()).count();
            self.choice_counts[address.slot] += if count > 1 { count } else { 0 };
            return count <= CHOICE_LIMIT && self.choice_counts[address.slot] <= TOTAL_CHOICE_LIMIT;
        }
        let bits = self.bits.get(inst.args[1]).maybe as u32;
        match function.constant(inst.args[1]) {
            Some(step) => address.constant = address.constant.wrapping_add(step as u32),
            None if address.variable_bits & bits == 0 => address.variable_bits |= bits,
            None => address.variable_bits = u32::MAX << (address.variable_bits | bits).trailing_zeros(),
        }
        self.addresses[value] = address;
        true
    }

    fn is_chosen(&self, address: Address) -> bool {
        self.is_rewritten.get(address.slot.index()) == Some(&true)
    }

    fn keep_in_memory(&mut self, pointer: Value) {
        if let Some(is_rewritten) = self.is_rewritten.get_mut(self.addresses[pointer].slot.index()) {
            *is_rewritten = false;
        }
    }

    /// Whether the instruction is still needed.
    fn rewrite(&mut self, builder: &mut Builder, value: Value) -> bool {
        let args = SmallVec::<[Value; 3]>::from_slice(builder.function.args(value));
        let Some(&pointer) = args.first().filter(|&&pointer| self.is_chosen(self.addresses[pointer])) else {
            return true;
        };
        let Some((access, ty)) = as_access(builder.function, value) else {
            self.variables[value] = match (self.variables[pointer], builder.function.constant(args[1])) {
                (variable, Some(_)) => variable,
                (Some(variable), None) => Some(builder.apply(Op::Add, &[variable, args[1]])),
                (None, None) => Some(args[1]),
            };
            return false;
        };
        let address = self.addresses[pointer];
        let variable = self.variables[pointer].unwrap_or_else(|| builder.int(Type::I32, 0));
        let mut loaded = builder.undef(ty);
        for offset in address.choices(builder.function, access, ty.bytes()) {
            let fixed = Access { offset: offset as i32, ..access };
            let wanted = builder.int(Type::I32, address.variable_part(access, offset).into());
            let is_here = builder.icmp(IntCond::Eq, variable, wanted);
            let old = builder.load(ty, address.base, fixed, Flags::empty());
            match args.get(1) {
                Some(&stored) => {
                    let new = builder.select(is_here, stored, old);
                    builder.store(address.base, &[new], fixed, Flags::empty());
                }
                None => loaded = builder.select(is_here, old, loaded),
            }
        }
        if args.len() == 1 {
            builder.function.insts[value] = identity(builder.function, loaded);
        }
        args.len() == 1
    }
}
