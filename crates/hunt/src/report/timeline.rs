//! The chart of findings over time. Positions are percentages of the plot, from its top left corner.

use serde::Serialize;

use crate::Finding;

const MOST_TICKS: f64 = 6.0;

#[derive(Serialize)]
pub(super) struct Timeline {
    /// One for each finding, in the same order.
    points: Vec<[f64; 2]>,
    times: Vec<Tick>,
    counts: Vec<Tick>,
}

#[derive(Serialize)]
struct Tick {
    at: f64,
    value: f64,
}

impl Timeline {
    /// The findings are in order of time.
    pub fn new(findings: &[&Finding], seconds: f64) -> Timeline {
        let times = findings.iter().map(|finding| finding.found_after_seconds.max(0.0));
        let (end, most) = (times.clone().fold(seconds.max(1.0), f64::max), findings.len().max(1) as f64);
        let percent = |share: f64| (10_000.0 * share).round() / 100.0;
        let (x, y) = (|time: f64| percent(time / end), |count: f64| percent(1.0 - count / most));
        let clock = [1.0, 2.0, 5.0, 10.0, 30.0].into_iter().chain([1.0, 2.0, 5.0, 10.0, 30.0].map(|step| 60.0 * step));
        Timeline {
            points: times.zip(1..).map(|(time, count)| [x(time), y(count.into())]).collect(),
            times: ticks(end, clock.chain(round_numbers().map(|hours| 3600.0 * hours)), x),
            counts: ticks(most, round_numbers(), y),
        }
    }
}

fn round_numbers() -> impl Iterator<Item = f64> {
    (0..12).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)))
}

fn ticks(end: f64, mut steps: impl Iterator<Item = f64>, position: impl Fn(f64) -> f64) -> Vec<Tick> {
    let step = steps.find(|step| end / step <= MOST_TICKS).unwrap_or(end);
    let values = (0..=(end / step) as u32).map(|tick| f64::from(tick) * step);
    values.map(|value| Tick { at: position(value), value }).collect()
}
