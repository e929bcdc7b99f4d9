//! Many short lists in one vector.

use wavesmith_ir::refill;

const END: u32 = u32::MAX;

/// One list for each key. The newest item of a list comes first.
pub struct Lists<T> {
    heads: Vec<u32>,
    nodes: Vec<(T, u32)>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { heads: Vec::new(), nodes: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    /// Leaves `keys` empty lists.
    pub fn reset(&mut self, keys: usize) {
        refill(&mut self.heads, keys, END);
        self.nodes.clear();
    }

    /// Gives the first of `count` new keys.
    pub fn add_keys(&mut self, count: usize) -> usize {
        let first = self.heads.len();
        self.heads.resize(first + count, END);
        first
    }

    #[inline]
    pub fn push(&mut self, key: usize, item: T) {
        let next = std::mem::replace(&mut self.heads[key], self.nodes.len() as u32);
        self.nodes.push((item, next));
    }

    #[inline]
    pub fn newest(&self, key: usize) -> Option<T> {
        self.iter(key).next()
    }

    #[inline]
    pub fn iter(&self, key: usize) -> impl Iterator<Item = T> + '_ {
        let node = |index: u32| self.nodes.get(index as usize);
        std::iter::successors(node(self.heads[key]), move |&&(_, next)| node(next)).map(|&(item, _)| item)
    }

    #[inline]
    pub fn clear(&mut self, key: usize) {
        self.heads[key] = END;
    }
}
