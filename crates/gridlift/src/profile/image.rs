//! The executables and libraries that samples lie in.

use std::collections::HashMap;
use std::fs::{self, File};
use std::ops::{Index, Range};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use addr2line::gimli::{self, EndianSlice, NativeEndian};
use framehop::{ExplicitModuleSectionInfo, Module};
use gridlift_options::{VERDICT_SECTION, Verdict};
use memmap2::Mmap;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, SegmentFlags, SymbolKind};

/// What `/proc` calls the code that the kernel maps into each process, which holds the clocks.
const KERNELS_CODE: &str = "[vdso]";

/// The lines of an image's code.
pub type Lines = addr2line::Context<EndianSlice<'static, NativeEndian>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ImageId(usize);

/// A place in an image's code, as its own tables count.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    pub image: ImageId,
    pub address: u64,
}

/// One ELF file. It stays mapped until the profiler ends, so the command may delete or rebuild it.
pub struct Image {
    pub path: PathBuf,
    pub modified: Option<SystemTime>,
    file: object::File<'static>,
}

/// A function in an image.
#[derive(Clone)]
pub struct Symbol {
    pub name: &'static str,
    pub addresses: Range<u64>,
}

/// All images that any process has had.
#[derive(Default)]
pub struct Images {
    all: Vec<Image>,
    by_file: HashMap<(PathBuf, Option<SystemTime>), ImageId>,
}

impl Images {
    /// The image that a thread has mapped from this path. `None` if that is no ELF file, or is gone.
    pub fn load(&mut self, path: &str, addresses: &Range<u64>, thread: i32) -> Option<ImageId> {
        let key = (PathBuf::from(path), modified(Path::new(path)));
        if let Some(&id) = self.by_file.get(&key) {
            return Some(id);
        }
        let image = if path == KERNELS_CODE {
            let mut bytes = vec![0; (addresses.end - addresses.start) as usize];
            let memory = File::open(format!("/proc/{thread}/mem")).ok()?;
            memory.read_exact_at(&mut bytes, addresses.start).ok()?;
            Image::parse(Path::new(path), bytes.leak())?
        } else {
            Image::open(Some(Path::new(path)).filter(|path| path.is_file())?)?
        };
        let id = ImageId(self.all.len());
        self.all.push(image);
        self.by_file.insert(key, id);
        Some(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Image> {
        self.all.iter()
    }
}

impl Index<ImageId> for Images {
    type Output = Image;

    fn index(&self, id: ImageId) -> &Image {
        &self.all[id.0]
    }
}

/// When a file last changed.
pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

impl Image {
    pub fn open(path: &Path) -> Option<Self> {
        // SAFETY: linkers and installers replace a file, and do not change the one that is mapped.
        let mapping = unsafe { Mmap::map(&File::open(path).ok()?) }.ok()?;
        Self::parse(path, Box::leak(Box::new(mapping)))
    }

    fn parse(path: &Path, bytes: &'static [u8]) -> Option<Self> {
        Some(Self {
            path: path.to_owned(),
            modified: modified(path),
            file: object::File::parse(bytes).ok()?,
        })
    }

    /// The name of its file.
    pub fn name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// What has been added to its addresses, if its code from this offset in the file on is mapped there.
    pub fn bias(&self, addresses: &Range<u64>, offset: u64) -> Option<u64> {
        let end = offset + (addresses.end - addresses.start);
        let segment = self.file.segments().find(|segment| {
            let (start, length) = segment.file_range();
            let is_code = matches!(segment.flags(), SegmentFlags::Elf { p_flags } if p_flags & object::elf::PF_X != 0);
            is_code && start < end && offset < start + length
        })?;
        let own_start = (segment.address() + offset).wrapping_sub(segment.file_range().0);
        Some(addresses.start.wrapping_sub(own_start))
    }

    pub fn unwind_tables(&self, addresses: Range<u64>, bias: u64) -> Module<&'static [u8]> {
        let extent = |name| {
            let section = self.file.section_by_name(name)?;
            Some(section.address()..section.address() + section.size())
        };
        let sections = ExplicitModuleSectionInfo {
            text_svma: extent(".text"),
            got_svma: extent(".got"),
            eh_frame_svma: extent(".eh_frame"),
            eh_frame: self.section(".eh_frame"),
            eh_frame_hdr_svma: extent(".eh_frame_hdr"),
            eh_frame_hdr: self.section(".eh_frame_hdr"),
            ..ExplicitModuleSectionInfo::default()
        };
        Module::new(self.name(), addresses, bias, sections)
    }

    pub fn has_lifted_loops(&self) -> bool {
        self.section(VERDICT_SECTION).is_some()
    }

    /// Those of its files that have a lifted loop.
    pub fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        Verdict::all_in(self.section(VERDICT_SECTION).unwrap_or_default())
    }

    /// Whether it has lifted loops, and was linked by a driver that has not added the runtime.
    pub fn lacks_runtime(&self) -> bool {
        crate::report::lacks_runtime(&self.file)
    }

    /// Its functions, in the order of their addresses.
    pub fn symbols(&self) -> Vec<Symbol> {
        let all = self.file.symbols().chain(self.file.dynamic_symbols());
        let mut symbols: Vec<Symbol> = all
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0)
            .filter_map(|symbol| {
                Some(Symbol {
                    name: symbol.name().ok()?,
                    addresses: symbol.address()..symbol.address() + symbol.size(),
                })
            })
            .collect();
        // Of several names for one function, such as `__libc_malloc` and `malloc`, the shortest is the known one.
        symbols.sort_by_key(|symbol| (symbol.addresses.start, symbol.name.len()));
        symbols.dedup_by_key(|symbol| symbol.addresses.start);
        symbols
    }

    /// The machine code at some addresses.
    pub fn code(&self, addresses: &Range<u64>) -> Option<&'static [u8]> {
        let length = addresses.end - addresses.start;
        self.file
            .segments()
            .find_map(|segment| segment.data_range(addresses.start, length).ok()?)
    }

    /// `None` if its tables are damaged or compressed.
    pub fn lines(&self) -> Option<Lines> {
        let section = |id: gimli::SectionId| {
            let bytes = self.section(id.name()).unwrap_or_default();
            Ok::<_, gimli::Error>(EndianSlice::new(bytes, NativeEndian))
        };
        Lines::from_dwarf(gimli::Dwarf::load(section).ok()?).ok()
    }

    fn section(&self, name: &str) -> Option<&'static [u8]> {
        self.file.section_by_name(name)?.data().ok()
    }
}
