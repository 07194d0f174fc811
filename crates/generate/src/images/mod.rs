//! To be written.

use crate::prelude::*;

#[derive(Default)]
pub(crate) struct State {}

pub(crate) const AREA: Area = Area { name: "images", open: |_| {}, forms: &[], statements: &[], close: |_| {} };
