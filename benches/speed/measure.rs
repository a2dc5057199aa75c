//! Timing, and one row of the table.

use std::time::{Duration, Instant};

/// Something to time, and its name in the table.
pub type Case<'a> = (&'a str, &'a mut dyn FnMut());

pub fn time(name: &str, runs: usize, mut work: impl FnMut()) {
    compare(runs, &mut [(name, &mut work)]);
}

/// Runs the cases in turn, in rotating order, so that drift on the machine falls on all of them alike.
pub fn compare(runs: usize, cases: &mut [Case]) {
    let mut samples = vec![Vec::new(); cases.len()];
    cases.iter_mut().for_each(|(_, warm_up)| warm_up());
    for round in 0..runs {
        for turn in 0..cases.len() {
            let index = (round + turn) % cases.len();
            let started = Instant::now();
            cases[index].1();
            samples[index].push(started.elapsed());
        }
    }
    cases.iter().zip(samples).for_each(|((name, _), samples)| print_row(name, samples));
}

pub fn print_row(name: &str, samples: Vec<Duration>) {
    print_millis(name, samples.iter().map(|sample| sample.as_secs_f64() * 1000.0).collect());
}

pub fn print_millis(name: &str, mut samples: Vec<f64>) {
    samples.sort_by(f64::total_cmp);
    let at = |percent: usize| samples[((samples.len() - 1) * percent + 50) / 100];
    println!("  {name:<62}{:>10.2}{:>10.2}{:>10.2}{:>6}", at(50), at(10), at(90), samples.len());
}
