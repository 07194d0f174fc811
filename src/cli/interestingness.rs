//! The user's test, as `shrink` and `reduce` run it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Error, Result, anyhow, bail, ensure};
use files::Given;
use indicatif::{ProgressBar, ProgressFinish};
use process::{Cancel, Finished, Limits, Outcome, Streams};
use spirv_morph::{Answer, Ending, Report, Search, Test};
use tempfile::TempDir;

use super::console::{self, counted};
use super::options::{Judge, parse_duration};

/// Without `--timeout`, a test may take this many times as long as the first did, but at least [`LEAST_TIMEOUT`].
const SLOWDOWN: u32 = 10;
const LEAST_TIMEOUT: Duration = Duration::from_secs(60);
/// How much of each stream of a test is kept for an error message.
const SHOWN_OUTPUT: usize = 2000;
/// The least time between two lines of progress, where there is no terminal to redraw one on.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub(super) struct Testing {
    /// Candidates to test side by side; the result is the same for any number
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: u16,

    /// End a test and its children after this long, as not interesting [default: 10 times the first test, at least 60s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,

    /// Stop after this many candidates [default: no limit]
    #[arg(long, value_name = "N")]
    max_tests: Option<usize>,

    /// A program and its arguments. It gets a candidate's path last, and exits with 0 if that is interesting
    #[arg(last = true, required = true, value_name = "TEST")]
    test: Vec<OsString>,
}

impl Testing {
    /// The files that the test names.
    pub fn given(&self) -> Given {
        Given::default().command("the test's file", &self.test)
    }

    pub fn search(&self) -> Search {
        self.max_tests.map_or_else(Search::new, |count| Search::new().max_tests(count))
    }
}

/// What a command searches for: results of type `T`.
pub(super) struct Goal<'a, T> {
    /// What messages call the start.
    pub start: String,
    pub output: &'a Path,
    /// In words for people.
    pub size: fn(&T) -> String,
    /// Writes a result to the output.
    pub save: &'a dyn Fn(&T) -> Result<()>,
}

/// Runs the test on one candidate after another, saves each result, and shows progress.
pub(super) struct Session<'a, T> {
    runner: Runner<'a>,
    goal: Goal<'a, T>,
    started: Instant,
    calls: usize,
    timeouts: usize,
    /// That of the best result.
    size: String,
    bar: ProgressBar,
    last_logged: Option<Instant>,
}

/// The part of a session that its threads share.
struct Runner<'a> {
    testing: &'a Testing,
    judge: &'a Judge<'a>,
    limits: Limits,
    /// Holds a folder for each job, so that a test may leave files beside its candidate.
    folder: TempDir,
    inputs_json: Option<&'a str>,
}

impl Runner<'_> {
    fn place(&self, job: usize, words: &[u32]) -> Result<PathBuf> {
        let folder = self.folder.path().join(job.to_string());
        std::fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let path = folder.join("candidate.spv");
        files::write_module(&path, words)?;
        if let Some(json) = self.inputs_json {
            files::write(&path.with_extension("inputs.json"), json.as_bytes())?;
        }
        Ok(path)
    }

    fn run(&self, job: usize, words: &[u32]) -> Result<Finished> {
        let mut command = Command::new(&self.testing.test[0]);
        command.args(&self.testing.test[1..]).arg(self.place(job, words)?);
        let is_one_line = matches!(&self.testing.test[..], [only] if only.to_string_lossy().contains(' '));
        process::run(&mut command, &self.limits, Streams::Capture(SHOWN_OUTPUT)).map_err(|error| match is_one_line {
            true => anyhow!("{error}\nThe test is run without a shell, so do not quote its words as one"),
            false => error.into(),
        })
    }

    /// `None` for a candidate that the validator rejects, which the test never sees.
    fn run_if_valid(&self, job: usize, words: &[u32]) -> Result<Option<Outcome>> {
        self.judge.accepts(words)?.then(|| Ok(self.run(job, words)?.outcome)).transpose()
    }
}

impl<'a, T: AsRef<[u32]>> Session<'a, T> {
    /// `inputs_json` is put beside each candidate.
    pub fn new(
        testing: &'a Testing,
        judge: &'a Judge,
        inputs_json: Option<&'a str>,
        goal: Goal<'a, T>,
    ) -> Result<Session<'a, T>> {
        let limits = Limits { time: testing.timeout, memory: None, cancel: Cancel::on_interrupt()? };
        process::adopt_orphans();
        let folder = process::scratch()
            .and_then(|scratch| scratch.tempdir())
            .context("cannot make a folder for the candidates")?;
        Ok(Session {
            runner: Runner { testing, judge, limits, folder, inputs_json },
            goal,
            started: Instant::now(),
            calls: 0,
            timeouts: 0,
            size: String::new(),
            bar: ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear),
            last_logged: None,
        })
    }

    fn call(&mut self, words: &[u32]) -> Result<Finished> {
        self.calls += 1;
        self.runner.run(0, words)
    }

    fn answer(&mut self, outcome: Option<Outcome>) -> Answer {
        match outcome {
            None => Answer::Boring,
            Some(Outcome::Cancelled) => Answer::Stop,
            Some(outcome) => {
                self.calls += 1;
                self.timeouts += usize::from(outcome == Outcome::TimedOut);
                outcome.is_success().into()
            }
        }
    }

    fn show_progress(&mut self) {
        if !self.bar.is_hidden() {
            self.bar.set_message(self.status());
        } else if self.last_logged.is_none_or(|last| last.elapsed() >= LOG_INTERVAL) {
            self.last_logged = Some(Instant::now());
            console::note(self.status());
        }
    }

    /// For example `3 steps, 412 instructions after 31 tests and 2.5 s`.
    pub fn status(&self) -> String {
        let (tests, seconds) = (counted(self.calls, "test"), self.started.elapsed().as_secs_f64());
        format!("{} after {tests} and {seconds:.1} s", self.size)
    }

    /// Writes the result, says why the search ended if it was cut short, and tests the result once more.
    pub fn finish(&mut self, Report { best, ending, .. }: Report<T, Error>) -> Result<T> {
        (self.goal.save)(&best)?;
        self.bar.finish_and_clear();
        let is_interrupted = self.runner.limits.cancel.is_cancelled();
        // Ctrl-C in the middle of a call may well make that call fail.
        if !is_interrupted && let Err(error) = ending {
            bail!("{error:#}\nThe search is given up; what {} holds is interesting", self.goal.output.display());
        }
        if self.timeouts > 0 {
            console::note(format_args!("{} timed out, and counted as not interesting", counted(self.timeouts, "test")));
        }
        if let Ok(Ending::OutOfTests) = ending {
            console::warning("--max-tests is reached; the result may not be minimal");
        }
        let outcome = if is_interrupted { Outcome::Cancelled } else { self.call(best.as_ref())?.outcome };
        if outcome == Outcome::Cancelled {
            console::warning("interrupted; the best result so far is kept");
        } else if !outcome.is_success() {
            console::warning(format_args!(
                "the test is flaky: it found the result interesting once, and {outcome} the second time"
            ));
        }
        Ok(best)
    }
}

impl<T: AsRef<[u32]>> Test<T> for Session<'_, T> {
    type Error = Error;

    fn judge(&mut self, words: &[u32]) -> Result<Answer> {
        let outcome = self.runner.run_if_valid(0, words)?;
        Ok(self.answer(outcome))
    }

    /// A start that is not interesting is an error, which says what the test printed.
    fn judge_start(&mut self, start: &T) -> Result<Answer> {
        ensure!(self.runner.judge.accepts(start.as_ref())?, "the validator rejects {}", self.goal.start);
        let Finished { outcome, stdout, stderr, wall, .. } = self.call(start.as_ref())?;
        ensure!(outcome != Outcome::Cancelled, "interrupted before the first test had ended");
        if !outcome.is_success() {
            let has_placeholder = self.runner.testing.test.iter().any(|word| word.to_string_lossy().contains("{in}"));
            let hint = if has_placeholder { ". A test has no {in}: it gets the module's path last" } else { "" };
            let message = format!(
                "{} is not interesting to begin with: the test {outcome}, and 0 means interesting{hint}\n{}{}",
                self.goal.start,
                stdout.text(),
                stderr.text()
            );
            bail!(message.trim_end().to_owned());
        }
        self.runner.limits.time.get_or_insert(LEAST_TIMEOUT.max(SLOWDOWN * wall));
        Ok(Answer::Interesting)
    }

    fn jobs(&self) -> usize {
        self.runner.testing.jobs.into()
    }

    fn judge_together(&mut self, candidates: &[&[u32]]) -> Result<Vec<Answer>> {
        let runner = &self.runner;
        let outcomes: Vec<Result<Option<Outcome>>> = std::thread::scope(|scope| {
            let start = |(job, &words)| scope.spawn(move || runner.run_if_valid(job, words));
            let threads: Vec<_> = candidates.iter().enumerate().map(start).collect();
            threads.into_iter().map(|thread| thread.join().expect("running a test does not panic")).collect()
        });
        let answers = outcomes.into_iter().map(|outcome| Ok(self.answer(outcome?))).collect();
        self.show_progress();
        answers
    }

    /// A stream takes only the last result.
    fn keep(&mut self, best: &T) -> Result<()> {
        if !files::is_stream(self.goal.output) {
            (self.goal.save)(best)?;
        }
        self.size = (self.goal.size)(best);
        self.show_progress();
        Ok(())
    }
}

/// `412 instructions`.
pub(super) fn instructions_in(words: &[u32]) -> String {
    counted(ir::binary::instructions(words).count(), "instruction")
}
