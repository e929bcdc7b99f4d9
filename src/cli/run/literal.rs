//! The Python literal in a `.npy` file's header.
//!
//! The crates that read these bring assembly code and the C math library, which every start of the command pays for.

const NESTING_LIMIT: u32 = 32;

pub enum Literal<'a> {
    /// A string without its quotes, a number or a name.
    Word(&'a [u8]),
    /// A tuple, a list, or a dictionary's keys and values in turn.
    Items(Vec<Self>),
}

impl<'a> Literal<'a> {
    pub fn parse(mut text: &'a [u8]) -> Option<Self> {
        Self::take(&mut text, 0)
    }

    pub fn word(&self) -> Option<&'a str> {
        if let Self::Word(word) = self { str::from_utf8(word).ok() } else { None }
    }

    fn take(text: &mut &'a [u8], depth: u32) -> Option<Self> {
        match *text.first()? {
            b'(' | b'[' | b'{' if depth < NESTING_LIMIT => {
                let mut items = Vec::new();
                text.split_off_first();
                loop {
                    match text.first()? {
                        b',' | b':' | b' ' | b'\n' => _ = text.split_off_first(),
                        b')' | b']' | b'}' => return text.split_off_first().map(|_| Self::Items(items)),
                        _ => items.push(Self::take(text, depth + 1)?),
                    }
                }
            }
            quote @ (b'\'' | b'"') => {
                let mut end = 1;
                while *text.get(end)? != quote {
                    end += 1 + usize::from(text[end] == b'\\');
                }
                text.split_off(..=end).map(|string| Self::Word(&string[1..end]))
            }
            _ => {
                let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
                text.split_off(..length).filter(|word| !word.is_empty()).map(Self::Word)
            }
        }
    }
}
