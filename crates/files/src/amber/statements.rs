//! The text of the statements that hold shaders and data, for an export and for a rewritten script alike.

use ir::binary;

use super::number::Number;

pub(super) const VALUES_A_LINE: usize = 16;

/// The statement that declares a buffer with these values.
pub(super) fn data(head: &str, values: &[Number]) -> String {
    let line = |values: &[Number]| values.iter().map(|value| format!(" {value}")).collect::<String>();
    let lines: String = values.chunks(VALUES_A_LINE).map(|values| format!(" {}\n", line(values))).collect();
    format!("{head} DATA\n{lines}END")
}

/// Amber ends a shader at `END`, even inside a string. There, a backslash changes nothing.
pub(super) fn shader(head: &str, words: &[u32]) -> Result<String, binary::Error> {
    let (version, assembly) = (binary::parse(words)?.0.version, ir::text::disassemble(words)?);
    Ok(format!("{head} SPIRV-ASM TARGET_ENV spv{version}\n{}END", assembly.replace("END", "EN\\D")))
}

/// In VkScript, it is a bracket at the start of a line that does so.
pub(super) fn shader_section(head: &str, words: &[u32]) -> Result<String, binary::Error> {
    Ok(format!("[{head} spirv]\n{}\n", ir::text::disassemble(words)?.replace("\n[", "\n\\[")))
}
