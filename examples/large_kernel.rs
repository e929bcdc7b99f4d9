//! Prints one of the benchmarks' modules: `large_kernel straight|branchy|crowded|many INSTRUCTIONS`.

#[path = "../benches/stages/kernels.rs"]
mod kernels;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [shape, size] = arguments.as_slice() else { return Err("give a shape and a size".into()) };
    let (_, make) = kernels::SHAPES.iter().find(|(name, _)| name == shape).ok_or("there is no such shape")?;
    print!("{}", make(size.parse()?));
    Ok(())
}
