//! The little metadata that has a meaning here. Nodes are read only when something asks for them.

use std::borrow::Cow;

use smallvec::SmallVec;
use wavesmith_ir::{Flags, Op, UnrollHint};

use super::Unit;
use super::dialect::Dialect;
use crate::error::Result;

/// A loop's properties and a function's annotations are few. Many may share one node, so no more are looked at.
const MOST_ITEMS: usize = 255;

/// The reader's own number for a node.
#[derive(Clone, Copy)]
pub struct Node(pub u32);

pub enum Item<'a> {
    String(Cow<'a, [u8]>),
    Integer(u64),
    Float(f64),
    /// The name of a function or a variable.
    Symbol(Cow<'a, [u8]>),
    Node(Node),
    Other,
}

pub type Items<'a> = SmallVec<[Item<'a>; 4]>;

/// What an attachment is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Accuracy,
    Loop,
    Invariant,
    Unwritten,
    MayFlush,
    GroupSize,
    ArgumentNames,
}

impl Kind {
    #[inline]
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"fpmath" => Self::Accuracy,
            b"llvm.loop" => Self::Loop,
            b"invariant.load" => Self::Invariant,
            b"amdgpu.noclobber" => Self::Unwritten,
            b"amdgpu.ignore.denormal.mode" => Self::MayFlush,
            b"reqd_work_group_size" => Self::GroupSize,
            b"kernel_arg_name" => Self::ArgumentNames,
            _ => return None,
        })
    }
}

/// Those of one instruction.
#[derive(Clone, Copy, Default)]
pub struct Attachments {
    /// For a load.
    pub flags: Flags,
    /// For an `atomicrmw`.
    pub update_flags: Flags,
    accuracy: Option<Node>,
    loop_properties: Option<Node>,
}

impl Attachments {
    pub fn add(&mut self, kind: Kind, node: Node) {
        match kind {
            Kind::Accuracy => self.accuracy = Some(node),
            Kind::Loop => self.loop_properties = Some(node),
            Kind::Invariant => self.flags |= Flags::UNWRITTEN | Flags::READ_ONLY,
            Kind::Unwritten => self.flags |= Flags::UNWRITTEN,
            Kind::MayFlush => self.update_flags = Flags::APPROX,
            Kind::GroupSize | Kind::ArgumentNames => {}
        }
    }
}

/// The error that `!fpmath` allows, in ULP.
#[derive(Clone, Copy, Default)]
pub struct Accuracy(f64);

impl Accuracy {
    /// `RELAXED`, if `op` may have the error that this flag stands for.
    #[inline]
    pub fn flags(self, op: Op) -> Flags {
        match op {
            Op::FDiv if self.0 >= 2.5 => Flags::RELAXED,
            Op::Sqrt if self.0 >= 3.0 => Flags::RELAXED,
            _ => Flags::empty(),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct ModuleFlags {
    /// In hundreds.
    pub code_object_version: Option<u64>,
    /// The answer to `__CUDA_FTZ`.
    pub reflected_flush: u64,
}

pub trait Metadata {
    /// The first items of a tuple. Debug information has none.
    fn items(&self, node: Node, most: usize) -> Result<Items<'_>>;

    #[inline]
    fn accuracy(&self, attachments: Attachments) -> Result<Accuracy> {
        let Some(node) = attachments.accuracy else { return Ok(Accuracy::default()) };
        Ok(if let [Item::Float(error)] = *self.items(node, 1)? { Accuracy(error) } else { Accuracy::default() })
    }

    #[inline]
    fn unroll_hint(&self, attachments: Attachments) -> Result<Option<UnrollHint>> {
        let Some(list) = attachments.loop_properties else { return Ok(None) };
        let mut hint = None;
        for property in self.items(list, MOST_ITEMS)? {
            let Item::Node(property) = property else { continue };
            let [Item::String(name), count @ ..] = &*self.items(property, 2)? else { continue };
            match (name.strip_prefix(b"llvm.loop.unroll."), count) {
                (Some(b"disable"), _) | (Some(b"count"), [Item::Integer(1)]) => return Ok(Some(UnrollHint::Never)),
                (Some(b"enable" | b"full" | b"count"), _) => hint = Some(UnrollHint::Unroll),
                _ => {}
            }
        }
        Ok(hint)
    }
}

/// The module's metadata that has a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    Flags,
    Annotations,
    Producers,
}

impl List {
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"llvm.module.flags" => Self::Flags,
            b"nvvm.annotations" => Self::Annotations,
            b"llvm.ident" => Self::Producers,
            _ => return None,
        })
    }
}

impl Unit<'_> {
    pub fn read_list(&mut self, list: List, metadata: &impl Metadata, node: Node) -> Result<()> {
        let most = if list == List::Producers { 1 } else { usize::MAX };
        for entry in metadata.items(node, most)? {
            let Item::Node(entry) = entry else { continue };
            match (list, &*metadata.items(entry, MOST_ITEMS)?) {
                (List::Flags, [_, Item::String(name), Item::Integer(value)]) => self.flag(name, *value),
                (List::Annotations, [Item::Symbol(name), pairs @ ..]) => self.annotate(name, pairs),
                (List::Producers, [Item::String(name)]) => {
                    let is_old = clang_version(name).is_some_and(|version| version < 11);
                    self.has_zero_private_null = is_old && self.dialect == Dialect::Amd;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn flag(&mut self, name: &[u8], value: u64) {
        match name {
            // The second is its name up to LLVM 17.
            b"amdhsa_code_object_version" | b"amdgpu_code_object_version" => {
                self.flags.code_object_version = Some(value)
            }
            b"nvvm-reflect-ftz" => self.flags.reflected_flush = value,
            _ => {}
        }
    }
}

fn clang_version(producer: &[u8]) -> Option<u32> {
    str::from_utf8(producer).ok()?.split_once("clang version ")?.1.split_once('.')?.0.parse().ok()
}
