//! Runs the Khronos tools, and compares our readers and writers with theirs.

use spirv_morph_ir::{Header, Module, Version, binary, text, verify};
use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The files in `folder` with one of these extensions, in order of name.
pub fn files(folder: impl AsRef<Path>, extensions: &[&str]) -> Vec<PathBuf> {
    let folder = folder.as_ref();
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| extensions.iter().any(|&extension| file.extension() == Some(extension.as_ref())));
    files.sort();
    files
}

/// What a tool writes for `input`, or its complaint.
pub fn tool(name: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let mut command = Command::new(name);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {name} ({error}): run scripts/test"));
    // A tool that stops reading early says why in its output.
    _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(format!("{name}: {}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr)))
}

pub fn spirv_as(source: &str) -> Result<Vec<u32>, Box<dyn Error>> {
    Ok(binary::words(&tool("spirv-as", &["--preserve-numeric-ids", "-o", "-", "-"], source.as_bytes())?)?)
}

/// Checks that a valid module passes the verifier, and survives every way of writing and reading it.
pub fn round_trip(bytes: &[u8]) -> Result<(), Box<dyn Error>> {
    let words = binary::words(bytes)?;
    let same = |way: &str, other: &[u32], from: usize| {
        let differs = (from..words.len().max(other.len())).find(|&at| words.get(at) != other.get(at));
        differs.map_or(Ok(()), |at| Err(format!("word {at} differs through {way}")))
    };
    let big_endian: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
    same("big-endian bytes", &binary::words(&big_endian)?, 0)?;

    let module = Module::from_words(&words)?;
    same("the editable module", &module.to_words(), 0)?;
    verify::module(&module)?;

    let ours = text::disassemble(&words)?;
    same("our text", &text::assemble(&ours, Version::V1_0)?, 0)?;
    same("our text and spirv-as", &spirv_as(&ours)?, Header::WORDS)?;
    let theirs = String::from_utf8(tool("spirv-dis", &["--raw-id", "-"], bytes)?)?;
    same("the text of spirv-dis", &text::assemble(&theirs, Version::V1_0)?, 0)?;

    let named = String::from_utf8(tool("spirv-dis", &["--no-header", "-"], bytes)?)?;
    if text::assemble(&named, Version::V1_6)? != spirv_as(&named)? {
        return Err("named ids are not numbered as spirv-as numbers them".into());
    }
    Ok(())
}
