//! Statements that use the math library, as operations or through the vendors' stubs.

use wavesmith::ir::{MathFn, Space, Type};

use super::{Generator, Value, commas};

/// Near their zeros, only the absolute error is small.
const UNBOUNDED: [MathFn; 5] = [MathFn::Lgamma, MathFn::J0, MathFn::J1, MathFn::Y0, MathFn::Y1];
/// Where the `APPROXIMATE_PLACES` of library functions start.
const LIBRARY_PLACES: usize = 3;

impl Generator {
    pub(super) fn library_function(&mut self) {
        // Each takes as long as dozens of other statements.
        if self.place.repeats > 8 || self.is_portable {
            return;
        }
        self.cost += 20 * self.place.repeats;
        let favourites = [MathFn::Sin, MathFn::Cos, MathFn::Pow, MathFn::Pown, MathFn::Fmod, MathFn::Remquo];
        let choices = self.dice.pick(&[MathFn::ALL, MathFn::ALL, &favourites]);
        let (function, ty) = (self.dice.pick(choices), self.float_type());
        if UNBOUNDED.contains(&function) {
            return;
        }
        // The bodies work on bits, through which the interpreter can't follow an open NaN.
        let operand = |index| match function.operand_type(index, ty) {
            ty if index == 1 && self.dice.percent(50) => self.small(ty),
            ty => self.settled_operand(ty),
        };
        let args: Vec<_> = (0..function.arity()).map(operand).collect();
        let companion = match function {
            MathFn::Cos => Some(MathFn::Sin),
            MathFn::Remquo => Some(MathFn::Remainder),
            _ => None,
        };
        for function in companion.into_iter().chain([function]) {
            let result = self.op(function.name(), function.result_type(ty), &args);
            if function.is_exact() { self.keep(result) } else { self.observe_approximate(result, LIBRARY_PLACES) }
        }
    }

    pub(super) fn stub_call(&mut self) {
        use Type::{F32, F64, I32, I64};
        if self.is_portable {
            return;
        }
        let (name, result, types, stored): (_, _, &[_], _) = self.dice.pick(&[
            ("__ocml_frexp_f32", F32, [F32].as_slice(), Some(I32)),
            ("__ocml_frexp_f64", F64, &[F64], Some(I32)),
            ("__nv_modff", F32, &[F32], Some(F32)),
            ("__nv_byte_perm", I32, &[I32, I32, I32], None),
            ("__nv_mul24", I32, &[I32, I32], None),
            ("__nv_usad", I32, &[I32, I32, I32], None),
            ("__nv_popcll", I32, &[I64], None),
        ]);
        let mut args: Vec<Value> = types.iter().map(|&ty| self.settled_operand(ty)).collect();
        let cell = stored.map(|ty| (ty, self.op(&format!("private {ty}"), Type::Ptr(Space::Private), &[])));
        args.extend(cell.map(|(_, cell)| cell));
        self.declarations.insert(format!("declare @{name}({}) -> {result}", commas(args.iter().map(|arg| arg.ty))));
        let (result, args) = (self.fresh(result, false), self.uses(&args));
        self.line(format!("{result} = call @{name}({args})"));
        self.keep(result);
        if let Some((ty, cell)) = cell {
            let second = self.convert("load", ty, cell);
            self.keep(second.divergent());
        }
    }
}
