//! The structure of code objects and assembly text. `tests/peers/assembly.py` compares them with LLVM's.

use object::elf::{self, FileHeader64};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader, VersionTable};
use object::{Endianness, Object, ObjectSection, ObjectSymbol};
use wavesmith_emit::{Error, KernelError, assembly, code_object, relax_branches};
use wavesmith_isa::{Argument, ArgumentKind, CodeObjectVersion, Data, Hidden, Illegal, Inst, Opcode, Operand};
use wavesmith_isa::{Program, Target, decode};

const TARGET: Target = Target::GFX900;
const V5: CodeObjectVersion = CodeObjectVersion::V5;

fn kernel(name: &str, text: &str) -> Program {
    let mut program: Program = format!("max_group_size 256\n{text}").parse().unwrap();
    program.info.name = name.to_owned();
    program
}

fn empty_kernel(name: &str) -> Program {
    kernel(name, "block0:\ns_endpgm")
}

fn variable(name: &str, align: u32, writable: bool) -> Data {
    Data { name: name.to_owned(), size: 6, align, init: vec![1, 2, 3], writable, ..Data::default() }
}

fn parse(bytes: &[u8]) -> ElfFile64<'_> {
    ElfFile64::parse(bytes).unwrap()
}

/// The address and the bytes of a symbol.
fn symbol<'a>(file: &ElfFile64<'a>, name: &str) -> (u64, &'a [u8]) {
    let symbol = file.symbol_by_name(name).unwrap();
    let section = file.section_by_index(symbol.section_index().unwrap()).unwrap();
    (symbol.address(), section.data_range(symbol.address(), symbol.size()).unwrap().unwrap())
}

/// Each instruction of a kernel, with its address.
fn disassemble(file: &ElfFile64, name: &str) -> Vec<(u64, Inst)> {
    let (start, code) = symbol(file, name);
    let mut offset = 0;
    std::iter::from_fn(|| {
        let (inst, length) = (offset < code.len()).then(|| decode(&code[offset..], &TARGET).unwrap())?;
        offset += length;
        Some((start + (offset - length) as u64, inst.insts()[0]))
    })
    .collect()
}

/// The address that each `s_getpc_b64` and its two additions compute.
fn computed_addresses(insts: &[(u64, Inst)]) -> Vec<u64> {
    let literal = |inst: Inst| match inst.srcs[1] {
        Operand::Literal(bits) => u64::from(bits),
        other => panic!("{other} is no literal"),
    };
    let runs = insts.windows(3).filter(|run| run[0].1.opcode == Opcode::S_GETPC_B64);
    runs.map(|run| run[1].0.wrapping_add(literal(run[1].1) | literal(run[2].1) << 32)).collect()
}

fn cause(program: Program, version: CodeObjectVersion) -> KernelError {
    let programs = [program];
    let error = code_object(&programs, &[], &TARGET, version).unwrap_err();
    assert_eq!(assembly(&programs, &[], &TARGET, version).unwrap_err(), error);
    let Error::Kernel { cause, .. } = error else { panic!("{error}") };
    cause
}

#[test]
fn header_follows_version_and_target() {
    for (number, abi, id, flags) in
        [(4, 2, "gfx900", 0x12c), (5, 3, "gfx900:xnack-", 0x22c), (6, 4, "gfx900:xnack+", 0x32c)]
    {
        let version = CodeObjectVersion::from_number(number).unwrap();
        let bytes = code_object(&[empty_kernel("k")], &[], &id.parse().unwrap(), version).unwrap();
        let header = FileHeader64::<Endianness>::parse(&*bytes).unwrap();
        assert_eq!((header.e_ident.os_abi, header.e_ident.abi_version), (64, abi));
        assert_eq!(header.e_type(Endianness::Little), elf::ET_DYN);
        assert_eq!(header.e_flags(Endianness::Little), flags);
        let id = format!("amdgcn-amd-amdhsa--{id}");
        assert!(bytes.windows(id.len()).any(|window| window == id.as_bytes()));
    }
}

#[test]
fn descriptor_holds_the_kernels_needs() {
    let facts = "inputs SCRATCH KERNARGS GROUP_ID_X LOCAL_ID_Y\nlds_bytes 512\nscratch_bytes 164\nvgprs 9\nsgprs 13";
    let mut program = kernel("k", &format!("{facts}\nblock0:\ns_endpgm"));
    program.info.kernarg_bytes = 280;
    let bytes = code_object(&[program], &[], &TARGET, V5).unwrap();
    let file = parse(&bytes);
    let words: Vec<u32> = symbol(&file, "k.kd").1.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    assert_eq!(words[..3], [512, 164, 280]);
    assert_eq!(words[12..], [0x00af_0082, 0x088d, 0x9, 0]);
}

#[test]
fn a_large_frame_is_not_left_to_a_dynamic_stack() {
    for (frame, is_dynamic) in [(0, true), (8192, true), (8208, false), (20_000, false)] {
        let mut program = empty_kernel("k");
        (program.info.makes_calls, program.info.scratch_bytes) = (true, frame + (16 << 10));
        let programs = [program];
        let bytes = code_object(&programs, &[], &TARGET, V5).unwrap();
        assert_eq!(symbol(&parse(&bytes), "k.kd").1[57] & 8 != 0, is_dynamic, "{frame}");
        let key = format!(".uses_dynamic_stack: {is_dynamic}");
        assert!(assembly(&programs, &[], &TARGET, V5).unwrap().contains(&key), "{frame}");
    }
}

#[test]
fn every_kernel_is_found_through_both_hash_tables() {
    let programs: Vec<Program> = (0..40).map(|number| empty_kernel(&format!("kernel{number}"))).collect();
    let bytes = code_object(&programs, &[], &TARGET, V5).unwrap();
    let file = parse(&bytes);
    let (endian, sections, symbols) = (file.endian(), file.elf_section_table(), file.elf_dynamic_symbol_table());
    let (hash, _) = sections.hash(endian, &*bytes).unwrap().unwrap();
    let (gnu_hash, _) = sections.gnu_hash(endian, &*bytes).unwrap().unwrap();
    let versions = VersionTable::default();
    for program in &programs {
        let name = format!("{}.kd", program.info.name);
        let (address, descriptor) = symbol(&file, &name);
        let name = name.as_bytes();
        let plain = hash.find(endian, name, elf::hash(name), None, symbols, &versions);
        let gnu = gnu_hash.find(endian, name, elf::gnu_hash(name), None, symbols, &versions);
        assert_eq!([plain, gnu].map(|found| found.unwrap().1.st_value.get(endian)), [address; 2]);
        let entry = address + u64::from_le_bytes(descriptor[16..24].try_into().unwrap());
        assert_eq!((entry, entry % 256, address % 64), (symbol(&file, &program.info.name).0, 0, 0));
    }
}

#[test]
fn segments_ascend_on_pages_of_their_own() {
    let bytes = code_object(&[empty_kernel("k")], &[variable("v", 1024, true)], &TARGET, V5).unwrap();
    let file = parse(&bytes);
    let endian = file.endian();
    let loads = file.elf_program_headers().iter().filter(|header| header.p_type(endian) == elf::PT_LOAD);
    let (mut end, mut flags) = (0u64, Vec::new());
    for load in loads {
        assert!(load.p_vaddr(endian) >= end.next_multiple_of(4096));
        assert_eq!(load.p_vaddr(endian) % 4096, load.p_offset(endian) % 4096);
        end = load.p_vaddr(endian) + load.p_memsz(endian);
        flags.push(load.p_flags(endian));
    }
    assert_eq!(flags, [4, 5, 6, 6]);
}

#[test]
fn distances_lead_to_the_variables() {
    let address =
        |index| format!("s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, data{index}@lo\ns_addc_u32 s1, s1, data{index}@hi\n");
    let programs =
        [empty_kernel("first"), kernel("k", &format!("block0:\n{}{}{}s_endpgm", address(0), address(1), address(2)))];
    let data = [variable("a", 1, false), variable("b", 16, true), variable("c", 512, false)];
    let bytes = code_object(&programs, &data, &TARGET, V5).unwrap();
    let file = parse(&bytes);
    let addresses = computed_addresses(&disassemble(&file, "k"));
    assert_eq!(addresses.len(), data.len());
    for (variable, address) in data.iter().zip(addresses) {
        assert_eq!(symbol(&file, &variable.name), (address, &[1, 2, 3, 0, 0, 0][..]));
        assert_eq!(address % u64::from(variable.align), 0);
    }
}

/// A loop of this many words, which the first block may skip.
fn long_loop(words: usize, sgprs: u32) -> Program {
    let text = "block0:\ns_cbranch_execz block2\nblock1:\ns_cbranch_scc1 block1\nblock2:\ns_endpgm";
    let mut program = kernel("k", &format!("sgprs {sgprs}\n{text}"));
    program.blocks[1].insts.splice(..0, vec![Inst::new(Opcode::S_NOP, &[], &[]); words - 1]);
    relax_branches(&mut program, &TARGET);
    program
}

#[test]
fn near_branches_stay() {
    let program = long_loop(32_000, 7);
    assert_eq!(program.info.sgprs, 7);
    let bytes = code_object(&[program], &[], &TARGET, V5).unwrap();
    let insts = disassemble(&parse(&bytes), "k");
    assert_eq!((insts[0].1.imm, insts[32_000].1.imm), (32_000, -32_000));
}

#[test]
fn far_branches_become_jumps() {
    let program = long_loop(33_000, 7);
    assert_eq!(program.info.sgprs, 10);
    let bytes = code_object(&[program], &[], &TARGET, V5).unwrap();
    let insts = disassemble(&parse(&bytes), "k");
    let (body, end) = (insts[5].0, insts.last().unwrap().0);
    assert_eq!(computed_addresses(&insts), [end, body]);
    let skips = insts.iter().filter(|(_, inst)| inst.imm != 0);
    let skips: Vec<_> = skips.map(|(address, inst)| (inst.opcode, address + 4 + 4 * inst.imm as u64)).collect();
    assert_eq!(skips, [(Opcode::S_CBRANCH_EXECNZ, body), (Opcode::S_CBRANCH_SCC0, end)]);
}

#[test]
fn far_jumps_wait_for_a_pair_that_other_code_may_have_read() {
    for (target, makes_calls, waits) in
        [(Target::GFX1200, true, 2), (Target::GFX1200, false, 0), (Target::GFX1030, true, 0)]
    {
        let mut program = kernel("k", "sgprs 8\nblock0:\ns_cbranch_execz block2\nblock1:\nblock2:\ns_endpgm");
        program.blocks[1].insts = vec![Inst::new(Opcode::S_NOP, &[], &[]); 33_000];
        program.info.makes_calls = makes_calls;
        relax_branches(&mut program, &target);
        let [skip, jump @ ..] = &program.blocks[0].insts[..] else { panic!("the branch is gone") };
        assert_eq!(jump.iter().filter(|inst| inst.opcode == Opcode::S_WAITCNT_DEPCTR).count(), waits);
        assert_eq!(skip.imm as usize, 6 + waits);
    }
}

#[test]
fn a_distance_is_added_to_rdnas_last_sgprs_by_their_numbers() {
    let target = Target::GFX1030;
    let text = "block0:\ns_getpc_b64 s[102:103]\ns_add_u32 s102, s102, data0@lo\ns_addc_u32 s103, s103, data0@hi";
    let mut program = Program::parse(text, &target).unwrap();
    program.info.name = "k".to_owned();
    let text = assembly(&[program], &[variable("a", 4, false)], &target, V5).unwrap();
    assert!(text.contains("s_add_u32 s102, s102, ") && text.contains("s_addc_u32 s103, s103, "), "{text}");
}

#[test]
fn no_length_falls_between_near_and_far() {
    for words in 32_750..32_775 {
        code_object(&[long_loop(words, 100)], &[], &TARGET, V5).unwrap();
    }
}

#[test]
fn faults_in_a_kernel_are_named() {
    assert!(matches!(cause(long_loop(33_000, 101), V5), KernelError::Reference { .. }));
    assert!(matches!(cause(kernel("k", "block0:\ns_add_u32 s0, s0, data0@lo"), V5), KernelError::Reference { .. }));
    assert!(matches!(cause(kernel("k", "block0:\nv_mov_b32 v0, data0@lo"), V5), KernelError::Reference { .. }));
    assert!(matches!(cause(kernel("k", "lds_bytes 65537"), V5), KernelError::Limit { needed: 65537, .. }));
    assert_eq!(cause(empty_kernel("a\0b"), V5), KernelError::Name);
    let inst = "v_mov_b32 %v0, 0".to_owned();
    assert_eq!(
        cause(kernel("k", &format!("block0:\n{inst}")), V5),
        KernelError::Instruction { inst, reason: Illegal::Result(0) }
    );
    let mut program = empty_kernel("k");
    let kind = ArgumentKind::Hidden(Hidden::GridDims);
    program.info.arguments.push(Argument { name: String::new(), offset: 64, size: 2, kind });
    assert_eq!(cause(program, CodeObjectVersion::V4), KernelError::HiddenArgument);
}

#[test]
fn faults_among_symbols_and_variables_are_named() {
    let emit = |variable| code_object(&[empty_kernel("k")], &[variable], &TARGET, V5).unwrap_err();
    assert_eq!(emit(variable("k.kd", 4, false)), Error::DuplicateSymbol { name: "k.kd".to_owned() });
    assert_eq!(emit(variable("v", 3, false)), Error::Variable { name: "v".to_owned() });
    assert_eq!(emit(Data { size: u32::MAX, ..variable("v", 4, true) }), Error::TooMuchData);
}

#[test]
fn names_stay_text() {
    let mut program = empty_kernel("größe; s_trap 2");
    let name = "x\"\n.end_amdgpu_metadata".to_owned();
    program.info.arguments.push(Argument { name, offset: 0, size: 4, kind: ArgumentKind::ByValue });
    let text = assembly(&[program], &[variable("v\ns_trap 2", 4, false)], &TARGET, V5).unwrap();
    assert!(text.contains("\n\"größe; s_trap 2\":\n"));
    assert!(text.contains(r#".name: !str "x\u0022\u000a.end_amdgpu_metadata""#));
    assert!(!text.lines().any(|line| line.trim().starts_with("s_trap")));
    for name in ["a\nb", "a\"b", "a\\b", ".text", "a@b"] {
        let programs = [empty_kernel(name)];
        assert_eq!(symbol(&parse(&code_object(&programs, &[], &TARGET, V5).unwrap()), name).1.len(), 4);
        let error = assembly(&programs, &[], &TARGET, V5).unwrap_err();
        assert_eq!(error, Error::Kernel { kernel: name.to_owned(), cause: KernelError::AssemblyName });
    }
}

#[test]
fn a_module_may_have_no_kernels() {
    let bytes = code_object(&[], &[], &TARGET, V5).unwrap();
    assert_eq!(parse(&bytes).symbols().count(), 0);
    assert_eq!(parse(&bytes).segments().count(), 2);
    assert!(assembly(&[], &[], &TARGET, V5).unwrap().contains("amdhsa.kernels: []"));
}
