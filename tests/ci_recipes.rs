//! The commands of `examples/ci/nightly.yml` and the bisection of `docs/ci.md`, on a repository with planted bugs.

#![cfg(target_os = "linux")]

mod common;

use std::fs;
use std::path::Path;
use std::process::Command;

use common::{Folder, assert_has, in_repository};

/// Copies a module, but first runs `PASSES` on each opcode.
const COMPILER: &str = r#"
#include <stdio.h>
#include <stdlib.h>
static unsigned words[1 << 22];
int main(int argc, char **argv) {
    size_t count = fread(words, 4, 1 << 22, fopen(argv[1], "rb"));
    for (size_t at = 5; at < count; at += words[at] >> 16) {
        unsigned op = words[at] & 0xffff;
        PASSES
    }
    return fwrite(words, 4, count, fopen(argv[3], "wb")) != count;
}"#;
const OLD_BUG: &str = r#"if (op == 137) return fputs("error: no rule for a remainder\n", stderr), 1;"#;
const NEW_BUG: &str = r#"if (op == 169) fputs("cannot lower a select\n", stderr), abort();"#;

/// Holds the repository `project`, and runs scripts as a runner of GitHub Actions would.
struct Runner(Folder);

impl Runner {
    fn new() -> Runner {
        let runner = Runner(Folder::with(&[]));
        runner.0.write("project/Makefile", "my-compiler: my-compiler.c\n");
        runner.shell(0, "project", "git init --quiet");
        runner.commit("Release", OLD_BUG);
        runner.shell(0, "project", "git tag v1.0");
        for (subject, passes) in [
            ("Tidy", &[OLD_BUG][..]),
            ("Tidy again", &[OLD_BUG]),
            ("Break the build", &[OLD_BUG, "typo"]),
            ("Mend the build", &[OLD_BUG]),
            ("Lower selects", &[OLD_BUG, NEW_BUG]),
            ("Tidy once more", &[OLD_BUG, NEW_BUG]),
        ] {
            runner.commit(subject, &passes.concat());
        }
        runner
    }

    fn commit(&self, subject: &str, passes: &str) {
        self.0.write("project/my-compiler.c", format!("// {subject}{}", COMPILER.replace("PASSES", passes)));
        let git = "git -c user.name=Test -c user.email=test@example.com";
        self.shell(0, "project", &format!("git add Makefile my-compiler.c; {git} commit --quiet -m '{subject}'"));
    }

    #[track_caller]
    fn shell(&self, status: i32, folder: &str, script: &str) -> String {
        let binaries = Path::new(env!("CARGO_BIN_EXE_spirv-morph")).parent().unwrap().display();
        let mut bash = Command::new("bash");
        bash.args(["-eo", "pipefail", "-c", &format!("mkdir -p {folder}; cd {folder}\n{script}")]);
        bash.env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap())).env("HOME", self.0.path(""));
        bash.envs(["TARGET", "BASELINE"].map(|name| (name, setting(name))));
        bash.env("RUNNER_TEMP", self.0.path("temp")).env("GITHUB_STEP_SUMMARY", self.0.path("summary.md"));
        self.0.run(status, &mut bash).stdout
    }

    /// Runs the three jobs, with two shards, and gives the summary. The shards' folders stay, as the cache has them do.
    #[track_caller]
    fn night(&self, run_id: u32, status: i32) -> String {
        self.shell(0, ".", "rm -rf project/bin temp report summary.md; git -C project worktree prune");
        // In place of the install, which `scripts/check-install` tries.
        self.shell(0, "project", "mkdir bin; ln -s \"$(command -v spirv-morph)\" bin");
        self.shell(0, "project", &step("Build this commit and the last release"));
        self.shell(0, "report", "cp ../project/bin.tar .");
        let hunt = step("Hunt").replace(r#"--time "$TIME""#, "--variants 8 --jobs 1");
        for shard in 1..=2 {
            let (folder, settings) =
                (format!("hunt-{shard}"), format!("SHARD={shard} SHARDS=2 GITHUB_RUN_ID={run_id}"));
            self.shell(status, &folder, &format!("cp ../project/bin.tar .; {settings}\n{hunt}"));
            self.shell(0, &folder, &format!("{settings}\n{}\nmv shard-*.tar ../report", step("Pack the shard")));
        }
        self.shell(0, "report", &step("Merge the shards"));
        self.0.text("summary.md")
    }
}

fn after(file: &str, start: &str) -> String {
    fs::read_to_string(in_repository(file)).unwrap().split_once(start).unwrap().1.to_owned()
}

/// A value of the hunt's `env`.
fn setting(name: &str) -> String {
    after("examples/ci/nightly.yml", &format!("  {name}: ")).split_once(" #").unwrap().0.to_owned()
}

/// The script of a step of the workflow.
fn step(name: &str) -> String {
    let rest = after("examples/ci/nightly.yml", &format!("- name: {name}\n"));
    let lines = rest.split_once("run: |\n").unwrap().1.lines();
    Vec::from_iter(lines.map_while(|line| line.strip_prefix("          "))).join("\n")
}

#[track_caller]
fn row<'a>(summary: &'a str, message: &str) -> &'a str {
    summary.lines().find(|line| line.contains(message)).unwrap_or_else(|| panic!("no {message:?} in:\n{summary}"))
}

#[test]
fn a_nightly_job_fails_from_the_commit_that_bisection_names_until_the_fix() {
    let runner = Runner::new();
    let summary = runner.night(1, 1);
    assert_has(row(&summary, "no rule for a remainder"), "| old |");
    assert_has(row(&summary, "cannot lower a select"), "| **new** |");
    assert_has(&runner.0.text("report/merged/report/index.html"), "cannot lower a select");

    let id = runner.0.names("report/merged/findings").into_iter().find(|id| id.contains("crash")).unwrap();
    let recipe = after("docs/ci.md", "## Which commit is to blame\n\n```sh\n");
    let recipe =
        recipe.split_once("```").unwrap().0.replace("hunt/findings/ID", &format!("report/merged/findings/{id}"));
    runner.shell(0, "project", &recipe);
    assert_has(&runner.shell(0, "project", "git bisect log"), "# skip:");
    assert_eq!(runner.shell(0, "project", "git log -1 --format=%s refs/bisect/bad"), "Lower selects\n");
    runner.shell(0, "project", "git bisect reset");

    runner.commit("Mend selects", OLD_BUG);
    let summary = runner.night(2, 0);
    assert_has(row(&summary, "no rule for a remainder"), "| old |");
    assert_has(row(&summary, "cannot lower a select"), "| fixed |");
}
