//! Instructions that cover every row of the table in every form, legal or not.

use wavesmith_isa::{Dpp, Dpp8, Dual, Form, Format, Inst, Modifiers, Opcode, Operand, OperandType, Props, Reg};
use wavesmith_isa::{Sdwa, Select, Switches, Target};

const SDWA: Sdwa = Sdwa { dst: Select::Dword, dst_unused: 0, srcs: [Select::Dword; 2], sext: 0 };
const DPP: Dpp = Dpp { control: 0x1b, row_mask: 0xa, bank_mask: 0x5, bound_control: false, fetch_inactive: false };

pub fn opcodes(target: &Target) -> impl Iterator<Item = Opcode> {
    Opcode::ALL.iter().copied().filter(|&opcode| opcode.info().format != Format::Pseudo && target.has_opcode(opcode))
}

/// A plain instance in each form, then copies of it that differ in one respect. The first is legal.
pub fn samples(opcode: Opcode, target: &Target) -> Vec<Inst> {
    let forms = [Form::Plain, Form::Dpp(DPP), Form::Dpp8(Dpp8::new(0o1357_0246, false)), Form::Vop3, Form::Sdwa(SDWA)];
    let count = match target.format_of(opcode) {
        format if format.has_forms() => 5,
        Format::Vop3 => 3,
        _ => 1,
    };
    let mut samples = Vec::new();
    for &form in &forms[..count] {
        let inst = Inst { form, ..plain(opcode, target) };
        samples.push(inst);
        if inst.check(target).is_ok() {
            vary_operands(inst, target, &mut samples);
            vary_modifiers(inst, &mut samples);
            vary_form(inst, &mut samples);
            vary_imm(inst, &mut samples);
        }
    }
    samples
}

/// Every two opcodes that can issue together, with each kind of first source.
pub fn duals(target: &Target) -> Vec<Dual> {
    let halves: Vec<Inst> = opcodes(target).map(|it| plain(it, target)).filter(|it| Dual::admits(it, target)).collect();
    let firsts = [Reg::vgpr(9, 1).into(), Reg::vgpr(10, 1).into(), Reg::M0.into(), Operand::Literal(0x1234)];
    let mut duals = Vec::new();
    for (first, mut second) in halves.iter().flat_map(|first| halves.iter().map(move |second| (first, *second))) {
        for operand in second.defs.iter_mut().chain(&mut second.srcs) {
            if let Operand::Reg(Reg { index: index @ 256.., .. }) = operand {
                *index += 1;
            }
        }
        for sources in firsts.into_iter().flat_map(|one| firsts.map(|other| [one, other])) {
            let [mut first, mut second] = [*first, second];
            [first.srcs[0], second.srcs[0]] = sources;
            duals.extend(Dual::new(&first, &second, target));
        }
    }
    duals
}

fn plain(opcode: Opcode, target: &Target) -> Inst {
    let info = opcode.info();
    let is_scalar = info.format.is_salu() || info.format == Format::Smem;
    let operand = |operand_type: OperandType, number: u16, is_scalar: bool| match operand_type {
        OperandType::None => Operand::None,
        OperandType::Mask => target.vcc().into(),
        _ if is_scalar => Reg::sgpr(number, operand_type.size()).into(),
        _ => Reg::vgpr(number + 2, operand_type.size()).into(),
    };
    let defs = info.defs.map(|def| operand(def, 84, is_scalar || info.has(Props::SCALAR_RESULT)));
    let srcs: [Operand; 4] = std::array::from_fn(|index| {
        let is_base = info.format.is_vmem() && index >= 2;
        let is_uniform = info.has(Props::IGNORES_EXEC) && opcode.source_count() == 1;
        operand(info.srcs[index], 20 + 24 * index as u16, is_scalar || is_base || is_uniform)
    });
    let mut inst = Inst::new(opcode, &defs, &srcs);
    let agpr = Reg::agpr(131, 1).into();
    match (info.format, opcode) {
        (_, Opcode::V_SWAP_B32 | Opcode::V_SWAP_B16) => (inst.defs[1], inst.srcs[1]) = (srcs[0], defs[0]),
        (_, Opcode::V_READLANE_B32) => inst.srcs[1] = Operand::word(5),
        (_, Opcode::V_WRITELANE_B32) => inst.srcs[..2].copy_from_slice(&[Operand::word(9), Operand::word(5)]),
        (_, Opcode::V_PERMLANE16_B32 | Opcode::V_PERMLANEX16_B32) => inst.srcs[1..3].fill(Operand::word(9)),
        (_, Opcode::V_ACCVGPR_READ_B32) => inst.srcs[0] = agpr,
        (_, Opcode::V_ACCVGPR_WRITE_B32) => inst.defs[0] = agpr,
        (_, Opcode::V_ACCVGPR_MOV_B32) => (inst.defs[0], inst.srcs[0]) = (agpr, Reg::agpr(4, 1).into()),
        (_, Opcode::S_BARRIER_SIGNAL) => inst.srcs[0] = Operand::word(u32::MAX),
        _ if info.has(Props::TAKES_LITERAL) => inst.srcs[opcode.literal_source()] = Operand::Literal(0x1234),
        (Format::Global | Format::Scratch, _) => inst.srcs[2] = Operand::None,
        (Format::Mubuf, _) if !info.has(Props::SIDE_EFFECT) => inst.modifiers.switches = Switches::OFFEN,
        _ => {}
    }
    if info.format == Format::Vop3p && info.srcs[0].is_packed() {
        inst.modifiers.op_sel_hi = (1 << opcode.source_count()) - 1;
    }
    if inst.def_size(0, target) == 0 {
        inst.defs[0] = Operand::None;
    }
    inst
}

fn vary_operands(inst: Inst, target: &Target, samples: &mut Vec<Inst>) {
    let info = inst.opcode.info();
    let registers = |size: u8| {
        let named = [104, 106, 108, 124, 126, 235, 253].into_iter().filter(move |_| size <= 2);
        let indices = [512 - u16::from(size), 263, 80, 7, 520].into_iter().chain(named);
        indices.map(move |index| Reg { index, size }).chain([Reg::NULL]).map(Operand::Reg)
    };
    // llvm-mc has no way to write a small literal for this one.
    let small = if inst.opcode == Opcode::V_DOT2C_F32_F16 { 65 } else { 1 };
    let constants = [192, 208, 243, 248].map(Operand::Inline).into_iter().chain([0x1234, small].map(Operand::Literal));
    let mut push = |change: &dyn Fn(&mut Inst)| {
        let mut changed = inst;
        change(&mut changed);
        samples.push(changed);
    };
    for index in (0..2).filter(|&index| inst.defs[index] != Operand::None) {
        registers(target.size_of(info.defs[index])).for_each(|def| push(&|inst| inst.defs[index] = def));
    }
    for index in (0..4).filter(|&index| inst.srcs[index] != Operand::None) {
        let sources = registers(target.size_of(info.srcs[index])).chain(constants.clone());
        sources.for_each(|source| push(&|inst| inst.srcs[index] = source));
    }
    if info.format.is_valu() && inst.opcode.source_count() >= 2 {
        let sgpr = |number, index: usize| Operand::Reg(Reg::sgpr(number, info.srcs[index].size()));
        let literal = Operand::Literal(0x1234);
        for pair in [[sgpr(8, 0), sgpr(8, 1)], [sgpr(8, 0), sgpr(12, 1)], [literal, sgpr(12, 1)], [literal; 2]] {
            push(&|inst| inst.srcs[..2].copy_from_slice(&pair));
        }
    }
    if matches!(info.format, Format::Global | Format::Scratch) && !info.has(Props::SIDE_EFFECT) {
        let base = Reg::sgpr(98, info.srcs[2].size()).into();
        for address in [[Reg::vgpr(7, 1).into(), base], [Operand::None, base], [Operand::None; 2]] {
            push(&|inst| [inst.srcs[0], inst.srcs[2]] = address);
        }
    }
    if info.format.is_vmem() && info.has(Props::ATOMIC) {
        let result = Reg::vgpr(200, info.defs[0].size()).into();
        push(&|inst| (inst.defs[0], inst.modifiers.switches) = (result, Switches::GLC));
    }
    if info.format == Format::Mubuf && !info.has(Props::SIDE_EFFECT) {
        push(&|inst| (inst.srcs[0], inst.modifiers.switches) = (Operand::None, Switches::empty()));
        let both = Switches::OFFEN | Switches::IDXEN;
        push(&|inst| (inst.srcs[0], inst.modifiers.switches) = (Reg::vgpr(8, 2).into(), both));
    }
}

fn vary_modifiers(inst: Inst, samples: &mut Vec<Inst>) {
    let format = inst.opcode.info().format;
    let old = inst.modifiers;
    let mut push = |modifiers| samples.push(Inst { modifiers, ..inst });
    let policies = [0x02, 0x04, 0x06, 0x20, 0x22, 0x40, 0x80, 0xc6].map(Switches::from_bits_retain);
    let switches = if format.is_valu() { &[Switches::CLAMP][..] } else { &policies };
    switches.iter().for_each(|&switch| push(Modifiers { switches: old.switches | switch, ..old }));
    if !format.is_valu() {
        return;
    }
    [1, 2, 3].into_iter().for_each(|omod| push(Modifiers { omod, ..old }));
    for bit in (0..inst.opcode.source_count()).map(|index| 1 << index) {
        push(Modifiers { neg: bit, ..old });
        push(Modifiers { abs: bit, ..old });
        push(Modifiers { op_sel: bit, ..old });
        push(Modifiers { op_sel_hi: bit, ..old });
    }
    push(Modifiers { op_sel: 8, ..old });
    let [_, second, third, fourth] = inst.srcs;
    for abs in [0, 1].into_iter().filter(|_| inst.srcs[0] != Operand::None) {
        // The compiler folds the modifiers of a 64-bit literal, which `llvm-mc` has no text for.
        let literal = (inst.opcode.info().srcs[0].size() == 1).then_some(Operand::Literal(0x4321));
        for constant in [Operand::Inline(242)].into_iter().chain(literal) {
            let srcs = [constant, second, third, fourth];
            samples.push(Inst { srcs, modifiers: Modifiers { neg: 1, abs, ..old }, ..inst });
        }
    }
}

fn vary_form(inst: Inst, samples: &mut Vec<Inst>) {
    let mut push = |form| samples.push(Inst { form, ..inst });
    let is_binary = inst.opcode.source_count() >= 2;
    if matches!(inst.form, Form::Sdwa(_)) {
        let select = Select::ALL[inst.opcode as usize % 6];
        push(Form::Sdwa(Sdwa { srcs: [select, if is_binary { Select::Word1 } else { Select::Dword }], ..SDWA }));
        push(Form::Sdwa(Sdwa { sext: 1, ..SDWA }));
        if is_binary {
            push(Form::Sdwa(Sdwa { sext: 2, ..SDWA }));
        }
        if inst.opcode.info().format != Format::Vopc {
            [1, 2].into_iter().for_each(|dst_unused| push(Form::Sdwa(Sdwa { dst: select, dst_unused, ..SDWA })));
        }
    }
    if matches!(inst.form, Form::Dpp(_)) {
        let controls = if inst.opcode == Opcode::V_MOV_B32 { 0..0x171 } else { 0x111..0x112 };
        controls.for_each(|control| push(Form::Dpp(Dpp { control, bound_control: true, ..DPP })));
        push(Form::Dpp(Dpp { fetch_inactive: true, ..DPP }));
    }
    if matches!(inst.form, Form::Dpp8(_)) {
        push(Form::Dpp8(Dpp8::new(0o7654_3210, true)));
    }
}

fn vary_imm(inst: Inst, samples: &mut Vec<Inst>) {
    let info = inst.opcode.info();
    if info.format.is_valu() || info.format == Format::Sop2 {
        return;
    }
    let edges = [4, 11, 12, 15, 16, 20, 23]
        .into_iter()
        .flat_map(|bits| [-(1 << bits) - 1, -(1 << bits), (1 << bits) - 1, 1 << bits]);
    for imm in edges.chain([3, 0x83, 0x0f70, 0xc07f, 0xcf7f]) {
        samples.push(Inst { imm, ..inst });
        if info.format == Format::Smem && info.has(Props::LOAD) {
            samples.push(Inst { imm, srcs: [inst.srcs[0], Operand::None, Operand::None, Operand::None], ..inst });
        }
    }
}
