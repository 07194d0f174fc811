//! The findings that a user has already dealt with.

use std::path::Path;

use crate::error::At;
use crate::id::id_of;
use crate::{Finding, Result};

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
        // A signature stands for every finding that has it. That goes for its start too, which leaves out the stack.
        let (whole, message) = (&finding.signature[..], &finding.symptom.message);
        let start = whole.find(message).filter(|_| !message.is_empty()).map(|at| &whole[..at + message.len()]);
        let is_signature = |line: &str| {
            let has_its_id = |start| line.starts_with(&id_of(&finding.target, finding.kind, start));
            line == whole || start.is_some_and(|start| line == start || has_its_id(start))
        };
        let has_id = |line: &str| line.split_whitespace().next().is_some_and(|id| finding.goes_by(id));
        self.0.iter().any(|line| has_id(line) || !finding.resembles_a_fixed_one && is_signature(line))
    }
}
