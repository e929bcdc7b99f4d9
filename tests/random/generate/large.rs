//! Statements that outgrow something: the registers, an offset's range, a branch's reach, or a pass's window.

use wavesmith::ir::{Space, Type};

use super::{Generator, Region, Value};

impl Generator {
    /// More live values than there are registers, around some other statements.
    pub(super) fn pressure(&mut self) {
        let registers = if self.wants_uniform {
            self.dice.weighted(&[(8, 90), (8, 130), ((!self.has_public_functions).into(), 1300)])
        } else {
            self.dice.pick(&[56, 80, 140, 270])
        };
        self.hold(registers, 200);
    }

    /// More uniform values than the lanes of VGPRs may hold, so that some go to memory.
    pub(super) fn scalar_flood(&mut self) {
        if self.place.converged {
            self.wants_uniform = true;
            self.hold(4400, 401);
        }
    }

    fn hold(&mut self, registers: usize, cost: usize) {
        if self.place.repeats > 4 || self.cost > 400 {
            return;
        }
        let (ty, chunk) = (self.dice.pick(&[Type::I32, Type::I32, Type::I64]), self.dice.pick(&[1, 2, 4, 16]));
        self.cost += cost * self.place.repeats;
        let mut held = Vec::new();
        // One value in a VGPR would draw all later ones there.
        let is_scalar = self.wants_uniform && self.dice.percent(85);
        let load = if is_scalar { Self::load_scalars } else { Self::load_input };
        let mut mixed = if is_scalar { load(self, ty, 1)[0] } else { self.variable(ty) };
        while held.len() * ty.bytes() as usize / 4 < registers {
            for loaded in load(self, ty, chunk) {
                // Each depends on the one before, and is used after the one behind, so no order frees it sooner.
                mixed = if self.dice.percent(70) {
                    self.apply("add", &[mixed, loaded])
                } else {
                    self.apply("xor", &[loaded, mixed])
                };
                held.push(if chunk > 1 && self.dice.percent(50) { loaded } else { mixed });
            }
            self.scope.extend(self.dice.percent(10).then_some(mixed));
        }
        if self.has_public_functions && !self.is_in_public_function() {
            self.removable(Self::call);
        }
        let count = self.dice.below(5);
        self.sequence(count);
        for value in held.into_iter().rev() {
            let op = self.dice.pick(&["add", "xor", "sub"]);
            mixed = self.apply(op, &[value, mixed]);
        }
        self.keep(mixed);
    }

    /// A few bytes somewhere in a large private array, which also pushes the spills far out.
    pub(super) fn large_array(&mut self) {
        let size = self.dice.pick(&[300, 1000, 2100, 4200, 8300][..if self.has_public_functions { 2 } else { 5 }]);
        let array = self.op(&format!("private i8[{size}] align 16"), Type::Ptr(Space::Private), &[]);
        let window = self.advance(array, (size - Region::LEAST.size) / 16, 16);
        let window = self.fill(Value { region: Region::LEAST, ..window.divergent() });
        self.keep(window);
        if self.dice.percent(20) {
            self.pressure();
            let word = self.convert("load", Type::I32, window);
            self.keep(word);
        }
    }

    /// Pairs of adjacent loads through more pointers than the merging of accesses follows at once.
    pub(super) fn many_pointers(&mut self) {
        if self.place.repeats > 2 {
            return;
        }
        self.cost += 60 * self.place.repeats;
        let (own, mut sum) = (self.base_pointer(Space::Global), self.variable(Type::I32));
        let pointers: Vec<_> = (0..self.dice.between(22, 30)).map(|_| self.advance(own, 5, 8)).collect();
        for offset in [0, 4] {
            for &pointer in &pointers {
                let word = self.op(&format!("load i32 {pointer}, offset {offset}"), Type::I32, &[]).divergent();
                sum = self.apply_int("mul", sum, 3);
                sum = self.apply("add", &[sum, word]);
                if self.dice.percent(3) {
                    self.line(format!("store {pointer}, {sum}, offset {offset}"));
                }
            }
        }
        self.keep(sum);
    }

    /// Blocks that each dominate the next, deeper than the folder's view of the tree, and that repeat sums from above.
    pub(super) fn ladder(&mut self) {
        if self.place.repeats > 1 || self.cost > 400 {
            return;
        }
        self.cost += 200;
        let (start, result) = (self.variable(Type::I32), self.fresh(Type::I32, false));
        let (rungs, label) = (self.dice.between(60, 140), format!("rung{}", result.id));
        let mix = |this: &mut Self, mixed: Value| {
            let addend = this.dice.between(1, rungs);
            let args = [mixed, this.apply_int("add", start, addend)];
            this.apply("xor", &args)
        };
        let (mut mixed, is_swapped) = (start, self.dice.percent(50));
        for rung in 0..rungs {
            mixed = mix(self, mixed);
            let low = self.apply_int("and", mixed, 127);
            let mut ways = [format!("{label}.early({mixed})"), format!("{label}.{rung}")];
            ways.rotate_left(is_swapped.into());
            let test = self.op(
                &format!("icmp {} {low}, {}", ["eq", "ne"][usize::from(is_swapped)], rung % 128),
                Type::I1,
                &[],
            );
            self.line(format!("branch {test}, {}\n{label}.{rung}:", ways.join(", ")));
        }
        let (late, left) = (mix(self, mixed), self.fresh(Type::I32, false));
        let late = mix(self, late);
        self.line(format!("jump {label}.done({late})\n{label}.early({left}: i32):"));
        let early = mix(self, left);
        self.observe(early);
        self.line(format!("jump {label}.done({early})"));
        self.line(format!("{label}.done({result}: i32):"));
        self.keep(result);
    }

    /// A loop of more than the 128 KiB that a branch can cross.
    pub(super) fn long_stretch(&mut self) {
        let is_outermost = self.place.converged || self.is_in_public_function() && self.place.depth == 0;
        if !is_outermost || self.is_portable || self.place.repeats > 1 || self.cost > 400 {
            return;
        }
        self.cost += 401;
        let first = [(); 2].map(|()| self.variable(Type::I64));
        let last = self.repeat(&first, 2, |this, mut pair| {
            for _ in 0..480 {
                let divisor = this.apply_int("lshr", pair[1], 20);
                let quotient = this.apply("udiv", &[pair[0], divisor]);
                let mixed = this.apply("xor", &[quotient, pair[0]]);
                pair = vec![this.apply("add", &[pair[1], mixed]), mixed];
            }
            pair
        });
        self.keep(last[0]);
    }
}
