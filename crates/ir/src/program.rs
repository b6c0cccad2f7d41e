//! The units that stages pass to each other.

use crate::{Block, Facts, Type, Value};

/// A stretch of the user's function. Every way through its body ends in an exit.
#[derive(Clone, Debug)]
pub struct Region {
    /// What the function provides.
    pub inputs: Vec<Slot>,
    /// For each exit, where its values go. The variables only give their types.
    pub outputs: Vec<Vec<Slot>>,
    /// The size of the record that holds all slots.
    pub record_bytes: i64,
    /// What it takes over from the code around it.
    pub surroundings: Surroundings,
    /// What it does.
    pub body: Block,
    /// What is known about its variables.
    pub facts: Facts,
}

/// The part of a region that only saves time. It has no say in which loops are lifted.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// Fills and copies that come before the body. The function has put them off, so they need not run on the host.
    pub prelude: Block,
    /// Whether they may write a pointer or an integer that the body loads.
    pub prelude_may_set_sizes: bool,
    /// The arrays that nothing reads after the region.
    pub transients: Vec<Transient>,
}

/// An array that the function has made for one run of a region.
#[derive(Clone, Copy, Debug)]
pub struct Transient {
    /// An input. It is null if there is no array.
    pub start: Value,
    /// Its size.
    pub bytes: Value,
    /// Nothing has written it before the region.
    pub is_blank: bool,
}

/// A field of the record through which a region and its function exchange values.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// What the field holds.
    pub variable: Value,
    /// Bytes from the start of the record.
    pub offset: i64,
}

impl Region {
    /// The variables that the function provides.
    pub fn input_variables(&self) -> Vec<Value> {
        self.inputs.iter().map(|slot| slot.variable).collect()
    }
}

/// All that is generated for the host, or for a device.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Each is the [`Value::symbol`] of its name.
    pub routines: Vec<Routine>,
}

/// A generated function.
#[derive(Clone, Debug)]
pub struct Routine {
    /// Its symbol.
    pub name: String,
    /// Who calls it.
    pub role: Role,
    /// The variables that receive its arguments.
    pub parameters: Vec<Value>,
    /// The type that it returns.
    pub result: Option<Type>,
    /// What it does.
    pub body: Block,
}

/// Who calls a [`Routine`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// The user's function, into which it is inlined.
    Entry,
    /// The runtime or other generated code, on any processor that runs the user's function.
    Host,
    /// The same, for a long stretch of guards and calls of the runtime. Each statement runs once for a whole kernel, so
    /// optimising it would cost the compiler far more than it saves the program.
    Bookkeeping,
    /// The same, for loops as they were written, which only run after a guard or a GPU has failed. They are optimised, but
    /// are not worth vectors or unrolling.
    Fallback,
    /// The thread pool, on a processor with vector registers of this many bytes.
    Task {
        /// The width that it was written for.
        vector_bytes: u32,
        /// LLVM must not put its operations into vectors.
        stays_scalar: bool,
    },
    /// A GPU.
    Kernel {
        /// The exact number of threads in a group.
        group_size: u32,
        /// How many groups a multiprocessor need hold at once, if that is not left to the assembler.
        resident: Option<u32>,
        /// The numbers of the arrays that it takes after its parameters.
        arrays: Vec<u32>,
    },
}

/// The symbols of what is generated for one region.
#[derive(Clone, Debug)]
pub struct Symbols {
    /// Sets the region apart from the others of its module.
    pub number: usize,
}

impl Symbols {
    /// The symbol of any part.
    pub fn part(&self, name: &str) -> String {
        format!("gridlift_{}_{name}", self.number)
    }

    /// The routine that runs before the original loops, and may replace them.
    pub fn enter(&self) -> String {
        self.part("enter")
    }

    /// The routine that runs after the original loops.
    pub fn leave(&self) -> String {
        self.part("leave")
    }

    /// The region's description.
    pub fn region(&self) -> String {
        self.part("region")
    }

    /// The writable part of that.
    pub fn state(&self) -> String {
        self.part("state")
    }

    /// The plan for all cores.
    pub fn cpu_plan(&self) -> String {
        self.part("cpu")
    }

    /// The plan for a GPU.
    pub fn gpu_plan(&self) -> String {
        self.part("gpu")
    }
}
