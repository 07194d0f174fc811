//! The parts of a program or library that a stack needs. Addresses are those of the file, not of a process.

use std::cmp::Reverse;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use framehop::{ExplicitModuleSectionInfo, MayAllocateDuringUnwind, Module, Unwinder as _, UnwinderNative};
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as Le, ReadCache};

pub(super) type Unwinder = UnwinderNative<Vec<u8>, MayAllocateDuringUnwind>;
type Sections<'a> = SectionTable<'a, FileHeader64<Le>, &'a ReadCache<&'a File>>;

/// A table that claims to be larger is taken to be damaged.
const MOST_TABLE_BYTES: u64 = 256 << 20;
const MOST_NAME_BYTES: usize = 16 * 1024;
/// How many symbols before an address may cover it, as aliases or by holding one another.
const MOST_OVERLAPS: usize = 64;

pub(super) struct Elf {
    segments: Vec<Part>,
    pub unwinder: Unwinder,
    unwinder_bytes: usize,
    /// In the order of their addresses.
    functions: Vec<Function>,
    /// Where the names are in the file. They are most of a symbol table, and few are ever needed.
    names: u64,
}

/// A segment or a section.
#[derive(Clone, Copy)]
struct Part {
    offset: u64,
    address: u64,
    size: u64,
}

struct Function {
    address: u64,
    size: u32,
    name: u32,
}

impl Elf {
    /// Only the program headers must be sound, as for running it.
    pub fn read(file: &File) -> Option<Elf> {
        let data = &ReadCache::new(file);
        let header = FileHeader64::<Le>::parse(data).ok()?;
        let program_headers = header.program_headers(Le, data).ok()?;
        let segments_of = |kind| {
            let headers = program_headers.iter().filter(move |header| header.p_type(Le) == kind);
            headers.map(|it| Part { offset: it.p_offset(Le), address: it.p_vaddr(Le), size: it.p_filesz(Le) })
        };
        let segments: Vec<_> = segments_of(elf::PT_LOAD).collect();
        let sections = header.sections(Le, data).unwrap_or_default();

        let index = segments_of(elf::PT_GNU_EH_FRAME).next().and_then(|part| part.read(file));
        let frames = sections
            .section_by_name(Le, b".eh_frame")
            .map(|(_, it)| Part { offset: it.sh_offset(Le), address: it.sh_addr(Le), size: it.sh_size(Le) })
            .or_else(|| indexed_frames(index.as_ref()?, &segments))
            .and_then(|part| part.read(file));
        let unwinder_bytes = index.iter().chain(&frames).map(|(_, bytes)| bytes.len()).sum();
        let unwinder = unwinder(segments.first()?.address, index, frames);

        let tables = [elf::SHT_SYMTAB, elf::SHT_DYNSYM];
        let (functions, names) =
            tables.into_iter().find_map(|kind| functions(&sections, data, kind)).unwrap_or_default();
        Some(Elf { segments, unwinder, unwinder_bytes, functions, names })
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        self.unwinder_bytes + size_of_val(&self.functions[..])
    }

    pub fn address_of(&self, offset: u64) -> Option<u64> {
        let within = |part: &Part| offset.checked_sub(part.offset).filter(|&into| into < part.size);
        self.segments.iter().find_map(|part| part.address.checked_add(within(part)?))
    }

    /// The symbol that covers an address. Of aliases it is the plainest, such as `raise` and not `gsignal`.
    pub fn symbol_at(&self, address: u64, file: &File) -> Option<String> {
        let before = &self.functions[..self.functions.partition_point(|function| function.address <= address)];
        let covering = before.iter().rev().take(MOST_OVERLAPS).filter(|it| address - it.address < u64::from(it.size));
        let named = covering.filter_map(|function| Some((function.address, self.name(function, file)?)));
        named.map(|(start, name)| (Reverse(start), name.len(), name)).min().map(|(.., name)| name)
    }

    fn name(&self, function: &Function, file: &File) -> Option<String> {
        let mut bytes = [0; MOST_NAME_BYTES];
        let count = file.read_at(&mut bytes, self.names.checked_add(function.name.into())?).ok()?;
        let name = bytes[..count].split(|&byte| byte == 0).next().filter(|name| !name.is_empty())?;
        Some(String::from_utf8_lossy(name).into_owned())
    }
}

/// The addresses of a part, and its bytes.
type Table = (Range<u64>, Vec<u8>);

impl Part {
    fn read(self, file: &File) -> Option<Table> {
        let is_sound =
            self.size <= MOST_TABLE_BYTES && self.offset.checked_add(self.size)? <= file.metadata().ok()?.len();
        let mut bytes = is_sound.then(|| vec![0; self.size as usize])?;
        file.read_exact_at(&mut bytes, self.offset).ok()?;
        Some((self.address..self.address.checked_add(self.size)?, bytes))
    }
}

/// For a file without sections: `.eh_frame_hdr` says where `.eh_frame` starts, and its segment ends no sooner.
fn indexed_frames((addresses, index): &Table, segments: &[Part]) -> Option<Part> {
    // The version, and the encoding that every linker uses: 32 signed bits, relative to themselves.
    let &[1, 0x1b, _, _, a, b, c, d, ..] = &index[..] else { return None };
    let address = addresses.start.checked_add_signed(4 + i64::from(i32::from_le_bytes([a, b, c, d])))?;
    segments.iter().find_map(|segment| {
        let into = address.checked_sub(segment.address)?;
        Some(Part { offset: segment.offset.checked_add(into)?, address, size: segment.size.checked_sub(into)? })
    })
}

fn unwinder(base: u64, index: Option<Table>, frames: Option<Table>) -> Unwinder {
    let ((eh_frame_hdr_svma, eh_frame_hdr), (eh_frame_svma, eh_frame)) = (index.unzip(), frames.unzip());
    let tables = ExplicitModuleSectionInfo {
        base_svma: base,
        eh_frame_hdr_svma,
        eh_frame_hdr,
        eh_frame_svma,
        eh_frame,
        ..Default::default()
    };
    let mut unwinder = Unwinder::new();
    unwinder.add_module(Module::new(String::new(), base..u64::MAX, base, tables));
    unwinder
}

/// Those of one symbol table, and where their names are.
fn functions<'a>(
    sections: &Sections<'a>,
    data: &'a ReadCache<&'a File>,
    kind: elf::SectionType,
) -> Option<(Vec<Function>, u64)> {
    let table = sections.iter().find(|it| it.sh_type(Le) == kind && it.sh_size(Le) <= MOST_TABLE_BYTES)?;
    let names = sections.section(table.link(Le)).ok()?.sh_offset(Le);
    let symbols: &[elf::Sym64<Le>] = table.data_as_array(Le, data).ok()?;
    let mut functions: Vec<_> = symbols
        .iter()
        .filter(|symbol| symbol.st_type() == elf::STT_FUNC && !symbol.is_undefined(Le))
        .filter_map(|it| {
            Some(Function { address: it.st_value(Le), size: it.st_size(Le).try_into().ok()?, name: it.st_name(Le) })
        })
        .collect();
    functions.sort_by_key(|function| function.address);
    functions.shrink_to_fit();
    (!functions.is_empty()).then_some((functions, names))
}
