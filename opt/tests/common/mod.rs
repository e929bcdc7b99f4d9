//! Optimises a module, and checks what the back end relies on.

use wavesmith_ir::analysis::{Cfg, Dominators, KnownBits, Loops};
use wavesmith_ir::{Block, Builder, Function, Module, Op, Terminator, Value};
use wavesmith_opt::{OptLevel, Optimizer, Options, Remark};

pub fn parse(body: &str) -> Module {
    let source = format!("version 1\n{body}");
    let line = |pos: wavesmith_ir::Pos| source[pos.0 as usize..].lines().next().unwrap_or_default();
    let module = wavesmith_ir::text::parse(&source).unwrap_or_else(|error| panic!("{error}, at `{}`", line(error.pos)));
    wavesmith_ir::verify(&module).unwrap_or_else(|error| panic!("{error}, at `{}`", line(error.pos)));
    module
}

pub fn optimize(optimizer: &mut Optimizer, module: &Module, level: OptLevel) -> (Module, Vec<Remark>) {
    let (result, remarks) = optimizer
        .optimize(module.clone(), &Options { level, remarks: true, check: true, ..Options::default() })
        .unwrap();
    assert_eq!(result.functions.len(), module.kernels().count());
    for kernel in &result.functions {
        let cfg = Cfg::new(kernel);
        check_flow(kernel, &cfg);
        check_operations(kernel, &cfg);
        if level == OptLevel::O2 {
            check_tidy(kernel, &cfg);
        }
    }
    (result, remarks)
}

fn check_flow(kernel: &Function, cfg: &Cfg) {
    assert_eq!(cfg.order().len(), kernel.blocks.len(), "every block is reachable");
    let loops = Loops::new(cfg, &Dominators::new(cfg));
    assert!(!loops.is_irreducible());
    for each in loops.all() {
        let &[preheader, _] = cfg.predecessors(each.header) else { panic!("a loop has one preheader and one latch") };
        assert!(matches!(kernel.blocks[preheader].terminator, Terminator::Jump(_)));
    }
    for block in &kernel.blocks {
        if let Terminator::Branch(condition, [first, second]) = block.terminator {
            assert!(first.target != second.target && !kernel.op(condition).is_floating());
        }
    }
}

fn check_operations(kernel: &Function, cfg: &Cfg) {
    let mut bits = KnownBits::default();
    bits.compute(kernel, cfg);
    let mut scrap = kernel.clone();
    for &value in kernel.blocks.iter().flat_map(|block| &block.insts) {
        let inst = &kernel.insts[value];
        assert!(!matches!(inst.op, Op::Call(_)));
        let expansion =
            Options::default().vendor.expand(&mut Builder::new(&mut scrap, Block::ENTRY), inst, |arg| bits.get(arg));
        assert_eq!(expansion, None, "{inst:?} is expanded");
        if inst.op.is_commutative() || matches!(inst.op, Op::ICmp(_) | Op::FCmp(_)) {
            assert!(kernel.constant(inst.args[0]).is_none() || kernel.constant(inst.args[1]).is_some());
        }
    }
}

fn check_tidy(kernel: &Function, cfg: &Cfg) {
    let mut is_used = vec![false; kernel.insts.len()];
    for block in kernel.block_ids() {
        let operands = kernel.blocks[block].insts.iter().flat_map(|&value| kernel.args(value).iter().copied());
        operands.chain(kernel.terminator_args(block)).for_each(|arg| is_used[kernel.definer(arg)] = true);
    }
    for (index, block) in kernel.blocks.iter().enumerate() {
        assert!(block.insts.iter().all(|&value: &Value| is_used[value] || kernel.insts[value].has_effect()));
        assert!(index == 0 || block.params.iter().all(|&param| is_used[param]));
        assert!(block.params.is_empty() || cfg.predecessors(Block::new(index)).len() != 1);
    }
}
