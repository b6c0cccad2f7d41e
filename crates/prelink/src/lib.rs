//! Builds the runtime as the one relocatable object that is linked into users' programs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use gridlift_abi::{ENTRY_SYMBOL, GUARDS_SYMBOL};

/// The runtime's function that corrects its table of imports.
const BINDER: &str = "gridlift_bind_imports";
/// ISO C reserves all but the last two, which are the GNU C library's own and serve to correct the table. A program that
/// defines `malloc` means the runtime to use it.
const BOUND_AS_USUAL: &[&str] = &[
    "abort",
    "atexit",
    "calloc",
    "exit",
    "free",
    "getenv",
    "malloc",
    "memchr",
    "memcmp",
    "memcpy",
    "memmove",
    "memset",
    "raise",
    "realloc",
    "rename",
    "signal",
    "strlen",
    "dlvsym",
    "gnu_get_libc_version",
];
/// The runtime takes the addresses of these to learn whether the program has its own.
const INSPECTED: &[&str] = &["erand48", "jrand48", "nrand48", "rand_r"];

/// The runtime for one kind of machine.
pub struct Runtime {
    /// Rust's name for the machine.
    target: String,
    /// What the names of its binutils begin with.
    tool_prefix: String,
}

impl Runtime {
    /// For the machine that builds it, which has this target of Rust's.
    pub fn native(target: &str) -> Self {
        Self {
            target: target.to_owned(),
            tool_prefix: String::new(),
        }
    }

    /// For Linux on another architecture, such as `aarch64`. It needs that one's binutils, and Rust's library for it.
    pub fn cross(architecture: &str) -> Self {
        Self {
            target: format!("{architecture}-unknown-linux-gnu"),
            tool_prefix: format!("{architecture}-linux-gnu-"),
        }
    }

    /// Writes `object`. Cargo works in `folder`, because an outer build holds the lock on its own, and cannot give one
    /// crate `panic = "abort"`.
    pub fn build(&self, folder: &Path, object: &Path) -> Result<()> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo
            .args([
                "rustc",
                "--crate-type=staticlib",
                "--profile=runtime",
                "--manifest-path",
            ])
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("runtime/Cargo.toml"))
            .args(["--target", &self.target, "--target-dir"])
            .arg(folder)
            // The object runs on users' machines, so it must not inherit flags such as `target-cpu`.
            .env("CARGO_ENCODED_RUSTFLAGS", "")
            .env_remove("RUSTC_WORKSPACE_WRAPPER");
        if !self.tool_prefix.is_empty() {
            // One dependency has a file of assembly, which needs no GCC for the target.
            cargo
                .env("TARGET_CC", "clang-22")
                .env("TARGET_AR", self.tool("ar").get_program());
        }
        run(&mut cargo)?;
        self.prelink(
            &folder
                .join(&self.target)
                .join("runtime/libgridlift_runtime.a"),
            object,
        )
    }

    fn tool(&self, name: &str) -> Command {
        Command::new(format!("{}{name}", self.tool_prefix))
    }

    /// Leaves only the entries global, so that the runtime's copy of `std` cannot clash with a Rust program's.
    fn prelink(&self, archive: &Path, object: &Path) -> Result<()> {
        let link = |output: &Path, wrapped: &[String]| {
            let mut command = self.tool("ld");
            command.args([
                "-r",
                "--gc-sections",
                "--force-group-allocation",
                "-u",
                ENTRY_SYMBOL,
                "-u",
                GUARDS_SYMBOL,
            ]);
            command.arg("-o").arg(output);
            command.args(wrapped.iter().map(|name| format!("--wrap={name}")));
            command
        };
        // The runtime must not call a function of the program's that happens to have the name of one of POSIX's. It has
        // its own versions of some, and calls the rest through a table.
        let replaced: Vec<String> = self
            .symbols(archive)?
            .iter()
            .filter_map(|symbol| symbol.name.strip_prefix("__wrap_").map(String::from))
            .collect();
        let draft = object.with_file_name("draft.o");
        run(link(&draft, &replaced).args(["-u", BINDER]).arg(archive))?;
        let imports = self
            .symbols(&draft)?
            .into_iter()
            .filter(Symbol::may_be_taken);
        let imports: Vec<String> = imports
            .map(|symbol| symbol.name)
            .filter(|name| !replaced.contains(name))
            .collect();
        let table = self.assemble_import_table(&imports, &object.with_file_name("imports.s"))?;
        run(link(object, &[replaced, imports].concat()).args([&table, archive]))?;
        run(self
            .tool("objcopy")
            .args([
                "--keep-global-symbol",
                ENTRY_SYMBOL,
                "--keep-global-symbol=gridlift_first_v1",
                "--strip-debug",
            ])
            .args(["--keep-global-symbol", GUARDS_SYMBOL])
            .args(["--remove-section=.llvmbc", "--remove-section=.llvmcmd"])
            // The runtime never unwinds, so a program need not link an unwinder for it.
            .args(["--wildcard", "--weaken-symbol=_Unwind_*"])
            .arg(object))?;
        Ok(())
    }

    fn symbols(&self, file: &Path) -> Result<Vec<Symbol>> {
        let table = run(self.tool("readelf").args(["--symbols", "--wide"]).arg(file))?;
        let read = |row: &str| match row.split_whitespace().collect::<Vec<_>>()[..] {
            [_, _, _, _, binding, _, section, name] => Some(Symbol {
                name: name.to_owned(),
                is_strong_import: binding == "GLOBAL" && section == "UND",
            }),
            _ => None,
        };
        Ok(table.lines().filter_map(read).collect())
    }

    /// Makes an object in which each import jumps through a row of a table, with a constructor that has the table corrected.
    fn assemble_import_table(&self, imports: &[String], source: &Path) -> Result<PathBuf> {
        let is_arm = self.target.starts_with("aarch64");
        let mut code = String::new();
        let mut rows = String::new();
        let mut names = String::new();
        for name in imports {
            let jump = if is_arm {
                format!("adrp x16, .Lrow_{name}; ldr x16, [x16, :lo12:.Lrow_{name}]; br x16")
            } else {
                format!("jmp *.Lrow_{name}(%rip)")
            };
            code += &format!(
                ".globl __wrap_{name}; .type __wrap_{name}, %function; __wrap_{name}: {jump}\n"
            );
            rows += &format!(".Lrow_{name}: .quad __real_{name}, .Lname_{name}\n");
            names += &format!(".Lname_{name}: .asciz \"{name}\"\n");
        }
        let count = imports.len();
        let bind = if is_arm {
            format!("adrp x0, .Lrows; add x0, x0, :lo12:.Lrows; mov x1, {count}; b {BINDER}")
        } else {
            format!("lea .Lrows(%rip), %rdi; mov ${count}, %esi; jmp {BINDER}")
        };
        let text = format!(
            ".text\n{code}.Lbind: {bind}\n\
         .data; .balign 8\n.Lrows:\n{rows}\
         .section .rodata\n{names}\
         .section .init_array.00100, \"aw\"; .balign 8; .quad .Lbind\n\
         .section .note.GNU-stack, \"\", %progbits\n"
        );
        fs::write(source, text)?;
        let object = source.with_extension("o");
        run(self.tool("as").arg("-o").args([&object, source]))?;
        Ok(object)
    }
}

/// One row of an object's table of symbols.
struct Symbol {
    name: String,
    is_strong_import: bool,
}

impl Symbol {
    /// Whether a program in ISO C may define something else under the name of this import.
    fn may_be_taken(&self) -> bool {
        self.is_strong_import
            && !self.name.starts_with('_')
            && !BOUND_AS_USUAL.contains(&self.name.as_str())
            && !INSPECTED.contains(&self.name.as_str())
    }
}

/// Returns what a command that must succeed prints.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
