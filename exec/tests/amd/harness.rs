use wavesmith_exec::amd::{self, Counts};
use wavesmith_exec::{Argument, Error, FaultKind, Launch};
use wavesmith_isa::{self as isa, ArgumentKind, CodeObjectVersion, Features, Generation, Program, Target};

/// The buffer's address is in `s[8:9]`, `v1` is four times the work-item's id, and scratch is ready.
const PROLOGUE: &str = "
    inputs SCRATCH KERNARGS GROUP_ID_X
    max_group_size 256
    lds_bytes 1024
    scratch_bytes 16
    vgprs 24
    sgprs 32
    uses_vcc 1
    block0:
    s_add_u32 s0, s0, s7
    s_addc_u32 s1, s1, 0
    s_load_dwordx2 s[8:9], s[4:5], 0x0
    v_lshlrev_b32 v1, 2, v0
    s_waitcnt lgkmcnt(0)
";

/// A kernel with one buffer. A `|` between spaces also ends a line.
pub fn program(body: &str) -> Program {
    with_buffer(&format!("{PROLOGUE}{body}"), &Target::GFX900)
}

/// The same on any target, but with scratch only where the hardware sets it up.
pub fn program_on(target: &Target, body: &str) -> Program {
    let only_with = |feature, text| if target.has(feature) { text } else { "" };
    let padding = only_with(Features::SGPR_INIT_BUG, "PADDING");
    let scratch = only_with(Features::ARCHITECTED_SCRATCH, "scratch_bytes 16");
    let agprs = if body.contains("accvgpr") { "agprs 4" } else { "" };
    let wait = if target.generation == Generation::Gfx12 { "s_wait_kmcnt 0" } else { "s_waitcnt lgkmcnt(0)" };
    let facts = format!("inputs KERNARGS {padding} | {scratch} | {agprs} | max_group_size 256 | lds_bytes 1024");
    let start = format!("s_load_dwordx2 s[8:9], s[0:1], 0x0 | v_lshlrev_b32 v1, 2, v0 | {wait}");
    with_buffer(&format!("{facts} | vgprs 24 | sgprs 32 | uses_vcc 1 | block0: | {start} | {body}"), target)
}

pub fn object_on(target: &Target, body: &str) -> Vec<u8> {
    object_for(program_on(target, body), target)
}

fn with_buffer(text: &str, target: &Target) -> Program {
    // Twice, because an empty line shares a space with each of its neighbours.
    let text = format!("{text}\ns_endpgm").replace(" | ", " \n ").replace(" | ", " \n ");
    let mut program = Program::parse(&text, target).unwrap_or_else(|error| panic!("{error} in {text}"));
    program.info.name = "k".into();
    program.info.arguments =
        vec![isa::Argument { name: String::new(), offset: 0, size: 8, kind: ArgumentKind::GlobalBuffer }];
    (program.info.kernarg_bytes, program.info.kernarg_align) = (8, 8);
    program
}

pub fn object_for(program: Program, target: &Target) -> Vec<u8> {
    wavesmith_emit::code_object(&[program], &[], target, CodeObjectVersion::V5).unwrap()
}

pub fn object(body: &str) -> Vec<u8> {
    object_for(program(body), &Target::GFX900)
}

/// Runs a code object on a buffer of words.
pub fn launch(object: &[u8], launch: &Launch, words: &[u32]) -> Result<(Vec<u32>, Counts), Error> {
    let mut arguments = [Argument::Buffer(words.iter().flat_map(|word| word.to_le_bytes()).collect())];
    let counts = amd::run(object, None, launch, &mut arguments)?;
    let [Argument::Buffer(bytes)] = arguments else { panic!("the buffer is gone") };
    Ok((bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect(), counts))
}

/// What goes wrong, if anything, in two waves on a buffer of 1,024 bytes.
pub fn fault_in(object: &[u8]) -> Option<FaultKind> {
    match launch(object, &Launch { step_limit: 1000, ..Launch::linear(1, 128) }, &[0; 256]) {
        Ok(_) => None,
        Err(Error::Fault(fault)) => Some(fault.kind),
        Err(error) => panic!("{error}"),
    }
}

/// `v2` in each lane of one wave, after the body.
pub fn lanes_with(body: &str, settings: Launch) -> Vec<u32> {
    let object = object(&format!("{body} | s_mov_b64 exec, -1 | s_waitcnt 0 | global_store_dword v1, v2, s[8:9]"));
    let settings = Launch { block: [64, 1, 1], ..settings };
    launch(&object, &settings, &[0; 64]).unwrap_or_else(|error| panic!("{error} in {body}")).0
}

pub fn lanes(body: &str) -> Vec<u32> {
    lanes_with(body, Launch::default())
}
