//! What is wrong, in a line and in the compiler's terms.

use super::ingredients::family_of;
use super::{Ending, Evidence, Frame, Respelling, Symptom};
use crate::FailureKind;

/// More than these say nothing at a glance.
const MOST_NAMED: usize = 4;

/// Code stands between backticks.
pub(crate) fn title(symptom: &Symptom, evidence: Option<&Evidence>) -> String {
    let subject = evidence.and_then(subject);
    let of = |word: &str| subject.as_ref().map_or(String::new(), |subject| format!(" {word} {subject}"));
    let what = match (symptom.kind, &symptom.ending) {
        (FailureKind::WrongResult, _) => match evidence.and_then(|evidence| evidence.miscalculation.clone()) {
            Some(sentence) => return sentence,
            None if symptom.message.is_empty() => format!("wrong result{}", of("from")),
            None => return symptom.message.clone() + &of("with"),
        },
        (FailureKind::Rejected, _) => format!("refuses {}", subject.as_deref().unwrap_or("a valid module")),
        (FailureKind::InvalidOutput, None) => format!("invalid output{}", of("from")),
        (FailureKind::Crash, _) if symptom.is_located && !symptom.frames.is_empty() => {
            let named = symptom.frames[0].function.is_some();
            format!(
                "{} in `{}`{}",
                crash(symptom),
                place(&symptom.frames),
                if named { String::new() } else { of("on") }
            )
        }
        (FailureKind::Crash, _) if !symptom.is_slow() => crash(symptom) + &of("on"),
        (_, ending) => ending.as_ref().map(Ending::to_string).unwrap_or_default() + &of("on"),
    };
    if symptom.message.is_empty() { what } else { format!("{what}: {}", symptom.message) }
}

fn crash(symptom: &Symptom) -> String {
    match &symptom.ending {
        Some(Ending::Signal(name)) if name == "SIGSEGV" => "segfault".into(),
        Some(Ending::Signal(name)) if name == "SIGABRT" => "abort".into(),
        Some(Ending::StackOverflow) => "stack overflow".into(),
        Some(Ending::Status(_)) | None => "crash".into(),
        Some(other) => other.to_string(),
    }
}

fn subject(evidence: &Evidence) -> Option<String> {
    let name = |name: &String| if name.contains(' ') { name.clone() } else { format!("`{name}`") };
    let mut names = Vec::from_iter(evidence.ingredients.0.iter().map(name));
    names.extend(evidence.cures.iter().filter_map(|cure| match cure {
        Respelling::Nulls if !evidence.ingredients.0.contains("OpConstantNull") => Some("`OpConstantNull`".into()),
        Respelling::Pointers => Some("a pointer from another block".into()),
        _ => None,
    }));
    if names.len() > MOST_NAMED {
        // Those that a cure points at, and then shapes, say most.
        names.sort_by_key(|name| {
            let is_cured = evidence.cures.contains(&Respelling::Signedness(family_of(name.trim_matches('`')).into()));
            (!is_cured, !name.contains(' '))
        });
        names.splice(MOST_NAMED - 1.., ["more".into()]);
    }
    let last = names.pop()?;
    Some(if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) })
}

/// A function that only walks something for its caller is not the place.
fn place(frames: &[Frame]) -> String {
    let frame = frames.iter().find(|frame| !frame.only_walks()).or(frames.first());
    frame.map(Frame::short_name).unwrap_or_default().replace('`', "'")
}
