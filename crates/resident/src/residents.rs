//! The parent's side: a worker for each program.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use process::{Limits, Outcome, Reply, Worker};

use crate::child::{Answer, SERVE};
use crate::tools::Tool;
use crate::{COMMAND, HOST, OWN_NAME, linked};

/// Against leaks, a worker is replaced after this many requests, or when it has grown by this many bytes.
const MOST_REQUESTS: u32 = 500;
const MOST_GROWTH: u64 = 256 << 20;
/// Measuring memory costs as much as a short request.
const MEASURE_EVERY: u32 = 32;

/// A worker that dies before it has answered this many requests has cost more than it saved.
const BREAK_EVEN: u32 = 3;
const LONGEST_BACKOFF: u32 = 32;

/// A hunt has a few programs. Each rebuild in another folder would add one for good.
const MOST_PROGRAMS: usize = 8;

type Env = BTreeMap<String, String>;

/// What the plain command would have done. Its output files are written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ran {
    pub status: i32,
    /// Its standard output, and then its standard error.
    pub printed: String,
    pub wall: Duration,
}

/// The workers of one thread. Dropping it ends them.
#[derive(Default)]
pub struct Residents {
    /// The last to be used is last.
    programs: Vec<Program>,
}

struct Program {
    words: Vec<String>,
    env: Env,
    /// The files of its build, as they were when it was looked at.
    build: Vec<(PathBuf, Option<Stamp>)>,
    /// `None` if nothing stands in for it.
    resident: Option<Resident>,
}

/// A file's length, and when it was written.
type Stamp = (u64, SystemTime);

struct Resident {
    worker: Worker,
    time_limit: Duration,
    answered: u32,
    first_bytes: u64,
    /// How many commands are left to the plain program before a worker is tried again.
    to_skip: u32,
    /// It doubles each time that a worker dies early.
    backoff: u32,
}

impl Residents {
    /// Runs a command line in a worker that stays. It starts with [`Found::command`](crate::Found::command) or with a
    /// program's absolute path. `env` is added to this process's environment.
    ///
    /// `None` if no library stands in for that program or these arguments, or if the worker died or reached a limit.
    /// The caller then runs the plain command, so that is where crashes and hangs are seen.
    pub fn run(&mut self, command: &[String], env: &Env, limits: &Limits) -> Option<Ran> {
        let host = HOST.get()?;
        let (tool, files, args) = match command {
            [own, subcommand, rest @ ..] if subcommand == COMMAND && (own == OWN_NAME || Path::new(own) == host) => {
                Tool::without_program(rest).map(|(tool, files, args)| (tool, Some(files), args))?
            }
            [program, args @ ..] if Path::new(program).is_absolute() => {
                (Tool::named(Path::new(program).file_name()?.to_str()?)?, None, args)
            }
            _ => return None,
        };
        let words = &command[..command.len() - args.len()];
        let known = self.programs.iter().position(|program| program.words == words && program.env == *env);
        let program = known.map(|index| self.programs.remove(index)).filter(Program::is_unchanged);
        self.programs.push(program.unwrap_or_else(|| Program::new(host, tool, files, words, env)));
        if self.programs.len() > MOST_PROGRAMS {
            self.programs.remove(0);
        }

        let (program, start) = (self.programs.last_mut()?, Instant::now());
        match program.resident.as_mut()?.ask(args, limits)? {
            Answer::Ran(exit) => Some(Ran { status: exit.status.into(), printed: exit.printed, wall: start.elapsed() }),
            Answer::Declined => None,
            Answer::Unusable => {
                program.resident = None;
                None
            }
        }
    }
}

impl Program {
    fn new(host: &Path, tool: Tool, files: Option<Vec<PathBuf>>, words: &[String], env: &Env) -> Program {
        let program = files.is_none().then(|| PathBuf::from(&words[0]));
        let files = files.or_else(|| linked::files(tool, program.as_ref()?, env));
        let resident = files.as_ref().map(|files| {
            let mut command = Command::new(host);
            command.args([COMMAND, SERVE, tool.name()]).args(files).envs(env);
            let (worker, time_limit) = (Worker::new(command), tool.time_limit());
            Resident { worker, time_limit, answered: 0, first_bytes: 0, to_skip: 0, backoff: 0 }
        });
        let build = program.into_iter().chain(files.into_iter().flatten());
        let build = build.map(|file| (file.clone(), stamp(&file))).collect();
        Program { words: words.to_vec(), env: env.clone(), build, resident }
    }

    /// After a rebuild, a worker would still run the old code.
    fn is_unchanged(&self) -> bool {
        self.build.iter().all(|(file, then)| stamp(file) == *then)
    }
}

fn stamp(file: &Path) -> Option<Stamp> {
    let metadata = file.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

impl Resident {
    fn ask(&mut self, args: &[String], limits: &Limits) -> Option<Answer> {
        if self.to_skip > 0 {
            self.to_skip -= 1;
            return None;
        }
        let time = Some(limits.time.map_or(self.time_limit, |time| time.min(self.time_limit)));
        match self.worker.request(serde_json::to_vec(args).ok()?, &Limits { time, ..limits.clone() }) {
            Ok(Reply::Answer(answer)) => {
                self.answered += 1;
                if self.is_due_for_restart() {
                    self.worker.stop();
                    (self.answered, self.backoff) = (0, 0);
                }
                serde_json::from_slice(&answer).ok()
            }
            Ok(Reply::Ended { outcome: Outcome::Cancelled, .. }) => None,
            // Shrinking runs one crash or hang after another, and each would be run twice.
            Ok(Reply::Ended { .. }) | Err(_) => {
                let died_early = std::mem::take(&mut self.answered) < BREAK_EVEN;
                self.backoff = if died_early { (self.backoff * 2).clamp(1, LONGEST_BACKOFF) } else { 0 };
                self.to_skip = self.backoff / 2;
                None
            }
        }
    }

    fn is_due_for_restart(&mut self) -> bool {
        match self.answered {
            MOST_REQUESTS.. => true,
            MEASURE_EVERY => {
                self.first_bytes = self.worker.resident_bytes();
                false
            }
            count => count % MEASURE_EVERY == 0 && self.worker.resident_bytes() > self.first_bytes + MOST_GROWTH,
        }
    }
}
