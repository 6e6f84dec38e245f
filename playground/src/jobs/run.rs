//! Carries a job out, in slices.

use policy_core::{Policy, Span};
use policy_sim::Scenario;
use policy_sim::check::{Options, Search};
use policy_sim::storm::{Setup, SetupError, Storm};

use crate::{Checked, Job, Trial, Update};

/// A browser's worker has far less memory than the command.
pub const MAX_STATES: usize = 3_000_000;
const STATES_PER_SLICE: usize = 2_000;
const EVENTS_PER_SLICE: usize = 20_000;

/// Returns the last update. `progress` can ask for one after each slice.
pub fn run(job: &Job, progress: &mut dyn FnMut(&dyn Fn() -> Update)) -> Result<Update, SetupError> {
    let update = match *job {
        Job::Check { ref policy, actual_destination, ignore_settle_time } => {
            let options = Options {
                actual_destination,
                ignore_settle_time,
                max_states: MAX_STATES,
                ..Options::default()
            };
            check(Search::new(policy, options), progress)
        }
        Job::Faults { ref policy } => match Scenario::under_faults(policy) {
            Ok(scenario) => Update { played: Some(scenario.to_toml()), ..Update::default() },
            Err(error) => Update { complaint: Some(error.message), ..Update::default() },
        },
        Job::Storm { ref setup, ref contenders } => storms(setup, contenders, progress)?,
    };
    Ok(Update { share: 1.0, is_last: true, ..update })
}

fn check(mut search: Search, progress: &mut dyn FnMut(&dyn Fn() -> Update)) -> Update {
    while !search.advance(STATES_PER_SLICE) {
        let ((done, worlds), states) = (search.worlds(), search.states() as u64);
        progress(&|| Update { share: done as f64 / worlds as f64, states, ..Update::default() });
    }
    let report = search.report();
    let checked = Checked {
        properties: report.properties.iter().map(|each| (each.property, each.holds)).collect(),
        assumptions: report.assumptions,
        counterexample: report.counterexample.map(|scenario| scenario.to_toml()),
    };
    Update { states: report.states as u64, checked: Some(checked), ..Update::default() }
}

fn storms(
    setup: &Setup,
    contenders: &[(String, Policy)],
    progress: &mut dyn FnMut(&dyn Fn() -> Update),
) -> Result<Update, SetupError> {
    let mut trials = Vec::new();
    for (name, policy) in contenders {
        let mut storm = Storm::new(policy, setup.clone())?;
        while !storm.advance(EVENTS_PER_SLICE) {
            progress(&|| Update {
                share: (trials.len() as f64 + storm.progress()) / contenders.len() as f64,
                trials: trials.iter().cloned().chain([trial(name, &storm, setup)]).collect(),
                ..Update::default()
            });
        }
        trials.push(trial(name, &storm, setup));
    }
    Ok(Update { trials, ..Update::default() })
}

fn trial(name: &str, storm: &Storm, setup: &Setup) -> Trial {
    let report = storm.report();
    let windows = report.windows.iter().map(|window| {
        let duplicates = window.counts.duplicates as f64 * 1_000.0 / window.length.as_millis_f64();
        [window.goodput(), window.load(), duplicates]
    });
    let all = report.totals;
    Trial {
        name: name.to_owned(),
        premises: storm.premises().to_string(),
        windows: windows.collect(),
        totals: [
            all.operations,
            all.attempts,
            all.succeeded,
            all.failed,
            all.indeterminate,
            all.duplicates,
        ],
        late_duplicates: all.duplicates - report.during(Span::ZERO..Span::MAX).duplicates,
        ending: report.ending(setup),
    }
}
