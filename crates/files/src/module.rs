//! A module as a binary, assembly text or a hex dump.

use std::path::Path;

use ir::verify::Relaxations;
use ir::{Module, TargetEnv, Version, binary, text, verify};
use transform::{Step, wire};

use crate::bytes::without_byte_order_mark;
use crate::{Error, hex_dump};

pub(crate) const BINARY_EXTENSION: &str = "spv";
pub(crate) const ASSEMBLY_EXTENSION: &str = "spvasm";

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
    Ok(module)
}

fn words_of_text(bytes: &[u8], default_version: Version) -> Result<Vec<u32>, String> {
    let bytes = without_byte_order_mark(bytes);
    if bytes.trim_ascii().is_empty() {
        return Err("the file is empty, not a SPIR-V module".into());
    }
    let source = String::from_utf8_lossy(bytes);
    if let Some(dumped) = hex_dump::parse(&source) {
        return binary::words(&dumped?).map_err(|error| error.to_string());
    }
    text::assemble(&source, default_version)
        .map_err(|error| mistaken_for_module(bytes, &source).map_or_else(|| error.to_string(), str::to_owned))
}

/// Says what a file is that did not assemble, if it is plainly not meant as assembly.
fn mistaken_for_module(bytes: &[u8], source: &str) -> Option<&'static str> {
    let is_text = bytes.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
    if wire::read_list::<Step>(crate::sequence::LIST_KEY, bytes).is_ok() {
        Some("this is a sequence of steps, not a SPIR-V module")
    } else if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        Some("this is UTF-16 text; save assembly as UTF-8")
    } else if !is_text {
        Some("not a SPIR-V module: it is not text, and does not start with the magic number")
    } else if source.trim_start().starts_with('{') {
        Some("this is JSON, not a SPIR-V module")
    } else if source.contains("OpMemoryModel") {
        // Assembly with debug information holds its own source.
        None
    } else if source.contains("#version") || source.contains("void main") {
        Some("this is GLSL, not a SPIR-V module; compile it first, with `glslang -V`")
    } else {
        None
    }
}

/// Writes assembly text if the name ends in `.spvasm`, and else a little-endian binary.
pub fn write_module(path: &Path, words: &[u32]) -> Result<(), Error> {
    crate::write(path, &module_bytes(path, words)?)
}

pub(crate) fn module_bytes(path: &Path, words: &[u32]) -> Result<Vec<u8>, Error> {
    if path.extension().is_some_and(|extension| extension == ASSEMBLY_EXTENSION) {
        Ok(text::disassemble(words).map_err(|error| Error::new(path, error))?.into_bytes())
    } else {
        Ok(binary::bytes(words))
    }
}
