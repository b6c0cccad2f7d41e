//! Tells apart the arrays that lie in one global variable, as those of a `COMMON` block or of a structure do.
//!
//! One of them may be a work array, and the next a result. Like roots, members only decide which accesses are treated
//! alike, and the runtime compares the real addresses.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use gridlift_llvm::Opcode::{LLVMFreeze, LLVMGetElementPtr, LLVMPHI, LLVMSelect};
use gridlift_llvm::{Item, Layout, Ty};

use super::accesses::addresses;
use super::roots::{self, Part, Source, only};
use super::task::Task;

/// A member of up to this size is a scalar. Those are told apart by their offsets already.
const MOST_SCALAR_BYTES: i64 = 16;

/// A position among the arrays of one variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemberId(usize);

/// The members of each variable that a task writes, in the order of their addresses. A variable that is only read gains
/// nothing from being split.
pub struct Members(HashMap<Item, Vec<Range<i64>>>);

impl Members {
    pub fn of(task: &Task) -> Self {
        let mut written = HashSet::new();
        let instructions = task.instructions();
        for &instruction in &instructions {
            let writes = addresses(instruction).into_iter();
            for write in writes.filter(|address| address.is_write) {
                let sources = roots::sources(task, instruction.operand(write.operand));
                written.extend(global_of(&sources));
            }
        }
        let mut extents: HashMap<Item, Vec<Range<i64>>> = HashMap::new();
        for &variable in &written {
            let mut fields = Vec::new();
            add_fields(variable.pointee(), 0, task.module().layout(), &mut fields);
            extents.insert(variable, fields);
        }
        if task.module().is_fortran() && !written.is_empty() {
            // A member that the loop only passes to a callee has its tag elsewhere, if anywhere.
            let accesses = instructions.into_iter().chain(task.host.instructions());
            for member in accesses.filter_map(|access| tagged_member(task, access)) {
                if let Some(known) = extents.get_mut(&member.block) {
                    known.push(member.bytes);
                }
            }
        }
        extents.values_mut().for_each(merge_overlapping);
        Self(extents)
    }

    /// The array that an access goes to, if it is one of several in a variable.
    pub fn find(
        &self,
        task: &Task,
        instruction: Item,
        pointer: Item,
        sources: &[Source],
    ) -> Option<MemberId> {
        let variable = global_of(sources)?;
        let extents = self.0.get(&variable).filter(|own| !own.is_empty())?;
        let offset = match tagged_member(task, instruction) {
            Some(member) if member.block == variable => member.bytes.start,
            _ => leading_offset(task, pointer, variable)?,
        };
        let before = extents.partition_point(|extent| extent.end <= offset);
        // The gaps have numbers too, since they hold the members of which no tag has told.
        match extents.get(before).filter(|next| next.contains(&offset)) {
            Some(extent) if extent.end - extent.start <= MOST_SCALAR_BYTES => None,
            Some(_) => Some(MemberId(2 * before + 1)),
            None => Some(MemberId(2 * before)),
        }
    }
}

fn global_of(sources: &[Source]) -> Option<Item> {
    match *only(sources)? {
        Source::Object(object) if object.is_global_variable() => Some(object),
        _ => None,
    }
}

/// A structure without a name only spells out an initial value, and may cut one array into pieces.
fn add_fields(ty: Ty, start: i64, layout: Layout, fields: &mut Vec<Range<i64>>) {
    if !ty.is_named_struct() {
        return;
    }
    for (field, index) in ty.members().into_iter().zip(0..) {
        let offset = start + layout.member_offset(ty, index);
        if field.is_named_struct() {
            add_fields(field, offset, layout, fields);
        } else {
            fields.push(offset..offset + layout.size(field));
        }
    }
}

/// Routines may divide one block in different ways.
fn merge_overlapping(extents: &mut Vec<Range<i64>>) {
    extents.sort_by_key(|extent| extent.start);
    extents.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
}

struct TaggedMember {
    block: Item,
    bytes: Range<i64>,
}

/// Flang tags an access to a `COMMON` block with the member's place, as in `global data/work_/bytes_800_to_1599`.
fn tagged_member(task: &Task, access: Item) -> Option<TaggedMember> {
    let tag = access.tag_name();
    let (path, place) = tag.rsplit_once("/bytes_")?;
    let (first, last) = place.split_once("_to_")?;
    Some(TaggedMember {
        block: task.module().variable(path.rsplit('/').next()?)?,
        bytes: first.parse().ok()?..last.parse::<i64>().ok()? + 1,
    })
}

/// The constant bytes that are added to a variable's address before any index is. Those added later are mostly a
/// lower bound or a stencil's reach, and may lead out of the member.
fn leading_offset(task: &Task, pointer: Item, variable: Item) -> Option<i64> {
    let mut seen = HashSet::new();
    let mut pending = vec![(pointer, 0)];
    while let Some((address, later_bytes)) = pending.pop() {
        if address == variable {
            return Some(later_bytes);
        }
        if !seen.insert(address) {
            continue;
        }
        if let Some(input) = task.input_value(address) {
            pending.push((input, later_bytes));
            continue;
        }
        match address.opcode() {
            Some(LLVMGetElementPtr) => {
                let parts = roots::parts(address, task.module().layout()).into_iter();
                let offset = parts.rfold(later_bytes, |later: i64, part| match part {
                    Part::Bytes(bytes) => later.wrapping_add(bytes),
                    Part::Scaled { .. } => 0,
                });
                pending.push((address.operand(0), offset));
            }
            Some(LLVMPHI | LLVMSelect | LLVMFreeze) => {
                let ways = address.operands().into_iter();
                pending.extend(ways.filter(|way| way.ty().is_pointer()).map(|way| (way, 0)));
            }
            _ => {}
        }
    }
    None
}
