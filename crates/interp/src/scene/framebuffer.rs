//! The targets of a draw: the depth test, and the writing of depths and colours.

use super::geometry::Ranged;
use super::resources::Resources;
use crate::code::Reg;
use crate::exec::WorkingCopy;
use crate::value::tracked::{integer_bounds, near, select};
use crate::value::{Approx, Cell, Chance};
use crate::{Mode, Program, texel};
use pipeline::interface::Format;
use pipeline::scene::{Compare, Depth, Graphics, ResourceId};
use pipeline::types::Kind;
use pipeline::{Scalar, Scene};
use std::ops::Range;

/// A channel of a colour target that the fragment shader declares.
struct Channel {
    target: usize,
    /// Its place in a texel, and the length of one.
    at: usize,
    stride: usize,
    format: Format,
    scalar: Scalar,
    /// The last output and what was stored for it, since neighbours are often alike.
    last: (Cell, Cell),
}

pub struct Framebuffer {
    /// The depth target comes last.
    targets: Vec<WorkingCopy>,
    channels: Vec<Channel>,
    depth: Option<(Depth, Format)>,
    mode: Mode,
}

impl Framebuffer {
    /// With it, the register of each output that [`Framebuffer::write_colours`] takes.
    pub fn new(
        scene: &Scene,
        graphics: &Graphics,
        resources: &Resources,
        fragment: Option<&Program>,
        mode: Mode,
    ) -> (Framebuffer, Vec<Option<Reg>>) {
        let format_of = |id: ResourceId| scene[id].texels.map_or(Format::RGBA8, |texels| texels.format);
        let (mut channels, mut registers) = (Vec::new(), Vec::new());
        for (target, colour) in graphics.colours.iter().enumerate() {
            let (Some(program), format) = (fragment, format_of(colour.resource)) else { break };
            let outputs = program.interface().outputs.iter();
            for output in outputs.filter(|each| each.location == colour.location && each.component < format.channels) {
                let (at, stride, scalar) = (output.component as usize, format.channels as usize, output.scalar);
                let (format, last) = (format.channel(output.component), (Cell::UNDEFINED, Cell::UNDEFINED));
                channels.push(Channel { target, at, stride, format, scalar, last });
                let base = program.code.stage_variables.get(&output.variable).filter(|_| scalar.bits <= 32);
                registers.push(base.map(|&base| base + output.index));
            }
        }
        let targets = graphics.targets().map(|id| resources.working_copy(id, true)).collect();
        let depth = graphics.depth.map(|depth| (depth, format_of(depth.resource).channel(0)));
        (Framebuffer { targets, channels, depth, mode }, registers)
    }

    pub fn has_depth(&self) -> bool {
        self.depth.is_some()
    }

    pub fn words(&self) -> u64 {
        self.targets.iter().map(|target| target.cells.len() as u64).sum()
    }

    /// A depth that a shader gives, which must lie from 0 to 1.
    pub fn replaced(&self, depth: Cell) -> Cell {
        let Ranged { value, radius } = Ranged::of(depth, 32);
        let radius = if self.mode == Mode::Strict { 0.0 } else { radius };
        let low = Approx::of(depth, 32).map_or(value - radius, |approx| approx.bounds().0);
        match () {
            _ if depth.is_undefined() || (low >= 0.0 && value + radius <= 1.0) => depth,
            _ if !(0.0..=1.0).contains(&value) && (depth.is_exact() || radius == 0.0) => Cell::UNDEFINED,
            _ if self.mode == Mode::Strict => depth,
            _ => depth.to_unknown(),
        }
    }

    /// Whether a fragment of this depth passes, and what is stored if it does. A test that rounding decides is open.
    pub fn test(&mut self, pixel: usize, depth: Cell) -> (Chance, Cell) {
        let (Some((Depth { compare, .. }, format)), Some(target)) = (self.depth, self.targets.last_mut()) else {
            return (Chance::ALWAYS, depth);
        };
        // Rounding may have taken an interpolated depth out of its range.
        let clamped = f32::from_bits(depth.bits as u32).clamp(0.0, 1.0);
        let depth = if clamped == f32::from_bits(depth.bits as u32) {
            depth
        } else {
            Cell { bits: clamped.to_bits().into(), ..depth }
        };
        let (new, old) = (texel::encode(format, depth, self.mode), target.cells[pixel]);
        let (less, equal, greater) = match compare {
            Compare::Never => return (Chance::NEVER, new),
            Compare::Always => return (Chance::ALWAYS, new),
            other => (other as u8 & 1 != 0, other as u8 & 2 != 0, other as u8 & 4 != 0),
        };
        target.read[pixel] = true;
        if new.is_undefined() || old.is_undefined() {
            return (Chance::UNDEFINED, new);
        }
        let ((value, low, high), (stored, least, most)) = (levels(format, new), levels(format, old));
        let strict = (less && value < stored) || (equal && value == stored) || (greater && value > stored);
        let cases = [(less, low < most), (equal, low <= most && high >= least), (greater, high > least)];
        let is_sure = cases.iter().all(|&(passes, is_possible)| !is_possible || passes == strict);
        (Chance::new(strict, is_sure).in_mode(self.mode), new)
    }

    /// For a fragment that gets to the test by one chance, and passes it by another.
    pub fn write_depth(&mut self, pixel: usize, arrives: Chance, passes: Chance, new: Cell) {
        let chance = arrives.and(passes).in_mode(self.mode);
        let (Some((Depth { write: true, .. }, format)), Some(target)) = (self.depth, self.targets.last_mut()) else {
            return;
        };
        let old = target.cells[pixel];
        target.written[pixel] |= chance != Chance::NEVER;
        target.cells[pixel] = if arrives == Chance::ALWAYS && chance == chance.opened() {
            // Whichever way the test goes, it is one of the two.
            let (kind, width) = (if format.bits < 32 { Kind::Unsigned } else { Kind::Float }, format.bits as u8);
            select(near(chance.strict.into(), 1, 0, 1), new, old, Some((kind, width)), self.mode)
        } else {
            chance.choose(new, old)
        };
    }

    pub fn write_colours(&mut self, pixel: usize, chance: Chance, outputs: &[Cell]) {
        if chance == Chance::NEVER {
            return;
        }
        for (channel, &output) in self.channels.iter_mut().zip(outputs) {
            if channel.last.0 != output {
                let wide = texel::widened(output, channel.scalar, self.mode);
                channel.last = (output, texel::encode(channel.format, wide, self.mode));
            }
            let (target, at) = (&mut self.targets[channel.target], pixel * channel.stride + channel.at);
            (target.cells[at], target.written[at]) = (chance.choose(channel.last.1, target.cells[at]), true);
        }
    }

    /// For pixels that something may be drawn on which strict mode does not draw.
    pub fn spoil(&mut self, pixels: Range<usize>, chance: Chance) {
        let chance = chance.and(if chance == Chance::UNDEFINED { chance } else { Chance::POSSIBLY });
        for pixel in pixels {
            self.write_depth(pixel, chance, Chance::ALWAYS, Cell::UNDEFINED);
            for channel in &self.channels {
                let (target, at) = (&mut self.targets[channel.target], pixel * channel.stride + channel.at);
                (target.cells[at], target.written[at]) = (chance.choose(Cell::UNDEFINED, target.cells[at]), true);
            }
        }
    }

    pub fn into_targets(self) -> Vec<WorkingCopy> {
        self.targets
    }
}

/// A stored depth as a number: its strict value, and the least and the greatest that it may be.
fn levels(format: Format, cell: Cell) -> (f64, f64, f64) {
    if format.bits < 32 {
        let (low, high) = integer_bounds(cell, format.bits as u8, false).unwrap_or((0, format.mask().into()));
        return (cell.bits as f64, low as f64, high as f64);
    }
    match Ranged::of(cell, 32) {
        Ranged { value, radius: f64::INFINITY } => (value, f64::NEG_INFINITY, f64::INFINITY),
        Ranged { value, radius } => (value, (value - radius).max(0.0), (value + radius).min(1.0)),
    }
}
