//! What a kernel's launch bounds say about the launches that reach each function.

use std::collections::HashMap;

use gridlift_llvm::{Item, Linkage};

use crate::vendor::{KERNEL_ATTRIBUTE, is_kernel};
use crate::{Error, Module};

/// The least and the most that a size can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    pub least: u64,
    pub most: u64,
}

impl Extent {
    const ANY: Self = Self {
        least: 1,
        most: u64::MAX,
    };

    fn exactly(size: u64) -> Self {
        Self {
            least: size,
            most: size,
        }
    }

    /// Bounds that contradict each other allow no launch, so any answer holds; the smaller one is kept.
    pub fn at_most(self, limit: u64) -> Self {
        Self {
            least: self.least.min(limit),
            most: self.most.min(limit),
        }
    }

    fn hull(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
        }
    }
}

/// Bounds on a launch's sizes, before any limit of the hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Launch {
    /// Threads in a group.
    pub group: [Extent; 3],
    /// Groups in the grid.
    pub grid: [Extent; 3],
    /// Groups in a cluster.
    pub cluster: [Extent; 3],
    /// Groups in a cluster, in all dimensions together.
    pub cluster_rank: Extent,
}

impl Launch {
    pub const ANY: Self = Self {
        group: [Extent::ANY; 3],
        grid: [Extent::ANY; 3],
        cluster: [Extent::ANY; 3],
        cluster_rank: Extent::ANY,
    };

    /// Reads a function's own bounds, in every vendor's spelling.
    pub fn stated(function: Item) -> Result<Self, Error> {
        let mut launch = Self::ANY;
        if let Some(sizes) = required_group(function)? {
            launch.group = sizes.map(Extent::exactly);
        }
        let most_threads = sizes(function, "nvvm.maxntid")?
            .map_or(u64::MAX, product)
            .min(flat_group_limit(function)?);
        launch.group = launch.group.map(|size| size.at_most(most_threads));
        if let Some(limits) = sizes(function, "amdgpu-max-num-workgroups")? {
            launch.grid = limits.map(|limit| Extent::ANY.at_most(limit));
        }
        // All zeros means that the launch gives the cluster's size.
        let at_launch = function
            .text_attribute("nvvm.cluster_dim")
            .is_some_and(|text| text.split(',').all(|n| n.trim() == "0"));
        if !at_launch && let Some(sizes) = sizes(function, "nvvm.cluster_dim")? {
            launch.cluster = sizes.map(Extent::exactly);
            launch.cluster_rank = Extent::exactly(product(sizes));
        }
        let most_groups = count(function, "nvvm.maxclusterrank")?.unwrap_or(u64::MAX);
        launch.cluster = launch.cluster.map(|size| size.at_most(most_groups));
        launch.cluster_rank = launch.cluster_rank.at_most(most_groups);
        Ok(launch)
    }

    fn hull(self, other: Self) -> Self {
        let each = |a: [Extent; 3], b: [Extent; 3]| [0, 1, 2].map(|axis| a[axis].hull(b[axis]));
        Self {
            group: each(self.group, other.group),
            grid: each(self.grid, other.grid),
            cluster: each(self.cluster, other.cluster),
            cluster_rank: self.cluster_rank.hull(other.cluster_rank),
        }
    }
}

/// For each body, bounds that hold in every launch that reaches it. A body that nothing reaches is left out.
pub(crate) fn launches(module: Module) -> Result<HashMap<Item, Launch>, Error> {
    let mut found = HashMap::new();
    let mut pending = Vec::new();
    for function in module.definitions() {
        let stated = Launch::stated(function)?;
        if !all_callers_are_known(function) {
            found.insert(
                function,
                if is_kernel(function) {
                    stated
                } else {
                    Launch::ANY
                },
            );
            pending.push(function);
        }
    }
    while let Some(caller) = pending.pop() {
        let launch = found[&caller];
        let callees = caller
            .instructions()
            .into_iter()
            .filter_map(Item::called_function);
        for callee in callees.filter(|&callee| all_callers_are_known(callee)) {
            let widened = found.get(&callee).map_or(launch, |old| old.hull(launch));
            if found.insert(callee, widened) != Some(widened) {
                pending.push(callee);
            }
        }
    }
    Ok(found)
}

/// The exact size of a kernel's group, if it states one.
pub(crate) fn required_group(function: Item) -> Result<Option<[u64; 3]>, Error> {
    let own = count(function, KERNEL_ATTRIBUTE)?.map(|size| [size, 1, 1]);
    let opencl = function.metadata("reqd_work_group_size").map(|items| {
        let numbers = items.iter().map(|item| {
            item.and_then(Item::integer)
                .filter(|&n| n > 0)
                .map(|n| n as u64)
        });
        let numbers: Option<Vec<u64>> = numbers.collect();
        let malformed = || {
            malformed(
                function,
                "!reqd_work_group_size".to_owned(),
                "three positive integers",
            )
        };
        numbers
            .and_then(|numbers| numbers.try_into().ok())
            .ok_or_else(malformed)
    });
    Ok(own
        .or(sizes(function, "nvvm.reqntid")?)
        .or(opencl.transpose()?))
}

/// Whether the body in this module is the one that will run.
pub(crate) fn has_final_body(function: Item) -> bool {
    !function.is_declaration()
        && (is_local(function) || function.linkage() == Linkage::LLVMExternalLinkage)
}

fn is_local(function: Item) -> bool {
    matches!(
        function.linkage(),
        Linkage::LLVMInternalLinkage | Linkage::LLVMPrivateLinkage
    )
}

/// Whether a function can be reached only by direct calls in this module.
pub(crate) fn all_callers_are_known(function: Item) -> bool {
    let only_calls =
        |user: Item| user.called() == Some(function) && !user.arguments().contains(&function);
    is_local(function) && !is_kernel(function) && function.users().into_iter().all(only_calls)
}

fn product(sizes: [u64; 3]) -> u64 {
    sizes.into_iter().fold(1, u64::saturating_mul)
}

fn sizes(function: Item, key: &str) -> Result<Option<[u64; 3]>, Error> {
    numbers(
        function,
        key,
        "one to three positive integers, separated by commas",
        |list| {
            (list.len() <= 3).then(|| [0, 1, 2].map(|axis| list.get(axis).copied().unwrap_or(1)))
        },
    )
}

fn count(function: Item, key: &str) -> Result<Option<u64>, Error> {
    numbers(function, key, "one positive integer", |list| {
        (list.len() == 1).then(|| list[0])
    })
}

fn flat_group_limit(function: Item) -> Result<u64, Error> {
    let most = |list: &[u64]| (list.len() == 2 && list[0] <= list[1]).then(|| list[1]);
    let expected = "two positive integers, the least and the most";
    Ok(numbers(function, "amdgpu-flat-work-group-size", expected, most)?.unwrap_or(u64::MAX))
}

fn numbers<T>(
    function: Item,
    key: &str,
    expected: &'static str,
    shape: impl Fn(&[u64]) -> Option<T>,
) -> Result<Option<T>, Error> {
    let Some(text) = function.text_attribute(key) else {
        return Ok(None);
    };
    let positive = |word: &str| {
        word.trim()
            .parse::<u32>()
            .ok()
            .filter(|&n| n > 0)
            .map(u64::from)
    };
    let list: Option<Vec<u64>> = text.split(',').map(positive).collect();
    list.and_then(|list| shape(&list))
        .map(Some)
        .ok_or_else(|| malformed(function, format!("{key:?}={text:?}"), expected))
}

fn malformed(function: Item, bound: String, expected: &'static str) -> Error {
    Error::MalformedBound {
        function: function.name(),
        bound,
        expected,
    }
}
