//! No command destroys what it was given. Each one lists here what it was given and what it will write, before it
//! starts.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use same_file::Handle;
use transform::wire;

use crate::module::starts_as_module;
use crate::names::{facts_beside, inputs_beside};
use crate::output::Planned;
use crate::place::resolve;
use crate::shell_line::words_within;
use crate::{Donors, Error, Output, STANDARD_STREAM, is_stream, parse_inputs, parse_sequence, validator};

/// Whether the system's usual file system takes `a.spv` and `A.spv` for one name.
const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// The files that a command was given. A path that leads to no regular file is of no account.
#[derive(Default)]
#[must_use]
pub struct Given(Vec<GivenFile>);

struct GivenFile {
    path: PathBuf,
    /// For messages, such as `the sequence`.
    role: &'static str,
    /// A word of a command may name what the command writes elsewhere, and here what an earlier run left.
    is_guessed: bool,
}

impl Given {
    pub fn files(mut self, role: &'static str, paths: impl IntoIterator<Item: AsRef<Path>>) -> Given {
        self.0.extend(paths.into_iter().map(|path| GivenFile { path: path.as_ref().into(), role, is_guessed: false }));
        self
    }

    pub fn and(mut self, other: Given) -> Given {
        self.0.extend(other.0);
        self
    }

    /// With its facts and its inputs, which are its own even where this command does not read them.
    pub fn shader(self, path: &Path) -> Given {
        match crate::bundle::container_of(path) {
            Some(whole) => self.files(if whole.is_capture { "the capture" } else { "the script" }, [whole.file]),
            None => self.files("the shader", [path]).side_files(path),
        }
    }

    fn side_files(self, module: &Path) -> Given {
        self.files("the facts", [facts_beside(module)]).files("the inputs", [inputs_beside(module)])
    }

    pub fn sequence(self, path: &Path) -> Given {
        self.files("the sequence", [path])
    }

    pub fn donors(self, donors: &Donors) -> Given {
        self.files("the donor", donors.files())
    }

    /// The one that is `named`, else the one on `PATH`.
    pub fn validator(self, named: Option<&Path>) -> Given {
        self.files("the validator", which::which(named.unwrap_or(validator::ON_PATH.as_ref())))
    }

    /// Every program and file that the words name: alone, as a flag's value, or within a line for a shell. A module
    /// comes with its facts and inputs.
    pub fn command(mut self, role: &'static str, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Given {
        let mut paths = BTreeSet::<PathBuf>::new();
        for word in words {
            paths.insert(word.as_ref().into());
            for part in words_within(&word.as_ref().to_string_lossy()) {
                paths.extend(part.split_once('=').map(|(_, value)| value.into()));
                paths.insert(part.into());
            }
        }
        // To another program, a dash is its own standard input.
        for path in paths.into_iter().filter(|path| path != STANDARD_STREAM) {
            let program = which::which(&path);
            if path.is_file() && starts_as_module(&path).unwrap_or(false) {
                self = self.side_files(&path);
            }
            self.0.push(GivenFile { path, role, is_guessed: true });
            self = self.files(role, program);
        }
        self
    }

    /// Fails if an output would destroy a given file, or another output.
    ///
    /// Gives back the outputs that are left to write. A given file that already says what would be written to it is
    /// not among them, so it stays as its owner saved it.
    pub fn protect_from<'a>(&self, outputs: impl IntoIterator<Item = Output<'a>>) -> Result<Vec<Output<'a>>, Error> {
        let outputs = Vec::from_iter(outputs);
        let place_of = |Output { path, .. }: &Output| if is_stream(path) { path.clone() } else { resolve(path) };
        let places = Vec::from_iter(outputs.iter().map(place_of));
        refuse_shared_places(&outputs, &places)?;
        let by_stamp = LazyCell::new(|| self.by_stamp());
        let mut left = Vec::new();
        for (output, place) in outputs.into_iter().zip(places) {
            let at_stake = match output.content {
                Planned::Folder if place.is_dir() => self.0.iter().find(|given| given.lies_in(&place)),
                _ => Stamp::of(&place, Handle::stdout)
                    .and_then(|stamp| by_stamp.get(&stamp)?.iter().copied().find(|given| given.is(&place))),
            };
            match at_stake {
                None => left.push(output),
                Some(_) if changes_nothing(&output, &place) => {}
                Some(given) => return Err(given.loss_to(&output)),
            }
        }
        Ok(left)
    }

    fn by_stamp(&self) -> HashMap<Stamp, Vec<&GivenFile>> {
        let mut by_stamp = HashMap::<_, Vec<_>>::new();
        for given in &self.0 {
            if let Some(stamp) = Stamp::of(&given.path, Handle::stdin) {
                by_stamp.entry(stamp).or_default().push(given);
            }
        }
        by_stamp
    }
}

impl GivenFile {
    fn is(&self, output: &Path) -> bool {
        matches!((open(&self.path, Handle::stdin), open(output, Handle::stdout)), (Ok(a), Ok(b)) if a == b)
    }

    fn lies_in(&self, folder: &Path) -> bool {
        self.path.is_file() && resolve(&self.path).starts_with(folder)
    }

    fn loss_to(&self, Output { path, what, .. }: &Output) -> Error {
        let name = if *self.path == *STANDARD_STREAM { Path::new("on standard input") } else { &self.path };
        let (role, name) = (self.role, name.display());
        let or_else = if self.is_guessed { ", or remove the file if it is only an earlier result" } else { "" };
        Error::new(path, format_args!("writing {what} there would destroy {role} {name}; name another output{or_else}"))
    }
}

/// What all the names of one regular file share. Only files with the same stamp are opened to be compared: there may
/// be more than a process can hold open, and opening a pipe would wait for its other end.
#[derive(PartialEq, Eq, Hash)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
}

/// The standard stream that a dash stands for.
type Dash = fn() -> io::Result<Handle>;

impl Stamp {
    fn of(path: &Path, dash: Dash) -> Option<Stamp> {
        let found = if path == STANDARD_STREAM { dash().ok()?.as_file().metadata() } else { path.metadata() }.ok()?;
        found.is_file().then(|| Stamp { size: found.len(), modified: found.modified().ok() })
    }
}

fn open(path: &Path, dash: Dash) -> io::Result<Handle> {
    if path == STANDARD_STREAM { dash() } else { Handle::from_path(path) }
}

/// The same steps or inputs are no change, in whatever form and layout they were saved.
fn changes_nothing(output: &Output, place: &Path) -> bool {
    let Planned::Bytes(new) = &output.content else { return false };
    // A stream is added to, not replaced.
    let Some(Ok(old)) = (!is_stream(place)).then(|| crate::read(place)) else { return false };
    let steps = |bytes: &[u8]| parse_sequence(bytes).map(|steps| wire::encode_list(&steps));
    old == **new
        || matches!((steps(&old), steps(new)), (Ok(old), Ok(new)) if old == new)
        || matches!((parse_inputs(&old), parse_inputs(new)), (Ok(old), Ok(new)) if old == new)
}

/// Hard links do not count here, because each output takes its place by rename.
fn refuse_shared_places(outputs: &[Output], places: &[PathBuf]) -> Result<(), Error> {
    let mut taken = HashMap::new();
    for (output, place) in outputs.iter().zip(places).filter(|(_, place)| !is_stream(place)) {
        let key = if IGNORES_CASE { place.to_string_lossy().to_lowercase().into() } else { place.clone() };
        if let Some(Output { what: first, .. }) = taken.insert(key, output) {
            return Err(Error::new(&output.path, format_args!("both {first} and {} would go there", output.what)));
        }
    }
    Ok(())
}
