//! A module as a binary, assembly text or a hex dump.

use std::borrow::Cow;
use std::path::Path;

use ir::verify::Relaxations;
use ir::{Id, Module, TargetEnv, Version, binary, text, verify};

use crate::content::Content;
use crate::{Error, hex_dump};

pub(crate) const BINARY_EXTENSION: &str = "spv";
pub(crate) const ASSEMBLY_EXTENSION: &str = "spvasm";

/// The specification limits only structs within structs, and arrays may lie between them.
const MAX_TYPE_DEPTH: u32 = 1023;

/// Reads and verifies a module. Its content tells its form, whatever its name.
///
/// `env` gives the version of text that has no header, and refuses a newer module.
pub fn read_module(path: &Path, env: Option<TargetEnv>) -> Result<Module, Error> {
    parse_module(&crate::read(path)?, env, Relaxations::default()).map_err(|cause| Error::new(path, cause))
}

pub(crate) fn parse_module(bytes: &[u8], env: Option<TargetEnv>, relaxations: Relaxations) -> Result<Module, String> {
    let words = match binary::words(bytes) {
        Err(binary::Error::NoMagic) => words_of_text(bytes, env.map_or(Version::V1_3, TargetEnv::version))?,
        words => words.map_err(|error| error.to_string())?,
    };
    let mut module = Module::from_words(&words).map_err(|error| error.to_string())?;
    module.relaxations = relaxations;
    if let Some(env) = env.filter(|env| env.version() < module.version()) {
        return Err(format!("the module is SPIR-V {}, and {env} accepts up to {}", module.version(), env.version()));
    }
    verify::module(&module).map_err(|error| format!("the module is invalid: {error}"))?;
    match too_deep_type(&module) {
        Some(ty) => Err(format!("the type {ty} is nested deeper than the limit of {MAX_TYPE_DEPTH}")),
        None => Ok(module),
    }
}

fn too_deep_type(module: &Module) -> Option<Id> {
    module.globals().filter_map(|inst| module.result(inst)).find(|&id| module.type_summary(id).depth > MAX_TYPE_DEPTH)
}

fn words_of_text(bytes: &[u8], default_version: Version) -> Result<Vec<u32>, String> {
    let source = crate::text::decode(bytes);
    if source.trim_start().is_empty() {
        return Err(Content::Module.explain(bytes, ""));
    }
    if let Some(dumped) = hex_dump::parse(&source) {
        return binary::words(&dumped?).map_err(|error| error.to_string());
    }
    text::assemble(&source, default_version).map_err(|error| Content::Module.explain(bytes, error))
}

/// Writes assembly text if the name ends in `.spvasm`, and else a little-endian binary.
pub fn write_module(path: &Path, words: &[u32]) -> Result<(), Error> {
    crate::write(path, &module_bytes(path, words)?)
}

pub(crate) fn module_bytes<'a>(path: &Path, words: &'a [u32]) -> Result<Cow<'a, [u8]>, Error> {
    if path.extension().is_some_and(|extension| extension == ASSEMBLY_EXTENSION) {
        Ok(text::disassemble(words).map_err(|error| Error::new(path, error))?.into_bytes().into())
    } else if cfg!(target_endian = "little") {
        Ok(bytemuck::cast_slice(words).into())
    } else {
        Ok(binary::bytes(words).into())
    }
}
