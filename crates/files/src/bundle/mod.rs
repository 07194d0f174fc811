//! Shaders that come together: those of an Amber script, of a capture's pipeline, or of files beside each other.
//!
//! Each is a *member*, and goes by `FILE#NAME` wherever a module's path does. Steps edit one member at a time, and the
//! others are part of its inputs.

mod address;
mod open;
mod settings;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ir::TargetEnv;

use crate::fossilize::{Capture, Place};
use crate::{Error, Source};
pub(crate) use address::{Container, container_of, load_member};
pub use open::{Member, Opened};

/// It is cheap to hold: nothing is compiled or unpacked until it is opened.
#[derive(Clone)]
pub struct Bundle {
    /// Its file or, of several, the first.
    pub source: Arc<Source>,
    content: Content,
    /// The one member that was asked for.
    only: Option<Arc<str>>,
}

#[derive(Clone)]
enum Content {
    Script,
    Pipeline(Arc<Capture>, Place),
    Files(Arc<[Source]>),
}

impl Bundle {
    /// The bundles of some scripts and captures, with what the user should know. A capture that gives nothing is an
    /// error if it was named and no other capture gives anything either.
    pub(crate) fn all_in(sources: Vec<Source>) -> Result<(Vec<Bundle>, Vec<Error>), Error> {
        let (mut bundles, mut warnings, mut capture, mut archives) = (vec![], vec![], Capture::default(), vec![]);
        for source in sources {
            let Some(Container { file, is_capture, member }) = container_of(&source.path) else { continue };
            let only = member.map(Arc::from);
            let name = if only.is_some() { file.file_name().unwrap_or_default().into() } else { source.name.clone() };
            let stem = if only.is_some() { PathBuf::from(&name).with_extension("") } else { source.stem.clone() };
            let source = Arc::new(Source { path: file, name, stem, ..source });
            match is_capture.then(|| capture.add(&source.path)) {
                None => bundles.push(Bundle { source, content: Content::Script, only }),
                Some(Ok((number, warning))) => {
                    warnings.extend(warning);
                    archives.push((number, source, only));
                }
                Some(Err(error)) if source.is_in_folder => warnings.push(error.leaving_out(&source.path)),
                Some(Err(error)) => return Err(error),
            }
        }
        let (capture, scripts, mut failure) = (Arc::new(capture), bundles.len(), None);
        for (number, source, only) in archives {
            match address::pipelines_of(&capture, number, &source.path, only.as_deref()) {
                Ok(places) => bundles.extend(places.into_iter().map(|place| Bundle {
                    source: source.clone(),
                    content: Content::Pipeline(capture.clone(), place),
                    only: only.clone().filter(|name| name.contains('.')),
                })),
                Err(error) if only.is_some() => return Err(error),
                Err(error) => {
                    warnings.push(error.leaving_out(&source.path));
                    failure = failure.or((!source.is_in_folder).then_some(error));
                }
            }
        }
        failure.filter(|_| bundles.len() == scripts).map_or(Ok((bundles, warnings)), Err)
    }

    /// Files that may make a pipeline, in its order.
    pub(crate) fn of_files(files: Vec<Source>) -> Bundle {
        Bundle { source: files[0].clone().into(), content: Content::Files(files.into()), only: None }
    }

    pub fn is_script(&self) -> bool {
        matches!(self.content, Content::Script)
    }

    pub fn is_captured(&self) -> bool {
        matches!(self.content, Content::Pipeline(..))
    }

    /// What findings call it, if its file goes by `file`.
    pub fn name_as(&self, file: &Path) -> String {
        match &self.content {
            Content::Script => file.display().to_string(),
            Content::Pipeline(capture, place) => format!("{}#{:016x}", file.display(), capture.hash(*place)),
            Content::Files(all) => {
                let others = all[1..].iter().filter_map(|other| other.name.file_name());
                others.fold(file.display().to_string(), |name, other| format!("{name}+{}", other.display()))
            }
        }
    }

    /// What findings call a member.
    pub fn name_of(&self, file: &Path, member: &Member) -> String {
        let whole = if self.is_captured() { file.display().to_string() } else { self.name_as(file) };
        format!("{whole}#{}", member.name)
    }

    /// `STEM.MEMBER.SEED.spv`.
    pub fn variant_name(&self, member: &Member, seed: u64) -> PathBuf {
        let escaped = |letter: char| match letter.is_alphanumeric() || "_-.".contains(letter) {
            true => letter.to_string(),
            false => format!("%{:02x}", u32::from(letter)),
        };
        let mut stem = self.source.stem.clone().into_os_string();
        stem.push(format!(".{}", String::from_iter(member.name.chars().map(escaped))));
        Source { stem: stem.into(), ..Source::clone(&self.source) }.variant_name(seed)
    }

    /// It may have no members, as a pipeline that is only a library of fixed state has none.
    pub fn open(&self, env: Option<TargetEnv>) -> Result<Opened, Error> {
        let mut opened = match &self.content {
            Content::Script => open::script(&self.source.path, env)?,
            Content::Pipeline(capture, place) => open::pipeline(capture, *place, &self.source.path, env)?,
            Content::Files(all) => open::files(all, env),
        };
        if let Some(only) = &self.only {
            let names = opened.names();
            opened.members.retain(|member| member.name == **only);
            if opened.members.is_empty() {
                return Err(Error::new(&self.source.path, format_args!("it has no shader {only:?}, only {names}")));
            }
        }
        Ok(opened)
    }
}
