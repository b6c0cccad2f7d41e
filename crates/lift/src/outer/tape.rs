//! The tape, on which iterations record the operands of the ordered part, and the function that replays it.
//!
//! Each run of a block with ordered instructions adds one record: the number of its kind, if there are several
//! kinds, and then a word for each operand. Blocks that the optimiser has made as copies of each other are of one kind.

use std::collections::{BTreeMap, HashMap};

use gridlift_abi::workspace;
use gridlift_llvm::IntPredicate::LLVMIntEQ;
use gridlift_llvm::Opcode::{self, *};
use gridlift_llvm::{Builder, Item, Ty};

use super::Body;
use super::arrays::Arrays;
use super::calls::STOP;
use super::dry_run::DryRun;
use super::frame::WORD;
use super::long_sum::{LongSum, Offsets};
use super::order::Split;
use super::task::{Draft, Task};

/// The ordered instructions of one block.
pub struct Fragment {
    pub block: usize,
    /// Without the phis.
    instructions: Vec<Item>,
    operands: Vec<Item>,
    /// Its position in [`Tape::kinds`].
    kind: usize,
}

/// An ordered instruction, without what differs between copies of its block.
#[derive(PartialEq)]
struct Pattern {
    opcode: Option<Opcode>,
    ty: Ty,
    flags: u32,
    operands: Vec<Origin>,
    cell: Option<usize>,
}

/// Where a replay gets an operand from.
#[derive(PartialEq)]
enum Origin {
    Record(usize),
    EarlierInstruction(usize),
    Cell(usize),
    Fixed(Item),
}

/// A store of an ordered value into the state.
pub struct Output {
    pub store: Item,
    pub offset: usize,
}

pub struct Tape {
    pub fragments: Vec<Fragment>,
    /// The position of the first fragment of each kind.
    kinds: Vec<usize>,
    pub outputs: Vec<Output>,
}

/// What a function does with the records.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// It runs the ordered part.
    Replay,
    /// It only checks whether the ordered part can run, as a [`DryRun`].
    DryRun,
}

impl Fragment {
    /// `None` unless it is all floating-point arithmetic, in which nothing else can tell two instructions apart.
    fn patterns(&self, split: &Split) -> Option<Vec<Pattern>> {
        let origin = |operand: Item| {
            let position_in = |items: &[Item]| items.iter().position(|&item| item == operand);
            (position_in(&self.operands).map(Origin::Record))
                .or(position_in(&self.instructions).map(Origin::EarlierInstruction))
                .or(split.cells.get(&operand).copied().map(Origin::Cell))
                .unwrap_or(Origin::Fixed(operand))
        };
        let pattern = |&instruction: &Item| {
            let opcode = instruction.opcode();
            let is_arithmetic = matches!(opcode, Some(LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFNeg))
                || instruction.calls("llvm.fmuladd.")
                || instruction.calls("llvm.fma.");
            is_arithmetic.then(|| Pattern {
                opcode,
                ty: instruction.ty(),
                flags: instruction.fast_math_flags(),
                operands: instruction.operands().into_iter().map(origin).collect(),
                cell: split.cells.get(&instruction).copied(),
            })
        };
        self.instructions.iter().map(pattern).collect()
    }
}

impl Tape {
    pub fn of(body: &Body, split: &Split) -> Self {
        let mut tape = Self {
            fragments: Vec::new(),
            kinds: Vec::new(),
            outputs: Vec::new(),
        };
        for (block, handle) in body.control.flow.blocks.iter().enumerate() {
            let mut fragment = Fragment {
                block,
                instructions: Vec::new(),
                operands: Vec::new(),
                kind: 0,
            };
            for instruction in handle.instructions() {
                if let Some(offset) = body.task.output_offset(instruction) {
                    let is_ordered = split.ordered.contains(&instruction.operand(0));
                    tape.outputs.extend(is_ordered.then_some(Output {
                        store: instruction,
                        offset,
                    }));
                } else if split.ordered.contains(&instruction) && !instruction.is(LLVMPHI) {
                    fragment.instructions.push(instruction);
                    for operand in split.recorded_operands(instruction, body) {
                        if !fragment.operands.contains(&operand) {
                            fragment.operands.push(operand);
                        }
                    }
                }
            }
            if !fragment.instructions.is_empty() {
                tape.add(fragment, split);
            }
        }
        tape
    }

    fn add(&mut self, fragment: Fragment, split: &Split) {
        let patterns = fragment.patterns(split);
        let is_alike = |&first: &usize| {
            patterns.is_some() && self.fragments[first].patterns(split) == patterns
        };
        let kind = self
            .kinds
            .iter()
            .position(is_alike)
            .unwrap_or(self.kinds.len());
        if kind == self.kinds.len() {
            self.kinds.push(self.fragments.len());
        }
        self.fragments.push(Fragment { kind, ..fragment });
    }

    /// The words of a record before its operands. An empty record could not be counted.
    fn heading_words(&self, fragment: &Fragment) -> usize {
        usize::from(self.kinds.len() > 1 || fragment.operands.is_empty())
    }

    fn record_bytes(&self, fragment: &Fragment) -> usize {
        (self.heading_words(fragment) + fragment.operands.len()) * WORD
    }

    /// What one run of a block records.
    pub fn bytes(&self, block: usize) -> u64 {
        let fragment = self
            .fragments
            .iter()
            .find(|fragment| fragment.block == block);
        fragment.map_or(0, |fragment| self.record_bytes(fragment) as u64)
    }

    /// What an iteration records if it runs each block once.
    pub fn bytes_of_all(&self) -> usize {
        self.fragments
            .iter()
            .map(|fragment| self.record_bytes(fragment))
            .sum()
    }

    /// The values in a record of the fragment with this number.
    pub fn words_of(&self, number: usize, builder: &Builder) -> Vec<Item> {
        let fragment = &self.fragments[number];
        let heading =
            (self.heading_words(fragment) > 0).then(|| builder.word(fragment.kind as i64));
        heading
            .into_iter()
            .chain(fragment.operands.iter().copied())
            .collect()
    }

    /// Has the task record the operands of the ordered instructions instead of running them. Returns the stores.
    pub fn record(&self, body: &Body, split: &Split) -> Vec<Item> {
        let mut stores = Vec::new();
        if self.fragments.is_empty() {
            return stores;
        }
        let entry = Builder::before(body.task.entry.terminator());
        let pointer = entry.module.pointer_type();
        let shared_cursor = entry.field(body.task.parameters().workspace, workspace::TAPE * WORD);
        let cursor = entry.reserve(pointer);
        entry.store(entry.load(pointer, shared_cursor), cursor);
        for (number, fragment) in self.fragments.iter().enumerate() {
            let builder = Builder::before(body.control.flow.blocks[fragment.block].terminator());
            let record = builder.load(pointer, cursor);
            for (position, value) in self.words_of(number, &builder).into_iter().enumerate() {
                stores.push(builder.store(value, builder.field(record, position * WORD)));
            }
            builder.store(builder.field(record, self.record_bytes(fragment)), cursor);
        }
        let done = Builder::before(body.done().terminator());
        done.store(done.load(pointer, cursor), shared_cursor);
        self.outputs.iter().for_each(|output| output.store.erase());
        for &instruction in &split.ordered {
            if instruction.is(LLVMStore) || instruction.calls(STOP) {
                instruction.erase()
            } else {
                instruction.replace_by(instruction.ty().poison())
            }
        }
        stores
    }

    /// The ordered part, if it is nothing but one sum.
    fn long_sum(&self, body: &Body, split: &Split) -> Option<(LongSum, Offsets)> {
        let [first] = self.kinds[..] else { return None };
        let fragment = &self.fragments[first];
        let [addition] = fragment.instructions[..] else {
            return None;
        };
        let cell = split.cells.get(&addition)?;
        if split.cells.values().any(|other| other != cell) {
            return None;
        }
        let sum = LongSum::of(addition, &fragment.operands, |operand| {
            split.ordered.contains(&operand)
        })?;
        let task = &body.task;
        let mut values = task
            .instructions()
            .into_iter()
            .filter(|value| split.cells.contains_key(value));
        let offsets = Offsets {
            initial: values.find_map(|value| task.input_offset(value))?,
            results: self.outputs.iter().map(|output| output.offset).collect(),
        };
        Some((sum, offsets))
    }

    pub fn reader(&self, reading: Reading, body: &Body, split: &Split, arrays: &Arrays) -> Draft {
        let task = &body.task;
        let pointer = task.module().pointer_type();
        let (suffix, result) = match reading {
            Reading::Replay => ("replay", None),
            Reading::DryRun => ("dry_run", Some(task.module().integer_type(64))),
        };
        let draft = Draft::new(
            task.host,
            &format!("{}.{suffix}", task.function().name()),
            result,
            &[pointer; 3],
        );
        if let Some((sum, offsets)) = self.long_sum(body, split) {
            sum.write_replay(&draft, task, &offsets);
            return draft;
        }
        let function = draft.function();
        let [frame, start, workspace] = function.parameters()[..] else {
            unreachable!("it was declared with three")
        };
        let [entry, head, choice, end] =
            ["entry", "head", "choice", "end"].map(|name| function.add_block(name));

        let prologue = Builder::at_end(entry);
        let cells = open_cells(task, split, frame, &prologue);
        let dry_run = (reading == Reading::DryRun)
            .then(|| DryRun::open(body, split, arrays, function, &prologue));
        let stop = prologue.load(pointer, prologue.field(workspace, workspace::TAPE * WORD));
        let prologue = Builder::before(prologue.jump(head));

        let builder = Builder::at_end(head);
        let record = builder.phi(pointer);
        record.add_incoming(entry, start);
        builder.branch(builder.compare(LLVMIntEQ, record, stop), end, choice);
        let blocks: Vec<_> = self
            .kinds
            .iter()
            .map(|_| function.add_block("record"))
            .collect();
        let builder = Builder::at_end(choice);
        builder.switch(
            builder.load(task.module().integer_type(64), record),
            &blocks,
        );

        let player = Player {
            body,
            split,
            frame,
            cells: &cells,
            prologue,
            dry_run: dry_run.as_ref(),
        };
        for (&first, &block) in self.kinds.iter().zip(&blocks) {
            let fragment = &self.fragments[first];
            let builder = Builder::at_end(block);
            let mut operands = HashMap::new();
            for (position, &operand) in fragment.operands.iter().enumerate() {
                let address =
                    builder.field(record, (self.heading_words(fragment) + position) * WORD);
                operands.insert(operand, builder.load(operand.ty(), address));
            }
            player.play(fragment, operands, &builder);
            record.add_incoming(block, builder.field(record, self.record_bytes(fragment)));
            builder.jump(head);
        }

        let epilogue = Builder::at_end(end);
        if let Some(dry_run) = dry_run {
            dry_run.close(&epilogue);
            return draft;
        }
        for output in &self.outputs {
            let value = output.store.operand(0);
            epilogue.store(
                epilogue.load(value.ty(), cells[&split.cells[&value]]),
                epilogue.field(frame, output.offset),
            );
        }
        epilogue.leave(None);
        draft
    }
}

/// Reserves a variable for each cell of the ordered part, with its first value from the frame.
fn open_cells(task: &Task, split: &Split, frame: Item, builder: &Builder) -> BTreeMap<usize, Item> {
    let mut cells = BTreeMap::new();
    for value in task.instructions() {
        let Some(&cell) = split.cells.get(&value) else {
            continue;
        };
        let address = *cells
            .entry(cell)
            .or_insert_with(|| builder.reserve(value.ty()));
        if let Some(offset) = task.input_offset(value) {
            let first = builder.load(value.ty(), builder.field(frame, offset));
            builder.store(first, address);
        }
    }
    cells
}

/// Copies the ordered instructions into a function that reads the tape.
struct Player<'a> {
    body: &'a Body,
    split: &'a Split,
    frame: Item,
    cells: &'a BTreeMap<usize, Item>,
    prologue: Builder,
    dry_run: Option<&'a DryRun<'a>>,
}

impl Player<'_> {
    /// `copies` starts with the operands from the fragment's record.
    fn play(&self, fragment: &Fragment, mut copies: HashMap<Item, Item>, builder: &Builder) {
        for &instruction in &fragment.instructions {
            let mut copy_of = |operand: Item| match copies.get(&operand) {
                Some(&copy) => copy,
                None => self.read(operand, builder),
            };
            let is_marker = instruction.calls(STOP);
            let access = self.body.accesses.of_instruction(instruction).next();
            match (self.dry_run, access) {
                (Some(dry_run), Some(access)) => {
                    let loaded = dry_run.access(access, builder, copy_of);
                    copies.extend(loaded.map(|value| (instruction, value)));
                }
                (Some(dry_run), None) if is_marker => {
                    dry_run.marker(copy_of(instruction.operand(0)), builder);
                }
                // The dry run has found that no marker holds.
                (None, _) if is_marker => {}
                _ => {
                    let copy = builder.copy(instruction, &mut copy_of);
                    // A replay that the optimiser may reorder would give bits that depend on the size of the chunks.
                    copy.forbid_reordering();
                    copies.insert(instruction, copy);
                }
            }
        }
        for instruction in &fragment.instructions {
            if let Some(cell) = self.split.cells.get(instruction) {
                builder.store(copies[instruction], self.cells[cell]);
            }
        }
    }

    /// An operand that is neither in the record nor made by its fragment.
    fn read(&self, operand: Item, builder: &Builder) -> Item {
        if self.split.ordered.contains(&operand) {
            return builder.load(operand.ty(), self.cells[&self.split.cells[&operand]]);
        }
        match self.body.task.input_offset(operand) {
            Some(offset) => {
                (self.prologue).load(operand.ty(), self.prologue.field(self.frame, offset))
            }
            None => operand,
        }
    }
}
