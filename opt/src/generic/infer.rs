//! The spaces that each generic pointer may point into.

use wavesmith_ir::{Function, Op, Space, Type, Value, refill};

use crate::lists::Lists;
use crate::shape::Shape;

pub const GENERIC: Type = Type::Ptr(Space::Generic);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Spaces(u8);

impl Spaces {
    /// Of a pointer that comes from memory or from an integer: global memory, and whatever has gone there.
    const UNKNOWN: Self = Self::only(Space::Generic).or(Self::only(Space::Global));

    const fn only(space: Space) -> Self {
        Self(1 << space as u8)
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn contains(self, space: Space) -> bool {
        self.0 & Self::only(space).0 != 0
    }

    /// The space of the pointer that takes the generic one's place. Among several, a global one holds its bits.
    pub fn representative(self) -> Space {
        let is_only = |&space: &Space| self == Self::only(space);
        [Space::Constant, Space::Shared, Space::Private].into_iter().find(is_only).unwrap_or(Space::Global)
    }
}

#[derive(Default)]
pub struct Inference {
    spaces: Vec<Spaces>,
    /// For each pointer, those made from it.
    derived: Lists<Value>,
    changed: Vec<Value>,
    /// The pointers that are stored, or whose bits are taken.
    escaping: Vec<Value>,
    escaped: Spaces,
}

impl Inference {
    pub fn compute(&mut self, function: &Function, shape: &Shape) {
        refill(&mut self.spaces, function.insts.len(), Spaces::default());
        self.derived.reset(function.insts.len());
        self.escaping.clear();
        for value in (0..function.insts.len()).map(Value::new).filter(|&value| function.ty(value) == GENERIC) {
            self.start(function, value);
        }
        for &block in shape.order() {
            self.trace_block(function, block);
        }
        while let Some(source) = self.changed.pop() {
            for pointer in self.derived.iter(source.index()) {
                let spaces = self.spaces[pointer].or(self.spaces[source]);
                if std::mem::replace(&mut self.spaces[pointer], spaces) != spaces {
                    self.changed.push(pointer);
                }
            }
        }
        self.escaped = self.escaping.iter().fold(Spaces::default(), |all, &pointer| all.or(self.spaces[pointer]));
    }

    /// Empty for null, and for any value but a generic pointer.
    pub fn spaces(&self, pointer: Value) -> Spaces {
        let spaces = self.spaces[pointer];
        if spaces.contains(Space::Generic) { spaces.or(self.escaped) } else { spaces }
    }

    fn start(&mut self, function: &Function, pointer: Value) {
        self.spaces[pointer] = match function.op(pointer) {
            Op::SpaceCast => function.ty(function.args(pointer)[0]).space().map_or(Spaces::UNKNOWN, Spaces::only),
            Op::Load(_) | Op::Extra(_) | Op::Atomic(_) | Op::Bitcast | Op::Const(1..) => Spaces::UNKNOWN,
            _ => return,
        };
        self.changed.push(pointer);
    }

    fn trace_block(&mut self, function: &Function, block: wavesmith_ir::Block) {
        let data = &function.blocks[block];
        for &value in &data.insts {
            for (place, &arg) in function.args(value).iter().enumerate() {
                match function.op(value) {
                    _ if function.ty(arg) != GENERIC => {}
                    Op::Load(_) | Op::Store(_) | Op::Atomic(_) if place == 0 => {}
                    Op::Store(_) | Op::Atomic(_) | Op::Bitcast => self.escaping.push(arg),
                    Op::ICmp(_) | Op::SpaceCast => {}
                    _ => self.derived.push(arg.index(), value),
                }
            }
        }
        for edge in data.terminator.edges() {
            let passed = function.list(edge.args).iter().zip(&function.blocks[edge.target].params);
            for (&arg, &param) in passed.filter(|&(&arg, _)| function.ty(arg) == GENERIC) {
                self.derived.push(arg.index(), param);
            }
        }
    }
}
