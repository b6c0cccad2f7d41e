//! LLVM IR to Gridlift's. Structs and vectors become their scalar parts, and callees are inlined.

mod arithmetic;
mod calls;
mod cells;
mod complex;
mod confinement;
mod control;
pub(crate) mod descriptors;
mod halves;
mod library;
mod locals;
mod memory;
mod names;
mod odd_integers;
mod refusals;
mod remainders;
mod repeats;
pub(crate) mod sections;

use std::collections::{BTreeSet, HashMap, HashSet};

use gridlift_ir::{Block, Cause, Decline, Facts, Kind, Stmt, Type, Value, walk_mut};
use gridlift_llvm::Opcode::{self, *};
use gridlift_llvm::{Item, Layout, Ty, TypeKind};

pub(crate) use self::complex::needs_host;
use self::confinement::Confined;
pub(crate) use self::library::is_pure;
pub(crate) use self::names::source_name;
use self::odd_integers::OddWidth;
pub(crate) use self::refusals::{describe as describe_call, is_in_another_file};
use crate::block_owners::BlockOwners;
use crate::extent::{Departure, Extent};
use crate::flow::Flow;
use crate::privacy::Private;
use crate::{LoopId, fusion, rounding, scopes};

/// The most instructions in a region, callees included.
const MOST_INSTRUCTIONS: u32 = 20_000;
/// The most in a block without branches. The time to optimise one grows faster than its length.
const MOST_STRAIGHT_INSTRUCTIONS: usize = 2500;
/// The most scalars in one struct or vector value.
const MOST_PARTS: u64 = 64;
/// How many steps of integer arithmetic before a region are redone in it, to show how its sizes relate.
const RECOMPUTED_DEPTH: u32 = 8;

/// The scalars of one LLVM value.
type Parts = Vec<Value>;

/// Facts about the function that holds the regions.
pub(crate) struct Context {
    function: Item,
    pub layout: Layout,
    fuses: bool,
    /// Blocks that are taken never to run. The way to one becomes a fatal call, which a guard must rule out.
    avoided: HashSet<gridlift_llvm::Block>,
}

pub(crate) struct Input {
    pub item: Item,
    /// `item` is a phi of the region's first loop, and this is its first value.
    pub initial: bool,
    pub variables: Parts,
}

#[derive(Default)]
pub(crate) struct Translated {
    pub inputs: Vec<Input>,
    pub body: Block,
    pub facts: Facts,
    pub loops: HashMap<Value, LoopId>,
    /// The instructions before the region whose operands it takes in their place.
    pub opened: Vec<Item>,
    /// Whether the user's flags let it round otherwise than the original loops.
    pub may_round_otherwise: bool,
    /// The functions of which it holds a copy.
    pub callees: Vec<Item>,
}

struct Translator<'a> {
    context: &'a Context,
    owners: &'a BlockOwners,
    output: Translated,
    /// The values of the function being translated. An inlined call has a table of its own.
    known: HashMap<Item, Parts>,
    /// The functions being inlined, outermost first.
    callers: Vec<Item>,
    /// The arrays of variable length that the innermost of them has made.
    automatic_arrays: Vec<Value>,
    recomputed_depth: u32,
    instructions: u32,
    /// The guard and line of new statements.
    guard: Value,
    line: u32,
}

pub(crate) fn region(
    context: &Context,
    flow: &Flow,
    (extent, owners): (&Extent, &BlockOwners),
    exits: &[Departure],
) -> Result<Translated, Decline> {
    let mut translator = Translator::new(context, owners, RECOMPUTED_DEPTH);
    let body = control::Body {
        flow,
        blocks: &extent.blocks,
        exits,
    };
    translator.whole_region(&body, extent)?;
    let confined = Confined::in_region(&translator.output, flow, extent, owners);
    translator.note_reloaded_globals();
    cells::forward(&mut translator.output.body, &confined);
    repeats::remove(&mut translator.output.body);
    let inputs = &translator.output.inputs;
    for input in inputs.iter().filter(|input| input.item.ty().is_pointer()) {
        let is_sole_way = |private: &Private| {
            inputs
                .iter()
                .filter(|other| private.pointers.contains(&other.item))
                .count()
                == 1
        };
        let private = Private::at(flow, extent, input.item).filter(is_sole_way);
        let facts = translator.output.facts.of_mut(input.variables[0]);
        facts.is_unread_outside = private.is_some();
        facts.is_blank = private.is_some_and(|own| own.is_new && own.is_blank);
    }
    Ok(translator.output)
}

/// The first thing in a block that no region can hold.
pub(crate) fn obstacle(context: &Context, block: gridlift_llvm::Block) -> Option<Decline> {
    let owners = BlockOwners::default();
    let mut translator = Translator::new(context, &owners, 0);
    let instructions = block.instructions();
    if instructions.len() > MOST_STRAIGHT_INSTRUCTIONS {
        let detail = format!(
            "it has more than {MOST_STRAIGHT_INSTRUCTIONS} instructions in a row; split it"
        );
        return Some(Cause::Budget.because(detail));
    }
    instructions
        .into_iter()
        .find_map(|item| match item.opcode() {
            Some(LLVMPHI) => context.parts(item.ty()).err(),
            Some(LLVMBr | LLVMSwitch) => None,
            _ => translator.instruction(item).err(),
        })
}

pub(crate) fn is_branch(terminator: Item) -> bool {
    terminator.is(LLVMBr) || terminator.is(LLVMSwitch)
}

pub(crate) fn at_line(item: Item) -> String {
    gridlift_ir::at_line(item.line())
}

fn unsupported(what: &str, item: Item) -> Decline {
    Cause::Unsupported.because(format!("it holds {what}{}", at_line(item)))
}

/// A vector of truth values or of other odd integers is packed into bits.
fn has_members_in_whole_bytes(ty: Ty) -> bool {
    if ty.is_struct() {
        let mut members =
            (0..ty.member_count().unwrap_or_default() as u32).map(|index| ty.member(index));
        return members.all(|member| OddWidth::of(member).is_none_or(OddWidth::fills_limbs));
    }
    ty.member(0).integer_bits() != Some(1) && OddWidth::of(ty.member(0)).is_none()
}

impl Context {
    pub fn of(function: Item) -> Self {
        Self {
            function,
            layout: function.module().layout(),
            fuses: function.fuses(),
            avoided: HashSet::new(),
        }
    }

    pub fn avoiding(&self, avoided: HashSet<gridlift_llvm::Block>) -> Self {
        Self {
            avoided,
            ..Self::of(self.function)
        }
    }

    /// The scalars in a type, with their offsets in memory.
    pub fn parts(&self, ty: Ty) -> Result<Vec<(Type, i64)>, Decline> {
        if let Some(width) = OddWidth::of(ty) {
            return Ok(width.parts());
        }
        let scalar = match (ty.kind(), ty.member_count()) {
            (TypeKind::Void, _) => return Ok(Vec::new()),
            (TypeKind::Half, _) if ty.is_ieee_half() => Some(Type::I16),
            (TypeKind::Float, _) => Some(Type::F32),
            (TypeKind::Double, _) => Some(Type::F64),
            (TypeKind::Pointer(space), _) => (space == 0).then_some(Type::PTR),
            (_, Some(count @ 1..=MOST_PARTS)) if has_members_in_whole_bytes(ty) => {
                let mut parts = Vec::new();
                for index in 0..count as u32 {
                    let offset = self.layout.member_offset(ty, index);
                    parts.extend(
                        self.parts(ty.member(index))?
                            .into_iter()
                            .map(|(part, inner)| (part, offset + inner)),
                    );
                }
                return Ok(parts);
            }
            _ => ty.integer_bits().and_then(Type::integer),
        };
        let decline = || {
            Cause::Unsupported.because(format!("it computes with {}", refusals::foreign_type(ty)))
        };
        scalar.map(|scalar| vec![(scalar, 0)]).ok_or_else(decline)
    }

    /// The size of a local or global variable, if that is certain.
    fn object_bytes(&self, item: Item) -> Option<i64> {
        if item.is(LLVMAlloca) {
            return item
                .operand(0)
                .integer()?
                .checked_mul(self.layout.size(item.pointee()));
        }
        item.final_global_type().map(|ty| self.layout.size(ty))
    }

    fn types(&self, item: Item) -> Result<Vec<Type>, Decline> {
        Ok(self
            .parts(item.ty())?
            .into_iter()
            .map(|(ty, _)| ty)
            .collect())
    }
}

impl<'a> Translator<'a> {
    fn new(context: &'a Context, owners: &'a BlockOwners, recomputed_depth: u32) -> Self {
        Self {
            context,
            owners,
            output: Default::default(),
            known: Default::default(),
            callers: Default::default(),
            automatic_arrays: Vec::new(),
            recomputed_depth,
            instructions: 0,
            guard: true.into(),
            line: 0,
        }
    }

    fn push(&mut self, condition: Value, kind: Kind) {
        self.output.body.push(Stmt {
            guard: self.guard & condition,
            line: self.line,
            kind,
        });
    }

    fn append(&mut self, when: Value, mut block: Block) {
        walk_mut(&mut block, &mut |stmt| stmt.line = self.line);
        for stmt in block.into_iter() {
            self.push(when & stmt.guard, stmt.kind);
        }
    }

    fn instruction(&mut self, item: Item) -> Result<(), Decline> {
        self.instructions += 1;
        if self.instructions > MOST_INSTRUCTIONS {
            return Err(
                Cause::Budget.because(format!("it has more than {MOST_INSTRUCTIONS} instructions"))
            );
        }
        self.line = item.line();
        rounding::check_library(item)?;
        rounding::check_estimates(self.context.function, item)?;
        self.output.may_round_otherwise |= self.may_round_otherwise(item);
        let parts = match item.opcode() {
            Some(LLVMLoad) => self.load(item)?,
            Some(LLVMStore) => self.store(item)?,
            Some(LLVMAlloca) if !self.callers.is_empty() => self.callee_variable(item)?,
            Some(LLVMCall) if scopes::save_of(item).is_some_and(locals::is_idle_scope) => {
                self.scoped_array(item)?
            }
            Some(LLVMAlloca | LLVMCall)
                if self.callers.is_empty() && scopes::save_of(item).is_some() =>
            {
                self.scoped_array(item)?
            }
            Some(LLVMCall | LLVMInvoke) => self.call(item)?,
            _ => self.pure(item)?,
        };
        self.known.insert(item, parts);
        Ok(())
    }

    fn may_round_otherwise(&self, item: Item) -> bool {
        rounding::has_other_freedom(item)
            || rounding::is_free(item, self.context.fuses)
                && !fusion::can_be_fixed(item.parent().function())
    }

    fn value(&mut self, item: Item) -> Result<Parts, Decline> {
        if let Some(parts) = self.known.get(&item) {
            return Ok(parts.clone());
        }
        let parts = match self.constant(item)? {
            Some(parts) => parts,
            None => self
                .recomputed(item)
                .map_or_else(|| self.input(item, false), Ok)?,
        };
        self.known.insert(item, parts.clone());
        Ok(parts)
    }

    fn scalar(&mut self, item: Item) -> Result<Value, Decline> {
        match self.value(item)?[..] {
            _ if OddWidth::of(item.ty()).is_some() => {
                Err(unsupported("an index or a size of an odd width", item))
            }
            [value] => Ok(value),
            _ => Err(unsupported("a vector operation", item)),
        }
    }

    fn constant(&mut self, item: Item) -> Result<Option<Parts>, Decline> {
        let types = self.context.types(item)?;
        if item.is_zero_or_undefined() {
            return Ok(Some(
                types.into_iter().map(|ty| Value::constant(ty, 0)).collect(),
            ));
        }
        if let Some(count) = item.ty().member_count().filter(|_| item.is_constant()) {
            let Some(members) = (0..count as u32)
                .map(|index| item.element(index))
                .collect::<Option<Vec<_>>>()
            else {
                return Ok(None);
            };
            return Ok(Some(
                members
                    .into_iter()
                    .map(|member| self.value(member))
                    .collect::<Result<Vec<_>, _>>()?
                    .concat(),
            ));
        }
        if let Some(width) = OddWidth::of(item.ty()) {
            return Ok(item.integer().map(|bits| width.split(bits.into())));
        }
        let integer = item.integer().map(|bits| Value::constant(types[0], bits));
        // A NaN's bits do not survive the conversion to `f64`.
        let typed = |real| {
            if halves::is_half(item.ty()) {
                halves::constant(real)
            } else {
                Value::float(types[0], real)
            }
        };
        let real = || item.real().filter(|real| !real.is_nan()).map(typed);
        Ok(integer.or_else(real).map(|value| vec![value]))
    }

    fn recomputed(&mut self, item: Item) -> Option<Parts> {
        const CHEAP: [Opcode; 16] = [
            LLVMAdd,
            LLVMSub,
            LLVMMul,
            LLVMShl,
            LLVMAShr,
            LLVMLShr,
            LLVMAnd,
            LLVMOr,
            LLVMXor,
            LLVMICmp,
            LLVMSelect,
            LLVMSExt,
            LLVMZExt,
            LLVMTrunc,
            LLVMPtrToInt,
            LLVMSDiv,
        ];
        let depth = self.recomputed_depth;
        let bounds = ["llvm.smax", "llvm.smin", "llvm.umax", "llvm.umin"]
            .iter()
            .any(|name| item.calls(name));
        let is_integer =
            item.ty().integer_bits().is_some() && (bounds || CHEAP.contains(&item.opcode()?));
        // Every address is traced to its base, so that one array is not mistaken for two.
        if !(item.is(LLVMGetElementPtr) || is_integer && depth > 0) || !self.open(item) {
            return None;
        }
        self.recomputed_depth = depth.saturating_sub(1);
        let parts = if bounds {
            self.call(item)
        } else {
            self.pure(item)
        };
        self.recomputed_depth = depth;
        parts.ok()
    }

    /// Whether the operands of an instruction before the region may be used.
    fn open(&mut self, instruction: Item) -> bool {
        let is_open = !self.owners.seals(instruction);
        self.output.opened.extend(is_open.then_some(instruction));
        is_open
    }

    fn input(&mut self, item: Item, initial: bool) -> Result<Parts, Decline> {
        if let Some(input) = self
            .output
            .inputs
            .iter()
            .find(|input| input.item == item && input.initial == initial)
        {
            return Ok(input.variables.clone());
        }
        let variables = self.variables_for(item)?;
        if let [pointer] = variables[..] {
            let object_bytes = self.context.object_bytes(item);
            let readable_bytes = object_bytes.unwrap_or_else(|| item.dereferenceable_bytes());
            let facts = self.output.facts.of_mut(pointer);
            facts.object_bytes = object_bytes;
            facts.readable_bytes = readable_bytes;
        }
        self.output.inputs.push(Input {
            item,
            initial,
            variables: variables.clone(),
        });
        Ok(variables)
    }

    fn variables_for(&mut self, item: Item) -> Result<Parts, Decline> {
        let name = names::source_name(item);
        let variables: Parts = self
            .context
            .types(item)?
            .into_iter()
            .map(|ty| Value::variable(ty).named(&name))
            .collect();
        if let ([variable], Some(offset)) = (
            &variables[..],
            memory::field_offset(self.context.layout, item),
        ) {
            self.output.facts.of_mut(*variable).field_offset = Some(offset);
        }
        Ok(variables)
    }
}

/// The blocks of a whole function.
fn all_blocks(flow: &Flow) -> BTreeSet<usize> {
    (0..flow.blocks.len()).collect()
}
