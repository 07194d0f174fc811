//! What the threads of a hunt share of one target: its build, and what it takes to believe one of its failures.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, RwLock};

use ir::TargetEnv;

use crate::case::{Case, Timeouts};
use crate::evidence::Symptom;
use crate::source::{Origin, Original};
use crate::target::{Options, Stamp, Suspects, Target};

pub(crate) struct SharedTarget {
    pub name: String,
    /// Another build, whose bugs are old.
    pub baseline: Option<Target>,
    /// Every run holds it to read. Whoever must run alone holds it to write.
    pub gate: RwLock<()>,
    state: Mutex<TargetState>,
}

pub(crate) struct TargetState {
    /// The build that is there now.
    pub target: Arc<Target>,
    pub stamp: Stamp,
    /// By the shader's name, options under which it has passed unchanged.
    pub passed: HashMap<String, Options>,
    /// For a failure whose own original has not passed.
    pub control: Option<Control>,
    /// It rises when shaders that passed no longer do.
    pub epoch: u64,
    /// How many failures did not repeat when the target ran alone.
    pub unrepeated: u32,
    /// Whether its copies trip over each other, so that only one may run at a time.
    pub is_serial: bool,
    /// The symptoms that triage has been given.
    pub seen: Vec<Symptom>,
    pub suspects: Suspects,
    /// Where the first case of each finding of this run came from.
    pub origins: Vec<Origin>,
}

/// A run that is known to pass. While it does not, something else is wrong than a shader.
#[derive(Clone)]
pub(crate) struct Control {
    pub original: Arc<Original>,
    pub options: Options,
    pub env: TargetEnv,
    pub timeouts: Timeouts,
}

impl SharedTarget {
    pub fn new(target: &Target, baseline: Option<&Target>) -> SharedTarget {
        let state = TargetState {
            target: Arc::new(target.clone()),
            stamp: target.stamp(),
            passed: HashMap::new(),
            control: None,
            epoch: 0,
            unrepeated: 0,
            is_serial: false,
            seen: Vec::new(),
            suspects: Suspects::default(),
            origins: Vec::new(),
        };
        SharedTarget {
            name: target.name.clone(),
            baseline: baseline.cloned(),
            gate: RwLock::new(()),
            state: state.into(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, TargetState> {
        self.state.lock().unwrap()
    }

    pub fn target(&self) -> Arc<Target> {
        self.state().target.clone()
    }

    pub fn is_rebuilt(&self) -> bool {
        let state = self.state();
        state.target.stamp() != state.stamp
    }

    pub fn note_pass(&self, control: Control) {
        let mut state = self.state();
        state.passed.entry(control.original.name()).or_insert_with(|| control.options.clone());
        state.control.get_or_insert(control);
    }

    pub fn control_for(&self, case: &Case) -> Option<Control> {
        let state = self.state();
        let own = state.passed.get(&case.original.name()).filter(|_| !case.steps.is_empty()).cloned();
        let own = own.map(|options| Control {
            original: case.original.clone(),
            options,
            env: case.env,
            timeouts: case.timeouts,
        });
        own.or_else(|| state.control.clone())
    }

    /// Every shader must then meet it unchanged again.
    pub fn forget_passes(&self) {
        let mut state = self.state();
        state.passed.clear();
        state.control = None;
        state.epoch += 1;
    }

    /// Whether it is the first of its sort.
    pub fn note_symptom(&self, symptom: &Symptom) -> bool {
        let seen = &mut self.state().seen;
        let is_first = !seen.iter().any(|other| other.is_like(symptom));
        seen.extend(is_first.then(|| symptom.clone()));
        is_first
    }
}
