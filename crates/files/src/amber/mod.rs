//! AmberScript and VkScript, the two languages of [Amber](https://github.com/google/amber).
//!
//! Either is parsed into a [`Plan`](plan::Plan), which keeps Amber's view of things, and that is lowered to a [`Scene`].
//! What is malformed or past a limit is an error. What is valid and has no place in a scene is *beyond* us.
//! An [`Export`] goes the other way, from a scene to AmberScript.
//!
//! Where Amber's source differs from its manual, the source is followed, since that is what scripts are tested against.
//! The few departures from it are noted where they are made.

mod amber_script;
mod data_files;
mod expect;
mod layout;
mod lower;
mod names;
mod number;
mod plan;
mod rewrite;
mod shaders;
mod statements;
mod tokens;
mod verdict;
mod vk_script;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ir::TargetEnv;
use pipeline::Scene;
use spirv::ExecutionModel;

use crate::Error;
use crate::names::has_extension;
use data_files::DataFiles;
pub use expect::Expectation;
use plan::{Fault, Plan};
pub use verdict::Verdict;
pub use write::{Expected, Export};

/// Of a script's text, with each `REPEAT` written out.
const MAX_TEXT_BYTES: usize = 32 << 20;

#[derive(Clone, Debug)]
pub struct Script {
    pub path: PathBuf,
    /// In the order of the scene's.
    pub shaders: Vec<ScriptShader>,
    /// If the script is beyond us or runs nothing, this has only pipelines to build, and no resources or commands.
    pub scene: Scene,
    pub expectations: Vec<Expectation>,
    /// The other files that were read.
    pub data_files: Vec<PathBuf>,
    /// Features, properties and extensions, as the script names them.
    pub requirements: Vec<String>,
    /// Why it cannot be run, from its line on.
    pub beyond: Option<String>,
    /// The same, for a request that the scene lacks and only a driver would heed.
    pub beyond_drivers: Option<String>,
    original: Arc<rewrite::Original>,
}

#[derive(Clone, Debug)]
pub struct ScriptShader {
    pub name: String,
    pub line: usize,
    /// `None` for a module of several stages.
    pub stage: Option<ExecutionModel>,
    pub is_passthrough: bool,
    /// A module that the verifier accepts, or why there is none. The scene's shader then has no words in it.
    pub words: Result<Vec<u32>, String>,
}

/// Whether a file's name is that of a script.
pub fn is_script(path: &Path) -> bool {
    ["amber", "vkscript", "shader_test"].iter().any(|extension| has_extension(path, extension))
}

impl Script {
    /// `env` is for the shaders that name none.
    pub fn read(path: &Path, env: Option<TargetEnv>) -> Result<Script, Error> {
        Script::parse(path, &crate::read(path)?, env)
    }

    /// Data files are looked for from the folder of `path`.
    pub fn parse(path: &Path, bytes: &[u8], env: Option<TargetEnv>) -> Result<Script, Error> {
        Script::of(path, bytes, env, DataFiles::beside(path))
    }

    /// Starts no process and reads no file, so GLSL and `FILE` are beyond it.
    pub fn parse_alone(bytes: &[u8]) -> Result<Script, Error> {
        Script::of(Path::new("script.amber"), bytes, None, DataFiles::default())
    }

    fn of(path: &Path, bytes: &[u8], env: Option<TargetEnv>, mut files: DataFiles) -> Result<Script, Error> {
        if bytes.len() > MAX_TEXT_BYTES {
            return Err(Error::new(path, format_args!("it is over the limit of {} MiB", MAX_TEXT_BYTES >> 20)));
        }
        let at_line = |Fault { line, cause }| Error::new(path, format_args!("line {line}: {cause}"));
        let text = crate::text::decode(bytes).into_owned();
        let is_amber_script = text.trim_start().starts_with("#!amber");
        let parsed = if is_amber_script { amber_script::parse(&text, &mut files) } else { vk_script::parse(&text) };
        let mut plan: Plan = parsed.map_err(at_line)?;
        let shaders = shaders::compile(&mut plan, env, files.may_be_read()).map_err(at_line)?;
        let (scene, expectations) = lower::lower(&mut plan, &shaders).map_err(at_line)?;
        let places = plan.shaders.iter().map(|source| source.place.clone()).collect();
        Ok(Script {
            path: path.to_owned(),
            shaders,
            scene,
            expectations,
            data_files: files.read,
            requirements: plan.requirements,
            beyond: plan.beyond,
            beyond_drivers: plan.beyond_drivers,
            original: Arc::new(rewrite::Original { text, is_amber_script, shaders: places, loaded: plan.loaded }),
        })
    }
}
