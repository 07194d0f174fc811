//! The user's test, as `shrink` and `reduce` run it.

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use files::Given;
use indicatif::{ProgressBar, ProgressFinish};
use process::{Cancel, Finished, Limits, Outcome, Streams};
use reduce::{Ending, Test, Verdict};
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
    pub max_tests: Option<usize>,

    /// A program and its arguments. It gets a candidate's path last, and exits with 0 if that is interesting
    #[arg(last = true, required = true, value_name = "TEST")]
    test: Vec<OsString>,
}

impl Testing {
    /// The files that the test names.
    pub fn given(&self) -> Given {
        Given::default().command("the test's file", &self.test)
    }
}

/// Runs the test on one candidate after another, shows progress, and keeps the first error for the end.
pub(super) struct Session<'a> {
    runner: Runner<'a>,
    started: Instant,
    calls: Cell<usize>,
    timeouts: Cell<usize>,
    error: RefCell<Option<anyhow::Error>>,
    /// The size of the best result, in words for people.
    size: RefCell<String>,
    bar: ProgressBar,
    last_logged: Cell<Option<Instant>>,
}

/// The part of a session that its threads share.
struct Runner<'a> {
    testing: &'a Testing,
    judge: &'a Judge<'a>,
    limits: Limits,
    /// Holds a folder for each job, so that a test may leave files beside its candidate.
    folder: TempDir,
    inputs_json: Option<String>,
}

impl Runner<'_> {
    fn place(&self, job: usize, words: &[u32]) -> Result<PathBuf> {
        let folder = self.folder.path().join(job.to_string());
        std::fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let path = folder.join("candidate.spv");
        files::write_module(&path, words)?;
        if let Some(json) = &self.inputs_json {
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

impl<'a> Session<'a> {
    /// `inputs_json` is put beside each candidate.
    pub fn new(testing: &'a Testing, judge: &'a Judge, inputs_json: Option<String>) -> Result<Session<'a>> {
        let limits = Limits { time: testing.timeout, memory: None, cancel: Cancel::on_interrupt()? };
        process::adopt_orphans();
        let folder = process::scratch()
            .and_then(|scratch| scratch.tempdir())
            .context("cannot make a folder for the candidates")?;
        Ok(Session {
            runner: Runner { testing, judge, limits, folder, inputs_json },
            started: Instant::now(),
            calls: Cell::new(0),
            timeouts: Cell::new(0),
            error: RefCell::new(None),
            size: RefCell::default(),
            bar: ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear),
            last_logged: Cell::new(None),
        })
    }

    fn call(&self, words: &[u32]) -> Result<Finished> {
        self.calls.set(self.calls.get() + 1);
        self.runner.run(0, words)
    }

    /// Fails unless the test finds the start, which is described as `what`, interesting.
    pub fn check_start(&mut self, words: &[u32], what: &str) -> Result<()> {
        let Finished { outcome, stdout, stderr, wall, .. } = self.call(words)?;
        ensure!(outcome != Outcome::Cancelled, "interrupted before the first test had ended");
        if !outcome.is_success() {
            let has_placeholder = self.runner.testing.test.iter().any(|word| word.to_string_lossy().contains("{in}"));
            let hint = if has_placeholder { ". A test has no {in}: it gets the module's path last" } else { "" };
            let message = format!(
                "{what} is not interesting to begin with: the test {outcome}, and 0 means interesting{hint}\n{}{}",
                stdout.text(),
                stderr.text()
            );
            bail!(message.trim_end().to_owned());
        }
        self.runner.limits.time.get_or_insert(LEAST_TIMEOUT.max(SLOWDOWN * wall));
        Ok(())
    }

    pub fn is_interesting(&self, words: &[u32]) -> Result<bool> {
        Ok(self.call(words)?.outcome.is_success())
    }

    /// Takes note of a new best result, and of how the attempt to save it went.
    pub fn improved(&self, size: String, saved: Result<(), files::Error>) {
        if let Err(error) = saved {
            self.error.borrow_mut().get_or_insert(error.into());
        }
        self.size.replace(size);
        self.show_progress();
    }

    fn show_progress(&self) {
        if !self.bar.is_hidden() {
            self.bar.set_message(self.status());
        } else if self.last_logged.get().is_none_or(|last| last.elapsed() >= LOG_INTERVAL) {
            self.last_logged.set(Some(Instant::now()));
            console::note(self.status());
        }
    }

    /// For example `3 steps, 412 instructions after 31 tests and 2.5 s`.
    pub fn status(&self) -> String {
        let (tests, seconds) = (counted(self.calls.get(), "test"), self.started.elapsed().as_secs_f64());
        format!("{} after {tests} and {seconds:.1} s", self.size.borrow())
    }

    /// Says why the search ended if it was cut short, and tests the result once more.
    pub fn finish(&self, ending: Ending, best: &[u32], output: &Path) -> Result<()> {
        self.bar.finish_and_clear();
        let is_interrupted = || self.runner.limits.cancel.is_cancelled();
        // Ctrl-C in the middle of a call may well make that call fail.
        if let Some(error) = self.error.take().filter(|_| !is_interrupted()) {
            return Err(anyhow!("{error:#}\nThe search is given up; what {} holds is interesting", output.display()));
        }
        if self.timeouts.get() > 0 {
            console::note(format_args!(
                "{} timed out, and counted as not interesting",
                counted(self.timeouts.get(), "test")
            ));
        }
        if ending == Ending::OutOfTests {
            console::warning("--max-tests is reached; the result may not be minimal");
        }
        let outcome = if is_interrupted() { Outcome::Cancelled } else { self.call(best)?.outcome };
        if outcome == Outcome::Cancelled {
            console::warning("interrupted; the best result so far is kept");
        } else if !outcome.is_success() {
            console::warning(format_args!(
                "the test is flaky: it found the result interesting once, and {outcome} the second time"
            ));
        }
        Ok(())
    }
}

impl Test for &Session<'_> {
    fn jobs(&self) -> usize {
        self.runner.testing.jobs.into()
    }

    fn judge(&mut self, candidates: &[&[u32]]) -> Vec<Verdict> {
        if self.error.borrow().is_some() {
            return vec![Verdict::Stop; candidates.len()];
        }
        let runner = &self.runner;
        let outcomes: Vec<Result<Option<Outcome>>> = std::thread::scope(|scope| {
            let start = |(job, &words)| scope.spawn(move || runner.run_if_valid(job, words));
            let threads: Vec<_> = candidates.iter().enumerate().map(start).collect();
            threads.into_iter().map(|thread| thread.join().expect("running a test does not panic")).collect()
        });
        let verdict = |outcome: Result<Option<Outcome>>| match outcome {
            Ok(None) => Verdict::Boring,
            Ok(Some(Outcome::Cancelled)) => Verdict::Stop,
            Ok(Some(outcome)) => {
                self.calls.set(self.calls.get() + 1);
                self.timeouts.set(self.timeouts.get() + usize::from(outcome == Outcome::TimedOut));
                outcome.is_success().into()
            }
            Err(error) => {
                self.error.borrow_mut().get_or_insert(error);
                Verdict::Stop
            }
        };
        let verdicts = outcomes.into_iter().map(verdict).collect();
        self.show_progress();
        verdicts
    }
}

/// `412 instructions`.
pub(super) fn instructions_in(words: &[u32]) -> String {
    counted(ir::binary::instructions(words).count(), "instruction")
}
