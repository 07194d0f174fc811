//! Finds out whether a driver cuts long loops short on purpose, as some that run on the CPU do.

use interp::Oracle;
use process::Limits;
use vulkan::{Outcome, Runner};

use crate::target::known_shader::counter;

/// A driver that stops sooner than this has a bug, not a guard against endless loops.
pub(super) const LEAST: u64 = 10_000;
const TRIED: u32 = 2_000_000;
/// Such a driver counts the turns of all loops together, for a batch of up to this many invocations.
const BATCH: u64 = 16;

/// The most turns that a driver may count for this run.
pub(super) fn turns_counted(oracle: &Oracle) -> u64 {
    BATCH * oracle.run().most_loop_turns
}

/// The turns after which the driver leaves a loop, if it does.
pub(super) fn measure(runner: &mut Runner, limits: &Limits) -> Option<u64> {
    let Outcome::Finished(outputs) = runner.run(&counter(TRIED), limits).ok()? else { return None };
    let count = u64::from(*outputs.words.values().next()?.get(1)?);
    (LEAST..TRIED.into()).contains(&count).then_some(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counter_counts() {
        let oracle = Oracle::new(counter(1000), 100_000).unwrap();
        assert_eq!(oracle.results().outputs.words.values().next().unwrap()[1], 1000);
        assert_eq!(turns_counted(&oracle), BATCH * 999);
    }
}
