//! The frames of a crash that say where it is.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::message::regex;

/// Enough to get from a shared helper to the code that misused it, and too few to reach the pass that called that.
const TOP: usize = 4;
/// How many frames a report shows.
const SHOWN: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Frame {
    pub function: Option<String>,
    /// There is none for code that was generated at run time.
    pub library: Option<String>,
    pub offset: u64,
}

/// The C and C++ runtimes, which only carry out an abort or a bad call.
static RUNTIME_LIBRARY: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(libc|libm|libpthread|libstdc\+\+|libc\+\+(abi)?|libgcc_s|lib[amt]san|libubsan|ld)[.-]"));
static RUNTIME_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^(<?(std|core|alloc)::|__|_Unwind|_start$|(abort|raise|gsignal|kill|pthread_kill\w*|mem\w+|str\w+)$)")
});

impl Frame {
    fn is_of_compiler(&self) -> bool {
        (self.library.is_some() || self.function.is_some())
            && !self.library.as_ref().is_some_and(|library| RUNTIME_LIBRARY.is_match(library))
            && !self.function.as_ref().is_some_and(|function| RUNTIME_FUNCTION.is_match(function))
    }

    /// Whether it only walks something for its caller, to go by its name.
    pub(super) fn only_walks(&self) -> bool {
        let name = self.short_name().to_lowercase().replace('_', "");
        ["foreach", "whileeach"].iter().any(|word| name.contains(word))
    }

    /// Without its namespaces: `Loop::IsLCSSA`.
    pub(crate) fn short_name(&self) -> String {
        let name = self.to_string().replace("(anonymous namespace)::", "");
        let name = name.split("::{lambda").next().unwrap_or_default();
        name.rmatch_indices("::").nth(1).map_or(name, |(at, _)| &name[at + 2..]).into()
    }
}

impl From<process::Frame> for Frame {
    fn from(process::Frame { function, library, offset }: process::Frame) -> Frame {
        Frame { function, library, offset }
    }
}

/// By name if it has one, since that survives a rebuild.
impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.function, &self.library) {
            (Some(function), _) => f.write_str(function),
            (None, Some(library)) => write!(f, "{library}+{:#x}", self.offset),
            (None, None) => f.write_str("generated code"),
        }
    }
}

/// A stack that has overflowed ends wherever the room did, so it goes by the calls that recur.
pub(super) fn top(stack: &[Frame], has_overflowed: bool) -> Vec<Frame> {
    // What a walk calls back is the same whichever way the walk went.
    let own = stack.iter().filter(|frame| frame.is_of_compiler()).enumerate();
    let own = own.filter(|&(depth, frame)| depth == 0 || has_overflowed || !frame.only_walks()).map(|(_, it)| it);
    if !has_overflowed {
        // What called generated code is the same for every shader.
        let is_generated = stack.iter().take(2).filter(|frame| frame.library.is_none() && frame.function.is_none());
        let mut top = Vec::from_iter(own.cloned());
        // How often a function has called itself depends on the shader.
        top.dedup_by_key(|frame| frame.to_string());
        top.truncate(if is_generated.count() == stack.len().min(2) { 0 } else { TOP });
        return top;
    }
    let mut counts = BTreeMap::<&Frame, usize>::new();
    own.for_each(|frame| *counts.entry(frame).or_default() += 1);
    counts.into_iter().filter(|&(_, count)| count > TOP).map(|(frame, _)| frame.clone()).take(TOP).collect()
}

/// The first stack of a sanitiser's report.
pub(super) fn printed_in(printed: &str) -> Vec<Frame> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"^\s*#\d+ 0x\w+ +(?:in (?<function>[^(<\s]+))?(?:.*\((?:[^(]*/)?(?<library>[^/(]+)\+0x(?<offset>\w+)\))?",
        )
    });
    let lines = printed.lines().map(|line| LINE.captures(line)).skip_while(Option::is_none).map_while(|found| found);
    let frame = |found: regex_lite::Captures| {
        let part = |name| found.name(name).map(|part| part.as_str().to_owned());
        let offset = part("offset").and_then(|digits| u64::from_str_radix(&digits, 16).ok()).unwrap_or(0);
        Frame { function: part("function"), library: part("library"), offset }
    };
    lines.map(frame).collect()
}

/// One line for each of the innermost frames.
pub(crate) fn listing(stack: &[Frame]) -> String {
    let line = |(depth, frame): (usize, &Frame)| match (&frame.function, &frame.library) {
        (Some(function), Some(library)) => format!("#{depth:<2} {function} ({library}+{:#x})", frame.offset),
        _ => format!("#{depth:<2} {frame}"),
    };
    stack.iter().take(SHOWN).enumerate().map(line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sanitisers_first_stack_is_read_without_the_runtime() {
        let report = "==1==ERROR: AddressSanitizer: heap-use-after-free\n    #0 0x7f1 in __interceptor_memcpy ../a.inc:8\n    \
            #1 0x55e in opt::Loop::Fold(int) const /src/loop.cpp:12\n    #2 0x55f  (/bin/cc+0x12ab)\n\nfreed by:\n    #0 0x1 in free";
        let top = top(&printed_in(report), false);
        assert_eq!(Vec::from_iter(top.iter().map(Frame::short_name)), ["Loop::Fold", "cc+0x12ab"]);
    }

    #[test]
    fn the_way_that_a_walk_took_is_left_out() {
        let frame = |name: &str| Frame { function: Some(name.into()), library: Some("cc".into()), offset: 0 };
        let stack = ["List::for_each", "a::Pass::Run::{lambda#1}", "Block::ForEach::{lambda#1}", "WhileEach", "main"];
        let top = top(&stack.map(frame), false);
        assert_eq!(Vec::from_iter(top.iter().map(Frame::short_name)), ["List::for_each", "Pass::Run", "main"]);
    }

    #[test]
    fn the_depth_of_a_recursion_is_left_out() {
        let frame = |(at, name): (u64, &str)| Frame { function: Some(name.into()), library: None, offset: at };
        let top = top(&Vec::from_iter((0..).zip(["check", "visit", "visit", "visit", "run"]).map(frame)), false);
        assert_eq!(top, [(0, "check"), (1, "visit"), (4, "run")].map(frame));
    }

    #[test]
    fn an_overflow_is_the_same_wherever_it_ends() {
        let frame = |name: &str| Frame { function: Some(name.into()), library: Some("cc".into()), offset: 0 };
        let stack = |leaf, first| {
            let cycle = ["visit", "walk"].into_iter().cycle().skip(first).take(200);
            Vec::from_iter([leaf].into_iter().chain(cycle).map(frame))
        };
        assert_eq!(top(&stack("hash", 0), true), top(&stack("find", 1), true));
        assert_ne!(top(&stack("hash", 0), false), top(&stack("find", 0), false));
    }
}
