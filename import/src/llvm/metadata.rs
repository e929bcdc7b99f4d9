//! The little metadata that has a meaning here. Nodes are read only when something asks for them.

use std::borrow::Cow;

use smallvec::SmallVec;
use wavesmith_ir::{Flags, Op, UnrollHint};

use crate::error::Result;

/// A loop has a few properties. No more than these are looked at, as many branches may share the list.
const MOST_LOOP_PROPERTIES: usize = 64;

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
        for property in self.items(list, MOST_LOOP_PROPERTIES)? {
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

    /// Reads `!llvm.module.flags`.
    fn module_flags(&self, list: Node) -> Result<ModuleFlags> {
        let mut flags = ModuleFlags::default();
        for flag in self.items(list, usize::MAX)? {
            let Item::Node(flag) = flag else { continue };
            let [_, Item::String(name), Item::Integer(value)] = &*self.items(flag, 3)? else { continue };
            match &**name {
                // The second is its name up to LLVM 17.
                b"amdhsa_code_object_version" | b"amdgpu_code_object_version" => {
                    flags.code_object_version = Some(*value);
                }
                b"nvvm-reflect-ftz" => flags.reflected_flush = *value,
                _ => {}
            }
        }
        Ok(flags)
    }
}
