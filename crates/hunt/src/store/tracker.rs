//! `issue.md`: a finding as a text to paste into the compiler's tracker.

use ir::Version;

use crate::finding::Case;
use crate::target::{INPUT, OUTPUT, Tool, spirv_cross};
use crate::{FailureKind, Finding};

/// A tracker takes only so much.
const MAX_LINES: usize = 400;
const MAX_OUTPUT_LINES: usize = 40;
const MAX_INPUT_BYTES: usize = 4000;

pub(super) fn text(case: &Case, finding: &Finding, assembly: &str, inputs: &str) -> String {
    let (file, env) = (finding.smallest_file(), &finding.target_env);
    let what = match finding.kind {
        FailureKind::Crash => "Crash on",
        FailureKind::Hang => "No end on",
        FailureKind::Rejected => "Rejection of",
        FailureKind::InvalidOutput => "Invalid output from",
        FailureKind::WrongResult => "Wrong result from",
    };
    let validity = match &finding.validator {
        Some(validator) if finding.confirmed_by_current_validator => {
            format!("`spirv-val --target-env {env}` ({}) accepts the module.", code(validator))
        }
        _ => format!(
            "The module is valid for {env} as far as could be told, but **no current `spirv-val` has confirmed it**."
        ),
    };
    let mut parts = vec![format!("# {what} a valid module: {}", code(&finding.signature)), validity];
    if !case.target.version.is_empty() {
        parts.push(format!("Version: {}", code(&case.target.version)));
    }
    parts.extend(["## To reproduce".into(), block("sh", &commands(finding, case.smallest()))]);
    if case.target.is_driver() {
        parts.push("`test.amber` is attached.".into());
    }
    if finding.kind == FailureKind::Hang {
        parts.push(format!("It is still running after {:.0} s.", finding.time_limit_seconds));
    }
    parts.extend(["## What happens".into(), block("text", &without_middle(&case.failure.output, MAX_OUTPUT_LINES))]);
    if finding.kind == FailureKind::WrongResult {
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
    parts.extend([format!("## `{file}asm`"), block("spirv", &without_middle(assembly, MAX_LINES))]);
    if !case.steps.is_empty() {
        let steps =
            case.steps.iter().take(20).map(|step| format!("- `{}`: {}", step.kind().name(), step.kind().summary()));
        let more = case.steps.len().checked_sub(21).map(|rest| format!("- and {} more", rest + 1));
        parts.push(format!(
            "## Origin\n\nspirv-morph found this by rewriting {}, keeping its behaviour:",
            code(&finding.shader)
        ));
        parts.push(steps.chain(more).collect::<Vec<_>>().join("\n"));
        if finding.rests_on_facts {
            parts.push(
                "These steps rest on `original.facts`, so the two shaders are alike only on the inputs in \
                 `original.inputs.json`. Keep those files with them."
                    .into(),
            );
        }
    }
    parts.join("\n\n") + "\n"
}

/// What shows the bug on the smallest module, without spirv-morph.
pub(crate) fn commands(finding: &Finding, words: &[u32]) -> String {
    let (file, target) = (finding.smallest_file(), &finding.definition);
    let version = ir::binary::parse(words).map_or(Version::V1_3, |(header, _)| header.version);
    let assemble = format!("spirv-as --preserve-numeric-ids --target-env spv{version} {file}asm -o {file}");
    let run = match &target.tool {
        // The command line of naga-cli picks the language by the extension.
        Tool::Naga => {
            let language = finding.options.first().map_or("spv", String::as_str);
            let flags = finding.target_env.parse().ok().and_then(|env| spirv_cross::glslang_flags(words, env));
            let stage = flags.map(|[.., stage]| stage);
            let extension = match language {
                "msl" => "metal",
                "glsl" => stage.as_deref().unwrap_or("comp"),
                other => other,
            };
            format!("naga --keep-coordinate-space {file} out.{extension}")
        }
        Tool::Vulkan { .. } => {
            return format!("amber -v 1.{} test.amber", vulkan::least_minor_version(version));
        }
        _ => {
            let variables = target.env.iter().map(|(name, value)| format!("{name}={} ", process::quote(value)));
            let words = finding.command.iter().enumerate().map(|(position, word)| {
                let word = if position == 0 { word.rsplit('/').next().unwrap_or(word) } else { word };
                word.replace(INPUT, file).replace(OUTPUT, "out")
            });
            variables.collect::<String>() + &shell_words::join(words)
        }
    };
    [assemble, run].into_iter().chain(next_tool(finding, words)).collect::<Vec<_>>().join("\n")
}

/// The command that rejects an invalid output, or that compiles wrong GLSL.
fn next_tool(finding: &Finding, words: &[u32]) -> Option<String> {
    let env = finding.target_env.parse().ok()?;
    let glslang = || spirv_cross::glslang_flags(words, env).map(|flags| format!("glslang {} out", flags.join(" ")));
    match (finding.kind, &finding.definition.tool) {
        (FailureKind::InvalidOutput, Tool::SpirvCross { .. }) => glslang(),
        (FailureKind::WrongResult, Tool::SpirvCross { .. }) => Some(glslang()? + " -o compiled.spv"),
        (FailureKind::InvalidOutput, Tool::Naga) => Some(format!("spirv-val --target-env {env} out.spv")),
        (FailureKind::InvalidOutput, _) => Some(format!("spirv-val --target-env {env} out")),
        _ => None,
    }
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
