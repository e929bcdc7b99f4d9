//! The little metadata that has a meaning here. Nodes are read only when something asks for them.

use wavesmith_ir::{Flags, Kernel, Op, Pos, Type, UnrollHint, float};

use super::Reader;
use super::scanner::decode_name;
use crate::error::{Error, Result};

/// What follows an instruction's operands.
#[derive(Clone, Copy, Default)]
pub struct Trailer {
    pub align: Option<u32>,
    pub flags: Flags,
    /// Of the references to these nodes.
    pub accuracy: Option<Pos>,
    pub loop_properties: Option<Pos>,
}

impl Reader<'_> {
    /// The alignment and the attachments, each after a comma.
    #[inline(always)]
    pub(super) fn trailer(&mut self) -> Result<Trailer> {
        let align = self.plain_alignment();
        self.scanner.number_after(b", !tbaa !");
        let mut trailer = Trailer { align, ..Trailer::default() };
        while self.scanner.peek() == b',' {
            self.trailer_item(&mut trailer)?;
        }
        Ok(trailer)
    }

    /// A comma and a small alignment, if they are spaced as LLVM prints them.
    #[inline(always)]
    pub(super) fn plain_alignment(&mut self) -> Option<u32> {
        let [prefix @ .., digit @ (b'1' | b'2' | b'4' | b'8'), b',' | b'\n']: [u8; 10] = *self.scanner.window()? else {
            return None;
        };
        (prefix == *b", align ").then(|| {
            self.scanner.advance(9);
            (digit - b'0').into()
        })
    }

    fn trailer_item(&mut self, trailer: &mut Trailer) -> Result<()> {
        self.scanner.expect(b',')?;
        if self.scanner.eat_keyword(b"align") {
            return self.alignment().map(|align| trailer.align = Some(align));
        }
        self.attachment(trailer)
    }

    /// Whether a comma and another operand come next, rather than the trailer.
    #[inline]
    pub(super) fn has_next_operand(&self) -> bool {
        let mut ahead = self.scanner;
        ahead.eat(b',') && !matches!(ahead.peek(), b'!' | b'a')
    }

    /// `RELAXED`, if `!fpmath` allows `op` the error that this flag stands for.
    #[inline]
    pub(super) fn accuracy_flags(&mut self, op: Op, trailer: Trailer) -> Result<Flags> {
        let (Some(node), Op::FDiv | Op::Sqrt) = (trailer.accuracy, op) else { return Ok(Flags::empty()) };
        let mut allowed = 0.0;
        self.items(node, |this| {
            this.scanner.expect_keyword(b"float")?;
            allowed =
                float::to_f64(Type::F32, this.literal(Type::F32)?.ok_or_else(|| this.scanner.expected("a number"))?);
            Ok(())
        })?;
        Ok(if allowed >= if op == Op::FDiv { 2.5 } else { 3.0 } { Flags::RELAXED } else { Flags::empty() })
    }

    pub(super) fn unroll_hint(&mut self, node: Pos) -> Result<UnrollHint> {
        let mut hint = UnrollHint::None;
        self.items(node, |this| {
            let mut property = this.first_item()?;
            if property.eat(b'!') && property.peek() == b'"' {
                hint = match property.string()? {
                    _ if hint == UnrollHint::Never => hint,
                    b"llvm.loop.unroll.disable" => UnrollHint::Never,
                    b"llvm.loop.unroll.count"
                        if property.eat(b',') && property.eat_keyword(b"i32") && property.eat_keyword(b"1") =>
                    {
                        UnrollHint::Never
                    }
                    b"llvm.loop.unroll.enable" | b"llvm.loop.unroll.full" | b"llvm.loop.unroll.count" => {
                        UnrollHint::Unroll
                    }
                    _ => hint,
                };
            }
            Ok(())
        })?;
        Ok(hint)
    }

    /// One attachment of a kernel.
    pub(super) fn kernel_metadata(&mut self, kernel: &mut Kernel) -> Result<()> {
        let (name, node) = (self.scanner.name()?, self.scanner.pos());
        match name {
            b"reqd_work_group_size" => {
                let mut sizes = Vec::new();
                self.items(node, |this| {
                    this.metadata_number().map(|size| sizes.push(size.try_into().unwrap_or(u32::MAX)))
                })?;
                kernel.group_size =
                    Some(sizes.try_into().map_err(|_| Error::invalid(node, "a workgroup has three sizes"))?);
            }
            b"kernel_arg_name" => {
                let mut arguments = kernel.arguments.iter_mut();
                self.items(node, |this| {
                    this.scanner.expect(b'!')?;
                    let name = decode_name(this.scanner.string()?, node)?;
                    arguments.next().into_iter().for_each(|argument| argument.name.clone_from(&name));
                    Ok(())
                })?;
            }
            _ => {}
        }
        self.skip_metadata()
    }

    /// The value of one of the module's flags, if it is there.
    pub(super) fn module_flag(&mut self, name: &[u8]) -> Result<Option<u64>> {
        let Some(pos) = self.outline.module_flags else { return Ok(None) };
        let mut value = None;
        self.named_items(pos, |this| {
            let flag = this.first_item()?;
            this.visit(flag.pos(), |this| {
                this.metadata_number()?;
                this.scanner.expect(b',')?;
                this.scanner.expect(b'!')?;
                if this.scanner.string()? == name {
                    this.scanner.expect(b',')?;
                    value = Some(this.metadata_number()?);
                }
                Ok(())
            })
        })?;
        Ok(value)
    }

    /// Skips a reference to a node, or a node or string written in place.
    #[inline]
    pub(super) fn skip_metadata(&mut self) -> Result<()> {
        self.scanner.expect(b'!')?;
        if self.scanner.short_number().is_some() {
            return Ok(());
        }
        self.scanner.word();
        match self.scanner.peek() {
            b'{' | b'(' | b'"' => self.scanner.skip(),
            _ => Err(self.scanner.expected("metadata")),
        }
    }

    pub(super) fn attachment(&mut self, trailer: &mut Trailer) -> Result<()> {
        if self.scanner.peek() != b'!' {
            return Err(self.scanner.expected("`align` or metadata"));
        }
        match self.scanner.name()? {
            b"fpmath" => trailer.accuracy = Some(self.scanner.pos()),
            b"llvm.loop" => trailer.loop_properties = Some(self.scanner.pos()),
            b"invariant.load" => trailer.flags |= Flags::UNWRITTEN | Flags::READ_ONLY,
            b"amdgpu.noclobber" => trailer.flags |= Flags::UNWRITTEN,
            _ => {}
        }
        self.skip_metadata()
    }

    /// Has `read` read each item of the tuple that is named or written at `node`.
    fn items(&mut self, node: Pos, read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.visit(node, |this| {
            this.scanner = this.follow()?;
            this.scanner.expect(b'{')?;
            this.list(b'}', read)
        })
    }

    /// The same for named metadata, from just after its name.
    pub(super) fn named_items(&mut self, pos: Pos, read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut definition = self.scanner.at(pos);
        definition.expect(b'=')?;
        self.items(definition.pos(), read)
    }

    pub(super) fn metadata_number(&mut self) -> Result<u64> {
        self.ty()?;
        self.scanner.number()
    }
}

impl<'a> Reader<'a> {
    /// Moves past the item here, and gives a cursor on its own first item if it is a tuple.
    pub(super) fn first_item(&mut self) -> Result<super::Scanner<'a>> {
        if self.scanner.eat_keyword(b"null") {
            return Ok(self.scanner);
        }
        let mut inside = self.follow()?;
        inside.eat(b'{');
        self.skip_metadata().map(|()| inside)
    }

    /// A cursor just after the `!` of the node that is named or written here.
    fn follow(&self) -> Result<super::Scanner<'a>> {
        let mut node = self.scanner;
        node.expect(b'!')?;
        if let Some(number) = node.short_number() {
            node = node.at(self.outline.metadata.get(number).ok_or_else(|| self.scanner.undefined())?);
            node.name()?;
            node.expect(b'=')?;
            node.eat_keyword(b"distinct");
            node.expect(b'!')?;
        }
        Ok(node)
    }
}
