//! The edge between LLVM and Gridlift: finds regions in a function, translates them, and diverts them to new code.
//!
//! Finding and translating only read the function, so one with nothing to lift or to skip stays exactly as it was.

mod block_owners;
mod extent;
mod flow;
mod fusion;
pub mod guards;
mod heap_changes;
mod idle;
mod layout;
pub mod outer;
mod position;
mod prelude;
mod privacy;
mod rounding;
mod scopes;
mod site;
mod surroundings;
mod survey;
mod translate;

pub use block_owners::BlockOwners;
pub use extent::Extent;
pub use flow::LoopId;
pub use fusion::{OriginalCode, apply_marked_fusions, mark_fusions};
pub use heap_changes::HeapChanges;
pub use idle::IdleLoop;
pub use layout::align_short_loops;
pub use position::Position;
pub use site::Site;
pub use survey::Survey;
