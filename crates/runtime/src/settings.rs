//! The environment variables, read once.

use std::env;
use std::ffi::CStr;
use std::path::{self, PathBuf};
use std::sync::OnceLock;

use crate::guest::Errno;
use crate::guest::{PerProcess, once};
use crate::outcome::Api;
use crate::warning;

/// The variables in which Open MPI, MPICH and Slurm give a process its place among those on its machine.
pub const LOCAL_RANK: [&str; 3] = [
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "SLURM_LOCALID",
];
const LOCAL_RANKS: [&str; 2] = ["OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"];
const MOST_CARDS: usize = u64::BITS as usize;
const MOST_THREADS: usize = 1024;

/// The value of `GRIDLIFT_DEVICE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceRequest {
    /// The cost model decides.
    Auto,
    /// Always the original loops.
    Off,
    /// Always the CPU plan.
    Cpu,
    /// Always a GPU of this family.
    Gpu(Api, Card),
}

/// Which of a family's devices to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Card {
    /// This one, counting from 0.
    Numbered(usize),
    /// Local ranks take the devices in turn.
    ForRank(usize),
    /// Those whose bits are set, which work together.
    Several(u64),
    /// Every one.
    All,
}

impl Card {
    /// The positions among `count` devices, or the number of one that is missing.
    pub fn among(self, count: usize) -> Result<Vec<usize>, usize> {
        let wanted: Vec<_> = match self {
            Self::Numbered(number) => vec![number],
            Self::ForRank(rank) => vec![rank % count.max(1)],
            Self::Several(bits) => (0..MOST_CARDS)
                .filter(|number| bits >> number & 1 == 1)
                .collect(),
            Self::All => (0..count.clamp(1, MOST_CARDS)).collect(),
        };
        wanted
            .iter()
            .copied()
            .find(|&number| number >= count)
            .map_or(Ok(wanted), Err)
    }
}

/// The MPI job that the process belongs to, as far as it runs on this machine.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    /// Its processes. It is 1 without MPI.
    pub local_ranks: usize,
    /// The cores that Slurm has granted it.
    pub cores: Option<usize>,
}

/// What the user asks of the runtime.
#[derive(Debug)]
pub struct Settings {
    /// Where regions run.
    pub request: DeviceRequest,
    /// The number of CPU threads, if it is given.
    pub threads: Option<usize>,
    /// The file that receives a record of each run.
    pub log: Option<PathBuf>,
    /// Whether the log gets the time of each task, which one thread then runs.
    pub records_tasks: bool,
    /// Under `gridlift profile`, the folder for the process's board.
    pub boards: Option<PathBuf>,
    /// The folder for compiled kernels and tuned variants.
    pub cache: Option<PathBuf>,
    /// Whether data may stay on a GPU between regions.
    pub resident: bool,
    /// For tests: stale pages are protected, and unless this is 0, one in so many transfers between regions fails.
    pub stress_residents: Option<u64>,
    /// Whether the original loops run too.
    pub verify: bool,
    /// The variant to take wherever kernels have several.
    pub variant: Option<usize>,
    /// Under `gridlift tune`, the file that receives the winners.
    pub tune: Option<PathBuf>,
    /// The device for `auto`.
    pub card: Card,
    /// The processes that share this machine's cores.
    pub job: Job,
}

/// This process's settings.
pub fn current() -> &'static Settings {
    static SETTINGS: PerProcess<OnceLock<Settings>> = PerProcess::new();
    once(SETTINGS.get(), Settings::from_environment)
}

impl Settings {
    /// Whether no call may pass without the runtime's notice.
    pub fn watches_every_call(&self) -> bool {
        self.log.is_some() || self.verify
    }

    /// Reads the variables. One that makes no sense gets a warning and its default.
    pub fn from_environment() -> Self {
        let number = |name: &&str| variable(name)?.parse().ok();
        let card = Card::ForRank(LOCAL_RANK.iter().find_map(number).unwrap_or(0));
        let request = checked(
            "GRIDLIFT_DEVICE",
            "auto, cuda, hip, opencl, cpu or off, or cards as in cuda:1, cuda:0,1 or cuda:all",
            |text| parse_request(text, card),
        );
        let threads = checked("GRIDLIFT_THREADS", "a number from 1 to 1024", parse_threads);
        Self {
            request: request.unwrap_or(DeviceRequest::Auto),
            // OpenMP's variable lists a number for each level of nesting.
            threads: threads
                .or_else(|| parse_threads(variable("OMP_NUM_THREADS")?.split(',').next()?)),
            log: path_variable("GRIDLIFT_LOG"),
            records_tasks: switch("GRIDLIFT_RECORD_TASKS").unwrap_or(false)
                && path_variable("GRIDLIFT_LOG").is_some(),
            boards: path_variable(gridlift_board::VARIABLE),
            tune: path_variable("GRIDLIFT_TUNE"),
            cache: path_variable("GRIDLIFT_CACHE").or_else(|| {
                let caches = path_variable("XDG_CACHE_HOME")
                    .or_else(|| Some(path_variable("HOME")?.join(".cache")));
                Some(caches?.join("gridlift/kernels"))
            }),
            resident: switch("GRIDLIFT_RESIDENT").unwrap_or(true),
            stress_residents: checked("GRIDLIFT_STRESS_RESIDENTS", "a number from 0 on", |text| {
                text.parse().ok()
            }),
            verify: switch("GRIDLIFT_VERIFY").unwrap_or(false),
            variant: checked("GRIDLIFT_VARIANT", "a number from 0 on", |text| {
                text.parse().ok()
            }),
            card,
            job: Job {
                local_ranks: LOCAL_RANKS
                    .iter()
                    .find_map(number)
                    .or_else(slurm_ranks)
                    .unwrap_or(1)
                    .max(1),
                cores: number(&"SLURM_CPUS_ON_NODE"),
            },
        }
    }

    /// Verifying and tuning look at each region on its own.
    pub fn keeps_residents(&self) -> bool {
        self.resident && !self.verify && self.tune.is_none()
    }
}

/// Whether guarded code is wanted from the start. The settings are not read yet, as the program may still change them.
#[inline]
pub fn names_gpu_for_residents() -> bool {
    if is_unset(c"GRIDLIFT_DEVICE") {
        return false;
    }
    let _errno = Errno::save();
    let request =
        variable("GRIDLIFT_DEVICE").and_then(|text| parse_request(&text, Card::ForRank(0)));
    matches!(request, Some(DeviceRequest::Gpu(..)))
        && variable("GRIDLIFT_RESIDENT").is_none_or(|text| text != "0")
}

/// The ranks that `srun` has started on this node.
fn slurm_ranks() -> Option<usize> {
    ranks_on_node(
        &variable("SLURM_STEP_TASKS_PER_NODE")?,
        variable("SLURM_NODEID")?.parse().ok()?,
    )
}

/// Slurm lists a number for each node, and writes three nodes with two ranks each as `2(x3)`.
fn ranks_on_node(list: &str, mut node: usize) -> Option<usize> {
    for entry in list.split(',') {
        let (ranks, nodes) = entry
            .trim_end_matches(')')
            .split_once("(x")
            .unwrap_or((entry, "1"));
        match node.checked_sub(nodes.parse().ok()?) {
            Some(later) => node = later,
            None => return ranks.parse().ok(),
        }
    }
    None
}

/// Whether no variable is set that changes where a short call runs, or that asks to hear of it. It allocates nothing.
pub fn are_all_default() -> bool {
    [
        c"GRIDLIFT_DEVICE",
        c"GRIDLIFT_THREADS",
        c"GRIDLIFT_LOG",
        c"GRIDLIFT_VERIFY",
        gridlift_board::C_VARIABLE,
    ]
    .into_iter()
    .all(is_unset)
}

/// It touches fewer pages than [`variable`] does, which a program of a millisecond would notice.
#[inline]
fn is_unset(name: &CStr) -> bool {
    // SAFETY: the name ends in a NUL, and the result is only compared.
    unsafe { libc::getenv(name.as_ptr()) }.is_null()
}

fn variable(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty())
}

/// Absolute, as the program may change its folder later. A set-user-ID program must not use files of its caller's choice.
fn path_variable(name: &str) -> Option<PathBuf> {
    // SAFETY: `getauxval` has no preconditions.
    let is_privileged = unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    path::absolute(env::var_os(name).filter(|_| !is_privileged)?).ok()
}

fn checked<T>(name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let text = variable(name)?;
    let value = parse(&text);
    if value.is_none() {
        warning::warn(&format!("ignoring {name}={text}; it takes {expected}"));
    }
    value
}

fn switch(name: &str) -> Option<bool> {
    checked(name, "0 or 1", |text| {
        ["0", "1"].iter().position(|word| *word == text)
    })
    .map(|position| position == 1)
}

fn parse_threads(text: &str) -> Option<usize> {
    text.trim()
        .parse()
        .ok()
        .filter(|threads| (1..=MOST_THREADS).contains(threads))
}

fn parse_request(text: &str, default_card: Card) -> Option<DeviceRequest> {
    let api = |word: &str| Api::ALL.into_iter().find(|api| api.name() == word);
    let text = text.to_ascii_lowercase();
    match (text.as_str(), text.split_once(':')) {
        ("auto", _) => Some(DeviceRequest::Auto),
        ("off", _) => Some(DeviceRequest::Off),
        ("cpu", _) => Some(DeviceRequest::Cpu),
        (word, None) => Some(DeviceRequest::Gpu(api(word)?, default_card)),
        (_, Some((word, cards))) => Some(DeviceRequest::Gpu(api(word)?, parse_cards(cards)?)),
    }
}

/// No card may be listed twice.
fn parse_cards(text: &str) -> Option<Card> {
    let add = |bits: u64, number: &str| {
        let bit = 1_u64.checked_shl(number.trim().parse().ok()?)?;
        (bits & bit == 0).then_some(bits | bit)
    };
    match text {
        "all" => Some(Card::All),
        _ if text.contains(',') => text.split(',').try_fold(0, add).map(Card::Several),
        _ => text.parse().ok().map(Card::Numbered),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slurm_lists_the_ranks_of_each_node() {
        let ranks = [0, 2, 3, 4].map(|node| ranks_on_node("8(x3),5", node));
        assert_eq!(ranks, [Some(8), Some(8), Some(5), None]);
        assert_eq!(ranks_on_node("many", 0), None);
    }

    #[test]
    fn a_card_is_named_or_follows_the_rank() {
        let rank = Card::ForRank(5);
        assert_eq!(
            parse_request("CUDA:1", rank),
            Some(DeviceRequest::Gpu(Api::Cuda, Card::Numbered(1)))
        );
        assert_eq!(
            parse_request("hip", rank),
            Some(DeviceRequest::Gpu(Api::Hip, rank))
        );
        assert_eq!(
            [
                parse_request("cpu:1", rank),
                parse_request("cuda:", rank),
                parse_request("gpu", rank)
            ],
            [None; 3]
        );
        assert_eq!(
            [rank.among(4), rank.among(0), Card::Numbered(2).among(2)],
            [Ok(vec![1]), Err(0), Err(2)]
        );
    }

    #[test]
    fn several_cards_are_listed_or_all_taken() {
        let among_four = |text| parse_cards(text).map(|card| card.among(4));
        assert_eq!(
            [among_four("3,0"), among_four("all")],
            [Some(Ok(vec![0, 3])), Some(Ok(vec![0, 1, 2, 3]))]
        );
        assert_eq!(
            [among_four("1,4"), Some(Card::All.among(0))],
            [Some(Err(4)), Some(Err(0))]
        );
        assert_eq!(["1,1", "0,", "0,64", "0,all"].map(parse_cards), [None; 4]);
    }
}
