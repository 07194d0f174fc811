//! The report: static pages that fetch nothing and link to the findings' files by relative paths, and `summary.md`.

mod diff;
mod markdown;
mod page;
mod timeline;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use files::Output;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use serde::Serialize;

use crate::error::At;
use crate::store::Section;
use crate::{Finding, Folder, Known, Result, Stored};
use page::Page;
use timeline::Timeline;

/// The engine escapes every value in a template whose name ends in `.html`.
const TEMPLATES: [(&str, &str); 6] = [
    ("base.html", include_str!("templates/base.html")),
    ("parts.html", include_str!("templates/parts.html")),
    ("index.html", include_str!("templates/index.html")),
    ("finding.html", include_str!("templates/finding.html")),
    ("style.css", include_str!("templates/style.css")),
    ("script.js", include_str!("templates/script.js")),
];

const REPORT: &str = "report";
const INDEX: &str = "index.html";
const MARKDOWN: &str = "summary.md";
/// In every page, from `base.html`.
const SIGNATURE: &str = "<footer>Written by spirv-morph ";

/// A finding as the table shows it.
#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    /// The parts of its title, of which every second is code.
    heading: Vec<&'a str>,
    size: usize,
    is_known: bool,
    shows_by_default: bool,
    cures: Vec<String>,
}

impl Folder {
    /// What [`write_report`] writes. It is an error if the first page or the summary would take the place of someone else's.
    pub fn report_outputs(&self) -> Result<Vec<Output<'static>>> {
        let (root, what) = (self.0.join(REPORT), "the report");
        let mut outputs = Vec::new();
        for (path, signature) in [(root.join(INDEX), SIGNATURE), (root.join(MARKDOWN), markdown::SIGNATURE)] {
            if path.is_file() && !is_ours(&path, signature) {
                return Err("spirv-morph did not write this, and its report would replace it; use another folder")
                    .at(&path);
            }
            outputs.push(Output::file(path, what));
        }
        outputs.extend(
            [Section::Findings, Section::Faults].map(|section| Output::folder(root.join(section.name()), what)),
        );
        Ok(outputs)
    }
}

fn is_ours(path: &Path, signature: &str) -> bool {
    files::read_text(path).is_ok_and(|text| text.contains(signature))
}

/// Gives the path of its first page.
pub fn write_report(folder: &Folder, known: &Known) -> Result<PathBuf> {
    let (root, summary) = (folder.0.join(REPORT), folder.summary()?);
    let (cases, faults) = (folder.cases()?, folder.list(Section::Faults)?);
    let findings = Finding::all_of(cases.iter().map(|stored| &stored.record));
    let own_faults = Vec::from_iter(faults.iter().map(Stored::finding));
    let engine = engine().at(&root)?;
    let write = |path: &Path, template: &str, values: Value| -> Result<()> {
        let html = engine.get_template(template).and_then(|template| template.render(values)).at(path)?;
        fs::create_dir_all(path.parent().unwrap_or(path)).at(path)?;
        Ok(files::write(path, html.as_bytes())?)
    };

    // The first page comes last, so that it never links to one that is not there.
    let mut pages = HashSet::new();
    let within = |stored: &Stored| {
        let parts = stored.folder.strip_prefix(&folder.0).unwrap_or(&stored.folder).iter();
        Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/")
    };
    let places = BTreeMap::from_iter(cases.iter().chain(&faults).map(|it| (&it.record.case, within(it))));
    let titles = BTreeMap::from_iter(findings.iter().map(|finding| (&finding.id, heading(finding))));
    for (section, all) in [(Section::Findings, &findings), (Section::Faults, &own_faults)] {
        for (position, finding) in all.iter().enumerate() {
            let id_at = |position: Option<usize>| Some(all.get(position?)?.id.clone());
            // A hunt that was killed may not have copied the case yet.
            let own = format!("{}/{}", section.name(), finding.id);
            let is_copied = Stored::read(&folder.0.join(&own)).is_ok_and(|copy| copy.record.files == finding.files);
            let place = if is_copied { &own } else { &places[&finding.case] };
            let values = context! {
                finding => Serde(Row::new(finding, known)),
                page => Serde(Page::read(&folder.0.join(place), finding)),
                section => section.name(),
                place => place,
                places => Serde(BTreeMap::from_iter(finding.cases.iter().map(|it| (&it.case, &places[&it.case])))),
                titles => Serde(BTreeMap::from_iter(finding.related.keys().map(|id| (id, &titles[id])))),
                previous => id_at(position.checked_sub(1)),
                next => id_at(Some(position + 1)),
            };
            let path = root.join(section.name()).join(&finding.id).with_extension("html");
            write(&path, "finding.html", values)?;
            pages.insert(path);
        }
    }
    let mut by_time = Vec::from_iter(&findings);
    by_time.sort_by(|a, b| a.found_after_seconds.total_cmp(&b.found_after_seconds));
    let rows = |all: &[Finding]| Value::from(Serde(Vec::from_iter(all.iter().map(|each| Row::new(each, known)))));
    let unconfirmed = folder.list(Section::Unconfirmed)?;
    let values = context! {
        timeline => Serde(Timeline::new(&by_time, summary.totals.seconds)),
        by_time => Serde(Vec::from_iter(by_time.iter().map(|it| (&it.id, it.kind, &it.title)))),
        summary => Serde(&summary),
        findings => rows(&findings),
        faults => rows(&own_faults),
        unrepeated => Serde(Vec::from_iter(unconfirmed.iter().map(|it| (within(it), &it.record.target, &it.record.title, it.record.count)))),
    };
    let index = root.join(INDEX);
    write(&index, "index.html", values)?;
    files::write(&root.join(MARKDOWN), markdown::text(&summary, &findings, faults.len(), known).as_bytes())?;
    remove_other_pages(&root, &pages).map(|()| index)
}

impl<'a> Row<'a> {
    fn new(finding: &'a Finding, known: &Known) -> Row<'a> {
        Row {
            finding,
            heading: heading(finding),
            size: finding.size(),
            is_known: known.lists(finding),
            shows_by_default: finding.shows_by_default(),
            cures: finding.evidence.iter().flat_map(|evidence| &evidence.cures).map(ToString::to_string).collect(),
        }
    }
}

/// The backticks of a target's own message stay as they are.
fn heading(finding: &Finding) -> Vec<&str> {
    let ours = finding.title.strip_suffix(&finding.symptom.message).unwrap_or(&finding.title);
    let mut parts = Vec::from_iter(ours.split('`'));
    let last = parts.pop().unwrap_or_default();
    parts.push(&finding.title[ours.len() - last.len()..]);
    parts
}

fn engine() -> Result<Environment<'static>, minijinja::Error> {
    let mut engine = Environment::new();
    engine.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    engine.add_global("release", env!("CARGO_PKG_VERSION"));
    engine.add_filter("duration", duration);
    engine.add_filter("grouped", grouped);
    engine.add_filter("counted", |count: u64, noun: &str| {
        format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
    });
    TEMPLATES.iter().try_for_each(|(name, source)| engine.add_template(name, source))?;
    Ok(engine)
}

/// Those of findings that have joined another, or go by another id now.
fn remove_other_pages(root: &Path, pages: &HashSet<PathBuf>) -> Result<()> {
    let sections = [Section::Findings, Section::Faults].map(|section| root.join(section.name()).read_dir());
    let found = sections.into_iter().flatten().flatten().flatten().map(|entry| entry.path());
    let mut stale = found.filter(|path| {
        path.extension().is_some_and(|end| end == "html") && !pages.contains(path) && is_ours(path, SIGNATURE)
    });
    stale.try_for_each(|path| fs::remove_file(&path).at(&path))
}

fn shortened(line: &str, most_chars: usize) -> String {
    line.char_indices().nth(most_chars).map_or_else(|| line.into(), |(end, _)| format!("{}…", &line[..end]))
}

/// `7.5 s`, `2 min 30 s` or `3 h`.
fn duration(seconds: f64) -> String {
    let pair = |total: u64, large: &str, small: &str| match total % 60 {
        0 => format!("{} {large}", total / 60),
        rest => format!("{} {large} {rest} {small}", total / 60),
    };
    match seconds.round() as u64 {
        0..10 => format!("{} s", (10.0 * seconds).round() / 10.0),
        whole @ 10..60 => format!("{whole} s"),
        whole @ 60..3600 => pair(whole, "min", "s"),
        whole => pair(whole / 60, "h", "min"),
    }
}

/// `12,345`
fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_for_reading() {
        let times = [0.04, 7.54, 59.6, 150.0, 3600.0, 7380.0].map(duration);
        assert_eq!(times, ["0 s", "7.5 s", "1 min", "2 min 30 s", "1 h", "2 h 3 min"]);
        assert_eq!([999, 1005, 12_000_345].map(grouped), ["999", "1,005", "12,000,345"]);
    }
}
