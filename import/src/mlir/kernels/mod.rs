//! Kernels in the `gpu` dialect, with what they use of the others. `docs/mlir.md` says what is read.

mod affine;
mod arithmetic;
mod constants;
mod flow;
mod functions;
mod gpu;
mod math;
mod memory;
mod reductions;
mod values;
mod vector;
mod views;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use wavesmith_ir::{FuncId, GlobalId, Module, Pos};

use super::syntax::{Attribute, Document, Operation};
use crate::error::{Error, ErrorKind, Result};
use crate::literal;
use crate::lower::{Lowering, Operand, TypeId};

type Operands = SmallVec<[Operand; 4]>;

/// A symbol's name, with the number of the module that it is known in.
type Name<'a> = (usize, &'a str);

/// Stands for a module's number in the name of a declaration, which means one function in all of them.
const EVERY_MODULE: usize = usize::MAX;

#[derive(Clone, Copy)]
struct Symbol<'a> {
    operation: &'a Operation<'a>,
    /// Its index among the module's functions or globals, once it has been reached.
    index: Option<usize>,
}

struct Reader<'a> {
    document: &'a Document<'a>,
    has_bare_pointers: bool,
    lowering: Lowering,
    module: Module,
    symbols: FxHashMap<Name<'a>, Symbol<'a>>,
    module_names: Vec<&'a str>,
    taken_names: FxHashSet<String>,
    initialized_bytes: u64,
    /// Whether the function at hand could keep a memref from one trip of a loop to the next.
    keeps_memrefs: bool,
    /// The functions reached so far, by `FuncId`, each with the number of its module.
    queue: Vec<(usize, &'a Operation<'a>)>,
    /// By `ValueId`, with the number of the function that made each.
    values: Vec<Option<(usize, Operand)>>,
    types: Vec<Option<TypeId>>,
    reduction_scratch: Option<GlobalId>,
    dynamic_shared: Option<GlobalId>,
}

/// Reads the kernels, or else the public functions, with all that they reach.
pub(super) fn read<'a>(document: &'a Document<'a>, has_bare_pointers: bool) -> Result<Module> {
    let mut modules = Vec::new();
    find_modules(&document.operations, "gpu.module", &mut modules)?;
    if modules.is_empty() {
        modules.push(("", document.operations.as_slice()));
        find_modules(&document.operations, "builtin.module", &mut modules)?;
    }
    let mut reader = Reader {
        document,
        has_bare_pointers,
        lowering: Lowering::default(),
        module: Module::default(),
        symbols: FxHashMap::default(),
        module_names: modules.iter().map(|&(name, _)| name).collect(),
        taken_names: FxHashSet::default(),
        initialized_bytes: 0,
        keeps_memrefs: false,
        queue: Vec::new(),
        values: vec![None; document.values.len()],
        types: vec![None; document.types.count()],
        reduction_scratch: None,
        dynamic_shared: None,
    };
    let roots = reader.name_symbols(&modules)?;
    // Named before any global, so that none takes a kernel's name.
    let root_names = reader.queue.clone().into_iter().map(|(scope, root)| reader.unique_name(scope, root));
    let (mut root_names, mut assuming) = (root_names.collect::<Result<Vec<_>>>()?.into_iter(), Vec::new());
    while let Some(&(_, operation)) = reader.queue.get(reader.module.functions.len()) {
        let id = FuncId::new(reader.module.functions.len());
        let name = root_names.next().map_or_else(|| name_of(operation), Ok)?;
        let function = reader.function(operation, name, id.index() < roots)?;
        assuming.extend(std::mem::take(&mut reader.lowering.assumes_wave_size).then_some(id));
        reader.module.functions.push(function);
    }
    crate::waves::require_size(&mut reader.module, assuming, 64);
    Ok(reader.module)
}

fn find_modules<'a>(
    operations: &'a [Operation<'a>],
    kind: &str,
    found: &mut Vec<(&'a str, &'a [Operation<'a>])>,
) -> Result<()> {
    for operation in operations {
        check_index_width(operation)?;
        if operation.name == kind {
            found.push((operation.attribute("sym_name").and_then(Attribute::string).unwrap_or(""), operation.body()));
        }
        if operation.name == "builtin.module" {
            find_modules(operation.body(), kind, found)?;
        }
    }
    Ok(())
}

/// A module's data layout may narrow `index`, which changes the arguments of its kernels.
fn check_index_width(module: &Operation) -> Result<()> {
    let Some(Attribute::Opaque { body, .. }) = module.attribute("dlti.dl_spec") else { return Ok(()) };
    let mut words = body.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty());
    match words.find(|&word| word == "index").and_then(|_| words.next()) {
        None | Some("64") => Ok(()),
        Some(bits) => Err(Error::unsupported(module.pos, format!("a data layout with an `index` of {bits} bits"))),
    }
}

fn name_of(symbol: &Operation) -> Result<String> {
    unescaped(symbol, symbol.required("sym_name", Attribute::string)?)
}

fn unescaped(symbol: &Operation, name: &str) -> Result<String> {
    literal::unescaped(name).ok_or_else(|| symbol.invalid("has a name that is not text"))
}

fn is_kernel(function: &Operation) -> bool {
    function.attribute("gpu.kernel").or(function.attribute("kernel")).is_some()
}

fn is_public(symbol: &Operation) -> bool {
    symbol.attribute("sym_visibility").and_then(Attribute::string).is_none_or(|visibility| visibility == "public")
}

impl<'a> Reader<'a> {
    /// Queues the functions that are read for their own sake, and counts them.
    fn name_symbols(&mut self, modules: &[(&'a str, &'a [Operation<'a>])]) -> Result<usize> {
        let mut functions = Vec::new();
        for (scope, operation) in
            modules.iter().enumerate().flat_map(|(scope, it)| it.1.iter().map(move |op| (scope, op)))
        {
            let Some(name) = operation.optional("sym_name", Attribute::string)? else { continue };
            if self.symbols.insert((scope, name), Symbol { operation, index: None }).is_some() {
                return Err(Error::new(operation.pos, ErrorKind::Redefined(format!("@{name}"))));
            }
            if matches!(operation.name, "gpu.func" | "func.func") && !operation.body().is_empty() {
                functions.push(((scope, name), operation));
            }
        }
        let is_root = if functions.iter().any(|(_, function)| is_kernel(function)) { is_kernel } else { is_public };
        for &(name, _) in functions.iter().filter(|(_, function)| is_root(function)) {
            self.reach_function(name);
        }
        match self.queue.len() {
            0 => Err(Error::invalid(Pos(0), "the module has no kernel and no public function")),
            roots => Ok(roots),
        }
    }

    fn reach_function(&mut self, name: Name<'a>) -> Option<(FuncId, &'a Operation<'a>)> {
        let operation = self.symbols.get(&name).filter(|symbol| symbol.operation.name.ends_with(".func"))?.operation;
        let is_declaration = operation.regions.iter().all(|region| region.blocks.is_empty());
        let key = if is_declaration { (EVERY_MODULE, name.1) } else { name };
        let symbol = self.symbols.entry(key).or_insert(Symbol { operation, index: None });
        let index = *symbol.index.get_or_insert_with(|| {
            self.queue.push((name.0, symbol.operation));
            self.queue.len() - 1
        });
        Some((FuncId::new(index), symbol.operation))
    }

    /// Outlining gives each launch a module, with a kernel of the same name and a copy of each global that it uses.
    fn unique_name(&mut self, scope: usize, symbol: &Operation) -> Result<String> {
        let name = name_of(symbol)?;
        match self.taken_names.insert(name.clone()) {
            true => Ok(name),
            false => Ok(format!("{}::{name}", unescaped(symbol, self.module_names[scope])?)),
        }
    }

    /// The symbol in an operation's attribute, as the function at hand knows it.
    fn name_in(&self, operation: &'a Operation<'a>, attribute: &str) -> Result<Name<'a>> {
        Ok((self.queue[self.module.functions.len()].0, operation.required(attribute, Attribute::symbol)?))
    }

    /// Any operation but a terminator.
    fn operation(&mut self, operation: &'a Operation<'a>) -> Result<()> {
        self.lowering.pos = operation.pos;
        if operation.name != "arith.truncf" && operation.attribute("roundingmode").is_some() {
            return Err(unsupported_case(operation, "roundingmode"));
        }
        let results = match operation.name.split_once('.').unwrap_or_default() {
            ("arith" | "index", name) => self.arithmetic(operation, name)?,
            ("math", name) => self.math(operation, name)?,
            ("memref", name) => self.memory(operation, name)?,
            ("gpu", name) => self.gpu(operation, name)?,
            ("vector", name) => self.vector(operation, name)?,
            ("affine", name) => self.affine(operation, name)?,
            ("scf" | "cf", _) => self.structure(operation)?,
            ("func", "call") => self.call(operation)?,
            ("ub", "poison") => {
                let ty = self.result_type(operation)?;
                one(self.lowering.build(ty, wavesmith_ir::Emit::undef))
            }
            _ => return Err(operation.unsupported()),
        };
        self.lowering.pos = operation.pos;
        self.lowering.check_size()?;
        self.bind(operation, &operation.results, &results)
    }
}

fn one(result: Operand) -> Operands {
    smallvec::smallvec![result]
}

/// An enumeration's case, which the generic form may give as its place among `cases`.
fn case<'a>(operation: &Operation<'a>, attribute: &str, cases: &[&'a str]) -> Result<&'a str> {
    let numbered = |attribute: &Attribute| cases.get(usize::try_from(attribute.integer()?).ok()?).copied();
    operation.required(attribute, |attribute| attribute.keyword().or_else(|| numbered(attribute)))
}

fn unsupported_case(operation: &Operation, case: &str) -> Error {
    Error::unsupported(operation.pos, format!("`{}` with `{case}`", operation.name))
}
