//! What is known about variables, in a side table that a region owns.

use std::iter::successors;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::Value;

/// The facts about a region's variables. It is cheap to clone, and a change to one clone does not show in another.
///
/// A [copy](Value::renewed) of a variable has the facts of its original until it is given its own. So a pass that copies
/// statements need not know of this table.
#[derive(Clone, Debug, Default)]
pub struct Facts(Rc<FxHashMap<Value, VariableFacts>>);

/// What is known about one variable.
#[derive(Clone, Copy, Debug, Default)]
pub struct VariableFacts {
    /// It points to the start of an object of this size, which no access through it may leave.
    pub object_bytes: Option<i64>,
    /// This many bytes can always be read through it.
    pub readable_bytes: i64,
    /// It was once loaded through this pointer. That is only a hint, as memory may have changed since.
    pub loaded_through: Option<Value>,
    /// It was loaded from this address, earlier in the region. That too is only a hint.
    pub loaded_from: Option<Value>,
    /// It was loaded before the region from the global at this address, which its function never sets. That too is only a hint.
    pub copy_of_global: Option<Value>,
    /// It was loaded from this many bytes past some pointer, as the field of a struct is. That too is only a hint.
    pub field_offset: Option<i64>,
    /// It is a region's only input that points into some array, and nothing outside the region reads that array.
    pub is_unread_outside: bool,
    /// It is such an input, and each run of the region finds the array newly made and not yet written.
    pub is_blank: bool,
    /// It is the result of a loop, and nothing in the region uses it.
    pub is_unused: bool,
    /// It counts a loop of the source's, or a copy of one, whose counter in the region is this.
    pub counter_in_region: Option<Value>,
}

impl Facts {
    /// Whether some bytes can be loaded at any time without a fault.
    pub fn is_readable(&self, address: Value, bytes: i64) -> bool {
        let (base, offset) = address.base_and_offset();
        let last_start = self.of(base).readable_bytes - bytes;
        (offset.signed()).is_some_and(|offset| (0..=last_start).contains(&offset))
    }

    /// The facts about a variable. Any other value has none.
    pub fn of(&self, variable: Value) -> VariableFacts {
        successors(Some(variable), |copy| copy.copied_from())
            .find_map(|own| self.0.get(&own).copied())
            .unwrap_or_default()
    }

    /// The same, to be changed.
    pub fn of_mut(&mut self, variable: Value) -> &mut VariableFacts {
        let inherited = self.of(variable);
        Rc::make_mut(&mut self.0)
            .entry(variable)
            .or_insert(inherited)
    }

    /// Whether nothing has been recorded.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
