//! The stand-ins against the real tools, which `scripts/test` installs.

#![cfg(target_os = "linux")]

mod checkers;
mod khronos;
mod workers;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use process::{Limits, Outcome, Streams};
use spirv_morph_resident::{self as resident, Residents};
use tempfile::TempDir;

const HOST: &str = env!("CARGO_BIN_EXE_resident-worker");

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

fn built_in(name: &str) -> String {
    text(repository().join("shaders").join(name))
}

fn text(path: PathBuf) -> String {
    path.into_os_string().into_string().unwrap()
}

fn on_path(name: &str) -> Vec<String> {
    resident::find(name, None).unwrap_or_else(|| panic!("{name} is not on PATH: use scripts/test")).command
}

/// All that a command does.
#[derive(Debug, PartialEq)]
struct Effect {
    status: i32,
    printed: String,
    output: Option<Vec<u8>>,
}

struct Bench {
    folder: TempDir,
    residents: Residents,
    program: Vec<String>,
    env: BTreeMap<String, String>,
}

impl Bench {
    fn new(program: Vec<String>) -> Bench {
        resident::enable_in(Path::new(HOST));
        // With a space, since every path must stay one word.
        let folder = tempfile::Builder::new().prefix("stand in").tempdir().unwrap();
        Bench { folder, residents: Residents::default(), program, env: BTreeMap::new() }
    }

    fn path(&self, name: &str) -> String {
        text(self.folder.path().join(name))
    }

    fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// In `line`, `IN` and `OUT` stand for the files.
    fn command(&self, line: &str, input: &str) -> Vec<String> {
        let fill = |word| match word {
            "IN" => input.to_owned(),
            "OUT" => self.path("out.spv"),
            _ => word.to_owned(),
        };
        self.program.iter().cloned().chain(line.split(' ').map(fill)).collect()
    }

    fn effect(&self, status: i32, printed: String) -> Effect {
        let output = fs::read(self.path("out.spv")).ok().inspect(|_| fs::remove_file(self.path("out.spv")).unwrap());
        Effect { status, printed, output }
    }

    fn plainly(&self, line: &str, input: &str) -> Effect {
        let command = self.command(line, input);
        let mut plain = Command::new(if command[0] == "spirv-morph" { HOST } else { &command[0] });
        let ran = process::run(plain.args(&command[1..]), &Limits::default(), Streams::Capture(1 << 20)).unwrap();
        let Outcome::Exited(status) = ran.outcome else { panic!("{command:?} {}", ran.outcome) };
        self.effect(status, ran.stdout.text() + &ran.stderr.text())
    }

    fn in_worker(&mut self, line: &str, input: &str) -> Option<Effect> {
        let ran = self.residents.run(&self.command(line, input), &self.env, &Limits::default())?;
        Some(self.effect(ran.status, ran.printed))
    }

    /// Asserts that a worker takes the command, and does just what the plain command does.
    fn both_ways(&mut self, line: &str, input: &str) -> Effect {
        let effect = self.plainly(line, input);
        // On a busy machine a worker may pass its time limit, and is then skipped for a while.
        let in_worker = (0..4).find_map(|_| self.in_worker(line, input));
        assert_eq!(in_worker.as_ref(), Some(&effect), "{line}, on {input}");
        effect
    }
}
