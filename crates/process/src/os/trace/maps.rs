//! What a process has at which address.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use libc::pid_t;

const DELETED: &[u8] = b" (deleted)";
/// Memory that is listed as a file, though it is none.
const NO_FILES: [&[u8]; 3] = [b"/memfd:", b"/dev/zero", b"/SYSV"];

pub(super) struct Mapping {
    pub range: Range<u64>,
    pub is_executable: bool,
    /// Of its start, in the file.
    pub offset: u64,
    pub path: Option<PathBuf>,
}

/// In the order of their addresses.
pub(super) struct Maps(Vec<Mapping>);

impl Maps {
    pub fn of(thread: pid_t) -> Option<Maps> {
        let text = fs::read(format!("/proc/{thread}/maps")).ok()?;
        Some(Maps(text.split(|&byte| byte == b'\n').filter_map(Mapping::parse).collect()))
    }

    pub fn at(&self, address: u64) -> Option<&Mapping> {
        let next = self.0.partition_point(|mapping| mapping.range.end <= address);
        self.0.get(next).filter(|mapping| mapping.range.contains(&address))
    }

    pub fn is_code(&self, address: u64) -> bool {
        self.at(address).is_some_and(|mapping| mapping.is_executable)
    }
}

impl Mapping {
    /// A line reads `start-end permissions offset device inode path`.
    fn parse(line: &[u8]) -> Option<Mapping> {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let mut field = || str::from_utf8(fields.next()?).ok();
        let number = |text| u64::from_str_radix(text, 16).ok();
        let ((start, end), permissions, offset) = (field()?.split_once('-')?, field()?, field()?);
        let is_file = |path: &&[u8]| path.starts_with(b"/") && !NO_FILES.iter().any(|name| path.starts_with(name));
        let path = fields.nth(2).map(<[u8]>::trim_ascii_start).filter(is_file);
        Some(Mapping {
            range: number(start)?..number(end)?,
            is_executable: permissions.contains('x'),
            offset: number(offset)?,
            path: path.map(|path| OsStr::from_bytes(path).into()),
        })
    }

    pub fn offset_of(&self, address: u64) -> u64 {
        self.offset.wrapping_add(address - self.range.start)
    }

    pub fn file_name(&self) -> Option<String> {
        let name = self.path.as_ref()?.file_name()?.as_bytes();
        Some(String::from_utf8_lossy(name.strip_suffix(DELETED).unwrap_or(name)).into_owned())
    }

    pub fn open(&self, thread: pid_t) -> Option<File> {
        let path = self.path.as_ref()?;
        // The first is there even if the program has been replaced, and the second if it runs in a container.
        let program = PathBuf::from(format!("/proc/{thread}/exe"));
        let program = fs::read_link(&program).is_ok_and(|target| target == *path).then_some(program);
        let inside = PathBuf::from(format!("/proc/{thread}/root")).join(path.strip_prefix("/").ok()?);
        // Merely opening a device may do something.
        program.iter().chain([&inside, path]).filter(|path| path.is_file()).find_map(|path| File::open(path).ok())
    }
}
