//! `GRIDLIFT_LOG`.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::host;
use crate::outcome::{Outcome, Site};
use crate::region::Call;
use crate::warning::warn_once;

/// One line of the log, not yet written.
pub struct Entry {
    path: &'static Path,
    record: Value,
}

impl Entry {
    /// Describes a call that began `elapsed` ago.
    pub fn new(path: &'static Path, call: &Call, outcome: &Outcome, elapsed: Duration) -> Self {
        let now = SystemTime::now()
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        let tally = &outcome.tally;
        let mut record = json!({
            "function": call.function(),
            "file": call.file(),
            "line": call.region.line,
            "device": match outcome.site {
                Site::Original => "original",
                Site::Cpu => "cpu",
                Site::Gpu(api) => api.name(),
            },
            "pid": std::process::id(),
            "start": now.saturating_sub(elapsed).as_secs_f64(),
            "work": call.estimate.parallel_work,
            "seconds": elapsed.as_secs_f64(),
            "device_seconds": tally.device_time.as_secs_f64(),
            "serial_seconds": tally.serial_time.as_secs_f64(),
            "launches": tally.launches,
            "threads": tally.threads.max(1),
            "bytes_in": tally.bytes_in,
            "bytes_out": tally.bytes_out,
        });
        if tally.lanes > 1 {
            record["lanes"] = tally.lanes.into();
        }
        if let Site::Cpu = outcome.site
            && let Some(task_sets) = host::pool().take_recorded()
        {
            record["task_sets"] = task_sets;
        }
        if let Some(name) = &outcome.device_name {
            record["device_name"] = name.as_str().into();
        }
        if let Site::Gpu(_) = outcome.site {
            record["kernel_bytes"] = tally.kernel_bytes.into();
            record["serial_work"] = call.estimate.serial_work.into();
        }
        if let Some(first_launch) = tally.first_launch {
            record["lead_seconds"] = elapsed
                .saturating_sub(first_launch.elapsed())
                .as_secs_f64()
                .into();
        }
        if let Some(refusal) = &outcome.refusal {
            record["reason"] = refusal.reason.name().into();
            record["detail"] = refusal.detail.as_ref().into();
        }
        Self { path, record }
    }

    /// One with these fields.
    pub fn with_fields(path: &'static Path, record: Value) -> Self {
        Self { path, record }
    }

    /// Adds the time of the original loops.
    pub fn add_original(&mut self, time: Duration) {
        for field in ["seconds", "serial_seconds"] {
            self.record[field] =
                (self.record[field].as_f64().unwrap_or_default() + time.as_secs_f64()).into();
        }
    }

    /// Appends it. The file is opened each time, so the program may close descriptors as it likes.
    pub fn append(self) {
        if let Err(error) = append_line(self.path, &self.record) {
            static WARNED: AtomicBool = AtomicBool::new(false);
            warn_once(
                &WARNED,
                &format!("cannot write the log {}: {error}", self.path.display()),
            );
        }
    }
}

/// The record of the latest run in an open transaction. It is written when it is replaced or dropped.
///
/// A run on a GPU is only over once its results are home, and readers count on a log that ends with the record of a run.
#[derive(Default)]
pub struct Latest(Option<Entry>);

impl Latest {
    /// Keeps a record back.
    pub fn new(entry: Entry) -> Self {
        Self(Some(entry))
    }
}

impl Drop for Latest {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Entry::append);
    }
}

/// One write in append mode, so the lines of threads and processes never mix.
pub fn append_line(path: &Path, record: &Value) -> io::Result<()> {
    OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)?
        .write_all(format!("{record}\n").as_bytes())
}
