//! What the variables of one part hold.

use super::objects::Object;
use super::places::Place;
use super::spaces::Space;
use super::types::Type;
use crate::prelude::*;

/// An invocation has its variables, or its rows of them, to itself. So each scalar has one track.
#[derive(Default)]
pub struct Model {
    /// The scalars of all variables, one after another.
    pub cells: Vec<Track>,
    /// The largest places that the invocation owns. They may alias.
    pub roots: Vec<Place>,
    /// Pointers that dominate the code that comes next.
    pub visited: Vec<Place>,
    pub written: Vec<Place>,
    /// Values that were loaded, and are output only after later stores.
    pub held: Vec<Object>,
    /// The row that each invocation owns, once they have swapped.
    pub rows: Vec<u64>,
}

fn distinct(first: &Track) -> Vec<u64> {
    let mut all = first.points().unwrap_or_default().to_vec();
    all.sort_unstable();
    all.dedup();
    all
}

impl Model {
    /// Adds memory that starts with these contents, and gives the number of its first scalar.
    pub fn allocate(&mut self, g: &Generator, mut cells: Vec<Track>, is_writable: bool) -> u64 {
        // A later turn finds what the last one left.
        if is_writable && g.flow.repeats {
            cells.fill(Track::Opaque);
        }
        let first = self.cells.len() as u64;
        self.cells.extend(cells);
        first
    }

    pub fn read(&self, g: &Generator, space: Space, first: &Track, count: usize) -> Vec<Track> {
        // A helper invocation's stores do nothing there, so no index or divisor may rest on one.
        if g.stage.model == spirv::ExecutionModel::Fragment && space.is_visible() {
            return vec![Track::Opaque; count];
        }
        let all = distinct(first);
        let position = |first: &u64| all.partition_point(|other| other < first) as u64;
        let selector = Track::Exact(first.points().into_iter().flatten().map(position).collect());
        let cell = |at: usize| match Vec::from_iter(all.iter().map(|&first| &self.cells[first as usize + at]))[..] {
            [only] => only.clone(),
            ref options => Track::chosen(&selector, options),
        };
        (0..count).map(cell).collect()
    }

    /// At the points where the condition holds.
    pub fn write(&mut self, g: &Generator, first: &Track, cells: &[Track], condition: &Track) {
        for start in distinct(first) {
            let hits = |[first, holds]: [u64; 2]| Some(u64::from(first == start) & holds);
            let is_hit = g.evaluate([first, condition], hits).expect("it has no domain");
            for (old, new) in self.cells[start as usize..].iter_mut().zip(cells) {
                *old = if is_hit.constant() == Some(1) { new.clone() } else { Track::chosen(&is_hit, &[old, new]) };
            }
        }
    }

    pub fn load(&self, g: &mut Generator, place: &Place) -> Object {
        let cells = self.read(g, place.space, &place.first, place.of.cells);
        let object = Object { value: place.load(g), of: place.of.clone(), cells };
        g.pool.extend(object.val());
        object
    }

    /// The object may have any type of the place's plan.
    pub fn store(&mut self, g: &mut Generator, place: &Place, object: &Object) {
        let value = object.adapted(g, &place.of).value;
        place.store(g, value);
        self.note_store(g, place, &object.cells);
    }

    pub fn note_store(&mut self, g: &Generator, place: &Place, cells: &[Track]) {
        self.write(g, &place.first, cells, &Track::of(1));
        self.written.push(place.clone());
    }

    /// A settled place that is wanted, under a root or an earlier pointer that suits. Without one, it emits nothing.
    pub fn find(
        &mut self,
        g: &mut Generator,
        suits: impl Fn(&Place) -> bool,
        is_wanted: &dyn Fn(&Type) -> bool,
    ) -> Option<Place> {
        let again = if g.chance(35) { &self.visited[..] } else { &[] };
        let starts = [again, &self.roots]
            .into_iter()
            .map(|places| Vec::from_iter(places.iter().filter(|place| suits(place) && place.of.holds(is_wanted))))
            .find(|starts| !starts.is_empty())?;
        let place = g.any(&starts).walk(g, is_wanted).settled(g);
        self.visited.push(place.clone());
        Some(place)
    }

    pub fn find_writable(&mut self, g: &mut Generator, is_wanted: &dyn Fn(&Type) -> bool) -> Option<Place> {
        self.find(g, |place| place.space.is_writable, is_wanted)
    }

    /// Outputs all that a place holds, from loads of the whole or of parts.
    pub fn output(&self, g: &mut Generator, place: &Place) {
        if !place.of.plan.is_overridden() && (place.of.num().is_some() || g.chance(50)) {
            return self.load(g, place).output(g);
        }
        for at in 0..place.of.parts.len() as u32 {
            let part = place.part(g, at);
            self.output(g, &part);
        }
    }

    /// Outputs the values that are held, and what has been stored where the judge does not look.
    pub fn finish(&mut self, g: &mut Generator) {
        std::mem::take(&mut self.held).iter().for_each(|object| object.output(g));
        let is_hidden = |place: &&Place| !place.space.is_laid_out || place.space.class == StorageClass::Workgroup;
        let size = |places: &[Place]| places.iter().filter(is_hidden).map(|place| place.of.cells).sum::<usize>();
        let is_partial = size(&self.written) < size(&self.roots) && size(&self.written) > 0 && g.chance(50);
        let places = if is_partial { &self.written } else { &self.roots };
        places.iter().filter(is_hidden).for_each(|place| self.output(g, place));
    }
}
