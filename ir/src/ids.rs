//! Typed indices. Each indexes a plain `Vec`, so a side table is just a vector.

macro_rules! index_types {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// Fills unused places; indexes nothing.
            pub const NONE: Self = Self(u32::MAX);

            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl<T> std::ops::Index<$name> for Vec<T> {
            type Output = T;

            #[inline]
            fn index(&self, id: $name) -> &T {
                &self.as_slice()[id.index()]
            }
        }

        impl<T> std::ops::IndexMut<$name> for Vec<T> {
            #[inline]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self.as_mut_slice()[id.index()]
            }
        }
    )*};
}

index_types! {
    /// An instruction, and the value that it defines.
    Value,
    Block,
    /// A piece of a function's private memory.
    Slot,
    FuncId,
    GlobalId,
}

impl Block {
    pub const ENTRY: Self = Self(0);
}

impl Value {
    /// The `n`th result of this instruction; results are numbered consecutively.
    #[inline]
    pub const fn result(self, n: usize) -> Self {
        Self(self.0 + n as u32)
    }
}

/// Empties a side table and fills it anew, keeping its memory.
#[inline]
pub fn refill<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}

/// A byte offset into the source text. Lines and columns are worked out only for display.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pos(pub u32);
