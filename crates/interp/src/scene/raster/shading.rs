//! Takes a quad through the depth test and the fragment shader.

use super::{Current, QuadLane, Rasteriser, Shader};
use crate::code::{Collective, Reg, Step};
use crate::exec::Feed;
use crate::scene::geometry::Ranged;
use crate::scene::interpolation::{Fragment, either_input};
use crate::scene::link::{Input, Link};
use crate::scene::shape::Form;
use crate::value::tracked::either;
use crate::value::{Cell, Chance};
use crate::{Invocation, Mode, Stop};
use pipeline::scene::{Compare, Graphics};
use spirv::{BuiltIn, ExecutionMode};

/// The fuel for a fragment, beside its shader and a unit for each input.
const FRAGMENT_COST: u64 = 4;

/// What is known of a fragment shader before it runs.
#[derive(Default)]
pub struct Shading {
    pub tests_early: bool,
    replaces_depth: bool,
    /// Which way the shader says that it moves the depth.
    promise: Option<ExecutionMode>,
    /// Whether that lets a driver skip a fragment whose interpolated depth fails.
    may_test_twice: bool,
    needs_helpers: bool,
    /// Whether values pass between the fragments of a quad.
    shares: bool,
    /// Whether it can tell which of those are helpers.
    sees_helpers: bool,
    /// The stores that it may write, until they are in doubt.
    stores: Vec<usize>,
    /// Its outputs are the colours, and then these.
    colours: usize,
    has_mask: bool,
    /// The inputs of each lane, and those from a twin.
    cells: Vec<Cell>,
}

impl Shading {
    pub fn new(shader: &mut Shader, graphics: &Graphics, link: &Link, mut registers: Vec<Option<Reg>>) -> Shading {
        let Shader::Fragment(machine, program) = shader else {
            return Shading { tests_early: true, ..Shading::default() };
        };
        let (interface, code, colours) = (program.interface(), &program.code, registers.len());
        let has = |mode| interface.modes.contains(&mode);
        let mask = program.built_in_output(BuiltIn::SampleMask, 0);
        registers.extend([program.built_in_output(BuiltIn::FragDepth, 0), mask]);
        machine.capture_outputs(registers);
        let tests_early = has(ExecutionMode::EarlyFragmentTests)
            || (has(ExecutionMode::EarlyAndLateFragmentTestsAMD) && !interface.replaces_depth());
        let replaces_depth = interface.replaces_depth() && !tests_early;
        let promises = [ExecutionMode::DepthUnchanged, ExecutionMode::DepthGreater, ExecutionMode::DepthLess];
        let promise = promises.into_iter().find(|&mode| replaces_depth && has(mode));
        let usable_promise = match graphics.depth.map(|depth| depth.compare) {
            Some(Compare::Less | Compare::LessOrEqual) => ExecutionMode::DepthGreater,
            Some(Compare::Greater | Compare::GreaterOrEqual) => ExecutionMode::DepthLess,
            _ => ExecutionMode::DepthUnchanged,
        };
        let asks = link.inputs.iter().any(|input| matches!(input, Input::Helper | Input::SampleMask));
        let shares =
            code.collectives.iter().any(|collective| !matches!(collective, Collective::Derivative { len: 0, .. }));
        Shading {
            tests_early,
            replaces_depth,
            promise,
            may_test_twice: [Some(usable_promise), Some(ExecutionMode::DepthUnchanged)].contains(&promise),
            needs_helpers: !code.collectives.is_empty(),
            shares,
            sees_helpers: shares && (asks || code.steps.iter().any(|step| matches!(step, Step::IsHelper { .. }))),
            stores: machine.written_stores(),
            colours,
            has_mask: mask.is_some(),
            cells: vec![Cell::UNDEFINED; 5 * link.inputs.len()],
        }
    }

    /// For a fragment that not every driver runs: all that the shader can store to is unknown.
    pub fn doubt_effects(&mut self, shader: &mut Shader) {
        if let Shader::Fragment(machine, _) = shader {
            machine.doubt_stores(&std::mem::take(&mut self.stores));
        }
    }
}

impl Rasteriser<'_, '_, '_> {
    pub(super) fn shade(&mut self, current: &Current, mut quad: [QuadLane; 4]) -> Result<(), Stop> {
        let mut depths = [Cell::UNDEFINED; 4];
        let mut is_open = false;
        for (lane, depth) in quad.iter_mut().zip(&mut depths) {
            is_open |= lane.twin.is_some();
            if lane.chance != Chance::NEVER && self.framebuffer.has_depth() {
                *depth = current.setup.depth(lane.point());
                if let Some((edge, _)) = lane.twin
                    && let Some(Some(twin)) = &current.twins[edge]
                {
                    *depth = either(*depth, twin.depth(lane.point()), Some(32));
                }
                if self.shading.tests_early {
                    let (passes, stored) = self.framebuffer.test(self.pixel(lane), *depth);
                    self.framebuffer.write_depth(self.pixel(lane), lane.chance, passes, stored);
                    lane.chance = lane.chance.and(passes);
                }
            }
            if !lane.chance.is_sure() {
                is_open = true;
                self.shading.doubt_effects(&mut self.shader);
            }
        }
        let live = quad.iter().filter(|lane| lane.chance != Chance::NEVER).count() as u64;
        self.shader.charge(live * (FRAGMENT_COST + self.link.inputs.len() as u64))?;
        if live == 0 || matches!(self.shader, Shader::None(_)) {
            return Ok(());
        }
        self.run_quad(current, &quad, is_open)?;
        for (number, lane) in quad.iter().enumerate().filter(|(_, lane)| lane.chance != Chance::NEVER) {
            self.finish_fragment(number, lane, depths[number]);
        }
        Ok(())
    }

    /// A fragment that only other drivers have runs as a helper, so that its undefined behaviour is seen.
    fn run_quad(&mut self, current: &Current, quad: &[QuadLane; 4], is_open: bool) -> Result<(), Stop> {
        let Shader::Fragment(machine, _) = &mut self.shader else { return Ok(()) };
        let Shading { needs_helpers, shares, sees_helpers, ref mut cells, .. } = self.shading;
        let (link, tracks) = (self.link, self.mode == Mode::Tracked);
        let (cells, others) = cells.split_at_mut(4 * link.inputs.len());
        let runs = |lane: &QuadLane| needs_helpers || lane.chance.strict || (tracks && lane.chance != Chance::NEVER);
        let covered = || quad.iter().filter(|lane| lane.chance != Chance::NEVER);
        let is_front = covered().max_by_key(|lane| lane.chance.strict).is_none_or(|lane| lane.is_front);
        for (number, lane) in quad.iter().enumerate().filter(|(_, lane)| runs(lane)) {
            let own = &mut cells[number * link.inputs.len()..][..link.inputs.len()];
            let fragment = Fragment { point: lane.point(), is_front, helper: !lane.chance.strict, is_shared: shares };
            current.setup.inputs(link, fragment, own);
            // A fragment of the twin has the twin's values around it too.
            let sharers = if shares { &quad[..] } else { std::slice::from_ref(lane) };
            for (edge, is_front) in sharers.iter().filter(|it| it.chance != Chance::NEVER).filter_map(|it| it.twin) {
                let Some(Some(twin)) = &current.twins[edge] else { continue };
                twin.inputs(link, Fragment { is_front, ..fragment }, others);
                for ((own, &other), input) in own.iter_mut().zip(&*others).zip(&link.inputs) {
                    *own = either_input(input, *own, other);
                }
            }
        }
        // Who is a helper is open only where coverage is, or where a driver may cut the triangle up.
        let is_split = matches!(&current.setup.shape.form, Form::Triangle(triangle) if triangle.may_be_split());
        let in_doubt = tracks && sees_helpers && (is_open || is_split);
        let feed = |number: usize| {
            let (lane, cells) = (&quad[number], &cells[number * link.inputs.len()..][..link.inputs.len()]);
            let invocation = Invocation::Fragment { x: lane.x, y: lane.y };
            runs(lane).then_some(Feed { invocation, helper: !lane.chance.strict, in_doubt, cells })
        };
        let done = machine.run_fed(&link.ports, &[feed(0), feed(1), feed(2), feed(3)]);
        if done.is_err() && is_open {
            machine.doubt();
        }
        done
    }

    fn finish_fragment(&mut self, number: usize, lane: &QuadLane, interpolated: Cell) {
        let pixel = self.pixel(lane);
        let Shader::Fragment(machine, _) = &self.shader else { return };
        let (shading, (outputs, kept)) = (&self.shading, machine.captured(number));
        let (mut chance, mut may_be_skipped) = (lane.chance, false);
        if chance.strict {
            chance = chance.and(kept);
            // A mask that is never written has no effect.
            let mask = outputs[shading.colours + 1];
            if shading.has_mask {
                let has_sample = Chance::of(mask, |bits| bits & 1 != 0);
                chance = chance.and(if mask.is_undefined() { Chance::ALWAYS.opened() } else { has_sample });
            }
        }
        if self.framebuffer.has_depth() && !shading.tests_early {
            let depth = match (shading.replaces_depth, lane.chance.strict) {
                (false, _) => interpolated,
                (true, true) => self.framebuffer.replaced(outputs[shading.colours]),
                (true, false) => Cell::unknown(0),
            };
            let (mut passes, stored) = self.framebuffer.test(pixel, depth);
            if let Some(promise) = shading.promise {
                let (before, after) = (Ranged::of(interpolated, 32), Ranged::of(depth, 32));
                let is_kept = match promise {
                    ExecutionMode::DepthGreater => before.is_within(after) == Chance::ALWAYS,
                    ExecutionMode::DepthLess => after.is_within(before) == Chance::ALWAYS,
                    _ => false,
                };
                // A driver that trusts the promise may go by the interpolated depth.
                let early = self.framebuffer.test(pixel, interpolated).0;
                passes =
                    if is_kept || early == passes || passes == Chance::UNDEFINED { passes } else { passes.opened() };
                may_be_skipped = shading.may_test_twice && early != Chance::ALWAYS;
            }
            self.framebuffer.write_depth(pixel, chance, passes, stored);
            chance = chance.and(passes);
        }
        self.framebuffer.write_colours(pixel, chance.in_mode(self.mode), outputs);
        if may_be_skipped {
            self.shading.doubt_effects(&mut self.shader);
        }
    }
}
