//! Donor modules, each read and verified only when it is first picked.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ir::Module;

use crate::Error;
use crate::bytes::without_byte_order_mark;

pub struct Donors(Vec<Donor>);

struct Donor {
    path: PathBuf,
    module: OnceLock<Result<Box<Module>, Error>>,
}

impl Donors {
    /// A donor that is missing is an error now, so that it does not depend on the seed.
    pub fn from_files(paths: impl IntoIterator<Item = PathBuf>) -> Result<Donors, Error> {
        let donor = |path: PathBuf| match path.metadata() {
            Ok(found) if found.is_dir() => Err(Error::new(&path, "the donor is a folder")),
            Ok(_) => Ok(Donor { path, module: OnceLock::new() }),
            Err(cause) => Err(Error::new(&path, format_args!("cannot read the donor: {cause}"))),
        };
        paths.into_iter().map(donor).collect::<Result<_, _>>().map(Donors)
    }

    /// Reads a list with one path on each line. Blank lines, and space around a path, do not count.
    pub fn from_list(list: &Path) -> Result<Donors, Error> {
        let bytes = crate::read(list)?;
        let text = str::from_utf8(without_byte_order_mark(&bytes)).ok().filter(|text| !text.contains('\0'));
        let text =
            text.ok_or_else(|| Error::new(list, "this is not a list of donors: UTF-8 text with a path on each line"))?;
        Donors::from_files(text.lines().map(str::trim).filter(|line| !line.is_empty()).map(PathBuf::from))
            .map_err(|error| Error::new(list, error))
    }

    /// The donors that were picked and passed over, and why.
    pub fn warnings(&self) -> impl Iterator<Item = Error> {
        let errors = self.0.iter().filter_map(|donor| donor.module.get()?.as_ref().err());
        errors.map(|error| Error::new(&error.path, format_args!("the donor is passed over: {}", error.cause)))
    }
}

impl transform::Donors for Donors {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn module(&self, index: usize) -> Option<&Module> {
        let Donor { path, module } = &self.0[index];
        module.get_or_init(|| crate::read_module(path, None).map(Box::new)).as_deref().ok()
    }
}
