//! Donor modules, each read and verified only when it is first picked.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ir::Module;
use shaders::BuiltIn;

use crate::module::parse_module;
use crate::{Bundle, Error};

pub struct Donors(Vec<Donor>);

struct Donor {
    path: PathBuf,
    origin: Origin,
    module: OnceLock<Result<Box<Module>, Error>>,
}

enum Origin {
    File,
    BuiltIn(&'static [u8]),
    /// It gives its largest shader.
    Bundle(Bundle),
}

impl Donors {
    pub fn built_in() -> Donors {
        let donor = |shader: &BuiltIn| Donor {
            path: shader.name.into(),
            origin: Origin::BuiltIn(shader.module),
            module: OnceLock::new(),
        };
        Donors(shaders::SHADERS.iter().map(donor).collect())
    }

    /// A donor that is missing is an error now, so that it does not depend on the seed.
    pub fn from_files(paths: impl IntoIterator<Item = PathBuf>) -> Result<Donors, Error> {
        let donor = |path: PathBuf| match path.metadata() {
            Ok(found) if found.is_dir() => Err(Error::new(&path, "the donor is a folder")),
            Ok(_) => Ok(Donor { path, origin: Origin::File, module: OnceLock::new() }),
            Err(cause) => Err(Error::new(&path, format_args!("cannot read the donor: {cause}"))),
        };
        paths.into_iter().map(donor).collect::<Result<_, _>>().map(Donors)
    }

    pub fn and_bundles(mut self, bundles: &[Bundle]) -> Donors {
        let donor = |bundle: &Bundle| Donor {
            path: bundle.source.path.clone(),
            origin: Origin::Bundle(bundle.clone()),
            module: OnceLock::new(),
        };
        self.0.extend(bundles.iter().map(donor));
        self
    }

    /// Reads a list with one path on each line. Blank lines, and space around a path, do not count.
    pub fn from_list(list: &Path) -> Result<Donors, Error> {
        let text = crate::read_text(list)?;
        if text.contains('\0') {
            return Err(Error::new(list, "this is not a list of donors: text with a path on each line"));
        }
        Donors::from_files(text.lines().map(str::trim).filter(|line| !line.is_empty()).map(PathBuf::from))
            .map_err(|error| Error::new(list, error))
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(|donor| !matches!(donor.origin, Origin::BuiltIn(_))).map(|donor| &*donor.path)
    }

    /// Fails if a donor that has been picked is not a valid module. The fuzzer passes such a donor over.
    pub fn check(&self) -> Result<(), Error> {
        // One bundle among those of a folder or a capture may well have no shader to give.
        let is_held_to_it = |donor: &&Donor| match &donor.origin {
            Origin::Bundle(bundle) => bundle.is_script() && !bundle.source.is_in_folder,
            _ => true,
        };
        let failure = self.0.iter().filter(is_held_to_it).find_map(|donor| donor.module.get()?.as_ref().err());
        failure.map_or(Ok(()), |error| Err(Error::new(&error.path, format_args!("bad donor: {}", error.cause))))
    }
}

impl transform::Donors for Donors {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn module(&self, index: usize) -> Option<&Module> {
        let Donor { path, origin, module } = &self.0[index];
        let read = || match origin {
            Origin::BuiltIn(bytes) => {
                parse_module(bytes, None, Default::default()).map_err(|cause| Error::new(path, cause))
            }
            Origin::File => crate::read_module(path, None),
            Origin::Bundle(bundle) => {
                let modules = bundle.open(None)?.members.into_iter().filter_map(|member| member.shader.ok());
                let largest = modules.map(|shader| shader.context.module).max_by_key(Module::age);
                largest.ok_or_else(|| Error::new(path, "it has no shader"))
            }
        };
        module.get_or_init(|| read().map(Box::new)).as_deref().ok()
    }
}
