//! `repro.sh`, which exits 0 while the bug is there.

use process::quote;
use regex_lite::Regex;

use crate::finding::Case;
use crate::signature::BLANK;
use crate::target::{INPUT, OUTPUT, Tool, spirv_cross};
use crate::verdict::{FailureKind, OUT_OF_MEMORY};
use crate::{Finding, signature};

const PREAMBLE: &str = r#"#!/bin/sh
# Exits 0 while the bug is there, 1 once it is gone, and 2 if it cannot tell. issue.md describes the bug.
here=$(CDPATH= cd -- "$(dirname -- "$0")" && pwd) || exit 2
work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT

# The first of the arguments that can be run.
program() {
    for name; do command -v -- "$name" && return; done
    echo "repro.sh: cannot find $1" >&2
    return 1
}
"#;

/// Follows a judge that gives 1 for the bug and 0 for none.
const BY_STATUS: &str = "case $? in 1) exit 0 ;; 0) exit 1 ;; *) exit 2 ;; esac\n";

pub(super) fn script(case: &Case, finding: &Finding) -> String {
    let find_ourselves = find_ourselves();
    if case.target.is_built_in() {
        let recheck = format!("\"$morph\" recheck \"$here\"\n{BY_STATUS}");
        return format!("{PREAMBLE}\n# The target is built into spirv-morph.\n{find_ourselves}{recheck}");
    }
    let check = match finding.kind {
        FailureKind::Hang => "[ $status -eq 124 ] || [ $status -eq 137 ]\n".into(),
        FailureKind::Crash | FailureKind::Rejected => failed_alike(case),
        FailureKind::InvalidOutput => format!("[ $status -eq 0 ] || exit 1\n{}", is_invalid(case, finding)),
        FailureKind::WrongResult => {
            let (module, through) = (finding.smallest_file(), case.target.language().name());
            let inputs = if case.reduced.is_some() { "reduced.inputs.json" } else { "original.inputs.json" };
            let back =
                from_glsl(case).map_or(String::new(), |compile| format!("{compile} || exit 1\nout=$work/back.spv\n"));
            let compare = format!(
                "\"$morph\" compare \"$here/{module}\" \"$out\" --inputs \"$here/{inputs}\" --through {through}\n{BY_STATUS}"
            );
            format!("[ $status -eq 0 ] || exit 1\n{back}{find_ourselves}{compare}")
        }
    };
    format!("{PREAMBLE}\n{}\n{check}", run_target(case, finding))
}

fn run_target(case: &Case, finding: &Finding) -> String {
    let (mut tools, mut setup, mut words) = (String::new(), String::new(), Vec::new());
    for (name, value) in &case.target.env {
        setup += &format!("export {}; ", quote(&format!("{name}={value}")));
    }
    let kibibytes = case.target.memory_mb.saturating_mul(1024);
    if case.failure.symptom == OUT_OF_MEMORY {
        setup += &format!("ulimit -v {kibibytes}; ");
    } else if case.failure.symptom.starts_with("SIGXFSZ") {
        setup += &format!("ulimit -f {kibibytes}; ");
    }
    if finding.kind == FailureKind::Hang {
        tools += "timeout=$(program timeout gtimeout) || exit 2\n";
        words.push(format!("\"$timeout\" -k 1 {}", case.time.as_secs_f64().ceil()));
    }
    words.push("\"$compiler\"".into());
    words.extend(finding.command[1..].iter().map(|word| with_files(word)));
    // A target that never ends may print all the while.
    let (log, show) = match finding.kind {
        FailureKind::Hang => ("/dev/null", ""),
        _ => ("\"$work/log\"", "tail -c 4000 \"$work/log\"\n"),
    };
    format!(
        "# An argument names another build of the compiler.\n\
         if [ $# -gt 0 ]; then compiler=$(program \"$1\"); else compiler=$({}); fi || exit 2\n\
         {tools}in=$work/in.spv out=$work/out.spv\n\
         cp \"$here/{}\" \"$in\" || exit 2\n\
         ({setup}{}) </dev/null >{log} 2>&1\n\
         status=$?\n\
         {show}\
         case $status in 126 | 127) exit 2 ;; esac\n",
        find(&finding.command[0]),
        finding.smallest_file(),
        words.join(" "),
    )
}

fn find_ourselves() -> String {
    let ourselves = std::env::current_exe().unwrap_or_default();
    format!("morph=$(program spirv-morph {}) || exit 2\n", quote(&ourselves.to_string_lossy()))
}

/// Where the hunt found a program, or else by its name alone.
fn find(program: &str) -> String {
    let name = std::path::Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    format!("program {} {}", quote(program), quote(&name))
}

/// One word of the shell, in which only the two files are expanded.
fn with_files(word: &str) -> String {
    let literal =
        |text: &str| if text.is_empty() && !word.is_empty() { String::new() } else { quote(text).into_owned() };
    let with_output = |part: &str| part.split(OUTPUT).map(literal).collect::<Vec<_>>().join("\"$out\"");
    word.split(INPUT).map(with_output).collect::<Vec<_>>().join("\"$in\"")
}

fn failed_alike(case: &Case) -> String {
    // The longest stretch of the message that holds nothing which varies.
    let printed = case.failure.output.rsplit_once("The target ").map_or("", |(printed, _)| printed);
    let message = signature::of_message(printed);
    // Line numbers move from one build to the next.
    let gap = Regex::new(r":\d+|: ").expect("the pattern is well formed");
    let stretches = message.split(BLANK).flat_map(|stretch| gap.split(stretch)).map(str::trim);
    let stretch =
        stretches.filter(|stretch| stretch.len() > 3 && printed.contains(stretch)).max_by_key(|stretch| stretch.len());
    let is_signal = case.failure.symptom.starts_with("SIG") || case.failure.symptom.starts_with("status 1");
    let status =
        if is_signal && case.failure.kind == FailureKind::Crash { "[ $status -gt 128 ]" } else { "[ $status -ne 0 ]" };
    match stretch.filter(|_| case.failure.symptom != OUT_OF_MEMORY) {
        Some(stretch) => format!("{status} && grep -aqF -e {} \"$work/log\"\n", quote(stretch)),
        None => format!("{status}\n"),
    }
}

fn is_invalid(case: &Case, finding: &Finding) -> String {
    if let Some(compile) = from_glsl(case) {
        return format!("{compile}\ncase $? in 2 | 3) exit 0 ;; 0) exit 1 ;; *) exit 2 ;; esac\n");
    }
    let env = case.failure.compiled.as_ref().map_or(case.env, |compiled| crate::lab::env_for(compiled, case.env));
    match &finding.validator_program {
        Some(validator) if !case.failure.output.contains(crate::validity::OWN_VERIFIER) => format!(
            "validator=$({}) || exit 2\n[ -f \"$out\" ] || exit 1\n\"$validator\" --target-env {env} \"$out\"\n{BY_STATUS}",
            find(validator)
        ),
        _ => format!(
            "# spirv-morph's own verifier rejects this output, though spirv-val may not.\n\
             {}\
             [ -f \"$out\" ] || exit 1\n\
             \"$morph\" fuzz \"$out\" --steps 0 -o \"$work/copy.spv\" || exit 0\n\
             \"$morph\" compare \"$in\" \"$out\" | grep '^differs: the module is malformed'\n",
            find_ourselves()
        ),
    }
}

/// The commands that compile the target's GLSL, if that is what it writes.
fn from_glsl(case: &Case) -> Option<String> {
    let Tool::SpirvCross { glslang: Some(glslang), .. } = &case.target.tool else { return None };
    let flags = spirv_cross::glslang_flags(case.smallest(), case.env)?.join(" ");
    Some(format!("glslang=$({}) || exit 2\n\"$glslang\" {flags} \"$out\" -o \"$work/back.spv\"", find(glslang)))
}
