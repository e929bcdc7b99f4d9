//! Each `NAME.mir` in `files` must allocate to `NAME.out`. `WAVESMITH_BLESS=1` rewrites the latter.

use std::fs;
use std::path::Path;

use wavesmith_isa::liveness::Liveness;
use wavesmith_isa::{Program, Target};
use wavesmith_regalloc::Allocator;

#[test]
fn files_allocate_as_expected() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let inputs: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "mir")).collect();
    assert!(!inputs.is_empty());
    for path in inputs {
        let mut program: Program = fs::read_to_string(&path).unwrap().parse().unwrap();
        let liveness = Liveness::of(&program);
        let result = Allocator::default().allocate(&mut program, &liveness, &Target::GFX900, true);
        assert_eq!(result, Ok(()), "{}", path.display());
        let expected = path.with_extension("out");
        if std::env::var_os("WAVESMITH_BLESS").is_some() {
            fs::write(&expected, program.to_string()).unwrap();
        }
        assert_eq!(program.to_string(), fs::read_to_string(expected).unwrap(), "{}", path.display());
    }
}
