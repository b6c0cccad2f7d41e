//! Places in the source, through the functions that have been inlined there.

use std::iter::successors;
use std::path::Path;

use llvm_sys::debuginfo::*;
use llvm_sys::prelude::LLVMMetadataRef;

use crate::Item;
use crate::ffi::{queries, text};

/// Parts of the paths of the languages' own libraries.
const STANDARD_FOLDERS: [&str; 4] = ["/include/c++/", "/rustc/", "/rustlib/", "/rust/deps/"];
/// Parts of the paths at which package managers keep other people's code.
const PACKAGE_FOLDERS: [&str; 4] = [
    "/usr/include/",
    "/usr/local/include/",
    "/registry/src/",
    "/git/checkouts/",
];

/// A line and a column, and the call that has brought them into the function, if they are inlined.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Location(LLVMMetadataRef);

impl Location {
    fn new(raw: LLVMMetadataRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    /// It, and then each call around it.
    pub fn outwards(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |inner| inner.caller())
    }

    /// A path that leads to the file from where the compiler was started.
    ///
    /// Compilers cut an absolute path in two, at the end of what it has in common with the working folder.
    pub fn file(self) -> String {
        let name = self.file_name();
        let folder = self.folder();
        let is_working_folder =
            || std::env::current_dir().is_ok_and(|working| working == Path::new(&folder));
        if name.starts_with('/')
            || !folder.starts_with('/')
            || folder == self.units_folder()
            || is_working_folder()
        {
            name
        } else {
            Path::new(&folder).join(name).to_string_lossy().into_owned()
        }
    }

    /// Whether it lies in the standard library of its language.
    pub fn is_standard(self) -> bool {
        self.file_name().starts_with("library/") || self.lies_in(&STANDARD_FOLDERS)
    }

    /// Whether it lies in that, or in an installed package.
    pub fn is_in_library(self) -> bool {
        self.is_standard() || self.lies_in(&PACKAGE_FOLDERS)
    }

    fn lies_in(self, folders: &[&str]) -> bool {
        let path = Path::new(&self.folder()).join(self.file_name());
        let path = path.to_string_lossy();
        folders.iter().any(|folder| path.contains(folder))
    }
}

queries!(Location {
    /// It is 0 if unknown.
    pub fn line(self) -> u32 { LLVMDILocationGetLine(self.0) }
    /// It is 0 if unknown.
    pub fn column(self) -> u32 { LLVMDILocationGetColumn(self.0) }
    /// The call that has been inlined here.
    pub fn caller(self) -> Option<Location> { Location::new(LLVMDILocationGetInlinedAt(self.0)) }

    /// Whether both are in the same file, and in the same inlined copy of a function.
    pub fn is_beside(self, other: Location) -> bool {
        let file = |location: Location| LLVMDIScopeGetFile(LLVMDILocationGetScope(location.0));
        self.caller() == other.caller() && file(self) == file(other)
    }

    /// The name of the function in which it is written, unless the symbol of `holder` says that.
    pub fn written_in(self, holder: Item) -> Option<String> {
        let mut length = 0;
        let start = crate::shim::gridlift_shim_written_in(self, holder, &raw mut length);
        Some(text(start, length)).filter(|name| !name.is_empty())
    }

    fn file_name(self) -> String {
        let file = LLVMDIScopeGetFile(LLVMDILocationGetScope(self.0));
        let mut length = 0;
        let start = if file.is_null() { std::ptr::null() } else { LLVMDIFileGetFilename(file, &raw mut length) };
        text(start, length as usize)
    }

    fn folder(self) -> String {
        let file = LLVMDIScopeGetFile(LLVMDILocationGetScope(self.0));
        let mut length = 0;
        let start = if file.is_null() { std::ptr::null() } else { LLVMDIFileGetDirectory(file, &raw mut length) };
        text(start, length as usize)
    }

    /// The folder that its file's compile was started in.
    fn units_folder(self) -> String {
        let mut length = 0;
        let start = crate::shim::gridlift_shim_units_folder(self, &raw mut length);
        text(start, length)
    }
});

queries!(Item {
    /// Where an instruction is written, even if that is in a library.
    pub fn own_location(self) -> Option<Location> {
        self.block().and_then(|_| Location::new(LLVMInstructionGetDebugLoc(self.0)))
    }
});

impl Item {
    /// An instruction's line in the user's source, or 0.
    pub fn line(self) -> u32 {
        self.location()
            .filter(|location| !location.is_standard())
            .map_or(0, Location::line)
    }

    /// Code from a library stands at the place where the user calls it.
    pub fn location(self) -> Option<Location> {
        let own = self.own_location()?;
        let first = |is_skipped: fn(Location) -> bool| {
            own.outwards().find(|&location| !is_skipped(location))
        };
        first(Location::is_in_library)
            .or_else(|| first(Location::is_standard))
            .or(Some(own))
    }
}
