//! A copy of a loop in a function of its own, which becomes the task that each thread runs.

use std::collections::HashSet;

use gridlift_ir::{Cause, Decline};
use gridlift_llvm::Linkage::LLVMInternalLinkage;
use gridlift_llvm::Opcode::*;
use gridlift_llvm::{Block, Builder, Item, Layout, LoopCopy, Module, Ty};

use super::frame::{Frame, WORD};
use super::recursion::CheckedCall;
use super::scalars::Scalar;
use super::source::SourceLoop;
use crate::fusion::{self, Fusion, OriginalCode};
use crate::rounding;

/// A function that is removed from its module unless it is kept.
pub struct Draft(Option<Item>);

impl Draft {
    /// A function for the same processor as `host`.
    pub fn new(host: Item, name: &str, result: Option<Ty>, parameters: &[Ty]) -> Self {
        let function = host
            .module()
            .declare(name, result, parameters, LLVMInternalLinkage);
        function.inherit_attributes(host);
        Self(Some(function))
    }

    pub fn function(&self) -> Item {
        self.0.expect("only `keep` takes the function")
    }

    pub fn keep(mut self) -> Item {
        self.0.take().expect("only `keep` takes the function")
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Item::erase);
    }
}

/// The copy. Its entry block loads the inputs and the state, and its `done` block stores the state.
pub struct Task {
    pub draft: Draft,
    pub frame: Frame,
    /// The function that holds the original.
    pub host: Item,
    pub original: OriginalCode,
    pub entry: Block,
    /// Whether it assigns to a whole allocatable array of the host's, which the first iteration may have to allocate.
    pub may_allocate_first: bool,
    /// Its calls of recursive functions.
    pub checked_calls: Vec<CheckedCall>,
    /// What each stop marker stands for.
    pub stops: Vec<Stop>,
    /// Set if some were taken for the growth of a list: why the loop gets no task if they prove to be something else.
    pub unless_it_pauses: Option<Decline>,
}

/// Something that only the original loop may do.
pub struct Stop {
    /// The end of a sentence about an iteration.
    pub what: String,
    /// Whether the loop may carry on afterwards, as after a warning and not after a `break`.
    pub loop_goes_on: bool,
}

impl Stop {
    /// One after which no iteration is expected.
    pub fn for_good(what: &str) -> Self {
        Self {
            what: what.to_owned(),
            loop_goes_on: false,
        }
    }
}

/// The parameters of a task.
pub struct Parameters {
    pub frame: Item,
    pub state: Item,
    pub count: Item,
    pub workspace: Item,
}

fn fits_word(value: Item, layout: Layout) -> bool {
    value.ty().is_sized() && layout.size(value.ty()) as usize <= WORD
}

impl Task {
    /// The frame gets room for some scalars, which are promoted later.
    pub fn copy_of(source: &SourceLoop, name: &str, scalars: &[Scalar]) -> Result<Self, Decline> {
        let flow = source.flow;
        let host = flow.blocks[source.header].function();
        let module = host.module();
        let variables = source.variables();
        let results = source.results();
        if !variables
            .iter()
            .chain(&results)
            .all(|&value| fits_word(value, module.layout()))
        {
            return Err(Cause::Unsupported.because("it carries a value that is wider than 64 bits"));
        }
        let Outside { imports, inputs } = Outside::of(source)?;

        let pointer = module.pointer_type();
        let parameters = [pointer, pointer, module.integer_type(64), pointer];
        let draft = Draft::new(host, name, Some(module.integer_type(8)), &parameters);
        let [entry, done, stopped] =
            ["entry", "done", "stopped"].map(|name| draft.function().add_block(name));
        let blocks: Vec<Block> = source
            .members
            .iter()
            .map(|&block| flow.blocks[block])
            .collect();
        let mut task = Self {
            draft,
            frame: Frame::new(&variables, &results, scalars),
            host,
            original: OriginalCode {
                blocks: blocks.clone(),
                callees: Vec::new(),
            },
            entry,
            may_allocate_first: false,
            checked_calls: Vec::new(),
            stops: Vec::new(),
            unless_it_pauses: None,
        };
        let state = task.parameters().state;
        let builder = Builder::at_end(entry);
        let inputs: Vec<[Item; 2]> = inputs
            .into_iter()
            .map(|value| [value, task.load_input(&builder, value)])
            .collect();
        let initial_values: Vec<[Item; 2]> = (task.frame.variables.iter())
            .map(|field| {
                [
                    field.value,
                    builder.load(field.value.ty(), builder.field(state, field.offset)),
                ]
            })
            .collect();
        let copy = LoopCopy {
            blocks: &blocks,
            latch: flow.blocks[source.latch],
            imports: &imports,
            inputs: &inputs,
            initial_values: &initial_values,
            entry,
            done: if source.exit.is_some() { done } else { stopped },
            stopped,
        };
        let final_values: Vec<Item> = variables
            .iter()
            .map(|&phi| source.next_value(phi))
            .chain(results)
            .collect();
        task.fill(&copy, done, &final_values);
        if source.exit.is_none() {
            task.give_latch_an_exit(done);
        }
        Ok(task)
    }

    /// Copies the loop in, and ends the task by storing the copies of `final_values`.
    fn fill(&self, copy: &LoopCopy, done: Block, final_values: &[Item]) {
        // The copy may have lost a use of a product, so its fusions are those of the original.
        let fixes_fusions = fusion::can_be_fixed(self.host);
        let fusions = if fixes_fusions {
            fusion::predict_all(copy.blocks)
        } else {
            Vec::new()
        };
        let mut wanted = final_values.to_vec();
        wanted.extend(fusions.iter().map(|fusion| fusion.sum));
        let copies = copy.make(&wanted);
        let (copied_values, copied_sums) = copies.split_at(final_values.len());

        let builder = Builder::at_end(done);
        let fields = self.frame.variables.iter().chain(&self.frame.results);
        for (&value, field) in copied_values.iter().zip(fields) {
            builder.store(value, builder.field(self.parameters().state, field.offset));
        }
        builder.leave(Some(builder.integer(8, 1)));
        Builder::at_end(copy.stopped).leave(Some(builder.integer(8, 0)));
        if fixes_fusions {
            let copied_fusions: Vec<Fusion> = (fusions.iter().zip(copied_sums))
                .map(|(fusion, &sum)| fusion.of_copy(sum))
                .collect();
            fusion::fix_copy(self.function(), &copied_fusions);
        }
    }

    /// The exit is never taken, but the count of iterations will need it.
    fn give_latch_an_exit(&self, done: Block) {
        let header = self.entry.successors()[0];
        let is_latch = |block: &Block| *block != self.entry && block.successors().contains(&header);
        let latch = self
            .function()
            .blocks()
            .into_iter()
            .find(is_latch)
            .expect("a loop has a latch");
        let jump = header.interpose(&[latch]).terminator();
        let builder = Builder::before(jump);
        builder.branch(builder.is_null(self.parameters().count), done, header);
        jump.erase();
    }

    pub fn function(&self) -> Item {
        self.draft.function()
    }

    /// What a marker stands for.
    pub fn stop_of(&self, marker: Item) -> &Stop {
        let number = marker.operand(1).integer();
        &self.stops[number.expect("a marker has a number") as usize]
    }

    pub fn module(&self) -> Module {
        self.host.module()
    }

    pub fn parameters(&self) -> Parameters {
        let [frame, state, count, workspace] = self.function().parameters()[..] else {
            unreachable!("a task has four")
        };
        Parameters {
            frame,
            state,
            count,
            workspace,
        }
    }

    pub fn instructions(&self) -> Vec<Item> {
        self.function()
            .blocks()
            .into_iter()
            .flat_map(Block::instructions)
            .collect()
    }

    /// The same with those of the functions that it still calls.
    pub fn all_instructions(&self) -> impl Iterator<Item = Item> {
        let called = self
            .checked_calls
            .iter()
            .flat_map(CheckedCall::instructions);
        self.instructions().into_iter().chain(called)
    }

    /// Whether the user's flags let it round otherwise than the original loop.
    pub fn may_round_otherwise(&self) -> bool {
        let fuses = self.function().fuses();
        (self.all_instructions()).any(|own| rounding::is_free(own, fuses))
    }

    /// Makes a value of the host an input, and loads it.
    pub fn load_input(&mut self, builder: &Builder, value: Item) -> Item {
        let offset = self.frame.input(value, self.module().layout());
        builder.load(value.ty(), builder.field(self.parameters().frame, offset))
    }

    /// The offset of an address within the frame or the state.
    pub fn offset_of(&self, address: Item) -> Option<usize> {
        let Parameters { frame, state, .. } = self.parameters();
        if address == frame || address == state {
            return Some(0);
        }
        let is_field =
            address.is(LLVMGetElementPtr) && [frame, state].contains(&address.operand(0));
        is_field
            .then(|| address.operand(1).integer())
            .flatten()
            .map(|offset| offset as usize)
    }

    /// The offset from which a value is loaded, if it is an input or a variable's initial value.
    pub fn input_offset(&self, value: Item) -> Option<usize> {
        (value.is(LLVMLoad) && value.block() == Some(self.entry))
            .then(|| self.offset_of(value.operand(0)))
            .flatten()
    }

    /// The host's value that an instruction loads, if it is an input or a variable's initial value.
    pub fn input_value(&self, value: Item) -> Option<Item> {
        self.frame.value_at(self.input_offset(value)?)
    }

    /// The offset in the state at which an instruction stores a variable or a result.
    pub fn output_offset(&self, instruction: Item) -> Option<usize> {
        instruction
            .is(LLVMStore)
            .then(|| self.offset_of(instruction.operand(1)))
            .flatten()
    }
}

/// What a loop uses from outside.
struct Outside {
    /// The variables of which each iteration has its own, and addresses within them.
    imports: Vec<Item>,
    inputs: Vec<Item>,
}

impl Outside {
    fn of(source: &SourceLoop) -> Result<Self, Decline> {
        let mut imports = Vec::new();
        let mut seen = HashSet::new();
        for start in source
            .instructions()
            .filter(|instruction| instruction.calls("llvm.lifetime.start"))
        {
            let variable = start.operand(0);
            if variable.is(LLVMAlloca) && !source.holds(variable) && seen.insert(variable) {
                imports.extend(source.local_variable(variable)?.unwrap_or_default());
            }
        }
        let is_needed = |import: &Item| is_used_within(*import, source);
        imports.retain(is_needed);

        let variables = source.variables();
        let operands = |instruction: Item| {
            if variables.contains(&instruction) {
                vec![source.next_value(instruction)]
            } else {
                instruction.operands()
            }
        };
        let mut inputs = Vec::new();
        for operand in source
            .instructions()
            .chain(imports.iter().copied())
            .flat_map(operands)
        {
            let is_outside =
                operand.is_parameter() || operand.block().is_some() && !source.holds(operand);
            if is_outside && !imports.contains(&operand) && !inputs.contains(&operand) {
                inputs.push(operand);
            }
        }
        let is_within_import = |input: &Item| derives_from(*input, &imports, MOST_DERIVATION_STEPS);
        if !inputs.iter().all(|input| input.ty().is_sized()) || inputs.iter().any(is_within_import)
        {
            return Err(Cause::Unsupported
                .because("it uses a value that cannot be handed to another thread"));
        }
        Ok(Self { imports, inputs })
    }
}

/// How far an input is followed back to see whether it points into a variable of one iteration.
const MOST_DERIVATION_STEPS: u32 = 4;

fn derives_from(value: Item, addresses: &[Item], steps: u32) -> bool {
    let passes_on = [
        LLVMGetElementPtr,
        LLVMPHI,
        LLVMSelect,
        LLVMFreeze,
        LLVMPtrToInt,
    ]
    .map(Some)
    .contains(&value.opcode());
    addresses.contains(&value)
        || passes_on
            && steps > 0
            && value
                .operands()
                .into_iter()
                .any(|from| derives_from(from, addresses, steps - 1))
}

fn is_used_within(address: Item, source: &SourceLoop) -> bool {
    let leads_there = |user: Item| user.is(LLVMGetElementPtr) && is_used_within(user, source);
    address
        .users()
        .into_iter()
        .any(|user| source.holds(user) || leads_there(user))
}
