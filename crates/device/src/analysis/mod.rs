//! Facts that several passes need. Nothing here changes a module.

pub(crate) mod flow;
pub(crate) mod launch;
pub(crate) mod pointers;
pub(crate) mod queries;
