//! Which shaders some files and folders give, and the names that they are known by.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use ir::TargetEnv;

use crate::forms::NamedModules;
use crate::module::{read_module, starts_as_module};
use crate::names::{self, glsl_stage, is_named_as_module};
use crate::place::is_same_place;
use crate::walk::{OwnOutput, Walk, walk};
use crate::{Bundle, Error, Given, Shader};

/// How to look for shaders.
#[derive(Clone, Copy, Default)]
pub struct Search<'a> {
    /// That which the shaders will be read for.
    pub env: Option<TargetEnv>,
    pub takes_glsl: bool,
    pub own_output: OwnOutput<'a>,
}

/// Says of each module of a folder whether it can be used.
type Check<'a> = &'a mut dyn FnMut(&[&Path]) -> Vec<Result<(), Error>>;

/// A shader's file.
#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    /// Its path within its folder or, for a file that was named, its file name.
    pub name: PathBuf,
    /// What the names of its variants start with: `name`, with or without its extension.
    pub stem: PathBuf,
    pub language: Language,
    pub is_in_folder: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    SpirV,
    Glsl,
    /// A script or a capture.
    Bundles,
}

/// What a search found.
#[derive(Default)]
pub struct Collection {
    /// In the order given, and within a folder in order of path.
    pub sources: Vec<Source>,
    /// The scripts, and the pipelines of the captures. Their files are not among the sources.
    pub bundles: Vec<Bundle>,
    /// For each folder, how many of its files were taken and why the others were not.
    pub notes: Vec<String>,
    /// What may be a shader, and is left out.
    pub warnings: Vec<Error>,
    /// Shaders in the folders that are not taken, such as the GLSL beside a binary.
    unread: Vec<PathBuf>,
    containers: Vec<Source>,
}

/// Replaces each folder by its modules, as a default [`Search`] does.
pub fn modules_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    Ok(Search::default().collect(paths)?.paths().map(Path::to_owned).collect())
}

impl Source {
    pub(crate) fn named(path: &Path, takes_glsl: bool) -> Source {
        let is_glsl = || takes_glsl && glsl_stage(path).is_some() && !starts_as_module(path).unwrap_or(false);
        let language = match crate::holds_several(path) {
            true => Language::Bundles,
            false if is_glsl() => Language::Glsl,
            false => Language::SpirV,
        };
        let name = path.file_name().map_or(path.into(), PathBuf::from);
        Source { path: path.into(), stem: name.clone(), name, language, is_in_folder: false }
    }

    pub fn load(&self, env: Option<TargetEnv>) -> Result<Shader, Error> {
        match self.language {
            Language::Glsl => Shader::compiled_from(&self.path, &crate::glsl::compile_file(&self.path, env)?, env),
            Language::SpirV | Language::Bundles => Shader::load(&self.path, env),
        }
    }

    /// `STEM.SEED.spv`.
    pub fn variant_name(&self, seed: u64) -> PathBuf {
        let mut name = self.stem.clone().into_os_string();
        name.push(format!(".{seed}.{}", names::BINARY));
        name.into()
    }
}

impl Collection {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().map(|source| &*source.path)
    }

    /// Every shader that was found, taken or not.
    pub fn given(&self) -> Given {
        let paths = self.paths().chain(self.containers.iter().map(|source| &*source.path));
        paths.fold(Given::default(), Given::shader).files("the shader", &self.unread)
    }

    /// The files of the bundles.
    pub fn containers(&self) -> &[Source] {
        &self.containers
    }

    /// The sources that their names make a pipeline of, such as `a.vert` and `a.frag`, or `a.mesh` and `a.frag`.
    pub fn pairs(&self) -> Vec<Bundle> {
        let mut by_name = BTreeMap::<_, HashMap<_, _>>::new();
        for source in &self.sources {
            if let Some((name, stage)) = names::stage_in_name(&source.path) {
                by_name.entry(name).or_default().entry(stage).or_insert(source);
            }
        }
        let pipelines = by_name.values().flat_map(|stages| {
            let files =
                |names: &[&str]| names.iter().map(|name| stages.get(name).copied().cloned()).collect::<Option<_>>();
            let meshes: [&[_]; 3] = [&["task", "mesh", "frag"], &["mesh", "frag"], &["task", "mesh"]];
            [files(&["vert", "frag"]), meshes.into_iter().find_map(files)]
        });
        pipelines.flatten().map(Bundle::of_files).collect()
    }
}

impl Search<'_> {
    /// A bad module in a folder is a warning, and a folder that gives nothing is an error. A file that is named is not
    /// checked. One that is given twice under one name is taken once.
    pub fn collect(&self, paths: &[PathBuf]) -> Result<Collection, Error> {
        self.collect_checked(paths, &mut |modules| {
            modules.iter().map(|path| read_module(path, self.env).map(drop)).collect()
        })
    }

    /// The same, for a command that asks more of a module than to be valid.
    pub fn collect_checked(&self, paths: &[PathBuf], check: Check) -> Result<Collection, Error> {
        let mut found = Collection::default();
        for path in paths {
            if path.is_dir() {
                self.add_folder(path, check, &mut found)?;
                continue;
            }
            found.sources.push(Source::named(path, self.takes_glsl));
        }
        let mut first_of_name = HashMap::new();
        found.sources.retain(|Source { name, path, .. }| {
            let first = first_of_name.get(name).cloned();
            first_of_name.entry(name.clone()).or_insert_with(|| path.clone());
            first.is_none_or(|first| !is_same_place(&first, path))
        });
        shorten_stems(&mut found.sources);
        found.containers = found.sources.extract_if(.., |source| source.language == Language::Bundles).collect();
        let (bundles, warnings) = Bundle::all_in(found.containers.clone())?;
        if let Some(only) = warnings.last().filter(|_| bundles.is_empty() && found.sources.is_empty()) {
            return Err(only.clone());
        }
        found.warnings.extend(warnings);
        found.bundles = bundles;
        Ok(found)
    }

    fn add_folder(&self, folder: &Path, check: Check, found: &mut Collection) -> Result<(), Error> {
        let Walk { files, earlier_variants, passed_over, unreadable } = walk(folder, self.own_output)?;
        found.unread.extend(passed_over.iter().flat_map(|subfolder| subfolder.foreign_modules(self.own_output)));
        let languages = checked_languages(&files, check);
        let usable = files.iter().zip(&languages).filter(|(_, language)| matches!(language, Ok(Some(_))));
        let modules = NamedModules::among(usable.map(|(path, _)| &**path));

        let mut warnings = Vec::from_iter(unreadable.into_iter().map(|error| error.leaving_out(&error.path)));
        let mut counts = Counts { earlier_variants, ..Counts::default() };
        for (path, language) in files.iter().zip(languages) {
            match language {
                Ok(None) => {
                    counts.not_shaders += 1;
                    continue;
                }
                _ if modules.have_binary_of(path) => counts.other_forms += 1,
                Err(error) => {
                    warnings.push(error.leaving_out(path));
                    counts.left_out += 1;
                }
                Ok(Some(language)) if modules.have_form_of(path, language, self.env) => counts.other_forms += 1,
                Ok(Some(Language::Glsl)) if !self.takes_glsl => counts.glsl += 1,
                Ok(Some(language)) => {
                    let name = path.strip_prefix(folder).unwrap_or(path).to_owned();
                    found.sources.push(Source {
                        path: path.clone(),
                        stem: name.clone(),
                        name,
                        language,
                        is_in_folder: true,
                    });
                    counts.taken += 1;
                    continue;
                }
            }
            found.unread.push(path.clone());
        }
        let mut remarks = Vec::from_iter(passed_over.iter().map(ToString::to_string));
        if counts.taken == 0 {
            remarks.extend(warnings.first().map(Error::to_string));
        }
        remarks.insert(0, counts.in_words());
        let remarks = remarks.join("; ");
        if counts.taken == 0 {
            return Err(Error::new(folder, format_args!("the folder has no shader to take: {remarks}")));
        }
        found.warnings.extend(warnings);
        found.notes.push(format!("{}: {remarks}", folder.display()));
        Ok(())
    }
}

/// An extension stays where it tells shaders apart, as for `a.asm.vert` and `a.asm.frag`, or for `a.bin.spv` beside
/// `a.bin`. In a folder, any but `.spv` and `.spvasm` stays, so that a new file renames no variants.
fn shorten_stems(sources: &mut [Source]) {
    let short = |source: &Source| source.name.with_extension("");
    let mut bearers = HashMap::<_, usize>::new();
    sources.iter().for_each(|source| *bearers.entry(short(source)).or_default() += 1);
    let is_whole =
        |source: &&Source| !is_named_as_module(&source.name) && (source.is_in_folder || bearers[&short(source)] > 1);
    let whole: HashSet<_> = sources.iter().filter(is_whole).map(|source| source.name.clone()).collect();
    for source in sources.iter_mut().filter(|source| !whole.contains(&source.name) && !whole.contains(&short(source))) {
        source.stem = short(source);
    }
}

/// A module that fails the check has its error in place of a language.
fn checked_languages(files: &[PathBuf], check: Check) -> Vec<Result<Option<Language>, Error>> {
    let mut languages = Vec::from_iter(files.iter().map(|path| language_of(path)));
    let all = files.iter().map(PathBuf::as_path).zip(&mut languages);
    let (paths, modules): (Vec<_>, Vec<_>) =
        all.filter(|(_, found)| matches!(found, Ok(Some(Language::SpirV)))).unzip();
    for (language, checked) in modules.into_iter().zip(check(&paths)) {
        *language = checked.map(|()| Some(Language::SpirV));
    }
    languages
}

/// `None` for what is no shader. A stage's extension does not make it GLSL: SPIRV-Cross names assembly `a.asm.comp`.
fn language_of(path: &Path) -> Result<Option<Language>, Error> {
    // macOS keeps the attributes of `a.spv` in `._a.spv`, where the file system has no place for them.
    let is_attributes = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    if is_attributes || names::is_named_as_steps(path) || names::is_named_as_inputs(path) || !path.is_file() {
        return Ok(None);
    }
    if crate::holds_several(path) {
        return Ok(Some(Language::Bundles));
    }
    if is_named_as_module(path) || starts_as_module(path)? {
        return Ok(Some(Language::SpirV));
    }
    Ok(glsl_stage(path).map(|_| Language::Glsl))
}

/// What became of the files of one folder.
#[derive(Default)]
struct Counts {
    taken: usize,
    not_shaders: usize,
    other_forms: usize,
    glsl: usize,
    left_out: usize,
    earlier_variants: usize,
}

impl Counts {
    fn in_words(&self) -> String {
        let always =
            [(self.taken, "file taken", "files taken"), (self.not_shaders, "is not a shader", "are not shaders")];
        let if_any = [
            (self.other_forms, "is another form of one taken", "are other forms of those taken"),
            (self.glsl, "is GLSL that is not compiled", "are GLSL that is not compiled"),
            (self.left_out, "is left out", "are left out"),
            (self.earlier_variants, "is an earlier variant", "are earlier variants"),
        ];
        let counts = always.into_iter().chain(if_any.into_iter().filter(|&(count, ..)| count > 0));
        let phrases = counts.map(|(count, one, many)| format!("{count} {}", if count == 1 { one } else { many }));
        Vec::from_iter(phrases).join(", ")
    }
}
