//! The names of cases and findings.

use crate::FailureKind;

/// Such as `spirv-opt-crash-3fa94c0b71`. `what` is all else that it depends on.
pub(crate) fn id_of(target: &str, kind: FailureKind, what: &str) -> String {
    let program = target.split_whitespace().next().unwrap_or_default().rsplit(['/', '\\']).next();
    let is_plain = |letter: &char| letter.is_ascii_alphanumeric() || *letter == '-';
    let slug: String = program.unwrap_or_default().chars().filter(is_plain).take(24).collect();
    let slug = Some(slug.trim_matches('-')).filter(|slug| !slug.is_empty()).unwrap_or("command");
    format!("{slug}-{kind}-{:010x}", hash(format!("{target}\n{what}")))
}

/// It becomes the name of a folder, and a link.
pub(crate) fn is_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

/// Forty bits of FNV-1a, which no release of a library can change.
pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> u64 {
    let step = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.as_ref().iter().fold(0xcbf2_9ce4_8422_2325_u64, step) >> 24
}
