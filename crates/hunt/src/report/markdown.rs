//! `summary.md`: a hunt at a glance, for the page of a CI job.

use super::{grouped, heading, shortened};
use crate::{Finding, Known, State, Summary, Tally};

/// Starts its last line.
pub(super) const SIGNATURE: &str = "<sub>Written by spirv-morph ";

/// Of each table, and of each cell. Whatever the cells hold, these keep it under half of the 1 MiB that GitHub takes.
const MAX_ROWS: usize = 100;
const MAX_CHARS: usize = 200;

pub(super) fn text(summary: &Summary, findings: &[Finding], faults: usize, known: &Known) -> String {
    let mut findings = Vec::from_iter(findings.iter().map(|finding| (finding.state(known), finding)));
    findings.sort_by_key(|&(state, _)| state);
    let [new, old, known, fixed] = [State::New, State::Old, State::Known, State::Fixed]
        .map(|state| findings.iter().filter(|(its, _)| *its == state).count());
    let mut parts = vec![format!("## spirv-morph findings: {new} new, {old} old, {known} known, {fixed} fixed")];
    if faults > 0 {
        parts.push(format!("**Faults of spirv-morph itself: {faults}.** They say nothing about any target."));
    }
    parts.push(table(
        "Target | Tried in the last run | Judged in the last run | Tried | Passed | Judged | Failed | \
         Waiting for triage | Not supported | Not confirmed | Shaders left out",
        Vec::from_iter(summary.totals.targets.iter().map(|(name, tally)| target_row(name, tally))),
    ));
    if !findings.is_empty() {
        let rows = findings.into_iter().map(|(state, finding)| finding_row(state, finding));
        parts.push(table("Finding | Target | Verdict | What is wrong | State", rows.collect()));
    }
    parts.push(format!("{SIGNATURE}{}</sub>", env!("CARGO_PKG_VERSION")));
    // A blank line sets it apart from what a job appends before and after it.
    format!("\n{}\n\n", parts.join("\n\n"))
}

/// In a folder that is kept, the totals alone would hide a run that has checked nothing.
fn target_row(name: &str, tally: &Tally) -> String {
    let Tally { passed, judged, failed, waiting, unsupported, unconfirmed, shaders_left_out, .. } = *tally;
    let last_run =
        [tally.variants().saturating_sub(tally.earlier_variants), judged.saturating_sub(tally.earlier_judged)];
    let last_run = last_run.map(|count| if count == 0 { "**0**".into() } else { grouped(count) });
    let totals = [tally.variants(), passed, judged, failed, waiting, unsupported, unconfirmed, shaders_left_out];
    format!("{} | {} | {}", code(name), last_run.join(" | "), totals.map(grouped).join(" | "))
}

fn finding_row(state: State, finding: &Finding) -> String {
    let state = match state {
        State::New => "**new**",
        State::Old => "old",
        State::Known => "known",
        State::Fixed => "fixed",
    };
    let title = code(&heading(finding).concat());
    format!("{} | {} | {} | {title} | {state}", code(&finding.id), code(&finding.target), finding.kind)
}

fn table(header: &str, rows: Vec<String>) -> String {
    let mut text = format!("| {header} |\n|{}", "---|".repeat(header.split('|').count()));
    text.extend(rows.iter().take(MAX_ROWS).map(|row| format!("\n| {row} |")));
    if let Some(more @ 1..) = rows.len().checked_sub(MAX_ROWS) {
        text += &format!("\n\nRows left out: {more}. The HTML report has them all.");
    }
    text
}

/// Any text as itself. GitHub makes no mention, reference or emoji within `<code>`, and an entity is never syntax.
/// Between backticks, readers would differ on a backslash before a pipe.
fn code(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '$' | '@' => format!("&#{};", letter as u32),
        _ if letter.is_control() => " ".into(),
        _ => letter.into(),
    };
    let text = String::from_iter(shortened(text, MAX_CHARS).chars().map(escaped));
    format!("<code>{}</code>", text.replace("://", "&#58;//").replace("www.", "www&#46;"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_holds_no_syntax() {
        assert_eq!(
            code("a\\|`b`\r\n# <i>&lt; [c](http://www.d) *e*"),
            "<code>a&#92;&#124;&#96;b&#96;  # &#60;i&#62;&#38;lt; &#91;c&#93;(http&#58;//www&#46;d) &#42;e&#42;</code>"
        );
    }

    #[test]
    fn a_long_table_is_cut_and_says_by_how_much() {
        let row = |count| vec![[(); 3].map(|()| code(&"|".repeat(10_000))).join(" | "); count];
        assert!(!table("a | b | c", row(MAX_ROWS)).contains("left out"));
        let text = table("a | b | c", row(5000));
        assert!(text.ends_with("|\n\nRows left out: 4900. The HTML report has them all.") && text.len() < 400_000);
    }
}
