//! `issue.md`: a case as a text to paste into the compiler's tracker.

use ir::Version;

use crate::case::Case;
use crate::evidence::listing;
use crate::verdict::Text;
use crate::{FailureKind, Record};

/// A tracker takes only so much.
const MAX_LINES: usize = 400;
const MAX_OUTPUT_LINES: usize = 40;
const MAX_INPUT_BYTES: usize = 4000;
const MAX_STEPS: usize = 20;
/// On each side of the line at fault.
const CONTEXT_LINES: usize = 8;
const MAX_LINE_CHARS: usize = 300;

pub(super) fn text(case: &Case, record: &Record, assembly: &str, inputs: &str) -> String {
    let (file, env) = (record.smallest_file(), &record.target_env);
    let validity = match &record.validator {
        Some(validator) if record.confirmed_by_current_validator => {
            format!("`spirv-val --target-env {env}` ({}) accepts the module.", code(validator))
        }
        _ => format!(
            "The module is valid for {env} as far as could be told, but **no current `spirv-val` has confirmed it**."
        ),
    };
    let mut parts = vec![format!("# {}", heading(record)), validity];
    parts.extend(record.recipe.iter().map(|recipe| format!("It shows under {} too.", code(recipe))));
    parts.extend(
        record.rate.map(|rate| format!("It is intermittent, and failed in {} of {} runs.", rate.failures, rate.runs)),
    );
    let cures = record.evidence.iter().flat_map(|evidence| &evidence.cures);
    parts.extend(cures.map(|cure| format!("It goes away when {cure}.")));
    parts.extend(record.driver_evidence());
    parts.extend([format!("## `{file}asm`"), block("spirv", &without_middle(assembly, MAX_LINES))]);
    parts.extend(["## To reproduce".into(), block("sh", &commands(record, case.smallest()))]);
    if case.target.is_driver() {
        parts.push("`test.amber` is attached. If it says that it is incomplete, use `repro.sh`.".into());
        parts.extend(case.target.compile_only.then(|| "Building the pipeline is enough; no shader was run.".into()));
    }
    if record.kind == FailureKind::Hang {
        parts.push(format!("It is still running after {:.0} s.", record.time_limit_seconds));
    }
    parts.extend(["## What happens".into(), block("text", &without_middle(&case.failure.output, MAX_OUTPUT_LINES))]);
    if !record.stack.is_empty() {
        parts.push(block("text", &listing(&record.stack)));
    }
    if let Some(text) = &case.failure.text {
        let place = text.line.map_or(String::new(), |line| format!(", line {line}"));
        parts.extend([format!("## `{}`{place}", text.file), block("text", &excerpt(text))]);
    }
    parts.extend(record.blame.iter().flat_map(|blame| ["## Whose fault it is".into(), block("text", &blame.why)]));
    if record.kind == FailureKind::WrongResult {
        let stem = if case.reduced.is_some() { "reduced" } else { "original" };
        parts.push(format!(
            "On the inputs in `{stem}.inputs.json` the module has no undefined behaviour. What is expected allows for all \
             the precision and ordering that Vulkan leaves open."
        ));
        let is_short = inputs.len() <= MAX_INPUT_BYTES;
        parts.push(if is_short { block("json", inputs.trim()) } else { format!("`{stem}.inputs.json` is attached.") });
        if case.failure.compiled.is_some() {
            parts.push(
                "The result is that of the compiled module on a reference interpreter. `compiled.spvasm` is attached, \
                 and has any ids that are named above."
                    .into(),
            );
        }
    }
    parts.extend(["## Environment".into(), environment(record)]);
    if !case.steps.is_empty() {
        parts.extend(origin(case, record));
    } else if case.original.inputs.scene.is_some() || record.shader.contains('#') {
        parts.push(format!("## Origin\n\nIt shows on {} as that is.", code(&record.shader)));
    }
    parts.join("\n\n") + "\n"
}

/// The lines around the one at fault, which is marked; or else the whole text.
pub(crate) fn excerpt(text: &Text) -> String {
    let whole = String::from_utf8_lossy(&text.bytes);
    let is_shown = |number: usize| text.line.is_none_or(|line| number.abs_diff(line) <= CONTEXT_LINES);
    let numbered = |(number, line): (usize, &str)| {
        let mark = if Some(number) == text.line { '>' } else { ' ' };
        format!("{mark}{number:4} | {}", String::from_iter(line.chars().take(MAX_LINE_CHARS)))
    };
    let lines = (1..).zip(whole.lines()).filter(|&(number, _)| is_shown(number)).map(numbered);
    without_middle(&Vec::from_iter(lines).join("\n"), MAX_LINES)
}

/// What the target printed is no Markdown.
fn heading(record: &Record) -> String {
    let message = &record.symptom.message;
    match record.title.strip_suffix(message).filter(|_| !message.is_empty()) {
        Some(start) => start.to_owned() + &code(message),
        None => record.title.clone(),
    }
}

fn environment(record: &Record) -> String {
    let target = &record.definition;
    let version = Some(&target.version).filter(|version| !version.is_empty());
    let hashes = target.sha256.iter().map(|(path, hash)| format!("SHA-256 of {}: `{hash}`", code(path)));
    let checkers = record.stages.iter().filter_map(|it| Some((it.name(), target.installed.get(it.checker.as_ref()?)?)));
    let checkers = checkers.filter(|(_, it)| !it.version.is_empty());
    let hashes = hashes.chain(checkers.map(|(name, it)| format!("Version of {name}: {}", code(&it.version))));
    let variables = target
        .variables(&record.options)
        .into_iter()
        .map(|(name, value)| format!("Variable: {}", code(&format!("{name}={value}"))));
    let run = record.stages.iter().filter(|_| !target.compile_only);
    let run = run.map(|stage| format!("Run as: {}", code(&shell_words::join(&stage.command))));
    let (os, arch, ours) = (std::env::consts::OS, std::env::consts::ARCH, env!("CARGO_PKG_VERSION"));
    let lines = version.map(|version| format!("Version: {}", code(version))).into_iter().chain(hashes).chain(run);
    let lines = lines.chain(variables).chain([format!("System: {os} on {arch}, with spirv-morph {ours}")]);
    Vec::from_iter(lines.map(|line| format!("- {line}"))).join("\n")
}

fn origin(case: &Case, record: &Record) -> Vec<String> {
    let kinds = case.steps.iter().take(MAX_STEPS).map(|step| step.kind());
    let more = case.steps.len().checked_sub(MAX_STEPS + 1).map(|rest| format!("- and {} more", rest + 1));
    let facts = "These steps rest on `original.facts`, so the two shaders are alike only on the inputs in \
        `original.inputs.json`. Keep those files with them.";
    let parts = [
        format!("## Origin\n\nspirv-morph found this by rewriting {}, keeping its behaviour:", code(&record.shader)),
        Vec::from_iter(kinds.map(|kind| format!("- `{}`: {}", kind.name(), kind.summary())).chain(more)).join("\n"),
    ];
    parts.into_iter().chain(record.rests_on_facts.then(|| facts.into())).collect()
}

/// What shows the bug on the smallest module, without spirv-morph.
pub(crate) fn commands(record: &Record, words: &[u32]) -> String {
    let (file, target) = (record.smallest_file(), &record.definition);
    let version = ir::binary::parse(words).map_or(Version::V1_3, |(header, _)| header.version);
    let variables = target.variables(&record.options).into_iter();
    let variables =
        String::from_iter(variables.map(|(name, value)| format!("{name}={} ", process::posix::quote(value))));
    if target.is_driver() {
        return format!("{variables}amber -v 1.{} test.amber", vulkan::least_minor_version(version));
    }
    let mut lines = vec![format!("spirv-as --preserve-numeric-ids --target-env spv{version} {file}asm -o {file}")];
    let by_hand = record.target_env.parse().map(|env| target.by_hand().stages(&record.options, env, words));
    let mut input = file.to_owned();
    for (position, stage) in
        by_hand.as_ref().unwrap_or(&record.stages).iter().enumerate().take(record.stage.saturating_add(1))
    {
        let output = stage.output_file(position);
        // It has only accepted the text.
        if output.is_none() && (1..record.stage).contains(&position) {
            continue;
        }
        let mut words = stage.with_files(&input, output.as_deref().unwrap_or_default());
        words
            .first_mut()
            .into_iter()
            .for_each(|path| *path = path.rsplit(std::path::is_separator).next().unwrap_or_default().into());
        lines.push(variables.clone() + &shell_words::join(words));
        input = output.unwrap_or(input);
    }
    if record.kind == FailureKind::InvalidOutput && !record.is_refusal() && record.symptom.ending.is_none() {
        lines.push(format!("spirv-val --target-env {} {input}", record.target_env));
    }
    lines.join("\n")
}

/// More backticks than any run of them in the text, so that it stays text.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|letter| letter != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

fn code(text: &str) -> String {
    let (fence, text) = (fence(text, 1), text.replace(char::is_control, " "));
    if fence.len() > 1 { format!("{fence} {text} {fence}") } else { format!("`{text}`") }
}

fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// At most this many of the lines, from both ends.
pub(crate) fn without_middle(text: &str, most: usize) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    let gap = format!("[{} lines are left out]", lines.len().saturating_sub(most));
    if lines.len() > most {
        lines.splice(most / 2..lines.len() - most / 2, [&gap[..]]);
    }
    lines.join("\n")
}
