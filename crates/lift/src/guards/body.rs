//! Puts the guards into one copy of a function.

use std::collections::{HashMap, HashSet};
use std::mem::offset_of;

use gridlift_abi::{Action, Guards, Heap, Manner, TWIN_SECTION, Touch, USE_DIMENSIONS};
use gridlift_llvm::Linkage::LLVMExternalWeakLinkage;
use gridlift_llvm::Opcode::{LLVMAlloca, LLVMInvoke, LLVMRet};
use gridlift_llvm::{Block, Builder, Item, Loops};

use super::cast::{Cast, Root};
use super::effects::{Access, Effect, Reader};
use super::nests::{Hoisted, Nest, Step};
use super::point::Point;
use super::runtime::Runtime;

/// A copy of a function that has no guards yet.
pub struct Body {
    /// The symbol of the plain function.
    name: String,
    function: Item,
    first_block: Block,
    /// In a root, the variable that holds its [`Manner`].
    manner: Option<Item>,
}

impl Body {
    pub fn of_twin(plain: Item, twin: Item) -> Self {
        Self {
            name: plain.name(),
            function: twin,
            first_block: twin.blocks()[0],
            manner: None,
        }
    }

    /// Gives a root its second body, and the ways into that.
    pub fn of_root(
        &Root {
            function,
            ref headers,
        }: &Root,
        runtime: &Runtime,
    ) -> Self {
        let second = function.double_body(headers);
        let manner = Builder::before(function.blocks()[0].terminator())
            .reserve(runtime.module.integer_type(64));
        for (position, &crossing) in second.crossings.iter().enumerate() {
            let may_be_handed_over = position == 0 && function.is_sole_definition();
            runtime.decide(crossing, may_be_handed_over.then_some(function), manner);
        }
        function.drop_promises();
        Self {
            name: function.name(),
            function,
            first_block: second.first_block,
            manner: Some(manner),
        }
    }

    /// `guarded` has what guarded code calls in place of each function.
    pub fn guard(
        self,
        cast: &Cast,
        guarded: &HashMap<Item, Item>,
        reader: &mut Reader,
        runtime: &mut Runtime,
    ) {
        self.make_room_for_sequels(reader);
        let blocks = self.blocks();
        let instructions: Vec<Item> = blocks
            .iter()
            .flat_map(|block| block.instructions())
            .collect();
        let step = |&instruction: &Item| {
            Some(Step {
                instruction,
                effect: reader.effect(instruction)?,
            })
        };
        let steps: Vec<Step> = instructions.iter().filter_map(step).collect();
        let mut variables = self.function.blocks()[0]
            .instructions()
            .into_iter()
            .chain(instructions.iter().copied());
        let shares_stack =
            variables.any(|variable| variable.is(LLVMAlloca) && !reader.privacy.covers(variable));

        let loops = Loops::of(self.function);
        let (nests, mut single) = divide(&blocks, steps, cast, &loops);
        let plans: Vec<_> = nests.iter().map(|nest| nest.plan(&loops)).collect();
        let has_checks = |position: &usize| {
            plans[*position]
                .as_ref()
                .is_some_and(|plan| !plan.remaining.is_empty())
        };
        let copy = |position: usize| {
            (
                position,
                loops.copy(nests[position].header, nests[position].start),
            )
        };
        let choices: HashMap<usize, Item> = (0..nests.len()).filter(has_checks).map(copy).collect();

        let mut writer = Writer {
            body: &self,
            cast,
            guarded,
            runtime,
        };
        for (position, (nest, plan)) in nests.iter().zip(plans).enumerate() {
            let Some(plan) = plan else {
                writer.close(nest.start, nest.steps[0].instruction, Action::Loop);
                continue;
            };
            if let Some(&choice) = choices.get(&position) {
                writer.choose_copy(choice, plan.remaining[0].instruction);
            }
            plan.hoisted
                .iter()
                .for_each(|hoisted| writer.hoisted(hoisted));
            single.extend(plan.remaining);
        }
        let returns: Vec<Item> = instructions
            .into_iter()
            .filter(|instruction| instruction.is(LLVMRet))
            .collect();
        for step in single.iter() {
            writer.step(step);
        }
        writer.renew_parameters(self.first_block.instructions()[0]);
        for leaving in returns.into_iter() {
            writer.leave(leaving, shares_stack);
        }
        loops.merge_copies();
        self.function.set_originals_apart(&self.blocks());
    }

    /// A call that may throw ends its block, and the next block may have other ways in. No block may be added once the
    /// loops have been analysed.
    fn make_room_for_sequels(&self, reader: &mut Reader) {
        for call in self.blocks().into_iter().map(Block::terminator) {
            if call.is(LLVMInvoke)
                && let Some(Effect::Library(needs)) = reader.effect(call)
                && needs.iter().any(|need| need.has_sequel())
            {
                call.continuation();
            }
        }
    }

    /// Guarded code never leads back to plain code, so these are all that follow the first.
    fn blocks(&self) -> Vec<Block> {
        let mut reached = HashSet::from([self.first_block]);
        let mut pending = vec![self.first_block];
        while let Some(block) = pending.pop() {
            pending.extend(
                block
                    .successors()
                    .into_iter()
                    .filter(|&next| reached.insert(next)),
            );
        }
        self.function
            .blocks()
            .into_iter()
            .filter(|block| reached.contains(block))
            .collect()
    }
}

/// Returns the nests that have steps, and the steps outside them.
fn divide(
    blocks: &[Block],
    steps: Vec<Step>,
    cast: &Cast,
    loops: &Loops,
) -> (Vec<Nest>, Vec<Step>) {
    let block_of = |step: &Step| {
        step.instruction
            .block()
            .expect("an instruction lies in a block")
    };
    let opening = steps.iter().filter(|step| cast.opens(&step.effect));
    let repeating: HashSet<Block> = opening
        .flat_map(|step| loops.around(block_of(step)))
        .collect();
    let nest_of = |block: Block| {
        loops
            .around(block)
            .take_while(|header| !repeating.contains(header))
            .last()
    };

    let mut sizes: HashMap<Block, usize> = HashMap::new();
    for &block in blocks {
        for header in nest_of(block).into_iter() {
            *sizes.entry(header).or_default() += block.instructions().len();
        }
    }
    let mut nests: Vec<Nest> = Vec::new();
    let mut positions: HashMap<Block, Option<usize>> = HashMap::new();
    let mut single = Vec::new();
    for step in steps {
        let position = nest_of(block_of(&step)).and_then(|header| {
            *positions.entry(header).or_insert_with(|| {
                let start = loops.prepare(header)?;
                nests.push(Nest {
                    header,
                    start,
                    steps: Vec::new(),
                    instructions: sizes[&header],
                });
                Some(nests.len() - 1)
            })
        });
        position
            .map_or(&mut single, |position| &mut nests[position].steps)
            .push(step);
    }
    (nests, single)
}

struct Writer<'a> {
    body: &'a Body,
    cast: &'a Cast,
    guarded: &'a HashMap<Item, Item>,
    runtime: &'a mut Runtime,
}

impl Writer<'_> {
    fn point(&mut self, before: Item, about: Item, action: Action) -> Point<'_> {
        let spot = self.runtime.spot(&self.body.name, about, action);
        Point {
            builder: Builder::before(before),
            spot,
            runtime: self.runtime,
        }
    }

    fn close(&mut self, before: Item, about: Item, action: Action) {
        self.point(before, about, action)
            .tell(offset_of!(Guards, close), &[]);
    }

    fn choose_copy(&mut self, choice: Item, about: Item) {
        let flag = self.runtime.module.integer_type(1);
        choice.set_condition(self.point(choice, about, Action::Loop).ask(
            offset_of!(Guards, needs_checks),
            flag,
            &[],
        ));
    }

    fn hoisted(
        &mut self,
        Hoisted {
            instruction,
            touch,
            sweep,
        }: &Hoisted,
    ) {
        let point = self.point(sweep.before, *instruction, Action::Access);
        let address = point
            .builder
            .displace(sweep.base, point.builder.word(sweep.offset));
        if sweep.dimensions.is_empty() {
            return point.touch(*touch, address, sweep.bytes);
        }
        let mut arguments = vec![point.builder.word(*touch as i64), address, sweep.bytes];
        for dimension in (0..USE_DIMENSIONS).map(|position| sweep.dimensions.get(position)) {
            let unused = [point.builder.word(1), point.builder.word(0)];
            arguments.extend(dimension.map_or(unused, |own| [own.count, point.word(own.stride)]));
        }
        point.tell(offset_of!(Guards, touch_box), &arguments);
    }

    fn step(
        &mut self,
        &Step {
            instruction,
            ref effect,
        }: &Step,
    ) {
        match *effect {
            Effect::Accesses(ref accesses) => {
                let point = self.point(instruction, instruction, Action::Access);
                for &Access {
                    address,
                    bytes,
                    is_store,
                } in accesses
                {
                    point.touch(
                        if is_store {
                            Touch::Overwrite
                        } else {
                            Touch::Read
                        },
                        address,
                        bytes,
                    );
                }
            }
            Effect::Bulk(_) => self.bulk(instruction),
            Effect::Library(ref needs) => {
                let point = self.point(instruction, instruction, Action::Access);
                for &need in needs.iter() {
                    point.need(need);
                }
                for &need in needs.iter().filter(|need| need.has_sequel()) {
                    let after = instruction.continuation();
                    self.point(after, instruction, Action::Access).sequel(need);
                }
            }
            Effect::Region { frame_bytes, .. } => {
                let builder = Builder::before(instruction);
                let arguments = [instruction.arguments(), vec![builder.word(frame_bytes)]].concat();
                let has_run = self.runtime.call(
                    &builder,
                    offset_of!(Guards, run),
                    Some(instruction.ty()),
                    &arguments,
                );
                instruction.replace_by(has_run);
            }
            Effect::LeastWork => instruction.replace_by(instruction.ty().zero()),
            Effect::Call(callee) => self.call(instruction, callee),
            Effect::CallByAddress | Effect::CallElsewhere if self.cast.looks_up(effect) => {
                self.look_up(instruction)
            }
            Effect::CallByAddress | Effect::CallElsewhere => {
                self.close(instruction, instruction, Action::Call)
            }
            Effect::Allocates(heap) => self.allocate(instruction, heap),
            Effect::Clears(size) => {
                let after = instruction
                    .next_instruction()
                    .expect("a call does not end its block");
                let point = self.point(after, instruction, Action::Access);
                point.touch(Touch::Overwrite, instruction, point.bytes(size));
            }
            Effect::Releases(heap) => {
                let point = self.point(instruction, instruction, Action::Call);
                let block = instruction.operand(0);
                let bytes = instruction.arguments().get(1).copied();
                let bytes = bytes.unwrap_or(point.builder.word(0));
                let arguments = [
                    point.builder.word(heap as i64),
                    block,
                    bytes,
                    instruction.callee(),
                ];
                let released = point.ask(offset_of!(Guards, release), block.ty(), &arguments);
                instruction.set_operand(0, released);
                instruction.redirect(instruction.callee());
            }
            Effect::EndsLife { address, bytes } => {
                let point = self.point(instruction, instruction, Action::Return);
                point.tell(
                    offset_of!(Guards, end_life),
                    &[address, point.builder.word(bytes)],
                );
            }
            Effect::CutsStack(top) => {
                let point = self.point(instruction, instruction, Action::Return);
                point.tell(
                    offset_of!(Guards, leave),
                    &[point.builder.word(Manner::HandedOver as i64), top],
                );
            }
            Effect::Closes(action) => self.close(instruction, instruction, action),
        }
    }

    fn bulk(&mut self, call: Item) {
        let point = self.point(call, call, Action::Access);
        let service = if call.calls("llvm.memset") {
            offset_of!(Guards, fill)
        } else {
            offset_of!(Guards, copy)
        };
        let arguments = [
            call.operand(0),
            point.word(call.operand(1)),
            call.operand(2),
        ];
        call.set_operand(2, point.ask(service, call.operand(2).ty(), &arguments));
    }

    fn call(&mut self, call: Item, callee: Item) {
        let Some(&guarded) = self.guarded.get(&callee) else {
            return self.close(call, call, Action::Call);
        };
        self.read_arguments(call);
        if guarded == callee {
            self.runtime.call(
                &Builder::before(call),
                offset_of!(Guards, hand_over),
                None,
                &[callee],
            );
        }
        call.redirect(guarded);
    }

    fn look_up(&mut self, call: Item) {
        self.read_arguments(call);
        let module = self.runtime.module;
        let [first, end] = ["start", "stop"]
            .map(|side| module.weak_symbol(&format!("__{side}_{TWIN_SECTION}"), true));
        let point = self.point(call, call, Action::Call);
        call.redirect(point.ask(
            offset_of!(Guards, resolve),
            module.pointer_type(),
            &[call.callee(), first, end],
        ));
    }

    /// The call itself copies what it passes by value.
    fn read_arguments(&mut self, call: Item) {
        for (position, argument) in call.arguments().into_iter().enumerate() {
            let bytes = call.bytes_by_value(position);
            if bytes > 0 {
                let point = self.point(call, call, Action::Access);
                point.touch(Touch::Read, argument, point.builder.word(bytes));
            }
        }
    }

    /// The copies that a call has made of its arguments begin and end their lives unseen.
    fn renew_parameters(&mut self, before: Item) {
        let function = self.body.function;
        for (position, parameter) in function.parameters().into_iter().enumerate() {
            let bytes = function.bytes_by_value(position);
            if bytes > 0 {
                let point = self.point(before, before, Action::Return);
                point.tell(
                    offset_of!(Guards, end_life),
                    &[parameter, point.builder.word(bytes)],
                );
            }
        }
    }

    fn allocate(&mut self, call: Item, heap: Heap) {
        let module = self.runtime.module;
        let pointer = module.pointer_type();
        let parameters = [module.integer_type(64), pointer];
        let without_throwing =
            |name| module.declare(name, Some(pointer), &parameters, LLVMExternalWeakLinkage);
        let attempt = match heap {
            Heap::C => call.callee(),
            Heap::Objects => without_throwing("_ZnwmRKSt9nothrow_t"),
            Heap::Arrays => without_throwing("_ZnamRKSt9nothrow_t"),
        };
        let point = self.point(call, call, Action::Call);
        let arguments = [
            point.builder.word(heap as i64),
            call.operand(0),
            call.callee(),
            attempt,
        ];
        call.redirect(point.ask(offset_of!(Guards, allocate), pointer, &arguments));
    }

    /// `shares_stack` says whether a region may have used one of the function's variables.
    fn leave(&mut self, leaving: Item, shares_stack: bool) {
        self.renew_parameters(leaving);
        let manner = self.body.manner;
        if manner.is_none() && !shares_stack {
            return;
        }
        let point = self.point(leaving, leaving, Action::Return);
        let top = if shares_stack {
            leaving.top_of_frame()
        } else {
            point.builder.word(0)
        };
        let of_twin = point.builder.word(Manner::HandedOver as i64);
        let manner = manner.map_or(of_twin, |variable| {
            point.builder.load(of_twin.ty(), variable)
        });
        point.tell(offset_of!(Guards, leave), &[manner, top]);
    }
}
