//! A module as a binary, assembly text, an array in source code or a hex dump.

use std::borrow::Cow;
use std::path::Path;

use ir::verify::Relaxations;
use ir::{Module, TargetEnv, Version, binary, text, verify};

use crate::bytes::read_start;
use crate::content::Content;
use crate::names::{self, has_extension};
use crate::{Error, c_array, colour, hex_dump};

/// Enough to get past a licence at the top of a file.
const START_BYTES: u64 = 32 << 10;

/// The specification limits only structs within structs, and arrays may lie between them.
const MAX_TYPE_DEPTH: u32 = 1023;

/// Reads and verifies a module. Its content tells its form, whatever its name.
///
/// `env` gives the version of text that has no header, and refuses a newer module.
pub fn read_module(path: &Path, env: Option<TargetEnv>) -> Result<Module, Error> {
    if crate::holds_several(path) {
        return Ok(crate::bundle::load_member(path, env, false)?.context.module);
    }
    parse_module(&crate::read(path)?, env, Relaxations::default()).map_err(|cause| Error::new(path, cause))
}

/// The words that a file spells in any of the forms, whether or not they make a module.
pub fn read_words(path: &Path, env: Option<TargetEnv>) -> Result<Vec<u32>, Error> {
    if crate::holds_several(path) {
        return Ok(read_module(path, env)?.to_words());
    }
    let within_limits = |words: Vec<u32>| {
        let valid = Module::from_words(&words).ok().filter(|module| verify::module(module).is_ok());
        valid.map_or(Ok(()), |module| limit_depth(&module)).map(|()| words)
    };
    parse_words(&crate::read(path)?, env).and_then(within_limits).map_err(|cause| Error::new(path, cause))
}

fn parse_words(bytes: &[u8], env: Option<TargetEnv>) -> Result<Vec<u32>, String> {
    match binary::words(bytes) {
        Err(binary::Error::NoMagic) => words_of_text(bytes, env.map_or(Version::V1_3, TargetEnv::version)),
        words => words.map_err(|error| error.to_string()),
    }
}

pub(crate) fn parse_module(bytes: &[u8], env: Option<TargetEnv>, relaxations: Relaxations) -> Result<Module, String> {
    let words = parse_words(bytes, env)?;
    let mut module = Module::from_words(&words).map_err(|error| error.to_string())?;
    module.relaxations = relaxations;
    if let Some(env) = env.filter(|env| env.version() < module.version()) {
        return Err(format!("the module is SPIR-V {}, and {env} accepts up to {}", module.version(), env.version()));
    }
    verify::module(&module).map_err(|error| format!("the module is invalid: {error}"))?;
    limit_depth(&module).map(|()| module)
}

fn limit_depth(module: &Module) -> Result<(), String> {
    let mut ids = module.globals().filter_map(|inst| module.result(inst));
    let too_deep = ids.find(|&id| module.type_summary(id).depth > MAX_TYPE_DEPTH);
    too_deep.map_or(Ok(()), |ty| Err(format!("the type {ty} is nested deeper than the limit of {MAX_TYPE_DEPTH}")))
}

fn words_of_text(bytes: &[u8], default_version: Version) -> Result<Vec<u32>, String> {
    let source = crate::text::decode(bytes);
    if source.trim_start().is_empty() {
        return Err(Content::Module.explain(bytes, ""));
    }
    let source = colour::strip(&source);
    match (!starts_as_assembly(&source)).then(|| listed_bytes(&source)).flatten() {
        Some(listed) => binary::words(&listed?).map_err(|error| error.to_string()),
        None => text::assemble(&source, default_version).map_err(|error| Content::Module.explain(bytes, error)),
    }
}

/// The binary that the text spells in numbers, if it does.
fn listed_bytes(source: &str) -> Option<Result<Vec<u8>, String>> {
    c_array::parse(source).or_else(|| hex_dump::parse(source))
}

fn starts_as_assembly(source: &str) -> bool {
    let mut lines = source.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines.find(|&line| line == "; SPIR-V" || !line.starts_with(';'));
    first.is_some_and(|line| line == "; SPIR-V" || line.starts_with("OpCapability"))
}

/// Whether this text is a module in some form, as far as its start tells.
pub(crate) fn is_module_text(text: &str) -> bool {
    let text = colour::strip(text);
    starts_as_assembly(&text) || listed_bytes(&text).is_some()
}

/// The same for a file, which may be a binary too.
pub(crate) fn starts_as_module(path: &Path) -> Result<bool, Error> {
    let start = read_start(path, START_BYTES)?;
    let is_text_of_one = |text: &str| !text.contains('\0') && is_module_text(text);
    Ok(binary::has_magic(&start) || is_text_of_one(&crate::text::decode(&start)))
}

/// Writes assembly text if the name ends in `.spvasm`, and else a little-endian binary.
pub fn write_module(path: &Path, words: &[u32]) -> Result<(), Error> {
    crate::write(path, &module_bytes(path, words)?)
}

pub(crate) fn module_bytes<'a>(path: &Path, words: &'a [u32]) -> Result<Cow<'a, [u8]>, Error> {
    names::check_is_for_module(path)?;
    if has_extension(path, names::ASSEMBLY) {
        Ok(text::disassemble(words).map_err(|error| Error::new(path, error))?.into_bytes().into())
    } else if cfg!(target_endian = "little") {
        Ok(bytemuck::cast_slice(words).into())
    } else {
        Ok(binary::bytes(words).into())
    }
}
