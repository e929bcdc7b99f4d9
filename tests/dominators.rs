//! Dominators agree with their definition on random graphs, with and without cycles of several entries.

use wavesmith::ir::analysis::{Cfg, Dominators, Loops};
use wavesmith::ir::{Block, Function, text};

const BLOCKS: usize = 14;

fn reaches(function: &Function, goal: Block, avoided: Block) -> bool {
    let (mut seen, mut waiting) = (vec![avoided], vec![Block::ENTRY]);
    while let Some(block) = waiting.pop() {
        if !seen.contains(&block) {
            seen.push(block);
            waiting.extend(function.blocks[block].terminator.successors());
        }
    }
    seen[1..].contains(&goal)
}

#[test]
fn a_block_dominates_those_that_no_path_reaches_without_it() {
    let (mut random, mut dominators, mut irreducible) = (fastrand::Rng::with_seed(1), Dominators::default(), 0);
    for _ in 0..500 {
        let block = |number| match (random.bool(), random.usize(..BLOCKS), random.usize(..BLOCKS)) {
            (true, yes, no) => format!("b{number}:\nbranch %c, b{yes}, b{no}\n"),
            (false, next, _) => format!("b{number}:\njump b{next}\n"),
        };
        let source = format!("function @f(%c: i1) {{\njump b0\n{}}}", String::from_iter((0..BLOCKS).map(block)));
        let function = &text::parse(&source).unwrap().functions.remove(0);
        let cfg = Cfg::new(function);
        dominators.compute(&cfg);
        irreducible += usize::from(Loops::new(&cfg, &dominators).is_irreducible());
        for (&above, &below) in cfg.order().iter().flat_map(|above| cfg.order().iter().map(move |it| (above, it))) {
            assert_eq!(dominators.dominates(above, below), !reaches(function, below, above), "{source}");
        }
    }
    assert!((20..480).contains(&irreducible), "{irreducible}");
}
