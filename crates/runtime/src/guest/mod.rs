//! Keeps the runtime from changing how the program's names, signals, stacks and threads behave.

mod c_library;
mod errno;
pub mod escape;
mod per_process;
pub mod signals;
mod stack_limit;
mod system_calls;
mod weak;

pub use self::c_library::{LOADER_VERSION, object_around};
pub use self::errno::Errno;
pub use self::per_process::{PerProcess, once};
pub use self::stack_limit::{main_stack_bytes, note_stack, worker_stack_bytes};
pub(crate) use self::weak::weak_function;
