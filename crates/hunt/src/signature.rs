//! What stays the same from one case of a bug to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use ir::Op;
use regex_lite::{Captures, Regex};
use transform::Step;

const MAX_CHARS: usize = 200;

/// Stands for whatever is taken out.
pub(crate) const BLANK: &str = "#";

/// Lines that say what went wrong, the most telling first.
static TELLING: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"^SUMMARY: |panicked at|what\(\):|[Aa]ssert",
        r"(?i)\b(error|fatal|exception)\b|^\w+(Error|Exception)\b",
        r"(?i)fail|invalid",
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is well formed"))
});

/// A place in the compiler's own source is kept, without its folders, since it tells one failed check from another.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        (?: [^\s:'"(]*[/\\] )? (?<place> [\w-]+ \. (?: rs|c|cc|cpp|h|hpp ) : \d+ ) (?: :\d+ )?
        | [^\s:'"(]* [/\\] [^\s:'")]+ (?: :\d+ )*
        | \B'[^']*'\B | \B"[^"]*"\B
        | unexpected \s [A-Z][A-Z\d_]+ \b
        | \d+\[%[^\]]*\] | %\w+
        | \b (?: 0x[[:xdigit:]]+ | [[:xdigit:]]{8,} | _\w*\d\w* ) \b
        | -? \b \d+ (?: \.\d+ )? \b"#;
    Regex::new(pattern).expect("the pattern is well formed")
});

/// A name from the shader, which may be any word, such as `assert`.
static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\B'[^']*'\B|\B"[^"]*"\B"#).expect("the pattern is well formed"));

static REPEATED_BLANKS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"#(?:[ ,:]*#)+").expect("the pattern is well formed"));

/// The line that says what went wrong, without ids, numbers, addresses, paths and quoted names.
pub(crate) fn of_message(output: &str) -> String {
    // A warning comes and goes with the shader, whatever then goes wrong.
    let is_warning = |line: &str| line.get(..8).is_some_and(|start| start.eq_ignore_ascii_case("warning:"));
    let lines: Vec<&str> = output.lines().map(str::trim).filter(|line| !line.is_empty() && !is_warning(line)).collect();
    let unquoted: Vec<_> = lines.iter().map(|line| QUOTED.replace_all(line, "")).collect();
    let telling = TELLING.iter().find_map(|pattern| unquoted.iter().position(|line| pattern.is_match(line)));
    let Some(at) = telling.or(lines.len().checked_sub(1)) else { return String::new() };
    // A line that ends in a colon, as Rust's panics do, announces the next.
    let line =
        lines[at..].iter().take(1 + usize::from(lines[at].ends_with(':'))).copied().collect::<Vec<_>>().join(" ");
    let line = line.find("panicked at").map_or(&line[..], |start| &line[start..]);
    let line: String = line.chars().filter(|letter| !letter.is_control()).take(10 * MAX_CHARS).collect();
    let blanked = VARYING
        .replace_all(&line, |found: &Captures| found.name("place").map_or(BLANK, |place| place.as_str()).to_owned());
    let blanked = REPEATED_BLANKS.replace_all(&blanked, BLANK);
    let mut rest = blanked.trim_start_matches(['#', ':', ' ']);
    for prefix in ["error:", "ERROR:", "line #:"] {
        rest = rest.strip_prefix(prefix).unwrap_or(rest).trim_start_matches(['#', ':', ' ']);
    }
    rest.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_CHARS).collect()
}

/// The same for the validator, whose message ends with the instruction at fault.
pub(crate) fn of_validator(message: &str) -> String {
    static INSTRUCTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r" (%\w+ = Op\w+|Op\w+ %).*").expect("the pattern is well formed"));
    of_message(&INSTRUCTION.replace(message, ""))
}

/// Steps that bring in material or facts for others to use, and seldom cause a failure themselves.
const STAGE_SETTERS: [&str; 11] = [
    "add_dead_block",
    "add_function",
    "composite_extract",
    "compute_data_synonym_fact_closure",
    "raise_version",
    "record_synonymous_constants",
    "replace_boolean_constant_with_constant_binary",
    "replace_constant_with_uniform",
    "replace_id_with_synonym",
    "replace_irrelevant_id",
    "split_block",
];

/// The kinds that a failure of this sequence is put down to, in order of name.
pub(crate) fn key_kinds(steps: &[Step]) -> Vec<String> {
    let rank = |step: &Step| match step.kind() {
        kind if kind.is_declaration() => 0,
        kind if STAGE_SETTERS.contains(&kind.name()) => 1,
        _ => 2,
    };
    let highest = steps.iter().map(rank).max();
    let names: BTreeSet<_> =
        steps.iter().filter(|step| Some(rank(step)) == highest).map(|step| step.kind().name()).collect();
    names.into_iter().map(String::from).collect()
}

/// The opcodes whose numbers a compiler changed, if it left nearly all alone. Wrong results with the same such
/// change come from one rewrite, whichever kinds of step happened to feed it.
pub(crate) fn small_rewrite(input: &[u32], compiled: &[u32]) -> Option<Vec<String>> {
    let mut change = BTreeMap::<Op, i64>::new();
    for (words, sign) in [(input, -1), (compiled, 1)] {
        for instruction in ir::binary::parse(words).ok()?.1 {
            *change.entry(instruction.ok()?.op).or_default() += sign;
        }
    }
    let changed = change.iter().filter(|&(_, &by)| by != 0);
    let changed: Vec<_> = changed.map(|(op, &by)| format!("{}{op}", if by < 0 { '-' } else { '+' })).collect();
    (changed.len() <= 2).then_some(changed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_of_one_bug_share_a_signature() {
        let cases = [
            (
                "\nthread 'main' (4711) panicked at /home/me/naga-31.0.1/src/front/spv/mod.rs:812:40:\nno entry for key 17\nnote: run with",
                "panicked at mod.rs:812: no entry for key #",
            ),
            (
                "opt: ../source/opt/ir_context.cpp:55: void F(): Assertion `def != nullptr' failed.",
                "opt: ir_context.cpp:55: void F(): Assertion `def != nullptr' failed.",
            ),
            ("error: line 41: ID '12[%x_1]' has not been defined\n  OpStore %12 %7", "ID # has not been defined"),
            ("/tmp/.tmpAb3/out\nERROR: /tmp/.tmpAb3/out:77: '_123' : undeclared identifier", "undeclared identifier"),
            ("compiling\ncannot fold %5 %6 %7 at 0x7ffd12 in a/b.spv\n", "cannot fold # at # in #"),
            ("the block's merge isn't a vec4", "the block's merge isn't a vec4"),
            ("Traceback (most recent call last):\n  File \"x.py\", line 3\nKeyError: 12", "KeyError: #"),
            ("ERROR: 0:6: '' : syntax error, unexpected STRUCT, expecting COMMA", "syntax error, #, expecting COMMA"),
            ("error: bad operand\n  Function [0] 'static_assert' is invalid", "bad operand"),
            ("warning: line 0: The function '%5' could not be inlined", ""),
            (" \n", ""),
        ];
        for (output, expected) in cases {
            assert_eq!(of_message(output), expected);
        }
        assert_eq!(
            of_validator("line 9: Expected 32-bit int: IAdd %30 = OpIAdd %int %1 %2"),
            "Expected #-bit int: IAdd"
        );
    }

    #[test]
    fn only_a_small_rewrite_is_named() {
        let module = |body: &str| ir::text::assemble(body, ir::Version::V1_3).unwrap();
        let input = module("%3 = OpIAdd %1 %2 %2\n%4 = OpISub %1 %2 %2\nOpReturn");
        let swapped = module("%3 = OpIAdd %1 %2 %2\n%4 = OpIAdd %1 %2 %2\nOpReturn");
        assert_eq!(small_rewrite(&input, &swapped).unwrap(), ["+OpIAdd", "-OpISub"]);
        assert_eq!(small_rewrite(&input, &module("OpKill")), None);
    }
}
