//! The findings that a user has already dealt with.

use std::collections::HashSet;
use std::path::Path;

use crate::error::At;
use crate::{Finding, Result};

#[derive(Default)]
pub struct Known(HashSet<String>);

impl Known {
    /// Each line is a finding's signature, or starts with its id. Blank lines and `#` comments match nothing.
    pub fn read(path: &Path) -> Result<Known> {
        let bytes = files::read(path)?;
        let text =
            str::from_utf8(files::without_byte_order_mark(&bytes)).map_err(|_| "this is not UTF-8 text").at(path)?;
        let entries = text.lines().flat_map(|line| [Some(line.trim()), line.split_whitespace().next()]).flatten();
        Ok(Known(entries.filter(|entry| !["", "#"].contains(entry)).map(String::from).collect()))
    }

    pub fn lists(&self, finding: &Finding) -> bool {
        self.0.contains(&finding.id) || self.0.contains(&finding.signature)
    }
}
