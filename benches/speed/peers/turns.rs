//! What each harness adds to a whole `codex exec` turn of ten commands and ten edits.

use std::time::Instant;

use super::set_up::Contender;
use crate::measure::print_millis;
use crate::support::{User, patch, say, shell};

const ROUNDS: usize = 105;
/// A peer's turn is long and its share stands far above the noise, so it takes part in fewer rounds.
const PEERS_EVERY: usize = 15;

/// The first contender is the baseline. Each sample is a turn less that round's bare turn.
pub fn run(contenders: &[Contender; 5]) {
    for Contender { name, user } in contenders {
        script(user);
        let turn = user.app_server().turn("Add the modules").ok();
        println!("  {:<62}{:>10} hook runs", format!("One turn: {name}"), turn.hooks.len());
    }
    let mut samples: [Vec<[f64; 2]>; 5] = Default::default();
    for round in 0..ROUNDS {
        let mut order: Vec<_> = (0..if round % PEERS_EVERY == 0 { contenders.len() } else { 2 }).collect();
        let shift = round % order.len();
        order.rotate_left(shift);
        let mut taken: Vec<_> = order.into_iter().map(|index| (index, turn(&contenders[index].user))).collect();
        taken.sort_by_key(|(index, _)| *index);
        let (_, bare) = taken[0];
        for (index, [wall, cpu]) in taken {
            samples[index].push(if index == 0 { bare } else { [wall - bare[0], cpu - bare[1]] });
        }
    }
    for (column, measure) in ["Time", "CPU time"].into_iter().enumerate() {
        for (index, Contender { name, .. }) in contenders.iter().enumerate() {
            let row = format!("{measure} {} {name}", if index == 0 { "of the turn:" } else { "added by" });
            print_millis(&row, samples[index].iter().map(|sample| sample[column]).collect());
        }
    }
    let [low, high] = where_the_median_lies(samples[1].iter().map(|[wall, _]| *wall).collect());
    println!("  The median time added by omo lies between {low:.0} and {high:.0}, with 95% confidence");
}

/// By rank: the count of samples below the true median has a standard deviation of half their number's root.
fn where_the_median_lies(mut samples: Vec<f64>) -> [f64; 2] {
    samples.sort_by(f64::total_cmp);
    let reach = (samples.len() as f64).sqrt().ceil() as usize;
    [samples[samples.len() / 2 - reach], samples[samples.len() / 2 + reach]]
}

fn script(user: &User) {
    user.sh("rm -rf src").ok();
    let steps = (0..10).flat_map(|number| {
        let module = format!("+// Prices are in cents.\n+export const price{number} = (count) => count * 250;");
        [shell("ls"), patch(format!("*** Begin Patch\n*** Add File: src/m{number}.js\n{module}\n*** End Patch"))]
    });
    user.model.script(steps.chain([say("Done.")]));
}

/// Its wall and CPU milliseconds.
fn turn(user: &User) -> [f64; 2] {
    script(user);
    let (started, busy_before) = (Instant::now(), busy_millis());
    super::exec(user, "Add the modules");
    let taken = [started.elapsed().as_secs_f64() * 1000.0, busy_millis() - busy_before];
    assert!(user.project.join("src/m9.js").exists());
    taken
}

/// Of the whole machine, so that servers and daemons count too. Only Linux tells it, in hundredths of a second.
fn busy_millis() -> f64 {
    let stat = fs_err::read_to_string("/proc/stat").unwrap_or_default();
    stat.split_whitespace().skip(1).take(3).map(|ticks| ticks.parse::<f64>().unwrap() * 10.0).sum()
}
