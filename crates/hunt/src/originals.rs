//! The shaders that a hunt starts from.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use files::{Language, Shader};
use interp::{Oracle, Program};
use ir::TargetEnv;
use pipeline::Inputs;

use crate::target::Target;
use crate::{Result, Validity, glsl};

/// A shader that needs more is compiled but its result is not judged, which keeps a hunt moving.
pub(crate) const FUEL: u64 = 5_000_000;
/// Past this, a shader is read and run again each time that it is picked.
const CACHE_BYTES: usize = 160 << 20;
const BYTES_PER_INSTRUCTION: usize = 256;

pub(crate) struct Original {
    pub shader: Shader,
    /// The environment in which it and its variants are judged.
    pub env: TargetEnv,
    pub words: Vec<u32>,
    /// There is none unless it finishes cleanly on the interpreter.
    pub oracle: Option<Oracle>,
}

impl Original {
    /// One for each set of its inputs, since facts are learned from those. Never empty.
    pub fn on_each_set(shader: Shader, env: TargetEnv) -> Result<Vec<Original>> {
        let (words, given) = (shader.context.words(), shader.given_inputs(None)?);
        let oracles: Vec<_> = match Program::new(&words).ok().map(|program| given.panel(&program, 0, FUEL)) {
            Some(Err(error)) if error.path != shader.path => return Err(error.into()),
            Some(Ok(Ok(panel))) => panel.into_oracles().map(Some).collect(),
            _ => vec![None],
        };
        Ok(oracles
            .into_iter()
            .map(|oracle| Original { shader: shader.clone(), env, words: words.clone(), oracle })
            .collect())
    }

    pub fn inputs(&self) -> Inputs {
        self.oracle.as_ref().map(|oracle| Inputs::clone(oracle.case().inputs())).unwrap_or_default()
    }

    /// The oracle of a module that was cut down from a variant, on the same inputs.
    pub fn oracle_of(&self, words: &[u32]) -> Option<Oracle> {
        self.oracle.as_ref()?.for_module(words, FUEL).ok()
    }

    /// About how much memory it holds.
    fn bytes(&self) -> usize {
        let of_run = |oracle: &Oracle| {
            let outputs: usize = oracle.results().outputs.words.values().map(Vec::len).sum();
            32 * outputs + 4 * oracle.case().inputs().word_count() as usize
        };
        BYTES_PER_INSTRUCTION * self.shader.context.age() + self.oracle.as_ref().map_or(0, of_run)
    }

    /// The environment in which the target is to take this shader, if it is to take it at all.
    pub fn env_on(&self, target: &Target, validity: &Validity) -> Result<Option<TargetEnv>> {
        let env = target.target_env.as_deref().and_then(|name| name.parse().ok()).unwrap_or(self.env);
        let module = &self.shader.context;
        let fits = (env.is_vulkan() || !target.is_driver())
            && (env == self.env
                || module.version() <= env.version() && validity.objection(&self.words, env)?.is_none());
        Ok(fits.then_some(env))
    }
}

enum Source {
    BuiltIn(Box<Shader>),
    File(files::Source),
}

enum State {
    Unread,
    Kept(Vec<Arc<Original>>),
    /// It has been read, and was too large to keep.
    Dropped,
    Unusable,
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

    /// The shader on each set of its inputs, or `None` if it cannot be used.
    /// What the user should know of it is said the first time.
    pub(crate) fn get(&self, index: usize, validity: &Validity, warn: &dyn Fn(String)) -> Option<Vec<Arc<Original>>> {
        let (source, state) = &self.shaders[index];
        let mut state = state.lock().unwrap();
        let is_first = match &*state {
            State::Kept(sets) => return Some(sets.clone()),
            State::Unusable => return None,
            other => matches!(other, State::Unread),
        };
        let sets: Vec<_> = match self.load(source, validity) {
            Ok(sets) => sets.into_iter().map(Arc::new).collect(),
            Err(error) => {
                warn(format!("{error}; the shader is left out"));
                *state = State::Unusable;
                return None;
            }
        };
        sets[0].shader.warnings.iter().filter(|_| is_first).for_each(|warning| warn(warning.to_string()));
        let bytes: usize = sets.iter().map(|original| original.bytes()).sum();
        let within_budget = |kept: usize| Some(kept + bytes).filter(|&total| total <= CACHE_BYTES);
        let is_kept = self.kept_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, within_budget).is_ok();
        *state = if is_kept { State::Kept(sets.clone()) } else { State::Dropped };
        Some(sets)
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
            if let Some(oracle) = original.oracle.as_ref().filter(|_| self.learns_facts) {
                original.shader.learn_facts(oracle.case().inputs(), FUEL);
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
