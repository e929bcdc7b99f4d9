//! The order in which a wave runs the blocks that its work-items wait at. It decides where they meet again.
//!
//! A block has its turn after every block that leads to it, but for the way back round a cycle. A cycle's blocks
//! take consecutive turns, and its header takes a second turn after them, for the work-items that come round again.
//! So a wave ends one iteration before it starts the next, and leaves a cycle only when all its work-items have.

use wavesmith_ir::analysis::Cfg;
use wavesmith_ir::{Block, Function};

use crate::Rejection;

/// The most blocks in a function, each counted once more for every cycle around it.
const NESTED_BLOCK_LIMIT: usize = 1 << 22;

#[derive(Clone, Debug, Default)]
pub struct Order {
    first_turn: Vec<u32>,
    second_turn: Vec<u32>,
}

enum Task {
    /// Blocks in reverse postorder.
    Split(Vec<Block>),
    FirstTurn(Block),
    SecondTurn(Block),
}

impl Order {
    pub fn new(function: &Function) -> Result<Self, Rejection> {
        let cfg = Cfg::new(function);
        let mut order = Self { first_turn: vec![0; cfg.block_count()], second_turn: vec![0; cfg.block_count()] };
        let mut is_left = vec![false; cfg.block_count()];
        let mut tasks = vec![Task::Split(cfg.order().to_vec())];
        let mut nested_blocks = 0;
        for turn in 0.. {
            match tasks.pop() {
                Some(Task::FirstTurn(block)) => order.first_turn[block] = turn,
                Some(Task::SecondTurn(block)) => order.second_turn[block] = turn,
                Some(Task::Split(blocks)) => {
                    nested_blocks += blocks.len();
                    if nested_blocks > NESTED_BLOCK_LIMIT {
                        return Err(Rejection::Nesting { function: function.name.clone(), limit: NESTED_BLOCK_LIMIT });
                    }
                    for mut component in components(&cfg, &blocks, &mut is_left).into_iter().rev() {
                        let header = component.remove(0);
                        tasks.extend([Task::SecondTurn(header), Task::Split(component), Task::FirstTurn(header)]);
                    }
                }
                None => break,
            }
        }
        Ok(order)
    }

    /// The turn that work-items wait for after taking an edge.
    pub fn turn(&self, from: Block, to: Block) -> u32 {
        if self.first_turn[to] > self.first_turn[from] { self.first_turn[to] } else { self.second_turn[to] }
    }
}

/// The strongly connected components among some blocks, in topological order, by Kosaraju's method.
fn components(cfg: &Cfg, blocks: &[Block], is_left: &mut [bool]) -> Vec<Vec<Block>> {
    blocks.iter().for_each(|&block| is_left[block.index()] = true);
    let mut components = Vec::new();
    for &root in blocks {
        let (mut component, mut stack) = (Vec::new(), vec![root]);
        while let Some(block) = stack.pop() {
            if std::mem::take(&mut is_left[block.index()]) {
                component.push(block);
                stack.extend(cfg.predecessors(block));
            }
        }
        component.sort_by_key(|&block| cfg.rank(block));
        components.extend((!component.is_empty()).then_some(component));
    }
    components
}
