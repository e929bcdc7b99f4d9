//! The top level of a PTX file. Bodies and initialisers are read later, and only if the kernel reaches them.

use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Result};
use super::types::{Scalar, StateSpace};

pub struct Module<'a> {
    pub text: &'a str,
    /// The major and minor numbers of `.version`.
    pub version: (u32, u32),
    /// The number in the name of `.target`, such as 90.
    pub target: u32,
    pub variables: FxHashMap<&'a str, Variable<'a>>,
    pub functions: FxHashMap<&'a str, Function<'a>>,
    /// In the order of the file.
    pub kernels: Vec<&'a str>,
}

#[derive(Clone, Copy)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub space: StateSpace,
    pub element: Scalar,
    /// In bytes. An array whose length is left out has none.
    pub size: Option<u32>,
    pub align: u32,
    pub is_extern: bool,
    /// Where a parameter marked `.ptr` points.
    pub pointee: Option<StateSpace>,
    pub initialiser: Option<Lexer<'a>>,
}

pub struct Function<'a> {
    pub results: Vec<Variable<'a>>,
    pub parameters: Vec<Variable<'a>>,
    pub required_size: Option<[u32; 3]>,
    pub largest_size: Option<[u32; 3]>,
    /// At the opening brace.
    pub body: Lexer<'a>,
}

impl<'a> Module<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let lexer = &mut Lexer::new(text);
        let (version, target) = header(lexer)?;
        let (variables, functions) = Default::default();
        let mut module = Self { text, version, target, variables, functions, kernels: Vec::new() };
        while !lexer.token.is_empty() {
            module.item(lexer)?;
        }
        Ok(module)
    }

    fn item(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let is_extern = lexer.eat(".extern");
        while lexer.eat(".visible") || lexer.eat(".weak") || lexer.eat(".common") {}
        match lexer.token {
            ".file" => lexer.skip_line(),
            ".pragma" => lexer.skip_past(";")?,
            ".section" => {
                lexer.advance();
                lexer.advance();
                lexer.expect("{")?;
                lexer.skip_past("}")?;
            }
            ".entry" | ".func" => self.function(lexer)?,
            ".global" | ".const" | ".shared" => {
                let variable = Variable { is_extern, ..Variable::parse(lexer)? };
                lexer.skip_past(";")?;
                if !is_extern || !self.variables.contains_key(variable.name) {
                    self.variables.insert(variable.name, variable);
                }
            }
            token if token.starts_with('.') => return Err(lexer.unsupported(format!("the directive `{token}`"))),
            _ => return Err(lexer.expected("a directive")),
        }
        Ok(())
    }

    fn function(&mut self, lexer: &mut Lexer<'a>) -> Result<()> {
        let is_kernel = lexer.advance() == ".entry";
        let results = lexer.parenthesised(parameter)?;
        let (start, name) = (*lexer, lexer.name()?);
        let parameters = lexer.parenthesised(parameter)?;
        let (mut required_size, mut largest_size) = (None, None);
        while lexer.token.starts_with('.') {
            match lexer.advance() {
                ".reqntid" => required_size = Some(extent(lexer)?),
                ".maxntid" => largest_size = Some(extent(lexer)?),
                ".minnctapersm" | ".maxnctapersm" | ".maxnreg" => drop(lexer.count()?),
                ".noreturn" => {}
                ".pragma" => lexer.skip_past(";")?,
                directive => return Err(lexer.unsupported(format!("the directive `{directive}`"))),
            }
        }
        if lexer.eat(";") {
            return Ok(());
        }
        let function = Function { results, parameters, required_size, largest_size, body: *lexer };
        lexer.expect("{")?;
        lexer.skip_past("}")?;
        self.kernels.extend(is_kernel.then_some(name));
        match self.functions.insert(name, function) {
            Some(_) => Err(start.error(format!("`{name}` is defined twice"))),
            None => Ok(()),
        }
    }
}

fn header(lexer: &mut Lexer) -> Result<((u32, u32), u32)> {
    lexer.expect(".version")?;
    let numbers = lexer.token.split_once('.').and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()));
    let version = numbers.ok_or_else(|| lexer.expected("a version such as 7.8"))?;
    lexer.advance();
    lexer.expect(".target")?;
    let number = lexer.token.strip_prefix("sm_").and_then(|name| name.trim_end_matches(['a', 'f']).parse().ok());
    let target = number.ok_or_else(|| lexer.expected("a target such as sm_90"))?;
    let _: Vec<_> = lexer.list(Lexer::name)?;
    if !lexer.eat(".address_size") || !lexer.eat("64") {
        return Err(lexer.unsupported("PTX without `.address_size 64`"));
    }
    Ok((version, target))
}

fn extent(lexer: &mut Lexer) -> Result<[u32; 3]> {
    let sizes: Vec<_> = lexer.list(Lexer::count)?;
    Ok([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

fn parameter<'a>(lexer: &mut Lexer<'a>) -> Result<Variable<'a>> {
    if lexer.token == ".param" { Variable::parse(lexer) } else { Err(lexer.expected("`.param`")) }
}

impl<'a> Variable<'a> {
    /// Reads a declaration, from its state space up to any initialiser.
    pub fn parse(lexer: &mut Lexer<'a>) -> Result<Self> {
        let space = lexer.token.get(1..).and_then(StateSpace::named).ok_or_else(|| lexer.expected("a state space"))?;
        lexer.advance();
        let (mut element, mut align, mut pointee, mut count) = (None, None, None, 1);
        while lexer.token.starts_with('.') {
            match &lexer.advance()[1..] {
                "align" if pointee.is_some() => drop(lexer.count()?),
                "align" => align = Some(lexer.count()?),
                "ptr" => pointee = Some(StateSpace::Generic),
                "v2" => count = 2,
                "v4" => count = 4,
                word => match (Scalar::named(word), StateSpace::named(word)) {
                    (Some(ty), _) => element = Some(ty),
                    (_, Some(space)) => pointee = Some(space),
                    _ => return Err(lexer.unsupported(format!("`.{word}` in a declaration"))),
                },
            }
        }
        let element = element.ok_or_else(|| lexer.expected("a type"))?;
        let align = align.unwrap_or(count * element.bytes());
        if !align.is_power_of_two() || align > wavesmith_ir::MAX_ALIGN {
            return Err(lexer.unsupported(format!("an alignment of {align}")));
        }
        let name = lexer.name()?;
        let size = array_size(lexer, count * element.bytes())?;
        let initialiser = lexer.eat("=").then_some(*lexer);
        Ok(Self { name, space, element, size, align, is_extern: false, pointee, initialiser })
    }
}

fn array_size(lexer: &mut Lexer, element_size: u32) -> Result<Option<u32>> {
    let mut size = Some(element_size);
    while lexer.eat("[") {
        let length = if lexer.token == "]" { None } else { Some(lexer.count()?) };
        lexer.expect("]")?;
        let product = size.zip(length).map(|(size, length)| size.checked_mul(length));
        size = product.map(|size| size.ok_or_else(|| lexer.unsupported("an array of 4 GiB or more"))).transpose()?;
    }
    Ok(size)
}
