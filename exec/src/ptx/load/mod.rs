//! Reads the functions that a kernel reaches, and places the variables that they use.

mod body;
mod instruction;
mod operand;
mod scope;

use rustc_hash::FxHashMap;
use wavesmith_isa::ptx::Target;

use super::Packed;
use super::form::{Form, Shape};
use super::lexer::{Lexer, Result};
use super::memory::{DYNAMIC_SHARED, Memories, aperture};
use super::module::{Module, Variable};
use super::program::Program;
use super::thread;
use super::types::{Scalar, StateSpace};
use crate::{Launch, Rejection};
use body::Body;

/// CUDA's limit, in bytes.
const CONSTANT_LIMIT: u32 = 64 << 10;
/// The first target whose threads have a program counter each.
const FIRST_INDEPENDENT: u32 = 70;

struct Loader<'a, 'm> {
    module: &'m Module<'a>,
    launch: &'m Launch,
    packed: &'m Packed,
    memories: &'m mut Memories,
    forms: Vec<Form>,
    form_numbers: FxHashMap<(&'a str, Shape), u32>,
    /// The functions reached so far, in the order of their numbers.
    reached: Vec<&'a str>,
    function_numbers: FxHashMap<&'a str, usize>,
    addresses: FxHashMap<&'a str, u64>,
    global_bytes: u64,
    /// The variables whose initialisers are still to be read, with their addresses.
    uninitialised: Vec<(Variable<'a>, u64)>,
}

pub fn load<'a>(
    module: &Module<'a>,
    kernel: &'a str,
    packed: &Packed,
    launch: &Launch,
    memories: &mut Memories,
) -> Result<Program<'a>> {
    let mut loader = Loader {
        module,
        launch,
        packed,
        memories,
        forms: Vec::new(),
        form_numbers: FxHashMap::default(),
        reached: vec![kernel],
        function_numbers: FxHashMap::default(),
        addresses: FxHashMap::default(),
        global_bytes: 0,
        uninitialised: Vec::new(),
    };
    let mut functions = Vec::new();
    while let Some(name) = loader.reached.get(functions.len()) {
        let function = Body::read(&module.functions[name], functions.is_empty(), &mut loader)?;
        thread::check_frame(&function, launch)?;
        functions.push(function);
    }
    while let Some((variable, address)) = loader.uninitialised.pop() {
        loader.initialise(&variable, address)?;
    }
    Ok(Program { text: module.text, is_lockstep: module.target < FIRST_INDEPENDENT, forms: loader.forms, functions })
}

impl<'a> Loader<'a, '_> {
    fn form(&mut self, mnemonic: &'a str, shape: Shape) -> Option<u32> {
        if let Some(&number) = self.form_numbers.get(&(mnemonic, shape)) {
            return Some(number);
        }
        let number = self.forms.len() as u32;
        self.forms.push(Form::decode(mnemonic, shape, self.launch)?);
        self.form_numbers.insert((mnemonic, shape), number);
        Some(number)
    }

    fn function_number(&mut self, name: &'a str) -> usize {
        *self.function_numbers.entry(name).or_insert_with(|| {
            self.reached.push(name);
            self.reached.len() - 1
        })
    }

    /// The space and address of a variable of the module, which is placed when it is first named.
    fn module_variable(&mut self, name: &'a str, lexer: &Lexer) -> Result<(StateSpace, u64)> {
        let variable = match self.module.variables.get(name) {
            Some(variable) => variable,
            None if self.module.functions.contains_key(name) => return Err(lexer.unsupported("a function's address")),
            None if name.starts_with('%') => {
                return Err(
                    lexer.error(format!("`{name}` is neither declared nor a special register that is supported"))
                );
            }
            None => return Err(lexer.error(format!("`{name}` is not declared"))),
        };
        let address = match self.addresses.get(name) {
            Some(&address) => address,
            None => self.place(variable, lexer)?,
        };
        self.addresses.insert(name, address);
        Ok((variable.space, address))
    }

    /// Finds room for a variable that all threads share.
    fn place(&mut self, variable: &Variable<'a>, lexer: &Lexer) -> Result<u64> {
        let Variable { name, space, align, .. } = *variable;
        let size = match variable.size {
            _ if variable.is_extern && space == StateSpace::Shared => return Ok(DYNAMIC_SHARED),
            _ if variable.is_extern => return Err(lexer.error(format!("`{name}` is defined in another file"))),
            size => size.ok_or_else(|| lexer.unsupported(format!("an array of no stated length, `{name}`")))?,
        };
        let address = match space {
            StateSpace::Shared => {
                let total = self.memories.shared.size() as u64 + u64::from(size);
                let fixed = total - u64::from(self.packed.shared_bytes);
                Rejection::within("static shared memory", fixed, Target::MAX_STATIC_SHARED_BYTES)?;
                Rejection::within("shared memory", total, Launch::SHARED_LIMIT)?;
                return Ok(self.memories.shared.add(size, align));
            }
            StateSpace::Constant => {
                let total = self.memories.constant.size() as u64 + u64::from(size);
                Rejection::within("constant memory", total, CONSTANT_LIMIT)?;
                self.memories.constant.add(size, align)
            }
            _ => {
                self.global_bytes += u64::from(size);
                Rejection::within("global variables", self.global_bytes, u32::MAX)?;
                // This one's bytes, and marks for those of all.
                crate::check_host_memory(u64::from(size) + self.global_bytes)?;
                self.memories.device.add_aligned(vec![0; size as usize], true, align.into())
            }
        };
        self.uninitialised.push((*variable, address));
        Ok(address)
    }

    fn initialise(&mut self, variable: &Variable<'a>, address: u64) -> Result<()> {
        let Some(mut lexer) = variable.initialiser else { return Ok(()) };
        let (lexer, element) = (&mut lexer, variable.element);
        let is_list = lexer.eat("{");
        if is_list && lexer.eat("}") {
            return Ok(());
        }
        let values: Vec<_> = lexer.list(|lexer| self.initial_value(element, lexer))?;
        lexer.expect(if is_list { "}" } else { ";" })?;
        let bytes = values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(element.bytes() as usize));
        let size = u32::try_from(values.len() * element.bytes() as usize).unwrap_or(u32::MAX);
        let place = match variable.space {
            StateSpace::Constant => self.memories.constant.bytes(address, size),
            _ => self.memories.device.bytes_mut(address, size).ok(),
        };
        let place = place.ok_or_else(|| lexer.error(format!("`{}` has too many initial values", variable.name)))?;
        place.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
        Ok(())
    }

    fn initial_value(&mut self, element: Scalar, lexer: &mut Lexer<'a>) -> Result<u64> {
        if !lexer.is_name() {
            return lexer.literal()?.bits(element).ok_or_else(|| lexer.error("an initial value has the wrong type"));
        }
        let is_generic = lexer.eat("generic");
        let name = if is_generic { lexer.expect("(").and_then(|()| lexer.name())? } else { lexer.name()? };
        let (space, mut address) = self.module_variable(name, lexer)?;
        if is_generic {
            lexer.expect(")")?;
            address += aperture(space);
        }
        Ok(address.wrapping_add(lexer.offset()?))
    }
}
