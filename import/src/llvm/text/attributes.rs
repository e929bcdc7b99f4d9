//! Attributes of parameters, calls and functions. Most are promises, which are safe to drop.

use wavesmith_ir::Pos;

use super::Reader;
use crate::error::Result;
use crate::llvm::functions::unsupported_attribute;
use crate::lower::ParameterAttributes;

impl Reader<'_> {
    /// Reads the attributes of a parameter, an argument or a result, and stops at the first word that is none.
    #[inline]
    pub(super) fn parameter_attributes(&mut self, at_type: Option<Pos>) -> Result<ParameterAttributes> {
        let mut attributes = ParameterAttributes::default();
        self.scanner.eat_keyword(b"noundef");
        while matches!(self.scanner.peek(), b'a'..=b'z' | b'"') && self.parameter_attribute(&mut attributes, at_type)? {
        }
        Ok(attributes)
    }

    /// The number after `align`.
    #[inline]
    pub(super) fn alignment(&mut self) -> Result<u32> {
        let start = self.scanner;
        let align = self.scanner.short_number().filter(|align| align.is_power_of_two());
        // A smaller promise is still true.
        align.map(|align| align.min(1 << 31) as u32).ok_or_else(|| start.expected("a power of two"))
    }

    /// Skips the linkage and calling convention before a function's result type.
    pub(super) fn function_prefix(&mut self) -> Result<()> {
        while self.scanner.choice(|word| (is_linkage(word) || is_convention(word)).then_some(())).is_some() {}
        self.parameter_attributes(None).map(|_| ())
    }

    /// Skips the attributes after a call's arguments.
    #[inline]
    pub(super) fn call_attributes(&mut self) -> Result<()> {
        loop {
            match self.scanner.peek() {
                b'#' if self.scanner.peek_ahead(1).is_ascii_digit() => _ = self.scanner.local_name()?,
                b'a'..=b'z' | b'"' if !self.scanner.starts_line() && self.skip_call_attribute()? => {}
                _ => return Ok(()),
            }
        }
    }

    /// Reads what stands between a kernel's parameters and its body.
    pub(super) fn kernel_attributes(&mut self) -> Result<()> {
        while self.scanner.peek() != b'{' {
            match self.scanner.peek() {
                b'#' => self.attribute_group()?,
                b'!' => self.kernel_attachment()?,
                _ => self.kernel_attribute()?,
            }
        }
        Ok(())
    }

    fn attribute_group(&mut self) -> Result<()> {
        let start = self.scanner;
        self.scanner.advance(1);
        let pos = self.outline.attribute_groups.get(self.scanner.number()?).ok_or_else(|| start.undefined())?;
        self.visit(pos, |this| {
            this.scanner.name()?;
            this.scanner.expect(b'=')?;
            this.scanner.expect(b'{')?;
            while !this.scanner.eat(b'}') {
                this.kernel_attribute()?;
            }
            Ok(())
        })
    }

    fn kernel_attribute(&mut self) -> Result<()> {
        let pos = self.scanner.pos();
        if self.scanner.peek() != b'"' {
            return match self.scanner.peek_word() {
                name @ (b"prefix" | b"prologue" | b"naked" | b"denormal_fpenv") => {
                    Err(unsupported_attribute(name, pos))
                }
                _ => self.scanner.skip(),
            };
        }
        let (key, value) = self.string_attribute()?;
        self.unit.kernel_attribute(key, value, pos)
    }

    fn parameter_attribute(&mut self, attributes: &mut ParameterAttributes, at_type: Option<Pos>) -> Result<bool> {
        if self.scanner.peek() == b'"' {
            return self.string_attribute().map(|_| true);
        }
        let start = self.scanner;
        match self.scanner.word() {
            b"align" if self.scanner.eat(b'(') => {
                attributes.align = Some(self.alignment()?);
                self.scanner.expect(b')')?;
            }
            b"align" => attributes.align = Some(self.alignment()?),
            b"alignstack" => {
                self.scanner.expect(b'(')?;
                attributes.stack_align = Some(self.alignment()?);
                self.scanner.expect(b')')?;
            }
            b"noalias" => attributes.no_alias = true,
            b"byval" if self.scanner.peek() != b'(' => {
                // Up to LLVM 11, the type may be left to the pointer.
                let pointer = at_type.ok_or_else(|| self.scanner.expected("`(`"))?;
                attributes.by_value = Some(self.visit(pointer, Self::pointee)?);
            }
            word @ (b"byref" | b"byval") => {
                self.scanner.expect(b'(')?;
                let place = if word == b"byref" { &mut attributes.by_reference } else { &mut attributes.by_value };
                *place = Some(self.ty()?);
                self.scanner.expect(b')')?;
            }
            b"noundef" | b"nonnull" | b"zeroext" | b"signext" | b"noext" | b"inreg" | b"readonly" | b"writeonly"
            | b"readnone" | b"nocapture" | b"nofree" | b"returned" | b"immarg" | b"writable" | b"dead_on_unwind"
            | b"allocalign" | b"allocptr" | b"swiftself" | b"swiftasync" => {}
            b"range"
            | b"captures"
            | b"dereferenceable"
            | b"dereferenceable_or_null"
            | b"nofpclass"
            | b"initializes"
            | b"sret"
            | b"elementtype"
            | b"dead_on_return" => self.skip_arguments()?,
            name @ (b"inalloca" | b"preallocated" | b"nest" | b"swifterror") => {
                return Err(unsupported_attribute(name, start.pos()));
            }
            _ => {
                self.scanner = start;
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn skip_call_attribute(&mut self) -> Result<bool> {
        if self.scanner.peek() == b'"' {
            return self.string_attribute().map(|_| true);
        }
        let is_attribute =
            |word: &[u8]| (!word.is_empty() && super::instructions::Opcode::named(word).is_none()).then_some(());
        if self.scanner.choice(is_attribute).is_none() {
            return Ok(false);
        }
        self.skip_arguments().map(|()| true)
    }

    fn skip_arguments(&mut self) -> Result<()> {
        if self.scanner.peek() == b'(' { self.scanner.skip() } else { Ok(()) }
    }
}

impl<'a> Reader<'a> {
    fn string_attribute(&mut self) -> Result<(&'a [u8], &'a [u8])> {
        let key = self.scanner.string()?;
        Ok((key, if self.scanner.eat(b'=') { self.scanner.string()? } else { b"" }))
    }
}

/// Whether a definition with this linkage may be dropped if nothing in the module uses it.
pub fn is_discardable(word: &[u8]) -> bool {
    matches!(word, b"internal" | b"private" | b"linkonce" | b"linkonce_odr" | b"available_externally")
}

/// Linkage, visibility and the like.
pub fn is_linkage(word: &[u8]) -> bool {
    matches!(word, b"private" | b"internal" | b"external" | b"weak" | b"weak_odr" | b"linkonce" | b"linkonce_odr")
        || matches!(word, b"available_externally" | b"common" | b"appending" | b"default" | b"hidden" | b"protected")
        || matches!(word, b"dso_local" | b"dso_preemptable" | b"unnamed_addr" | b"local_unnamed_addr" | b"dllexport")
}

pub fn is_convention(word: &[u8]) -> bool {
    word.ends_with(b"cc")
        || matches!(word, b"amdgpu_kernel" | b"spir_func" | b"amdgpu_gfx")
        || matches!(word, b"ptx_kernel" | b"ptx_device" | b"spir_kernel")
}
