//! The HTML report: static pages that fetch nothing, and link to the findings' files by relative paths.

mod diff;
mod page;
mod timeline;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use files::Output;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use serde::Serialize;

use crate::error::At;
use crate::{Finding, Folder, Known, Result, Shelf, Stored};
use page::Page;
use timeline::Timeline;

/// The engine escapes every value in a template whose name ends in `.html`.
const TEMPLATES: [(&str, &str); 5] = [
    ("base.html", include_str!("templates/base.html")),
    ("index.html", include_str!("templates/index.html")),
    ("finding.html", include_str!("templates/finding.html")),
    ("style.css", include_str!("templates/style.css")),
    ("script.js", include_str!("templates/script.js")),
];

const REPORT: &str = "report";
const INDEX: &str = "index.html";
/// In every page, from `base.html`.
const SIGNATURE: &str = "<footer>Written by spirv-morph ";

/// A finding as the table shows it.
#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    size: usize,
    is_known: bool,
}

impl Folder {
    /// What [`write_report`] writes. It is an error if the first page would take the place of someone else's.
    pub fn report_outputs(&self) -> Result<Vec<Output<'static>>> {
        let (root, what) = (self.0.join(REPORT), "the report");
        let index = root.join(INDEX);
        if index.is_file() && !is_our_page(&index) {
            return Err("spirv-morph did not write this, and its report would replace it; use another folder")
                .at(&index);
        }
        let pages = [Shelf::Findings, Shelf::Faults].map(|shelf| Output::folder(root.join(shelf.name()), what));
        Ok([Output::file(index, what)].into_iter().chain(pages).collect())
    }
}

fn is_our_page(path: &Path) -> bool {
    files::read_text(path).is_ok_and(|html| html.contains(SIGNATURE))
}

/// Gives the path of its first page.
pub fn write_report(folder: &Folder, known: &Known) -> Result<PathBuf> {
    let (root, summary) = (folder.0.join(REPORT), folder.summary()?);
    let (mut findings, faults) = (folder.list(Shelf::Findings)?, folder.list(Shelf::Faults)?);
    findings.sort_by(|a, b| a.finding.found_after_seconds.total_cmp(&b.finding.found_after_seconds));
    let engine = engine().at(&root)?;
    let write = |path: &Path, template: &str, values: Value| -> Result<()> {
        let html = engine.get_template(template).and_then(|template| template.render(values)).at(path)?;
        fs::create_dir_all(path.parent().unwrap_or(path)).at(path)?;
        Ok(files::write(path, html.as_bytes())?)
    };

    // The first page comes last, so that it never links to one that is not there.
    let mut pages = HashSet::new();
    for (shelf, all) in [(Shelf::Findings, &findings), (Shelf::Faults, &faults)] {
        for (position, stored) in all.iter().enumerate() {
            let id_at = |position: Option<usize>| Some(all.get(position?)?.finding.id.clone());
            let values = context! {
                finding => Serde(Row::new(stored, known)),
                page => Serde(Page::read(stored)),
                shelf => shelf.name(),
                previous => id_at(position.checked_sub(1)),
                next => id_at(Some(position + 1)),
            };
            let path = root.join(shelf.name()).join(&stored.finding.id).with_extension("html");
            write(&path, "finding.html", values)?;
            pages.insert(path);
        }
    }
    let rows = |all: &[Stored]| Value::from(Serde(all.iter().map(|each| Row::new(each, known)).collect::<Vec<_>>()));
    let values = context! {
        timeline => Serde(Timeline::new(&findings, summary.seconds)),
        summary => Serde(&summary),
        findings => rows(&findings),
        faults => rows(&faults),
    };
    let index = root.join(INDEX);
    write(&index, "index.html", values)?;
    remove_other_pages(&root, &pages).map(|()| index)
}

impl<'a> Row<'a> {
    fn new(Stored { finding, .. }: &'a Stored, known: &Known) -> Row<'a> {
        Row { finding, size: finding.size(), is_known: known.lists(finding) }
    }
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

/// Those of findings that have been merged, renamed by shrinking, or deleted.
fn remove_other_pages(root: &Path, pages: &HashSet<PathBuf>) -> Result<()> {
    let shelves = [Shelf::Findings, Shelf::Faults].map(|shelf| root.join(shelf.name()).read_dir());
    let found = shelves.into_iter().flatten().flatten().flatten().map(|entry| entry.path());
    let mut stale = found
        .filter(|path| path.extension().is_some_and(|end| end == "html") && !pages.contains(path) && is_our_page(path));
    stale.try_for_each(|path| fs::remove_file(&path).at(&path))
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
