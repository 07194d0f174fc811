//! Shrinking and reducing.

use std::convert::Infallible;

use reduce::{Answer, Ending, Reducer, Report, ShrinkOptions, Shrinker, Test};

use crate::{Error, ErrorKind, Interpreter, OnHazard, Result, Sequence, Shader, Variant};

/// [`Shader::shrink`] and [`Shader::reduce`] with limits, and with a [`Test`] that can fail, judge several candidates
/// side by side, and keep each result as it comes.
///
/// ```
/// use spirv_morph::{Answer, Ending, Error, Result, Search, Shader, Test, disassemble};
///
/// struct Adds(Vec<usize>);
///
/// impl Test<Vec<u32>> for Adds {
///     type Error = Error;
///
///     fn judge(&mut self, words: &[u32]) -> Result<Answer> {
///         Ok(disassemble(words)?.contains("OpIAdd").into())
///     }
///
///     fn keep(&mut self, best: &Vec<u32>) -> Result<()> {
///         self.0.push(best.len());
///         Ok(())
///     }
/// }
///
/// let mut test = Adds(Vec::new());
/// let report = Search::new().max_tests(5).reduce(&Shader::built_in()[0], &mut test)?;
/// assert_eq!(report.ending?, Ending::OutOfTests);
/// assert_eq!(test.0.last(), Some(&report.best.len()));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Search {
    max_tests: Option<usize>,
    keeps_defined: bool,
    pub(crate) shrinking: ShrinkOptions,
}

impl Search {
    /// A search with the defaults of `spirv-morph shrink` and `reduce`.
    pub fn new() -> Search {
        let shrinking = ShrinkOptions { on_hazard: transform::OnHazard::Apply, ..ShrinkOptions::default() };
        Search { max_tests: None, keeps_defined: false, shrinking }
    }

    /// Ends the search after this many candidates. By default it goes on until nothing more can go.
    pub fn max_tests(self, count: usize) -> Search {
        Search { max_tests: Some(count), ..self }
    }

    /// With [`OnHazard::Skip`], shrinking applies no hazard at all. By default it applies those of the whole sequence.
    pub fn on_hazard(mut self, on_hazard: OnHazard) -> Search {
        self.shrinking.on_hazard = on_hazard.inner();
        self
    }

    /// Reduces as [`Shader::reduce_keeping_defined`] does.
    pub fn keep_defined(self) -> Search {
        Search { keeps_defined: true, ..self }
    }

    /// Shrinks as [`Shader::shrink`] does. The error is one that the test gives before there is any result.
    pub fn shrink<E>(
        &self,
        original: &Shader,
        sequence: &Sequence,
        test: &mut dyn Test<Variant, Error = E>,
    ) -> Result<Report<Variant, E>, E> {
        let shrinker = Shrinker::new(&original.loaded.context, &sequence.0, self.shrinking);
        let Report { best, ending, tests } = shrinker.run(&mut OfVariants { original, test }, self.max_tests)?;
        Ok(Report { best: Variant::new(original, best.words, best.steps), ending, tests })
    }

    /// Reduces as [`Shader::reduce`] does, and gives the words. The error is one that the test gives before there is
    /// any result, or that of a shader which cannot be [kept defined](Search::keep_defined).
    pub fn reduce<E: From<Error>>(
        &self,
        shader: &Shader,
        test: &mut dyn Test<Vec<u32>, Error = E>,
    ) -> Result<Report<Vec<u32>, E>, E> {
        self.reducer(shader)?.0.run(test, self.max_tests)
    }

    /// With the shader on the inputs that the result has.
    fn reducer(&self, shader: &Shader) -> Result<(Reducer, Shader)> {
        let run = self.keeps_defined.then(|| Interpreter::new().run(shader)).transpose()?;
        let inputs = run.map(|run| run.inputs().clone());
        // A bug may need a decoration that is repeated, which `Shader::to_words` leaves out.
        let reducer = Reducer::new(&shader.loaded.context.to_words(), inputs.as_ref().map(|inputs| &*inputs.0));
        Ok((reducer.map_err(Error::bad_input)?, inputs.into_iter().fold(shader.clone(), Shader::with_inputs)))
    }

    fn reduce_by(&self, shader: &Shader, test: &mut dyn Test<Vec<u32>, Error = Infallible>) -> Result<Shader> {
        let (reducer, shader) = self.reducer(shader)?;
        shader.setting().shader(&result_of(reducer.run(test, self.max_tests))?)
    }
}

impl Default for Search {
    fn default() -> Search {
        Search::new()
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
    pub fn shrink<A: Into<Answer>>(&self, sequence: &Sequence, mut test: impl FnMut(&[u32]) -> A) -> Result<Variant> {
        result_of(Search::new().shrink(self, sequence, &mut test))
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
    pub fn reduce<A: Into<Answer>>(&self, mut test: impl FnMut(&[u32]) -> A) -> Result<Shader> {
        Search::new().reduce_by(self, &mut test)
    }

    /// [`Shader::reduce`] for a wrong result: each candidate also finishes cleanly in the interpreter, with no output
    /// word unknown that is known now.
    ///
    /// That holds on one set of inputs: those of `Interpreter::new().run(self)`, whose errors this has too. The test
    /// must run candidates on them, and the result has them.
    pub fn reduce_keeping_defined<A: Into<Answer>>(&self, mut test: impl FnMut(&[u32]) -> A) -> Result<Shader> {
        Search::new().keep_defined().reduce_by(self, &mut test)
    }
}

fn result_of<T>(search: Result<Report<T, Infallible>, Infallible>) -> Result<T> {
    let Ok(Report { best, ending: Ok(ending), .. }) = search;
    let (kind, message) = match ending {
        Ending::NotInteresting => (ErrorKind::NotInteresting, "the module is not interesting to begin with"),
        Ending::OriginalIsInteresting => {
            (ErrorKind::OriginalIsInteresting, "the unchanged original is interesting too, so no step is to blame")
        }
        _ => return Ok(best),
    };
    Err(Error::new(kind, message))
}

/// Shows a test the shrinker's results as [`Variant`]s.
struct OfVariants<'a, 't, E> {
    original: &'a Shader,
    test: &'a mut (dyn Test<Variant, Error = E> + 't),
}

impl<E> Test<reduce::Variant> for OfVariants<'_, '_, E> {
    type Error = E;

    fn judge(&mut self, words: &[u32]) -> Result<Answer, E> {
        self.test.judge(words)
    }

    fn judge_start(&mut self, start: &reduce::Variant) -> Result<Answer, E> {
        self.test.judge_start(&Variant::new(self.original, start.words.clone(), start.steps.clone()))
    }

    fn jobs(&self) -> usize {
        self.test.jobs()
    }

    fn judge_together(&mut self, candidates: &[&[u32]]) -> Result<Vec<Answer>, E> {
        self.test.judge_together(candidates)
    }

    fn keep(&mut self, best: &reduce::Variant) -> Result<(), E> {
        self.test.keep(&Variant::new(self.original, best.words.clone(), best.steps.clone()))
    }
}
