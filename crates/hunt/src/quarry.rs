//! One target under a hunt: its build, and what it takes to believe one of its failures.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, RwLock};

use ir::TargetEnv;

use crate::case::{Case, Patience};
use crate::evidence::Symptom;
use crate::source::{Origin, Original};
use crate::target::{Options, Stamp, Suspects, Target};

pub(crate) struct Quarry {
    pub name: String,
    /// Another build, whose bugs are old.
    pub baseline: Option<Target>,
    /// Every run holds it to read. Whoever must run alone holds it to write.
    pub gate: RwLock<()>,
    learnt: Mutex<Learnt>,
}

pub(crate) struct Learnt {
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
    pub patience: Patience,
}

impl Quarry {
    pub fn new(target: &Target, baseline: Option<&Target>) -> Quarry {
        let learnt = Learnt {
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
        Quarry { name: target.name.clone(), baseline: baseline.cloned(), gate: RwLock::new(()), learnt: learnt.into() }
    }

    pub fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.lock().unwrap()
    }

    pub fn target(&self) -> Arc<Target> {
        self.learnt().target.clone()
    }

    pub fn is_rebuilt(&self) -> bool {
        let learnt = self.learnt();
        learnt.target.stamp() != learnt.stamp
    }

    pub fn note_pass(&self, control: Control) {
        let mut learnt = self.learnt();
        learnt.passed.entry(control.original.name()).or_insert_with(|| control.options.clone());
        learnt.control.get_or_insert(control);
    }

    pub fn control_for(&self, case: &Case) -> Option<Control> {
        let learnt = self.learnt();
        let own = learnt.passed.get(&case.original.name()).filter(|_| !case.steps.is_empty()).cloned();
        let own = own.map(|options| Control {
            original: case.original.clone(),
            options,
            env: case.env,
            patience: case.patience,
        });
        own.or_else(|| learnt.control.clone())
    }

    /// Every shader must then meet it unchanged again.
    pub fn forget_passes(&self) {
        let mut learnt = self.learnt();
        learnt.passed.clear();
        learnt.control = None;
        learnt.epoch += 1;
    }

    /// Whether it is the first of its sort.
    pub fn note_symptom(&self, symptom: &Symptom) -> bool {
        let seen = &mut self.learnt().seen;
        let is_first = !seen.iter().any(|other| other.is_like(symptom));
        seen.extend(is_first.then(|| symptom.clone()));
        is_first
    }
}
