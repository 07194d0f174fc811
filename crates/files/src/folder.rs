//! Which shaders some files and folders give, and the names that they are known by.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use ir::TargetEnv;

use crate::module::{read_module, starts_as_module};
use crate::names::{self, glsl_stage, has_extension, is_named_as_module};
use crate::place::is_same_place;
use crate::walk::{OwnOutput, Walk, walk};
use crate::{Error, Given};

/// How to look for shaders.
#[derive(Clone, Copy, Default)]
pub struct Search<'a> {
    /// That which the shaders will be read for.
    pub env: Option<TargetEnv>,
    pub takes_glsl: bool,
    pub own_output: OwnOutput<'a>,
}

/// A shader's file.
#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    /// Its path within its folder or, for a file that was named, its file name.
    pub name: PathBuf,
    pub language: Language,
    pub is_in_folder: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    SpirV,
    Glsl,
}

/// What a search found.
#[derive(Default)]
pub struct Collection {
    /// In the order given, and within a folder in order of path.
    pub sources: Vec<Source>,
    /// For each folder, how many of its files were taken and why the others were not.
    pub notes: Vec<String>,
    /// What may be a shader, and is left out.
    pub warnings: Vec<Error>,
    /// Shaders in the folders that are not read, such as the GLSL beside a binary.
    unread: Vec<PathBuf>,
}

/// Replaces each folder by its modules, as a default [`Search`] does.
pub fn modules_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    Ok(Search::default().collect(paths)?.paths().map(Path::to_owned).collect())
}

impl Source {
    /// `STEM.SEED.spv`. In a folder, `a.asm.vert` and `a.asm.frag` keep the extension that tells them apart.
    pub fn variant_name(&self, seed: u64) -> PathBuf {
        let is_whole = self.is_in_folder && !is_named_as_module(&self.name);
        let mut name =
            if is_whole { self.name.file_name() } else { self.name.file_stem() }.unwrap_or_default().to_owned();
        name.push(format!(".{seed}.{}", names::BINARY));
        self.name.with_file_name(name)
    }
}

impl Collection {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().map(|source| &*source.path)
    }

    /// Every shader that was found, taken or not.
    pub fn given(&self) -> Given {
        self.paths().fold(Given::default(), Given::shader).files("the shader", &self.unread)
    }
}

impl Search<'_> {
    /// A folder that gives nothing is an error. A file that is given twice under one name is taken once.
    pub fn collect(&self, paths: &[PathBuf]) -> Result<Collection, Error> {
        let mut found = Collection::default();
        for path in paths {
            if path.is_dir() {
                self.add_folder(path, &mut found)?;
                continue;
            }
            let is_glsl = self.takes_glsl && glsl_stage(path).is_some() && !starts_as_module(path).unwrap_or(false);
            let language = if is_glsl { Language::Glsl } else { Language::SpirV };
            let name = path.file_name().map_or(path.clone(), PathBuf::from);
            found.sources.push(Source { path: path.clone(), name, language, is_in_folder: false });
        }
        let mut first_of_name = HashMap::new();
        found.sources.retain(|Source { name, path, .. }| {
            let first = first_of_name.get(name).cloned();
            first_of_name.entry(name.clone()).or_insert_with(|| path.clone());
            first.is_none_or(|first| !is_same_place(&first, path))
        });
        Ok(found)
    }

    fn add_folder(&self, folder: &Path, found: &mut Collection) -> Result<(), Error> {
        let Walk { files, earlier_variants, passed_over, unreadable } = walk(folder, self.own_output)?;
        let (modules, earlier_warnings) = (NamedModules::among(&files), found.warnings.len());
        found.warnings.extend(unreadable);
        let mut counts = Counts { earlier_variants, ..Counts::default() };
        for path in files {
            match language_of(&path) {
                Err(error) => found.warnings.push(error),
                Ok(None) => counts.not_shaders += 1,
                Ok(Some(_)) if modules.have_better_form_of(&path) => {
                    counts.other_forms += 1;
                    found.unread.push(path);
                }
                Ok(Some(Language::Glsl)) if !self.takes_glsl => {
                    counts.glsl += 1;
                    found.unread.push(path);
                }
                Ok(Some(language)) => {
                    // What only looks like a module, as a snippet in some notes does, must not end the command.
                    let is_guessed = language == Language::SpirV && !is_named_as_module(&path);
                    if let Some(Err(error)) = is_guessed.then(|| read_module(&path, self.env)) {
                        found.warnings.push(error);
                        found.unread.push(path);
                        continue;
                    }
                    let name = path.strip_prefix(folder).unwrap_or(&path).to_owned();
                    found.sources.push(Source { path, name, language, is_in_folder: true });
                    counts.taken += 1;
                }
            }
        }
        let warnings = &mut found.warnings[earlier_warnings..];
        warnings.iter_mut().for_each(|warning| warning.cause += "; it is left out");
        let mut remarks = Vec::from_iter(passed_over.iter().map(ToString::to_string));
        if counts.taken == 0 {
            remarks.extend(warnings.first().map(Error::to_string));
        }
        remarks.insert(0, counts.in_words());
        let remarks = remarks.join("; ");
        if counts.taken == 0 {
            return Err(Error::new(folder, format_args!("the folder has no shader to take: {remarks}")));
        }
        found.notes.push(format!("{}: {remarks}", folder.display()));
        Ok(())
    }
}

/// `None` for what is no shader. A stage's extension does not make it GLSL: SPIRV-Cross names assembly `a.asm.comp`.
fn language_of(path: &Path) -> Result<Option<Language>, Error> {
    // macOS keeps the attributes of `a.spv` in `._a.spv`, where the file system has no place for them.
    let is_attributes = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    if is_attributes || names::is_named_as_steps(path) || !path.is_file() {
        return Ok(None);
    }
    if is_named_as_module(path) || starts_as_module(path)? {
        return Ok(Some(Language::SpirV));
    }
    Ok(glsl_stage(path).map(|_| Language::Glsl))
}

/// The `.spv` and `.spvasm` files of a folder, without those extensions.
struct NamedModules {
    binaries: HashSet<PathBuf>,
    assemblies: HashSet<PathBuf>,
}

impl NamedModules {
    fn among(files: &[PathBuf]) -> NamedModules {
        let stems = |extension| {
            let named = files.iter().filter(|path| has_extension(path, extension));
            named.map(|path| path.with_extension("")).collect()
        };
        NamedModules { binaries: stems(names::BINARY), assemblies: stems(names::ASSEMBLY) }
    }

    /// A binary stands for the assembly of its name. Either stands for any other form: `a.spv` for `a.frag`, `a.h` and
    /// `a.spv.inc`, and `a.frag.spv` for `a.frag`.
    fn have_better_form_of(&self, path: &Path) -> bool {
        let stem = path.with_extension("");
        if is_named_as_module(path) {
            return has_extension(path, names::ASSEMBLY) && self.binaries.contains(&stem);
        }
        let inner = is_named_as_module(&stem).then(|| stem.with_extension(""));
        let mut stems = [path, &stem].into_iter().chain(inner.as_deref());
        stems.any(|stem| self.binaries.contains(stem) || self.assemblies.contains(stem))
    }
}

/// What became of the files of one folder.
#[derive(Default)]
struct Counts {
    taken: usize,
    not_shaders: usize,
    other_forms: usize,
    glsl: usize,
    earlier_variants: usize,
}

impl Counts {
    fn in_words(&self) -> String {
        let always =
            [(self.taken, "file taken", "files taken"), (self.not_shaders, "is not a shader", "are not shaders")];
        let if_any = [
            (self.other_forms, "is another form of one taken", "are other forms of those taken"),
            (self.glsl, "is GLSL that is not compiled", "are GLSL that is not compiled"),
            (self.earlier_variants, "is an earlier variant", "are earlier variants"),
        ];
        let counts = always.into_iter().chain(if_any.into_iter().filter(|&(count, ..)| count > 0));
        let phrases = counts.map(|(count, one, many)| format!("{count} {}", if count == 1 { one } else { many }));
        Vec::from_iter(phrases).join(", ")
    }
}
