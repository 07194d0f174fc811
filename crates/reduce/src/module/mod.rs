//! Cuts a module itself.

mod cutter;
mod defined;
mod editor;
mod groups;
mod passes;
mod read_only;
mod repair;
mod unknown;

use std::rc::Rc;

use ir::Module;
use pipeline::Inputs;

use crate::driver::{self, Search};
use crate::{Report, Test};
pub(crate) use cutter::Cutter;
use defined::Defined;
use editor::Scope;

/// Why a module cannot be reduced.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Unreadable(#[from] ir::ReadError),
    #[error("it is not valid: {0}")]
    Invalid(#[from] ir::verify::Error),
    #[error("it does not finish cleanly in the interpreter: {0}")]
    NotDefined(String),
}

/// Makes ever smaller modules, each of which passes [`ir::verify`].
#[derive(Clone)]
pub struct Reducer {
    cutter: Cutter,
    defined: Option<Rc<Defined>>,
    /// Whether the start writes to `NonWritable` memory. If not, no candidate does.
    writes_read_only: bool,
    best: Rc<[u32]>,
    pending: Rc<[u32]>,
}

impl Reducer {
    /// With `keep_defined`, every candidate also finishes cleanly on those inputs in the interpreter, and each word
    /// of its output is exact or bounded unless that word of the start is not.
    pub fn new(words: &[u32], keep_defined: Option<&Inputs>) -> Result<Reducer, StartError> {
        let module = Module::from_words(words)?;
        ir::verify::module(&module)?;
        let defined = keep_defined.map(|inputs| Defined::new(words, inputs)).transpose()?.map(Rc::new);
        let scope = if defined.is_some() { Scope::DefinedModule } else { Scope::Module };
        let writes_read_only = read_only::is_written(&module);
        let cutter = Cutter::new(module, scope);
        Ok(Reducer { cutter, defined, writes_read_only, best: words.into(), pending: words.into() })
    }

    /// The outer error is one that the test gives before the search begins.
    pub fn run<E>(
        self,
        test: &mut dyn Test<Vec<u32>, Error = E>,
        max_tests: Option<usize>,
    ) -> Result<Report<Vec<u32>, E>, E> {
        driver::run(self, test, max_tests)
    }
}

impl Search for Reducer {
    type Best = Vec<u32>;

    fn best(&self) -> Vec<u32> {
        self.best.to_vec()
    }

    fn propose(&mut self) -> Option<Rc<[u32]>> {
        loop {
            let may_write = self.writes_read_only;
            let is_sound =
                |module: &Module| ir::verify::module(module).is_ok() && (may_write || !read_only::is_written(module));
            let module = self.cutter.propose(&is_sound)?;
            let words = module.to_words();
            let is_miscounted = |words| pipeline::miscounted_array(words).is_some();
            let is_valid = !is_miscounted(&words) || is_miscounted(&self.best);
            if is_valid && self.defined.as_ref().is_none_or(|defined| defined.admits(&words)) {
                self.pending = words.into();
                return Some(self.pending.clone());
            }
            self.cutter.learn(false);
        }
    }

    fn learn(&mut self, is_interesting: bool) {
        self.cutter.learn(is_interesting);
        if is_interesting {
            self.best = self.pending.clone();
        }
    }
}
