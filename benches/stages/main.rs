//! The time of each stage, and of the whole, on small and large kernels.

mod kernels;

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, criterion_group, criterion_main};
use wavesmith::isa::liveness::Liveness;
use wavesmith::isa::{Program, Target};
use wavesmith::{Context, Options, import, ir};
use wavesmith_isel::amd::{DataTable, Request, Selector};
use wavesmith_regalloc::Allocator;
use wavesmith_sched::Scheduler;

type Group<'a> = BenchmarkGroup<'a, WallTime>;

/// Times a stage that changes its input, then gives the input after that stage.
fn stage<T: Clone>(group: &mut Group, name: &str, mut input: T, mut run: impl FnMut(&mut T)) -> T {
    group.bench_function(name, |bencher| bencher.iter_batched_ref(|| input.clone(), &mut run, BatchSize::LargeInput));
    run(&mut input);
    input
}

fn bench_kernel(criterion: &mut Criterion, name: &str, source: &str, read: fn(&str) -> ir::Module) {
    let (options, mut context) = (Options::default(), Context::default());
    let mut group = criterion.benchmark_group(name);
    group.bench_function("whole", |bencher| {
        bencher.iter(|| context.compile(read(source), &options).unwrap().object().unwrap());
    });
    group.bench_function("read", |bencher| bencher.iter(|| read(source)));
    let module = read(source);
    group.bench_function("verify", |bencher| bencher.iter(|| ir::verify(&module).unwrap()));
    let module = stage(&mut group, "verify and optimize", module, |module| {
        *module = context.optimize(std::mem::take(module), &options).unwrap().0;
    });
    bench_back_end(&mut group, &module, &options);
    let options = Options { target: "sm_90".parse().unwrap(), ..options };
    group.bench_function("whole, to PTX", |bencher| {
        bencher.iter(|| context.compile(read(source), &options).unwrap().assembly().unwrap());
    });
    group.finish();
}

fn bench_back_end(group: &mut Group, module: &ir::Module, options: &Options) {
    let (target, version) = (&Target::GFX900, options.code_object_version);
    let request = Request { globals: &module.globals, target, version, wants_scratch: true };
    let (mut selector, mut scheduler, mut allocator) =
        (Selector::default(), Scheduler::default(), Allocator::default());
    let (_, program) =
        stage(group, "select", (module.functions[0].clone(), Program::default()), |(kernel, program)| {
            *program = selector.select(kernel, &mut DataTable::default(), request).unwrap();
        });
    let mut liveness = Liveness::default();
    let program = stage(group, "liveness", program, |program| liveness.compute(program));
    let program = stage(group, "schedule", program, |program| scheduler.schedule(program, &liveness, target));
    let program =
        stage(group, "allocate", program, |program| allocator.allocate(program, &liveness, target, false).unwrap());
    let program = stage(group, "waits", program, |program| scheduler.insert_waits(program, target));
    let program = stage(group, "hazards", program, |program| scheduler.resolve_hazards(program, target));
    stage(group, "emit", [program], |programs| {
        wavesmith_emit::relax_branches(&mut programs[0], target);
        std::hint::black_box(wavesmith_emit::code_object(programs, &[], target, version).unwrap());
    });
}

fn stages(criterion: &mut Criterion) {
    let read_ir = |source: &str| ir::text::parse(source).unwrap();
    let read_llvm = |source: &str| import::llvm::read(source).unwrap();
    bench_kernel(criterion, "saxpy", include_str!("../../kernel.ir"), read_ir);
    bench_kernel(criterion, "matrix product", include_str!("../../examples/matrix_product.ir"), read_ir);
    for (shape, make) in kernels::SHAPES {
        for size in [1_000, 100_000] {
            bench_kernel(criterion, &format!("{shape} {size}"), &make(size), read_llvm);
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(std::time::Duration::from_millis(200))
        .measurement_time(std::time::Duration::from_secs(1));
    targets = stages
}
criterion_main!(benches);
