//! Loads and stores of elements.

use wavesmith_ir::{Access, Block, Emit, Flags, Global, GlobalId, Inst, Op, Space, Type, Value};

use super::Emitter;
use super::index::Coordinate;
use crate::graph::{self, NodeId};
use crate::{Element, scalar};

/// What holds an element in memory.
fn stored(element: Element) -> Element {
    if element == Element::Pred { Element::U8 } else { element }
}

impl Emitter<'_> {
    /// Where a node's array starts. The first use of a buffer makes it a parameter of the kernel.
    fn base(&mut self, node: NodeId) -> Value {
        let owner = self.graph.owner(node);
        if let graph::Op::Table(bytes) = &self.graph[owner].op {
            let (name, pos, globals) =
                (format!("table.{}", self.tables.len()), self.graph[owner].pos, &mut self.module.globals);
            let id = *self.tables.entry(owner).or_insert_with(|| {
                globals.push(Global::new(name, pos, Space::Constant, bytes.len() as u32, 8, bytes.to_vec()));
                GlobalId::new(globals.len() - 1)
            });
            return self.emit(Inst::new(Op::Global(id), Type::Ptr(Space::Constant), &[]));
        }
        if let Some(place) = self.buffers.iter().position(|&buffer| buffer == owner) {
            return self.function.params()[place];
        }
        self.buffers.push(owner);
        self.function.add_param(Block::ENTRY, Type::Ptr(Space::Global))
    }

    pub fn address(&mut self, node: NodeId, index: &[Coordinate]) -> Value {
        let (shape, base, place) = (&self.graph[node].shape, self.base(node), self.flatten(index));
        let (place, zero) = (self.value_of(place), self.number(0));
        let size = shape.element.bytes() as i64;
        let offset = if shape.bytes() <= u32::MAX.into() {
            let offset = self.scale_and_add(place, size, zero);
            self.convert(Op::ZExt, Type::I64, offset)
        } else {
            let place = self.convert(Op::ZExt, Type::I64, place);
            self.apply_int(Op::Mul, place, size)
        };
        self.apply(Op::PtrAdd, &[base, offset])
    }

    /// Room for `count` elements in shared memory, apart from all else that this kernel has there.
    pub fn shared(&mut self, element: Element, count: i64) -> Value {
        let (size, pos, globals) = (count as u32 * element.bytes() as u32, self.pos, &mut self.module.globals);
        let name = format!("shared.{}", self.shared.len());
        let id = *self.shared.entry((self.shared_count, size)).or_insert_with(|| {
            globals.push(Global::new(name, pos, Space::Shared, size, 8, Vec::new()));
            GlobalId::new(globals.len() - 1)
        });
        self.shared_count += 1;
        self.emit(Inst::new(Op::Global(id), Type::Ptr(Space::Shared), &[]))
    }

    pub fn shared_address(&mut self, base: Value, element: Element, place: Value) -> Value {
        let offset = self.apply_int(Op::Mul, place, element.bytes() as i64);
        self.apply(Op::PtrAdd, &[base, offset])
    }

    pub fn load(&mut self, address: Value, element: Element, flags: Flags) -> Value {
        let flags = if self.ty(address) == Type::Ptr(Space::Global) { flags } else { Flags::empty() };
        let value = self.builder().load(stored(element).ty(), address, Access::single(element.bytes() as u16), flags);
        scalar::convert(self, value, stored(element), element)
    }

    pub fn store(&mut self, address: Value, element: Element, value: Value) {
        let value = scalar::convert(self, value, element, stored(element));
        self.builder().store(address, &[value], Access::single(element.bytes() as u16), Flags::empty());
    }
}
