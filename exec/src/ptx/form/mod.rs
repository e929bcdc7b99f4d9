//! What an instruction's name and qualifiers mean. Each spelling is decoded once.

mod access;
mod approximate;
mod compare;
mod convert;
mod float;
mod integer;
mod meeting;
mod rounding;

use smallvec::SmallVec;

use super::memory::Purpose;
use super::types::{Kind, Scalar, StateSpace};
use crate::Launch;
pub use meeting::{Meeting, Reduction};

pub struct Form {
    pub action: Action,
    /// The types of the operands, but for addresses and labels.
    pub results: SmallVec<[Scalar; 4]>,
    pub sources: SmallVec<[Scalar; 4]>,
    /// Whether registers may be wider than those types.
    pub is_relaxed: bool,
    /// Whether the carry flag is a hidden last source, and whether it is a hidden last result.
    pub carries: [bool; 2],
}

/// Takes the old value and the operands, and whether the place is in global memory.
pub type Update = Box<dyn Fn([u64; 3], bool) -> u64>;

pub enum Action {
    /// Each result takes its bits this many places above those of the one before.
    Compute(Box<dyn Fn([u64; 4]) -> u128>, u32),
    Load(Access),
    Store(Access),
    Atomic(Access, Update),
    /// Fences and hints: every access is seen at once by all, so there is nothing left to order.
    Nothing,
    Meet(Meeting),
    Branch,
    BranchIndexed,
    Call,
    Return,
    Exit,
    Trap,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub space: StateSpace,
    pub element: Scalar,
    pub count: u32,
    pub purpose: Purpose,
    /// Whether it may watch for another thread's store.
    pub is_polling: bool,
}

/// How many registers the first two operands have, as in `{a, b}` or `p|q`.
pub type Shape = [usize; 2];

/// The qualifiers that are not yet accounted for.
struct Qualifiers<'a> {
    words: SmallVec<[&'a str; 8]>,
    types: SmallVec<[Scalar; 2]>,
}

impl<'a> Qualifiers<'a> {
    fn take(&mut self, word: &str) -> bool {
        self.one_of(&[word]).is_some()
    }

    fn one_of(&mut self, choices: &[&str]) -> Option<&'a str> {
        self.find(|word| choices.contains(&word).then_some(word))
    }

    fn find<T>(&mut self, meaning: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, found) = self.words.iter().enumerate().find_map(|(index, word)| Some((index, meaning(word)?)))?;
        self.words.remove(index);
        Some(found)
    }
}

impl Form {
    /// Gives `None` unless the instruction is known, with every one of its qualifiers.
    pub fn decode(mnemonic: &str, shape: Shape, launch: &Launch) -> Option<Self> {
        let mut words = mnemonic.split('.');
        let name = words.next()?;
        let types = words.clone().filter_map(Scalar::named).collect();
        let qualifiers = &mut Qualifiers { words: words.filter(|word| Scalar::named(word).is_none()).collect(), types };
        let form = match (name, &qualifiers.types.clone()[..]) {
            ("bar" | "barrier" | "shfl" | "vote" | "activemask", _) => meeting::decode(name, shape, qualifiers)?,
            ("ld" | "ldu" | "st" | "atom" | "red" | "cvta", &[ty]) => access::decode(name, ty, qualifiers)?,
            ("membar" | "fence" | "isspacep", []) => access::untyped(name, qualifiers)?,
            (_, []) => control(name, qualifiers)?,
            ("mov", &[ty]) => movement(ty, shape)?,
            ("selp", &[ty]) => Self::pure(ty, &[ty, ty, Scalar::PREDICATE], |[a, b, c, _]| if c != 0 { a } else { b }),
            ("setp", &[ty]) => compare::set_predicate(ty, shape, qualifiers)?,
            ("set", &[result, ty]) => compare::set(result, ty, qualifiers)?,
            ("cvt", &[to, from]) => Self { is_relaxed: true, ..convert::decode(to, from, qualifiers)? },
            (_, &[ty]) if ty.is_float() => float::decode(name, ty, qualifiers, launch)?,
            (_, &[ty]) => integer::decode(name, ty, qualifiers, launch.seed)?,
            _ => return None,
        };
        qualifiers.words.is_empty().then_some(form)
    }

    fn new(action: Action, results: &[Scalar], sources: &[Scalar]) -> Self {
        Self { action, results: results.into(), sources: sources.into(), is_relaxed: false, carries: [false; 2] }
    }

    fn pure(result: Scalar, sources: &[Scalar], function: impl Fn([u64; 4]) -> u64 + 'static) -> Self {
        Self::new(Action::Compute(Box::new(move |sources| function(sources).into()), 0), &[result], sources)
    }

    /// The state space of its address operand, if it has one.
    pub fn space(&self) -> Option<StateSpace> {
        match &self.action {
            Action::Load(access) | Action::Store(access) | Action::Atomic(access, _) => Some(access.space),
            _ => None,
        }
    }
}

fn control(name: &str, qualifiers: &mut Qualifiers) -> Option<Form> {
    qualifiers.take("uni");
    let action = match name {
        "bra" => Action::Branch,
        "brx" if qualifiers.take("idx") => return Some(Form::new(Action::BranchIndexed, &[], &[Scalar::U32])),
        "call" => Action::Call,
        "ret" => Action::Return,
        "exit" => Action::Exit,
        "trap" => Action::Trap,
        _ => return None,
    };
    Some(Form::new(action, &[], &[]))
}

fn movement(ty: Scalar, shape: Shape) -> Option<Form> {
    let parts = |count: usize| {
        let part = Scalar { kind: Kind::Bits, bits: ty.bits / count as u32 };
        (ty.kind == Kind::Bits && part.bits >= 8).then(|| (part.bits, vec![part; count]))
    };
    Some(match shape {
        [1, count @ (2 | 4)] => {
            let (bits, parts) = parts(count)?;
            Form::pure(ty, &parts, move |parts| parts[..count].iter().rfold(0, |whole, part| whole << bits | part))
        }
        [count @ (2 | 4), 1] => {
            let (bits, parts) = parts(count)?;
            Form::new(Action::Compute(Box::new(|[whole, ..]| whole.into()), bits), &parts, &[ty])
        }
        _ => Form::pure(ty, &[ty], |[a, ..]| a),
    })
}
