//! A switch, as a tree of branches.

use wavesmith_ir::{Block, Edge, Emit, IntCond, Terminator, Value};

use crate::error::Result;
use crate::lower::{Lowering, Operand};

/// A switch with more cases is searched by halves.
const LONGEST_CHAIN: usize = 6;

impl Lowering {
    pub fn is_too_wide_to_search(&self, selector: Operand) -> bool {
        self.odd_width(selector.ty).is_some_and(|bits| bits > 64)
    }

    pub fn switch(&mut self, selector: Operand, default: Block, cases: &mut [(u64, Block)]) -> Result<()> {
        let selector = self.widened(selector, false);
        let selector = self.integer_value(selector)?;
        cases.sort_unstable();
        if let Some(pair) = cases.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(self.invalid(format!("the switch has two cases for {}", self.ty(selector).signed(pair[0].0))));
        }
        self.search(selector, default, cases);
        Ok(())
    }

    /// One case of a switch on more than 64 bits. The next, or a jump to the default, follows.
    pub fn wide_case(&mut self, selector: Operand, case: Operand, target: Block) -> Result<()> {
        let (is_equal, next) = (self.compare_integers(IntCond::Eq, selector, case)?, self.new_piece());
        self.branch(is_equal, [target, next])?;
        self.open(next);
        self.check_size()
    }

    /// Recurses only on halves of the sorted cases.
    fn search(&mut self, selector: Value, default: Block, cases: &[(u64, Block)]) {
        let test = |this: &mut Self, cond, bits, targets: [Block; 2]| {
            let bound = this.constant(this.ty(selector), bits);
            let holds = this.compare(cond, selector, bound);
            this.terminate(Terminator::Branch(holds, targets.map(Edge::to)));
        };
        if cases.len() > LONGEST_CHAIN {
            let (low, high) = cases.split_at(cases.len() / 2);
            let halves = [self.new_piece(), self.new_piece()];
            test(self, IntCond::ULt, high[0].0, halves);
            for (block, cases) in halves.into_iter().zip([low, high]) {
                self.open(block);
                self.search(selector, default, cases);
            }
        } else if let Some((&(last_bits, last_target), earlier)) = cases.split_last() {
            for &(bits, target) in earlier {
                let next = self.new_piece();
                test(self, IntCond::Eq, bits, [target, next]);
                self.open(next);
            }
            test(self, IntCond::Eq, last_bits, [last_target, default]);
        } else {
            self.jump(default);
        }
    }
}
