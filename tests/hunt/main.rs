//! `hunt`, `recheck` and `report`, with shell scripts as compilers.

#![cfg(unix)]

#[path = "../common/mod.rs"]
mod common;

mod alarms;
mod builds;
#[cfg(target_os = "linux")]
mod checkers;
#[cfg(target_os = "linux")]
mod drivers;
mod folders;
mod judge;
mod losses;
mod new_shaders;
mod pipelines;
mod planted;
mod stages;
#[cfg(target_os = "linux")]
mod stripped;
mod targets;
mod text;
mod trust;

use std::process::Command;

use common::{Folder, Ran, morph};
use serde_json::Value;

/// Only the variants have an `OpLogicalNot`, which is what sets off each planted bug.
const HUNT: &str =
    "hunt choose.spvasm --only swap_conditional_branch_operands,split_block --steps 20 --seed 1 --jobs 1 --no-generate";

const CORRECT: &str = "";
const CRASH: &str = r#"echo "cannot fold %$$ in $1" >&2; kill -s ABRT $$"#;
const REJECTION: &str = r#"echo "error: line $$: no rule for a negation"; exit 1"#;
const MISCOMPILATION: &str = r#"rewrite 's/OpLogicalNot/OpCopyObject/'"#;

impl Folder {
    /// Holds the shader, and `cc.toml`, which names the script `planted` as the target `cc`.
    fn with_bug(bug: &str) -> Folder {
        let folder = Folder::with(&["tests/hunt/choose"]);
        folder.write("choose.inputs.json", r#"{"buffers": [{"set": 0, "binding": 0, "words": [3]}]}"#);
        folder.write("cc.toml", "[targets.cc]\nrun = './planted {in} {out}'\n");
        folder.plant(bug);
        folder
    }

    /// Makes `planted` a compiler that copies its input, unless that has a negation.
    fn plant(&self, bug: &str) {
        let text = format!(
            r#"in=$1 out=$2
            rewrite() {{ spirv-dis --raw-id "$in" | sed "$1" | spirv-as --preserve-numeric-ids --target-env spv1.3 -o "$out" -; exit; }}
            if spirv-dis "$in" | grep -q OpLogicalNot; then :
            {bug}
            fi
            cp "$in" "$out""#
        );
        self.script("planted", &text);
    }

    /// Makes `driver.toml` name this driver behind `planted_loader.c`, which the variable sets off.
    #[cfg(target_os = "linux")]
    fn plant_in_driver(&self, driver: &str, variable: &str) {
        self.copy("tests/hunt/planted_loader.c", "loader.c");
        self.tool(0, "cc -shared -fPIC loader.c -o loader.so -ldl");
        let real = std::env::var("SPIRV_MORPH_VULKAN_LOADER").unwrap_or("libvulkan.so.1".into());
        let env =
            format!("SPIRV_MORPH_VULKAN_LOADER = {:?}\nREAL_LOADER = {real:?}\n{variable}", self.path("loader.so"));
        self.write("driver.toml", format!("[targets.driver]\nrun = '{driver}'\n[targets.driver.env]\n{env}"));
    }

    /// Hunts in `cc`, and expects `status`.
    #[track_caller]
    fn hunt(&self, status: i32, flags: &str) -> Ran {
        self.morph(status, &format!("{HUNT} --target cc.toml {flags}"))
    }

    /// The folder and the record of a hunt's one finding.
    #[track_caller]
    fn only_finding(&self, hunt: &str) -> (String, Value) {
        let ids = self.names(&format!("{hunt}/findings"));
        assert_eq!(ids.len(), 1, "{ids:?}");
        let path = format!("{hunt}/findings/{}", ids[0]);
        let record = self.json(&format!("{path}/finding.json"));
        (path, record)
    }

    #[track_caller]
    fn repro(&self, status: i32, finding: &str) -> Ran {
        self.run(status, &mut Command::new(self.path(finding).join("repro.sh")))
    }
}

/// Where `scripts/test` has installed an optional target.
#[cfg(target_os = "linux")]
fn installed(file: &str) -> String {
    let path = common::in_repository(".tools/targets").join(file);
    assert!(path.exists(), "{} is missing; run scripts/test", path.display());
    path.display().to_string()
}
