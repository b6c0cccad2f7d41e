//! The calls by which a thread asks where it is, in their vendor-neutral and OpenCL spellings.

use gridlift_llvm::Item;

use crate::vendor::builtin_name;

/// Something that a thread can ask about each of the three dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Query {
    LocalId,
    GroupId,
    GlobalId,
    /// The size of this group, which OpenCL lets be smaller at the end of the grid.
    LocalSize,
    /// The size of a whole group.
    FullSize,
    GroupCount,
    GlobalSize,
    GlobalOffset,
}

const SPELLINGS: [(Query, Option<&str>, &str); 8] = [
    (Query::LocalId, Some("gridlift.local.id"), "get_local_id"),
    (Query::GroupId, Some("gridlift.group.id"), "get_group_id"),
    (Query::GlobalId, Some("gridlift.global.id"), "get_global_id"),
    (
        Query::LocalSize,
        Some("gridlift.local.size"),
        "get_local_size",
    ),
    (Query::FullSize, None, "get_enqueued_local_size"),
    (
        Query::GroupCount,
        Some("gridlift.group.count"),
        "get_num_groups",
    ),
    (
        Query::GlobalSize,
        Some("gridlift.global.size"),
        "get_global_size",
    ),
    (Query::GlobalOffset, None, "get_global_offset"),
];

impl Query {
    /// What a call asks, and its dimension operand.
    pub fn of(call: Item) -> Option<(Self, Item)> {
        let symbol = call
            .called_function()
            .filter(|callee| callee.is_declaration())?
            .name();
        let named = |&(_, neutral, opencl): &_| {
            neutral == Some(&symbol[..]) || Some(opencl) == builtin_name(&symbol)
        };
        let (query, ..) = SPELLINGS.into_iter().find(named)?;
        match call.arguments()[..] {
            [dimension]
                if dimension.ty().integer_bits().is_some()
                    && call.ty().integer_bits().is_some() =>
            {
                Some((query, dimension))
            }
            _ => None,
        }
    }

    pub fn opencl_name(self) -> &'static str {
        SPELLINGS[self as usize].2
    }

    /// The answer for a dimension past the third.
    pub fn beyond_grid(self) -> i64 {
        i64::from(matches!(
            self,
            Self::LocalSize | Self::FullSize | Self::GroupCount | Self::GlobalSize
        ))
    }
}

/// Whether a call waits for the whole group and makes its writes visible to it.
pub(crate) fn is_barrier(call: Item) -> bool {
    let Some(callee) = call
        .called_function()
        .filter(|callee| callee.is_declaration())
    else {
        return false;
    };
    call.users().is_empty()
        && matches!(
            &callee.name()[..],
            "gridlift.barrier" | "_Z7barrierj" | "_Z18work_group_barrierj"
        )
}
