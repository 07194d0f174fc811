//! Expectations that compare two buffers of one type and size.

use super::Status;
use super::observed::{Contents, Observed};
use crate::amber::layout::Field;
use crate::amber::number::Scalar;
use crate::amber::tokens::quoted;

/// Each field of each element, in both buffers.
fn pairs<'a>(a: &'a Contents, b: &'a Contents, fields: &'a [Field]) -> impl Iterator<Item = (usize, [Observed; 2])> {
    let starts = (0..a.view.bytes / a.view.layout.size).map(|element| element * a.view.layout.size);
    let places = starts.flat_map(|start| fields.iter().map(move |field| (start + field.offset, field.scalar)));
    places.map(move |(offset, scalar)| (offset, [a.at(8 * offset, scalar), b.at(8 * offset, scalar)]))
}

fn difference(a: &Contents, b: &Contents, offset: usize, [first, second]: &[Observed; 2]) -> String {
    let (ours, theirs) = (quoted(&a.view.name), quoted(&b.view.name));
    format!("at byte {offset}, {ours} has {} and {theirs} has {}", first.describe(), second.describe())
}

pub(super) fn same_bytes(a: &Contents, b: &Contents) -> Status {
    let (mut fields, mut end) = (Vec::new(), 0);
    let padding = |bytes: std::ops::Range<usize>| bytes.map(|offset| Field { offset, scalar: Scalar::Unsigned(8) });
    for &field in &a.view.layout.fields {
        fields.extend(padding(end..field.offset).chain([field]));
        end = field.offset + field.scalar.bytes();
    }
    fields.extend(padding(end..a.view.layout.size));
    Status::of_all(pairs(a, b, &fields).map(|(offset, observed)| {
        let [first, second] = &observed;
        let are_known = first.is_known() && second.is_known();
        if are_known && first.bits == second.bits {
            return Status::Met;
        }
        let overlaps =
            |&[low, high]: &[u64; 2]| second.ranges().iter().any(|other| low <= other[1] && other[0] <= high);
        match difference(a, b, offset, &observed) {
            text if !are_known => Status::Open(text),
            text if first.ranges().iter().any(overlaps) => Status::Open(text + ", but a correct driver may meet it"),
            text => Status::Failed(text),
        }
    }))
}

/// Gives `each` the two values of every field, and how far the two together may be from that.
fn measure(a: &Contents, b: &Contents, mut each: impl FnMut(usize, [f64; 2], f64)) -> Result<(), Status> {
    for (index, (offset, observed)) in pairs(a, b, &a.view.layout.fields).enumerate() {
        if !observed.iter().all(Observed::is_known) {
            return Err(Status::Open(difference(a, b, offset, &observed)));
        }
        let value = |observed: &Observed, bits| observed.scalar.decode(bits).to_f64();
        let slack = |observed: &Observed| {
            let ends = observed.monotonic_ranges().flatten().filter(|&end| end != observed.bits);
            let distances = ends.map(|end| (value(observed, end) - value(observed, observed.bits)).abs());
            distances.map(|distance| if distance.is_nan() { f64::INFINITY } else { distance }).fold(0.0, f64::max)
        };
        each(
            index,
            observed.each_ref().map(|observed| value(observed, observed.bits)),
            observed.iter().map(slack).sum(),
        );
    }
    Ok(())
}

fn at_most(what: &str, found: f64, slack: f64, most: f64) -> Status {
    let text = format!("expected {what} of at most {}, got {}", most as f32, found as f32);
    match found {
        _ if found <= most => Status::Met,
        _ if found - slack <= most || slack.is_infinite() => Status::Open(text + ", but a correct driver may meet it"),
        _ => Status::Failed(text),
    }
}

pub(super) fn root_mean_square(a: &Contents, b: &Contents, most: f64) -> Status {
    let (mut squares, mut slack_squares, mut count) = (0.0, 0.0, 0.0);
    let measured = measure(a, b, |_, [first, second], slack| {
        let difference = if first == second { 0.0 } else { first - second };
        (squares, slack_squares, count) = (squares + difference.powi(2), slack_squares + slack.powi(2), count + 1.0);
    });
    let [found, slack] = [squares, slack_squares].map(|sum: f64| (sum / count).sqrt());
    measured.err().unwrap_or_else(|| at_most("a root mean square error", found, slack, most))
}

/// The earth mover's distance between the histograms of the channel in which it is greatest, from 0 to 1.
pub(super) fn histograms(a: &Contents, b: &Contents, most: f64) -> Status {
    let (mut surplus, mut slacks) = ([[0i64; 256]; 4], [0.0; 4]);
    let measured = measure(a, b, |index, [first, second], slack| {
        surplus[index % 4][first as usize] += 1;
        surplus[index % 4][second as usize] -= 1;
        slacks[index % 4] += slack;
    });
    let moved = |bins: [i64; 256]| {
        bins.iter().fold((0, 0), |(sum, carry): (i64, i64), bin| (sum + (carry + bin).abs(), carry + bin)).0
    };
    let greatest = |sums: [f64; 4]| sums.into_iter().fold(0.0, f64::max) / (256 * (a.view.bytes / 4)) as f64;
    let found = greatest(surplus.map(|bins| moved(bins) as f64));
    measured.err().unwrap_or_else(|| at_most("a distance between histograms", found, greatest(slacks), most))
}
