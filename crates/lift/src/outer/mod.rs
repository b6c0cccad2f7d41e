//! Outer loops: the way of an expert with OpenMP, who shares out the iterations and leaves the body alone.
//!
//! A copy of the loop becomes a task, with the instructions that the plain build runs. Nothing is proved here. The
//! copy is reduced to a [`Summary`], from which the runtime decides about each call. `OuterLoop::from_task` lists the stages.

mod accesses;
mod arrays;
mod calls;
mod control;
mod cursors;
mod divert;
mod dry_run;
mod estimate;
mod extents;
mod facts;
mod flatten;
mod foreign;
mod fortran;
mod forwarding;
mod frame;
mod graph;
mod growth;
mod instrument;
mod latches;
mod leftovers;
mod long_sum;
mod members;
mod order;
mod parts;
mod progress;
mod promotion;
mod recurrences;
mod recursion;
mod roots;
mod scalars;
mod screen;
mod source;
mod summarise;
mod tape;
mod task;
mod temporaries;
mod values;
mod vector;
mod watches;
mod way_back;
mod weights;
mod work_lists;

use std::collections::{BTreeMap, HashMap, HashSet};

use gridlift_ir::{Cause, Decline};
use gridlift_llvm::Opcode::{LLVMPHI, LLVMRet};
use gridlift_llvm::{Block, Item};
use gridlift_summary::{NodeId, Role, Summary};

use self::accesses::{Access, Accesses, Length, RootId};
pub use self::calls::Callees;
use self::control::Control;
use self::facts::{Fact, Facts};
use self::flatten::Recursion;
pub use self::foreign::{Passage, Passages};
use self::frame::Frame;
use self::instrument::Companions;
use self::parts::Parts;
use self::recursion::CheckedCall;
use self::roots::Source;
use self::scalars::Scalar;
pub use self::screen::{Outline, remove_unused_declarations};
use self::source::SourceLoop;
use self::tape::Tape;
use self::task::{Draft, Task};
use self::values::{Translator, Values};
use self::vector::VectorTask;
use crate::flow::Flow;
use crate::{LoopId, OriginalCode, Survey, rounding};

const MOST_OPTIMISED_ACCESSES: usize = 700;
const MOST_ACCESSES_OF_SPARE_VECTOR_TASK: usize = 40;

/// When a loop gets a vector task, if that would gain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vectors {
    /// Whatever its size.
    Always,
    /// Only if that takes little time to compile.
    IfSmall,
}

/// A loop whose task is ready, and that only waits to be diverted. Dropping it leaves the module as it was.
pub struct OuterLoop {
    /// What the runtime will know about it.
    pub summary: Summary,
    /// Whether the user's flags let the task round otherwise than the original loop.
    pub may_round_otherwise: bool,
    /// Whether it calls a function whose last bits a GPU may give otherwise.
    pub calls_inexact_maths: bool,
    /// Whether it has a part that runs ahead of the iterations.
    pub has_early_part: bool,
    /// Whether it has a part that is replayed in order.
    pub has_ordered_part: bool,
    /// Whether the runtime may hand the loop back before its end.
    pub may_stop_early: bool,
    /// Whether a list may fill up, after which the original loop calls the runtime again.
    pub may_pause: bool,
    original: OriginalCode,
    header: Block,
    has_ordinary_exit: bool,
    /// Whether it calls `erand48` or one of its kin.
    draws_numbers: bool,
    frame: Frame,
    task: Draft,
    companions: Companions,
    checked_calls: Vec<CheckedCall>,
    vector_task: Result<VectorTask, Decline>,
}

/// What an object says about an outer loop.
pub struct Description<'a> {
    /// The symbol that holds it.
    pub function: &'a str,
    /// Its source file.
    pub file: &'a str,
    /// Its line.
    pub line: u32,
    /// A union of the constants of [`gridlift_abi::Region`].
    pub flags: u32,
    /// Text that the object keeps for tools.
    pub notes: &'a str,
    /// The section for that.
    pub notes_section: &'a str,
}

/// A task, and what has been found out about it.
struct Body {
    task: Task,
    control: Control,
    accesses: Accesses,
    values: Values,
    facts: Facts,
    /// The address and the length of each access.
    addresses: Vec<NodeId>,
    lengths: Vec<NodeId>,
    /// The addresses of the global variables that are accessed.
    objects: HashMap<Item, NodeId>,
    /// Each block's stop markers, with their conditions.
    markers: BTreeMap<usize, Vec<(Item, NodeId)>>,
    /// The blocks of the original, and whether it lies in another loop.
    source_blocks: HashSet<Block>,
    is_in_loop: bool,
    /// Whether the original can end at its latch.
    has_ordinary_exit: bool,
}

/// What a task is to be made of.
#[derive(Clone, Copy)]
struct Request<'a> {
    source: &'a SourceLoop<'a>,
    callees: &'a Callees,
    name: &'a str,
    vectors: Vectors,
    has_calls: bool,
    recursion: Recursion,
}

impl Request<'_> {
    /// The frame gets room for some scalars.
    fn flattened(self, scalars: &[Scalar]) -> Result<Task, Decline> {
        let mut task = Task::copy_of(self.source, self.name, scalars)?;
        temporaries::localise(&mut task, self.source);
        flatten::flatten(&mut task, self.callees, self.recursion)?;
        if self.has_calls {
            forwarding::forward_integers(&task, self.source);
        }
        Ok(task)
    }
}

impl OuterLoop {
    /// Makes the task for a loop. Its symbol is `name`, and those of its other parts start so.
    pub fn of(
        survey: &Survey,
        id: LoopId,
        callees: &Callees,
        name: &str,
        vectors: Vectors,
    ) -> Result<Self, Decline> {
        let mut source = SourceLoop::new(&survey.flow, id.0)?;
        if source.only_breaks_at_latch() {
            source = source.without_ordinary_exit();
        }
        screen::check(&source, callees)?;
        screen::check_tables(survey, id)?;
        let called = survey.outline(id).callees;
        let request = Request {
            source: &source,
            callees,
            name,
            vectors,
            has_calls: !called.is_empty(),
            recursion: Recursion::Checked,
        };
        match Self::requested(request) {
            // The call may lie behind a switch that is off.
            Err(decline) if callees.lead_to_recursion(&called) => {
                let without = Request {
                    recursion: Recursion::Stops,
                    ..request
                };
                Self::requested(without).map_err(|_| decline)
            }
            outcome => outcome,
        }
    }

    fn requested(request: Request) -> Result<Self, Decline> {
        let Request {
            source, vectors, ..
        } = request;
        let task = request.flattened(&[])?;
        // Without calls, the optimiser has already put into registers all that it could.
        let scalars = if request.has_calls {
            promotion::carried_scalars(&task)
        } else {
            Vec::new()
        };
        match Self::from_task(task, source, vectors) {
            Err(decline) if !scalars.is_empty() => {
                let task = request.flattened(&scalars)?;
                if !promotion::promote(&task) {
                    return Err(decline);
                }
                Self::from_task(task, source, vectors).map_err(|_| decline)
            }
            outcome => outcome,
        }
    }

    fn from_task(task: Task, source: &SourceLoop, vectors: Vectors) -> Result<Self, Decline> {
        let Parts {
            body,
            split,
            arrays,
        } = Parts::of(task, source)?;
        let tape = Tape::of(&body, &split);
        let summary = summarise::summarise(&body, &split, &arrays, &tape)?;
        screen::check_size(&body, source, &summary)?;
        screen::check_rounding(&body)?;
        let may_round_otherwise = body.task.may_round_otherwise();
        let calls_inexact_maths = (body.task.all_instructions()).any(rounding::is_inexact_call);
        let draws_numbers = body.task.all_instructions().any(calls::draws_number);
        let may_pause = growth::may_pause(&body, &split, may_round_otherwise)?;
        let vector_task = match vectors {
            Vectors::IfSmall if body.accesses.list.len() > MOST_ACCESSES_OF_SPARE_VECTOR_TASK => {
                Err(Cause::Budget.because(
                    "a loop around it has one, and the body is too large to compile again",
                ))
            }
            _ => VectorTask::of(&body, &split, &arrays, &tape),
        };
        let companions = instrument::instrument(&body, &split, &arrays, &tape)?;
        let has_ordered_part = companions.replay.is_some();
        Ok(Self {
            may_round_otherwise,
            calls_inexact_maths,
            has_early_part: companions.advance.is_some(),
            has_ordered_part,
            may_pause,
            draws_numbers,
            may_stop_early: !body.markers.is_empty()
                || !summary.watches.is_empty()
                || summary.may_always_stop
                || has_ordered_part
                || companions.advance.is_some(),
            summary,
            original: body.task.original,
            header: source.flow.blocks[source.header],
            has_ordinary_exit: body.has_ordinary_exit,
            frame: body.task.frame,
            task: body.task.draft,
            companions,
            checked_calls: body.task.checked_calls,
            vector_task,
        })
    }

    /// The code that must give the task's bits. There is none if the flags leave those open.
    pub fn exact_original(&self) -> Option<OriginalCode> {
        (!self.may_round_otherwise).then(|| self.original.clone())
    }

    /// The names of the arrays of which each thread may get a copy, where the source has any.
    pub fn scratch_names(&self) -> Vec<&str> {
        let scratch = self.summary.arrays.iter().filter(|array| {
            array.shift.is_some() && array.role == Role::Parallel || array.role == Role::Stamped
        });
        scratch.map(|array| array.name.as_str()).collect()
    }

    /// The task that runs several iterations in each vector, as LLVM prints it, or why there is none.
    pub fn vector_task_text(&self) -> String {
        self.vector_task.as_ref().map_or_else(
            |reason| format!("; none: {reason}\n"),
            |task| task.draft.function().to_string() + "\n",
        )
    }

    /// Whether it has a task that runs several iterations in each vector.
    pub fn has_vector_task(&self) -> bool {
        self.vector_task.is_ok()
    }

    /// The task as LLVM prints it.
    pub fn task_text(&self) -> String {
        let copies = self.checked_calls.iter().flat_map(CheckedCall::functions);
        let functions = [self.task.function()].into_iter().chain(copies.copied());
        functions.map(|own| own.to_string() + "\n").collect()
    }
}

impl Body {
    fn of(mut task: Task, source: &SourceLoop, rewritten: Vec<RootId>) -> Result<Self, Decline> {
        let unusual = || Cause::Unsupported.because("its control flow is unusual");
        let flow = Flow::of(task.function()).ok_or_else(unusual)?;
        let is_outermost = |header: &&usize| flow.parent[**header].is_none();
        let is_simple = flow.loops.keys().filter(is_outermost).eq([&1])
            && flow
                .loops
                .keys()
                .all(|&header| flow.predecessors[header].len() == 2)
            && flow.blocks.len() == flow.loops[&1].len() + 2
            && flow.loop_of(flow.latches(1)[0]) == Some(1)
            && flow.successors[flow.latches(1)[0]].len() == 2;
        if !is_simple {
            return Err(unusual());
        }
        let mut accesses = Accesses::of(&task, &flow)?;
        accesses.rewritten = rewritten;
        let control = Control::of(flow);
        let mut values = Values::of(&mut task, &control, &accesses);

        let mut translator = Translator {
            task: &mut task,
            control: &control,
            accesses: &accesses,
            values: &mut values,
        };
        let endings = facts::all_endings(&mut translator);
        let addresses = accesses
            .list
            .iter()
            .map(|access| translator.any_value(access.pointer(), access.home))
            .collect();
        let mut length_of = |access: &Access| match access.length {
            Length::Fixed(bytes) => translator.values.graph.constant(bytes, 64),
            Length::Variable(bytes) => translator.any_value(bytes, access.home),
        };
        let lengths = accesses.list.iter().map(&mut length_of).collect();
        let mut objects = HashMap::new();
        for source in accesses.roots.iter().flat_map(|root| &root.sources) {
            if let &Source::Object(object) = source
                && object.is_global_variable()
            {
                objects.insert(object, translator.value(object, 0));
            }
        }
        let mut markers: BTreeMap<usize, Vec<_>> = BTreeMap::new();
        for (block, handle) in control.flow.blocks.iter().enumerate() {
            for marker in handle
                .instructions()
                .into_iter()
                .filter(|item| item.calls(calls::STOP))
            {
                markers
                    .entry(block)
                    .or_default()
                    .push((marker, translator.value(marker.operand(0), block)));
            }
        }

        let facts = Facts::of(&values, endings, &control, &accesses);
        let source_blocks = source
            .members
            .iter()
            .map(|&block| source.flow.blocks[block])
            .collect();
        let is_in_loop = source.flow.parent[source.header].is_some();
        let mut body = Self {
            task,
            control,
            accesses,
            values,
            facts,
            addresses,
            lengths,
            objects,
            markers,
            source_blocks,
            is_in_loop,
            has_ordinary_exit: source.exit.is_some(),
        };
        for length in growth::unforeseeable_lengths(&body) {
            body.facts.give_up_on(length, &body.values);
        }
        Ok(body)
    }

    /// Whether the optimiser had better not be helped: what it could then move out of loops would not fit the registers.
    fn is_huge(&self) -> bool {
        self.accesses.list.len() > MOST_OPTIMISED_ACCESSES
    }

    /// The block that stores the state.
    fn done(&self) -> Block {
        *self
            .control
            .flow
            .blocks
            .iter()
            .find(|block| block.terminator().is(LLVMRet))
            .expect("a task returns")
    }

    fn outer_phis(&self) -> Vec<Item> {
        self.control.flow.blocks[self.control.headers[0]]
            .instructions()
            .into_iter()
            .take_while(|item| item.is(LLVMPHI))
            .collect()
    }

    fn state_offset(&self, outer_phi: Item) -> usize {
        let initial = outer_phi
            .incoming()
            .into_iter()
            .find(|&(from, _)| from == self.task.entry);
        initial
            .and_then(|(_, value)| self.task.input_offset(value))
            .expect("a variable starts from the state")
    }

    fn variable_node(&self, outer_phi: Item) -> NodeId {
        self.values.variables[0]
            .iter()
            .find(|variable| variable.phi == outer_phi)
            .expect("it has a node")
            .node
    }

    /// The steps on whose conditions it depends whether an iteration of some loop reaches a block inside it.
    fn steps_within(
        &self,
        level: gridlift_summary::LoopId,
        block: usize,
    ) -> impl Iterator<Item = usize> {
        let header = self.control.headers[level.0];
        std::iter::successors(Some(block), |&step| Some(self.control.anchors[step]))
            .take_while(move |&step| step > header)
    }

    /// Those conditions.
    fn guards_within(
        &self,
        level: gridlift_summary::LoopId,
        block: usize,
    ) -> impl Iterator<Item = NodeId> {
        (self.steps_within(level, block)).map(|step| self.values.guards[step])
    }

    fn address_fact(&self, access: &Access) -> Fact {
        self.facts.get(self.addresses[access.position])
    }

    /// Whether the runtime could not bound an access, or only by a scan that costs as much as the loop.
    fn is_watched(&self, access: &Access) -> bool {
        let fact = self.address_fact(access);
        let depth = self.values.graph.depth(self.control.level(access.home));
        !fact.is_boundable()
            || !self.facts.get(self.lengths[access.position]).is_boundable()
            || depth > 1 && fact.looks_up_at(depth) && fact.changes_with_outer_loop()
    }
}
