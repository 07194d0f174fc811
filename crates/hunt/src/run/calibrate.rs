//! Runs a shader on a target unchanged, before it gets any variant: in which modes it passes, and how long it takes.

use std::sync::Arc;
use std::time::Duration;

use ir::TargetEnv;

use super::Hunt;
use super::scheduler::{Standing, Usable};
use super::turn::Attempt;
use crate::case::Timeouts;
use crate::harness::Harness;
use crate::shared_target::Control;
use crate::source::{Original, Picked};
use crate::triage::Disposition;
use crate::verdict::Verdict;
use crate::{FailureKind, Result};

/// How many slow shaders are put off in the hope that a quicker one gives a time to judge them against.
const MOST_PUT_OFF: usize = 3;
/// How often a shader is tried whose failures do not repeat.
const TRIES: usize = 3;

enum Calibration {
    Passed(Duration),
    /// With the reason.
    LeftOut(String),
    PutOff,
}

/// `None` leaves it for another turn.
pub(super) fn standing(hunt: &Hunt, harness: &mut Harness, lane: usize, shader: &Picked) -> Result<Option<Standing>> {
    let epoch = harness.shared.state().epoch;
    let mut state = hunt.scheduler.lane(lane);
    if std::mem::replace(&mut state.epoch, epoch) != epoch {
        state.standings.retain(|_, standing| !matches!(standing, Standing::Usable(..)));
    }
    let key = (shader.source, shader.member);
    if let Some(known) = state.standings.get(&key) {
        return Ok(Some(known.clone()));
    }
    state.standings.insert(key, Standing::Pending);
    drop(state);
    let found = calibrate(hunt, harness, lane, shader)?;
    let mut state = hunt.scheduler.lane(lane);
    let Some((standing, why)) = found else {
        state.standings.remove(&key);
        return Ok(None);
    };
    state.standings.insert(key, standing.clone());
    let is_left_out = |member| matches!(state.standings.get(&(shader.source, member)), Some(Standing::LeftOut));
    state.left_out += usize::from((0..shader.members).all(is_left_out));
    hunt.triage.ledger().tally(&harness.shared.name).leave_out(shader.name.clone(), why);
    Ok(Some(standing))
}

/// Also why it is left out of any mode.
fn calibrate(
    hunt: &Hunt,
    harness: &mut Harness,
    lane: usize,
    shader: &Picked,
) -> Result<Option<(Standing, Option<String>)>> {
    if shader.sets.as_ref().is_ok_and(Vec::is_empty) {
        return Ok(Some((Standing::LeftOut, None)));
    }
    let target = harness.shared.target();
    let (sets, env) = match shader.sets.as_ref().map(|sets| (sets, sets[0].env_on(&target, &hunt.plan.validity))) {
        Ok((sets, Ok(Ok(env)))) => (sets, env),
        Ok((_, Ok(Err(why)))) => return Ok(Some((Standing::LeftOut, Some(why)))),
        Ok((_, Err(error))) => return Err(error),
        Err(why) => return Ok(Some((Standing::LeftOut, Some(why.clone())))),
    };
    let (mut usable, mut reasons) = (Vec::new(), Vec::<(String, Vec<String>)>::new());
    let numbered = Vec::from_iter(sets.iter().enumerate());
    for mode in target.modes() {
        let (mut usual, mut passed, mut refusal) = (Duration::ZERO, Vec::new(), None);
        'settings: for setting in numbered.chunk_by(|(_, a), (_, b)| a.setting == b.setting) {
            for (_, original) in setting {
                match try_unchanged(hunt, harness, lane, original, &mode, env)? {
                    Calibration::Passed(time) => usual = usual.max(if original.takes_variants { time } else { usual }),
                    Calibration::PutOff => return Ok(None),
                    Calibration::LeftOut(why) => {
                        refusal = refusal.or((original.setting == 0).then_some(why));
                        continue 'settings;
                    }
                }
            }
            passed.extend(setting.iter().filter(|(_, it)| it.takes_variants).map(|(set, _)| *set));
        }
        if let Some(why) = refusal {
            match reasons.iter_mut().find(|(other, _)| *other == why) {
                Some((_, modes)) => modes.push(mode.join(" ")),
                None => reasons.push((why, vec![mode.join(" ")])),
            }
        }
        usable.extend((!passed.is_empty()).then_some(Usable { mode, usual, sets: passed }));
    }
    // What people ship goes through one pass as it is, far more often than a variant would put it there.
    let is_due =
        hunt.plan.originals.is_users(shader.source) && usable.iter().any(|it| it.mode.is_empty() && it.sets[0] == 0);
    for pass in target.passes.single.iter().filter(|_| is_due) {
        if let Calibration::PutOff = try_unchanged(hunt, harness, lane, &sets[0], std::slice::from_ref(pass), env)? {
            return Ok(None);
        }
    }
    let is_in_all = usable.is_empty() && reasons.len() == 1;
    let reason = |(why, modes): (String, Vec<String>)| match modes.join(", ") {
        modes if is_in_all || modes.is_empty() => why,
        modes => format!("with {modes}, {why}"),
    };
    let why = Some(Vec::from_iter(reasons.into_iter().map(reason)).join("; ")).filter(|why| !why.is_empty());
    Ok(Some((if usable.is_empty() { Standing::LeftOut } else { Standing::Usable(env, usable) }, why)))
}

fn try_unchanged(
    hunt: &Hunt,
    harness: &mut Harness,
    lane: usize,
    original: &Arc<Original>,
    options: &[String],
    env: TargetEnv,
) -> Result<Calibration> {
    for _ in 0..TRIES {
        let (target, slowest) = (harness.shared.target(), hunt.scheduler.lane(lane).slowest);
        let mut timeouts = Timeouts::new(&target, slowest.unwrap_or_default());
        if slowest.is_none() {
            timeouts.confirming = target.time_limit();
        }
        let attempt = Attempt { target, original, options: options.into(), env, timeouts };
        let time = match harness.run(attempt.trial(), &original.words)? {
            Verdict::Cancelled => return Ok(Calibration::PutOff),
            Verdict::Passed(pass) => pass.time,
            Verdict::Unsupported(why) => return Ok(Calibration::LeftOut(format!("it is not supported: {why}"))),
            Verdict::Failed(failure) => {
                let may_wait =
                    failure.kind() == FailureKind::Hang && slowest.is_none() && hunt.plan.originals.count() > 1;
                if may_wait && hunt.scheduler.lane(lane).put_off < MOST_PUT_OFF {
                    hunt.scheduler.lane(lane).put_off += 1;
                    return Ok(Calibration::PutOff);
                }
                let why = format!("it fails unchanged: {} {}", failure.kind(), failure.symptom);
                match hunt.triage.take_original(harness, attempt.case(Vec::new(), original.words.clone(), *failure))? {
                    Disposition::Passed(pass) => pass.time,
                    Disposition::Unconfirmed => continue,
                    _ => return Ok(Calibration::LeftOut(why.trim_end().into())),
                }
            }
        };
        let mut state = hunt.scheduler.lane(lane);
        state.slowest = state.slowest.max(Some(time));
        let timeouts = Timeouts::new(&attempt.target, time);
        harness.shared.note_pass(Control { original: original.clone(), options: attempt.options, env, timeouts });
        return Ok(Calibration::Passed(time));
    }
    Ok(if harness.is_cancelled() {
        Calibration::PutOff
    } else {
        Calibration::LeftOut("it fails unchanged, but that could not be confirmed".into())
    })
}
