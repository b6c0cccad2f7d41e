//! The pass that clang, flang and lld load. It lifts the regions of a module, and says what became of each loop.
//!
//! All regions are compiled before the first is put in place, so each is read from code that is still the user's.

mod function;
mod hints;
mod host;
mod injection;
mod lifted;
mod location;
mod metering;
mod outer;
mod stages;
mod stopgaps;
mod units;
mod verdicts;

use std::error::Error;
use std::ffi::{c_char, c_void};

use gridlift_abi::{ENTRY_SYMBOL, GUARDS_SYMBOL};
use gridlift_ir::{Cause, ValueScope};
use gridlift_lift::guards::{self, Scope};
use gridlift_lift::outer::remove_unused_declarations;
use gridlift_lift::{align_short_loops, apply_marked_fusions, mark_fusions};
use gridlift_llvm::{Backup, Imports, Item, Module, Shortcut, is_linking, keep_aliases};
use gridlift_options::{Options, Relift, Target};
use gridlift_pipeline::contained;

use verdicts::Verdicts;

const PLUGIN_API_VERSION: u32 = 2;
/// The stages recurse into expressions, and an overflow could not be contained. Only the pages in use cost memory.
const STACK_BYTES: usize = 256 << 20;

/// LLVM's `PassPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(builder: *mut c_void),
    before_code_generation: *const c_void,
}

/// What LLVM looks for in a plugin.
#[unsafe(no_mangle)]
pub extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    unsafe extern "C" fn register(builder: *mut c_void) {
        // SAFETY: LLVM passes its `PassBuilder`.
        unsafe { gridlift_llvm::register(builder, restore, transform) }
    }
    let name = c"gridlift".as_ptr();
    let version = concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast();
    PluginInfo {
        api_version: PLUGIN_API_VERSION,
        name,
        version,
        register,
        before_code_generation: std::ptr::null(),
    }
}

extern "C" fn restore(module: Module) -> bool {
    let options = Options::from_environment().and_then(Result::ok);
    let Some(relift) = options.and_then(|options| options.relift) else {
        return false;
    };
    // SAFETY: nothing has looked at the module yet.
    unsafe { units::restore(module, &relift) }.unwrap_or_else(give_up);
    true
}

/// Fails a compile that a link has asked for. The link then uses the object that it has.
fn give_up<T>(error: Box<dyn Error>) -> T {
    eprintln!("gridlift: error: {error}");
    std::process::exit(1)
}

extern "C" fn transform(module: Module) -> bool {
    match Options::from_environment() {
        // A module that already calls the runtime has been through here.
        Some(Ok(options))
            if module.function(ENTRY_SYMBOL).is_none()
                && module.variable(GUARDS_SYMBOL).is_none() =>
        {
            let lift = || match &options.relift {
                Some(relift) => relift_module(module, &options, relift),
                None => lift_module(module, &options, None),
            };
            contained(|| Ok(stacker::grow(STACK_BYTES, lift))).unwrap_or_else(|fault| {
                let file = module.source_file();
                eprintln!(
                    "gridlift: warning: {file}: lifting has stopped: {}",
                    fault.detail
                );
                true
            })
        }
        Some(Err(error)) => {
            eprintln!(
                "gridlift: warning: no loop is lifted, as the plugin cannot read its options: {error}"
            );
            false
        }
        _ => false,
    }
}

/// An object without symbols tells the link that there is nothing to gain.
fn relift_module(module: Module, options: &Options, relift: &Relift) -> bool {
    // SAFETY: nothing has looked at the module yet.
    let imports = unsafe { units::import(module, relift) }.unwrap_or_else(give_up);
    if !relift.exposed.is_empty() || units::is_any_unblocked(module, options) {
        lift_module(module, options, Some(imports));
    } else {
        drop(imports);
        // SAFETY: the trial has kept no handle.
        unsafe { module.clear() };
    }
    true
}

fn lift_module(module: Module, options: &Options, imports: Option<Imports>) -> bool {
    // Regions hold values until they are put in place, which is after the last function is compiled.
    let _values = ValueScope::default();
    let functions = module.functions();
    let scheduled: Vec<_> = functions
        .iter()
        .filter_map(|&function| function::schedule(function, options))
        .collect();
    let mut bodies: Vec<Item> = functions
        .iter()
        .copied()
        .filter(|&function| may_be_guarded(function, options))
        .collect();
    if let Some(folder) = options.units.as_deref().filter(|_| !is_linking()) {
        // A failure only costs the link its chance to lift more.
        let _ = contained(|| Ok(units::store(module, &bodies, &scheduled, options, folder)));
    }
    injection::fail_file_if_requested(&functions);
    let was_valid = (!scheduled.is_empty() || options.whole_program) && module.is_valid();
    let mut backup = Backup::of(module);
    let mut verdicts = Verdicts::new(options);
    let lifted = function::compile_all(scheduled, options, &mut verdicts);
    remove_unused_declarations(module, functions.len());
    if !lifted.needs_runtime() && lifted.idle_loops.is_empty() && !options.whole_program {
        verdicts.store(options);
        verdicts.publish(options);
        // A link cannot be repeated to learn the lines, and has no object that must stay the plain compiler's.
        if is_linking() {
            module.emit_lines();
        }
        return is_linking();
    }

    lifted.back_up(&mut backup);
    if !lifted.needs_runtime() {
        verdicts.store(options);
    }
    bodies.extend(mark_fusions(&lifted.exact_originals()));
    let hosts = lifted.hosts();
    hosts.iter().copied().for_each(align_short_loops);
    let mut bystanders = bodies.clone();
    bystanders.retain(|function| !hosts.contains(function));
    keep_aliases(&hosts, &bystanders);
    let shortcuts: Vec<_> = hosts
        .iter()
        .copied()
        .filter_map(Shortcut::prepare)
        .collect();
    for &host in hosts.iter() {
        lifted.keep_conditions(host);
    }
    lifted.install(module, &mut verdicts);
    apply_marked_fusions(module);
    // Guards must take these calls for what they are in the object, which is calls into other files.
    drop(imports);
    let roots = contained(|| Ok(add_guards(module, &bodies, options, &mut backup)));
    // The compilers do not verify here, and would make wrong code of it.
    if let Some(roots) = roots.ok().filter(|_| !was_valid || module.is_valid()) {
        verdicts.publish(options);
        for shortcut in shortcuts {
            // A root may be entered while results are on a GPU, which its body as it was written would not see.
            if roots.contains(&shortcut.host) {
                shortcut.discard();
            } else {
                shortcut.install();
            }
        }
        module.emit_lines();
        return true;
    }
    let fault = Cause::Internal
        .because("lifting has left invalid code, so the whole file is compiled as it was");
    verdicts.withdraw_all(&fault);
    verdicts.publish(options);
    // SAFETY: the verdicts held the last handles to instructions.
    unsafe { backup.restore() };
    true
}

fn may_be_guarded(function: Item, options: &Options) -> bool {
    let is_skipped = || {
        options.skips(&function.name(), &function.module().source_file())
            || function.has_annotation("gridlift_skip")
    };
    function.is_emitted() && host::vector_bytes(function).is_ok() && !is_skipped()
}

/// Lets a GPU's transaction stay open through the host code between regions. Returns the functions that get a second body.
fn add_guards(
    module: Module,
    functions: &[Item],
    options: &Options,
    backup: &mut Backup,
) -> Vec<Item> {
    // After a GPU has failed, the cores run its regions again.
    if !options.targets.contains(&Target::Cpu) || options.targets.len() == 1 {
        return Vec::new();
    }
    let scope = if options.whole_program {
        Scope::Program
    } else {
        Scope::Module
    };
    guards::add(module, functions, scope, backup)
}
