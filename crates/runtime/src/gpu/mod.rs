//! Running a region on a GPU, as a transaction that leaves the host's memory alone until it commits.

mod changes;
mod device;
mod directory;
mod drivers;
pub mod early;
pub mod exit;
mod grid;
mod lock;
mod mirror;
mod probe;
mod rates;
mod stock;
mod stopwatch;
mod team;
#[cfg(test)]
mod tests;
mod traffic;
mod transaction;
mod variants;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use gridlift_abi::Region;

pub use self::changes::Undo;
use self::device::{Device, Function};
use self::directory::Keeper;
pub use self::directory::{DeviceAccess, Directory};
pub use self::drivers::is_any_shown;
pub use self::lock::{HeldGpus, shared};
use self::mirror::Mirror;
use self::stock::Stock;
use self::transaction::Transaction;
use self::variants::Variants;
use crate::choice::GpuOffer;
use crate::guest::{escape, signals};
use crate::host::Copier;
use crate::outcome::{Api, Reason, Result, Tally};
use crate::region::Call;
use crate::run::Ending;
use crate::settings::Card;

/// After this many failed transactions in a row a device is given up, because some errors never clear.
const MOST_ERRORS: u32 = 3;

/// The process's one GPU, opened on first need.
#[derive(Default)]
pub struct Gpus {
    gpu: Option<Result<Gpu>>,
    /// What calls would have saved so far, had it been ready for them.
    pub forgone_seconds: f64,
}

impl Gpus {
    /// Whether opening has been tried.
    pub fn is_open(&self) -> bool {
        self.gpu.is_some()
    }

    /// The device that the user names.
    pub fn open(&mut self, api: Api, card: Card) -> Result<&mut Gpu> {
        self.close_if_reset();
        self.gpu
            .get_or_insert_with(|| drivers::open(api, card).map(Gpu::new))
            .as_mut()
            .map_err(|error| error.clone())
    }

    /// Opens the first real GPU of any family.
    pub fn open_best(&mut self, card: Card) {
        self.gpu
            .get_or_insert_with(|| drivers::open_best(card).map(Gpu::new));
    }

    /// The open device.
    pub fn opened(&mut self) -> Option<&mut Gpu> {
        self.gpu.as_mut()?.as_mut().ok()
    }

    /// What the cost model should assume for a call.
    pub fn offer(&self, call: &Call) -> Option<GpuOffer> {
        let Some(opened) = &self.gpu else {
            return Some(GpuOffer::UNSEEN);
        };
        let gpu = opened
            .as_ref()
            .ok()
            .filter(|gpu| gpu.errors < MOST_ERRORS)?;
        let properties = gpu.device.properties();
        let program = gpu.programs.get(&call.record().id);
        program.is_none_or(Result::is_ok).then_some(GpuOffer {
            operations_per_second: if call.has(Region::USES_F64) {
                properties.f64_rate
            } else {
                properties.f32_rate
            },
            memory_bytes: if call.has(Region::STREAMS) {
                f64::INFINITY
            } else {
                properties.memory_bytes as f64
            },
            started: true,
            loaded: program.is_some(),
            rates: gpu.probe.rates(),
        })
    }
}

/// An open device, and what it keeps between transactions.
pub struct Gpu {
    device: Box<dyn Device>,
    stock: Stock,
    /// Each region's kernels, by its ID.
    programs: HashMap<u64, Result<Vec<Function>>>,
    variants: HashMap<u64, Variants>,
    probe: probe::Probe,
    /// The latest failures in a row.
    errors: u32,
    keeper: Keeper,
}

impl Gpu {
    fn new(device: Box<dyn Device>) -> Self {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        Self {
            keeper: Keeper {
                device: OPENED.fetch_add(1, Ordering::Relaxed),
                failures: 0,
            },
            device,
            stock: Stock::default(),
            programs: HashMap::new(),
            variants: HashMap::new(),
            probe: probe::Probe::default(),
            errors: 0,
        }
    }

    /// Its family.
    pub fn api(&self) -> Api {
        self.device.properties().api
    }

    /// What its driver calls it.
    pub fn name(&self) -> &str {
        &self.device.properties().name
    }

    /// Loads a region's kernels, once.
    pub fn prepare(&mut self, call: &Call) -> Result<Vec<Function>> {
        let load = || {
            let _hold = signals::hold_handlers();
            self.device.enter()?;
            let functions = self.probe.load(&mut *self.device, call);
            self.device.leave();
            functions
        };
        self.programs
            .entry(call.record().id)
            .or_insert_with(load)
            .clone()
    }

    /// Runs a plan. If that finishes, its results are committed or, with `stays_open`, join those in the directory.
    ///
    /// Otherwise the program's memory is as good as untouched, and the directory is either as it was or empty.
    pub fn transact(
        &mut self,
        call: &Call,
        copier: Copier,
        timed: bool,
        directory: &mut Directory,
        stays_open: bool,
        mut plan: impl FnMut(&mut Transaction) -> Ending,
    ) -> Result<Tally> {
        if self.errors >= MOST_ERRORS {
            return Err(Reason::Error.because("the device keeps failing"));
        }
        exit::require_driver()?;
        // No driver survives a jump out of it, so the program's handlers only run between launches.
        let _hold = signals::hold_handlers();
        self.check_keeper(directory)?;
        let kernels: Vec<_> = call
            .kernels()
            .into_iter()
            .zip(self.prepare(call)?)
            .collect();
        let is_first_run = !self.variants.contains_key(&call.record().id);
        let variants = self
            .variants
            .entry(call.record().id)
            .or_insert_with(|| Variants::new(call, self.device.properties()));
        self.device.enter()?;
        let device = &raw mut *self.device;
        let on_trial = &raw mut *variants;
        // SAFETY: after an escape this frame never runs again, and the transaction that borrows both is dropped first.
        let _hook = escape::on_escape(|| unsafe {
            _ = give_up(&mut *device, &mut *on_trial);
            (*device).leave();
        });
        exit::IS_IN_TRANSACTION.set(true);
        let start = Instant::now();
        let mut tuning_time = Default::default();
        let Directory {
            copies,
            changes,
            keeper,
        } = directory;
        *keeper = Some(self.keeper);
        let result = loop {
            let mirror = Mirror::new(&mut *self.device, &mut self.stock, copies, copier);
            let mut transaction = escape::dropped(Transaction::new(
                mirror,
                changes,
                kernels.clone(),
                variants,
                timed,
            ));
            match plan(&mut transaction) {
                Ending {
                    refusal: Some(refusal),
                    ..
                } => {
                    transaction.withdraw(&refusal);
                    break Err(refusal);
                }
                Ending { .. } if transaction.variants.end_rehearsal(call) => {
                    tuning_time = start.elapsed()
                }
                Ending { own_time, .. } => {
                    let whole = |tally: Tally| Tally {
                        serial_time: tally.serial_time + own_time,
                        tuning_time,
                        ..tally
                    };
                    break if stays_open {
                        transaction.suspend()
                    } else {
                        transaction.commit()
                    }
                    .map(whole);
                }
            }
        };
        // The wait may be the only call to report that an earlier region has failed.
        if result.is_err() && give_up(&mut *self.device, variants).is_err() {
            self.keeper.failures += 1;
        }
        self.device.leave();
        exit::IS_IN_TRANSACTION.set(false);
        if is_first_run {
            exit::watch();
        }
        let broke = result
            .as_ref()
            .is_err_and(|refusal| refusal.reason == Reason::Error);
        self.errors = if broke { self.errors + 1 } else { 0 };
        self.keeper.failures += u64::from(broke);
        result
    }

    /// Moves data for the host between two regions, and returns the bytes. After a failure the results are lost.
    pub fn attend(
        &mut self,
        directory: &mut Directory,
        copier: Copier,
        work: impl FnOnce(&mut DeviceAccess) -> Result<()>,
    ) -> Result<Tally> {
        self.check_keeper(directory)?;
        self.device.enter()?;
        let mirror = Mirror::new(
            &mut *self.device,
            &mut self.stock,
            &mut directory.copies,
            copier,
        );
        let mut access = DeviceAccess {
            mirror,
            changes: &mut directory.changes,
        };
        let result = work(&mut access);
        let Mirror {
            bytes_in,
            bytes_out,
            ..
        } = access.mirror;
        if result.is_err() {
            // A queued copy must not land in a staging buffer that the next transaction is using.
            _ = self.device.finish();
            self.errors += 1;
            self.keeper.failures += 1;
        }
        self.device.leave();
        result.map(|()| Tally {
            bytes_in,
            bytes_out,
            ..Tally::default()
        })
    }

    /// Takes back the device memory of a directory, which is only lost if the device is too.
    pub fn release(&mut self, directory: &mut Directory, copier: Copier) {
        let is_own = directory
            .keeper
            .is_some_and(|keeper| keeper.device == self.keeper.device);
        if is_own && self.device.enter().is_ok() {
            Mirror::new(
                &mut *self.device,
                &mut self.stock,
                &mut directory.copies,
                copier,
            )
            .clear();
            self.device.leave();
        }
    }

    fn check_keeper(&self, directory: &Directory) -> Result<()> {
        if directory.is_empty() || directory.keeper == Some(self.keeper) {
            Ok(())
        } else {
            Err(Reason::Error.because("the device has failed since the transaction began"))
        }
    }
}

/// Ends what a discarded transaction has begun.
fn give_up(device: &mut dyn Device, variants: &mut Variants) -> Result<()> {
    variants.abandon_trial();
    // A queued copy must not land in a staging buffer that the next transaction is using.
    device.finish()
}
