//! The vendors' libraries, opened at run time so that a program starts without them.

mod cache;
mod compiles;
mod cuda;
mod graphs;
mod hip;
mod library;
mod opencl;
mod pinned;
mod replay;
mod session;
mod side;
mod status;
mod stream;

use std::path::Path;
use std::process;
use std::sync::OnceLock;

pub use self::cuda::is_left_to_the_program;
use super::device::Device;
use super::team::Team;
use crate::guest::signals::with_signals_blocked;
use crate::outcome::{Api, Reason, Result};
use crate::region::Kernel;
use crate::settings::Card;

/// Linux shows every GPU that OpenCL could offer under one of these.
const GPU_NODES: [&str; 4] = ["/dev/dri", "/dev/dxg", "/dev/kfd", "/dev/mali0"];
/// CUDA has these too.
const NVIDIA_NODES: [&str; 2] = ["/dev/nvidiactl", "/dev/nvmap"];

fn any_exists(nodes: &[&str]) -> bool {
    nodes.iter().any(|node| Path::new(node).exists())
}

/// Whether Linux shows any GPU. That is far quicker to find out than a driver's answer.
pub fn is_any_shown() -> bool {
    static IS_SHOWN: OnceLock<bool> = OnceLock::new();
    *IS_SHOWN.get_or_init(|| any_exists(&NVIDIA_NODES) || any_exists(&GPU_NODES))
}

/// Opens a device of a family, or several as one.
pub fn open(api: Api, card: Card) -> Result<Box<dyn Device>> {
    static OPENED_BY: OnceLock<u32> = OnceLock::new();
    if *OPENED_BY.get_or_init(process::id) != process::id() {
        return Err(Reason::Unavailable.because("a driver does not survive fork"));
    }
    with_signals_blocked(|| match api {
        Api::Cuda => cuda::open(card),
        Api::Hip => hip::open(card),
        Api::OpenCl => opencl::open(card),
    })
}

/// Opens the first real GPU of any family.
pub fn open_best(card: Card) -> Result<Box<dyn Device>> {
    // Loading OpenCL starts every platform, which is slow, so it is not tried where it can only find the CPU.
    let worth_trying = |api: &Api| *api != Api::OpenCl || any_exists(&GPU_NODES);
    let mut devices = Api::ALL
        .into_iter()
        .filter(worth_trying)
        .filter_map(|api| open(api, card).ok());
    devices
        .find(|device| !device.properties().is_host)
        .ok_or(Reason::Unavailable.because("there is no GPU"))
}

/// Opens the wanted ones of a family's `count` devices, as one device.
fn open_cards(
    card: Card,
    count: usize,
    open: impl FnMut(usize) -> Result<Box<dyn Device>>,
) -> Result<Box<dyn Device>> {
    let numbers = card.among(count).map_err(|missing| match card {
        Card::ForRank(_) | Card::All => Reason::Unavailable.because("there is no device"),
        _ => Reason::Unavailable.because(format!("there is no device {missing} among {count}")),
    })?;
    numbers
        .into_iter()
        .map(open)
        .collect::<Result<_>>()
        .map(Team::of)
}

fn check_fit(kernel: &Kernel, what: &str, needed: u32, most: u64) -> Result<()> {
    if u64::from(needed) <= most {
        return Ok(());
    }
    let name = kernel.name.to_string_lossy();
    Err(Reason::Unavailable.because(format!(
        "kernel {name} needs {needed} {what}, and the device has {most}"
    )))
}
