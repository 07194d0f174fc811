//! What a newcomer meets: the README's commands, the completions, the man pages and the hints.

#![cfg(unix)]

mod common;

use std::fs;
use std::path::Path;
use std::process::Command;

use common::{Folder, assert_has, in_repository, morph};

/// This test is a part of the first, and `scripts/check-install` does the second.
const RUN_ELSEWHERE: [&str; 2] = ["scripts/test", "cargo install "];

/// The lines of the README's `sh` blocks, without their comments.
fn readme_commands() -> Vec<String> {
    let readme = fs::read_to_string(in_repository("README.md")).unwrap();
    let blocks = readme.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    blocks.flat_map(str::lines).map(|line| line.split(" #").next().unwrap().trim().to_owned()).collect()
}

/// Runs a line as it is typed, but on the binary under test, and for a few variants where it gives a time.
#[track_caller]
fn type_in(folder: &Folder, line: &str, path: &str) {
    let mut line = line.replace("cargo run --release --", "spirv-morph");
    if let Some((before, after)) = line.split_once(" --time ") {
        let (time, rest) = after.split_once(' ').unwrap_or((after, ""));
        humantime::parse_duration(time).unwrap();
        line = format!("{before} --variants 2 --steps 20 --seed 1 --jobs 1 {rest} || [ $? -eq 1 ]");
    }
    let binaries = Path::new(env!("CARGO_BIN_EXE_spirv-morph")).parent().unwrap().display();
    let mut shell = Command::new("/bin/sh");
    folder.run(0, shell.args(["-c", &line]).env("PATH", format!("{binaries}:{path}")).env("HOME", folder.path("")));
}

#[test]
fn the_readme_s_first_commands_need_no_tool() {
    let folder = Folder::with(&[]);
    folder.copy("shaders", "shaders");
    let commands = readme_commands().into_iter().filter(|line| line.starts_with("cargo run"));
    commands.for_each(|line| type_in(&folder, &line, "/nowhere"));
    assert_has(&folder.text("hunt/report/index.html"), "naga");
    folder.morph(0, "compare shaders/heap-sort.spv variant.spv");
}

#[test]
fn the_readme_s_other_commands_work_in_order() {
    let folder = Folder::with(&[]);
    let shader = fs::read(in_repository("tests/formats/shaders/every-fact.spv")).unwrap();
    for name in ["shader.spv", "compiled.spv", "my-shaders/shader.spv"] {
        folder.write(name, &shader);
    }
    folder.script("my-compiler", r#"[ "$2" = -o ] && cp "$1" "$3""#);
    folder.script("still-fails.sh", &format!(r#"[ $(wc -c <"$1") -gt {} ]"#, shader.len()));

    let is_for_here = |line: &String| !RUN_ELSEWHERE.iter().chain(&["cargo run"]).any(|start| line.starts_with(start));
    for line in readme_commands().into_iter().filter(is_for_here) {
        type_in(&folder, &line, &std::env::var("PATH").unwrap());
    }
    assert_eq!(folder.json("hunt/summary.json")["variants"], 2);
    assert!(folder.read("tiny.spv").len() < folder.read("variant.spv").len());
}

fn commands(folder: &Folder) -> Vec<String> {
    let help = folder.morph(0, "--help").stdout;
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names = Vec::from_iter(names.filter(|name| !["", "help"].contains(name)).map(String::from));
    assert!(names.contains(&"recheck".to_owned()), "{help}");
    names
}

#[test]
fn bash_completes_commands_and_flags() {
    let folder = Folder::with(&[]);
    folder.write("completions", folder.morph(0, "completions bash").stdout);
    let complete = |words: &str| {
        let script = format!(
            r#". ./completions; COMP_WORDS=(spirv-morph {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            $(complete -p spirv-morph | sed 's/.*-F \([^ ]*\).*/\1/') spirv-morph "${{COMP_WORDS[@]: -1}}"
            echo "${{COMPREPLY[*]}}""#
        );
        folder.run(0, Command::new("bash").args(["-c", &script])).stdout
    };
    assert_eq!(complete("rec"), "recheck\n");
    assert_eq!(complete("hunt --sha"), "--shard\n");
    assert_eq!(complete("nag"), "\n");
}

#[test]
fn every_command_has_a_man_page_and_every_flag_is_in_the_docs() {
    let folder = Folder::with(&[]);
    folder.morph(0, "man --out pages/man1");
    assert_has(&folder.morph(0, "man").stdout, ".TH spirv-morph 1");
    let docs = ["commands", "shrinking"].map(|page| fs::read_to_string(in_repository(&format!("docs/{page}.md"))));
    let docs = docs.map(Result::unwrap).concat();
    for command in commands(&folder) {
        assert_has(&folder.text(&format!("pages/man1/spirv-morph-{command}.1")), ".SH SYNOPSIS");
        assert_has(&docs, &format!("spirv-morph {command}"));
        let help = folder.morph(0, &format!("{command} --help")).stdout;
        let flags = help.lines().filter(|line| line.trim_start().starts_with('-'));
        for flag in flags.filter_map(|line| line.split(' ').find(|word| word.starts_with("--"))) {
            assert!(docs.contains(flag), "the docs lack {command} {flag}");
        }
    }
}

#[test]
fn a_newcomer_s_slips_are_explained() {
    let folder = Folder::with(&["tests/formats/shaders/every-fact", "tests/formats/variants/collatz-grid"]);
    let said = |status, words: &[&str]| folder.run(status, morph().args(words)).stderr;
    let hunt = |status, target| said(status, &["hunt", "every-fact.spv", "--variants=1", "--target", target]);
    assert_has(&hunt(2, "./cc -O"), "such as './my-compiler {in} -o {out}'");
    assert_has(&hunt(2, "cat {in} > {out}"), "without a shell");
    assert_has(&hunt(1, "spirv-opt --no-such-flag {in}"), "If its command is wrong");

    let reduce = |test: &[&str]| said(2, &[&["reduce", "every-fact.spv", "--out", "out.spv", "--"], test].concat());
    assert_has(&reduce(&["spirv-val", "{in}"]), "A test has no {in}");
    assert_has(&reduce(&["spirv-val --relax-block-layout"]), "without a shell");

    let ran = folder.morph(0, "replay every-fact.spv collatz-grid.1.transformations -o out.spv");
    assert_has(&ran.stderr, "is every-fact.spv the original");
}
