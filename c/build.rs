//! Under the feature `header`, makes the C header from the source.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(feature = "header")]
    {
        let config = cbindgen::Config::from_file("cbindgen.toml")?;
        let header = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate()?;
        header.write_to_file("include/wavesmith.h");
    }
    Ok(())
}
