//! Reading the kernel's arguments, the hidden ones among them.

use wavesmith_ir::launch::{GROUP_COUNTS, GROUP_SIZES, KNOWN_HIDDEN_BYTES};
use wavesmith_ir::{self as ir, Access, Op, Query, Space, Type, Value};
use wavesmith_isa::{Argument, Class, CodeObjectVersion, Inst, Memory};

use super::memory::scalar_load_opcode;
use crate::ErrorKind;
use crate::amd::selection::Selection;
use crate::amd::word::{Location, Pair, Word};
use crate::uses::split_constant;

/// A larger struct's fields are loaded where they are used, not at the start.
const MOST_PRELOADED_STRUCT_BYTES: u32 = 128;

/// Where a load from an argument, or from the hidden ones, starts.
#[derive(Clone, Copy)]
enum ArgumentBytes {
    Explicit(u32),
    Hidden(i64),
}

impl Selection<'_> {
    /// Loads every word of the arguments that the kernel reads, in few instructions, and defines the parameters.
    pub fn read_inputs(&mut self) {
        self.find_wanted_words();
        self.load_wanted_words();
        if self.abi.info.is_function {
            return self.enter_function();
        }
        for (index, &param) in self.function.params().iter().enumerate() {
            let offset = self.abi.info.arguments[index].offset;
            let location = match self.struct_size(index) {
                _ if self.use_counts[param] == 0 => continue,
                Some(_) => self.argument_address(offset).into(),
                None => self.argument_field(ArgumentBytes::Explicit(offset), self.function.ty(param)),
            };
            self.define(param, location);
        }
        self.place_variables();
    }

    fn struct_size(&self, index: usize) -> Option<u32> {
        match self.function.kernel.as_ref()?.arguments[index].kind {
            ir::ArgumentKind::Bytes { size, .. } => Some(size),
            _ => None,
        }
    }

    fn find_wanted_words(&mut self) {
        let params = if self.abi.info.is_function { &[] } else { self.function.params() };
        for (index, &param) in params.iter().enumerate() {
            if self.use_counts[param] > 0 && self.struct_size(index).is_none() {
                let Argument { offset, size, .. } = self.abi.info.arguments[index];
                self.want_bytes(ArgumentBytes::Explicit(offset), size);
            }
        }
        for &value in self.layout.order().iter().flat_map(|&block| &self.function.blocks[block].insts) {
            let inst = &self.function.insts[value];
            let hidden = |offset: u32| Some((ArgumentBytes::Hidden(offset.into()), 1));
            let wanted = match inst.op {
                Op::Load(access) => {
                    self.argument_bytes(value, access).map(|start| (start, inst.ty.bytes() * u32::from(access.count)))
                }
                Op::Query(Query::GroupSize(axis)) => hidden(GROUP_SIZES + 2 * axis as u32),
                Op::Query(Query::GroupCount(axis)) => hidden(GROUP_COUNTS + 4 * axis as u32),
                Op::Query(Query::HiddenArguments) => Some((ArgumentBytes::Hidden(0), 0)),
                _ => None,
            };
            if let Some((start, size)) = wanted {
                self.want_bytes(start, size);
            }
        }
    }

    fn want_bytes(&mut self, start: ArgumentBytes, size: u32) {
        self.abi.uses_hidden |= matches!(start, ArgumentBytes::Hidden(_));
        for byte in 0..size {
            self.abi.want(match start {
                ArgumentBytes::Explicit(offset) => Some((offset + byte) as usize / 4),
                ArgumentBytes::Hidden(offset) => {
                    u16::try_from(offset).ok().and_then(|offset| self.abi.hidden_word(u32::from(offset) + byte))
                }
            });
        }
    }

    /// Each load starts on an even word, so that pointers stay aligned, and is at least half wanted.
    fn load_wanted_words(&mut self) {
        let segment = self.abi.segment_bytes() as usize / 4;
        let mut next = 0;
        while let Some(first) = (next..self.abi.words.len()).find(|&word| self.abi.words[word].is_some()) {
            let start = first & !1;
            let wanted = |count: usize| self.abi.words.iter().skip(start).take(count).flatten().count();
            let pays = |count: usize| {
                start + count <= segment && wanted(count) > wanted(count / 2) && wanted(count) * 2 > count
            };
            let (start, count) =
                [16, 8, 4, 2].into_iter().find(|&count| pays(count)).map_or((first, 1), |count| (start, count));
            let loaded = self.code.temp(Class::Sgpr, count as u8);
            let load = Inst::new(scalar_load_opcode(count as u32), &[loaded.into()], &[self.abi.kernargs.into()]);
            self.code.push(Inst { memory: Memory::CONSTANT, ..load.with_imm(4 * start as i32) });
            for (index, word) in (0..loaded.size).zip(&mut self.abi.words[start..]) {
                *word = Some(Word::of(loaded, index));
            }
            next = start + count;
        }
    }

    /// Where a load reads the arguments, if the words that were loaded at the start can serve it.
    fn argument_bytes(&self, load: Value, access: Access) -> Option<ArgumentBytes> {
        let inst = &self.function.insts[load];
        if self.function.ty(inst.args[0]) != Type::Ptr(Space::Constant) {
            return None;
        }
        let (root, offset) = split_constant(self.function, inst.args[0]);
        let offset = offset.wrapping_add(access.offset.into());
        let is_aligned = |offset: i64| offset % i64::from(inst.ty.bytes().min(4)) == 0;
        if self.function.op(root) == Op::Query(Query::HiddenArguments) {
            return is_aligned(offset).then_some(ArgumentBytes::Hidden(offset));
        }
        let index = self.function.params().iter().position(|&param| param == root)?;
        let size = self.struct_size(index).filter(|&size| size <= MOST_PRELOADED_STRUCT_BYTES)?;
        let last = size.checked_sub(inst.ty.bytes() * u32::from(access.count))?;
        let offset =
            self.abi.info.arguments[index].offset + u32::try_from(offset).ok().filter(|&offset| offset <= last)?;
        is_aligned(offset.into()).then_some(ArgumentBytes::Explicit(offset))
    }

    /// Tells whether the load was from the arguments, and is done.
    pub fn load_argument(&mut self, load: Value, access: Access) -> Result<bool, ErrorKind> {
        let Some(start) = self.argument_bytes(load, access) else { return Ok(false) };
        let ty = self.function.ty(load);
        if let ArgumentBytes::Hidden(offset) = start
            && !(0..=i64::from(KNOWN_HIDDEN_BYTES) - i64::from(ty.bytes() * u32::from(access.count))).contains(&offset)
        {
            return Err(ErrorKind::HiddenArgument { offset });
        }
        for (index, result) in (0..).zip(self.function.results(load)) {
            let location = self.argument_field(start.plus(index * ty.bytes()), ty);
            self.define(result, location);
        }
        Ok(true)
    }

    pub fn hidden_field(&mut self, offset: u32) -> Location {
        self.argument_field(ArgumentBytes::Hidden(offset.into()), Type::I32)
    }

    fn argument_field(&mut self, start: ArgumentBytes, ty: Type) -> Location {
        let (low, shift) = self.argument_word(start);
        let high = if ty.bytes() == 8 { self.argument_word(start.plus(4)).0 } else { Word::ZERO };
        Location { shift, ..[low, high].into() }
    }

    /// The word that holds a byte, and the byte's first bit in it.
    fn argument_word(&mut self, byte: ArgumentBytes) -> (Word, u8) {
        let (offset, index) = match byte {
            ArgumentBytes::Explicit(offset) => (offset, Some(offset as usize / 4)),
            ArgumentBytes::Hidden(offset) => (offset as u32, self.abi.hidden_word(offset as u32)),
        };
        let word = match index {
            Some(index) => self.abi.words[index].unwrap_or(Word::ZERO),
            None => self.word(self.abi.computed_hidden[offset as usize / 4]),
        };
        (word, 8 * (offset % 4) as u8)
    }

    pub fn argument_address(&mut self, offset: u32) -> Pair {
        self.code.add_wide(Word::pair(self.abi.kernargs), Word::constant_pair(offset.into()))
    }

    pub fn hidden_address(&mut self) -> Pair {
        if self.abi.version != CodeObjectVersion::V4 {
            return self.argument_address(self.abi.hidden_start);
        }
        Word::pair(*self.abi.missing_address.get_or_insert_with(|| self.code.temp(Class::Sgpr, 2)))
    }
}

impl ArgumentBytes {
    fn plus(self, bytes: u32) -> Self {
        match self {
            Self::Explicit(offset) => Self::Explicit(offset + bytes),
            Self::Hidden(offset) => Self::Hidden(offset + i64::from(bytes)),
        }
    }
}
