//! Attributes, their aliases, and locations.

use wavesmith_ir::Pos;

use super::{Extent, Operation, Parser, TypeId};
use crate::error::{Error, Result};
use crate::limits;

#[derive(Clone, Debug, PartialEq)]
pub enum Attribute<'a> {
    Unit,
    Bool(bool),
    /// An integer or a float as written, since only the type says what `0x7F800000` means. See `crate::literal`.
    Number {
        text: &'a str,
        ty: Option<TypeId>,
    },
    /// One that custom syntax has worked out.
    Integer(i64),
    /// `array<i64: 1, 2>`. Booleans count as 0 and 1.
    Integers(Vec<i64>),
    /// With escapes as written. Custom syntax also keeps keywords here.
    String(&'a str),
    /// `@outer::@inner`
    Symbol(Vec<&'a str>),
    Type(TypeId),
    List(Vec<Attribute<'a>>),
    Dictionary(Vec<(&'a str, Attribute<'a>)>),
    /// `dense<...> : type`. The elements start at `body`.
    Dense {
        body: Pos,
        ty: TypeId,
    },
    Strided {
        strides: Vec<Extent>,
        offset: Extent,
    },
    /// `#name<body>`, or a builtin one such as `affine_map<body>`. The body starts at `pos`.
    Opaque {
        name: &'a str,
        body: &'a str,
        pos: Pos,
    },
}

impl<'a> Attribute<'a> {
    pub fn integer(&self) -> Option<i64> {
        match *self {
            Self::Bool(value) => Some(value.into()),
            Self::Integer(value) => Some(value),
            Self::Number { text, .. } => crate::literal::integer(text)?.try_into().ok(),
            _ => None,
        }
    }

    /// Of `array<i64: 1, 2>` or of `[1, 2]`.
    pub fn integers(&self) -> Option<Vec<i64>> {
        match self {
            Self::Integers(values) => Some(values.clone()),
            Self::List(items) => items.iter().map(Self::integer).collect(),
            _ => None,
        }
    }

    pub fn string(&self) -> Option<&'a str> {
        if let Self::String(text) = *self { Some(text) } else { None }
    }

    /// An enumeration's case: the `x` of `#gpu<dim x>`, of `#gpu.dim<x>` or of `"x"`.
    pub fn keyword(&self) -> Option<&'a str> {
        match *self {
            Self::Opaque { body, .. } => body.split_whitespace().next_back(),
            _ => self.string(),
        }
    }

    /// The innermost name.
    pub fn symbol(&self) -> Option<&'a str> {
        if let Self::Symbol(path) = self { path.last().copied() } else { None }
    }

    pub fn ty(&self) -> Option<TypeId> {
        if let Self::Type(ty) = *self { Some(ty) } else { None }
    }
}

impl<'a> Parser<'a> {
    pub fn attribute(&mut self) -> Result<Attribute<'a>> {
        self.nested(|parser| {
            Ok(match parser.cursor.peek() {
                b'[' => Attribute::List(parser.list("[", "]", Self::attribute)?),
                b'{' => Attribute::Dictionary(parser.dictionary()?),
                b'#' => parser.alias_or_dialect_attribute()?,
                b'-' | b'0'..=b'9' => Attribute::Number { text: parser.cursor.literal()?, ty: parser.optional_type()? },
                b'"' => Attribute::String(parser.cursor.string()?),
                b'@' => {
                    let mut path = Vec::new();
                    while path.is_empty() || parser.cursor.eat("::") {
                        path.push(parser.symbol()?);
                    }
                    Attribute::Symbol(path)
                }
                _ => parser.keyword_attribute()?,
            })
        })
    }

    /// `{name = value, flag}`
    pub fn dictionary(&mut self) -> Result<Vec<(&'a str, Attribute<'a>)>> {
        self.list("{", "}", |parser| {
            let name = parser.word_or_string("an attribute's name")?;
            Ok((name, if parser.cursor.eat("=") { parser.attribute()? } else { Attribute::Unit }))
        })
    }

    /// A dictionary, if one stands here.
    pub fn attributes(&mut self, operation: &mut Operation<'a>) -> Result<()> {
        if self.cursor.peek() == b'{' {
            operation.attributes.append(&mut self.dictionary()?);
        }
        Ok(())
    }

    /// `attributes {...}`, if that stands here.
    pub fn keyword_attributes(&mut self, operation: &mut Operation<'a>) -> Result<()> {
        if self.cursor.eat_keyword("attributes") {
            operation.attributes.append(&mut self.dictionary()?);
        }
        Ok(())
    }

    /// `@name`, without the `@` or quotes.
    pub fn symbol(&mut self) -> Result<&'a str> {
        self.cursor.expect("@")?;
        if self.cursor.peek() == b'"' { self.cursor.string() } else { self.cursor.name("a symbol's name") }
    }

    /// Skips `loc(...)`, if that stands here. Messages point into the file itself.
    #[inline]
    pub fn location(&mut self) -> Result<()> {
        if self.cursor.eat_keyword("loc") {
            self.cursor.bracketed()?;
        }
        Ok(())
    }

    /// `<body>`, left unread.
    pub fn opaque(&mut self, name: &'a str) -> Result<Attribute<'a>> {
        let mut inside = self.cursor;
        inside.expect("<")?;
        Ok(Attribute::Opaque { name, body: self.cursor.bracketed()?, pos: inside.pos() })
    }

    pub fn word_or_string(&mut self, what: &str) -> Result<&'a str> {
        if self.cursor.peek() == b'"' { self.cursor.string() } else { self.cursor.word(what) }
    }

    fn optional_type(&mut self) -> Result<Option<TypeId>> {
        self.cursor.eat(":").then(|| self.ty()).transpose()
    }

    fn alias_or_dialect_attribute(&mut self) -> Result<Attribute<'a>> {
        let start = self.cursor;
        self.cursor.expect("#")?;
        let name = self.cursor.word("an attribute")?;
        if self.cursor.peek() == b'<' && self.cursor.is_adjacent() {
            return self.opaque(name);
        }
        if name.contains('.') {
            return Ok(Attribute::Opaque { name, body: "", pos: start.pos() });
        }
        let definition = *self.attribute_aliases.get(name).ok_or_else(|| start.undefined())?;
        let after = std::mem::replace(&mut self.cursor, start.at(definition));
        let attribute = self.attribute()?;
        self.alias_bytes += self.cursor.since(definition).len() as u64;
        Error::check_limit(start.pos(), self.alias_bytes, limits::ALIAS_BYTES, "bytes of expanded aliases")?;
        self.cursor = after;
        Ok(attribute)
    }

    fn keyword_attribute(&mut self) -> Result<Attribute<'a>> {
        let start = self.cursor;
        let word = start.peek_word();
        self.cursor.advance(word.len());
        Ok(match word {
            "unit" => Attribute::Unit,
            "true" | "false" => Attribute::Bool(word == "true"),
            "array" => self.array()?,
            "strided" => self.strided()?,
            "affine_map" => self.opaque(word)?,
            // Its constraints hold `>=`, so the angle brackets can't be counted.
            "affine_set" => {
                self.cursor.expect("<")?;
                while !self.cursor.eat(">") {
                    self.cursor.skip()?;
                }
                Attribute::Opaque { name: word, body: "", pos: start.pos() }
            }
            "loc" => Attribute::Opaque { name: word, body: self.cursor.bracketed()?, pos: start.pos() },
            "dense" | "dense_resource" | "sparse" => {
                let elements = self.opaque(word)?;
                self.cursor.expect(":")?;
                match (elements, self.ty()?) {
                    (Attribute::Opaque { name: "dense", pos, .. }, ty) => Attribute::Dense { body: pos, ty },
                    (elements, _) => elements,
                }
            }
            _ => {
                self.cursor = start;
                Attribute::Type(self.ty()?)
            }
        })
    }

    fn array(&mut self) -> Result<Attribute<'a>> {
        self.cursor.expect("<")?;
        self.cursor.word("a type")?;
        let items =
            Attribute::List(self.list(if self.cursor.peek() == b':' { ":" } else { "" }, ">", Self::attribute)?);
        Ok(items.integers().map_or(items, Attribute::Integers))
    }

    fn strided(&mut self) -> Result<Attribute<'a>> {
        self.cursor.expect("<")?;
        let (strides, mut offset) = (self.list("[", "]", Self::extent)?, Some(0));
        if self.cursor.eat(",") {
            self.cursor.expect_keyword("offset")?;
            self.cursor.expect(":")?;
            offset = self.extent()?;
        }
        self.cursor.expect(">")?;
        Ok(Attribute::Strided { strides, offset })
    }
}
