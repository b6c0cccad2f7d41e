//! How the addresses of one of Gridlift's kernels depend on the local ID.
//!
//! The kernel is evaluated for every thread of one group, in the first iteration of each loop. Inputs that are unknown
//! get large, aligned and unrelated values, so an address moves by a little only where the code says that it does.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use gridlift_llvm::{IntPredicate, Item, Opcode};

use crate::Module;
use crate::analysis::flow::{loop_depths, ordered_blocks};
use crate::vendor::{GLOBAL_SPACE, SHARED_SPACE};

const BANKS: i64 = 32;
const BANK_BYTES: i64 = 4;
/// A loop is taken to run this many times.
const TRIPS: u64 = 8;

/// One value for each thread, or a single one that they share.
type Lanes = Vec<i64>;

/// A load, store or update whose address differs between threads.
struct Access {
    addresses: Lanes,
    bytes: i64,
    shared: bool,
    writes: bool,
    weight: u64,
}

impl Access {
    /// What these threads cost together, in sectors or in turns of a bank, and the least that as many could.
    fn cost(&self, threads: &[u64]) -> (i64, i64) {
        // Memory is fetched in sectors, which are twice as long on chips with 64 lanes.
        let sector = if threads.len() > 32 { 64 } else { 32 };
        let unit = if self.shared { BANK_BYTES } else { sector };
        let units = |&thread: &u64| {
            let address = self.addresses[thread as usize];
            address.div_euclid(unit)..=address.saturating_add(self.bytes - 1).div_euclid(unit)
        };
        let touched: HashSet<i64> = threads.iter().flat_map(units).collect();
        let bytes = threads.len() as i64 * self.bytes;
        if self.shared {
            let in_bank = |bank| {
                touched
                    .iter()
                    .filter(|word| word.rem_euclid(BANKS) == bank)
                    .count() as i64
            };
            (
                (0..BANKS).map(in_bank).fold(0, i64::max),
                bytes / (BANKS * BANK_BYTES),
            )
        } else {
            (touched.len() as i64, bytes / sector)
        }
    }
}

pub(super) struct Addresses {
    accesses: Vec<Access>,
    /// The constants that the local ID is divided by, where they divide the group.
    cuts: BTreeSet<u64>,
    threads: u64,
}

impl Addresses {
    /// `ids` are the calls that read the local ID.
    pub fn of(module: Module, kernel: Item, ids: &[Item], threads: u64) -> Self {
        let mut group = Group {
            module,
            values: HashMap::new(),
            unknowns: 0,
        };
        // The divisor by which each value is a quotient of the local ID.
        let mut quotients: HashMap<_, _> = ids.iter().map(|&id| (id, 1)).collect();
        let mut found = Self {
            accesses: Vec::new(),
            cuts: BTreeSet::new(),
            threads,
        };
        let blocks = ordered_blocks(kernel);
        for (block, depth) in blocks.iter().zip(loop_depths(&blocks)) {
            for instruction in block.instructions() {
                found.note_cut(instruction, &mut quotients);
                if let Some((address, ty)) = instruction.access()
                    && let Some(space @ (GLOBAL_SPACE | SHARED_SPACE)) =
                        address.ty().address_space()
                    && let addresses @ [_, _, ..] = &group.get(address)[..]
                {
                    let bytes = module.layout().size(ty);
                    let weight = TRIPS.pow(depth.min(6));
                    found.accesses.push(Access {
                        addresses: addresses.to_vec(),
                        bytes,
                        shared: space == SHARED_SPACE,
                        writes: instruction.opcode() != Some(Opcode::LLVMLoad),
                        weight,
                    });
                }
                if ids.contains(&instruction) {
                    group
                        .values
                        .insert(instruction, (0..threads as i64).collect());
                } else if instruction.ty().integer_bits().is_some()
                    || instruction.ty().address_space().is_some()
                {
                    let lanes = group.evaluate(instruction);
                    group.values.insert(instruction, lanes);
                }
            }
        }
        found
    }

    /// The group as the kernel sees it: the fields into which it cuts the local ID, lowest first.
    pub fn shape(&self) -> [u64; 3] {
        let mut cuts = self.cuts.iter().copied();
        let x = cuts.next().unwrap_or(self.threads);
        let plane = cuts.find(|cut| cut % x == 0).unwrap_or(self.threads);
        [x, plane / x, self.threads / plane]
    }

    /// The memory traffic of a sub-group of these threads, where one that coalesces fully costs the least possible.
    /// Threads that share an address gain nothing by it, so strides known only at run time never cause a change.
    pub fn cost(&self, threads: &[u64]) -> u64 {
        let cost = |access: &Access| {
            let (real, least) = access.cost(threads);
            access.weight * real.max(least) as u64
        };
        self.accesses.iter().map(cost).sum()
    }

    /// For the worst load and the worst store of global memory: the sectors touched, as a multiple of the fewest.
    pub fn waste(&self, threads: &[u64]) -> [f64; 2] {
        [false, true].map(|writes| {
            let accesses = self
                .accesses
                .iter()
                .filter(|access| !access.shared && access.writes == writes);
            let costs = accesses.map(|access| access.cost(threads));
            costs
                .map(|(real, least)| real as f64 / least.max(1) as f64)
                .fold(0.0, f64::max)
        })
    }

    fn note_cut(&mut self, instruction: Item, quotients: &mut HashMap<Item, u64>) -> Option<()> {
        let operands = instruction.operands();
        let divisor = *quotients.get(operands.first()?)?;
        let constant = || operands.get(1)?.unsigned();
        let (factor, is_quotient) = match instruction.opcode()? {
            Opcode::LLVMZExt | Opcode::LLVMSExt | Opcode::LLVMTrunc | Opcode::LLVMFreeze => {
                (1, true)
            }
            Opcode::LLVMUDiv | Opcode::LLVMSDiv => (constant()?, true),
            Opcode::LLVMLShr | Opcode::LLVMAShr => {
                (1u64.checked_shl(constant()?.try_into().ok()?)?, true)
            }
            Opcode::LLVMURem | Opcode::LLVMSRem => (constant()?, false),
            Opcode::LLVMAnd => (
                constant()?
                    .checked_add(1)
                    .filter(|size| size.is_power_of_two())?,
                false,
            ),
            _ => return None,
        };
        let cut = divisor.checked_mul(factor)?;
        if is_quotient {
            quotients.insert(instruction, cut);
        }
        (1 < cut && cut < self.threads && self.threads.is_multiple_of(cut))
            .then(|| _ = self.cuts.insert(cut))
    }
}

/// The integers and pointers of all threads of a group.
struct Group {
    module: Module,
    values: HashMap<Item, Lanes>,
    unknowns: u64,
}

impl Group {
    fn get(&mut self, value: Item) -> Lanes {
        if let Some(known) = self.values.get(&value) {
            return known.clone();
        }
        let lanes = match value.integer() {
            Some(constant) => vec![constant],
            None if value.is_constant() && value.opcode().is_some() => self.evaluate(value),
            None => self.unknown(&[0]),
        };
        self.values.insert(value, lanes.clone());
        lanes
    }

    /// A value about which only this is known: threads that agree in `inputs` agree in it.
    fn unknown(&mut self, inputs: &[i64]) -> Lanes {
        self.unknowns += 1;
        let scatter = |input| {
            let mut hasher = DefaultHasher::new();
            (self.unknowns, input).hash(&mut hasher);
            (hasher.finish() as i64 & 0x7ff | 0x800) << 8
        };
        inputs.iter().map(scatter).collect()
    }

    fn evaluate(&mut self, value: Item) -> Lanes {
        use Opcode::*;
        let operation: fn(i64, i64) -> i64 = match value.opcode() {
            Some(LLVMAdd) => i64::wrapping_add,
            Some(LLVMSub) => i64::wrapping_sub,
            Some(LLVMMul) => i64::wrapping_mul,
            Some(LLVMUDiv | LLVMSDiv) => |a, b| a.checked_div(b).unwrap_or(0),
            Some(LLVMURem | LLVMSRem) => |a, b| a.checked_rem(b).unwrap_or(0),
            Some(LLVMShl) => |a, b| a.wrapping_shl(b as u32),
            Some(LLVMLShr | LLVMAShr) => |a, b| a.wrapping_shr(b as u32),
            Some(LLVMAnd) => |a, b| a & b,
            Some(LLVMOr) => |a, b| a | b,
            Some(LLVMXor) => |a, b| a ^ b,
            Some(LLVMICmp) if value.integer_predicate() == IntPredicate::LLVMIntEQ => {
                |a, b| i64::from(a == b)
            }
            Some(
                LLVMZExt | LLVMSExt | LLVMTrunc | LLVMFreeze | LLVMPtrToInt | LLVMIntToPtr
                | LLVMAddrSpaceCast,
            ) => {
                return self.get(value.operand(0));
            }
            Some(LLVMGetElementPtr) => {
                let (bytes, steps) = self.module.layout().offsets(value);
                let start = combine(&self.get(value.operand(0)), &[bytes], i64::wrapping_add);
                let advance = |at: Lanes, (index, step): (_, i64)| {
                    combine(&at, &self.get(index), |a, i| {
                        a.wrapping_add(i.wrapping_mul(step))
                    })
                };
                return steps.into_iter().fold(start, advance);
            }
            // Clamps, loop counters and choices follow the operand that differs between threads.
            Some(LLVMPHI) => {
                let known =
                    |operand: &Item| !operand.is_instruction() || self.values.contains_key(operand);
                return self.most_varied(value.operands().into_iter().filter(known).collect());
            }
            Some(LLVMSelect) => return self.most_varied(value.operands().split_off(1)),
            Some(LLVMCall) if value.called_function().is_some_and(is_clamp) => {
                return self.most_varied(value.arguments());
            }
            _ => {
                let inputs = self.most_varied(value.operands());
                return self.unknown(&inputs);
            }
        };
        combine(
            &self.get(value.operand(0)),
            &self.get(value.operand(1)),
            operation,
        )
    }

    fn most_varied(&mut self, values: Vec<Item>) -> Lanes {
        values
            .into_iter()
            .map(|value| self.get(value))
            .max_by_key(Vec::len)
            .unwrap_or(vec![0])
    }
}

fn is_clamp(function: Item) -> bool {
    ["llvm.smin.", "llvm.smax.", "llvm.umin.", "llvm.umax."]
        .iter()
        .any(|prefix| function.name().starts_with(prefix))
}

fn combine(left: &[i64], right: &[i64], operation: impl Fn(i64, i64) -> i64) -> Lanes {
    let pairs = left.iter().cycle().zip(right.iter().cycle());
    pairs
        .take(left.len().max(right.len()))
        .map(|(&a, &b)| operation(a, b))
        .collect()
}
