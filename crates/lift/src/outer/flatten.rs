//! Brings a task into the form that the analysis reads: no calls but of maths and memory functions, and no way out
//! but the latch. Each branch towards what only the original loop may do becomes a marker.

use std::collections::{HashMap, HashSet};

use gridlift_ir::{Cause, Decline};
use gridlift_llvm::Linkage::LLVMExternalLinkage;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Block, Builder, Item};

use super::calls::{self, Callees, Effect, MOST_CALL_DEPTH, STOP};
use super::fortran;
use super::growth::Growth;
use super::latches;
use super::recursion;
use super::roots::{self, Source};
use super::task::{Stop, Task};
use crate::fusion;

/// A task has at most this many instructions.
pub const MOST_INSTRUCTIONS: usize = 24_000;
/// LLVM's encoding of `memory(inaccessiblemem: readwrite)`.
const ONLY_HIDDEN_MEMORY: u64 = 0b1100;

/// What becomes of a call of a recursive function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recursion {
    Checked,
    /// It is taken for a rare branch.
    Stops,
}

pub fn flatten(task: &mut Task, callees: &Callees, recursion: Recursion) -> Result<(), Decline> {
    let function = task.function();
    function.prune();
    drop_foreign_hints(task);
    if inline_callees(task, callees, recursion)? {
        fix_fusion(task);
    }
    for assumption in task
        .instructions()
        .into_iter()
        .filter(|instruction| instruction.calls("llvm.assume"))
    {
        assumption.erase();
    }
    (task.instructions().into_iter())
        .filter(|&own| calls::is_test_of_static(own))
        .for_each(Item::make_non_atomic);
    cut_stops(task, &[])?;
    fortran::expand_all(task);
    // Where a pointer leads to one of two descriptors, the first round only takes them apart.
    function.run_passes(c"sroa<preserve-cfg>,dce,sroa<preserve-cfg>,instsimplify,dce");
    cut_growth(task)?;
    guard_library_calls(task);
    cut_stops(task, &[])?;
    latches::unify(task);
    forget_earlier_locals(task);
    function.run_passes(c"loop-simplify,dce");
    recursion::lend(task)
}

fn cut_growth(task: &mut Task) -> Result<(), Decline> {
    let Some(growth) = Growth::of(task) else {
        return Ok(());
    };
    cut_stops(task, &growth.instructions).map_err(|_| growth.objection.clone())?;
    task.unless_it_pauses = Some(growth.objection);
    task.function().run_passes(c"instsimplify,dce");
    Ok(())
}

/// A local variable that has moved into registers may seem to keep its value for the next iteration, which has a new one.
fn forget_earlier_locals(task: &Task) {
    let header = task.entry.successors()[0];
    for phi in header
        .instructions()
        .into_iter()
        .filter(|instruction| instruction.is(LLVMPHI))
    {
        if phi
            .incoming()
            .iter()
            .any(|&(from, value)| from == task.entry && value.is_zero_or_undefined())
        {
            phi.replace_by(phi.ty().zero());
        }
    }
}

/// Markers of a lifetime may only name a variable of the task's own.
fn drop_foreign_hints(task: &Task) {
    for marker in task
        .instructions()
        .into_iter()
        .filter(|instruction| instruction.calls("llvm.lifetime"))
    {
        if !marker.operand(0).is(LLVMAlloca) {
            marker.erase();
        }
    }
}

/// Returns whether there were any.
fn inline_callees(
    task: &mut Task,
    callees: &Callees,
    recursion: Recursion,
) -> Result<bool, Decline> {
    let mut has_inlined = false;
    let mut pinned = HashSet::new();
    for _ in 0..MOST_CALL_DEPTH {
        for call in task
            .instructions()
            .into_iter()
            .filter(|&instruction| calls::is_call(instruction))
        {
            if !call.callee().is_function() && pinned.insert(call) {
                for target in calls::possible_targets(call).into_iter() {
                    call.pin(target);
                }
            }
        }
        let is_wanted = |call: Item| {
            calls::effect(call) == Effect::Visible
                && Callees::suits(call.callee(), task.host)
                && callees.size(call.callee()).is_some()
                && (recursion == Recursion::Checked
                    || !callees.families.is_recursive(call.callee()))
        };
        let is_pending = |call: Item| calls::is_call(call) && is_wanted(call);
        let stopping = stopping_blocks(task, &|instruction| {
            calls::forbidden(instruction).filter(|_| !is_pending(instruction))
        });
        let live = task
            .function()
            .blocks()
            .into_iter()
            .filter(|block| !stopping.contains_key(block));
        let instructions: Vec<Item> = live.flat_map(Block::instructions).collect();
        let wanted: Vec<Item> = instructions
            .iter()
            .copied()
            .filter(|&instruction| is_pending(instruction))
            .collect();
        if wanted.is_empty() {
            break;
        }
        let sizes = wanted.iter().filter_map(|call| callees.size(call.callee()));
        if sizes.fold(instructions.len(), usize::saturating_add) > MOST_INSTRUCTIONS {
            return Err(Cause::Budget.because(format!(
                "with its callees it has over {MOST_INSTRUCTIONS} instructions"
            )));
        }
        for call in recursion::use_copies(task, wanted, &callees.families) {
            hide_real_constants(task, call);
            has_inlined |= inline(task, call);
        }
        task.function().prune();
    }
    Ok(has_inlined)
}

/// Inlining folds constants and merges blocks, so the callee's fusions are made first, in a copy of it.
fn inline(task: &mut Task, call: Item) -> bool {
    let callee = call.callee();
    if !fusion::can_be_fixed(callee) {
        return call.inline();
    }
    if !task.original.callees.contains(&callee) {
        task.original.callees.push(callee);
    }
    let copy = callee.copy_function();
    fusion::fix_copy(copy, &fusion::predict_all(&copy.blocks()));
    call.set_callee(copy);
    let is_inlined = call.inline();
    if !is_inlined {
        call.set_callee(callee);
    }
    copy.erase();
    is_inlined
}

/// The plain build computes with these arguments at run time, and folding them could round otherwise.
fn hide_real_constants(task: &mut Task, call: Item) {
    for (argument, position) in call.arguments().into_iter().zip(0..) {
        if argument.real().is_some() {
            call.set_operand(
                position,
                task.load_input(&Builder::before(task.entry.terminator()), argument),
            );
        }
    }
}

/// LLVM fuses or splits `fmuladd` by what it knows about the operands, and after inlining it knows more.
fn fix_fusion(task: &Task) {
    for call in task
        .instructions()
        .into_iter()
        .filter(|instruction| instruction.calls("llvm.fmuladd"))
    {
        let builder = Builder::before(call);
        let [a, b, c] = call.arguments()[..] else {
            continue;
        };
        let lane = if call.ty().member_count().is_some() {
            call.ty().member(0)
        } else {
            call.ty()
        };
        if !lane.is_real() {
            continue;
        }
        let result = if task.host.fuses() {
            builder.call(
                task.module().intrinsic("llvm.fma", &[call.ty()]),
                Some(call.ty()),
                &[a, b, c],
            )
        } else {
            let product = builder.binary(LLVMFMul, a, b);
            product.set_fast_math_flags(call.fast_math_flags());
            builder.binary(LLVMFAdd, product, c)
        };
        result.set_fast_math_flags(call.fast_math_flags());
        call.replace_by(result);
    }
}

/// Adds a marker that gives up the iteration if the condition holds.
pub fn stop_if(task: &mut Task, builder: &Builder, condition: Item, stop: Stop) {
    let module = task.module();
    let word = module.integer_type(64);
    let marker = module.declare(STOP, None, &[condition.ty(), word], LLVMExternalLinkage);
    marker.add_attribute("nounwind", 0);
    marker.add_attribute("memory", ONLY_HIDDEN_MEMORY);
    builder.call(
        marker,
        None,
        &[condition, builder.word(task.stops.len() as i64)],
    );
    task.stops.push(stop);
}

/// Makes every allocation the C library's, and stops where a library function would not return.
fn guard_library_calls(task: &mut Task) {
    let module = task.module();
    let word = module.integer_type(64);
    let pointer = module.pointer_type();
    let library_calls = || {
        task.instructions()
            .into_iter()
            .filter(|&instruction| calls::is_call(instruction))
    };
    let is_own = |source: &Source| {
        matches!(source, Source::Local(block) if calls::is_call(*block)) || *source == Source::Null
    };
    let (frees, others): (Vec<Item>, Vec<Item>) =
        library_calls().partition(|&call| calls::effect(call) == Effect::Frees);
    for call in frees {
        let builder = Builder::before(call);
        let sources = roots::sources(task, call.operand(0));
        // A section is only packed if it has gaps, and its own address stands in for the copy's if it has none.
        let may_be_packed = |source: &Source| is_own(source) && *source != Source::Null;
        if sources.iter().all(is_own)
            || fortran::frees_temporary(call) && sources.iter().any(may_be_packed)
        {
            builder.call(
                module.declare("free", None, &[pointer], LLVMExternalLinkage),
                None,
                &[call.operand(0)],
            );
        } else {
            let is_block = builder.not(builder.is_null(call.operand(0)));
            stop_if(
                task,
                &builder,
                is_block,
                Stop::for_good("frees memory that it has not allocated"),
            );
        }
        call.erase();
    }
    for call in others {
        let builder = Builder::before(call);
        let allocate = |name: &str, arguments: &[Item]| {
            let function = module.declare(
                name,
                Some(pointer),
                &vec![word; arguments.len()],
                LLVMExternalLinkage,
            );
            builder.call(function, Some(pointer), arguments)
        };
        let block = match calls::effect(call) {
            Effect::Allocates { is_zeroed: false } => allocate("malloc", &[call.operand(0)]),
            Effect::Allocates { is_zeroed: true } => {
                allocate("calloc", &[call.operand(0), builder.word(1)])
            }
            Effect::AllocatesArray => allocate("calloc", &call.arguments()),
            Effect::Remainder => {
                let divisor = call.operand(1);
                let is_nonzero = builder.binary(
                    LLVMOr,
                    builder.is_less_real(divisor, divisor.ty().zero()),
                    builder.is_less_real(divisor.ty().zero(), divisor),
                );
                stop_if(
                    task,
                    &builder,
                    builder.not(is_nonzero),
                    Stop::for_good("takes a remainder of a division by zero"),
                );
                continue;
            }
            _ => continue,
        };
        stop_if(
            task,
            &builder,
            builder.is_null(block),
            Stop::for_good("runs out of memory"),
        );
        call.replace_by(block);
    }
}

type Predecessors = HashMap<Block, Vec<Block>>;

fn predecessors_in(task: &Task) -> Predecessors {
    let mut predecessors = Predecessors::new();
    for block in task.function().blocks() {
        for next in block.successors() {
            predecessors.entry(next).or_default().push(block);
        }
    }
    predecessors
}

fn ends_loop_early(block: Block) -> bool {
    let last = block.terminator();
    last.is(LLVMRet) && last.operand(0).is_null()
}

/// The blocks from which a path of open blocks leads to the loop's ordinary end.
fn leading_to_end(
    task: &Task,
    predecessors: &Predecessors,
    is_open: impl Fn(Block) -> bool,
) -> HashSet<Block> {
    let mut pending = task.function().blocks();
    pending.retain(|&block| block.terminator().is(LLVMRet) && !ends_loop_early(block));
    let mut found = HashSet::new();
    while let Some(block) = pending.pop() {
        if is_open(block) && found.insert(block) {
            pending.extend(predecessors.get(&block).into_iter().flatten());
        }
    }
    found
}

/// The blocks from which no path gets through the iteration, each with the cause.
fn stopping_blocks(
    task: &Task,
    forbidden: &dyn Fn(Item) -> Option<String>,
) -> HashMap<Block, String> {
    let blocks = task.function().blocks();
    let mut causes = HashMap::new();
    for &block in &blocks {
        let own_cause = block.instructions().into_iter().find_map(forbidden);
        let early_end = || ends_loop_early(block).then(|| "ends the loop early".to_owned());
        causes.extend(own_cause.or_else(early_end).map(|cause| (block, cause)));
    }
    let predecessors = predecessors_in(task);
    let passable = leading_to_end(task, &predecessors, |block| !causes.contains_key(&block));
    // A block that only leads to stops takes the cause of one of them.
    let mut pending: Vec<Block> = blocks
        .iter()
        .copied()
        .filter(|block| causes.contains_key(block))
        .collect();
    pending.sort_by_key(|block| !block.terminator().is(LLVMRet));
    while let Some(block) = pending.pop() {
        for &earlier in predecessors.get(&block).into_iter().flatten() {
            if !passable.contains(&earlier) && !causes.contains_key(&earlier) {
                causes.insert(earlier, causes[&block].clone());
                pending.push(earlier);
            }
        }
    }
    for block in blocks.into_iter().filter(|block| !passable.contains(block)) {
        causes
            .entry(block)
            .or_insert_with(|| "never ends".to_owned());
    }
    causes
}

/// `growth` are further instructions that only the original loop may run.
fn cut_stops(task: &mut Task, growth: &[Item]) -> Result<(), Decline> {
    task.function().run_passes(c"lower-switch");
    task.function().prune();
    let causes = stopping_blocks(task, &|instruction| {
        let grows = growth.contains(&instruction);
        calls::forbidden(instruction).or(grows.then(|| "needs more room in a list".to_owned()))
    });
    let going_on = leading_to_end(task, &predecessors_in(task), |_| true);
    if let Some(cause) = causes.get(&task.entry) {
        return Err(Cause::Call.because(format!("every iteration {cause}")));
    }
    for block in task
        .function()
        .blocks()
        .into_iter()
        .filter(|block| !causes.contains_key(block))
    {
        let targets = block.successors();
        let Some(side) = targets
            .iter()
            .position(|target| causes.contains_key(target))
        else {
            continue;
        };
        let branch = block.terminator();
        let condition = branch
            .branch_condition()
            .expect("a block with one successor stops if that does");
        let builder = Builder::before(branch);
        let is_taken = if side == 0 {
            condition
        } else {
            builder.not(condition)
        };
        let stop = Stop {
            what: causes[&targets[side]].clone(),
            loop_goes_on: going_on.contains(&targets[side]),
        };
        stop_if(task, &builder, is_taken, stop);
        branch.set_condition(condition.ty().constant(side as i64));
    }
    task.function().prune();
    Ok(())
}
