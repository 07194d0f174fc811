//! What a file's name says. Extensions match in any case.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub(crate) const BINARY: &str = "spv";
pub(crate) const ASSEMBLY: &str = "spvasm";
pub(crate) const CAPTURE: &str = "foz";
pub(crate) const STEPS: &str = "transformations";
pub(crate) const JSON_STEPS: &str = "transformations_json";

const GLSL_STAGES: [&str; 14] = [
    "vert", "tesc", "tese", "geom", "frag", "comp", "mesh", "task", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall",
];

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

pub fn is_named_as_module(path: &Path) -> bool {
    has_extension(path, BINARY) || has_extension(path, ASSEMBLY)
}

pub(crate) fn is_named_as_steps(path: &Path) -> bool {
    has_extension(path, STEPS) || has_extension(path, JSON_STEPS)
}

/// A scene in such a file lists the words of its other shaders, as a C array would.
pub(crate) fn is_named_as_inputs(path: &Path) -> bool {
    has_extension(path, "json") && has_extension(&path.with_extension(""), "inputs")
}

/// `frag`, of `a.frag` or `a.frag.glsl`.
pub fn glsl_stage(path: &Path) -> Option<&'static str> {
    let name = if has_extension(path, "glsl") { Path::new(path.file_stem()?) } else { path };
    GLSL_STAGES.into_iter().find(|stage| has_extension(name, stage))
}

/// The path up to the stage, and the stage, of `a.frag`, `a.frag.glsl`, `a.frag.spv` or `a.frag.spvasm`.
pub(crate) fn stage_in_name(path: &Path) -> Option<(PathBuf, &'static str)> {
    let is_wrapped = is_named_as_module(path) || has_extension(path, "glsl");
    let inner = if is_wrapped { path.with_extension("") } else { path.to_owned() };
    Some((inner.with_extension(""), glsl_stage(&inner)?))
}

/// Whether the path is that of a script or a capture, or of something in one.
pub fn holds_several(path: &Path) -> bool {
    crate::bundle::container_of(path).is_some()
}

/// Under the name of a script or a capture, a module could not be read again.
pub(crate) fn check_is_for_module(path: &Path) -> Result<(), crate::Error> {
    match holds_several(path) {
        true => Err(crate::Error::new(path, "a module is written, so name the output .spv or .spvasm")),
        false => Ok(()),
    }
}

/// The seed in `STEM.SEED.spv`, the name of a variant, or in that of its steps.
pub fn seed_in_name(path: &Path) -> Option<u64> {
    Path::new(path.file_stem()?).extension().and_then(OsStr::to_str)?.parse().ok()
}

/// Where the facts of this module are, or would be.
pub(crate) fn facts_beside(module: &Path) -> PathBuf {
    beside(module, &["facts"])
}

/// Where the inputs of this module are, or would be.
pub fn inputs_beside(module: &Path) -> PathBuf {
    beside(module, &["inputs", "json"])
}

/// `a.asm.frag.facts` goes before `a.asm.facts`, which `a.asm.vert` would share.
///
/// Tries each word as `facts`, `FACTS` and `Facts`. The folder is not listed, since it may hold millions of variants.
fn beside(module: &Path, words: &[&str]) -> PathBuf {
    let mut extensions = vec![String::new()];
    for word in words {
        let spellings = [word.to_string(), word.to_ascii_uppercase(), word[..1].to_ascii_uppercase() + &word[1..]];
        extensions =
            extensions.iter().flat_map(|start| spellings.iter().map(move |end| format!("{start}.{end}"))).collect();
    }
    let stem = module.with_extension("");
    let starts = (!is_named_as_module(module)).then_some(module).into_iter().chain([&*stem]);
    let mut paths = starts.flat_map(|start| extensions.iter().map(|end| start.with_added_extension(&end[1..])));
    paths.find(|path| path.exists()).unwrap_or_else(|| module.with_extension(words.join(".")))
}
