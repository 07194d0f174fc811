//! The shaders that a hunt starts from.

mod glsl;
mod original;

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use files::{Language, Shader};
use ir::TargetEnv;

use crate::{Result, Validity};
pub(crate) use original::{Original, fuel_for_variants};

/// Past this, a shader is read and run again each time that it is picked.
const CACHE_BYTES: usize = 160 << 20;

enum Source {
    BuiltIn(Box<Shader>),
    File(files::Source),
}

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
    shaders: Vec<(Source, Mutex<State>)>,
    env: Option<TargetEnv>,
    kept_bytes: AtomicUsize,
    /// Whether facts are learned by running each shader. They are unless this is cleared.
    pub learns_facts: bool,
}

impl Originals {
    /// With no files, the built-in shaders. A file that is named is read at once, so that a slip is an error; a bad
    /// one in a folder is passed over with a warning.
    pub fn new(files: &[files::Source], env: Option<TargetEnv>) -> Result<Originals> {
        let mut sources = Vec::new();
        if files.is_empty() {
            let fits = |shader: &Shader| env.is_none_or(|env| shader.context.version() <= env.version());
            for mut shader in Shader::built_in(None)?.into_iter().filter(fits) {
                shader.context.env = env.unwrap_or(shader.context.env);
                sources.push(Source::BuiltIn(Box::new(shader)));
            }
        }
        for file in with_distinct_names(files) {
            let is_named = !file.is_in_folder;
            let source = Source::File(file);
            if is_named {
                source.read(env)?.given_inputs(None)?;
            }
            sources.push(source);
        }
        let shaders = sources.into_iter().map(|source| (source, Mutex::new(State::Unread))).collect();
        Ok(Originals { shaders, env, kept_bytes: AtomicUsize::new(0), learns_facts: true })
    }

    pub fn count(&self) -> usize {
        self.shaders.len()
    }

    /// What findings call it.
    pub(crate) fn name(&self, index: usize) -> String {
        match &self.shaders[index].0 {
            Source::BuiltIn(shader) => shader.path.display().to_string(),
            Source::File(file) => file.name.display().to_string(),
        }
    }

    pub(crate) fn is_users(&self, index: usize) -> bool {
        matches!(self.shaders[index].0, Source::File(_))
    }

    /// The shader on each set of its inputs, or why it cannot be used.
    /// What the user should know of it is said the first time.
    pub(crate) fn get(
        &self,
        index: usize,
        validity: &Validity,
        warn: &dyn Fn(String),
    ) -> Result<Vec<Arc<Original>>, String> {
        let (source, state) = &self.shaders[index];
        let mut state = state.lock().unwrap();
        let is_first = match &*state {
            State::Kept(sets) => return Ok(sets.clone()),
            State::Unusable(why) => return Err(why.clone()),
            other => matches!(other, State::Unread),
        };
        let sets: Vec<_> = match self.load(source, validity) {
            Ok(sets) => sets.into_iter().map(Arc::new).collect(),
            Err(error) => {
                warn(format!("{error}; the shader is left out"));
                *state = State::Unusable(error.to_string());
                return Err(error.to_string());
            }
        };
        sets[0].shader.warnings.iter().filter(|_| is_first).for_each(|warning| warn(warning.to_string()));
        let bytes: usize = sets.iter().map(|original| original.bytes()).sum();
        let within_budget = |kept: usize| Some(kept + bytes).filter(|&total| total <= CACHE_BYTES);
        let is_kept = self.kept_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, within_budget).is_ok();
        *state = if is_kept { State::Kept(sets.clone()) } else { State::Dropped };
        Ok(sets)
    }

    fn load(&self, source: &Source, validity: &Validity) -> Result<Vec<Original>> {
        let mut shader = source.read(self.env)?;
        if let Some(why) = pipeline::miscounted_array(&shader.context.words()) {
            return Err(files::Error::new(&shader.path, format_args!("the module is invalid: {why}")).into());
        }
        let own = shader.context.env;
        let env =
            validity.0.as_ref().map_or(Ok(own), |validator| validator.environment_for(&shader, self.env.is_none()))?;
        shader.warn_if_judged_for(env);
        let mut sets = Original::on_each_set(shader, env)?;
        for original in &mut sets {
            let fuel = original.fuel();
            if let (Ok(oracle), true) = (&original.oracle, self.learns_facts) {
                original.shader.learn_facts(oracle.case().inputs(), fuel);
            }
            if let Source::File(file) = source {
                // Nothing more is read from beside it, and findings call it by this.
                original.shader.path.clone_from(&file.name);
            }
        }
        Ok(sets)
    }
}

impl Source {
    fn read(&self, env: Option<TargetEnv>) -> Result<Shader> {
        match self {
            Source::BuiltIn(shader) => Ok(Shader::clone(shader)),
            Source::File(files::Source { path, language, .. }) => Ok(match language {
                Language::SpirV => Shader::load(path, env)?,
                Language::Glsl => Shader::compiled_from(path, &glsl::compile(path, env)?, env)?,
            }),
        }
    }
}

/// Shaders of one name, from two folders, go by their whole paths.
fn with_distinct_names(files: &[files::Source]) -> impl Iterator<Item = files::Source> {
    let mut bearers = HashMap::<_, usize>::new();
    files.iter().for_each(|file| *bearers.entry(&file.name).or_default() += 1);
    files.iter().map(move |file| match bearers[&file.name] {
        1 => file.clone(),
        _ => files::Source { name: file.path.clone(), ..file.clone() },
    })
}
