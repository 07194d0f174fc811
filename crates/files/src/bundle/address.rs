//! `FILE#NAME`, the path of a member.

use std::path::{Path, PathBuf};

use ir::TargetEnv;

use super::Bundle;
use crate::fossilize::{Capture, Place};
use crate::names::{self, has_extension};
use crate::{Error, Shader, Source};

/// A script or a capture, and what is named in it.
pub(crate) struct Container {
    pub file: PathBuf,
    pub is_capture: bool,
    pub member: Option<String>,
}

/// Going by the name alone, unless a file has the whole of it.
pub(crate) fn container_of(path: &Path) -> Option<Container> {
    let whole = |file: &Path, member| {
        let is_capture = has_extension(file, names::CAPTURE);
        (is_capture || crate::amber::is_script(file)).then(|| Container { file: file.into(), is_capture, member })
    };
    whole(path, None).or_else(|| {
        let (file, member) = path.to_str()?.rsplit_once('#')?;
        whole(file.as_ref(), Some(member.to_owned())).filter(|_| !path.exists())
    })
}

/// All of a file's, or the one whose hash `member` starts with.
pub(super) fn pipelines_of(
    capture: &Capture,
    file: usize,
    path: &Path,
    member: Option<&str>,
) -> Result<Vec<Place>, Error> {
    let mut places = capture.contents(file)?;
    if let Some(hash) = member.and_then(|member| member.split('.').next()) {
        places.retain(|&place| u64::from_str_radix(hash, 16) == Ok(capture.hash(place)));
        if places.is_empty() {
            return Err(Error::new(path, format_args!("it has no pipeline {hash:?}")));
        }
    }
    Ok(places)
}

/// The member that the path names or, of a file that has just one, that.
pub(crate) fn load_member(path: &Path, env: Option<TargetEnv>, with_inputs: bool) -> Result<Shader, Error> {
    let (bundles, warnings) = Bundle::all_in(vec![Source::named(path, false)])?;
    let first = bundles.first().ok_or_else(|| Error::new(path, "it has no shader"))?;
    let (opened, file) = (first.open(env)?, &first.source.path);
    match &opened.members[..] {
        [member] if bundles.len() == 1 => {
            let mut shader =
                if with_inputs { opened.settings(member)?.swap_remove(0) } else { member.shader.clone()? };
            shader.warnings.extend(warnings);
            Ok(shader)
        }
        [] if bundles.len() == 1 => Err(Error::new(file, "it has no shader")),
        members => {
            let example = members.first().map_or_else(|| first.name_as(file), |member| first.name_of(file, member));
            let all = if bundles.len() == 1 { opened.names() } else { format!("in {} pipelines", bundles.len()) };
            Err(Error::new(file, format_args!("it has several shaders ({all}); name one, as in {example}")))
        }
    }
}
