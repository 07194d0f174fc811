//! Draws primitives in order, quad by quad.
//!
//! A pixel on an edge that two triangles share is covered by just one of them. Its fragment runs once, for the
//! triangle that strict mode gives it to, on inputs whose bounds hold for both.

mod order;
mod shading;

use super::framebuffer::Framebuffer;
use super::geometry::{Geometry, Twin};
use super::interpolation::Setup;
use super::link::Link;
use super::resources::Resources;
use super::runner::Runner;
use super::shape::{Point, Shape};
use crate::exec::{Machine, WorkingCopy};
use crate::value::Chance;
use crate::{Mode, Program, Stop};
use order::Order;
use pipeline::Scene;
use pipeline::scene::Graphics;
use shading::Shading;

/// The fuel for setting up a primitive, beside a unit for each input.
const SET_UP_COST: u64 = 32;

pub enum Shader<'a, 'm> {
    Fragment(&'a mut Machine<'m>, &'a Program),
    None(&'a mut Runner),
}

impl Shader<'_, '_> {
    fn charge(&mut self, fuel: u64) -> Result<(), Stop> {
        match self {
            Shader::Fragment(machine, _) => machine.charge(fuel),
            Shader::None(runner) => runner.charge(fuel),
        }
    }
}

/// One primitive, and those that share its edges.
struct Current {
    index: usize,
    setup: Setup,
    /// Each is set up when it is first needed, and may turn out to cover nothing.
    twins: [Option<Option<Setup>>; 3],
}

/// A pixel of a quad.
#[derive(Clone, Copy, Default)]
struct QuadLane {
    x: u32,
    y: u32,
    chance: Chance,
    is_front: bool,
    /// Set if either this triangle or its twin at an edge covers it: that edge, and whether the twin faces the front.
    twin: Option<(usize, bool)>,
}

impl QuadLane {
    fn point(&self) -> Point {
        [f64::from(self.x) + 0.5, f64::from(self.y) + 0.5]
    }
}

pub struct Rasteriser<'a, 's, 'm> {
    graphics: &'a Graphics,
    link: &'a Link,
    geometry: &'a Geometry,
    framebuffer: Framebuffer,
    shader: Shader<'s, 'm>,
    shading: Shading,
    mode: Mode,
    /// Both are empty in strict mode.
    twins: Vec<[Option<Twin>; 3]>,
    order: Order,
    /// How the whole framebuffer was last spoiled, if nothing has been drawn since.
    spoiled: Option<Chance>,
}

impl<'a, 's, 'm> Rasteriser<'a, 's, 'm> {
    pub fn new(
        scene: &Scene,
        graphics: &'a Graphics,
        link: &'a Link,
        geometry: &'a Geometry,
        resources: &Resources,
        mut shader: Shader<'s, 'm>,
        mode: Mode,
    ) -> Result<Self, Stop> {
        let program = if let Shader::Fragment(_, program) = shader { Some(program) } else { None };
        let (framebuffer, colours) = Framebuffer::new(scene, graphics, resources, program, mode);
        let pixels = graphics.framebuffer.iter().product::<u32>() as usize;
        shader.charge(framebuffer.words() / WorkingCopy::WORDS_A_UNIT + pixels as u64 / 16)?;
        let shading = Shading::new(&mut shader, graphics, link, colours);
        let tracks = mode == Mode::Tracked;
        let twins = if tracks && geometry.corners == 3 { geometry.twins() } else { Vec::new() };
        let order = Order::new(if tracks { pixels } else { 0 });
        Ok(Rasteriser { graphics, link, geometry, framebuffer, shader, shading, mode, twins, order, spoiled: None })
    }

    pub fn draw(mut self) -> Result<Vec<WorkingCopy>, Stop> {
        for index in 0..self.geometry.primitives.len() {
            self.shader.charge(SET_UP_COST + self.link.inputs.len() as u64)?;
            match self.set_up(index) {
                Ok(setup) => {
                    let unbounded = setup.shape.is_unbounded.then_some(setup.shape.presence);
                    unbounded.into_iter().try_for_each(|presence| self.draw_anywhere(index, presence))?;
                    self.primitive(Current { index, setup, twins: [None, None, None] })?;
                }
                Err(chance) => self.draw_anywhere(index, chance)?,
            }
        }
        let is_all_unknown = matches!(&self.shader, Shader::Fragment(machine, _) if machine.is_all_unknown());
        let batches = || self.geometry.primitives.iter().any(|primitive| primitive.batch != 0);
        if self.geometry.is_open || is_all_unknown || (self.order.has_unbounded() && batches()) {
            self.draw_anywhere(0, Chance::POSSIBLY)?;
        }
        for pixel in self.order.disputed() {
            self.framebuffer.spoil(pixel..pixel + 1, Chance::POSSIBLY);
            if self.shading.tests_early && self.framebuffer.has_depth() {
                self.shading.doubt_effects(&mut self.shader);
            }
        }
        Ok(self.framebuffer.into_targets())
    }

    fn set_up(&self, index: usize) -> Result<Setup, Chance> {
        let shape = Shape::new(self.geometry, index, self.link, self.graphics)?;
        Ok(Setup::new(shape, self.geometry, index, self.link, self.mode))
    }

    /// For a primitive of which there is no saying what it covers. Every pixel is unknown until it is drawn over.
    fn draw_anywhere(&mut self, index: usize, chance: Chance) -> Result<(), Stop> {
        let chance = if chance == Chance::UNDEFINED { chance } else { chance.and(Chance::POSSIBLY) };
        if chance.in_mode(self.mode) == Chance::NEVER {
            return Ok(());
        }
        self.order.note_unbounded(index);
        self.shading.doubt_effects(&mut self.shader);
        match &mut self.shader {
            Shader::Fragment(machine, _) => machine.doubt(),
            Shader::None(runner) if self.geometry.is_open => runner.doubt(),
            Shader::None(_) => {}
        }
        if self.spoiled.replace(chance) != Some(chance) {
            self.shader.charge(self.framebuffer.words() / WorkingCopy::WORDS_A_UNIT)?;
            if self.framebuffer.words() > 0 {
                self.framebuffer.spoil(0..self.graphics.framebuffer.iter().product::<u32>() as usize, chance);
            }
        }
        Ok(())
    }

    fn primitive(&mut self, mut current: Current) -> Result<(), Stop> {
        let ([low, high], size) = (current.setup.shape.area(), self.graphics.framebuffer);
        // The pixels whose centres lie in the area.
        let [columns, rows] = [0, 1].map(|axis| {
            ((low[axis] - 0.5).ceil() as u32).min(size[axis])
                ..(((high[axis] - 0.5).floor() + 1.0) as u32).min(size[axis])
        });
        if columns.is_empty() || rows.is_empty() {
            return Ok(());
        }
        for top in (rows.start & !1..rows.end).step_by(2) {
            self.shader.charge(columns.len() as u64)?;
            for left in (columns.start & !1..columns.end).step_by(2) {
                let (mut quad, mut is_covered) = ([QuadLane::default(); 4], false);
                for (lane, number) in quad.iter_mut().zip(0..) {
                    (lane.x, lane.y) = (left + number % 2, top + number / 2);
                    if columns.contains(&lane.x) && rows.contains(&lane.y) {
                        self.cover(&mut current, lane);
                        is_covered |= lane.chance != Chance::NEVER;
                    }
                }
                if is_covered {
                    // What may lie anywhere leaves unknown all that it draws.
                    self.spoiled = self.spoiled.filter(|_| current.setup.shape.is_unbounded);
                    self.shade(&current, quad)?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn cover(&mut self, current: &mut Current, lane: &mut QuadLane) {
        let cover = current.setup.cover(lane.point());
        (lane.chance, lane.is_front) = (cover.chance, cover.is_front);
        if cover.chance == Chance::NEVER || self.mode == Mode::Strict {
            return;
        }
        let mut partner = None;
        if let Some((edge, sign)) = cover.edge
            && let Some(Twin { edge: theirs, is_reversed }) = self.twins[current.index][edge]
            && let Some(twin) = current.twins[edge].get_or_insert_with(|| self.set_up(theirs.primitive as usize).ok())
        {
            let (other, opposite) = (twin.cover(lane.point()), if is_reversed { sign } else { -sign });
            if other.edge == Some((theirs.corner.into(), opposite)) {
                (lane.chance, lane.twin) = (Chance::new(cover.chance.strict, true), Some((edge, other.is_front)));
                partner = Some(theirs.primitive as usize);
            }
        }
        self.order.note(self.geometry, self.pixel(lane), current.index, partner);
    }

    fn pixel(&self, lane: &QuadLane) -> usize {
        (lane.y * self.graphics.framebuffer[0] + lane.x) as usize
    }
}
