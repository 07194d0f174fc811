//! One bug of one target: a group of cases, shown by the best of them.

use std::collections::{BTreeMap, HashSet};
use std::ops::Deref;

use serde::Serialize;

use crate::grouping::{Group, group, why_related};
use crate::record::Record;
use crate::{FailureKind, Known};

/// The content of `finding.json`.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// The record of its best case, with the ids and counts of them all.
    #[serde(flatten)]
    lead: Record,
    /// What the best case needs.
    operations: Option<crate::evidence::Ingredients>,
    pub cases: Vec<Member>,
    /// Other findings that may be the same bug, each with the reason.
    pub related: BTreeMap<String, String>,
    /// Whether it has the signature of a finding that is fixed, and so is another bug.
    pub resembles_a_fixed_one: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Member {
    pub case: String,
    pub shader: String,
    pub size: usize,
    pub count: u64,
    /// Why it is the same bug as the first.
    pub why: Option<String>,
}

/// Only a new finding counts for a hunt's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    New,
    /// The baseline has it too.
    Old,
    /// The user has listed it.
    Known,
    Fixed,
}

impl Deref for Finding {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.lead
    }
}

impl Finding {
    /// The most harmful first.
    pub(crate) fn all_of<'a>(cases: impl IntoIterator<Item = &'a Record>) -> Vec<Finding> {
        let mut all = Vec::from_iter(group(cases).iter().map(Finding::of));
        all.sort_by(|a, b| a.found_after_seconds.total_cmp(&b.found_after_seconds).then(a.case.cmp(&b.case)));
        // Hunts that were merged may have given one id to two bugs.
        let mut taken = HashSet::new();
        for Finding { lead, .. } in &mut all {
            if !taken.insert(lead.id.clone()) {
                lead.aliases.insert(std::mem::replace(&mut lead.id, lead.case.clone()));
                lead.aliases.remove(&lead.id);
            }
        }
        for at in 0..all.len() {
            let (this, others) = (&all[at], all.iter().filter(|other| other.id != all[at].id));
            let related = others.clone().filter_map(|other| Some((other.id.clone(), why_related(this, other)?)));
            let is_its_double = |other: &Finding| (&other.target, &other.signature) == (&this.target, &this.signature);
            let resembles = !this.is_fixed && others.clone().any(|other| other.is_fixed && is_its_double(other));
            (all[at].related, all[at].resembles_a_fixed_one) = (related.collect(), resembles);
        }
        all.sort_by_key(|it| {
            (it.is_fixed, it.is_old, it.kind != FailureKind::WrongResult, !it.shows_by_default(), it.kind)
        });
        all
    }

    pub fn state(&self, known: &Known) -> State {
        if self.is_fixed {
            State::Fixed
        } else if self.is_old {
            State::Old
        } else if known.lists(self) {
            State::Known
        } else {
            State::New
        }
    }

    /// For a fault, which is not grouped.
    pub(crate) fn alone(case: &Record) -> Finding {
        Finding::of(&vec![(case, None)])
    }

    fn of(group: &Group) -> Finding {
        let cases = || group.iter().map(|&(case, _)| case);
        let merit =
            |it: &&Record| (it.is_fixed, it.is_old, it.evidence.is_none(), it.kind, !it.shows_by_default(), it.size());
        let mut lead = cases().min_by_key(merit).expect("no group is empty").clone();
        // The id stays as further cases come.
        let seniority = |a: &&Record, b: &&Record| a.found_after_seconds.total_cmp(&b.found_after_seconds);
        let first = cases().min_by(seniority).unwrap_or(&lead).clone();
        lead.id = cases()
            .filter(|it| it.id != it.case && it.kind == lead.kind)
            .min_by(seniority)
            .unwrap_or(&first)
            .id
            .clone();
        lead.found_after_seconds = first.found_after_seconds;
        let ids = cases().flat_map(|it| it.aliases.iter().chain([&it.id, &it.case]));
        lead.aliases = ids.filter(|&id| *id != lead.id).cloned().collect();
        lead.counts.clear();
        for (hunt, &count) in cases().flat_map(|it| &it.counts) {
            let sum = lead.counts.entry(hunt.clone()).or_default();
            *sum = sum.saturating_add(count);
        }
        lead.catch_up(&BTreeMap::new());
        let member = |(it, why): &(&Record, Option<String>)| Member {
            case: it.case.clone(),
            shader: it.shader.clone(),
            size: it.size(),
            count: it.count,
            why: why.clone(),
        };
        Finding {
            operations: lead.evidence.as_ref().map(|evidence| evidence.ingredients.clone()),
            lead,
            cases: group.iter().map(member).collect(),
            related: BTreeMap::new(),
            resembles_a_fixed_one: false,
        }
    }
}
