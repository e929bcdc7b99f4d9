//! Each example gives the bits of a plain Rust reference, in the interpreter and in the emulators at -O0 and -O2.

use wavesmith::exec::{Argument, Launch, Noise, amd, interp, ptx};
use wavesmith::ir::text;
use wavesmith::{Context, OptLevel, Options, Target};

fn floats(count: usize, seed: u64) -> Vec<f32> {
    let mut noise = Noise::new(seed);
    (0..count).map(|_| noise.word() as i32 as f32 / 1e8).collect()
}

fn buffer(values: &[f32]) -> Argument {
    Argument::Buffer(values.iter().flat_map(|value| value.to_le_bytes()).collect())
}

fn count(number: usize) -> Argument {
    Argument::Bytes((number as u32).to_le_bytes().into())
}

/// Argument number `output` must end up as `expected`, and the others as they were.
fn assert_gives(source: &str, kernel: &str, launch: Launch, arguments: &[Argument], output: usize, expected: Argument) {
    let module = text::parse(source).unwrap();
    let mut wanted = arguments.to_vec();
    assert_ne!(std::mem::replace(&mut wanted[output], expected), wanted[output]);

    for wave_size in [32, 64] {
        let mut found = arguments.to_vec();
        let report = interp::run(&module, Some(kernel), &Launch { wave_size, ..launch }, &mut found).unwrap();
        assert!(found == wanted, "the interpreter gives other values with waves of {wave_size}");
        assert!(report.doubts[output].iter().all(|doubt| doubt.settled_bits() == 0xff));
    }
    for target in ["gfx900", "sm_50", "sm_90"].map(|name| name.parse().unwrap()) {
        for opt_level in [OptLevel::O0, OptLevel::O2] {
            let options = Options { target, opt_level, check: true, ..Options::default() };
            let compiled = Context::default().compile(module.clone(), &options).unwrap();
            let mut found = arguments.to_vec();
            match target {
                Target::Amd(_) => _ = amd::run(&compiled.object().unwrap(), Some(kernel), &launch, &mut found).unwrap(),
                Target::Nvidia(_) => {
                    ptx::run(&compiled.assembly().unwrap(), Some(kernel), &launch, &mut found).unwrap()
                }
            }
            assert!(found == wanted, "{target} gives other values at {opt_level:?}");
        }
    }
}

#[test]
fn saxpy() {
    let (a, x, y, n) = (2.5f32, floats(1024, 1), floats(1024, 2), 1000);
    let expected: Vec<_> = (0..1024).map(|i| if i < n { a.mul_add(x[i], y[i]) } else { y[i] }).collect();
    let arguments = [Argument::Bytes(a.to_le_bytes().into()), buffer(&x), buffer(&y), count(n)];
    assert_gives(include_str!("../kernel.ir"), "saxpy", Launch::linear(8, 128), &arguments, 2, buffer(&expected));
}

#[test]
fn reduce() {
    // Whole numbers add up exactly in any order.
    let values: Vec<_> = floats(700, 3).iter().map(|value| value.round()).collect();
    let expected: Vec<f32> = values.chunks(256).map(|run| run.iter().sum()).collect();
    let arguments = [buffer(&values), buffer(&[0.0; 3]), count(values.len())];
    let source = include_str!("../examples/reduce.ir");
    assert_gives(source, "reduce", Launch::linear(3, 256), &arguments, 1, buffer(&expected));
}

#[test]
fn bitonic_sort() {
    let ints = |keys: &[i32]| Argument::Buffer(keys.iter().flat_map(|key| key.to_le_bytes()).collect());
    let keys: Vec<_> = floats(512, 4).iter().map(|value| (value * 10.0) as i32).collect();
    let mut sorted = keys.clone();
    sorted.chunks_mut(256).for_each(<[i32]>::sort);
    let source = include_str!("../examples/bitonic_sort.ir");
    assert_gives(source, "bitonic_sort", Launch::linear(2, 128), &[ints(&keys)], 0, ints(&sorted));
}

fn assert_convolves(kernel: &str, size: usize, last_arguments: &[Argument]) {
    let (width, height, channels) = (19, 11, 3);
    let (image, filters) = (floats(channels * height * width, 5), floats(channels * size * size, 6));
    let convolve = |at: usize| {
        let (channel, y, x) = (at / (width * height), at / width % height, at % width);
        (0..size * size).fold(0.0, |sum, tap| {
            let (v, u) = ((y + tap / size).wrapping_sub(size / 2), (x + tap % size).wrapping_sub(size / 2));
            let pixel = if v < height && u < width { image[(channel * height + v) * width + u] } else { 0.0 };
            pixel.mul_add(filters[channel * size * size + tap], sum)
        })
    };
    let expected: Vec<_> = (0..image.len()).map(convolve).collect();
    let arguments = [buffer(&image), buffer(&filters), buffer(&vec![0.0; image.len()]), count(width), count(height)];
    let launch = Launch { grid: [2, 2, 3], block: [16, 8, 1], dimensions: 3, ..Launch::default() };
    let source = include_str!("../examples/depthwise_convolution.ir");
    assert_gives(source, kernel, launch, &[&arguments, last_arguments].concat(), 2, buffer(&expected));
}

#[test]
fn convolution_of_fixed_size() {
    assert_convolves("convolve_3x3", 3, &[]);
}

#[test]
fn convolution_of_run_time_size() {
    for size in [1, 3, 5] {
        assert_convolves("convolve_any_size", size, &[count(size)]);
    }
}

#[test]
fn top_k() {
    for n in [5, 40] {
        let (rows, source) = (70, include_str!("../examples/top_k.ir"));
        let scores = floats(rows * n, 7);
        let best_of = |row: &[f32]| {
            let mut row = row.to_vec();
            row.sort_by(|a, b| b.total_cmp(a));
            row.resize(8, f32::NEG_INFINITY);
            row
        };
        let expected: Vec<_> = scores.chunks(n).flat_map(best_of).collect();
        let arguments = [buffer(&scores), buffer(&vec![0.0; rows * 8]), count(rows), count(n)];
        assert_gives(source, "top_k", Launch::linear(2, 64), &arguments, 1, buffer(&expected));
    }
}

#[test]
fn matrix_product() {
    let (m, n, k) = (20, 35, 37);
    let (a, b) = (floats(m * k, 8), floats(k * n, 9));
    let element = |at: usize| (0..k).fold(0.0, |sum, i| a[at / n * k + i].mul_add(b[i * n + at % n], sum));
    let expected: Vec<_> = (0..m * n).map(element).collect();
    let arguments = [buffer(&a), buffer(&b), buffer(&vec![0.0; m * n]), count(m), count(n), count(k)];
    let launch = Launch { grid: [3, 2, 1], block: [16, 16, 1], dimensions: 2, ..Launch::default() };
    let source = include_str!("../examples/matrix_product.ir");
    assert_gives(source, "matrix_product", launch, &arguments, 2, buffer(&expected));
}

#[test]
fn transpose() {
    let (rows, columns) = (37, 70);
    let from = floats(rows * columns, 10);
    let expected: Vec<_> = (0..from.len()).map(|at| from[at % rows * columns + at / rows]).collect();
    let arguments = [buffer(&from), buffer(&vec![0.0; from.len()]), count(rows), count(columns)];
    let launch = Launch { grid: [3, 2, 1], block: [32, 8, 1], dimensions: 2, ..Launch::default() };
    assert_gives(include_str!("../examples/transpose.ir"), "transpose", launch, &arguments, 1, buffer(&expected));
}
