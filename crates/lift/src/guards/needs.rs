//! What a call of a known function needs of the runtime.

use gridlift_abi::{Binding, Touch};
use gridlift_llvm::Item;

/// A number of bytes.
#[derive(Clone, Copy)]
pub enum Size<Argument = usize> {
    Fixed(i64),
    Given(Argument),
    Product(Argument, Argument),
}

/// A count or a handle of MPI's.
#[derive(Clone, Copy)]
pub enum Number {
    Fixed(i64),
    Given(Item),
    /// A Fortran `integer` at this address.
    At(Item),
}

/// The buffer of a message.
#[derive(Clone, Copy)]
pub struct Message {
    pub binding: Binding,
    pub address: Item,
    pub count: Number,
    pub datatype: Number,
}

#[derive(Clone, Copy)]
pub enum Need {
    Bytes {
        touch: Touch,
        address: Item,
        size: Size<Item>,
    },
    Message(Touch, Message),
    /// It prints to a standard stream or a Fortran unit, or lets other ranks go on.
    Publication,
    /// It reads a clock, which must not run ahead of the loops before it.
    Clock,
    /// It starts a request of MPI's.
    Start {
        binding: Binding,
        request: Item,
        received: Option<Message>,
    },
    /// It may complete requests.
    Wait {
        binding: Binding,
        requests: Item,
        count: Number,
        statuses: Item,
    },
}

impl Need {
    /// The memory that it is about, if it is needless where no GPU can have a copy of that.
    pub fn only_concerns(self) -> Option<Item> {
        match self {
            Self::Bytes { touch, address, .. } => {
                let is_output = matches!(touch, Touch::Publish | Touch::PublishToCxxStream);
                (!is_output).then_some(address)
            }
            Self::Message(_, message) => Some(message.address),
            Self::Publication | Self::Clock | Self::Start { .. } | Self::Wait { .. } => None,
        }
    }

    /// Whether the runtime must also hear when the call has returned.
    pub fn has_sequel(self) -> bool {
        matches!(self, Self::Start { .. } | Self::Wait { .. })
    }
}
