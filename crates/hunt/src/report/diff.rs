//! A unified diff of two modules, laid out side by side.

use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices, capture_diff_slices_by_key};

use super::page::Listing;

#[derive(Serialize)]
pub(super) struct Diff {
    hunks: Vec<Vec<Row>>,
    more: usize,
}

#[derive(Serialize)]
struct Row {
    old: Option<Line>,
    new: Option<Line>,
    is_changed: bool,
}

#[derive(Serialize)]
struct Line {
    number: usize,
    /// Every second one is what sets it apart from the line beside it.
    parts: Vec<String>,
}

impl Diff {
    pub fn new(unified: Listing) -> Diff {
        let is_header = |line: &String| line.starts_with("@@");
        let hunks = unified.lines.chunk_by(|_, line| !is_header(line)).filter(|hunk| is_header(&hunk[0]));
        // The header's id bound differs in nearly every diff, and says nothing.
        let is_of_note = |line: &String| line.starts_with(['-', '+']) && !line[1..].starts_with(';');
        let hunks = hunks.filter(|hunk| hunk.iter().any(is_of_note));
        Diff { hunks: hunks.map(|hunk| rows(&hunk[0], &hunk[1..])).collect(), more: unified.more }
    }
}

/// The header is of the form `@@ -12,7 +12,9 @@`.
fn rows(header: &str, lines: &[String]) -> Vec<Row> {
    let start = |sign: char| header.split(sign).nth(1)?.split([',', ' ']).next()?.parse::<u32>().ok();
    let mut numbers = ['-', '+'].map(|sign| start(sign).unwrap_or(1) as usize..);
    let mut rows = Vec::new();
    let mut push = |sides: [Option<Vec<String>>; 2], is_changed| {
        let mut line = |side: usize| Some(Line { parts: sides[side].clone()?, number: numbers[side].next()? });
        rows.push(Row { old: line(0), new: line(1), is_changed });
    };
    let whole = |text: &str| Some(vec![text.to_owned()]);
    for run in lines.chunk_by(|a, b| a.starts_with(' ') == b.starts_with(' ')) {
        let with = |sign: char| run.iter().filter_map(|line| line.strip_prefix(sign)).collect::<Vec<_>>();
        with(' ').into_iter().for_each(|text| push([whole(text), whole(text)], false));
        // An instruction is set beside the one with the same result or, if it has none, the same opcode.
        let (old, new) = (with('-'), with('+'));
        for op in capture_diff_slices_by_key(Algorithm::Myers, &old, &new, |line| first_word(line)) {
            let (tag, old, new) = (op.tag(), &old[op.old_range()], &new[op.new_range()]);
            for at in 0..old.len().max(new.len()) {
                match tag {
                    DiffTag::Equal => push(marked(old[at], new[at]).map(Some), true),
                    _ => push([old, new].map(|side| whole(side.get(at)?)), true),
                }
            }
        }
    }
    rows
}

fn first_word(line: &str) -> Option<&str> {
    line.split_whitespace().next()
}

fn marked(old: &str, new: &str) -> [Vec<String>; 2] {
    let [old, new] = [old, new].map(|line| line.split(' ').collect::<Vec<_>>());
    let mut sides = [vec![String::new()], vec![String::new()]];
    for op in capture_diff_slices(Algorithm::Myers, &old, &new) {
        for (parts, words) in sides.iter_mut().zip([&old[op.old_range()], &new[op.new_range()]]) {
            let (text, last) = (words.join(" "), parts.len() - 1);
            match op.tag() {
                DiffTag::Equal => parts[last] += &(text + " "),
                _ if words.is_empty() => {}
                _ => parts.extend([text, " ".into()]),
            }
        }
    }
    sides
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edited_instruction_stands_beside_its_old_self() {
        let unified =
            "--- a\n+++ b\n@@ -7,2 +9,3 @@\n %1 = OpLabel\n-OpStore %2 %3\n+%4 = OpNot %5 %3\n+OpStore %2 %4\n";
        let side = |line: &Option<Line>| line.as_ref().map(|line| format!("{} {}", line.number, line.parts.join("|")));
        let diff = Diff::new(Listing::new(unified, 100));
        let shown: Vec<_> = diff.hunks[0].iter().map(|row| [&row.old, &row.new].map(side)).collect();
        let expected = [
            [Some("7 %1 = OpLabel"), Some("9 %1 = OpLabel")],
            [None, Some("10 %4 = OpNot %5 %3")],
            [Some("8 OpStore %2 |%3| "), Some("11 OpStore %2 |%4| ")],
        ];
        assert_eq!(shown, expected.map(|row| row.map(|side| side.map(String::from))));
    }
}
