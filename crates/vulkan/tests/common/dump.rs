//! The LLVM IR that lavapipe generates, which it can print.

use std::path::Path;

use spirv_morph_vulkan::Runner;

use crate::common::{WORKER, runner_of};

/// The runner gets a copy of what is printed, since it waits for the end of that after each shader.
pub fn dumping_runner(log: &Path) -> Runner {
    let (worker, log) = (process::quote(WORKER), process::quote(log.to_str().unwrap()));
    runner_of(process::shell(format!("{{ GALLIVM_DEBUG=ir {worker} 2>&1 >&3 | tee /dev/stderr >>{log}; }} 3>&1")))
}
