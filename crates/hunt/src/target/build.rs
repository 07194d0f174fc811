//! What tells one build of a target from another.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use super::Target;
use crate::id::hash;

/// An argument with one of these extensions is the compiler itself, which the program only interprets.
const SCRIPTS: [&str; 7] = ["sh", "py", "js", "mjs", "pl", "rb", "jar"];

/// The sizes and times of a target's files, which show a rebuild at little cost.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Stamp(Vec<Option<(u64, SystemTime)>>);

impl Target {
    /// It is the same for two copies of one build, wherever they lie.
    pub(crate) fn build(&self) -> String {
        let words = self.own_words().map(|word| self.sha256.get(word).unwrap_or(word));
        format!("{:010x}", hash(format!("{:?}", (&self.version, Vec::from_iter(words), &self.env))))
    }

    pub(crate) fn stamp(&self) -> Stamp {
        let stamp = |path: &String| Path::new(path).metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok();
        Stamp(self.sha256.keys().map(stamp).collect())
    }

    /// Of the programs and scripts that its command names.
    pub(super) fn hash_programs(&self) -> BTreeMap<String, String> {
        let is_program = |path: &Path| {
            let is_script = path.extension().is_some_and(|found| SCRIPTS.iter().any(|&script| found == script));
            path.is_absolute() && (is_script || which::which(path).is_ok())
        };
        let programs = self.own_words().filter(|word| is_program(word.as_ref()));
        programs.filter_map(|path| Some((path.clone(), sha256(path)?))).collect()
    }

    fn own_words(&self) -> impl Iterator<Item = &String> {
        self.command.iter().chain(self.then.iter().flatten())
    }

    /// For a driver, which one it is, whatever its version: `llvmpipe` of `llvmpipe (LLVM 23.1.1, 256 bits), ...`.
    pub(crate) fn device_name(&self) -> &str {
        self.version.split(['(', ',']).next().unwrap_or_default().trim()
    }
}

fn sha256(path: &str) -> Option<String> {
    let (mut file, mut hasher, mut chunk) = (File::open(path).ok()?, Sha256::new(), vec![0; 1 << 16]);
    while let count @ 1.. = file.read(&mut chunk).ok()? {
        hasher.update(&chunk[..count]);
    }
    Some(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
