//! One kernel: its declaration, its variables, and the operand of each value.

use std::fmt::Write;

use wavesmith_ir::analysis::KnownBits;
use wavesmith_ir::{ArgumentKind, Function, Global, GlobalKind, Kernel, Op, Space, Type, Value};
use wavesmith_isa::ptx::{Target, escape_name};

use super::KernelInfo;
use super::text::{Class, Operand, Term, Text};
use super::variables;
use crate::analyses::Analyses;
use crate::flow::Layout;
use crate::{Error, ErrorKind};

pub(super) struct Selection<'a> {
    pub function: &'a Function,
    pub globals: &'a [Global],
    /// The name of each of the module's functions.
    pub symbols: &'a [String],
    pub target: &'a Target,
    pub layout: &'a Layout,
    pub known: &'a KnownBits,
    pub use_counts: &'a Vec<u32>,
    pub operands: &'a mut Vec<Operand>,
    /// For each block parameter, the register that its edges set.
    pub variables: &'a mut Vec<Operand>,
    pub text: &'a mut Text,
    /// The lanes of the warp that run the current block.
    pub members: Operand,
    /// Whether a constant pointer may point to a thread's own copy of what the launch passed.
    pub has_generic_constants: bool,
    /// Whether a lane could signal to one that is not active, once that has been asked.
    pub may_signal: Option<bool>,
    declarations: String,
    local_bytes: u64,
}

impl<'a> Selection<'a> {
    pub fn new(
        function: &'a Function,
        (globals, symbols): (&'a [Global], &'a [String]),
        target: &'a Target,
        Analyses { layout, known, use_counts, .. }: &'a Analyses,
        (operands, variables, text): (&'a mut Vec<Operand>, &'a mut Vec<Operand>, &'a mut Text),
    ) -> Self {
        Self {
            function,
            globals,
            symbols,
            target,
            layout,
            known,
            use_counts,
            operands,
            variables,
            text,
            members: Operand::Integer(-1),
            has_generic_constants: false,
            may_signal: None,
            declarations: String::new(),
            local_bytes: 0,
        }
    }

    pub fn write_kernel(
        mut self,
        lockstep: bool,
        used_globals: &mut [bool],
        output: &mut String,
    ) -> Result<Option<KernelInfo>, Error> {
        let Function { name, pos, kernel, .. } = self.function;
        let at_kernel = |kind| Error { pos: *pos, kind };
        if name.is_empty() {
            return Err(at_kernel(ErrorKind::EmptyName));
        }
        let symbol = escape_name(name);
        let parameter_bytes = match kernel {
            Some(kernel) => {
                _ = write!(output, "\n.visible .entry {symbol}(");
                self.read_parameters(kernel, output)
            }
            None => self.read_function_parameters().map(|()| 0).map_err(at_kernel)?,
        };
        let shared_bytes = self.place_variables(used_globals)?;
        self.copy_escaping_launch_data();
        let limits = [
            ("arguments", parameter_bytes, Target::MAX_PARAMETER_BYTES),
            ("shared memory", shared_bytes, Target::MAX_STATIC_SHARED_BYTES),
            ("private memory", self.local_bytes, Target::MAX_LOCAL_BYTES),
        ];
        if let Some(&(what, needed, limit)) = limits.iter().find(|&&(_, needed, limit)| needed > limit.into()) {
            return Err(at_kernel(ErrorKind::TooLarge { what, needed, limit: limit.into() }));
        }
        self.write_blocks(lockstep)?;
        match *kernel {
            Some(Kernel { group_size: Some([x, y, z]), .. }) => _ = write!(output, "\n)\n.reqntid {x}, {y}, {z}\n"),
            Some(Kernel { max_group_size, states_largest_size, .. })
                if states_largest_size || max_group_size < Kernel::GROUP_SIZE_LIMIT =>
            {
                _ = write!(output, "\n)\n.maxntid {max_group_size}, 1, 1\n");
            }
            Some(_) => output.push_str("\n)\n"),
            None => super::calls::write_prototype(self.function, output),
        }
        _ = write!(output, "{{\n{}", self.declarations);
        let instructions = self.text.finish(output);
        output.push_str("}\n");
        let (shared_bytes, local_bytes) = (shared_bytes as u32, self.local_bytes as u32);
        let (launch, parameter_types) = (kernel.clone(), self.function.param_types().collect());
        let name = name.clone();
        Ok(launch.map(|launch| KernelInfo {
            name,
            symbol,
            launch,
            parameter_types,
            instructions,
            shared_bytes,
            local_bytes,
        }))
    }

    /// Declares and loads the parameters, and gives their size.
    fn read_parameters(&mut self, kernel: &Kernel, output: &mut String) -> u64 {
        let mut end = 0_u64;
        for (index, (argument, &param)) in (0..).zip(kernel.arguments.iter().zip(self.function.params())) {
            let (ty, symbol) = (self.function.ty(param), Operand::Symbol('p', index));
            output.push_str(if index == 0 { "\n\t.param " } else { ",\n\t.param " });
            let (size, align) = match argument.kind {
                ArgumentKind::Bytes { size, align } => {
                    _ = write!(output, ".align {align} .b8 $p{index}[{}]", size.max(1));
                    self.operands[param] = symbol;
                    (size, align)
                }
                kind => {
                    let pointer =
                        if matches!(kind, ArgumentKind::Buffer { .. }) { " .ptr .global .align 1" } else { "" };
                    _ = write!(output, "{}{pointer} $p{index}", memory_suffix(ty));
                    self.operands[param] = self.read_parameter(ty, symbol, 0);
                    (ty.bytes(), ty.bytes())
                }
            };
            if ty == Type::Ptr(Space::Shared) {
                let start = self.text.compute(Class::Word, &["mov.u32"], &[Operand::Name(variables::DYNAMIC_SHARED)]);
                let address = self.text.compute(Class::Word, &["add.s32"], &[start, self.operands[param]]);
                // Null is all ones, and stays so.
                self.operands[param] = self.text.compute(Class::Word, &["max.u32"], &[address, self.operands[param]]);
            }
            end = end.next_multiple_of(align.into()) + u64::from(size);
        }
        end
    }

    pub fn read_parameter(&mut self, ty: Type, symbol: Operand, offset: i32) -> Operand {
        self.text.fetch(Class::of(ty), &["ld.param", memory_suffix(ty)], Term::Address(symbol, offset))
    }

    /// Declares the variables that are used, and takes their addresses. Gives the size of those in shared memory.
    fn place_variables(&mut self, used_globals: &mut [bool]) -> Result<u64, Error> {
        let mut shared_bytes = 0_u64;
        for value in (0..self.function.insts.len()).map(Value::new).filter(|&value| self.use_counts[value] > 0) {
            let symbol = match self.function.op(value) {
                Op::Global(id) if self.globals[id.index()].kind != GlobalKind::Internal => {
                    let ty = self.function.ty(value);
                    if ty == Type::Ptr(Space::Shared) {
                        crate::uses::check_no_shared_parameter(self.function)?;
                    }
                    used_globals[id.index()] = true;
                    let name = variables::name(self.globals, id);
                    self.operands[value] =
                        self.text.fetch(Class::of(ty), &["mov", memory_suffix(ty)], Term::Name(&name));
                    continue;
                }
                Op::Global(id) => {
                    let Global { space, size, align, .. } = self.globals[id.index()];
                    if space == Space::Shared && self.function.kernel.is_some() {
                        _ = writeln!(self.declarations, "\t.shared .align {align} .b8 $g{}[{}];", id.0, size.max(1));
                    } else {
                        used_globals[id.index()] = true;
                    }
                    if space == Space::Shared {
                        shared_bytes = shared_bytes.next_multiple_of(align.into()) + u64::from(size);
                    }
                    Operand::Symbol('g', id.0)
                }
                Op::Slot(slot) => {
                    let data = self.function.slots[slot];
                    self.declare_local(value, data.size, data.align)
                }
                _ => continue,
            };
            let ty = self.function.ty(value);
            self.operands[value] = self.text.compute(Class::of(ty), &["mov", memory_suffix(ty)], &[symbol]);
        }
        Ok(shared_bytes)
    }

    pub fn declare_local(&mut self, value: Value, size: u32, align: u32) -> Operand {
        _ = writeln!(self.declarations, "\t.local .align {align} .b8 $l{}[{}];", value.0, size.max(1));
        self.local_bytes = self.local_bytes.next_multiple_of(align.into()) + u64::from(size);
        Operand::Symbol('l', value.0)
    }

    pub fn select(&mut self, value: Value) -> Result<(), ErrorKind> {
        use Op::*;
        let inst = &self.function.insts[value];
        let result = match inst.op {
            Load(access) => return self.load(value, access),
            Store(access) => Some(self.store(value, access)),
            Atomic(atomic) => Some(self.atomic(value, atomic)),
            Call(callee) => self.call(value, callee),
            Query(query) => Some(self.query(value, query)),
            Shuffle | Ballot | FirstLane => Some(self.across_lanes(inst)),
            Copy => Some(self.operand(inst.args[0])),
            Select => Some(self.select_value(inst)),
            ZExt | SExt | Trunc | FExt | FTrunc | UToF | SToF | FToU | FToS | Bitcast => Some(self.convert(inst)),
            FCmp(cond) => Some(self.compare_floats(cond, inst)),
            _ if inst.ty.is_float() => self.float(inst),
            _ => self.integer(inst),
        };
        self.operands[value] = result.ok_or(ErrorKind::Operation { op: inst.op, ty: inst.ty })?;
        Ok(())
    }

    pub fn operand(&mut self, value: Value) -> Operand {
        let ty = self.function.ty(value);
        match self.function.op(value) {
            Op::Const(bits) => self.constant(ty, bits),
            Op::Undef => self.constant(ty, 0),
            _ => self.operands[value],
        }
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Operand {
        match ty {
            Type::F32 => Operand::Single(bits as u32),
            Type::F64 => Operand::Double(bits),
            Type::I1 | Type::F16 => self.copy(ty, Operand::Integer(bits as i64)),
            _ => Operand::Integer(ty.signed(bits)),
        }
    }

    /// A new register with the same value.
    pub fn copy(&mut self, ty: Type, operand: Operand) -> Operand {
        self.text.compute(Class::of(ty), &["mov", move_suffix(ty)], &[operand])
    }

    /// The value in a register, where an instruction takes no constant or would read it as another type.
    pub fn register(&mut self, value: Value) -> Operand {
        match self.operand(value) {
            register @ Operand::Register(..) => register,
            constant => self.copy(self.function.ty(value), constant),
        }
    }

    fn select_value(&mut self, inst: &wavesmith_ir::Inst) -> Operand {
        let [condition, if_true, if_false] = inst.args.map(|arg| self.operand(arg));
        if inst.ty != Type::I1 {
            return self.text.compute(
                Class::of(inst.ty),
                &["selp", move_suffix(inst.ty)],
                &[if_true, if_false, condition],
            );
        }
        let mut logic = |name: &str, sources: &[Operand]| self.text.compute(Class::Predicate, &[name], sources);
        let (taken, opposite) = (logic("and.pred", &[condition, if_true]), logic("not.pred", &[condition]));
        let other = logic("and.pred", &[opposite, if_false]);
        logic("or.pred", &[taken, other])
    }
}

/// The type of an instruction that moves a whole register.
pub(super) fn move_suffix(ty: Type) -> &'static str {
    match ty {
        Type::F32 => ".f32",
        Type::F64 => ".f64",
        _ => Class::of(ty).suffix(),
    }
}

/// The type of a load or a store.
pub(super) fn memory_suffix(ty: Type) -> &'static str {
    match (ty, ty.bits()) {
        (Type::F16 | Type::F32 | Type::F64, _) => move_suffix(ty),
        (_, 8) => ".u8",
        (_, 16) => ".u16",
        (_, 32) => ".u32",
        _ => ".u64",
    }
}
