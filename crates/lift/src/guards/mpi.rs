//! The calls of MPI that a transaction can stay open through.
//!
//! Fortran has the same arguments as C, passes each by its address, and adds one for the error code. With the module
//! `mpi_f08` that one may be null, and a handle is a structure around the same integer.

use gridlift_abi::{Binding, Touch};
use gridlift_llvm::Item;
use gridlift_llvm::Opcode::{LLVMAlloca, LLVMStore};

use self::Rule::*;
use super::needs::{Message, Need, Number, Size};

/// The larger of Open MPI's and MPICH's `MPI_Status`.
const STATUS_BYTES: i64 = 24;
const INTEGER_BYTES: i64 = 4;

/// The positions of the arguments that describe a message.
#[derive(Clone, Copy)]
struct Buffer {
    address: usize,
    count: usize,
    datatype: usize,
}

const FIRST: Buffer = Buffer {
    address: 0,
    count: 1,
    datatype: 2,
};
/// What `MPI_Sendrecv` receives.
const SECOND: Buffer = Buffer {
    address: 5,
    count: 6,
    datatype: 7,
};
const TERMS: Buffer = Buffer {
    address: 0,
    count: 2,
    datatype: 3,
};
const TOTALS: Buffer = Buffer {
    address: 1,
    ..TERMS
};

/// What a function does with its arguments, by their positions.
#[derive(Clone, Copy)]
enum Rule {
    Sends(Buffer),
    Receives(Buffer),
    WritesInteger(usize),
    WritesStatus(usize),
    /// It must be a constant. An operation that the program has made would call back into it.
    Operation(usize),
    /// It stores a request, which goes on to fill a buffer or only to read one.
    Starts {
        request: usize,
        received: Option<Buffer>,
    },
    /// It may complete one request, or an array of them.
    Waits {
        requests: usize,
        count: Option<usize>,
        statuses: usize,
    },
}

/// `name` is in lower case, without the prefix.
fn rules(name: &str) -> Option<&'static [Rule]> {
    Some(match name {
        "comm_rank" | "comm_size" => &[WritesInteger(1)],
        "barrier" => &[],
        "send" | "ssend" | "rsend" => &[Sends(FIRST)],
        "recv" => &[Receives(FIRST), WritesStatus(6)],
        "bcast" => &[Receives(FIRST)],
        "sendrecv" => &[Sends(FIRST), Receives(SECOND), WritesStatus(11)],
        "sendrecv_replace" => &[Receives(FIRST), WritesStatus(8)],
        "reduce" | "allreduce" | "scan" | "exscan" => {
            &[Sends(TERMS), Receives(TOTALS), Operation(4)]
        }
        "isend" | "issend" | "irsend" => &[
            Sends(FIRST),
            Starts {
                request: 6,
                received: None,
            },
        ],
        "irecv" => &[
            Receives(FIRST),
            Starts {
                request: 6,
                received: Some(FIRST),
            },
        ],
        "iallreduce" => &[
            Sends(TERMS),
            Receives(TOTALS),
            Operation(4),
            Starts {
                request: 6,
                received: Some(TOTALS),
            },
        ],
        "wait" => &[Waits {
            requests: 0,
            count: None,
            statuses: 1,
        }],
        "test" => &[
            WritesInteger(1),
            Waits {
                requests: 0,
                count: None,
                statuses: 2,
            },
        ],
        "waitall" => &[Waits {
            requests: 1,
            count: Some(0),
            statuses: 2,
        }],
        "waitany" | "testall" => &[
            WritesInteger(2),
            Waits {
                requests: 1,
                count: Some(0),
                statuses: 3,
            },
        ],
        _ => return None,
    })
}

/// `None` if nothing is known about the function, or it is called in another way.
pub fn needs_of(symbol: &str, arguments: &[Item]) -> Option<Vec<Need>> {
    let (binding, name) = match symbol.strip_prefix("MPI_") {
        Some(name) => (Binding::C, name),
        None => {
            let name = symbol.strip_prefix("mpi_")?.strip_suffix('_')?;
            // A library whose buffers are descriptors gives those functions another suffix.
            (Binding::Fortran, name.strip_suffix("_f08").unwrap_or(name))
        }
    };
    let rules = rules(&name.to_ascii_lowercase())?;
    let call = Call {
        symbol,
        binding,
        arguments,
    };
    let mut needs = Vec::new();
    if binding == Binding::Fortran {
        let error_code = arguments.len().checked_sub(1)?;
        for position in 0..error_code {
            needs.push(call.bytes(Touch::Read, position, INTEGER_BYTES)?);
        }
        needs.push(call.bytes(Touch::Update, error_code, INTEGER_BYTES)?);
    }
    for &rule in rules {
        needs.extend(call.needs(rule)?);
    }
    // Other ranks may go on, and look at memory that they share with this one.
    needs.push(Need::Publication);
    Some(needs)
}

struct Call<'a> {
    symbol: &'a str,
    binding: Binding,
    arguments: &'a [Item],
}

impl Call<'_> {
    fn needs(&self, rule: Rule) -> Option<Option<Need>> {
        let binding = self.binding;
        Some(Some(match rule {
            Sends(buffer) => Need::Message(Touch::Read, self.message(buffer)?),
            Receives(buffer) => Need::Message(Touch::Update, self.message(buffer)?),
            WritesInteger(position) => self.bytes(Touch::Update, position, INTEGER_BYTES)?,
            WritesStatus(position) => self.bytes(Touch::Update, position, STATUS_BYTES)?,
            Operation(position) => return self.is_constant(position).then_some(None),
            Starts { request, received } => Need::Start {
                binding,
                request: self.pointer(request)?,
                received: match received {
                    Some(buffer) => Some(self.message(buffer)?),
                    None => None,
                },
            },
            Waits {
                requests,
                count,
                statuses,
            } => Need::Wait {
                binding,
                requests: self.pointer(requests)?,
                count: match count {
                    Some(position) => self.number(position)?,
                    None => Number::Fixed(1),
                },
                statuses: self.pointer(statuses)?,
            },
        }))
    }

    fn pointer(&self, position: usize) -> Option<Item> {
        let argument = *self.arguments.get(position)?;
        argument.ty().is_pointer().then_some(argument)
    }

    /// An integer, or a handle of any type.
    fn number(&self, position: usize) -> Option<Number> {
        let argument = *self.arguments.get(position)?;
        let is_word = argument.ty().is_pointer() || argument.ty().integer_bits().is_some();
        match self.binding {
            Binding::C => is_word.then_some(Number::Given(argument)),
            Binding::Fortran => self.pointer(position).map(Number::At),
        }
    }

    fn bytes(&self, touch: Touch, position: usize, bytes: i64) -> Option<Need> {
        Some(Need::Bytes {
            touch,
            address: self.pointer(position)?,
            size: Size::Fixed(bytes),
        })
    }

    fn message(&self, buffer: Buffer) -> Option<Message> {
        Some(Message {
            binding: self.binding,
            address: self.pointer(buffer.address)?,
            count: self.number(buffer.count)?,
            datatype: self.number(buffer.datatype)?,
        })
    }

    fn is_constant(&self, position: usize) -> bool {
        match self.number(position) {
            Some(Number::Given(value)) => value.is_constant(),
            Some(Number::At(address)) => self.holds_constant(address),
            _ => false,
        }
    }

    /// Whether an address is a constant's, or that of a variable which flang has made to pass one to this function.
    fn holds_constant(&self, address: Item) -> bool {
        let keeps_it_constant = |user: Item| {
            let stores_constant = user.is(LLVMStore) && user.operand(0).is_constant();
            stores_constant || user.calls("llvm.lifetime.") || user.calls(self.symbol)
        };
        address.is_read_only_variable()
            || address.is(LLVMAlloca) && address.users().into_iter().all(keeps_it_constant)
    }
}
