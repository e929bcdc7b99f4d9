//! Where variables go: in LDS, in the scratch frame, or in the code object.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use wavesmith_ir::{FuncId, Function, Global, GlobalId, GlobalKind, InitialAddress, Op, Space, Value};
use wavesmith_isa::Opcode::*;
use wavesmith_isa::{Class, Data, DataAddress, Generation, KernelInfo, Operand, Target};

use crate::amd::selection::Selection;
use crate::amd::word::Word;
use crate::{Error, ErrorKind};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Offset(u32),
    Data(u32),
}

/// The variables in device memory that a module's kernels use.
#[derive(Debug, Default)]
pub struct DataTable {
    /// The functions of other files, which come first.
    callees: Vec<(FuncId, String)>,
    ids: Vec<GlobalId>,
    indices: FxHashMap<GlobalId, u32>,
}

impl DataTable {
    /// For a module with these functions, which may call the declarations among them.
    pub fn new(functions: &[Function]) -> Self {
        let declarations = (0..).map(FuncId).zip(functions).filter(|(_, function)| function.is_declaration());
        Self { callees: declarations.map(|(id, function)| (id, function.name.clone())).collect(), ..Self::default() }
    }

    /// In the order of their `Data`.
    pub(crate) fn callees(&self) -> Vec<FuncId> {
        self.callees.iter().map(|callee| callee.0).collect()
    }

    /// Adds the variables that only the host or other variables use.
    pub fn into_data(mut self, globals: &[Global]) -> Vec<Data> {
        for id in Global::needed(globals, |id| self.indices.contains_key(&id)) {
            self.index(id);
        }
        let address = |&InitialAddress { offset, target, addend }: &_| DataAddress {
            offset,
            target: self.indices[&target],
            addend,
        };
        let data = |id: &GlobalId| {
            let Global { name, size, align, init, space, addresses, kind, .. } = globals[id.index()].clone();
            // ROCm would take it for a kernel's descriptor, or for the value of a `__managed__` variable.
            let misleads = kind == GlobalKind::Internal && (name.ends_with(".kd") || name.contains(".managed"));
            let name = if misleads { String::new() } else { name };
            // The loader or the host writes even a constant.
            let writable = space == Space::Global || kind == GlobalKind::Public || !addresses.is_empty();
            let addresses = addresses.iter().map(address).collect();
            Data { name, size, align, init, addresses, writable, is_declaration: false }
        };
        let declaration =
            |(_, name): &(_, String)| Data { name: name.clone(), align: 1, is_declaration: true, ..Data::default() };
        self.callees.iter().map(declaration).chain(self.ids.iter().map(data)).collect()
    }

    fn index(&mut self, id: GlobalId) -> u32 {
        *self.indices.entry(id).or_insert_with(|| {
            self.ids.push(id);
            (self.callees.len() + self.ids.len()) as u32 - 1
        })
    }
}

/// A variable in shared or private memory, named by one value. The most aligned come first, to save padding.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Small {
    /// Then it comes last, where the launch adds its bytes.
    is_dynamic: bool,
    align: Reverse<u32>,
    id: u32,
    size: u32,
    value: Value,
}

/// Gives a place to each variable that is used, and sets the sizes of LDS and scratch.
pub(crate) fn assign_places(
    function: &Function,
    use_counts: &[u32],
    globals: &[Global],
    table: &mut DataTable,
    target: &Target,
    info: &mut KernelInfo,
) -> Result<Vec<(Value, Place)>, Error> {
    let (mut places, mut shared, mut private) = (Vec::new(), Vec::new(), Vec::new());
    for value in (0..function.insts.len()).filter(|&index| use_counts[index] > 0).map(Value::new) {
        match function.op(value) {
            Op::Global(id) => match &globals[id.index()] {
                &Global { space: Space::Shared, size, align, kind, .. } => {
                    let is_dynamic = kind == GlobalKind::Dynamic;
                    if is_dynamic {
                        crate::uses::check_no_shared_parameter(function)?;
                    }
                    shared.push(Small { is_dynamic, align: Reverse(align), id: id.0, size, value });
                }
                _ => places.push((value, Place::Data(table.index(id)))),
            },
            Op::Slot(id) => {
                let slot = function.slots[id];
                private.push(Small { is_dynamic: false, align: Reverse(slot.align), id: id.0, size: slot.size, value });
            }
            _ => {}
        }
    }
    if function.kernel.is_none() {
        crate::amd::calls::check_function(function, !shared.is_empty())?;
    }
    let mut fill = |variables: Vec<Small>, what: &'static str, limit: u32| {
        let needed = pack(variables, &mut places);
        let kind = ErrorKind::TooLarge { what, needed, limit: limit.into() };
        u32::try_from(needed).ok().filter(|&needed| needed <= limit).ok_or(Error { pos: function.pos, kind })
    };
    info.lds_bytes = fill(shared, "shared memory", target.max_lds_bytes())?;
    info.scratch_bytes = fill(private, "private memory", target.max_scratch_bytes())?.next_multiple_of(4);
    Ok(places)
}

fn pack(mut variables: Vec<Small>, places: &mut Vec<(Value, Place)>) -> u64 {
    variables.sort_unstable();
    let mut end = 0_u64;
    for names in variables.chunk_by(|first, second| first.id == second.id) {
        let start = end.next_multiple_of(names[0].align.0.into());
        end = start + u64::from(names[0].size);
        places.extend(names.iter().map(|name| (name.value, Place::Offset(start as u32))));
    }
    end
}

impl Selection<'_> {
    pub fn place_variables(&mut self) {
        for (value, place) in std::mem::take(&mut self.abi.variables) {
            self.locations[value] = match place {
                Place::Offset(offset) => Word::Const(offset).into(),
                Place::Data(index) => {
                    let recipe = (S_GETPC_B64, [Word::Const(index); 3]);
                    let address = self.code.reuse(recipe, |code| {
                        let address = code.temp(Class::Sgpr, 2);
                        code.emit(S_GETPC_B64, &[address.into()], &[]);
                        for (opcode, high) in [(S_ADD_U32, false), (S_ADDC_U32, true)] {
                            let half = address.part(high.into(), 1).into();
                            code.emit(opcode, &[half], &[half, Operand::DataDistance { index, high }]);
                        }
                        // gfx12 gives the 48 bits of its place without their sign.
                        if code.target.generation >= Generation::Gfx12 {
                            let high = address.part(1, 1).into();
                            code.emit(S_SEXT_I32_I16, &[high], &[high]);
                        }
                        Word::pair(address)
                    });
                    address.into()
                }
            };
        }
    }
}
