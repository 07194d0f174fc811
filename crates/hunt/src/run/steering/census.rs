//! How common each kind of step, or each construct, is among some modules.

use std::collections::HashMap;

#[derive(Default)]
pub(super) struct Census {
    /// How many modules there were.
    pub all: f64,
    with: HashMap<&'static str, f64>,
}

impl Census {
    /// Counts a module that has each of these names.
    pub fn add<'a>(&mut self, names: impl IntoIterator<Item = &'a &'static str>) {
        self.all += 1.0;
        names.into_iter().for_each(|name| *self.with.entry(name).or_default() += 1.0);
    }

    pub fn with(&self, name: &str) -> f64 {
        self.with.get(name).copied().unwrap_or_default()
    }
}
