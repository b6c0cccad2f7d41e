//! The file of winners: one JSON object on a line. It is only ever appended to, and a later line overrides an earlier.

use std::collections::HashMap;
use std::fs;
use std::hash::Hasher;
use std::path::Path;
use std::time::Duration;

use fnv::FnvHasher;
use gridlift_abi::TUNING_FILE;
use serde_json::{Value, json};

use super::Point;
use super::trial::Contest;
use crate::gpu::device::Properties;
use crate::log;
use crate::region::Call;
use crate::warning;

const VERSION: u64 = 1;

/// What a winner holds for: some device code on some device.
#[derive(Default)]
pub struct Scope {
    device: String,
    code: String,
}

impl Scope {
    /// For a call's region.
    pub fn new(call: &Call, device: &Properties) -> Self {
        let mut hasher = FnvHasher::default();
        call.device_code().for_each(|bytes| hasher.write(bytes));
        Self {
            device: format!("{} {}", device.api.name(), device.name),
            code: format!("{:016x}", hasher.finish()),
        }
    }

    /// The winners in a cache folder. Lines that are damaged, or of another version, are skipped.
    pub(super) fn load(&self, folder: &Path) -> HashMap<Point, usize> {
        let bytes = fs::read(folder.join(TUNING_FILE)).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let lines = text
            .trim_start_matches('\u{feff}')
            .lines()
            .filter(|line| line.contains(&self.code));
        lines
            .filter_map(|line| self.parse(&serde_json::from_str(line).ok()?))
            .collect()
    }

    fn parse(&self, record: &Value) -> Option<(Point, usize)> {
        let is_ours = record["version"] == VERSION
            && record["device"] == *self.device
            && record["code"] == *self.code;
        let point = Point {
            kernel: record["kernel"].as_u64()?,
            size: record["size"].as_u64()?.try_into().ok()?,
        };
        is_ours.then_some((point, record["winner"].as_u64()? as usize))
    }

    /// Appends a winner, with what `gridlift tune` says about it.
    pub(super) fn store(&self, file: &Path, call: &Call, point: Point, contest: &Contest) {
        let record = json!({
            "version": VERSION,
            "device": self.device,
            "code": self.code,
            "kernel": point.kernel,
            "size": point.size,
            "winner": contest.winner(),
            "modelled": contest.modelled,
            "groups": contest.groups,
            "seconds": contest.times.iter().map(Duration::as_secs_f64).collect::<Vec<_>>(),
            "function": call.function(),
            "file": call.file(),
            "line": call.region.line,
        });
        if let Err(error) = log::append_line(file, &record) {
            warning::warn(&format!(
                "cannot store a winner in {}: {error}",
                file.display()
            ));
        }
    }
}
