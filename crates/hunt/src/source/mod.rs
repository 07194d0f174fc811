//! The shaders that a hunt starts from.

mod lighter;
mod load;
mod new;
mod original;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use files::{Bundle, Collection, Opened, Shader};
use ir::TargetEnv;

use crate::{Result, Validity};
pub(crate) use new::New;
pub use new::Origin;
pub(crate) use original::Original;

/// Past this, a shader is read and run again each time that it is picked.
const CACHE_BYTES: usize = 160 << 20;

/// What takes a turn.
enum Source {
    BuiltIn(Box<Shader>),
    File(Box<files::Source>),
    /// Its members take its turns one after another. Its file goes by this name.
    Bundle(Bundle, Arc<PathBuf>),
}

/// A shader of a source, with what findings call it.
type Member = (String, State);

enum State {
    Unread,
    Kept(Vec<Arc<Original>>),
    /// It has been read, and was too large to keep.
    Dropped,
    /// With the reason.
    Unusable(String),
}

/// Each shader is read when it is first picked.
pub struct Originals {
    /// The members are not known until then.
    sources: Vec<(Source, Mutex<Option<Vec<Member>>>)>,
    pub(crate) env: Option<TargetEnv>,
    kept_bytes: AtomicUsize,
    /// Whether facts are learned by running each shader. They are unless this is cleared.
    pub learns_facts: bool,
    /// Generated shaders go with the built-in ones, and mutants with the user's, unless this is cleared.
    pub new_origin: Option<Origin>,
}

/// The shader whose turn it is.
pub(crate) struct Picked {
    pub source: usize,
    pub member: usize,
    /// How many the source has.
    pub members: usize,
    pub name: String,
    /// It on each set of its inputs, or why it cannot be used. There are none if the source has no shader.
    pub sets: Result<Vec<Arc<Original>>, String>,
}

impl Originals {
    /// With no files, the built-in shaders. A file that is named is read at once, so that a slip is an error; a bad
    /// one in a folder, or a bad pipeline in a capture, is passed over with a warning.
    pub fn new(found: &Collection, env: Option<TargetEnv>) -> Result<Originals> {
        let mut sources = Vec::new();
        let has_none = found.sources.is_empty() && found.containers().is_empty();
        if has_none {
            let fits = |shader: &Shader| env.is_none_or(|env| shader.context.version() <= env.version());
            for mut shader in Shader::built_in(None)?.into_iter().filter(fits) {
                shader.context.env = env.unwrap_or(shader.context.env);
                sources.push(Source::BuiltIn(Box::new(shader)));
            }
        }
        // Files of one name, from two folders, go by their whole paths.
        let mut bearers = HashMap::<_, usize>::new();
        found.sources.iter().chain(found.containers()).for_each(|file| *bearers.entry(&file.name).or_default() += 1);
        let name =
            |file: &files::Source| if bearers.get(&file.name) > Some(&1) { &file.path } else { &file.name }.clone();
        for file in &found.sources {
            if !file.is_in_folder {
                file.load(env)?.given_inputs(None)?;
            }
            sources.push(Source::File(files::Source { name: name(file), ..file.clone() }.into()));
        }
        for of_one_file in found.bundles.chunk_by(|a, b| Arc::ptr_eq(&a.source, &b.source)) {
            let (first, name) = (&of_one_file[0], Arc::new(name(&of_one_file[0].source)));
            if !first.source.is_in_folder && of_one_file.len() == 1 {
                first.open(env)?;
            }
            sources.extend(of_one_file.iter().map(|bundle| Source::Bundle(bundle.clone(), name.clone())));
        }
        sources.extend(found.pairs().into_iter().map(|pair| Source::Bundle(pair.clone(), name(&pair.source).into())));
        let sources = sources.into_iter().map(|source| (source, Mutex::default())).collect();
        let new_origin = Some(if has_none { Origin::Generated } else { Origin::Mutant });
        Ok(Originals { sources, env, kept_bytes: AtomicUsize::new(0), learns_facts: true, new_origin })
    }

    pub(crate) fn count(&self) -> usize {
        self.sources.len()
    }

    /// How many there are of each sort, with the word for one.
    pub fn counts(&self) -> [(usize, &'static str); 4] {
        let sort = |(source, _): &(Source, _)| match source {
            Source::Bundle(bundle, _) if bundle.is_script() => "script",
            Source::Bundle(bundle, _) if bundle.is_captured() => "captured pipeline",
            Source::Bundle(..) => "pair",
            _ => "shader",
        };
        let count = |word| (self.sources.iter().filter(|source| sort(source) == word).count(), word);
        ["shader", "pair", "script", "captured pipeline"].map(count)
    }

    pub(crate) fn is_users(&self, source: usize) -> bool {
        !matches!(self.sources[source].0, Source::BuiltIn(_))
    }

    /// The member of a source that has its turn of this number. What the user should know is said the first time.
    pub(crate) fn pick(&self, index: usize, turn: u64, validity: &Validity, warn: &dyn Fn(String)) -> Picked {
        let (source, members) = &self.sources[index];
        let (mut members, mut opened) = (members.lock().unwrap(), None);
        let members = members.get_or_insert_with(|| self.members_of(source, &mut opened, warn));
        let (count, member) = (members.len().max(1), (turn % members.len().max(1) as u64) as usize);
        let picked = |name: &str, sets| Picked { source: index, member, members: count, name: name.into(), sets };
        let Some((name, state)) = members.get_mut(member) else { return picked("", Ok(Vec::new())) };
        let is_first = match &*state {
            State::Kept(sets) => return picked(name, Ok(sets.clone())),
            State::Unusable(why) => return picked(name, Err(why.clone())),
            other => matches!(other, State::Unread),
        };
        let load = |settings| load::originals(settings, name, self, validity);
        let sets: Vec<_> = match self.settings(source, member, opened).and_then(load) {
            Ok(sets) => sets.into_iter().map(Arc::new).collect(),
            Err(error) => {
                warn(format!("{error}; the shader is left out"));
                *state = State::Unusable(error.to_string());
                return picked(name, Err(error.to_string()));
            }
        };
        sets[0].shader.warnings.iter().filter(|_| is_first).for_each(|warning| warn(warning.to_string()));
        let bytes: usize = sets.iter().map(|original| original.bytes()).sum();
        let within_budget = |kept: usize| Some(kept + bytes).filter(|&total| total <= CACHE_BYTES);
        let is_kept = self.kept_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, within_budget).is_ok();
        *state = if is_kept { State::Kept(sets.clone()) } else { State::Dropped };
        picked(name, Ok(sets))
    }

    fn members_of(&self, source: &Source, opened: &mut Option<Opened>, warn: &dyn Fn(String)) -> Vec<Member> {
        let (bundle, file) = match source {
            Source::BuiltIn(shader) => return vec![(shader.path.display().to_string(), State::Unread)],
            Source::File(file) => return vec![(file.name.display().to_string(), State::Unread)],
            Source::Bundle(bundle, file) => (bundle, file),
        };
        match bundle.open(self.env) {
            Ok(whole) => {
                whole.warnings.iter().for_each(|warning| warn(warning.to_string()));
                let members = opened.insert(whole).members.iter();
                members.map(|member| (bundle.name_of(file, member), State::Unread)).collect()
            }
            Err(error) => {
                warn(format!("{error}; it is left out"));
                vec![(bundle.name_as(file), State::Unusable(error.to_string()))]
            }
        }
    }

    /// The member with each of the inputs that come with it.
    fn settings(&self, source: &Source, member: usize, opened: Option<Opened>) -> Result<Vec<Shader>> {
        Ok(match source {
            Source::BuiltIn(shader) => vec![Shader::clone(shader)],
            Source::File(file) => vec![file.load(self.env)?],
            Source::Bundle(bundle, _) => {
                let opened = opened.map_or_else(|| bundle.open(self.env), Ok)?;
                let changed = || files::Error::new(&bundle.source.path, "it has changed during the hunt");
                opened.settings(opened.members.get(member).ok_or_else(changed)?)?
            }
        })
    }
}
