//! Programs in the text form that [`crate::parse`] describes.

use std::fmt::{Display, Formatter, Result, from_fn};

use crate::{Block, Operand, Program, Target, Temp, syntax};

/// As gfx900 spells it.
impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.write(f, &Target::GFX900)
    }
}

impl Program {
    pub fn display(&self, target: &Target) -> impl Display {
        from_fn(move |f| self.write(f, target))
    }

    fn write(&self, f: &mut Formatter, target: &Target) -> Result {
        let info = &self.info;
        if !info.inputs.is_empty() {
            f.write_str("inputs")?;
            info.inputs.iter_names().try_for_each(|(name, _)| write!(f, " {name}"))?;
            writeln!(f)?;
        }
        let facts = [
            ("max_group_size", info.max_group_size),
            ("lds_bytes", info.lds_bytes),
            ("scratch_bytes", info.scratch_bytes),
            ("vgprs", info.vgprs),
            ("agprs", info.agprs),
            ("sgprs", info.sgprs),
            ("uses_vcc", info.uses_vcc.into()),
        ];
        facts.iter().filter(|fact| fact.1 != 0).try_for_each(|(name, value)| writeln!(f, "{name} {value}"))?;
        self.write_tuples(f)?;
        self.blocks.iter().enumerate().try_for_each(|(number, block)| write_block(f, number, block, target))
    }

    /// Declares the tuples that are used in part. The parser finds the others from their operands.
    fn write_tuples(&self, f: &mut Formatter) -> Result {
        let operands =
            self.blocks.iter().flat_map(|block| &block.insts).flat_map(|inst| inst.defs.iter().chain(&inst.srcs));
        let mut tuples: Vec<Temp> = operands
            .filter_map(|operand| match *operand {
                Operand::Temp(temp) if (temp.word as usize) < self.temps.word_count() => {
                    Some(self.temps.tuple(temp.word as usize)).filter(|tuple| *tuple != temp)
                }
                _ => None,
            })
            .collect();
        tuples.sort_by_key(|tuple| tuple.word);
        tuples.dedup();
        tuples.iter().try_for_each(|tuple| writeln!(f, "tuple {tuple}"))
    }
}

fn write_block(f: &mut Formatter, number: usize, block: &Block, target: &Target) -> Result {
    write!(f, "block{number}:")?;
    for (name, successors) in [("lanes", &block.lane_successors), ("wave", &block.wave_successors)] {
        if !successors.is_empty() {
            write!(f, " {name}")?;
            successors.iter().try_for_each(|successor| write!(f, " {successor}"))?;
        }
    }
    if block.loop_depth != 0 {
        write!(f, " depth {}", block.loop_depth)?;
    }
    for inst in &block.insts {
        write!(f, "\n    {}", inst.display(target))?;
        let mut flags = syntax::MEMORY_FLAGS.iter().filter(|(flag, _)| inst.memory.contains(*flag));
        flags.try_for_each(|(_, name)| write!(f, " {name}"))?;
    }
    writeln!(f)
}
