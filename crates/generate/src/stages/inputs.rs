//! Inputs at locations. They are planned for the whole shader, and declared once a part reads them.

use pipeline::inputs::StageInput;
use pipeline::scalar::from_f64;
use spirv::ExecutionModel::*;
use spirv::GlslStd450Op;

use super::built_ins::{fits, fitted};
use super::ports::{Aggregate, Port, VEC2};
use crate::operands::interesting;
use crate::prelude::*;
use crate::value::Lanes;

/// No more are begun from here on, which leaves room for the built-ins.
const LOCATIONS: u32 = 9;

#[derive(Clone)]
pub(super) struct Input {
    port: Port,
    /// Its first location, and its first component in each.
    location: u32,
    component: u32,
    decorations: Vec<Decoration>,
    vertices: Option<u32>,
    /// For each element: its lanes, and what gives those.
    elements: Vec<(Lanes, StageInput)>,
    variable: Option<Pointer>,
}

pub(super) fn open(g: &mut Generator) {
    let model = g.stage.model;
    if !matches!(model, Vertex | TessellationControl | TessellationEvaluation | Geometry | Fragment) {
        return;
    }
    let mut location = g.below(2);
    while location < LOCATIONS {
        let port = Port::draw(g, model == Vertex, true);
        let (component, mut decorations, mut vertices) = (port.draw_component(g), Vec::new(), g.stage.input_vertices);
        if model == Fragment {
            decorations = interpolation(g, port.num);
            let is_free =
                !g.is_judged && port.aggregate == Aggregate::Plain && g.allows(Capability::FragmentBarycentricKHR);
            if is_free && port.num.scalar() == Num::FLOAT && g.sometimes("PerVertexKHR", 15) {
                (decorations, vertices) = (vec![Decoration::PerVertexKHR], Some(3));
            }
        } else if model == TessellationEvaluation && g.sometimes("Patch", 30) {
            (decorations, vertices) = (vec![Decoration::Patch], None);
        }
        let add = |g: &mut Generator, port: Port, component| {
            let decorations = decorations.clone();
            let mut input =
                Input { port, location, component, decorations, vertices, elements: Vec::new(), variable: None };
            input.elements = (0..port.count()).map(|element| draw_element(g, &input, element)).collect();
            g.stage.inputs.push(input);
        };
        add(g, port, component);
        // Another takes the components that are left.
        if component > 0 && port.num.width < 64 && g.chance(60) {
            add(g, Port::new(port.num.with_lanes(component), port.aggregate), 0);
        }
        location += port.count();
    }
}

fn interpolation(g: &mut Generator, num: Num) -> Vec<Decoration> {
    if num.is_int() || num.width == 64 || g.sometimes("Flat", 25) {
        return vec![Decoration::Flat];
    }
    let mut decorations = Vec::from_iter(g.sometimes("NoPerspective", 25).then_some(Decoration::NoPerspective));
    if g.sometimes("Centroid", 20) {
        decorations.push(Decoration::Centroid);
    } else if g.allows(Capability::SampleRateShading) && g.sometimes("Sample", 20) {
        decorations.push(Decoration::Sample);
    }
    decorations
}

fn draw_element(g: &mut Generator, input: &Input, element: u32) -> (Lanes, StageInput) {
    let (num, model, count) = (input.port.num, g.stage.model, g.stage.invocations);
    let mut given =
        StageInput { location: input.location + element, words: [0; 4], step_x: [0.0; 4], step_y: [0.0; 4] };
    let is_smooth = num.class == Class::Float && !input.decorations.contains(&Decoration::Flat);
    let lane = |lane: u32| {
        let at = (input.component + lane * u32::from(num.width).div_ceil(32)) as usize;
        // All are positive, so that the error of interpolation stays small beside the value.
        let [base, x, y] = [8 + g.below(40), g.below(5), g.below(5)].map(|eighths| eighths as f32 / 8.0);
        let bits = if is_smooth { from_f64(base.into(), num.width) } else { interesting(&mut g.rng, num) };
        given.words[at] = bits as u32;
        if num.width == 64 {
            given.words[at + 1] = (bits >> 32) as u32;
        }
        let has_slope = is_smooth && num.width == 32;
        if has_slope {
            (given.step_x[at], given.step_y[at]) = (x, y);
        }
        match model {
            _ if input.vertices.is_some() => Track::Opaque,
            Vertex if has_slope => Track::Exact((0..count).map(|it| (base + x * it as f32).to_bits().into()).collect()),
            // A helper invocation may lie outside the framebuffer, and so have any value.
            Fragment if is_smooth => Track::Opaque,
            Vertex | Fragment => Track::of(bits),
            _ => Track::Opaque,
        }
    };
    ((0..num.lanes).map(lane).collect(), given)
}

fn declare(g: &mut Generator, input: &Input) -> Pointer {
    for (decoration, capability) in [
        (Decoration::Sample, Capability::SampleRateShading),
        (Decoration::PerVertexKHR, Capability::FragmentBarycentricKHR),
    ] {
        if input.decorations.contains(&decoration) {
            g.require(&[capability]);
        }
    }
    let own = input.component as usize..(input.component + input.port.components()) as usize;
    for (_, given) in &input.elements {
        match g.inputs.stage_inputs.iter_mut().find(|known| known.location == given.location) {
            Some(known) => own.clone().for_each(|at| {
                (known.words[at], known.step_x[at], known.step_y[at]) =
                    (given.words[at], given.step_x[at], given.step_y[at]);
            }),
            None => g.inputs.stage_inputs.push(*given),
        }
    }
    input.port.declare(g, StorageClass::Input, input.vertices, (input.location, input.component), &input.decorations)
}

/// An element of an input whose type suits.
fn read(g: &mut Generator, suits: impl Fn(Num) -> bool) -> Option<Val> {
    let suited = Vec::from_iter((0..g.stage.inputs.len()).filter(|&at| suits(g.stage.inputs[at].port.num)));
    let at = (!suited.is_empty()).then(|| g.any(&suited))?;
    let input = g.stage.inputs[at].clone();
    let mut whole = input.variable.unwrap_or_else(|| declare(g, &input));
    g.stage.inputs[at].variable = Some(whole);
    if let Some(count) = input.vertices {
        let vertex = g.index_below(count.min(3));
        whole = g.element(whole, vertex.value);
    }
    let (num, element) = (input.port.num, input.port.draw_element(g));
    let lane = |lane| Track::chosen(&element.track(), &Vec::from_iter(input.elements.iter().map(|it| &it.0[lane])));
    let lanes: Lanes = (0..num.lanes as usize).map(lane).collect();
    if let Some(index) = element.track().constant().filter(|_| input.port.count() > 1)
        && g.sometimes("whole stage inputs", 30)
    {
        let loaded = g.load(whole);
        return Some(g.emit(Op::CompositeExtract, num, (loaded, index as u32), lanes));
    }
    let pointer = element.of(g, whole);
    let may_interpolate = g.stage.model == Fragment && num.scalar() == Num::FLOAT && input.vertices.is_none();
    if may_interpolate && g.sometimes_with(Capability::InterpolationFunction, "InterpolationFunction", 30) {
        return Some(interpolated(g, pointer, num, lanes));
    }
    Some(g.emit(Op::Load, num, pointer, lanes))
}

/// With one sample, in a pixel that is covered whole, that and the centroid are at the centre.
fn interpolated(g: &mut Generator, input: Pointer, num: Num, lanes: Lanes) -> Val {
    use GlslStd450Op::*;
    let ops = [InterpolateAtCentroid, InterpolateAtSample, InterpolateAtOffset];
    match g.pick(&ops[..if g.is_judged { 2 } else { 3 }]) {
        InterpolateAtSample => {
            let sample = g.leaf_with(Num::INT, |_| 0);
            g.glsl(InterpolateAtSample, num, (input, &sample), lanes)
        }
        InterpolateAtOffset => {
            let offset = g.leaf_with(VEC2, |rng| from_f64(f64::from(rng.random_range(-8..8)) / 16.0, 32));
            g.glsl(InterpolateAtOffset, num, (input, &offset), num.opaque_lanes())
        }
        op => g.glsl(op, num, input, lanes),
    }
}

pub(super) fn form(g: &mut Generator, num: Num) -> Option<Val> {
    let val = read(g, |from| fits(from, num))?;
    Some(fitted(g, &val, num))
}

pub(super) fn statement(g: &mut Generator) -> Option<()> {
    for _ in 0..=g.below(2) {
        let val = read(g, |_| true)?;
        g.output(&val);
    }
    Some(())
}
