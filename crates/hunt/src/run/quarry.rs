//! What a hunt has learnt of one target.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use ir::TargetEnv;
use rand::Rng;

use super::isolate::Suspects;
use super::steering::{Account, Steering};
use crate::target::{Options, Target, Tool};

/// A shader, and one of a target's modes.
pub(super) type Pairing = (usize, usize);

pub(super) struct Quarry {
    pub target: Arc<Target>,
    pub modes: Vec<Options>,
    /// Held while a wrong result is shrunk, since until then nothing tells it from the next.
    pub wrong_results: Mutex<()>,
    learnt: Mutex<Learnt>,
}

#[derive(Default)]
pub(super) struct Learnt {
    pub steering: Steering,
    pub suspects: Suspects,
    /// What it has had of the hunt, in seconds.
    pub time: Account,
    standings: HashMap<Pairing, Standing>,
    left_out: usize,
    /// The longest that an unchanged shader took.
    pub slowest: Option<Duration>,
    /// How many shaders were put off for being slow, before there was a time to judge them against.
    pub put_off: usize,
}

/// How a target does on an unchanged shader.
#[derive(Clone, Copy)]
pub(super) enum Standing {
    /// A thread is finding out.
    Pending,
    Usable {
        env: TargetEnv,
        time: Duration,
    },
    LeftOut,
}

/// How long to wait for a target. Only one that outlasts both is said to hang.
#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub first: Duration,
    pub confirming: Duration,
    /// While a hang is shrunk, where every second test runs into the limit.
    pub shrinking: Duration,
}

impl Quarry {
    pub fn new(target: &Target) -> Quarry {
        let (wrong_results, learnt) = Default::default();
        Quarry { modes: target.modes(), target: Arc::new(target.clone()), wrong_results, learnt }
    }

    pub fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.lock().unwrap()
    }

    pub fn draw_options(&self, (_, mode): Pairing, rng: &mut impl Rng) -> Options {
        match &self.target.tool {
            Tool::SpirvOpt { passes, .. } if self.modes[mode].is_empty() => passes.random(rng),
            _ => self.modes[mode].clone(),
        }
    }

    /// `None` asks the caller to find out, and to [`Quarry::settle`] it.
    pub fn standing(&self, pairing: Pairing) -> Option<Standing> {
        let mut learnt = self.learnt();
        let known = learnt.standings.get(&pairing).copied();
        learnt.standings.entry(pairing).or_insert(Standing::Pending);
        known
    }

    /// `None` leaves it for another turn.
    pub fn settle(&self, pairing: Pairing, standing: Option<Standing>) {
        let mut learnt = self.learnt();
        let before = match standing {
            Some(standing) => learnt.standings.insert(pairing, standing),
            None => learnt.standings.remove(&pairing),
        };
        match (standing, before) {
            (Some(Standing::Usable { time, .. }), _) => learnt.slowest = learnt.slowest.max(Some(time)),
            (Some(Standing::LeftOut), None | Some(Standing::Pending)) => learnt.left_out += 1,
            _ => {}
        }
    }

    pub fn is_exhausted(&self, shaders: usize) -> bool {
        self.learnt().left_out == shaders * self.modes.len()
    }

    /// How many shaders are left out in some mode.
    pub fn shaders_left_out(&self) -> u64 {
        let learnt = self.learnt();
        let left_out = learnt.standings.iter().filter(|(_, standing)| matches!(standing, Standing::LeftOut));
        left_out.map(|(&(shader, _), _)| shader).collect::<std::collections::HashSet<_>>().len() as u64
    }

    /// For a module whose original took this long.
    pub fn patience(&self, original: Duration) -> Patience {
        // Outlasting the first limit costs only a second try, so that one is short.
        let first = Duration::from_secs(1) + 20 * original;
        let confirming = self.target.given_time_limit().unwrap_or(self.target.least_time_limit().max(100 * original));
        let shrinking = Duration::from_millis(200) + 4 * original;
        Patience { first: first.min(confirming), confirming, shrinking: shrinking.min(confirming) }
    }
}
