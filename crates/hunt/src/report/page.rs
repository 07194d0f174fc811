//! What a finding's page shows, read from its files. One that is missing or unreadable is left off the page.

use std::path::Path;

use serde::Serialize;

use super::diff::Diff;
use super::shortened;
use crate::Record;
use crate::store::{DIFFERENCES, Differences, commands, excerpt};
use crate::verdict::Text;

/// These keep a page quick to write and to open. It links to the whole files.
const MAX_LINES: usize = 1200;
const MAX_OUTPUT_LINES: usize = 200;
const MAX_LINE_CHARS: usize = 400;
const MAX_STEPS: usize = 100;

#[derive(Serialize)]
pub(super) struct Page {
    files: Vec<String>,
    commands: Option<String>,
    output: Option<Listing>,
    differences: Option<Vec<Differences>>,
    steps: Vec<StepInWords>,
    diff: Option<Diff>,
    module_file: String,
    module: Option<Listing>,
    compiled_diff: Option<Diff>,
    compiled: Option<Listing>,
    /// Of the text that a further stage was given.
    excerpt: Option<String>,
    driver_evidence: Vec<String>,
    issue: Option<String>,
}

#[derive(Serialize)]
struct StepInWords {
    kind: &'static str,
    summary: &'static str,
    fields: String,
}

/// The start of a text.
#[derive(Serialize)]
pub(super) struct Listing {
    pub lines: Vec<String>,
    /// How many lines are left out.
    pub more: usize,
}

impl Page {
    pub fn read(folder: &Path, finding: &Record) -> Page {
        let text = |name: &str| files::read_text(&folder.join(name)).ok();
        let listing = |name: &str| text(name).map(|text| Listing::new(&text, MAX_LINES));
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut files: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        // Such a name needs no quoting in a link.
        files.retain(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte)));
        files.retain(|name| !name.starts_with('.'));
        files.sort();
        let smallest = files::read(&folder.join(finding.smallest_file())).ok();
        let steps = files::read_sequence(&folder.join("variant.transformations")).unwrap_or_default();
        let steps = steps.iter().take(MAX_STEPS).map(|step| StepInWords {
            kind: step.kind().name(),
            summary: step.kind().summary(),
            fields: shortened(&transform::wire::describe(step.message()), MAX_LINE_CHARS),
        });
        let module_file = format!("{}asm", finding.smallest_file());
        let kept = finding.text.as_ref().filter(|text| files.contains(&text.file));
        let excerpt = kept.and_then(|text| {
            Some(excerpt(&Text { bytes: files::read(&folder.join(&text.file)).ok()?, ..text.clone() }))
        });
        Page {
            files,
            commands: smallest.and_then(|bytes| ir::binary::words(&bytes).ok()).map(|words| commands(finding, &words)),
            output: text("output.txt").map(|text| Listing::of_both_ends(&text, MAX_OUTPUT_LINES)),
            differences: text(DIFFERENCES).and_then(|text| serde_json::from_str(&text).ok()),
            steps: steps.collect(),
            diff: listing("variant.diff").map(Diff::new),
            module: listing(&module_file),
            module_file,
            compiled_diff: listing("compiled.diff").map(Diff::new),
            compiled: listing("compiled.spvasm"),
            excerpt,
            driver_evidence: finding.driver_evidence(),
            issue: text("issue.md"),
        }
    }
}

impl Listing {
    pub fn new(text: &str, most: usize) -> Listing {
        Listing {
            lines: text.lines().take(most).map(|line| shortened(line, MAX_LINE_CHARS)).collect(),
            more: text.lines().skip(most).count(),
        }
    }

    /// A target's output ends with the verdict.
    fn of_both_ends(text: &str, most: usize) -> Listing {
        Listing::new(&crate::store::without_middle(text, most), most + 1)
    }
}
