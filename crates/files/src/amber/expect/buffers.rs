//! Expectations that compare two buffers of one type and size.

use super::Standing;
use super::held::{Contents, Held};
use crate::amber::layout::Field;
use crate::amber::number::Scalar;
use crate::amber::tokens::quoted;

/// Each field of each element, in both buffers.
fn pairs<'a>(a: &'a Contents, b: &'a Contents, fields: &'a [Field]) -> impl Iterator<Item = (usize, [Held; 2])> {
    let starts = (0..a.view.bytes / a.view.layout.size).map(|element| element * a.view.layout.size);
    let places = starts.flat_map(|start| fields.iter().map(move |field| (start + field.offset, field.scalar)));
    places.map(move |(offset, scalar)| (offset, [a.at(8 * offset, scalar), b.at(8 * offset, scalar)]))
}

fn difference(a: &Contents, b: &Contents, offset: usize, [first, second]: &[Held; 2]) -> String {
    let (ours, theirs) = (quoted(&a.view.name), quoted(&b.view.name));
    format!("at byte {offset}, {ours} has {} and {theirs} has {}", first.describe(), second.describe())
}

pub(super) fn same_bytes(a: &Contents, b: &Contents) -> Standing {
    let (mut fields, mut end) = (Vec::new(), 0);
    let padding = |bytes: std::ops::Range<usize>| bytes.map(|offset| Field { offset, scalar: Scalar::Unsigned(8) });
    for &field in &a.view.layout.fields {
        fields.extend(padding(end..field.offset).chain([field]));
        end = field.offset + field.scalar.bytes();
    }
    fields.extend(padding(end..a.view.layout.size));
    Standing::of_all(pairs(a, b, &fields).map(|(offset, held)| {
        let [first, second] = &held;
        let are_known = first.is_known() && second.is_known();
        if are_known && first.bits == second.bits {
            return Standing::Met;
        }
        let overlaps =
            |&[low, high]: &[u64; 2]| second.ranges().iter().any(|other| low <= other[1] && other[0] <= high);
        match difference(a, b, offset, &held) {
            text if !are_known => Standing::Open(text),
            text if first.ranges().iter().any(overlaps) => Standing::Open(text + ", but a correct driver may meet it"),
            text => Standing::Failed(text),
        }
    }))
}

/// Gives `each` the two values of every field, and how far the two together may be from that.
fn measure(a: &Contents, b: &Contents, mut each: impl FnMut(usize, [f64; 2], f64)) -> Result<(), Standing> {
    for (index, (offset, held)) in pairs(a, b, &a.view.layout.fields).enumerate() {
        if !held.iter().all(Held::is_known) {
            return Err(Standing::Open(difference(a, b, offset, &held)));
        }
        let value = |held: &Held, bits| held.scalar.decode(bits).to_f64();
        let slack = |held: &Held| {
            let ends = held.monotonic_ranges().flatten().filter(|&end| end != held.bits);
            let distances = ends.map(|end| (value(held, end) - value(held, held.bits)).abs());
            distances.map(|distance| if distance.is_nan() { f64::INFINITY } else { distance }).fold(0.0, f64::max)
        };
        each(index, held.each_ref().map(|held| value(held, held.bits)), held.iter().map(slack).sum());
    }
    Ok(())
}

fn at_most(what: &str, found: f64, slack: f64, most: f64) -> Standing {
    let text = format!("expected {what} of at most {}, got {}", most as f32, found as f32);
    match found {
        _ if found <= most => Standing::Met,
        _ if found - slack <= most || slack.is_infinite() => {
            Standing::Open(text + ", but a correct driver may meet it")
        }
        _ => Standing::Failed(text),
    }
}

pub(super) fn root_mean_square(a: &Contents, b: &Contents, most: f64) -> Standing {
    let (mut squares, mut slack_squares, mut count) = (0.0, 0.0, 0.0);
    let measured = measure(a, b, |_, [first, second], slack| {
        let difference = if first == second { 0.0 } else { first - second };
        (squares, slack_squares, count) = (squares + difference.powi(2), slack_squares + slack.powi(2), count + 1.0);
    });
    let [found, slack] = [squares, slack_squares].map(|sum: f64| (sum / count).sqrt());
    measured.err().unwrap_or_else(|| at_most("a root mean square error", found, slack, most))
}

/// The earth mover's distance between the histograms of the channel in which it is greatest, from 0 to 1.
pub(super) fn histograms(a: &Contents, b: &Contents, most: f64) -> Standing {
    let (mut surplus, mut slacks) = ([[0i64; 256]; 4], [0.0; 4]);
    let measured = measure(a, b, |index, [first, second], slack| {
        surplus[index % 4][first as usize] += 1;
        surplus[index % 4][second as usize] -= 1;
        slacks[index % 4] += slack;
    });
    let moved = |bins: [i64; 256]| {
        bins.iter().fold((0, 0), |(sum, held): (i64, i64), bin| (sum + (held + bin).abs(), held + bin)).0
    };
    let greatest = |sums: [f64; 4]| sums.into_iter().fold(0.0, f64::max) / (256 * (a.view.bytes / 4)) as f64;
    let found = greatest(surplus.map(|bins| moved(bins) as f64));
    measured.err().unwrap_or_else(|| at_most("a distance between histograms", found, greatest(slacks), most))
}
