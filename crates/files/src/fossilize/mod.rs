//! Fossilize's captures of the pipelines that a program has built.
//!
//! A game's has tens of thousands, so opening one only indexes it, and an entry is unpacked when it is asked for.
//!
//! Only what says how a shader is compiled is taken: the stages, with those of linked libraries, their entry points,
//! specialisation and subgroups, and the layout. Resources, fixed state and the size of a run are made up later.
//! Captures are often cut short, so what is missing or damaged costs only the stage or pipeline that needs it. The
//! folders that `fossilize-convert-db` writes are not read.

mod archive;
mod objects;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::Path;

use pipeline::Selection;
use pipeline::scene::{Layout, LayoutBinding};
use serde::de::DeserializeOwned;

use crate::Error;
pub(crate) use archive::MAGIC;
use archive::{Archive, Key, Tag};
use objects::Handle;

/// Of one pipeline, with all that it is linked from.
const MAX_STAGES: usize = 4096;
const MAX_LIBRARIES: usize = 4096;
const MAX_SETS: usize = 64;
const MAX_BINDINGS: usize = 1 << 16;

/// Archives that refer to each other's entries, as the files of one program do.
#[derive(Default)]
pub(crate) struct Capture {
    archives: Vec<Archive>,
    /// The first entry with each key.
    places: HashMap<Key, Place>,
}

/// An entry of a capture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place {
    archive: u32,
    entry: u32,
}

pub(crate) struct Pipeline {
    /// Each with its module, or why that cannot be had. They are in no order.
    pub stages: Vec<(Selection, Result<Vec<u8>, Error>)>,
    /// `None` if the capture lacks any part of it. The least one that the stages need is then used.
    pub layout: Option<Layout>,
    /// The libraries that it lacks.
    pub warnings: Vec<Error>,
}

impl Capture {
    /// Adds a file. Gives its number, and a warning if it was cut short.
    pub fn add(&mut self, path: &Path) -> Result<(usize, Option<Error>), Error> {
        let (mut archive, number) = (Archive::open(path)?, self.archives.len());
        if archive.is_side_file() {
            archive.entries.clear();
        }
        for (entry, index) in archive.entries.iter().zip(0..) {
            self.places.entry(entry.key).or_insert(Place { archive: number as u32, entry: index });
        }
        let cut = |at| format!("it is cut short, or a length is damaged, so the entries before byte {at} are taken");
        let warning = archive.cut_at.map(|at| Error::new(path, cut(at)));
        self.archives.push(archive);
        Ok((number, warning))
    }

    /// A file's pipelines, and then the modules after the last of them. A program makes its modules first, so those
    /// are the ones whose pipelines a capture that was cut short has lost. Which others are in no pipeline cannot be
    /// told from the index.
    pub fn contents(&self, number: usize) -> Result<Vec<Place>, Error> {
        let Archive { path, entries, .. } = &self.archives[number];
        let last_pipeline = entries.iter().rposition(|entry| entry.key.tag.is_pipeline());
        let is_unclaimed = |index: usize| entries[index].key.tag == Tag::Module && Some(index) > last_pipeline;
        let has_modules = self.places.keys().any(|key| key.tag == Tag::Module);
        let taken = (0..entries.len()).filter(|&index| entries[index].key.tag.is_pipeline() || is_unclaimed(index));
        let taken = Vec::from_iter(taken.map(|index| Place { archive: number as u32, entry: index as u32 }));
        if taken.is_empty() || !has_modules {
            return Err(Error::new(path, "there is no SPIR-V in this Fossilize archive"));
        }
        Ok(taken.into_iter().filter(|place| self.places[&self.key(*place)] == *place).collect())
    }

    fn key(&self, Place { archive, entry }: Place) -> Key {
        self.archives[archive as usize].entries[entry as usize].key
    }

    pub fn hash(&self, place: Place) -> u64 {
        self.key(place).hash
    }

    pub fn error(&self, place: Place, cause: impl std::fmt::Display) -> Error {
        Error::new(&self.archives[place.archive as usize].path, format_args!("{}: {cause}", self.key(place)))
    }

    fn read<T: DeserializeOwned, R>(
        &self,
        place: Place,
        take: impl FnOnce(T, &[u8]) -> Result<R, String>,
    ) -> Result<R, Error> {
        let archive = &self.archives[place.archive as usize];
        let entry = &archive.entries[place.entry as usize];
        let parse = |body: Vec<u8>| objects::parse(&body, entry.key.hash).and_then(|(object, tail)| take(object, tail));
        archive.body(entry).and_then(parse).map_err(|cause| self.error(place, cause))
    }

    fn find(&self, tag: Tag, Handle(hash): Handle) -> Option<Place> {
        self.places.get(&Key { tag, hash }).copied()
    }

    fn module(&self, place: Place) -> Result<Vec<u8>, Error> {
        self.read(place, |module: objects::Module, tail| module.bytes(tail))
    }

    /// A module by itself is a pipeline of one stage.
    pub fn pipeline(&self, place: Place) -> Result<Pipeline, Error> {
        let tag = self.key(place).tag;
        if tag == Tag::Module {
            return Ok(Pipeline {
                stages: vec![(Selection::default(), self.module(place))],
                layout: None,
                warnings: Vec::new(),
            });
        }
        let (mut stages, mut layout, mut warnings) = (Vec::new(), Handle::default(), Vec::new());
        let (mut waiting, mut seen) = (VecDeque::from([place]), BTreeSet::from([Handle(self.hash(place))]));
        while let Some(next) = waiting.pop_front() {
            let part: objects::Pipeline = self.read(next, |part, _| Ok(part))?;
            layout = if next == place { part.layout } else { layout };
            for library in part.libraries().filter(|&library| seen.insert(library)) {
                let missing =
                    format_args!("it is linked from pipeline {:016x}, which is not in the capture", library.0);
                match self.find(tag, library) {
                    Some(found) => waiting.push_back(found),
                    None => warnings.push(self.error(place, missing)),
                }
            }
            stages.extend(part.stage.into_iter().chain(part.stages));
            if stages.len() > MAX_STAGES || seen.len() > MAX_LIBRARIES {
                return Err(self.error(place, format_args!("it is over the limit of {MAX_STAGES} stages or libraries")));
            }
        }
        let mut room = crate::bytes::SIZE_LIMIT as usize;
        let mut unpack = |stage: &objects::Stage| {
            let missing = || format!("its module {:016x} is not in the capture", stage.module.0);
            let module = self.find(Tag::Module, stage.module).ok_or_else(|| self.error(place, missing()));
            let module = module.and_then(|module| self.module(module));
            let too_large = || format!("its modules are over the limit of {} MiB", crate::bytes::SIZE_LIMIT >> 20);
            room = room.checked_sub(module.as_ref().map_or(0, Vec::len)).ok_or_else(too_large)?;
            Ok::<_, String>((stage.selection()?, module))
        };
        let stages = stages.iter().map(&mut unpack).collect::<Result<_, _>>();
        Ok(Pipeline {
            stages: stages.map_err(|cause| self.error(place, cause))?,
            layout: self.layout(layout)?,
            warnings,
        })
    }

    fn layout(&self, handle: Handle) -> Result<Option<Layout>, Error> {
        let Some(place) = self.find(Tag::PipelineLayout, handle) else { return Ok(None) };
        let whole: objects::PipelineLayout = self.read(place, |layout, _| Ok(layout))?;
        let mut bindings = Vec::new();
        for (&handle, set) in whole.set_layouts.iter().zip(0..).filter(|(handle, _)| handle.0 != 0) {
            let Some(part) = self.find(Tag::SetLayout, handle) else { return Ok(None) };
            let part: objects::SetLayout = self.read(part, |layout, _| Ok(layout))?;
            bindings.extend(part.bindings.iter().map(|each| LayoutBinding {
                set,
                binding: each.binding,
                descriptor_type: each.descriptor_type,
                count: each.descriptor_count,
                stages: each.stage_flags,
            }));
            if set as usize >= MAX_SETS || bindings.len() > MAX_BINDINGS {
                let limit = format_args!("it is over the limit of {MAX_SETS} sets or {MAX_BINDINGS} bindings");
                return Err(self.error(place, limit));
            }
        }
        Ok(Some(Layout { bindings, push_constant_ranges: whole.push_constant_ranges() }))
    }
}
