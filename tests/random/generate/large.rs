//! Statements that outgrow something: the registers, an offset's range, or a branch's reach.

use wavesmith::ir::{Space, Type};

use super::{Generator, Region, Value};

impl Generator {
    /// More live values than there are registers, around some other statements.
    pub(super) fn pressure(&mut self) {
        if self.place.repeats > 4 || self.cost > 400 {
            return;
        }
        let ty = self.dice.pick(&[Type::I32, Type::I32, Type::I64]);
        let registers = if self.wants_uniform {
            self.dice.weighted(&[(8, 90), (8, 130), ((!self.has_public_functions).into(), 1300)])
        } else {
            self.dice.pick(&[56, 80, 140, 270])
        };
        let chunk = self.dice.pick(&[1, 2, 4, 16]);
        self.cost += 200 * self.place.repeats;
        let mut held = Vec::new();
        let mut mixed = self.variable(ty);
        while held.len() * ty.bytes() as usize / 4 < registers {
            for loaded in self.load_input(ty, chunk) {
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
