//! The message that ends a run, and what stays the same of it from one case of a bug to the next.

use std::collections::HashSet;
use std::sync::LazyLock;

use ir::Op;
use regex_lite::{Captures, Regex};

const MAX_CHARS: usize = 200;

/// Stands for whatever is taken out.
pub(crate) const BLANK: &str = "#";

pub(super) fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is well formed")
}

/// These come and go with the shader, whatever then goes wrong.
static ASIDE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)^(?:\S+?:\s*|\[[^\]]*\]\s*)*?\[?(?:warn|warning|note|remark|info|hint)(?::|\])"));

/// Lines that say what went wrong, the most telling first.
static TELLING: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        r"^SUMMARY: \w+Sanitizer",
        r"panicked at|what\(\):|\b[Aa]ssert(ion)?\b|\bASSERT|UNREACHABLE",
        r"(?i)\b(error|fatal|exception)\b|^\w+(Error|Exception)\b",
        r"(?i)fail|invalid",
    ]
    .map(regex)
});

/// Signs of a crash in a program that still exits by itself.
static CRASH_REPORT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"panicked at|Sanitizer|Segmentation fault|core dumped|terminate called|Traceback \(most recent|[Aa]ssertion")
});

/// A line with one of these says that the compiler went on.
static GOES_ON: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)\b(ignor|skipp)(ed|ing)\b|\bfalling back\b"));

/// A file of the compiler's own source is kept, without its folders, since it tells one failed check from another. So
/// are types and codes of errors, which look like numbered registers and labels.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?x)
        (?: [^\s:'"(]*[/\\] )? (?<file> [\w-]+ \. (?: rs|c|cc|cpp|cxx|h|hpp ) ) : (?<line> \d+ ) (?: :\d+ )?
        | (?: \B [.~]* | \b[A-Z]: ) [/\\] [^\s:'"`)]+ (?: :\d+ )*
        | [\w.-]+ (?: [/\\] [\w.-]+ )* [/\\] [\w-]+ \. \w+ (?: :\d+ )*
        | \b (?<kept> [iufIUF](?:8|16|32|64) | [A-Z]\d{4,5} ) \b | \b (?: [A-Za-z]{1,2} | block | ssa ) _? \d+ \b
        | unexpected \s [A-Z][A-Z\d_]+ \b
        | \d+\[%[^\]]*\] | %\w+
        | \b (?: 0x[[:xdigit:]]+ | [[:xdigit:]]{8,} | _\w*\d\w* ) \b
        | -? \b \d+ (?: \.\d+ )? \b"#,
    )
});

/// Mesa ends a message with this only if the module has debug lines.
static PLACE_IN_SHADER: LazyLock<Regex> = LazyLock::new(|| regex(r"\s*\bin SPIR-V source file .*"));

static QUOTED: LazyLock<Regex> = LazyLock::new(|| regex(r#"\B'[^']*'\B|\B"[^"]*"\B"#));

static REPEATED_BLANKS: LazyLock<Regex> = LazyLock::new(|| regex(r"#(?:[ ,:]*#)+"));

/// What a target printed, without colours and asides.
pub(crate) struct Log {
    lines: Vec<String>,
    /// The line that says what went wrong, and its place in [`TELLING`].
    telling: Option<(usize, usize)>,
    is_crash_report: bool,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Message {
    pub text: String,
    /// The line of the compiler's source that it names.
    pub line: Option<u32>,
}

/// Without the escape sequences of a terminal.
pub(crate) fn plain(printed: &str) -> String {
    anstream::adapter::strip_str(printed).to_string()
}

impl Log {
    pub fn new(printed: &str) -> Log {
        let printed = plain(printed);
        let lines = printed.lines().map(str::trim).filter(|line| !line.is_empty() && !ASIDE.is_match(line));
        let lines: Vec<String> = lines.map(|line| line.chars().take(10 * MAX_CHARS).collect()).collect();
        // A name from the shader may be any word, such as `assert`.
        let unquoted: Vec<_> = lines.iter().map(|line| QUOTED.replace_all(line, "")).collect();
        let first =
            |(rank, pattern): (usize, &Regex)| Some((unquoted.iter().position(|it| pattern.is_match(it))?, rank));
        let telling = TELLING.iter().enumerate().find_map(first);
        let is_crash_report = unquoted.iter().any(|line| CRASH_REPORT.is_match(line));
        Log { lines, telling, is_crash_report }
    }

    pub fn is_crash_report(&self) -> bool {
        self.is_crash_report
    }

    /// Whether it is of a check in the compiler's own code: an assertion, a panic, an exception or a sanitiser.
    pub fn is_failed_check(&self) -> bool {
        matches!(self.telling, Some((_, 0 | 1)))
    }

    pub fn mentions(&self, words: &str) -> bool {
        self.lines.iter().any(|line| line.contains(words))
    }

    fn start_of_ending(&self) -> Option<usize> {
        self.telling.map(|(at, _)| at).or(self.lines.len().checked_sub(1))
    }

    /// The lines in which a compiler may say that it gives up. What a sanitiser finds is never that.
    pub fn ending(&self) -> impl Iterator<Item = &str> {
        let start = self.start_of_ending().filter(|_| !matches!(self.telling, Some((_, 0))));
        let lines = start.map_or(&[][..], |start| &self.lines[start..]);
        // What follows a failed check is a stack, or output that was held back.
        let length = if self.is_failed_check() { length_of_message(lines) } else { lines.len() };
        lines.iter().take(length).map(String::as_str).filter(|line| !GOES_ON.is_match(line))
    }

    /// The line that says what went wrong, without ids, numbers, addresses, paths and the names that `module` has.
    pub fn message(&self, module: &[u32]) -> Message {
        let Some(lines) = self.start_of_ending().map(|start| &self.lines[start..]) else { return Message::default() };
        let line = lines[..lines.len().min(length_of_message(lines))].join(" ");
        let line = line.find("panicked at").map_or(&line[..], |start| &line[start..]);
        let (line, names) = (without_place_in_shader(line), words_in_names(module));
        let line = QUOTED.replace_all(line, |found: &Captures| {
            let inner = &found[0][1..found[0].len() - 1];
            let is_shaders = |word: &str| names.contains(word) || word.starts_with('_');
            if words_of(inner).all(is_shaders) { BLANK.into() } else { found[0].to_owned() }
        });
        let mut source_line = None;
        let blanked = VARYING.replace_all(&line, |found: &Captures| {
            source_line = source_line.or_else(|| found.name("line")?.as_str().parse().ok());
            found.name("file").or(found.name("kept")).map_or(BLANK, |file| file.as_str()).to_owned()
        });
        let blanked = blanked.replace("'#'", BLANK).replace("\"#\"", BLANK).replace(char::is_control, " ");
        let blanked = REPEATED_BLANKS.replace_all(&blanked, BLANK);
        let mut rest = blanked.trim_start_matches(['#', ':', ' ']);
        for prefix in ["error:", "ERROR:", "line #:"] {
            rest = rest.strip_prefix(prefix).unwrap_or(rest).trim_start_matches(['#', ':', ' ']);
        }
        let text = rest.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_CHARS).collect();
        Message { text, line: source_line }
    }
}

pub(super) fn without_place_in_shader(message: &str) -> &str {
    PLACE_IN_SHADER.find(message).map_or(message, |place| &message[..place.start()])
}

/// The same for the validator, whose message ends with the instruction at fault.
pub(crate) fn of_validator(message: &str, module: &[u32]) -> Message {
    static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| regex(r" (%\w+ = Op\w+|Op\w+ %).*"));
    Log::new(&INSTRUCTION.replace(message, "")).message(module)
}

/// In lines. One that ends in a colon, as Rust's panics do, announces the next, and so does one that is only a place.
fn length_of_message(lines: &[String]) -> usize {
    let announces = lines.first().is_some_and(|line| line.ends_with(':'));
    let is_place = announces && lines.get(1).is_some_and(|line| line.starts_with("In file "));
    1 + usize::from(announces) + usize::from(is_place)
}

/// Compilers number the names that they copy, so digits are no part of a word.
fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.map(|word| word.trim_end_matches(|it: char| it.is_ascii_digit() || it == '_')).filter(|word| !word.is_empty())
}

fn words_in_names(module: &[u32]) -> HashSet<String> {
    let mut words = HashSet::new();
    for instruction in ir::binary::instructions(module) {
        let start = match instruction.op {
            Op::Name => 1,
            Op::MemberName | Op::EntryPoint => 2,
            _ => continue,
        };
        let bytes = instruction.operands.iter().skip(start).flat_map(|word| word.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        words.extend(words_of(&String::from_utf8_lossy(&bytes)).map(String::from));
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(printed: &str) -> Message {
        let module = ir::text::assemble("OpName %1 \"total\"\nOpName %2 \"static_assert\"", ir::Version::V1_3).unwrap();
        Log::new(printed).message(&module)
    }

    #[test]
    fn cases_of_one_bug_share_a_message() {
        let cases = [
            (
                "\nthread 'main' (4711) panicked at /home/me/naga-31.0.1/src/front/spv/mod.rs:812:40:\nno entry for key 17\nnote: run with",
                "panicked at mod.rs: no entry for key #",
            ),
            (
                "opt: ../source/opt/ir_context.cpp:55: void F(): Assertion `def != nullptr' failed.",
                "opt: ir_context.cpp: void F(): Assertion `def != nullptr' failed.",
            ),
            ("error: line 41: ID '12[%x_1]' has not been defined\n  OpStore %12 %7", "ID # has not been defined"),
            ("/tmp/.tmpAb3/out\nERROR: /tmp/.tmpAb3/out:77: '_123' : undeclared identifier", "undeclared identifier"),
            ("compiling\ncannot fold %5 %6 %7 at 0x7ffd12 in a/b.spv\n", "cannot fold # at # in #"),
            ("the block's merge isn't a vec4", "the block's merge isn't a vec4"),
            ("Traceback (most recent call last):\n  File \"x.py\", line 3\nKeyError: 12", "KeyError: #"),
            ("ERROR: 0:6: '' : syntax error, unexpected STRUCT, expecting COMMA", "syntax error, #, expecting COMMA"),
            ("error: bad operand\n  Function [0] 'static_assert' is invalid", "bad operand"),
            ("warning: line 0: The function '%5' could not be inlined", ""),
            ("cc: in.spv:3: warning: assertion ignored\n[WARN] an error is near", ""),
            ("\x1b[1merror:\x1b[0m at word \x1b[1m12\x1b[0m of './scratch-Xk2/in'", "at word # of #"),
            (
                "CC ERROR:\n  In file ../src/check.cpp:85\n  Bad operand\nmore",
                "CC ERROR: In file check.cpp Bad operand",
            ),
            ("error X3004: bad u32 in BB150, s0: ssa_7", "error X3004: bad u32 in #"),
            ("error: bad id 9 bytes into the binary", "bad id # bytes into the binary"),
            (
                "error: bad id 12 bytes into the binary in SPIR-V source file my dir/a.comp, line 3, col 7",
                "bad id # bytes into the binary",
            ),
            (" \n", ""),
        ];
        for (printed, expected) in cases {
            assert_eq!(message(printed).text, expected);
        }
        let of_validator = of_validator("line 9: Expected 32-bit int: IAdd %30 = OpIAdd %int %1 %2", &[]);
        assert_eq!(of_validator.text, "Expected #-bit int: IAdd");
        assert_eq!(message("check failed at src/fold.cpp:120").line, Some(120));
    }

    #[test]
    fn only_the_shaders_own_names_are_erased() {
        assert_eq!(
            message("error: 'total_2' has no 'umulExtended' for load/store").text,
            "has no 'umulExtended' for load/store"
        );
        assert_eq!(message("error: cannot lower \"OpFoo\"").text, "cannot lower \"OpFoo\"");
    }

    #[test]
    fn the_ending_holds_nothing_that_came_before_it_or_was_got_over() {
        let ending = |printed| Log::new(printed).ending().collect::<Vec<_>>().join("|");
        assert_eq!(ending("hints are not supported\nerror: bad\n  in f\nnote: x is not supported"), "error: bad|in f");
        assert_eq!(ending("hints are not supported, ignored"), "");
        assert_eq!(ending("a.c:1: Assertion `p' failed.\nerror: unsupported"), "a.c:1: Assertion `p' failed.");
        assert_eq!(ending("error: unsupported\nSUMMARY: AddressSanitizer: SEGV in unsupported"), "");
    }
}
