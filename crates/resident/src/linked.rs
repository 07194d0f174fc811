//! The libraries of one build of a program. No others may stand in for it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use process::{Limits, Streams};

use crate::tools::Tool;

/// What a worker opens of a program's libraries. The C runtime is its own.
const TAKEN: [&str; 5] = ["libstdc++.", "libc++.", "libSPIRV", "libglslang", "libslang"];

/// The files for [`Tool::open`], by what the dynamic loader gives `program` under `env`. A library comes before those
/// that need it. `None` unless the tool's own library is among them, which it is not for a script or a static build.
pub(crate) fn files(tool: Tool, program: &Path, env: &BTreeMap<String, String>) -> Option<Vec<PathBuf>> {
    let own = tool.library()?;
    if !cfg!(all(target_os = "linux", target_env = "gnu")) || !is_elf(program) {
        return None;
    }
    // This is what `ldd` does. The argument is for a static build, which runs as usual.
    let mut command = Command::new(program);
    command.arg(tool.version_flag()).envs(env).env("LD_TRACE_LOADED_OBJECTS", "1");
    let limits = Limits { time: Some(Duration::from_secs(10)), ..Limits::default() };
    let listing = process::run(&mut command, &limits, Streams::Capture(1 << 16)).ok()?.stdout.text();

    let mut taken = Vec::new();
    let mut has_own = false;
    for (name, place) in listing.lines().filter_map(|line| line.trim().split_once(" => ")) {
        // A sanitizer must be there when a process starts, and reports as it ends.
        if name.contains("san.so") {
            return None;
        }
        if TAKEN.iter().any(|start| name.starts_with(start)) {
            taken.push(PathBuf::from(place.rsplit_once(" (0x")?.0));
            has_own |= own.iter().any(|own| name.starts_with(own));
        }
    }
    taken.extend((tool == Tool::SpirvOpt).then(|| program.to_owned()));
    taken.reverse();
    has_own.then_some(taken)
}

fn is_elf(program: &Path) -> bool {
    let mut magic = [0; 4];
    let read = std::fs::File::open(program).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut magic));
    read.is_ok() && magic == *b"\x7fELF"
}
