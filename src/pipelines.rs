//! Shaders that run together.

use std::fmt;
use std::path::{Path, PathBuf};

use files::{Bundle, Opened};
use ir::TargetEnv;

use crate::{Error, Result, Shader};

/// Shaders that run together: those of an Amber script, of one pipeline of a Fossilize capture, or of a few modules.
///
/// Each [`Member`] gives a [`Shader`] whose inputs hold all the rest: the other shaders, the resources and the
/// commands. So it is fuzzed, run, judged and reduced like any other, and always in its place.
pub struct Pipeline {
    pub(crate) bundle: Bundle,
    pub(crate) opened: Opened,
}

/// One shader of a [`Pipeline`].
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub(crate) pipeline: &'a Pipeline,
    pub(crate) inner: &'a files::Member,
}

impl Pipeline {
    /// Gives the pipelines of some files and folders. Each is read when its turn comes, as a capture may have thousands.
    ///
    /// A `.amber` script is one pipeline, and `glslang` is run for any GLSL in it. A `.foz` capture has many, and may
    /// take their modules from another that is given with it. Modules make one if their names say so, as `a.vert.spv`
    /// and `a.frag.spv` do, or `a.task.spv`, `a.mesh.spv` and `a.frag.spv`. It is an error if there is none at all.
    pub fn open<P: AsRef<Path>, I: IntoIterator<Item = P>>(
        paths: I,
    ) -> Result<impl ExactSizeIterator<Item = Result<Pipeline>> + use<P, I>> {
        let paths = Vec::from_iter(paths.into_iter().map(|path| PathBuf::from(path.as_ref())));
        let found = files::Search::default().collect(&paths).map_err(Error::bad_file)?;
        // The search leaves a module that is named unread, and a pair says nothing of one that is bad.
        for source in found.sources.iter().filter(|source| !source.is_in_folder) {
            source.load(None).map_err(Error::bad_file)?;
        }
        let bundles = [found.pairs(), found.bundles].concat();
        if bundles.is_empty() {
            return Err(Error::bad_input(
                "there is no script or capture, and no modules are named as stages, as a.vert.spv and a.frag.spv are",
            ));
        }
        Ok(bundles.into_iter().map(move |bundle| {
            let mut pipeline = Pipeline::of(bundle, None)?.unless_misfit()?;
            pipeline.opened.warnings.extend(found.warnings.iter().cloned());
            Ok(pipeline)
        }))
    }

    pub(crate) fn of(bundle: Bundle, env: Option<TargetEnv>) -> Result<Pipeline> {
        Ok(Pipeline { opened: bundle.open(env).map_err(Error::bad_file)?, bundle })
    }

    /// Only a captured pipeline may rightly have no shader, as a library of fixed state has none.
    fn unless_misfit(self) -> Result<Pipeline> {
        if self.opened.members.is_empty() && !self.bundle.is_captured() {
            let why = String::from_iter(self.opened.warnings.iter().map(|why| format!(": {why}")));
            return Err(Error::bad_input(format_args!("{}: the stages do not fit together{why}", self.name())));
        }
        Ok(self)
    }

    /// Its file or files, and for a capture its hash, as a hunt's findings give them.
    pub fn name(&self) -> String {
        self.bundle.name_as(&self.bundle.source.path)
    }

    /// Its shaders, in the order of the script or of the stages.
    pub fn members(&self) -> impl ExactSizeIterator<Item = Member<'_>> {
        self.opened.members.iter().map(|inner| Member { pipeline: self, inner })
    }

    /// What was left out of it or of the files that it was opened with, and why.
    pub fn warnings(&self) -> Vec<Error> {
        self.opened.warnings.iter().cloned().map(Error::bad_file).collect()
    }
}

impl<'a> Member<'a> {
    /// A script's name for it, or its stage, such as `frag`. In a capture, the pipeline's hash and a dot go first.
    pub fn name(self) -> &'a str {
        &self.inner.name
    }

    /// The shader, with the rest of the pipeline as its inputs. What a capture or a module does not say is made up.
    ///
    /// It is an error if this shader is missing or invalid. The others of the pipeline may still be of use.
    pub fn shader(self) -> Result<Shader> {
        let mut settings = self.pipeline.opened.settings(self.inner).map_err(Error::bad_file)?;
        Shader::with_own_inputs(settings.swap_remove(0))
    }

    /// The text of the script with this module in place of the shader. `None` if the pipeline is no script.
    pub fn script_with(self, words: &[u32]) -> Result<Option<String>> {
        self.pipeline.opened.script_with(self.inner, words).transpose().map_err(Error::bad_file)
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Pipeline")
            .field("name", &self.name())
            .field("members", &Vec::from_iter(self.members()))
            .finish()
    }
}

impl fmt::Debug for Member<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Member").field(&self.name()).finish()
    }
}
