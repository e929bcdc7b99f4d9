//! Instructions that cover every row of the table in every form, legal or not.

use wavesmith_isa::{
    Dpp, Form, Format, Inst, Modifiers, Opcode, Operand, OperandType, Props, Reg, Sdwa, Select, Switches,
};

const SDWA: Sdwa = Sdwa { dst: Select::Dword, dst_unused: 0, srcs: [Select::Dword; 2], sext: 0 };
const DPP: Dpp = Dpp { control: 0x1b, row_mask: 0xa, bank_mask: 0x5, bound_control: false };

pub fn opcodes() -> impl Iterator<Item = Opcode> {
    Opcode::ALL.iter().copied().filter(|opcode| opcode.info().format != Format::Pseudo)
}

/// A plain instance in each form, then copies of it that differ in one respect. The first is legal.
pub fn samples(opcode: Opcode) -> Vec<Inst> {
    let forms = [Form::Plain, Form::Vop3, Form::Sdwa(SDWA), Form::Dpp(DPP)];
    let mut samples = Vec::new();
    for &form in &forms[..if opcode.info().format.has_forms() { 4 } else { 1 }] {
        let inst = Inst { form, ..plain(opcode) };
        samples.push(inst);
        vary_operands(inst, &mut samples);
        vary_modifiers(inst, &mut samples);
        vary_form(inst, &mut samples);
        vary_imm(inst, &mut samples);
    }
    samples
}

fn plain(opcode: Opcode) -> Inst {
    let info = opcode.info();
    let is_scalar = info.format.is_salu() || info.format == Format::Smem;
    let operand = |operand_type: OperandType, number: u16, is_scalar: bool| match operand_type {
        OperandType::None => Operand::None,
        OperandType::Mask => Reg::VCC.into(),
        _ if is_scalar => Reg::sgpr(number, operand_type.size()).into(),
        _ => Reg::vgpr(2 * number + 1, operand_type.size()).into(),
    };
    let defs = info.defs.map(|def| operand(def, 84, is_scalar || info.has(Props::SCALAR_RESULT)));
    let srcs: [Operand; 4] = std::array::from_fn(|index| {
        let is_base = matches!(info.format, Format::Global | Format::Mubuf) && index >= 2;
        operand(info.srcs[index], 20 + 24 * index as u16, is_scalar || is_base)
    });
    let mut inst = Inst::new(opcode, &defs, &srcs);
    match (info.format, opcode) {
        (_, Opcode::V_SWAP_B32) => (inst.defs[1], inst.srcs[1]) = (srcs[0], defs[0]),
        (_, Opcode::V_READLANE_B32) => inst.srcs[1] = Operand::word(5),
        (_, Opcode::V_WRITELANE_B32) => inst.srcs[..2].copy_from_slice(&[Operand::word(9), Operand::word(5)]),
        (_, Opcode::V_MADMK_F32 | Opcode::V_MADMK_F16) => inst.srcs[1] = Operand::Literal(0x1234),
        _ if info.has(Props::TAKES_LITERAL) => inst.srcs[opcode.source_count() - 1] = Operand::Literal(0x1234),
        (Format::Global, _) => inst.srcs[2] = Operand::None,
        (Format::Mubuf, _) if !info.has(Props::SIDE_EFFECT) => inst.modifiers.switches = Switches::OFFEN,
        _ => {}
    }
    if info.format.is_vmem() && info.has(Props::ATOMIC) {
        inst.modifiers.switches = Switches::GLC;
    }
    inst
}

fn vary_operands(inst: Inst, samples: &mut Vec<Inst>) {
    let info = inst.opcode.info();
    let registers = |size: u8| {
        let named = [106, 124, 126].into_iter().filter(move |&index| size == 1 || (size == 2 && index != 124));
        [512 - u16::from(size), 80, 7].into_iter().chain(named).map(move |index| Operand::Reg(Reg { index, size }))
    };
    let constants = [192, 208, 243, 248].map(Operand::Inline).into_iter().chain([0x1234, 1].map(Operand::Literal));
    let mut push = |change: &dyn Fn(&mut Inst)| {
        let mut changed = inst;
        change(&mut changed);
        samples.push(changed);
    };
    for index in (0..2).filter(|&index| inst.defs[index] != Operand::None) {
        registers(info.defs[index].size()).for_each(|def| push(&|inst| inst.defs[index] = def));
    }
    for index in (0..4).filter(|&index| inst.srcs[index] != Operand::None) {
        let sources = registers(info.srcs[index].size()).chain(constants.clone());
        sources.for_each(|source| push(&|inst| inst.srcs[index] = source));
    }
    if info.format.is_valu() && inst.opcode.source_count() >= 2 {
        for other in [8, 12] {
            let pair = [Reg::sgpr(8, info.srcs[0].size()).into(), Reg::sgpr(other, info.srcs[1].size()).into()];
            push(&|inst| inst.srcs[..2].copy_from_slice(&pair));
        }
    }
    if info.format == Format::Global {
        push(&|inst| (inst.srcs[0], inst.srcs[2]) = (Reg::vgpr(7, 1).into(), Reg::sgpr(98, 2).into()));
    }
    if info.format.is_vmem() && info.has(Props::ATOMIC) {
        push(&|inst| (inst.defs[0], inst.modifiers.switches) = (Operand::None, Switches::empty()));
    }
    if info.format == Format::Mubuf && !info.has(Props::SIDE_EFFECT) {
        push(&|inst| (inst.srcs[0], inst.modifiers.switches) = (Operand::None, Switches::empty()));
        let both = Switches::OFFEN | Switches::IDXEN;
        push(&|inst| (inst.srcs[0], inst.modifiers.switches) = (Reg::vgpr(7, 2).into(), both));
    }
}

fn vary_modifiers(inst: Inst, samples: &mut Vec<Inst>) {
    let format = inst.opcode.info().format;
    let old = inst.modifiers;
    let mut push = |modifiers| samples.push(Inst { modifiers, ..inst });
    let switches = if format.is_valu() { &[Switches::CLAMP][..] } else { &[Switches::GLC, Switches::SLC] };
    switches.iter().for_each(|&switch| push(Modifiers { switches: old.switches | switch, ..old }));
    if !format.is_valu() {
        return;
    }
    [1, 2, 3].into_iter().for_each(|omod| push(Modifiers { omod, ..old }));
    for bit in (0..inst.opcode.source_count()).map(|index| 1 << index) {
        push(Modifiers { neg: bit, ..old });
        push(Modifiers { abs: bit, ..old });
        if !format.has_forms() {
            push(Modifiers { op_sel: bit, ..old });
            push(Modifiers { op_sel_hi: bit, ..old });
        }
    }
    if format == Format::Vop3 {
        push(Modifiers { op_sel: 8, ..old });
    }
    let [_, second, third, fourth] = inst.srcs;
    for abs in [0, 1].into_iter().filter(|_| inst.srcs[0] != Operand::None) {
        let srcs = [Operand::Inline(242), second, third, fourth];
        samples.push(Inst { srcs, modifiers: Modifiers { neg: 1, abs, ..old }, ..inst });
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
        let controls = if inst.opcode == Opcode::V_MOV_B32 { 0..0x150 } else { 0x111..0x112 };
        controls.for_each(|control| push(Form::Dpp(Dpp { control, bound_control: true, ..DPP })));
    }
}

fn vary_imm(inst: Inst, samples: &mut Vec<Inst>) {
    let info = inst.opcode.info();
    if info.format.is_valu() || matches!(info.format, Format::Sop1 | Format::Sop2) {
        return;
    }
    let edges =
        [4, 12, 15, 16, 20].into_iter().flat_map(|bits| [-(1 << bits) - 1, -(1 << bits), (1 << bits) - 1, 1 << bits]);
    for imm in edges.chain([3, 0x0f70, 0xc07f, 0xcf7f]) {
        samples.push(Inst { imm, ..inst });
        if info.format == Format::Smem && info.has(Props::LOAD) {
            samples.push(Inst { imm, srcs: [inst.srcs[0], Operand::None, Operand::None, Operand::None], ..inst });
        }
    }
}
