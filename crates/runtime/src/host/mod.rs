//! The host: its cores, its threads and their state, and running a plan on them.

mod affinity;
mod allowance;
mod copier;
mod cores;
mod crowding;
mod deferred;
mod executor;
pub mod first_touch;
mod float_mode;
mod futex;
mod job;
mod peak;
mod pool;
mod shared_pool;
mod short_sets;
mod strips;
mod threads;
mod tiling;
mod topology;

pub use copier::Copier;
use cores::cores;
pub use cores::in_openmp_team;
pub use executor::{Cores, LEAST_SHARE};
pub use float_mode::FloatMode;
pub use peak::multiply_adds_per_second;
pub use pool::{Division, Pool};
pub use shared_pool::{dismiss_workers, has_workers, pool};
pub use threads::{is_main_thread, spawn, thread_ids};
