//! Whether a compiler that failed has only said that it lacks a feature.

use std::sync::LazyLock;

use process::Outcome;
use regex_lite::Regex;

use crate::evidence::{Log, signal_of};
use crate::target::{Stage, Target};

/// How any compiler says so. As whole words, since the name of a function or file in an assertion may hold one.
static PLAIN_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let words = "unsupported|not (yet |currently )?supported|does not support|unimplemented|not (yet )?implemented";
    Regex::new(&format!(r"(?i)(^|[^\w/])({words})($|[^\w(./]|\.(\W|$))")).expect("the pattern is well formed")
});

/// The line in which it says so. Only the message that ends the run counts, and only if the program chose to end.
pub(super) fn excuse(target: &Target, end: &Outcome, printed: &str) -> Option<String> {
    let (log, profile) = (Log::new(printed), target.profile());
    let is_crash = match (end, signal_of(end)) {
        (_, Some("SIGABRT")) => true,
        (Outcome::Exited(..=128 | 160..), None) => log.is_crash_report(),
        _ => return None,
    };
    let is_own_error = !is_crash || profile.aborts_after.iter().any(|words| log.mentions(words));
    let limits = profile.limits.iter().filter(|_| is_own_error);
    line_with(&log, target.unsupported.iter().chain(limits))
}

/// Whether a further stage that has refused its input has only said that this is beyond it.
pub(super) fn is_beyond(target: &Target, stage: &Stage, printed: &str) -> bool {
    let (checker, log) = (stage.built_in(), Log::new(printed));
    let as_target = checker.is_some_and(|checker| checker.own_mode.is_some()).then(|| &target.profile().limits);
    let limits = checker.map(|checker| &checker.limits).into_iter().chain(as_target).flatten();
    let (telling, first) = (checker.map_or(&[][..], |it| &it.only_errors), log.ending().next().unwrap_or_default());
    line_with(&log, target.unsupported.iter().chain(limits)).is_some()
        || !telling.is_empty() && telling.iter().all(|error| !first.contains(error))
}

fn line_with<'a>(log: &Log, phrases: impl Iterator<Item = &'a String>) -> Option<String> {
    let phrases = Vec::from_iter(phrases.map(|words| words.to_lowercase()));
    let says_so = |line: &&str| {
        let lower = line.to_lowercase();
        PLAIN_WORDS.is_match(line) || phrases.iter().any(|words| lower.contains(words))
    };
    log.ending().find(says_so).map(|line| line.trim_start_matches("error: ").chars().take(200).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::Profile;

    #[test]
    fn only_the_message_that_ends_the_run_is_an_excuse() {
        let target = Target::built_in("cross", Profile::named("spirv-cross").unwrap(), Vec::new());
        let (error, abort, fault) = (Outcome::Exited(1), Outcome::Signalled("SIGABRT".into()), Outcome::Exited(139));
        let cases = [
            (&error, "error: heaps are not supported.", true),
            (&error, "error: cannot compile\n  because heaps are unsupported", true),
            (&error, "SPIRV-Cross threw an exception: Heaps requires MSL 3", true),
            (&abort, "unsupported heap", true),
            (&abort, "terminate called after throwing 'spirv_cross::CompilerError'\n what(): It requires MSL 3", true),
            (&error, "warning: hints are not supported\nerror: bad operand", false),
            (&error, "hints are not supported\nerror: bad operand", false),
            (&abort, "warning: hints are not supported", false),
            (&abort, "hints are not supported\na.cpp:1: Assertion `p' failed.", false),
            (&abort, "unsupported.cpp:1: bool is_unsupported(): Assertion `!unsupported(x)' failed.", false),
            (&abort, "a.cpp:1: Assertion `p && \"a phi requires a parent\"' failed.", false),
            (&error, "error: unsupported hint\nSUMMARY: AddressSanitizer: heap-use-after-free in f", false),
            (&fault, "error: heaps are not supported", false),
        ];
        for (end, printed, expected) in cases {
            assert_eq!(excuse(&target, end, printed).is_some(), expected, "{printed}");
        }
    }
}
