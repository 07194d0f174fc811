//! Which cases are one bug. It goes by their evidence alone, whatever the order in which they came. A duplicate costs
//! a minute and a wrong merge hides a bug, so cases in doubt stay apart.

use crate::FailureKind;
use crate::evidence::{Evidence, Ingredients, Respelling, Symptom};
use crate::record::Record;

/// The first is the case that the others were held against. Each of those has the reason why it is that bug.
pub(crate) type Group<'a> = Vec<(&'a Record, Option<String>)>;

pub(crate) fn group<'a>(cases: impl IntoIterator<Item = &'a Record>) -> Vec<Group<'a>> {
    let mut cases = Vec::from_iter(cases);
    // Likeness does not carry over from one case to the next, so each is held against the plainest of a group.
    cases.sort_by_key(|case| {
        let plainness =
            case.evidence.as_ref().map(|it| (!it.is_minimal, it.cures.len(), it.is_specific, it.ingredients.0.len()));
        (plainness.is_none(), plainness, case.size(), &case.case)
    });
    let mut groups: Vec<Group> = Vec::new();
    for case in cases {
        let fit = |group: &Group| {
            why_one(group[0].0, case).filter(|_| group.iter().all(|(member, _)| !are_known_apart(member, case)))
        };
        match groups.iter().enumerate().find_map(|(at, group)| Some((at, fit(group)?))) {
            Some((at, why)) => groups[at].push((case, Some(why))),
            None => groups.push(vec![(case, None)]),
        }
    }
    groups
}

/// Their symptoms in a build that has both.
fn side_by_side<'a>(a: &'a Record, b: &'a Record) -> Option<(&'a Symptom, &'a Symptom)> {
    a.builds.keys().find_map(|build| a.symptom_in(build).zip(b.symptom_in(build)))
}

fn why_one(root: &Record, case: &Record) -> Option<String> {
    if root.target != case.target {
        return None;
    }
    if root.id == case.id && (root.evidence.is_none() || case.evidence.is_none()) {
        return Some("it was stored under the same id".into());
    }
    let (symptom, other, is_alike) = match side_by_side(root, case) {
        Some((a, b)) => (a, b, a.is_like(b) && a.is_located == b.is_located || a.is_at_the_place_of(b)),
        None if root.symptom.is_named() && root.symptom.is_named_like(&case.symptom) => {
            (&root.symptom, &case.symptom, true)
        }
        None => return None,
    };
    // A stack says which code it is, whichever pass has called that.
    let has_stacks = is_alike && [symptom, other].iter().all(|it| it.is_located && !it.frames.is_empty());
    if !has_stacks && !shares_a_pass(root, case) {
        return None;
    }
    let same = if has_stacks { "the same stack" } else { "the same message" };
    let (Some(ours), Some(theirs)) = (&root.evidence, &case.evidence) else {
        return (is_alike && symptom.is_telling()).then(|| format!("it has {same}, and is not reduced yet"));
    };
    let (shared, has_one_pass) = (shared_ingredients(ours, theirs, has_stacks), root.culprit() == case.culprit());
    let has_same_cures = (&ours.cures, &ours.switches) == (&theirs.cures, &theirs.switches);
    // A loop can give a wrong result in many ways, and nothing else here would tell them apart.
    let is_vague = !symptom.is_telling() && ours.ingredients.is_bare_control_flow() && ours.contents != theirs.contents;
    let has_same_needs = has_same_cures && ours.ingredients == theirs.ingredients && !is_vague;

    if let Some(cure) = ours.cures.first().filter(|cure| is_one_cure(cure, ours, theirs, [root.kind, case.kind])) {
        Some(format!("both go away when {cure}"))
    } else if is_alike && symptom.is_telling() && !shared.0.is_empty() && (has_stacks || has_one_pass && has_same_cures)
    {
        Some(format!("it has {same}, and both need {shared}"))
    } else if !has_one_pass && symptom.faults_at_the_instruction_of(other) && !shared.0.is_empty() {
        Some("one module faults at the same instruction in both passes".into())
    } else if is_alike && (has_same_needs || has_same_cures && ours.ingredients.is_the_core_of(&theirs.ingredients)) {
        Some(format!("it fails alike, and both come down to {}", ours.ingredients))
    } else if has_same_cures && has_one_pass && is_one_bad_value(root, ours, case, theirs) {
        Some(format!("both come down to {}, and only what trips over that differs", ours.ingredients))
    } else {
        (is_alike && is_half_reduced_form(root, ours, case, theirs))
            .then(|| "it fails alike, comes of the same steps, and could not be fully reduced".into())
    }
}

/// Where each needs operations of its own, a loop or a switch in common is too little to go with a mere message.
fn shared_ingredients(a: &Evidence, b: &Evidence, has_stacks: bool) -> Ingredients {
    let within =
        |a: &'_ Evidence, b: &Evidence| a.ingredients.0.is_subset(&b.contents.0).then(|| a.ingredients.clone());
    let common = Some(a.ingredients.shared_with(&b.ingredients)).filter(|it| has_stacks || !it.is_bare_control_flow());
    let all = [within(a, b), within(b, a), common];
    all.into_iter().flatten().find(|shared| !shared.0.is_empty()).unwrap_or_default()
}

/// A compiler that misreads one operation may refuse its own work, or may not notice. But a wrong value of the right
/// type and a value of the wrong type are two mistakes, so only a refusal goes with another verdict.
fn is_one_cure(cure: &Respelling, ours: &Evidence, theirs: &Evidence, kinds: [FailureKind; 2]) -> bool {
    match kinds[0] == kinds[1] {
        true => ours.cures.is_subset(&theirs.cures),
        false => ours.cures == theirs.cures && cure.is_narrow() && kinds.contains(&FailureKind::Rejected),
    }
}

/// A validator's message names whatever first trips over a bad value, and not where that was made.
fn is_one_bad_value(root: &Record, ours: &Evidence, case: &Record, theirs: &Evidence) -> bool {
    let is_invalid = |it: &Record| it.kind == FailureKind::InvalidOutput && it.symptom.ending.is_none();
    let refuses_itself = |it: &Record| {
        let start = it.definition.profile().own_validator.as_ref().filter(|_| it.kind == FailureKind::Rejected);
        start.is_some_and(|start| it.symptom.message.starts_with(start))
    };
    // What is refused has not been optimised, so further operations only use the value.
    let needs_as_much = ours.ingredients.shared_with(&theirs.ingredients).0.len() == ours.ingredients.0.len();
    ours.is_specific
        && ours.ingredients.is_one_construct()
        && (is_invalid(root) && is_invalid(case) && ours.ingredients == theirs.ingredients
            || refuses_itself(root) && refuses_itself(case) && needs_as_much)
}

/// Whatever else they share, these are two bugs.
fn are_known_apart(a: &Record, b: &Record) -> bool {
    let is_fixed_in_one = |(build, ours): (&String, &Option<Symptom>)| {
        b.builds.get(build).is_some_and(|theirs| ours.is_some() != theirs.is_some())
    };
    let crash_elsewhere = |(a, b): (&Symptom, &Symptom)| {
        a.is_located && b.is_located && !a.is_like(b) && !a.faults_at_the_instruction_of(b)
    };
    let is_refusal = [a.kind, b.kind].contains(&FailureKind::Rejected);
    a.builds.iter().any(is_fixed_in_one)
        || side_by_side(a, b).is_some_and(crash_elsewhere)
        || a.kind != b.kind && !is_refusal
}

fn is_half_reduced_form(root: &Record, ours: &Evidence, case: &Record, theirs: &Evidence) -> bool {
    let has_same_steps = root.key_kinds == case.key_kinds && (!case.steps.is_empty() || root.shader == case.shader);
    let may_hold_it = !ours.is_minimal || ours.ingredients.0.is_subset(&theirs.ingredients.0);
    !theirs.is_minimal && has_same_steps && may_hold_it
}

fn shares_a_pass(a: &Record, b: &Record) -> bool {
    let (ours, theirs) = (a.passes(), b.passes());
    ours == theirs || !ours.is_disjoint(&theirs)
}

/// What two cases of different findings have in common, if a reader should look at both.
pub(crate) fn why_related(a: &Record, b: &Record) -> Option<String> {
    if a.target != b.target {
        return None;
    }
    if a.symptom.is_telling() && a.symptom.is_named_like(&b.symptom) {
        return Some("it fails alike".into());
    }
    let (ours, theirs) = a.evidence.as_ref().zip(b.evidence.as_ref()).filter(|_| shares_a_pass(a, b))?;
    let cure = ours.cures.intersection(&theirs.cures).next().map(|cure| format!("it too goes away when {cure}"));
    cure.or_else(|| (ours.ingredients == theirs.ingredients).then(|| format!("it too needs {}", ours.ingredients)))
}
