//! The originals that some files give, as a hunt takes them: alone, among other stages, and specialised.

use std::path::PathBuf;
use std::sync::OnceLock;

use files::{Bundle, Collection, Error, Shader, Validator};
use ir::TargetEnv;

use crate::Subject;

enum Source {
    File(PathBuf),
    Bundle(Bundle),
}

type Subjects<'a> = Result<Vec<Subject<'a>>, Error>;

/// How each original is taken.
#[derive(Clone, Copy, Default)]
pub struct Treatment {
    pub env: Option<TargetEnv>,
    pub learns_facts: bool,
    pub keeps_known: bool,
}

/// Each file, pair, script or captured pipeline is read when it is first picked.
pub struct Originals<'a> {
    sources: Vec<(Source, OnceLock<Subjects<'a>>)>,
    treatment: Treatment,
    validator: &'a Validator,
}

impl<'a> Originals<'a> {
    pub fn new(found: &Collection, treatment: Treatment, validator: &'a Validator) -> Originals<'a> {
        let files = found.paths().map(|path| Source::File(path.into()));
        let bundles = found.pairs().into_iter().chain(found.bundles.iter().cloned()).map(Source::Bundle);
        let sources = files.chain(bundles).map(|source| (source, OnceLock::new())).collect();
        Originals { sources, treatment, validator }
    }

    /// How many seeds it takes to go round them once.
    pub fn round(&self) -> u64 {
        self.sources.len() as u64
    }

    /// The original for a seed, unless no source gives any.
    pub fn pick(&self, seed: u64) -> Result<Option<&Subject<'a>>, Error> {
        // A stride keeps a short sweep from seeing only the start of a folder.
        for position in
            (0..self.round()).map(|skipped| (seed.wrapping_mul(7919) % self.round() + skipped) % self.round())
        {
            let (source, subjects) = &self.sources[position as usize];
            let subjects = subjects.get_or_init(|| self.subjects_of(source)).as_ref().map_err(Clone::clone)?;
            if !subjects.is_empty() {
                return Ok(Some(&subjects[(seed / self.round()) as usize % subjects.len()]));
            }
        }
        Ok(None)
    }

    /// Those that have been read.
    pub fn picked(&self) -> impl Iterator<Item = &Subject<'a>> {
        self.sources.iter().filter_map(|(_, subjects)| subjects.get()?.as_ref().ok()).flatten()
    }

    /// A bad member of a bundle is left out, since a test suite holds such on purpose.
    fn subjects_of(&self, source: &Source) -> Subjects<'a> {
        let warn = |error: Error| eprintln!("warning: {error}; it is left out");
        let opened = match source {
            Source::File(path) => return self.taken(vec![Shader::load(path, self.treatment.env)?]),
            Source::Bundle(bundle) => bundle.open(self.treatment.env).map_err(warn),
        };
        let members = opened.iter().flat_map(|opened| opened.members.iter().map(|member| opened.settings(member)));
        Ok(members
            .filter_map(|settings| self.taken(settings.map_err(warn).ok()?).map_err(warn).ok())
            .flatten()
            .collect())
    }

    /// `settings` are one shader with each of the inputs that come with it.
    fn taken(&self, settings: Vec<Shader>) -> Subjects<'a> {
        let subject = |shader| Subject::new(shader, self.validator);
        let mut subjects = settings.into_iter().map(subject).collect::<Result<Vec<_>, _>>()?;
        for other in subjects.last().map(Subject::other_selections).unwrap_or_default() {
            subjects.push(subject(other)?);
        }
        let Treatment { learns_facts, keeps_known, .. } = self.treatment;
        let subjects = subjects.into_iter().map(|subject| subject.keeping_known(keeps_known));
        Ok(subjects.map(|subject| if learns_facts { subject.with_learned_facts() } else { subject }).collect())
    }
}
