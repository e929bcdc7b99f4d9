//! Runs jobs on several threads, and hands over their results in order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

/// Each thread keeps one `State` for all its jobs. With one thread, no other is started.
pub fn in_order<Job: Sync, State: Default, Outcome: Send>(
    jobs: &[Job],
    threads: usize,
    work: impl Fn(&mut State, &Job) -> Outcome + Sync,
    mut finish: impl FnMut(Outcome),
) {
    let next_job = AtomicUsize::new(0);
    let drain = |deliver: &mut dyn FnMut(usize, Outcome)| {
        let mut state = State::default();
        let indices = std::iter::repeat_with(|| next_job.fetch_add(1, Ordering::Relaxed));
        indices
            .take_while(|&index| index < jobs.len())
            .for_each(|index| deliver(index, work(&mut state, &jobs[index])));
    };
    let (mut early, mut finished) = (BTreeMap::new(), 0);
    let mut accept = |(index, outcome)| {
        early.insert(index, outcome);
        while let Some(outcome) = early.remove(&finished) {
            finish(outcome);
            finished += 1;
        }
    };
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for _ in 1..threads.min(jobs.len()) {
            let (sender, drain) = (sender.clone(), &drain);
            // If the system has no more threads to give, those that run share the work.
            let _ = thread::Builder::new()
                .spawn_scoped(scope, move || drain(&mut |index, outcome| _ = sender.send((index, outcome))));
        }
        drop(sender);
        drain(&mut |index, outcome| receiver.try_iter().chain([(index, outcome)]).for_each(&mut accept));
        receiver.into_iter().for_each(accept);
    });
}
