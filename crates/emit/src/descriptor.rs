//! The tables that describe a region to the runtime, laid out as `gridlift_abi` has them.

use gridlift_abi::{ImageKind, Parameter, Region};
use gridlift_ir::{Kind, Memory, Program, Role, Routine, Symbols, walk};

use crate::module::{Module, global, quoted};

/// The group offsets that come before a kernel's listed parameters.
const UNLISTED_PARAMETERS: usize = 3;

/// A region, as the runtime sees it.
pub struct Descriptor<'a> {
    /// The names of its parts.
    pub symbols: &'a Symbols,
    /// The symbol that holds it.
    pub function: &'a str,
    /// The source file of its first loop.
    pub file: &'a str,
    /// The line of its first loop.
    pub line: u32,
    /// A union of the constants of [`gridlift_abi::Region`].
    pub flags: u32,
    /// The host's routines.
    pub host: &'a Program,
    /// The kernels.
    pub device: &'a Program,
    /// The kernels, compiled.
    pub images: &'a [Image],
    /// Text that the object keeps for tools.
    pub notes: &'a str,
    /// The section for that.
    pub notes_section: &'a str,
}

/// Device code.
pub struct Image {
    /// Its format.
    pub kind: ImageKind,
    /// The chip that it is for.
    pub chip: String,
    /// The code.
    pub bytes: Vec<u8>,
}

/// The address and the length of an array of structures.
fn table(module: &mut Module, fields: &str, entries: &[String]) -> String {
    let typed: Vec<_> = entries
        .iter()
        .map(|entry| format!("{{ {fields} }} {{ {entry} }}"))
        .collect();
    let address = module.data(
        format!(
            "[{} x {{ {fields} }}] [{}]",
            entries.len(),
            typed.join(", ")
        ),
        8,
    );
    format!("ptr {address}, i64 {}", entries.len())
}

fn kernel_entry(module: &mut Module, kernel: &Routine) -> Option<String> {
    let Role::Kernel {
        group_size, arrays, ..
    } = &kernel.role
    else {
        return None;
    };
    let mut shared = 0;
    walk(&kernel.body, &mut |stmt| {
        if let Kind::Reserve {
            bytes,
            memory: Memory::Shared,
            ..
        } = stmt.kind
        {
            shared += (bytes + 15) / 16 * 16;
        }
    });
    let words = vec![Parameter::Word as u8; kernel.parameters.len() - UNLISTED_PARAMETERS];
    let kinds = [words, vec![Parameter::Array as u8; arrays.len()]].concat();
    let name = module.string(kernel.name.as_bytes(), 1);
    let list = module.string(&kinds, 1);
    Some(format!(
        "ptr {name}, i32 {group_size}, i32 {shared}, ptr {list}, i64 {}",
        kinds.len()
    ))
}

impl Descriptor<'_> {
    pub(crate) fn write(&self, module: &mut Module) {
        let image_entry = |image: &Image| {
            let chip = module.string(image.chip.as_bytes(), 1);
            let bytes = module.string(&image.bytes, 8);
            format!(
                "i32 {}, ptr {chip}, ptr {bytes}, i64 {}",
                image.kind as u32,
                image.bytes.len()
            )
        };
        let images: Vec<_> = self.images.iter().map(image_entry).collect();
        let images = table(module, "i32, ptr, ptr, i64", &images);
        let kernels: Vec<_> = self
            .device
            .routines
            .iter()
            .filter_map(|kernel| kernel_entry(module, kernel))
            .collect();
        let kernels = table(module, "ptr, i32, i32, ptr, i64", &kernels);
        let [cpu, gpu] = [self.symbols.cpu_plan(), self.symbols.gpu_plan()].map(|name| {
            if self
                .host
                .routines
                .iter()
                .any(|routine| routine.name == name)
            {
                global(&name)
            } else {
                "null".into()
            }
        });
        let [function, file] =
            [self.function, self.file].map(|text| module.string(text.as_bytes(), 1));
        let region = global(&self.symbols.region());
        let state = global(&self.symbols.state());
        module.define(format!(
            "{state} = internal global {{ i64, ptr, ptr, i64, i64 }} zeroinitializer, align 8"
        ));
        // The last field is not the runtime's. It keeps the notes for as long as the linker keeps the region.
        let notes = global(&self.symbols.part("notes"));
        let section = self.notes_section;
        let length = self.notes.len();
        let text = quoted(self.notes.as_bytes());
        module.define(format!(
            "{notes} = private constant [{length} x i8] c{text}, section \"{section}\", align 1"
        ));
        module.define(format!(
            "{region} = internal constant {{ ptr, ptr, i32, i32, ptr, ptr, ptr, i64, ptr, i64, ptr, ptr }} \
             {{ ptr {function}, ptr {file}, i32 {}, i32 {}, ptr {cpu}, ptr {gpu}, {images}, {kernels}, ptr {state}, ptr {notes} }}",
            self.line, self.flags | Region::HAS_FULL_STATE
        ));
    }
}
