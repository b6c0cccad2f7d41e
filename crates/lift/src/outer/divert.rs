//! Puts the call of the runtime in front of the original loop.
//!
//! ```text
//! estimate ──small──────────────────────────▶ original loop ──▶ tell the runtime ──▶ on
//!    └─▶ runtime ──refused, or stopped part-way──▲                                  ▲
//!           └─────────────────────finished──────────────────────────────────────────┘
//! ```

use std::collections::{BTreeMap, HashMap};
use std::mem::offset_of;

use gridlift_abi::{ENTRY_SYMBOL, Estimate, Region, RegionState};
use gridlift_llvm::IntPredicate::LLVMIntEQ;
use gridlift_llvm::Linkage::LLVMExternalWeakLinkage;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Block, Builder, Global, Item, Module};

use super::estimate;
use super::frame::{Promoted, WORD};
use super::recursion::CheckedCall;
use super::source::SourceLoop;
use super::way_back::WayBack;
use super::{Description, OuterLoop};
use crate::flow::Flow;

/// The globals that describe a loop to the runtime.
struct Descriptor {
    region: Item,
    state: Item,
}

/// The blocks and the variables on the way through the runtime.
struct Detour {
    /// It leads into the original loop.
    start: Block,
    /// For a call that is too small.
    skipped: Block,
    call: Block,
    /// For a call of which the runtime has run all or a part.
    ran: Block,
    frame: Item,
    estimate: Item,
}

impl Detour {
    fn call_runtime(&self, inputs: &HashMap<usize, Item>, work: Item, descriptor: &Descriptor) {
        let builder = Builder::at_end(self.call);
        let module = builder.module;
        for (&offset, &value) in inputs.iter().collect::<BTreeMap<_, _>>() {
            let is_narrow = value.ty().integer_bits().is_some_and(|bits| bits < 64);
            let value = if is_narrow {
                builder.resize(value, module.integer_type(64), false)
            } else {
                value
            };
            builder.store(value, builder.field(self.frame, offset));
        }
        let blank = module.words_type(size_of::<Estimate>() / WORD).zero();
        builder.store(blank, self.estimate);
        let parallel_work = builder.field(self.estimate, offset_of!(Estimate, parallel_work));
        builder.store(work, parallel_work);
        let arguments = [descriptor.region, self.frame, self.estimate];
        let has_run = builder.call(
            runtime_entry(module),
            Some(module.integer_type(1)),
            &arguments,
        );
        builder.branch(has_run.cold(), self.ran, self.start);
    }
}

fn runtime_entry(module: Module) -> Item {
    let parameters = [module.pointer_type(); 3];
    module.declare(
        ENTRY_SYMBOL,
        Some(module.integer_type(1)),
        &parameters,
        LLVMExternalWeakLinkage,
    )
}

impl OuterLoop {
    /// Gives each input a use at the head of the loop. Diverting a region keeps such uses up to date, but not handles.
    pub fn hold_inputs(&mut self) {
        let first = self
            .header
            .instructions()
            .into_iter()
            .find(|instruction| !instruction.is(LLVMPHI));
        let builder = Builder::before(first.expect("a block has a last instruction"));
        for field in self
            .frame
            .inputs
            .iter_mut()
            .filter(|field| !field.value.is_constant())
        {
            field.value = builder.freeze(field.value);
        }
    }

    /// What an input is on the way from `start` into the loop. The use that has held it is removed.
    fn release_input(&self, held: Item, start: Block, builder: &Builder) -> Item {
        if held.is_constant() {
            return held;
        }
        let value = held.operand(0);
        held.erase();
        let is_merged = value.is(LLVMPHI) && value.block() == Some(self.header);
        builder.freeze(if is_merged {
            value.operand(way_from(value, start))
        } else {
            value
        })
    }

    /// The original loop, as it stands now that others have been diverted.
    fn source_in<'a>(&self, flow: &'a Flow) -> SourceLoop<'a> {
        let source = SourceLoop::new(flow, flow.number[&self.header]);
        let source = source.expect("diverting keeps a loop's latch");
        if self.has_ordinary_exit {
            source
        } else {
            source.without_ordinary_exit()
        }
    }

    /// Loops are diverted from the outside in, and after all regions.
    pub fn divert(mut self, description: &Description) {
        // Counting a pause slows each iteration a little, which a loop that is seldom tried would never make up for.
        self.may_pause &= description.flags & Region::IS_FALLBACK == 0;
        let host = self.header.function();
        let module = host.module();
        let flow = Flow::of(host).expect("diverting keeps loops well formed");
        let source = self.source_in(&flow);
        let results = source.results();
        let is_known = |value: &Item| self.frame.results.iter().any(|field| field.value == *value);
        let can_finish = source.exit.is_some() && results.iter().all(is_known);
        let latch = flow.blocks[source.latch];
        let early_exits = early_exits(&source);
        let outside = flow.predecessors[source.header]
            .iter()
            .filter(|from| !source.members.contains(from));
        let entry = self
            .header
            .interpose(&outside.map(|&from| flow.blocks[from]).collect::<Vec<_>>());
        let way_back = self
            .may_pause
            .then(|| WayBack::open(entry, self.header, latch));
        let before = way_back.as_ref().map_or(entry, |way| way.before);
        let start = self.header.interpose(&[before]);
        let [call, ran, large, alone, skipped] = ["call", "ran", "large", "alone", "skipped"]
            .map(|name| host.add_block(&format!("gridlift.{name}")));
        let top = Builder::before(host.entry_block().expect("it has a body").instructions()[0]);
        let detour = Detour {
            start,
            skipped,
            call,
            ran,
            frame: top.reserve(module.words_type(self.frame.bytes / WORD)),
            estimate: top.reserve(module.words_type(size_of::<Estimate>() / WORD)),
        };
        let frame = detour.frame;

        before.terminator().erase();
        let builder = Builder::at_end(before);
        let inputs = self.inputs_at(start, &builder);
        let size = estimate::estimate(&builder, &self.summary, &inputs);
        let descriptor = self.describe(description, can_finish, &size);
        let work = builder.cast(LLVMSIToFP, size.work, module.double_type());
        let threshold = builder.field(descriptor.state, offset_of!(RegionState, least_work));
        let least_work = builder.load(work.ty(), threshold);
        builder.branch(builder.is_less_real(work, least_work), skipped, large);
        let builder = Builder::at_end(large);
        builder.branch(builder.is_null(runtime_entry(module)), alone, call);
        // Without a runtime, no later call gets this far.
        let builder = Builder::at_end(alone);
        builder.store(builder.word(f64::INFINITY.to_bits() as i64), threshold);
        builder.jump(skipped);
        Builder::at_end(skipped).jump(start);

        if let Some(way_back) = &way_back {
            Builder::at_end(call).store(way_back.last_pause, frame);
        }
        detour.call_runtime(&inputs, work, &descriptor);
        for promoted in &self.frame.scalars {
            store_back(
                promoted,
                inputs[&promoted.offset],
                frame,
                &Builder::at_end(ran),
            );
        }
        let finished = can_finish.then(|| host.add_block("gridlift.finished"));
        match finished {
            Some(finished) if !self.may_stop_early => _ = Builder::at_end(ran).jump(finished),
            _ => self.resume(&detour, finished),
        }

        if let Some(way_back) = way_back {
            way_back.close(start, skipped, &[call, ran], frame);
        }
        for (from, to) in early_exits {
            // Telling adds a second way onward, so that must lead to a block without phis.
            let onward = to.interpose(&[from]);
            tell_runtime(onward.interpose(&[from]), &descriptor);
        }
        if let Some(exit) = source.exit {
            let onward = latch.successors()[exit].interpose(&[latch]);
            tell_runtime(onward.interpose(&[latch]), &descriptor);
            if let Some(finished) = finished {
                self.hand_on_results(&source, results, frame, [finished, onward]);
            }
        }
        host.drop_promises();
        let drafts = [
            Some(self.task),
            self.vector_task.ok().map(|task| task.draft),
            self.companions.advance,
            self.companions.replay,
            self.companions.dry_run,
        ];
        for draft in drafts.into_iter().flatten() {
            draft.keep();
        }
        self.checked_calls.into_iter().for_each(CheckedCall::keep);
    }

    /// What the frame starts with on the way from `start` into the loop, by offset.
    fn inputs_at(&self, start: Block, builder: &Builder) -> HashMap<usize, Item> {
        let mut inputs = HashMap::new();
        for field in &self.frame.inputs {
            let value = self.release_input(field.value, start, builder);
            inputs.insert(field.offset, value);
        }
        for field in &self.frame.variables {
            let mut initial = field.value.operand(way_from(field.value, start));
            if initial.integer().is_none() {
                initial = builder.freeze(initial);
            }
            inputs.insert(field.offset, initial);
        }
        for Promoted { scalar, offset } in &self.frame.scalars {
            let initial = builder.load_unaligned(scalar.ty, scalar.address(builder));
            inputs.insert(*offset, builder.freeze(initial));
        }
        inputs
    }

    /// Has the original loop go on from where the runtime has stopped, unless that has `finished` it.
    fn resume(&self, detour: &Detour, finished: Option<Block>) {
        let Detour { start, frame, .. } = *detour;
        let builder = Builder::at_end(detour.ran);
        let at_start = Builder::before(start.terminator());
        for field in &self.frame.variables {
            let way = way_from(field.value, start);
            let first = at_start.phi(field.value.ty());
            for from in [detour.skipped, detour.call] {
                first.add_incoming(from, field.value.operand(way));
            }
            let reached = builder.load(field.value.ty(), builder.field(frame, field.offset));
            first.add_incoming(detour.ran, reached);
            field.value.set_operand(way, first);
        }
        match finished {
            Some(finished) => {
                let answer = builder.load(builder.module.integer_type(64), frame);
                let ended = builder.word(gridlift_abi::OuterLoop::FINISHED as i64);
                builder.branch(builder.compare(LLVMIntEQ, answer, ended), finished, start)
            }
            None => builder.jump(start),
        };
    }

    /// Gives the code after the loop its results from the frame, on the way from `finished` to `onward`.
    fn hand_on_results(
        &self,
        source: &SourceLoop,
        results: Vec<Item>,
        frame: Item,
        [finished, onward]: [Block; 2],
    ) {
        let builder = Builder::at_end(finished);
        let load = |&value: &Item| {
            let field = self.frame.results.iter().find(|field| field.value == value);
            let offset = field
                .expect("a loop that can finish has its results in the frame")
                .offset;
            builder.load(value.ty(), builder.field(frame, offset))
        };
        let copies: Vec<Item> = results.iter().map(load).collect();
        builder.jump(onward);
        // The header's phis may start from a result of the loop's run before.
        let may_see_copy = |user: &Item| {
            !source.holds(*user) || user.block() == Some(self.header) && user.is(LLVMPHI)
        };
        for (value, copy) in results.into_iter().zip(copies) {
            let mut users = value.users();
            users.retain(may_see_copy);
            value.merge(copy, &users);
        }
    }

    /// Laid out as [`gridlift_abi::OuterLoop`]. A last field keeps the notes for as long as the linker keeps the loop.
    fn describe(
        &self,
        description: &Description,
        can_finish: bool,
        size: &estimate::Estimate,
    ) -> Descriptor {
        let module = self.header.function().module();
        let add = |part: &str, contents: Item, is_constant: bool, section: Option<&str>| {
            let name = format!("{}.{part}", self.task.function().name());
            let alignment = if contents.ty().is_struct() {
                WORD as u32
            } else {
                1
            };
            module.add_global(Global {
                name: &name,
                contents,
                is_constant,
                alignment,
                section,
            })
        };
        let text = |part: &str, text: &str| {
            add(
                part,
                module.bytes(format!("{text}\0").as_bytes()),
                true,
                None,
            )
        };
        let null = module.pointer_type().zero();
        let word = |number: usize| module.integer_type(64).constant(number as i64);
        let half = |number: u32| module.integer_type(32).constant(number.into());
        let companion = |draft: &Option<super::task::Draft>| {
            draft.as_ref().map_or(null, |draft| draft.function())
        };
        let mut flags = description.flags | Region::IS_OUTER_LOOP | Region::HAS_FULL_STATE;
        if !can_finish {
            flags |= Region::NEVER_FINISHES;
        }
        if !size.is_guess {
            flags |= Region::IS_COUNTED;
        }
        if self.may_pause {
            flags |= Region::MAY_PAUSE;
        }
        if self.draws_numbers {
            flags |= Region::DRAWS_NUMBERS;
        }
        let vector_task = self.vector_task.as_ref().map_or(null, |task| {
            let element_bytes = add("elements", module.bytes(&task.element_bytes), true, None);
            let needs_stack = module.integer_type(8).constant(task.needs_stack.into());
            add(
                "vectors",
                module.structure(&[task.draft.function(), element_bytes, needs_stack]),
                true,
                None,
            )
        });
        let summary = self.summary.encode();
        let state = add(
            "state",
            module.structure(&[word(0), null, null, word(0), word(0)]),
            false,
            None,
        );
        let fields = [
            text("function", description.function),
            text("file", description.file),
            half(description.line),
            half(flags),
            null,
            null,
            null,
            word(0),
            null,
            word(0),
            state,
            add("summary", module.bytes(&summary), true, None),
            word(summary.len()),
            self.task.function(),
            companion(&self.companions.advance),
            companion(&self.companions.replay),
            companion(&self.companions.dry_run),
            vector_task,
            add(
                "notes",
                module.bytes(description.notes.as_bytes()),
                true,
                Some(description.notes_section),
            ),
        ];
        Descriptor {
            region: add("region", module.structure(&fields), true, None),
            state,
        }
    }
}

/// A scalar that is unchanged is stored into the frame instead, because another thread may own what this loop never wrote.
fn store_back(promoted: &Promoted, initial: Item, frame: Item, builder: &Builder) {
    let Promoted { scalar, offset } = *promoted;
    let bytes = builder.module.layout().stored_size(scalar.ty);
    let bits = builder.module.integer_type(8 * bytes as u32);
    let field = builder.field(frame, offset);
    let last = builder.load(bits, field);
    let first = builder.cast(LLVMBitCast, initial, bits);
    let is_unchanged = builder.compare(LLVMIntEQ, first, last);
    let target = builder.select(is_unchanged, field, scalar.address(builder));
    builder.store_unaligned(last, target);
}

/// The edges on which a loop ends before its latch says so, and the program goes on.
fn early_exits(source: &SourceLoop) -> Vec<(Block, Block)> {
    let mut edges = Vec::new();
    for &member in source
        .members
        .iter()
        .filter(|&&member| member != source.latch || source.exit.is_none())
    {
        let from = source.flow.blocks[member];
        let is_onward =
            |to: &Block| !source.holds(to.terminator()) && !to.terminator().is(LLVMUnreachable);
        if from.terminator().is(LLVMBr) {
            edges.extend(
                from.successors()
                    .into_iter()
                    .filter(is_onward)
                    .map(|to| (from, to)),
            );
        }
    }
    edges
}

/// Which of a phi's operands belongs to a block.
fn way_from(phi: Item, block: Block) -> u32 {
    phi.incoming()
        .iter()
        .position(|&(from, _)| from == block)
        .expect("a phi has a value for each edge") as u32
}

/// Calls the hook through which the runtime times the original loop. The block only jumps.
fn tell_runtime(block: Block, descriptor: &Descriptor) {
    let onward = block.successors()[0];
    let telling = block.function().add_block("gridlift.tell");
    block.terminator().erase();
    let builder = Builder::at_end(block);
    let hook = builder.load(
        builder.module.pointer_type(),
        builder.field(descriptor.state, offset_of!(RegionState, after_original)),
    );
    builder.branch(builder.is_null(hook), onward, telling);
    let builder = Builder::at_end(telling);
    builder.call(hook, None, &[descriptor.region]).cold();
    builder.jump(onward);
}
