//! `repro.sh`, which exits 0 while the bug is there.

use process::posix::quote;

use crate::case::Case;
use crate::evidence::{BLANK, Ending};
use crate::executor::runaway_bytes;
use crate::target::{OURSELVES, Part, Stage, Writes, parts};
use crate::validity::{OWN_VERIFIER, env_for};
use crate::{FailureKind, Record};

const PREAMBLE: &str = r#"#!/bin/sh
# Exits 0 while the bug is there, 1 once the module passes, and 2 if it cannot tell. issue.md describes the bug.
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
const MUST_SUCCEED: &str = "[ $status -eq 0 ] || exit 2\n";

pub(super) fn script(case: &Case, record: &Record) -> String {
    if case.target.is_ours() {
        let recheck = format!("\"$morph\" recheck \"$here\"\n{BY_STATUS}");
        return format!("{PREAMBLE}\n# The target is built into spirv-morph.\n{}{recheck}", find_ourselves());
    }
    let find_compiler = format!(
        "# An argument names another build of the compiler.\n\
         if [ $# -gt 0 ]; then compiler=$(program \"$1\"); else compiler=$({}); fi || exit 2\n",
        find(&record.command[0])
    );
    let once = run_target(case, record) + &check(case, record);
    let Some(rate) = case.rate else { return format!("{PREAMBLE}\n{find_compiler}{once}") };
    format!(
        "{PREAMBLE}\n{find_compiler}once() (\n{once})\n\n# It failed in {} of {} runs.\ntries={}\n\
         while [ $((tries -= 1)) -ge 0 ]; do\n    once\n    case $? in 0) exit 0 ;; 2) exit 2 ;; esac\ndone\nexit 1\n",
        rate.failures,
        rate.runs,
        2 * rate.tries()
    )
}

fn run_target(case: &Case, record: &Record) -> String {
    let (mut tools, mut setup, mut words) = (String::new(), exports(case), Vec::new());
    match record.symptom.ending {
        Some(Ending::OutOfMemory) => setup += &format!("ulimit -v {}; ", case.target.memory_mb.saturating_mul(1024)),
        // Shells count this in blocks of 512 or 1,024 bytes.
        Some(Ending::RunawayOutput) => setup += &format!("ulimit -f {}; ", runaway_bytes(case.smallest()) / 512),
        Some(Ending::TimedOut) => {
            tools += "timeout=$(program timeout gtimeout) || exit 2\n";
            words.push(format!("\"$timeout\" -k 1 {}", record.time_limit_seconds.ceil()));
        }
        _ => {}
    }
    words.push("\"$compiler\"".into());
    words.extend(record.command[1..].iter().map(|word| with_files(word)));
    // A target that never ends may print all the while.
    let (log, show) = match record.kind {
        FailureKind::Hang => ("/dev/null", ""),
        _ => ("\"$work/log\"", "tail -c 4000 \"$work/log\"\n"),
    };
    format!(
        "{tools}in=$work/in.spv out=$work/{}\n\
         rm -f \"$out\" && cp \"$here/{}\" \"$in\" || exit 2\n\
         ({setup}{}) </dev/null >{log} 2>&1\n\
         status=$?\n\
         {show}",
        record.stages[0].output_file(0).unwrap_or_else(|| "out.spv".into()),
        record.smallest_file(),
        words.join(" "),
    )
}

fn check(case: &Case, record: &Record) -> String {
    let has_written = if record.stages[0].writes == Writes::Nothing { "" } else { "[ -s \"$out\" ] || exit 2\n" };
    let unless = |is_the_bug: &str| format!("{is_the_bug} && exit 0\n{MUST_SUCCEED}{has_written}exit 1\n");
    match (record.kind, &record.symptom.ending) {
        (_, Some(Ending::TimedOut)) => unless("[ $status -eq 124 ] || [ $status -eq 137 ]"),
        (_, Some(Ending::RunawayOutput)) => unless(&format!(
            "[ \"$(cat \"$out\" \"$work/log\" | wc -c)\" -ge {} ]",
            runaway_bytes(case.smallest()) / 512 * 512
        )),
        (_, Some(Ending::NoOutput | Ending::NotSpirv)) if record.stages[0].writes == Writes::Spirv => {
            format!("{MUST_SUCCEED}od -An -N4 -tx4 \"$out\" | grep -qE '07230203|03022307' || exit 0\nexit 1\n")
        }
        (_, Some(Ending::NoOutput | Ending::NotSpirv)) => format!("{MUST_SUCCEED}[ -s \"$out\" ] || exit 0\nexit 1\n"),
        (FailureKind::InvalidOutput, _) => format!("{MUST_SUCCEED}{has_written}{}", is_invalid(case, record)),
        (FailureKind::WrongResult, _) => {
            let (module, through) = (record.smallest_file(), case.target.language(&case.options).name());
            let inputs = if case.reduced.is_some() { "reduced.inputs.json" } else { "original.inputs.json" };
            let further = further_stages(case, record, record.stage + 1);
            format!(
                "{MUST_SUCCEED}{further}{}\"$morph\" compare \"$here/{module}\" \"$out\" --inputs \"$here/{inputs}\" \
                 --through {through}\n{BY_STATUS}",
                find_ourselves()
            )
        }
        _ => format!("case $status in 126 | 127) exit 2 ;; esac\n{}", unless(&failed_alike(case))),
    }
}

/// Those before the one at `end` that write anything. Each must succeed.
fn further_stages(case: &Case, record: &Record, end: usize) -> String {
    let writing = record.stages.iter().enumerate().take(end).skip(1).filter(|(_, stage)| stage.extension().is_some());
    writing.map(|(position, stage)| run_further(case, record, position, stage) + " || exit 2\n").collect()
}

fn run_further(case: &Case, record: &Record, position: usize, stage: &Stage) -> String {
    let arguments = Vec::from_iter(stage.command[1..].iter().map(|word| with_files(word))).join(" ");
    let program = match &stage.command[0] {
        own if stage.built_in().is_some_and(|it| it.own_mode.is_some()) && *own == record.command[0] => {
            "stage=$compiler\n".into()
        }
        ours if ours == OURSELVES => find_ourselves() + "stage=$morph\n",
        other => format!("stage=$({}) || exit 2\n", find(other)),
    };
    let output = stage.output_file(position).map_or(String::new(), |name| format!(" out=$work/{name}"));
    format!("{program}in=$out{output}\n({}\"$stage\" {arguments}) </dev/null", exports(case))
}

fn exports(case: &Case) -> String {
    case.target.env.iter().map(|(name, value)| format!("export {}; ", quote(&format!("{name}={value}")))).collect()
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
    let spelt = |part| match part {
        Part::Text(text) => quote(text).into_owned(),
        Part::Input => "\"$in\"".into(),
        Part::Output(_) => "\"$out\"".into(),
    };
    if word.is_empty() { "''".into() } else { parts(word).map(spelt).collect() }
}

fn failed_alike(case: &Case) -> String {
    let (symptom, printed) = (&case.failure.symptom, &case.failure.output);
    // The longest stretch of the message that holds nothing which varies.
    let stretches = symptom.message.split(BLANK).flat_map(|stretch| stretch.split(": ")).map(str::trim);
    let stretch =
        stretches.filter(|stretch| stretch.len() > 3 && printed.contains(stretch)).max_by_key(|stretch| stretch.len());
    let status = match symptom.ending {
        _ if symptom.is_signal() => "[ $status -gt 128 ]".into(),
        Some(Ending::Status(status @ 0..)) => format!("[ $status -eq {status} ]"),
        _ => "[ $status -ne 0 ]".into(),
    };
    // Colours may break the message up.
    let says = |stretch| {
        format!("sed \"s/$(printf '\\033')\\[[0-9;]*[mK]//g\" \"$work/log\" | grep -aqF -e {}", quote(stretch))
    };
    stretch.map_or(status.clone(), |stretch| format!("{status} && {}", says(stretch)))
}

fn is_invalid(case: &Case, record: &Record) -> String {
    let Some(stage) = record.stages.get(record.stage).filter(|_| record.is_refusal()) else {
        return further_stages(case, record, record.stage + 1) + &is_invalid_module(case, record);
    };
    format!(
        "{}{} >\"$work/log\" 2>&1\nstatus=$?\ntail -c 4000 \"$work/log\"\n\
         case $status in 0) exit 1 ;; 12[6-9] | 1[3-5]?) exit 2 ;; esac\n{} && exit 0\nexit 2\n",
        further_stages(case, record, record.stage),
        run_further(case, record, record.stage, stage),
        failed_alike(case)
    )
}

fn is_invalid_module(case: &Case, record: &Record) -> String {
    let env = case.failure.compiled.as_ref().map_or(case.env, |compiled| env_for(compiled, case.env));
    match &record.validator_program {
        Some(validator) if !case.failure.output.contains(OWN_VERIFIER) => {
            format!(
                "validator=$({}) || exit 2\n\"$validator\" --target-env {env} \"$out\"\n{BY_STATUS}",
                find(validator)
            )
        }
        _ => format!(
            "# spirv-morph's own verifier rejects this output, though spirv-val may not.\n\
             {}\
             \"$morph\" fuzz \"$out\" --steps 0 -o \"$work/copy.spv\" || exit 0\n\
             \"$morph\" compare \"$in\" \"$out\" | grep '^differs: the module is malformed'\n",
            find_ourselves()
        ),
    }
}
