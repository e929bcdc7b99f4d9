//! The stage that decides where a module's math comes from.

use wavesmith_ir::{
    Block, Builder, Emit, Flags, FuncId, Function, Inst, Linkage, MathFn, Module, Op, Pos, Space, Type, Value,
};

use crate::{Stub, Vendor};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct Error {
    pub pos: Pos,
    pub kind: ErrorKind,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    #[error("`{name}` is not defined in this module{}", advice(name, suggestion.as_deref()))]
    Undefined { name: String, suggestion: Option<String> },
    #[error("`{name}` has no built-in version; `--math vendor` or `--math extern` takes it from its maker's library")]
    NotBuiltIn { name: String },
    #[error("`{name}` is declared as {declared}, but it is {expected}")]
    Signature { name: String, declared: String, expected: String },
}

fn advice(name: &str, suggestion: Option<&str>) -> String {
    let is_vendors = ["__ocml_", "__ockl_", "__nv_"].iter().any(|prefix| name.starts_with(prefix));
    let elsewhere = if is_vendors { ", and is no stub that wavesmith knows" } else { "" };
    suggestion.map_or_else(|| elsewhere.to_owned(), |suggestion| format!("{elsewhere}; did you mean `{suggestion}`?"))
}

/// Gives the declared stubs their built-in bodies. The module has passed the verifier.
pub fn define_stubs(module: &mut Module) -> Result<(), Error> {
    for (id, call) in reached_declarations(module) {
        let function = &mut module.functions[id];
        let stub = stub_of(function, call)?.ok_or_else(|| undefined(function, call))?;
        build_in(stub, function, call)?;
    }
    Ok(())
}

/// Turns math, and the other vendor's stubs, into calls to the stubs of `vendor`, which stay declarations. What that
/// vendor's library lacks is built in. Functions that are no stubs are left as they are.
///
/// A stub that stores a result gets a pointer in `space`, which is private or generic, to private memory.
pub fn call_stubs(module: &mut Module, vendor: Vendor, space: Space) -> Result<(), Error> {
    let check = |(id, call)| Ok((id, call, stub_of(&module.functions[id], call)?));
    let mut declarations = reached_declarations(module).into_iter().map(check).collect::<Result<Vec<_>, _>>()?;
    // The functions on pairs call those on single values, which must have their final form by then.
    declarations.sort_by_key(|(.., stub)| stub.map(|stub| stub.results().len()));
    for (id, call, stub) in declarations {
        let (function, Some(stub)) = (&mut module.functions[id], stub) else { continue };
        let own = match stub.vendor() == vendor {
            true => Some(stub.scalar()).filter(|_| !stub.is_always_built_in()),
            false => stub.counterpart().filter(|_| !stub.is_built_in()),
        };
        match own {
            None => build_in(stub, function, call)?,
            Some(own) if stub.vendor() == vendor && function.param_types().eq(own.parameters_in(space)) => {}
            Some(own) => {
                function.name.push_str(".adapted");
                function.linkage = Linkage::Internal;
                let callee = declare(module, own, space, call);
                stub.define_as_call(&mut module.functions[id], callee, space);
            }
        }
    }
    let mut calls = Calls { vendor, callees: Vec::new() };
    for (id, _) in reached_functions(module) {
        // A vendor's library may be linked in already. Its operations are what its stubs consist of.
        let function = &module.functions[id];
        let is_linked = ["__ocml", "__nv_", "__internal_"].iter().any(|prefix| function.name.starts_with(prefix));
        if !is_linked || function.name.ends_with(BUILT_IN_SUFFIX) {
            calls.replace_operations(module, id);
        }
    }
    Ok(())
}

/// Refuses the first declaration that is called and for which `may_stay` doesn't hold.
pub fn check_defined(module: &Module, may_stay: impl Fn(&str) -> bool) -> Result<(), Error> {
    let mut declarations = reached_declarations(module).into_iter().map(|(id, call)| (&module.functions[id], call));
    declarations.find(|(function, _)| !may_stay(&function.name)).map_or(Ok(()), |(it, call)| Err(undefined(it, call)))
}

/// The declarations that the module's roots reach, each with the place of a call to it.
pub fn reached_declarations(module: &Module) -> Vec<(FuncId, Pos)> {
    if !module.functions.iter().any(Function::is_declaration) {
        return Vec::new();
    }
    let mut reached = reached_functions(module);
    reached.retain(|&(id, _)| module.functions[id].is_declaration());
    reached
}

/// Takes the names of the declarations that nothing reaches away, so that no library is read for them.
pub fn hide_unreached_declarations(module: &mut Module) {
    let mut is_hidden: Vec<bool> = module.functions.iter().map(Function::is_declaration).collect();
    reached_declarations(module).into_iter().for_each(|(id, _)| is_hidden[id] = false);
    module.functions.iter_mut().zip(is_hidden).filter(|(_, is_hidden)| *is_hidden).for_each(|(it, _)| retire(it));
}

/// Frees a declaration's name. No root reaches the function.
fn retire(declaration: &mut Function) {
    declaration.name.push_str(".unused");
    declaration.linkage = Linkage::Internal;
}

fn reached_functions(module: &Module) -> Vec<(FuncId, Pos)> {
    let mut reached: Vec<_> = module.roots().map(|id| (id, module.functions[id].pos)).collect();
    let mut is_reached = vec![false; module.functions.len()];
    reached.iter().for_each(|&(id, _)| is_reached[id] = true);
    let mut next = 0;
    while let Some(function) = reached.get(next).map(|&(id, _)| &module.functions[id]) {
        next += 1;
        for &value in function.blocks.iter().flat_map(|block| &block.insts) {
            if let Op::Call(callee) = function.op(value)
                && !std::mem::replace(&mut is_reached[callee], true)
            {
                reached.push((callee, function.positions[value]));
            }
        }
    }
    reached
}

/// Sets a stub with a built-in body apart from the vendor's own.
const BUILT_IN_SUFFIX: &str = ".builtin";

fn build_in(stub: Stub, function: &mut Function, call: Pos) -> Result<(), Error> {
    if !stub.is_built_in() {
        return Err(Error { pos: call, kind: ErrorKind::NotBuiltIn { name: function.name.clone() } });
    }
    function.name.push_str(BUILT_IN_SUFFIX);
    function.pos = call;
    stub.define(function);
    Ok(())
}

fn undefined(function: &Function, call: Pos) -> Error {
    let name = function.name.clone();
    let suggestion = Stub::nearest(&name).map(|stub| stub.to_string()).filter(|nearest| *nearest != name);
    Error { pos: call, kind: ErrorKind::Undefined { name, suggestion } }
}

fn stub_of(declaration: &Function, call: Pos) -> Result<Option<Stub>, Error> {
    let Some(stub) = Stub::named(&declaration.name) else { return Ok(None) };
    let parameters: Vec<Type> = declaration.param_types().collect();
    if stub.takes(&parameters) && stub.results() == declaration.results {
        return Ok(Some(stub));
    }
    let list = |types: &[Type]| types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
    let describe = |parameters: &[Type], results: &[Type]| {
        format!("`({}){}{}`", list(parameters), if results.is_empty() { "" } else { " -> " }, list(results))
    };
    let (declared, expected) =
        (describe(&parameters, &declaration.results), describe(&stub.parameters(), &stub.results()));
    Err(Error { pos: call, kind: ErrorKind::Signature { name: declaration.name.clone(), declared, expected } })
}

/// A declaration of that name that nothing has reached may have any types, so it gives up the name.
fn declare(module: &mut Module, stub: Stub, space: Space, pos: Pos) -> FuncId {
    let (name, parameters, results) = (stub.to_string(), stub.parameters_in(space), stub.results());
    let id = module.declare(&name, pos, &parameters, &results);
    let known = &mut module.functions[id];
    if known.param_types().eq(parameters.iter().copied()) && known.results == results {
        return id;
    }
    retire(known);
    module.declare(&name, pos, &parameters, &results)
}

/// A function, its type, and whether it may be approximate.
type Operation = (MathFn, Type, bool);

struct Calls {
    vendor: Vendor,
    callees: Vec<(Operation, Option<FuncId>)>,
}

impl Calls {
    fn replace_operations(&mut self, module: &mut Module, id: FuncId) {
        let function = &module.functions[id];
        let listed = function.blocks.iter().flat_map(|block| &block.insts).copied();
        let operations: Vec<(Value, MathFn)> = listed
            .filter_map(|value| if let Op::Math(math) = function.op(value) { Some((value, math)) } else { None })
            .collect();
        // The IR defines the integer results more closely than the libraries agree on them.
        for (value, math) in operations.into_iter().filter(|(_, math)| !math.gives_int()) {
            let (inst, pos) = (module.functions[id].insts[value], module.functions[id].positions[value]);
            if let Some(callee) = self.callee(module, (math, inst.ty, inst.flags.contains(Flags::APPROX)), pos) {
                let function = &mut module.functions[id];
                let list = function.add_list(&inst.args[..math.arity()]);
                function.insts[value] = Inst::with_list(Op::Call(callee), inst.ty, list);
            }
        }
    }

    fn callee(&mut self, module: &mut Module, operation: Operation, pos: Pos) -> Option<FuncId> {
        if let Some(&(_, callee)) = self.callees.iter().find(|known| known.0 == operation) {
            return callee;
        }
        let (math, ty, quick) = operation;
        let callee = match Stub::for_operation(self.vendor, math, ty, quick) {
            Some(stub) => {
                let name = stub.to_string();
                let is_taken = |other: &Function| other.is_symbol() && !other.is_declaration() && other.name == name;
                (!module.functions.iter().any(is_taken)).then(|| declare(module, stub, Space::Private, pos))
            }
            None if ty == Type::F16 && !math.is_exact() => {
                self.callee(module, (math, Type::F32, quick), pos).map(|wide| add_half_version(module, math, wide, pos))
            }
            None => None,
        };
        self.callees.push((operation, callee));
        callee
    }
}

/// libdevice has no `f16` functions, and NVIDIA's own headers go through `f32` too.
fn add_half_version(module: &mut Module, math: MathFn, single: FuncId, pos: Pos) -> FuncId {
    let types: Vec<Type> = (0..math.arity()).map(|index| math.operand_type(index, Type::F16)).collect();
    let declaration = Function::declaration(format!("{}.f16", math.name()), pos, &types, &[Type::F16]);
    let mut function = Function { linkage: Linkage::Internal, ..declaration };
    let mut arguments = function.params().to_vec();
    let mut out = Builder::new(&mut function, Block::ENTRY);
    for (argument, _) in arguments.iter_mut().zip(types).filter(|(_, ty)| ty.is_float()) {
        *argument = out.convert(Op::FExt, Type::F32, *argument);
    }
    let result = out.call(single, &arguments, &[Type::F32]);
    let result = out.convert(Op::FTrunc, Type::F16, result);
    out.ret(&[result]);
    module.functions.push(function);
    FuncId::new(module.functions.len() - 1)
}
