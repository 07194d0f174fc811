//! Runs a target's stages on one module, and judges what comes of them.

mod blame;
mod chain;
mod driver;
mod further;
mod judge;
mod loop_limit;
mod rebound;
mod unsupported;

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use interp::Oracle;
use ir::TargetEnv;
use pipeline::Inputs;
use process::Cancel;
use tempfile::TempDir;

use crate::error::At;
use crate::source::Original;
use crate::target::Target;
use crate::verdict::{FailureKind, Unjudged, Verdict};
use crate::{Result, Validity};
pub(crate) use chain::runaway_bytes;
pub(crate) use judge::Reference;

/// Everything about a compilation but the module.
#[derive(Clone, Copy)]
pub(crate) struct Trial<'a> {
    pub target: &'a Target,
    pub options: &'a [String],
    pub env: TargetEnv,
    /// The original's. Without one, no result is judged and a driver only builds the pipeline.
    pub oracle: Result<&'a Oracle, Unjudged>,
    /// The original's, which say how that pipeline is built.
    pub inputs: &'a Inputs,
    pub time: Duration,
    /// If only one kind of failure matters, others may go unnoticed. That spares shrinking most of the judging.
    pub sought: Option<FailureKind>,
    /// Whether an output that runs long is soon taken to be endless. That may accuse a right one, so it is only for the
    /// candidates of a search, whose result is then judged in full.
    pub has_less_fuel: bool,
    /// Whether a crash is to give its stack. Some programs cannot be traced, so a failure is never first seen so.
    pub is_traced: bool,
}

impl<'a> Trial<'a> {
    /// For `original` or a variant of it.
    pub fn new(
        target: &'a Target,
        options: &'a [String],
        env: TargetEnv,
        original: &'a Original,
        time: Duration,
    ) -> Self {
        let (oracle, inputs) = (original.oracle(), &*original.inputs);
        Trial { target, options, env, oracle, inputs, time, sought: None, has_less_fuel: false, is_traced: false }
    }

    fn seeks(&self, kind: FailureKind) -> bool {
        self.sought.is_none_or(|sought| sought == kind)
    }
}

/// One thread's scratch folder, and the processes that it keeps alive.
pub(crate) struct Executor<'a> {
    pub validity: &'a Validity,
    pub cancel: &'a Cancel,
    /// Whether a library that stays alive may stand in for a program, and checks may give up early. What is confirmed
    /// must not rest on either.
    pub is_hasty: bool,
    scratch: TempDir,
    residents: resident::Residents,
    drivers: driver::Drivers,
    checked: further::Checked,
}

impl<'a> Executor<'a> {
    pub fn new(validity: &'a Validity, cancel: &'a Cancel) -> Result<Executor<'a>> {
        process::adopt_orphans();
        let scratch = process::scratch().and_then(|scratch| scratch.tempdir()).at(&std::env::temp_dir())?;
        let (residents, drivers, checked) = Default::default();
        Ok(Executor { validity, cancel, is_hasty: false, scratch, residents, drivers, checked })
    }

    /// It is an error if the target cannot be started.
    pub fn run(&mut self, trial: Trial, words: &[u32]) -> Result<Verdict> {
        let verdict = if trial.target.is_driver() { self.on_driver(trial, words) } else { self.chain(trial, words) };
        // Ctrl-C also reaches a validator or driver that is just starting.
        if self.cancel.is_cancelled() { Ok(Verdict::Cancelled) } else { verdict }
    }

    /// A target that finds the disk full fails, or writes half a module, through no fault of its own.
    pub fn require_room(&self) -> Result<()> {
        let path = self.path("room");
        fs::write(&path, vec![1; 1 << 20]).and_then(|()| fs::remove_file(&path)).at(&path)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }
}
