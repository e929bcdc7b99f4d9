//! Random graphs of integer operations, against a plain evaluation of each in turn. This is the test of fusion.

use std::fmt::Write;

use fastrand::Rng;

use crate::{SUM, read, run_on};

#[derive(Clone)]
struct Array {
    name: String,
    dims: Vec<usize>,
    data: Vec<i32>,
}

impl Array {
    fn at(&self, index: &[usize]) -> i32 {
        self.data[index.iter().zip(&self.dims).fold(0, |place, (index, size)| place * size + index)]
    }

    fn with(&self, index: &[usize], axis: usize, place: usize) -> i32 {
        self.at(&replaced(index, axis, &[place]))
    }
}

fn replaced(list: &[usize], axis: usize, items: &[usize]) -> Vec<usize> {
    [&list[..axis], items, &list[axis + 1..]].concat()
}

fn braces(numbers: impl IntoIterator<Item = usize>) -> String {
    format!("{{{}}}", numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(","))
}

struct Generator {
    rng: Rng,
    text: String,
    arrays: Vec<Array>,
    parameters: Vec<Vec<i32>>,
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.rng.usize(..limit)
    }

    fn add(&mut self, dims: &[usize], operation: String, mut element: impl FnMut(&[usize]) -> i32) -> Array {
        let index = |place: usize| {
            let stride = |axis: usize| dims[axis + 1..].iter().product::<usize>();
            (0..dims.len()).map(|axis| place / stride(axis) % dims[axis]).collect::<Vec<_>>()
        };
        let data = (0..dims.iter().product()).map(|place| element(&index(place))).collect();
        let name = format!("v{}", self.arrays.len());
        writeln!(self.text, "{name} = s32{dims:?} {operation}").unwrap();
        self.arrays.push(Array { name, dims: dims.to_vec(), data });
        self.arrays[self.arrays.len() - 1].clone()
    }

    fn parameter(&mut self, dims: &[usize]) -> Array {
        let data: Vec<i32> = (0..dims.iter().product()).map(|_| self.below(41) as i32 - 20).collect();
        let mut elements = data.iter().copied();
        let array = self.add(dims, format!("parameter({})", self.parameters.len()), |_| elements.next().unwrap());
        self.parameters.push(data);
        array
    }

    /// An earlier array of this shape, or a new parameter.
    fn like(&mut self, dims: &[usize]) -> Array {
        let fitting: Vec<_> = self.arrays.iter().filter(|array| array.dims == dims).cloned().collect();
        fitting.get(self.below(fitting.len() + 1)).cloned().unwrap_or_else(|| self.parameter(dims))
    }

    fn mix(&mut self, a: &Array, b: &Array) -> Array {
        let (name, function): (_, fn(i32, i32) -> i32) = match self.below(4) {
            0 => ("subtract", i32::wrapping_sub),
            1 => ("add", i32::wrapping_add),
            2 => ("xor", |a, b| a ^ b),
            // Dear enough not to be copied freely.
            _ => ("remainder", |a, b| if b == 0 { a } else { a.wrapping_rem(b) }),
        };
        self.add(&a.dims, format!("{name}({}, {})", a.name, b.name), |at| function(a.at(at), b.at(at)))
    }

    fn reduce(&mut self, x: &Array, axis: usize) -> Array {
        let operation = format!("reduce({}, zero), dimensions={{{axis}}}, to_apply=sum", x.name);
        let line = |at: &[usize]| {
            (0..x.dims[axis]).map(|k| x.at(&[&at[..axis], &[k], &at[axis..]].concat())).fold(0, i32::wrapping_add)
        };
        self.add(&replaced(&x.dims, axis, &[]), operation, line)
    }

    fn broadcast(&mut self, x: &Array, axis: usize, size: usize) -> Array {
        let dims = [&x.dims[..axis], &[size], &x.dims[axis..]].concat();
        let operation =
            format!("broadcast({}), dimensions={}", x.name, braces((0..dims.len()).filter(|&it| it != axis)));
        self.add(&dims, operation, |at| x.at(&replaced(at, axis, &[])))
    }

    fn step(&mut self) {
        let back = self.below(self.arrays.len().min(4));
        let x = self.arrays[self.arrays.len() - 1 - back].clone();
        let (name, dims, rank, is_small) = (&x.name, &x.dims, x.dims.len(), x.data.len() < 600);
        if rank == 0 {
            let size = 1 + self.below(40);
            self.broadcast(&x, 0, size);
            return;
        }
        let axis = self.below(rank);
        let size = dims[axis];
        let on_axis = |own: String, other: &dyn Fn(usize) -> String| {
            (0..rank).map(|it| if it == axis { own.clone() } else { other(it) }).collect::<Vec<_>>()
        };
        match self.below(14) {
            0 => self.reduce(&x, axis),
            // Back along the axis that it came from, or along another.
            1..=3 => {
                let (total, to) = (self.reduce(&x, axis), if self.below(3) == 0 { self.below(rank) } else { axis });
                let wide = self.broadcast(&total, to, size);
                let other = self.like(&wide.dims);
                self.mix(&other, &wide)
            }
            4 => {
                let order: Vec<usize> = (0..rank).map(|it| (it + axis) % rank).collect();
                let operation = format!("transpose({name}), dimensions={}", braces(order.clone()));
                let turned: Vec<usize> = order.iter().map(|&it| dims[it]).collect();
                self.add(&turned, operation, |at| x.at(&[&at[rank - axis..], &at[..rank - axis]].concat()))
            }
            5 => {
                let count = x.data.len();
                let rows = (1..=1 + self.below(40)).rfind(|&rows| count.is_multiple_of(rows)).unwrap();
                self.add(&[rows, count / rows], format!("reshape({name})"), |at| x.data[at[0] * (count / rows) + at[1]])
            }
            6 => self.add(dims, format!("reverse({name}), dimensions={{{axis}}}"), |at| {
                x.with(at, axis, size - 1 - at[axis])
            }),
            7 => {
                let (start, stride) = (self.below(size.min(3)), 1 + self.below(2));
                let ranges = on_axis(format!("[{start}:{size}:{stride}]"), &|it| format!("[0:{}]", dims[it])).join(",");
                let dims = replaced(dims, axis, &[(size - start).div_ceil(stride)]);
                self.add(&dims, format!("slice({name}), slice={{{ranges}}}"), |at| {
                    x.with(at, axis, start + at[axis] * stride)
                })
            }
            8 if is_small => {
                let (low, period) = (self.below(3), 1 + self.below(2));
                let padding = on_axis(format!("{low}_1_{}", period - 1), &|_| "0_0".to_owned()).join("x");
                let source = |at: usize| at.checked_sub(low).filter(|at| at % period == 0 && at / period < size);
                let dims = replaced(dims, axis, &[low + (size - 1) * period + 2]);
                self.add(&dims, format!("pad({name}, zero), padding={padding}"), |at| {
                    source(at[axis]).map_or(0, |it| x.with(at, axis, it / period))
                })
            }
            9 if is_small => {
                let y = self.like(dims);
                let operation = format!("concatenate({name}, {}), dimensions={{{axis}}}", y.name);
                self.add(&replaced(dims, axis, &[2 * size]), operation, |at| {
                    [&x, &y][at[axis] / size].with(at, axis, at[axis] % size)
                })
            }
            10 if size <= 70 && x.data.len() / size <= 70 => {
                let columns = 1 + self.below(20);
                let y = self.like(&[size, columns]);
                let operation =
                    format!("dot({name}, {}), lhs_contracting_dims={{{axis}}}, rhs_contracting_dims={{0}}", y.name);
                let term = |at: &[usize], k| {
                    x.at(&[&at[..axis], &[k], &at[axis..rank - 1]].concat()).wrapping_mul(y.at(&[k, at[rank - 1]]))
                };
                self.add(&[replaced(dims, axis, &[]), vec![columns]].concat(), operation, |at| {
                    (0..size).map(|k| term(at, k)).fold(0, i32::wrapping_add)
                })
            }
            _ => {
                let y = self.like(dims);
                self.mix(&x, &y)
            }
        };
    }
}

#[test]
fn fused_kernels_compute_what_the_operations_do() {
    let count = std::env::var("TENSOR_GRAPHS").map_or(60, |count| count.parse().unwrap());
    for seed in 0..count {
        let rng = Rng::with_seed(seed);
        let mut graph = Generator { rng, text: String::new(), arrays: Vec::new(), parameters: Vec::new() };
        let shapes: [&[usize]; 8] =
            [&[9, 9], &[3, 270], &[40, 40], &[4, 4, 4], &[2, 37, 5], &[70, 1, 3], &[12], &[10, 24]];
        let shape = shapes[graph.below(shapes.len())];
        graph.parameter(shape);
        (0..4 + graph.below(12)).for_each(|_| graph.step());
        let chosen = [graph.below(graph.arrays.len()), graph.arrays.len() - 2, graph.arrays.len() - 1];
        let results = chosen.map(|index| &graph.arrays[index]);
        let [shapes, names] = [results.map(|it| format!("s32{:?}", it.dims)), results.map(|it| it.name.clone())];
        let text = format!(
            "{SUM} e {{\nzero = s32[] constant(0)\n{}all = ({}) tuple({}) }}",
            graph.text,
            shapes.join(", "),
            names.join(", ")
        );
        let on = ["32", "64", "gfx900", "sm_90"][seed as usize % 4];
        assert!(
            run_on(on, &read(&text), &graph.parameters) == results.map(|it| it.data.clone()),
            "seed {seed} on {on}:\n{text}"
        );
    }
}
