//! The cases in `files/`. Each is a program in which `-` marks the lines that a pass removes and `+` those that it
//! adds. A line that starts with `==` gives the name of the next case, and its target in brackets if that matters.

use wavesmith_isa::liveness::Liveness;
use wavesmith_isa::{Program, Target};
use wavesmith_sched::Scheduler;

fn check(file: &str, pass: fn(&mut Scheduler, &mut Program, &Target)) {
    let mut scheduler = Scheduler::default();
    let mut failures = String::new();
    for case in file.split("== ").skip(1) {
        let (name, body) = case.split_once('\n').expect("a case has a body");
        let target = name.split(['[', ']']).nth(1).map_or(Target::GFX900, |id| id.parse().expect("a target"));
        let side = |kept: char, dropped: char| {
            let lines = body.lines().filter(|line| !line.starts_with(dropped));
            let text: String = lines.flat_map(|line| [line.trim_start_matches(kept), "\n"]).collect();
            Program::parse(&text, &target).unwrap_or_else(|error| panic!("{name}: {error}"))
        };
        let (mut program, expected) = (side('-', '+'), side('+', '-'));
        pass(&mut scheduler, &mut program, &target);
        if program.display(&target).to_string() != expected.display(&target).to_string() {
            failures += &format!("== {name}\n{}\n", program.display(&target));
        }
    }
    assert!(failures.is_empty(), "these cases gave other programs:\n{failures}");
}

#[test]
fn schedule() {
    check(include_str!("files/schedule.txt"), |scheduler, program, target| {
        let liveness = Liveness::of(program);
        scheduler.schedule(program, &liveness, target);
    });
}

#[test]
fn insert_waits() {
    check(include_str!("files/waits.txt"), Scheduler::insert_waits);
}

#[test]
fn resolve_hazards() {
    check(include_str!("files/hazards.txt"), Scheduler::resolve_hazards);
}
