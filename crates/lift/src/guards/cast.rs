//! Chooses the functions that get guarded code.

use std::collections::{HashMap, HashSet};

use gridlift_llvm::Opcode::LLVMUnreachable;
use gridlift_llvm::{Block, Item, Loops};

use super::Scope;
use super::effects::{Effect, Reader};

/// A function that leads to no region is only worth a twin if it has at most this many instructions.
const MOST_HELPER_INSTRUCTIONS: usize = 2000;

/// A function in which regions follow each other.
pub struct Root {
    pub function: Item,
    /// Those of its loops around regions.
    pub headers: Vec<Block>,
}

/// The functions that get guarded code, each in the module's order.
pub struct Cast {
    pub roots: Vec<Root>,
    pub twinned: Vec<Item>,
    /// Those that guarded code finds by their addresses.
    pub listed: Vec<Item>,
    scope: Scope,
    /// The functions whose guarded code may run a region on a GPU.
    opening: HashSet<Item>,
    /// Whether a call through a pointer may reach one of those.
    pointers_open: bool,
}

struct Call {
    instruction: Item,
    effect: Effect,
}

/// The calls of each function that can have guarded code.
type Calls = HashMap<Item, Vec<Call>>;

impl Cast {
    pub fn choose(functions: &[Item], scope: Scope, reader: &mut Reader) -> Self {
        let functions: Vec<Item> = functions
            .iter()
            .copied()
            .filter(|function| function.may_be_copied())
            .collect();
        let calls: Calls = functions
            .iter()
            .map(|&function| (function, calls_of(function, reader)))
            .collect();
        let mut cast = Self {
            roots: Default::default(),
            twinned: Default::default(),
            listed: Default::default(),
            scope,
            opening: Default::default(),
            pointers_open: scope == Scope::Program,
        };
        cast.find_opening(&functions, &calls);

        let mut wanted = Vec::new();
        for &function in functions
            .iter()
            .filter(|function| cast.opening.contains(function))
        {
            let Some((root, callees)) = cast.as_root(function, &calls[&function]) else {
                continue;
            };
            cast.roots.push(root);
            wanted.extend(callees);
        }
        let may_look_up = scope == Scope::Program || !cast.roots.is_empty();
        cast.listed = functions
            .iter()
            .copied()
            .filter(|&function| may_look_up && cast.is_worth_listing(function))
            .collect();
        wanted.extend(&cast.listed);

        let handed_over: HashSet<Item> = cast.handed_over().collect();
        let mut twinned = HashSet::new();
        // Guarded code may call these while a transaction is open, so even what they do outside their loops lies between regions.
        let mut called_roots = HashSet::new();
        while let Some(function) = wanted.pop() {
            let is_new = if handed_over.contains(&function) {
                called_roots.insert(function)
            } else {
                calls.contains_key(&function)
                    && cast.is_worth_a_twin(function)
                    && twinned.insert(function)
            };
            if is_new {
                wanted.extend(calls[&function].iter().filter_map(callee_on_the_way));
            }
        }
        cast.listed
            .retain(|function| twinned.contains(function) || handed_over.contains(function));
        cast.twinned = functions
            .into_iter()
            .filter(|function| twinned.contains(function))
            .collect();
        cast
    }

    /// The roots that guarded code can call as they are, since their own second body is certain to run.
    pub fn handed_over(&self) -> impl Iterator<Item = Item> {
        self.roots
            .iter()
            .map(|root| root.function)
            .filter(|function| function.is_sole_definition())
    }

    /// Whether an instruction of guarded code may leave a transaction open that was closed before.
    pub fn opens(&self, effect: &Effect) -> bool {
        match *effect {
            Effect::Region { has_gpu_plan, .. } => has_gpu_plan,
            Effect::Call(callee) => self.opening.contains(&callee),
            Effect::CallByAddress => self.pointers_open,
            Effect::CallElsewhere => self.scope == Scope::Program,
            _ => false,
        }
    }

    /// Whether the callee of such a call may be among the listed functions of the program.
    pub fn looks_up(&self, effect: &Effect) -> bool {
        match effect {
            Effect::CallByAddress => self.scope == Scope::Program || !self.listed.is_empty(),
            _ => self.scope == Scope::Program,
        }
    }

    fn find_opening(&mut self, functions: &[Item], calls: &Calls) {
        loop {
            let is_new = |function: &Item| {
                !self.opening.contains(function)
                    && calls[function].iter().any(|call| self.opens(&call.effect))
            };
            let found: Vec<Item> = functions.iter().copied().filter(is_new).collect();
            if found.is_empty() {
                return;
            }
            self.pointers_open |= found.iter().any(|function| function.has_address_taken());
            self.opening.extend(found);
        }
    }

    /// Also returns the callees that lie between its regions.
    fn as_root(&self, function: Item, calls: &[Call]) -> Option<(Root, Vec<Item>)> {
        let loops = Loops::of(function);
        let around =
            |call: &Call| loops.around(call.instruction.block().expect("a call lies in a block"));
        let opening: Vec<&Call> = calls
            .iter()
            .filter(|call| self.opens(&call.effect))
            .collect();
        let repeating: HashSet<Block> = opening.iter().flat_map(|call| around(call)).collect();
        if repeating.is_empty() && opening.len() < 2 {
            return None;
        }
        let is_between = |call: &&Call| {
            repeating.is_empty()
                || self.opens(&call.effect)
                || around(call).any(|header| repeating.contains(&header))
        };
        let callees = calls
            .iter()
            .filter(is_between)
            .filter_map(callee_on_the_way)
            .collect();
        let can_be_entered =
            |header: &Block| !header.instructions().into_iter().any(Item::is_landing_pad);
        let headers = function
            .blocks()
            .into_iter()
            .filter(|block| repeating.contains(block))
            .filter(can_be_entered);
        Some((
            Root {
                function,
                headers: headers.collect(),
            },
            callees,
        ))
    }

    fn is_worth_listing(&self, function: Item) -> bool {
        match self.scope {
            Scope::Module => self.opening.contains(&function) && function.has_address_taken(),
            Scope::Program => {
                function.is_linkable() && !function.is_defined_where_used()
                    || function.has_address_taken()
            }
        }
    }

    fn is_worth_a_twin(&self, function: Item) -> bool {
        let size = || {
            function
                .blocks()
                .into_iter()
                .map(|block| block.instructions().len())
                .sum::<usize>()
        };
        !function.takes_varying_arguments()
            && (self.opening.contains(&function) || size() <= MOST_HELPER_INSTRUCTIONS)
    }
}

fn calls_of(function: Item, reader: &mut Reader) -> Vec<Call> {
    let instructions = function.blocks().into_iter().flat_map(Block::instructions);
    let calls = instructions.filter(|instruction| instruction.is_call());
    calls
        .filter_map(|instruction| {
            Some(Call {
                instruction,
                effect: reader.effect_of_call(instruction)?,
            })
        })
        .collect()
}

/// The function that a call names, unless the program does not go on afterwards.
fn callee_on_the_way(call: &Call) -> Option<Item> {
    let Effect::Call(callee) = call.effect else {
        return None;
    };
    (!call.instruction.block()?.terminator().is(LLVMUnreachable)).then_some(callee)
}
