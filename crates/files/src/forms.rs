//! Which files of a folder are only another form of a `.spv` or `.spvasm` file beside them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ir::TargetEnv;
use spirv::ExecutionModel;

use crate::Language;
use crate::module::{read_module, read_words};
use crate::names::{self, glsl_stage, has_extension, is_named_as_module};

/// The `.spv` and `.spvasm` files that are taken, by their paths without those extensions.
pub(crate) struct NamedModules<'a>(HashMap<PathBuf, &'a Path>);

impl<'a> NamedModules<'a> {
    pub fn among(usable: impl Iterator<Item = &'a Path>) -> NamedModules<'a> {
        let mut named = Vec::from_iter(usable.filter(|path| is_named_as_module(path)));
        // The last of a name stays.
        named.sort_by_key(|path| has_extension(path, names::BINARY));
        NamedModules(named.into_iter().map(|path| (path.with_extension(""), path)).collect())
    }

    /// `a.spv` stands for `a.spvasm` whatever that holds, because assembling may give other ids.
    pub fn have_binary_of(&self, path: &Path) -> bool {
        has_extension(path, names::ASSEMBLY)
            && self.0.get(&path.with_extension("")).is_some_and(|module| has_extension(module, names::BINARY))
    }

    /// Whether a module of its name has its words or, for GLSL, its stage. `a.spv` has the name of `a.frag`, `a.h` and
    /// `a.spv.inc`, and `a.frag.spv` that of `a.frag`.
    pub fn have_form_of(&self, path: &Path, language: Language, env: Option<TargetEnv>) -> bool {
        let stem = path.with_extension("");
        let inner = is_named_as_module(&stem).then(|| stem.with_extension(""));
        let mut namesakes = [path, &stem].into_iter().chain(inner.as_deref()).filter_map(|stem| self.0.get(stem));
        let is_form = |module: &&Path| match language {
            Language::SpirV => matches!((read_words(module, env), read_words(path, env)), (Ok(a), Ok(b)) if a == b),
            Language::Glsl => read_module(module, env).is_ok_and(|module| {
                module.entry_points().any(|entry| entry.model.and_then(extension_of) == glsl_stage(path))
            }),
            Language::Bundles => false,
        };
        !is_named_as_module(path) && namesakes.any(is_form)
    }
}

pub(crate) fn extension_of(model: ExecutionModel) -> Option<&'static str> {
    use ExecutionModel::*;
    Some(match model {
        Vertex => "vert",
        TessellationControl => "tesc",
        TessellationEvaluation => "tese",
        Geometry => "geom",
        Fragment => "frag",
        GLCompute => "comp",
        MeshNV | MeshEXT => "mesh",
        TaskNV | TaskEXT => "task",
        RayGenerationKHR => "rgen",
        IntersectionKHR => "rint",
        AnyHitKHR => "rahit",
        ClosestHitKHR => "rchit",
        MissKHR => "rmiss",
        CallableKHR => "rcall",
        Kernel => return None,
    })
}
