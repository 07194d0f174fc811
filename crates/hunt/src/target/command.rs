//! A command as a user types it.

use std::path::{self, Path};

use super::resolve::Request;
use super::stage::{Part, parts};
use super::{INPUT, OUTPUT};
use crate::Result;

impl Request<'_> {
    /// Paths become absolute, so that a finding can be reproduced from anywhere.
    pub fn command(&self, text: &str) -> Result<Vec<String>> {
        // On Windows, a backslash is a part of a path, and escapes nothing.
        let text = &if cfg!(windows) { text.replace('\\', "/") } else { text.to_owned() };
        let mut words = shell_words::split(text).map_err(|cause| self.error(cause))?;
        if let Some(word) = words.iter().find(|word| is_for_a_shell(word)) {
            return Err(self.error(format!("it is run without a shell, so put a command with `{word}` in a script")));
        }
        if let Some(name) = misspelt_file(text) {
            return Err(self.error(format!("the files are called {INPUT} and {OUTPUT}, not {{{name}}}")));
        }
        let mut extensions = Vec::from_iter(parts(text).filter_map(Part::extension));
        extensions.dedup();
        if let [first, second, ..] = extensions[..] {
            return Err(self.error(format!("it has one output, which cannot be both .{first} and .{second}")));
        }
        let (program, arguments) = words.split_first_mut().ok_or_else(|| self.error("the command is empty"))?;
        *program = self.program(program).map_err(|error| match program.contains('=') {
            true => self.error(format!("it is run without a shell, so write `env` before `{program}`")),
            false => error,
        })?;
        for argument in arguments {
            let file = path::absolute(self.folder.unwrap_or("".as_ref()).join(&argument)).ok();
            if let Some(file) = file.filter(|file| file.is_file()).as_deref().and_then(Path::to_str) {
                *argument = file.into();
            }
        }
        Ok(words)
    }

    pub fn program(&self, name: &str) -> Result<String> {
        let folder = path::absolute(self.folder.unwrap_or("".as_ref()).join(".")).map_err(|cause| self.error(cause))?;
        let found = which::which_in(name, super::checker::search_path(&self.env), folder)
            .ok()
            .and_then(|path| path.to_str().map(String::from));
        found.ok_or_else(|| self.error(format!("cannot find {name}, or it is not executable")))
    }
}

/// An operator or a redirection, which the compiler would take for a file and be blamed for.
fn is_for_a_shell(word: &str) -> bool {
    let file =
        word.trim_start_matches(['1', '2', '&']).strip_prefix(['<', '>']).map(|rest| rest.trim_start_matches('>'));
    let is_ours = |file: &str| matches!(parts(file).next(), Some(Part::Input | Part::Output(_)));
    ["|", "|&", "&&", "||"].contains(&word)
        || file.is_some_and(|it| ["", "&1", "&2", "/dev/null"].contains(&it) || is_ours(it))
}

/// Such as `output`, of `{output}`. The compiler would write to a file of that name, which nothing would judge.
fn misspelt_file(text: &str) -> Option<&str> {
    const NAMES: [&str; 10] = ["i", "in", "input", "infile", "in_file", "o", "out", "output", "outfile", "out_file"];
    let opened = text.match_indices('{').filter(|&(at, _)| !text[..at].ends_with('$'));
    let mut names = opened.filter_map(|(at, _)| Some(text[at + 1..].split_once('}')?.0));
    let is_file = |name: &str| NAMES.contains(&name.split('.').next().unwrap_or(name).trim().to_lowercase().as_str());
    names.find(|name| is_file(name) && matches!(parts(&format!("{{{name}}}")).next(), Some(Part::Text(_))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_for_a_shell_may_hold_what_a_command_may_not() {
        for text in ["sh -c '>&2 echo ${output}; cat $0 >$1' {in} {out}", "sh --set={a} -12 '<b>' {in} --out={out}"] {
            assert!(Request::default().resolve(text).is_ok(), "{text}");
        }
    }
}
