//! The comment at the top of a disassembly.

use super::{Error, quoted};
use crate::grammar::{generator_name, generator_named};
use crate::{Header, Id, Version};

/// What `spirv-as` writes, so that text without a header comment gives the same bytes from both assemblers.
const DEFAULT_GENERATOR: u32 = 7 << 16;

pub(super) fn write(header: Header) -> String {
    let Header { version, generator, bound, schema } = header;
    let (tool, revision) = (generator >> 16, generator & 0xFFFF);
    let tool = generator_name(tool).map_or_else(|| format!("Unknown({tool})"), String::from);
    format!("; SPIR-V\n; Version: {version}\n; Generator: {tool}; {revision}\n; Bound: {bound}\n; Schema: {schema}\n")
}

/// Reads the comments above the first instruction. A comment that does not have the form of a field is prose.
pub(super) fn read(source: &str, default_version: Version) -> Result<Header, Error> {
    let mut header = Header { version: default_version, generator: DEFAULT_GENERATOR, bound: 1, schema: 0 };
    let lines = source.lines().map(str::trim).filter(|line| !line.is_empty());
    for (key, value) in lines.map_while(|line| line.strip_prefix(';')).filter_map(|comment| comment.split_once(':')) {
        let value = value.trim();
        let is_numeric = !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        let refuse = |expected: &str| Error::at(source, value, format!("{} is not {expected}", quoted(value)));
        match key.trim() {
            "Generator" => header.generator = generator(value).unwrap_or(header.generator),
            _ if !is_numeric => {}
            "Version" => header.version = version(value).ok_or_else(|| refuse("a SPIR-V version from 1.0 to 1.6"))?,
            "Bound" => {
                let bound = value.parse().ok().filter(|&bound| bound <= Id::MAX_BOUND);
                header.bound = bound.ok_or_else(|| refuse(&format!("an id bound up to {}", Id::MAX_BOUND)))?;
            }
            "Schema" => header.schema = value.parse().map_err(|_| refuse("a schema number"))?,
            _ => {}
        }
    }
    Ok(header)
}

fn version(text: &str) -> Option<Version> {
    let (major, minor) = text.split_once('.')?;
    Some(Version { major: major.parse().ok()?, minor: minor.parse().ok()? }).filter(|version| version.is_known())
}

fn generator(text: &str) -> Option<u32> {
    let (name, revision) = text.rsplit_once(';')?;
    let name = &name.split_whitespace().collect::<Vec<_>>().join(" ");
    let numbered = || name.strip_prefix("Unknown(")?.strip_suffix(')')?.parse::<u16>().ok().map(u32::from);
    Some(generator_named(name).or_else(numbered)? << 16 | u32::from(revision.trim().parse::<u16>().ok()?))
}
