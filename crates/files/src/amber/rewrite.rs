//! A script with another module in place of one of its shaders.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use pipeline::scene::ShaderId;

use super::layout::Layout;
use super::{Script, statements};
use crate::Error;

#[derive(Debug)]
pub(super) struct Original {
    pub text: String,
    pub is_amber_script: bool,
    pub shaders: Vec<ShaderPlace>,
    pub loaded: Vec<Loaded>,
}

#[derive(Clone, Debug)]
pub(super) struct ShaderPlace {
    /// The whole statement or section.
    pub span: Range<usize>,
    /// Its words before the language.
    pub head: String,
    pub is_in_file: bool,
}

/// A buffer whose content comes from a file.
#[derive(Debug)]
pub(super) struct Loaded {
    /// The whole statement, and within it the file's name.
    pub span: Range<usize>,
    pub name_span: Range<usize>,
    pub path: PathBuf,
    /// The words of the statement that would come before `DATA`, if that can say the same.
    pub head: Option<String>,
    pub layout: Arc<Layout>,
    pub bytes: Vec<u8>,
}

impl Script {
    /// The script's text with `words` as that shader. It can be saved anywhere: what the script reads from files is
    /// written into it, or named by its whole path if Amber cannot spell it.
    pub fn with_shader(&self, id: ShaderId, words: &[u32]) -> Result<String, Error> {
        let Original { text, is_amber_script, shaders, loaded } = &*self.original;
        let mut edits: Vec<_> = loaded.iter().map(Loaded::edit).collect();
        for (index, (place, shader)) in shaders.iter().zip(&self.shaders).enumerate() {
            let words = match &shader.words {
                _ if index == id.0 => words,
                Ok(words) if place.is_in_file => words,
                _ => continue,
            };
            let write = if *is_amber_script { statements::shader } else { statements::shader_section };
            edits.push((place.span.clone(), write(&place.head, words).map_err(|error| Error::new(&self.path, error))?));
        }
        edits.sort_by_key(|(span, _)| span.start);
        let (mut edited, mut at) = (String::new(), 0);
        for (span, new) in edits {
            edited.extend([&text[at..span.start], &new]);
            at = span.end;
        }
        Ok(edited + &text[at..])
    }
}

impl Loaded {
    fn edit(&self) -> (Range<usize>, String) {
        if let Some(head) = &self.head
            && let Some(values) = self.layout.literals(&self.bytes)
        {
            return (self.span.clone(), statements::data(head, &values));
        }
        let path = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.clone());
        let escaped = path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        (self.name_span.clone(), format!(" \"{escaped}\""))
    }
}
