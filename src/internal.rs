//! What the two binaries need beside the API, for what only they do: start validators and drivers, guard the files
//! that they are given, hunt, and act as spirv-fuzz does. It names the internal crates' types, and may change at any time.

use std::path::PathBuf;
use std::sync::Arc;

use files::{Bundle, GivenInputs};
use interp::Oracle;
use ir::TargetEnv;
use transform::{Settings, Strategy};

use crate::{
    Fuzzer, Inputs, Kind, Language, Member, Outputs, Pipeline, Result, Run, Search, Sequence, Shader, Verdict,
};

#[doc(hidden)]
impl Shader {
    /// Its inputs are not read, since only a run needs them.
    pub fn from_loaded(loaded: files::Shader) -> Shader {
        Shader::without_inputs(loaded)
    }

    pub fn loaded(&self) -> &files::Shader {
        &self.loaded
    }

    pub fn warn_if_judged_for(&mut self, env: TargetEnv) {
        self.loaded.warn_if_judged_for(env);
    }

    pub fn with_given_inputs(self, given: GivenInputs) -> Shader {
        Shader { given: Arc::new(given), ..self }
    }
}

#[doc(hidden)]
impl Sequence {
    pub fn as_inner(&self) -> &[transform::Step] {
        &self.0
    }
}

#[doc(hidden)]
impl Inputs {
    pub fn as_inner(&self) -> &Arc<pipeline::Inputs> {
        &self.0
    }
}

#[doc(hidden)]
impl Outputs {
    pub fn as_inner(&self) -> &pipeline::Outputs {
        &self.0
    }
}

#[doc(hidden)]
impl Fuzzer {
    /// These are read only when they are picked, so the caller checks them after a run.
    pub fn donor_files(self, donors: Arc<files::Donors>) -> Fuzzer {
        Fuzzer { donors, ..self }
    }

    /// For a shader that a validator accepts only in `env`.
    pub fn within(mut self, env: TargetEnv) -> Fuzzer {
        self.settings.features = self.settings.features.within(env);
        self
    }

    /// With only the kinds of step that spirv-fuzz can replay, and with its flags.
    pub fn like_spirv_fuzz(self, strategy: Strategy, all_passes: bool, wgsl: bool) -> Fuzzer {
        let fuzzer = self.skip(Kind::all().filter(|kind| !kind.0.is_from_spirv_fuzz()));
        Fuzzer { settings: Settings { strategy, all_passes, wgsl, ..fuzzer.settings }, ..fuzzer }
    }

    /// For a hunt, which steers each run.
    pub fn to_settings(&self) -> Settings<'_> {
        Settings { donors: Some(&*self.donors), ..self.settings.clone() }
    }
}

#[doc(hidden)]
impl Search {
    /// No step gets other operands, and the original is tested only if the search comes down to it.
    pub fn like_spirv_fuzz(mut self) -> Search {
        (self.shrinking.change_parameters, self.shrinking.tests_original) = (false, false);
        self
    }
}

#[doc(hidden)]
impl Run {
    /// Asks about each set of inputs in turn, for a caller that has a driver run them.
    pub fn compare_by<E>(&self, ask: impl FnMut(&Oracle) -> Result<interp::Verdict, E>) -> Result<Verdict, E> {
        self.oracles.judge(ask).map(|verdict| self.public_verdict(verdict))
    }
}

#[doc(hidden)]
impl Language {
    pub fn to_inner(self) -> interp::Language {
        self.inner()
    }
}

#[doc(hidden)]
impl Pipeline {
    pub fn from_bundle(bundle: &Bundle, env: Option<TargetEnv>) -> Result<Pipeline> {
        Pipeline::of(bundle.clone(), env)
    }

    pub fn data_files(&self) -> &[PathBuf] {
        self.opened.data_files()
    }
}

#[doc(hidden)]
impl Member<'_> {
    pub fn variant_name(self, seed: u64) -> PathBuf {
        self.pipeline.bundle.variant_name(self.inner, seed)
    }
}
