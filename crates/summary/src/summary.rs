//! The summary of a loop, as the compiler stores it in an object.
//!
//! Users keep objects, so the encoding never changes: a new variant goes at the end of its enum, and anything else
//! takes a new kind of image.

use serde::{Deserialize, Serialize};

/// Memory that lives and dies within one iteration is given addresses from here on, where no program has any.
pub const LOCAL_MEMORY: i64 = 1 << 61;

/// A position in [`Summary::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeId(pub usize);

/// A position in [`Summary::loops`]. A loop comes after those around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LoopId(pub usize);

/// A position in [`Summary::arrays`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ArrayId(pub usize);

impl LoopId {
    /// The loop whose iterations are shared out.
    pub const OUTER: Self = Self(0);
}

/// All that the runtime knows about a loop.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// Its integer and pointer values.
    pub nodes: Vec<Node>,
    /// The outer loop, then those inside it.
    pub loops: Vec<Loop>,
    /// What its accesses go through.
    pub arrays: Vec<Array>,
    /// The accesses that no statement describes. The task reports the range of their addresses instead.
    pub watches: Vec<Watch>,
    /// Where the frame keeps each of the outer loop's [`Loop::carried`].
    pub induction_offsets: Vec<usize>,
    /// The bytes at the start of the frame that hold the loop's variables and results.
    pub state_bytes: usize,
    /// The offsets of those words of the state that belong to the ordered part.
    pub ordered_words: Vec<usize>,
    /// Whether the task may meet something unforeseen, such as a failed allocation.
    pub may_always_stop: bool,
    /// The variables of a recurrence that costs too much to run ahead, and that the runtime must predict.
    pub seeds: Vec<Seed>,
}

/// A variable that may be the state of a generator of random numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seed {
    /// Where the frame keeps it.
    pub offset: usize,
    /// How its word holds a number.
    pub kind: SeedKind,
}

/// The type of a [`Seed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SeedKind {
    /// An integer.
    Integer {
        /// Its width.
        bits: u32,
    },
    /// A `double` whose values are whole.
    Double,
}

/// A value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    /// How it is computed.
    pub operation: Operation,
    /// Its width, from 1 to 64.
    pub bits: u32,
    /// The innermost loop in which it changes.
    pub level: Option<LoopId>,
}

/// How a value is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    /// A number.
    Constant(i64),
    /// The value at this offset in the frame.
    Input(usize),
    /// Any value.
    Unknown,
    /// This entry of its level's [`Loop::carried`].
    Carried(usize),
    /// What a value is in the last iteration of a loop.
    AfterLoop {
        /// The loop.
        ended: LoopId,
        /// The value inside it.
        value: NodeId,
    },
    /// What memory holds.
    Load {
        /// Where.
        address: NodeId,
        /// Whether the address can be read even if the loop would not read it.
        is_always_readable: bool,
    },
    /// Arithmetic that wraps around.
    Binary(Operator, NodeId, NodeId),
    /// One bit that tells whether a relation holds.
    Compare(Comparison),
    /// One of two values.
    Select {
        /// One bit.
        condition: NodeId,
        /// The value if it is set.
        then: NodeId,
        /// The value if it is clear.
        otherwise: NodeId,
    },
    /// A narrower value, read with a sign.
    SignExtend(NodeId),
    /// A narrower value, read without one.
    ZeroExtend(NodeId),
    /// The low bits of a value.
    Truncate(NodeId),
}

/// An operation on two integers, with LLVM's meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names are LLVM's")]
pub enum Operator {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
}

/// A relation between two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Comparison {
    /// Which.
    pub relation: Relation,
    /// Whether both sides are read with a sign.
    pub is_signed: bool,
    /// The first side.
    pub left: NodeId,
    /// The second side.
    pub right: NodeId,
}

/// The kinds of [`Comparison`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Relation {
    /// `left == right`
    Equal,
    /// `left != right`
    Unequal,
    /// `left < right`
    Less,
    /// `left <= right`
    AtMost,
}

/// A loop. It runs at least once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loop {
    /// The loop around it.
    pub parent: Option<LoopId>,
    /// The values that one iteration passes to the next.
    pub carried: Vec<Carried>,
    /// Tests that every iteration makes. The first iteration in which one holds is the last.
    pub exits: Vec<Exit>,
    /// Whether it may also end in other ways.
    pub has_other_exits: bool,
    /// One bit that tells whether another iteration follows.
    pub repeats: NodeId,
    /// What an iteration does.
    pub body: Vec<Statement>,
}

/// A value that one iteration passes to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Carried {
    /// Its value in the first iteration.
    pub initial: NodeId,
    /// Its value in the iteration that follows.
    pub next: NodeId,
}

/// A test that ends a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    /// What holds when it does.
    pub test: Comparison,
    /// Whether the source promises that the counter does not wrap around on its way there.
    pub never_wraps: bool,
    /// In the outer loop: the iteration in which it holds is left to the original loop.
    pub is_early: bool,
}

/// Something that an iteration does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Statement {
    /// It reads or writes memory.
    Access(Access),
    /// It branches.
    Branch {
        /// One bit.
        condition: NodeId,
        /// What follows if it is set.
        then: Vec<Statement>,
        /// What follows if it is clear.
        otherwise: Vec<Statement>,
    },
    /// It runs a loop.
    Loop(LoopId),
    /// It meets what only the original loop may do. The text says what that is.
    Stop(String),
    /// It computes.
    Cost {
        /// In simple operations.
        work: u64,
        /// What it records for the ordered part.
        tape_bytes: u64,
    },
}

/// A read or a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    /// What it goes through.
    pub array: ArrayId,
    /// Its first byte.
    pub address: NodeId,
    /// Its length.
    pub bytes: NodeId,
    /// Whether it writes.
    pub is_write: bool,
    /// Whether it touches all of those bytes, and not just some of them.
    pub is_whole: bool,
}

/// The accesses that go through one pointer, in one role.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Array {
    /// What the source calls it, or an empty string.
    pub name: String,
    /// When its accesses happen.
    pub role: Role,
    /// Which of its shifts the task adds to their addresses. Only such an array can be private to a thread.
    pub shift: Option<usize>,
    /// Whether nothing reads it once the loop has ended.
    pub is_dead_afterwards: bool,
    /// The arrays from which the task's code takes it to be apart.
    pub apart_from: Vec<ArrayId>,
}

/// When an access happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// In its iteration, on any thread.
    Parallel,
    /// After its iteration, in the source's order.
    Ordered,
    /// Before its iteration, so the loop must never write what it reads.
    Early,
    /// In its iteration, on a thread's copy whose elements have stamps. Its watch sees the writes, and the length of
    /// that is an element's.
    Stamped,
}

/// Accesses whose addresses depend on data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watch {
    /// What they go through.
    pub array: ArrayId,
    /// Whether any writes. Those only reach the array in the source's order.
    pub is_write: bool,
    /// The length of the longest.
    pub bytes: u64,
}

impl Summary {
    /// The bytes that an object keeps.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("numbers and strings always serialise")
    }

    /// The reverse of [`Self::encode`].
    pub fn decode(bytes: &[u8]) -> Result<Self, postcard::Error> {
        postcard::from_bytes(bytes)
    }

    /// Looks a node up.
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }

    /// Looks an array up.
    pub fn array(&self, id: ArrayId) -> &Array {
        &self.arrays[id.0]
    }

    /// An array's name as a message gives it.
    pub fn describe(&self, id: ArrayId) -> String {
        match self.array(id).name.as_str() {
            "" => "an array".to_owned(),
            name => format!("`{name}`"),
        }
    }

    /// The number of shifts that the task reads.
    pub fn shift_count(&self) -> usize {
        self.arrays
            .iter()
            .filter_map(|array| array.shift)
            .max()
            .map_or(0, |last| last + 1)
    }
}

impl Operation {
    /// The same operation on other values.
    pub fn map_operands(self, mut replace: impl FnMut(NodeId) -> NodeId) -> Self {
        match self {
            Self::Constant(_) | Self::Input(_) | Self::Unknown | Self::Carried(_) => self,
            Self::AfterLoop { ended, value } => Self::AfterLoop {
                ended,
                value: replace(value),
            },
            Self::Load {
                address,
                is_always_readable,
            } => Self::Load {
                address: replace(address),
                is_always_readable,
            },
            Self::Binary(operator, left, right) => {
                Self::Binary(operator, replace(left), replace(right))
            }
            Self::Compare(test) => Self::Compare(test.map_operands(replace)),
            Self::Select {
                condition,
                then,
                otherwise,
            } => Self::Select {
                condition: replace(condition),
                then: replace(then),
                otherwise: replace(otherwise),
            },
            Self::SignExtend(value) => Self::SignExtend(replace(value)),
            Self::ZeroExtend(value) => Self::ZeroExtend(replace(value)),
            Self::Truncate(value) => Self::Truncate(replace(value)),
        }
    }

    /// The values that it uses directly.
    pub fn operands(self) -> Vec<NodeId> {
        let mut operands = Vec::new();
        self.map_operands(|operand| *operands.push_mut(operand));
        operands
    }
}

impl Comparison {
    /// The same relation between other values.
    pub fn map_operands(self, mut replace: impl FnMut(NodeId) -> NodeId) -> Self {
        Self {
            left: replace(self.left),
            right: replace(self.right),
            ..self
        }
    }

    /// The comparison that holds when this one does not.
    pub fn negated(self) -> Self {
        match self.relation {
            Relation::Equal => Self {
                relation: Relation::Unequal,
                ..self
            },
            Relation::Unequal => Self {
                relation: Relation::Equal,
                ..self
            },
            Relation::Less => Self {
                relation: Relation::AtMost,
                left: self.right,
                right: self.left,
                ..self
            },
            Relation::AtMost => Self {
                relation: Relation::Less,
                left: self.right,
                right: self.left,
                ..self
            },
        }
    }
}

/// The value of a number's low bits, read with a sign.
pub fn sign_extend(number: i128, bits: u32) -> i128 {
    number << (128 - bits) >> (128 - bits)
}

impl Operator {
    /// The result for two numbers of this width, or `None` where LLVM leaves it undefined.
    pub fn apply(self, left: i64, right: i64, bits: u32) -> Option<i64> {
        let signed = |number: i64| sign_extend(number.into(), bits);
        let unsigned = |number: i64| i128::from(number) & ((1 << bits) - 1);
        let distance = u32::try_from(unsigned(right))
            .ok()
            .filter(|&distance| distance < bits);
        let result = match self {
            Self::Add => signed(left) + signed(right),
            Self::Sub => signed(left) - signed(right),
            Self::Mul => signed(left) * signed(right),
            Self::UDiv => unsigned(left).checked_div(unsigned(right))?,
            Self::SDiv => signed(left).checked_div(signed(right))?,
            Self::URem => unsigned(left).checked_rem(unsigned(right))?,
            Self::SRem => signed(left).checked_rem(signed(right))?,
            Self::Shl => signed(left) << distance?,
            Self::LShr => unsigned(left) >> distance?,
            Self::AShr => signed(left) >> distance?,
            Self::And => signed(left & right),
            Self::Or => signed(left | right),
            Self::Xor => signed(left ^ right),
            Self::SMin => signed(left).min(signed(right)),
            Self::SMax => signed(left).max(signed(right)),
            Self::UMin => unsigned(left).min(unsigned(right)),
            Self::UMax => unsigned(left).max(unsigned(right)),
        };
        Some(sign_extend(result, bits) as i64)
    }
}
