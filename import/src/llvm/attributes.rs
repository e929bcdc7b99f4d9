//! Attributes of parameters, calls and functions. Most are promises, which are safe to drop.

use wavesmith_ir::{Kernel, Pos};

use super::Reader;
use super::nvvm::LaunchBounds;
use crate::error::{Error, Result};
use crate::lower::ParameterAttributes;

impl Reader<'_> {
    /// Reads the attributes of a parameter, an argument or a result, and stops at the first word that is none.
    #[inline]
    pub(super) fn parameter_attributes(&mut self) -> Result<ParameterAttributes> {
        let mut attributes = ParameterAttributes::default();
        self.scanner.eat_keyword(b"noundef");
        while matches!(self.scanner.peek(), b'a'..=b'z' | b'"') && self.parameter_attribute(&mut attributes)? {}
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
        self.parameter_attributes().map(|_| ())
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
    pub(super) fn kernel_attributes(&mut self, kernel: &mut Kernel, name: &[u8]) -> Result<()> {
        kernel.max_group_size = 0;
        self.annotated_bounds.get(name).into_iter().for_each(|bounds| bounds.apply(kernel));
        while self.scanner.peek() != b'{' {
            match self.scanner.peek() {
                b'#' => self.attribute_group(kernel)?,
                b'!' => self.kernel_metadata(kernel)?,
                _ => self.kernel_attribute(kernel)?,
            }
        }
        if kernel.max_group_size == 0 {
            let fixed = kernel.group_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
            kernel.max_group_size = fixed.unwrap_or(Kernel::GROUP_SIZE_LIMIT);
        }
        Ok(())
    }

    fn attribute_group(&mut self, kernel: &mut Kernel) -> Result<()> {
        let start = self.scanner;
        self.scanner.advance(1);
        let pos = self.outline.attribute_groups.get(self.scanner.number()?).ok_or_else(|| start.undefined())?;
        self.visit(pos, |this| {
            this.scanner.name()?;
            this.scanner.expect(b'=')?;
            this.scanner.expect(b'{')?;
            while !this.scanner.eat(b'}') {
                this.kernel_attribute(kernel)?;
            }
            Ok(())
        })
    }

    fn kernel_attribute(&mut self, kernel: &mut Kernel) -> Result<()> {
        let pos = self.scanner.pos();
        if self.scanner.peek() != b'"' {
            return match self.scanner.peek_word() {
                b"prefix" | b"prologue" | b"naked" | b"denormal_fpenv" => {
                    Err(self.scanner.unsupported("the attribute"))
                }
                _ => self.scanner.skip(),
            };
        }
        match self.string_attribute()? {
            (b"amdgpu-flat-work-group-size", range) => kernel.max_group_size = largest_group(range, pos)?,
            (b"uniform-work-group-size", value) => kernel.whole_groups = value != b"false" || self.outline.is_nvptx,
            (key @ (b"nvvm.maxntid" | b"nvvm.reqntid"), sizes) => {
                LaunchBounds::of_attribute(key, sizes, pos)?.apply(kernel)
            }
            (b"target-cpu", [b's', b'm', b'_', version @ ..]) => {
                let digits = version.iter().take_while(|byte| byte.is_ascii_digit()).take(3);
                self.architecture = 10 * digits.fold(0, |number, digit| 10 * number + u64::from(digit - b'0'));
            }
            (b"target-features", features) => {
                self.has_narrow_waves |= features.split(|&byte| byte == b',').any(|name| name == b"+wavefrontsize32");
            }
            (b"denormal-fp-math" | b"denormal-fp-math-f32", mode) if flushes_operands(mode) => {
                return Err(Error::unsupported(pos, "a kernel that takes denormal operands for zeros"));
            }
            (key @ (b"amdgpu-ieee" | b"amdgpu-dx10-clamp"), b"false") => {
                let key = key.escape_ascii();
                return Err(Error::unsupported(pos, format!("the floating-point mode `\"{key}\"=\"false\"`")));
            }
            _ => {}
        }
        Ok(())
    }

    fn parameter_attribute(&mut self, attributes: &mut ParameterAttributes) -> Result<bool> {
        if self.scanner.peek() == b'"' {
            return self.string_attribute().map(|_| true);
        }
        let start = self.scanner;
        match self.scanner.word() {
            b"align" => attributes.align = Some(self.alignment()?),
            b"noalias" => attributes.no_alias = true,
            word @ (b"byref" | b"byval") => {
                self.scanner.expect(b'(')?;
                let place = if word == b"byref" { &mut attributes.by_reference } else { &mut attributes.by_value };
                *place = Some(self.ty()?);
                self.scanner.expect(b')')?;
            }
            b"noundef" | b"nonnull" | b"zeroext" | b"signext" | b"noext" | b"inreg" | b"readonly" | b"writeonly"
            | b"readnone" | b"nocapture" | b"nofree" | b"returned" | b"immarg" | b"writable" | b"dead_on_unwind" => {}
            b"range"
            | b"captures"
            | b"dereferenceable"
            | b"dereferenceable_or_null"
            | b"nofpclass"
            | b"initializes"
            | b"sret"
            | b"alignstack"
            | b"elementtype"
            | b"dead_on_return" => self.skip_arguments()?,
            b"inalloca" | b"preallocated" | b"nest" | b"swifterror" => return Err(start.unsupported("the attribute")),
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

/// Linkage, visibility and the like, none of which matters in a module that is linked with no other.
pub fn is_linkage(word: &[u8]) -> bool {
    matches!(word, b"private" | b"internal" | b"external" | b"weak" | b"weak_odr" | b"linkonce" | b"linkonce_odr")
        || matches!(word, b"available_externally" | b"common" | b"appending" | b"default" | b"hidden" | b"protected")
        || matches!(word, b"dso_local" | b"dso_preemptable" | b"unnamed_addr" | b"local_unnamed_addr")
}

pub fn is_convention(word: &[u8]) -> bool {
    matches!(word, b"amdgpu_kernel" | b"ccc" | b"fastcc" | b"coldcc" | b"spir_func" | b"amdgpu_gfx")
        || matches!(word, b"ptx_kernel" | b"ptx_device" | b"spir_kernel")
}

/// A mode is "for results,for operands", or one word for both.
fn flushes_operands(mode: &[u8]) -> bool {
    matches!(mode.rsplit(|&byte| byte == b',').next(), Some(b"preserve-sign" | b"positive-zero"))
}

/// The second number of "least,most".
fn largest_group(range: &[u8], pos: Pos) -> Result<u32> {
    let most = str::from_utf8(range).ok().and_then(|range| range.split_once(',')?.1.trim().parse().ok());
    most.filter(|most| (1..=Kernel::GROUP_SIZE_LIMIT).contains(most)).ok_or_else(|| {
        Error::invalid(
            pos,
            format!("a workgroup's size must be given as \"least,most\", up to {}", Kernel::GROUP_SIZE_LIMIT),
        )
    })
}
