//! The findings that a user has already dealt with.

use std::path::Path;

use crate::error::At;
use crate::finding::{BEFORE_OPERATIONS, id_of};
use crate::{FailureKind, Finding, Result};

/// The lines of a file, each a finding's signature or starting with its id.
#[derive(Default)]
pub struct Known(Vec<String>);

impl Known {
    pub fn read(path: &Path) -> Result<Known> {
        let text = files::read_text(path)?;
        if text.contains('\0') {
            return Err("this is not a list of findings: text with an id or a signature on each line").at(path);
        }
        Ok(Known(text.lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from).collect()))
    }

    pub fn lists(&self, finding: &Finding) -> bool {
        // A wrong result that was listed without its operations is listed whatever they are.
        let broad = match finding.signature.rsplit_once(BEFORE_OPERATIONS) {
            Some((kinds, _)) if finding.kind == FailureKind::WrongResult => kinds,
            _ => &finding.signature,
        };
        let broad_id = id_of(&finding.target, finding.kind, broad);
        let names = |line: &str| line.split_whitespace().next().is_some_and(|id| finding.goes_by(id) || id == broad_id);
        self.0.iter().any(|line| *line == finding.signature || line == broad || names(line))
    }
}
