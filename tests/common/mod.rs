//! Runs the binaries in an empty folder, as a user would.

#![allow(dead_code, reason = "each test file uses a part of this")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn morph() -> Command {
    Command::new(env!("CARGO_BIN_EXE_spirv-morph"))
}

pub fn compat() -> Command {
    Command::new(env!("CARGO_BIN_EXE_spirv-fuzz"))
}

pub struct Folder(TempDir);

pub struct Ran {
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    /// Holds every file of each stem, such as `shaders/heap-sort`.
    pub fn with(stems: &[&str]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        for stem in stems.iter().map(|stem| in_repository(stem)) {
            for path in stem.parent().unwrap().read_dir().unwrap().map(|entry| entry.unwrap().path()) {
                if path.file_prefix() == stem.file_name() {
                    fs::copy(&path, folder.path(path.file_name().unwrap())).unwrap();
                }
            }
        }
        folder
    }

    /// Holds what this folder of the repository does.
    pub fn copy_of(source: &str) -> Folder {
        let folder = Folder::with(&[]);
        folder.copy(source, ".");
        folder
    }

    /// Copies a file or a whole folder of the repository.
    pub fn copy(&self, source: &str, name: &str) {
        let Ok(entries) = in_repository(source).read_dir() else {
            return self.write(name, fs::read(in_repository(source)).unwrap());
        };
        for entry in entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
            self.copy(&format!("{source}/{entry}"), &format!("{name}/{entry}"));
        }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[cfg(unix)]
    pub fn script(&self, name: &str, text: &str) {
        // Another thread's child could inherit a file that this process has open for writing, and make it "busy".
        self.write("source", format!("#!/bin/sh\n{text}\n"));
        self.tool(0, &format!("cp source {name}"));
        fs::set_permissions(self.path(name), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    }

    /// The names in a subfolder, in order.
    pub fn names(&self, subfolder: &str) -> Vec<String> {
        let entries = self.path(subfolder).read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The steps in `STEM.transformations_json`.
    #[track_caller]
    pub fn steps(&self, stem: &str) -> Vec<Value> {
        self.json(&format!("{stem}.transformations_json"))["transformation"].as_array().cloned().unwrap_or_default()
    }

    /// Runs `spirv-morph` on the words of `line`, and expects `status`.
    #[track_caller]
    pub fn morph(&self, status: i32, line: &str) -> Ran {
        self.run(status, morph().args(line.split_whitespace()))
    }

    /// The same for `spirv-fuzz`.
    #[track_caller]
    pub fn compat(&self, status: i32, line: &str) -> Ran {
        self.run(status, compat().args(line.split_whitespace()))
    }

    /// The same for a tool on `PATH`, which is the first word.
    #[track_caller]
    pub fn tool(&self, status: i32, line: &str) -> Ran {
        let mut words = line.split_whitespace();
        self.run(status, Command::new(words.next().unwrap()).args(words))
    }

    #[track_caller]
    pub fn run(&self, status: i32, command: &mut Command) -> Ran {
        let output = command.current_dir(&self.0).output().expect("a tool is missing; run scripts/test");
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(output.status.code(), Some(status), "{command:?}\n{stdout:.2000}\n{stderr}");
        Ran { stdout, stderr }
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
