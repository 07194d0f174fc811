//! Shrinking and reducing, with a closure as the test.

use reduce::{Reducer, ShrinkOptions, Shrinker, Verdict};
use transform::OnHazard;

use crate::shader::Setting;
use crate::{Error, ErrorKind, Interpreter, Result, Sequence, Shader, Variant};

/// What a test says about a candidate. A test that never stops a search can return a `bool` instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// It still shows the bug. The same as `true`.
    Interesting,
    /// It does not. The same as `false`.
    Boring,
    /// Ends the search with the best result so far: for a deadline, or a compiler that can no longer be run.
    Stop,
}

impl From<bool> for Answer {
    fn from(is_interesting: bool) -> Answer {
        if is_interesting { Answer::Interesting } else { Answer::Boring }
    }
}

impl Shader {
    /// Drops and simplifies the steps of `sequence` for as long as `test` finds the module interesting.
    ///
    /// Each candidate is a replay on this shader, so a result that differs from this shader's is still a bug. A
    /// [hazard](crate::OnHazard) is applied only where the whole sequence has that same one.
    ///
    /// The whole variant is tested first, and then this shader. The error is [`ErrorKind::NotInteresting`] or
    /// [`ErrorKind::OriginalIsInteresting`] if they do not answer yes and no.
    pub fn shrink<A: Into<Answer>>(&self, sequence: &Sequence, test: impl FnMut(&[u32]) -> A) -> Result<Variant> {
        let mut test = with_verdicts(test);
        let options = ShrinkOptions { on_hazard: OnHazard::Apply, ..ShrinkOptions::default() };
        let shrinker = Shrinker::new(&self.loaded.context, &sequence.0, options);
        let start = shrinker.best();
        check_start(test(&start.words))?;
        let best = match test(&self.to_words()) {
            Verdict::Interesting => {
                let message = "the unchanged original is interesting too, so no step is to blame";
                return Err(Error::new(ErrorKind::OriginalIsInteresting, message));
            }
            Verdict::Stop => start,
            Verdict::Boring => shrinker.run(&mut test, None, |_| {}).best,
        };
        Ok(Variant::new(self, best.words, best.steps))
    }

    /// Cuts the module itself for as long as `test` finds it interesting. This suits a crash, a hang or a rejection.
    ///
    /// A candidate need not behave like this shader. It passes the built-in verifier, which is lighter than
    /// `spirv-val`, so a test that must see only valid modules should run that too. This shader is tested first, and
    /// the error is [`ErrorKind::NotInteresting`] if it fails. The result has no facts.
    ///
    /// ```
    /// use spirv_morph::{Shader, disassemble};
    ///
    /// let shader = &Shader::built_in()[0];
    /// let tiny = shader.reduce(|words| disassemble(words).is_ok_and(|text| text.contains("OpIAdd")))?;
    /// assert!(tiny.to_words().len() < 100);
    /// # Ok::<(), spirv_morph::Error>(())
    /// ```
    pub fn reduce<A: Into<Answer>>(&self, test: impl FnMut(&[u32]) -> A) -> Result<Shader> {
        self.setting().shader(&self.cut(None, with_verdicts(test))?)
    }

    /// [`Shader::reduce`] for a wrong result: each candidate also finishes cleanly in the interpreter, with no output
    /// word unknown that is known now.
    ///
    /// That holds on one set of inputs: those of `Interpreter::new().run(self)`, whose errors this has too. The test
    /// must run candidates on them, and the result has them.
    pub fn reduce_keeping_defined<A: Into<Answer>>(&self, test: impl FnMut(&[u32]) -> A) -> Result<Shader> {
        let inputs = Interpreter::new().run(self)?.inputs().clone();
        let words = self.cut(Some(&inputs.0), with_verdicts(test))?;
        Setting { inputs, ..self.setting() }.shader(&words)
    }

    fn cut(&self, inputs: Option<&pipeline::Inputs>, mut test: impl FnMut(&[u32]) -> Verdict) -> Result<Vec<u32>> {
        let start = self.to_words();
        let reducer = Reducer::new(&start, inputs).map_err(Error::bad_input)?;
        check_start(test(&start))?;
        Ok(reducer.run(&mut test, None, |_| {}).best)
    }
}

fn with_verdicts<A: Into<Answer>>(mut test: impl FnMut(&[u32]) -> A) -> impl FnMut(&[u32]) -> Verdict {
    move |words| match test(words).into() {
        Answer::Interesting => Verdict::Interesting,
        Answer::Boring => Verdict::Boring,
        Answer::Stop => Verdict::Stop,
    }
}

fn check_start(verdict: Verdict) -> Result<()> {
    let error = || Error::new(ErrorKind::NotInteresting, "the module is not interesting to begin with");
    (verdict == Verdict::Interesting).then_some(()).ok_or_else(error)
}
