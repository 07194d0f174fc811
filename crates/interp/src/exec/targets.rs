//! Collects what each invocation outputs, and then the results of the run.

use super::stage::OutputCapture;
use super::{Lane, MAX_CELLS, Machine, Stop};
use crate::texel::{encode, location_words};
use crate::value::{Approx, Cell};
use crate::{Invocation, Results};
use pipeline::interface::{ColourTarget, Format, StageComponent};
use pipeline::{Allowed, Outputs, Place};
use spirv::BuiltIn;

#[derive(Clone, Copy)]
struct Word {
    strict: u32,
    allowed: Allowed,
    written: bool,
}

impl Word {
    const CLEARED: Word = Word { strict: 0, allowed: Allowed::Exact(0), written: false };
}

/// The outputs of a fragment or vertex shader.
#[derive(Default)]
pub struct Targets {
    words: Outputs<Word>,
    colours: Vec<ColourTarget>,
    /// The workgroups of the dispatch in progress, or of the task.
    pub(super) groups: [u32; 3],
    /// In a scene, these take the outputs instead.
    pub(super) capture: Option<OutputCapture>,
    /// In a scene, whether each store has been sampled.
    pub(super) sampled: Vec<bool>,
}

impl Targets {
    fn put(&mut self, place: Place, start: usize, words: impl IntoIterator<Item = Word>) {
        let target = self.words.words.get_mut(&place).and_then(|words| words.get_mut(start..));
        target.into_iter().flatten().zip(words).for_each(|(place, word)| *place = word);
    }
}

fn word(cell: Cell) -> Word {
    Word { strict: cell.bits as u32, allowed: cell.allowed(), written: true }
}

fn place_of(target: &ColourTarget) -> (Place, usize) {
    if target.is_pixels() { (Place::Pixels, 1) } else { (Place::Target(target.location), 4) }
}

impl Machine<'_> {
    pub(super) fn set_up_targets(&mut self) -> Result<(), Stop> {
        let (interface, mut places) = (self.interface, Vec::new());
        let mut count = self.inputs.vertices.unwrap_or(0) as usize;
        if let Some([width, height]) = self.inputs.framebuffer {
            count = (width * height) as usize;
            self.targets.colours = interface.colour_targets();
            places.extend(self.targets.colours.iter().map(place_of));
            places.extend(interface.replaces_depth().then_some((Place::Depth, 1)));
        } else if count > 0 {
            places.extend(interface.outputs.iter().map(|output| (Place::VertexOutput(output.location), 4)));
            let listed =
                self.code.built_in_outputs.iter().filter(|each| interface.built_in_outputs.contains(&each.built_in));
            places.extend(listed.map(|each| (Place::VertexBuiltIn(each.built_in as u32), each.len as usize)));
            places.dedup();
        }
        if places.iter().map(|(_, each)| each * count).sum::<usize>() > MAX_CELLS {
            return Err(Stop::Unsupported(format!("more than {MAX_CELLS} words of stage outputs")));
        }
        self.targets.words =
            places.into_iter().map(|(place, each)| (place, vec![Word::CLEARED; each * count])).collect();
        Ok(())
    }

    fn output(&self, lane: &Lane, output: &StageComponent) -> Cell {
        let base = self.code.stage_variables.get(&output.variable);
        base.map_or(Cell::UNDEFINED, |&base| lane.frame[(base + output.index).index()])
    }

    fn built_in_output(&self, lane: &Lane, built_in: BuiltIn) -> Option<Cell> {
        let variable = self.code.built_in_outputs.iter().find(|each| each.built_in == built_in)?;
        lane.frame[variable.base.span(variable.len)].first().copied()
    }

    fn location(&self, lane: &Lane, outputs: &[StageComponent], converts: bool) -> [Cell; 4] {
        location_words(outputs, converts, self.choices.mode, |output| self.output(lane, output))
    }

    pub(super) fn collect_outputs(&mut self, lane: &Lane) {
        if let Some(capture) = &mut self.targets.capture {
            return capture.take(lane);
        }
        match lane.invocation {
            Invocation::Compute { .. } | Invocation::Primitive(_) => {}
            Invocation::Fragment { x, y } => {
                let [width, height] = self.inputs.framebuffer.unwrap_or_default();
                if x < width && y < height {
                    self.collect_fragment(lane, (y * width + x) as usize);
                }
            }
            Invocation::Vertex(index) => {
                for (location, outputs) in self.interface.outputs_by_location() {
                    let cells = self.location(lane, outputs, false);
                    self.targets.put(Place::VertexOutput(location), 4 * index as usize, cells.map(word));
                }
                for each in &self.code.built_in_outputs {
                    let words = lane.frame[each.base.span(each.len)].iter().copied().map(word);
                    self.targets.put(
                        Place::VertexBuiltIn(each.built_in as u32),
                        index as usize * each.len as usize,
                        words,
                    );
                }
            }
        }
    }

    fn collect_fragment(&mut self, lane: &Lane, pixel: usize) {
        let mask = self.built_in_output(lane, BuiltIn::SampleMask).map(Cell::as_integer);
        let discarded = lane.helper || mask.is_some_and(|mask| !mask.is_undefined() && mask.bits & 1 == 0);
        let unsure = lane.may_discard || (self.tracks() && !lane.helper && mask.is_some_and(|mask| !mask.is_exact()));
        let shown = |word: Word| {
            let word = if discarded { Word::CLEARED } else { word };
            if unsure { Word { allowed: Allowed::Unknown, ..word } } else { word }
        };
        for (index, (_, outputs)) in (0..self.targets.colours.len()).zip(self.interface.outputs_by_location()) {
            let target = self.targets.colours[index];
            let (cells, (place, each)) = (self.location(lane, outputs, true), place_of(&target));
            if target.is_pixels() {
                let bytes = cells.map(|cell| encode(Format::RGBA8, cell, self.choices.mode));
                let strict = u32::from_le_bytes(bytes.map(|byte| byte.bits as u8));
                self.targets.put(
                    place,
                    pixel,
                    [shown(Word { strict, allowed: Cell::allowed_of_bytes(bytes), written: true })],
                );
            } else {
                let stored = cells.map(|cell| encode(Format::wide(target.number), cell, self.choices.mode));
                self.targets.put(place, each * pixel, stored.map(word).map(shown));
            }
        }
        if self.interface.replaces_depth() {
            let depth = self.built_in_output(lane, BuiltIn::FragDepth).unwrap_or(Cell::UNDEFINED);
            self.targets.put(Place::Depth, pixel, [shown(word(self.stored_depth(depth)))]);
        }
    }

    /// A depth outside 0 to 1 is undefined.
    fn stored_depth(&self, depth: Cell) -> Cell {
        let inside = |(low, high): (f64, f64)| low >= 0.0 && high <= 1.0;
        let value = f64::from(f32::from_bits(depth.bits as u32));
        let approx = Approx::of(depth, 32);
        match (self.tracks(), depth.is_exact()) {
            _ if self.interface.modes.contains(&spirv::ExecutionMode::EarlyFragmentTests) => Cell::UNDEFINED,
            (_, true) if !inside((value, value)) => Cell::UNDEFINED,
            (false, _) => depth,
            _ if approx.is_some_and(|approx| inside(approx.bounds())) => Approx::cell(approx, depth.bits, 32),
            _ => depth.to_unknown(),
        }
    }

    pub(super) fn results(&mut self) -> Results {
        let mut results = Results { volatile: vec![self.memory.finish_trace()], ..Results::default() };
        let mut add = |place, words: &mut dyn Iterator<Item = Word>, before: &[u32], unknown: bool| {
            let (strict, mut allowed, written): (Vec<u32>, Vec<Allowed>, Vec<bool>) =
                words.map(|word| (word.strict, word.allowed, word.written)).collect();
            if unknown {
                allowed.fill(Allowed::Unknown);
            }
            let before = before.iter().chain(std::iter::repeat(&0));
            // The next stage sees nothing of an output that is dropped, even if it was to be zero.
            let is_sent = !matches!(place, Place::Buffer(_) | Place::Image(_) | Place::Memory(_))
                && allowed.iter().zip(&written).any(|(allowed, &written)| written && allowed.is_known());
            if is_sent || allowed.iter().zip(before).any(|(allowed, &before)| !allowed.admits(before)) {
                results.changed.insert(place);
            }
            results.outputs.words.insert(place, strict);
            results.allowed.words.insert(place, allowed);
            results.written.words.insert(place, written);
        };
        for (place, words) in std::mem::take(&mut self.targets.words.words) {
            add(place, &mut words.into_iter(), &[], self.all_unknown);
        }
        for store in &self.memory.stores {
            let before = match store.place {
                Some(Place::Buffer(slot)) => self.inputs.buffer(slot).map(|buffer| &buffer.words),
                Some(Place::Image(slot)) => self.inputs.image(slot).map(|image| &image.words),
                Some(Place::Memory(index)) => self.inputs.memory.get(index as usize).map(|memory| &memory.words),
                _ => None,
            };
            if let Some((place, before)) = store.place.zip(before) {
                let mut words =
                    store.cells.iter().zip(&store.written).map(|(&cell, &written)| Word { written, ..word(cell) });
                add(place, &mut words, before, self.all_unknown || store.tainted);
            }
        }
        results
    }
}
