//! What a script expects, and whether the words of a run meet it.

mod buffers;
mod comparison;
mod observed;

use std::sync::Arc;

use pipeline::interface::{Encoding, Format};
use pipeline::scene::ResourceId;

use super::layout::{Field, Layout};
use super::number::{LEAST_HALF, Number, Scalar};
use super::tokens::{Parsed, Tokens, quoted};
pub(super) use comparison::{Comparison, Tolerance};
use observed::Contents;
pub(super) use observed::FinalState;

#[derive(Clone, Debug)]
pub struct Expectation {
    pub line: usize,
    /// Whether it could fail for what a shader does.
    pub sees_shader: bool,
    /// A second one is what the first is compared with.
    pub(super) views: Vec<View>,
    pub(super) check: Check,
}

/// A resource, as the script's type shows it.
#[derive(Clone, Debug)]
pub(super) struct View {
    pub name: Arc<str>,
    pub resource: ResourceId,
    pub layout: Arc<Layout>,
    pub bytes: usize,
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Debug)]
pub(super) enum Check {
    Values {
        offset: usize,
        comparison: Comparison,
        values: Vec<Number>,
    },
    /// The area is x, y, width and height. The colour has three channels or four.
    Pixels {
        area: [u32; 4],
        colour: Vec<f32>,
        tolerances: [Tolerance; 4],
    },
    SameBytes,
    /// These two have a tolerance.
    RootMeanSquare(f64),
    Histograms(f64),
}

/// In the order of how much each says against the run. The text says where, and what was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Met,
    Open(String),
    Failed(String),
}

impl Status {
    /// The first failure, or else the first that is open.
    fn of_all(statuses: impl Iterator<Item = Status>) -> Status {
        let mut worst = Status::Met;
        for status in statuses {
            match status {
                Status::Failed(_) => return status,
                Status::Open(_) if worst == Status::Met => worst = status,
                _ => {}
            }
        }
        worst
    }
}

impl Check {
    /// Takes the rest of the line.
    pub fn values(tokens: &mut Tokens, layout: &Layout, offset: usize, comparison: Comparison) -> Parsed<Check> {
        let mut values = Vec::new();
        while values.is_empty() || tokens.peek().is_some() {
            values.push(layout.field(values.len()).scalar.expected(tokens.number("a value")?)?);
        }
        Ok(Check::Values { offset, comparison, values })
    }

    /// Unless there are four tolerances, Amber takes the first for every channel.
    pub fn pixels(area: [u32; 4], colour: Vec<f32>, tolerances: &[Tolerance]) -> Check {
        let first = tolerances.first().copied().unwrap_or(Tolerance::OF_PIXELS);
        Check::Pixels { area, colour, tolerances: tolerances.try_into().unwrap_or([first; 4]) }
    }

    /// Checks that it lies within its buffers, and gives the number of values that it looks at.
    pub fn fit(&self, views: &[View]) -> Parsed<usize> {
        let View { name, layout, bytes, width, height, .. } = &views[0];
        let all = bytes / layout.size * layout.fields.len();
        match self {
            Check::Values { offset, values, .. } => {
                let last = layout.field(values.len() - 1);
                match offset + last.offset + last.scalar.bytes() {
                    end if end > *bytes => Err(format!("it reads to byte {end}, and {} has {bytes}", quoted(name))),
                    _ => Ok(values.len()),
                }
            }
            &Check::Pixels { area: [x, y, columns, rows], .. } => {
                let is_inside = |start: u32, count, side: u32| count > 0 && start.saturating_add(count) <= side;
                let has_all = (*width as usize).saturating_mul(*height as usize) <= bytes / layout.size;
                match is_inside(x, columns, *width) && is_inside(y, rows, *height) && has_all {
                    true => Ok(4 * columns as usize * rows as usize),
                    false => Err(format!("the area is empty or outside the {width} by {height} of {}", quoted(name))),
                }
            }
            _ if views[1].bytes != *bytes => Err("the two buffers differ in size".into()),
            Check::Histograms(_) if layout.fields.iter().map(|it| it.scalar).ne([Scalar::Unsigned(8); 4]) => {
                Err("histograms need four unsigned channels of 8 bits".into())
            }
            _ => Ok(2 * all.max(bytes / 4)),
        }
    }
}

impl Expectation {
    pub(super) fn judge(&self, state: &FinalState) -> Status {
        let contents = |index: usize| state.contents(&self.views[index]);
        match self.check {
            Check::Values { offset, comparison, ref values } => {
                let contents = contents(0);
                Status::of_all(values.iter().enumerate().map(|(index, &expected)| {
                    let field = contents.view.layout.field(index);
                    value(&contents, Field { offset: offset + field.offset, ..field }, comparison, expected)
                }))
            }
            Check::Pixels { area: [x, y, width, height], ref colour, tolerances } => {
                let contents = &contents(0);
                let places = (y..y + height).flat_map(|y| (x..x + width).map(move |x| [x, y]));
                Status::of_all(places.map(|place| pixel(contents, place, colour, tolerances)))
            }
            Check::SameBytes => buffers::same_bytes(&contents(0), &contents(1)),
            Check::RootMeanSquare(most) => buffers::root_mean_square(&contents(0), &contents(1), most),
            Check::Histograms(most) => buffers::histograms(&contents(0), &contents(1), most),
        }
    }
}

fn value(contents: &Contents, Field { offset, scalar }: Field, comparison: Comparison, expected: Number) -> Status {
    let observed = contents.at(8 * offset, scalar);
    // A range for each channel is the only way to leave one out.
    let ends = [0, scalar.mask() >> 1, scalar.mask() ^ scalar.mask() >> 1, scalar.mask()];
    let is_bound = matches!(comparison, Comparison::LessOrEqual | Comparison::GreaterOrEqual) && !scalar.is_float();
    if is_bound && ends.iter().all(|&end| comparison.holds(scalar.decode(end), expected)) {
        return Status::Met;
    }
    // Amber reads a 16-bit denormal as zero.
    let is_flushed = |got: Number| scalar == Scalar::Float(16) && got.to_f64().abs() < LEAST_HALF;
    let holds =
        |got| comparison.holds(got, expected) || (is_flushed(got) && comparison.holds(Number::Float(0.0), expected));
    observed.status(
        |bits| scalar.decode(bits),
        expected,
        holds,
        |got| {
            let expected = observed::shown(scalar, expected);
            format!("{} at byte {offset}: expected {comparison}{expected}, got {got}", quoted(&contents.view.name))
        },
    )
}

fn pixel(contents: &Contents, [x, y]: [u32; 2], colour: &[f32], tolerances: [Tolerance; 4]) -> Status {
    let View { name, layout, width, .. } = contents.view;
    let Some(format) = layout.format else { return Status::Open("a buffer without texels".into()) };
    let start = 8 * layout.size * (y as usize * *width as usize + x as usize);
    // As in Amber, a channel that the format lacks is not checked.
    Status::of_all((0..format.channels).zip(colour).map(|(channel, &expected)| {
        let (stored, expected) = (format.channel(channel), f64::from(expected));
        let observed = contents.at(start + format.offset(channel) as usize, Scalar::of_channel(format, channel));
        let is_normalised = matches!(stored.encoding, Encoding::Unorm | Encoding::Snorm | Encoding::Srgb);
        let (read, tolerance) =
            (|bits| Number::Float(level(stored, observed.scalar, bits)), tolerances[channel as usize]);
        let describe = |got: &str| {
            let letter = ["R", "G", "B", "A"][channel as usize];
            let expected = match stored.encoding {
                Encoding::Unorm | Encoding::Snorm | Encoding::Srgb => {
                    observed.scalar.decode(stored.encode((expected as f32).to_bits()).into()).to_string()
                }
                _ => format!("{:?}", expected as f32),
            };
            format!("{} at ({x}, {y}), in {letter}: expected {expected}, got {got}", quoted(name))
        };
        let within = |tolerance: Tolerance| {
            observed.status(read, Number::Float(expected), |got| tolerance.admits(expected, got.to_f64()), describe)
        };
        if !is_normalised || tolerance.is_percent || tolerance.size < 1.0 {
            return within(tolerance);
        }
        // To Amber, 1 is a channel's whole range, so this could not fail. What is meant by it is levels of 255.
        match within(Tolerance { size: tolerance.size / 255.0 + Tolerance::OF_PIXELS.size, ..tolerance }) {
            Status::Failed(text) => {
                Status::Open(format!("{text}; Amber takes a TOLERANCE of {} to admit every colour", tolerance.size))
            }
            other => other,
        }
    }))
}

/// What a probe takes a stored channel for.
fn level(stored: Format, scalar: Scalar, bits: u64) -> f64 {
    match stored.encoding {
        Encoding::Unorm | Encoding::Snorm | Encoding::Srgb => f32::from_bits(stored.decode(bits as u32)).into(),
        _ => scalar.decode(bits).to_f64(),
    }
}
