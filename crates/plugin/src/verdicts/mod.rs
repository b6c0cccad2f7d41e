//! What became of each loop, as remarks and as lines for `gridlift report`.
//!
//! The optimiser copies loops, and a line may hold several. Each line of the source still gets one verdict.

mod explanation;
mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::OpenOptions;
use std::io::Write;

use gridlift_ir::{Cause, Decline};
use gridlift_lift::Position;
use gridlift_llvm::is_linking;
use gridlift_options::{BuildRecord, Options, Verdict};

pub use self::explanation::{Explanation, Fates, RegionReport};

/// The verdicts on a module's loops, each loop after those around it.
pub struct Verdicts {
    entries: Vec<Entry>,
    /// Whether a link has had the file compiled again.
    at_link: bool,
}

struct Entry {
    position: Position,
    verdict: Verdict,
    /// The line of the region or the outer loop on which the verdict rests.
    basis: Option<u32>,
}

/// What is said about one line of the source.
struct Line<'a> {
    /// The copy whose verdict stands for all.
    chief: &'a Entry,
    message: String,
    entries: Vec<&'a Entry>,
}

/// The verdict that a loop is not lifted.
fn declined(place: Verdict, decline: &Decline) -> Verdict {
    let Verdict {
        file,
        line,
        function,
        span,
        written_in,
        ..
    } = place;
    let message = format!("not lifted: {decline}");
    Verdict {
        file,
        line,
        function,
        code: decline.cause.code().to_owned(),
        message,
        span,
        written_in,
        ..Verdict::default()
    }
}

impl Verdicts {
    pub fn new(options: &Options) -> Self {
        Self {
            entries: Vec::new(),
            at_link: options.relift.is_some(),
        }
    }

    fn add(&mut self, position: Position, verdict: Verdict, basis: Option<u32>) {
        // The user can do nothing about the standard library's own loops.
        if verdict.lifted || verdict.code == Cause::Internal.code() || !position.is_standard() {
            self.entries.push(Entry {
                position,
                verdict,
                basis,
            });
        }
    }

    /// Takes back what rests on a region or an outer loop, which could not be put in place.
    pub fn withdraw(&mut self, failed: &Verdict, fault: &Decline) {
        self.withdraw_where(
            |entry| entry.verdict.function == failed.function && entry.basis == Some(failed.line),
            fault,
        );
    }

    /// Takes back what rests on any of them.
    pub fn withdraw_all(&mut self, fault: &Decline) {
        self.withdraw_where(|entry| entry.basis.is_some(), fault);
    }

    fn withdraw_where(&mut self, is_affected: impl Fn(&Entry) -> bool, fault: &Decline) {
        for entry in self.entries.iter_mut().filter(|entry| is_affected(entry)) {
            entry.verdict = declined(entry.verdict.clone(), fault);
        }
    }

    /// One line of JSON for each record.
    pub fn lines(&self) -> String {
        self.by_line()
            .iter()
            .flat_map(Line::records)
            .map(|record| Verdict {
                at_link: self.at_link,
                ..record
            })
            .map(|record| record.to_line())
            .collect()
    }

    /// Keeps them in the user's cache, for an object that cannot hold them. A failure there only costs a profile its causes.
    pub fn store(&self, options: &Options) {
        let Some(cache) = options
            .build_records
            .as_ref()
            .filter(|_| !self.entries.is_empty())
        else {
            return;
        };
        let Ok(directory) = std::env::current_dir() else {
            return;
        };
        let functions: BTreeSet<_> = self
            .entries
            .iter()
            .map(|entry| &entry.verdict.function)
            .collect();
        let record = BuildRecord {
            directory,
            command: if is_linking() {
                Vec::new()
            } else {
                options.plain_command.clone()
            },
            functions: functions.into_iter().cloned().collect(),
            verdicts: self.by_line().iter().flat_map(Line::records).collect(),
        };
        let _ = record.store(cache);
    }

    pub fn publish(self, options: &Options) {
        let mut faults = Vec::new();
        for Line {
            chief: Entry {
                position, verdict, ..
            },
            message,
            ..
        } in self.by_line()
        {
            position.remark(
                verdict.lifted,
                if verdict.lifted {
                    "lifted"
                } else {
                    &verdict.code
                },
                &message,
            );
            // The loops of a nest share one fault.
            let fault = (verdict.function.clone(), message);
            if fault.1.contains(&format!("[{}]", Cause::Internal.code()))
                && !faults.contains(&fault)
            {
                eprintln!(
                    "gridlift: warning: {}:{}: {}; the program is still right. \
                     To report this fault, send the command line and the file as -E leaves it",
                    verdict.file, verdict.line, fault.1
                );
                faults.push(fault);
            }
        }
        let Some(path) = &options.report else { return };
        // One write, as parallel compiles share the file.
        let file = OpenOptions::new().create(true).append(true).open(path);
        if let Err(error) = file.and_then(|mut file| file.write_all(self.lines().as_bytes())) {
            eprintln!(
                "gridlift: warning: cannot write {}: {error}",
                path.display()
            );
        }
    }

    fn by_line(&self) -> Vec<Line<'_>> {
        let mut lines: BTreeMap<_, Vec<&Entry>> = BTreeMap::new();
        for entry in &self.entries {
            let Verdict {
                file,
                line,
                function,
                message,
                ..
            } = &entry.verdict;
            // Without lines, nothing says which loops are copies of each other.
            let distinction = (*line == 0).then_some([function, message]);
            lines
                .entry((file, line, distinction))
                .or_default()
                .push(entry);
        }
        lines.into_values().map(Line::new).collect()
    }
}

impl<'a> Line<'a> {
    fn new(entries: Vec<&'a Entry>) -> Self {
        let is_small = |entry: &Entry| entry.verdict.code == Cause::Small.code();
        let is_fault = |entry: &Entry| {
            entry
                .verdict
                .message
                .contains(&format!("[{}]", Cause::Internal.code()))
        };
        let rank = |entry: &&&Entry| {
            let is_part = entry.verdict.message.starts_with("lifted with");
            (
                !is_fault(entry),
                !entry.verdict.lifted,
                is_small(entry),
                is_part,
                entry.position.is_inlined(),
            )
        };
        let chief = *entries
            .iter()
            .min_by_key(rank)
            .expect("a line has an entry");
        let mut message = chief.verdict.message.clone();
        let exception = entries
            .iter()
            .find(|entry| chief.verdict.lifted && !entry.verdict.lifted && !is_small(entry));
        if let Some(Entry {
            position, verdict, ..
        }) = exception
        {
            let reason = verdict.message.trim_start_matches("not lifted: ");
            let which = if position.column() != chief.position.column()
                || verdict.function == chief.verdict.function
            {
                "another loop on this line"
            } else if position.is_inlined() {
                "a copy that is inlined elsewhere"
            } else {
                "a copy that is not inlined"
            };
            if !message.contains(reason) {
                message += &format!("; {which} is serial: {reason}");
            }
        }
        Self {
            chief,
            message,
            entries,
        }
    }

    /// The log knows a region by its function, so each function with one on this line has a record. All say the same.
    fn records(&self) -> Vec<Verdict> {
        let mut records: Vec<Verdict> = Vec::new();
        let logged = self
            .entries
            .iter()
            .map(|entry| &entry.verdict)
            .filter(|verdict| !verdict.log_lines.is_empty() || !verdict.regions.is_empty());
        for verdict in logged {
            let position = records
                .iter()
                .position(|record| record.function == verdict.function);
            let record = match position {
                Some(position) => &mut records[position],
                None => records.push_mut(Verdict {
                    within: verdict.within,
                    ..self.record_for(verdict)
                }),
            };
            record.within = record.within.and(verdict.within);
            record.log_lines.extend(&verdict.log_lines);
            record.regions.extend(&verdict.regions);
            record.mappings.extend(verdict.mappings.iter().cloned());
        }
        if records.is_empty() {
            records.push(self.record_for(&self.chief.verdict));
        }
        records
    }

    fn record_for(&self, copy: &Verdict) -> Verdict {
        let function = copy.function.clone();
        let message = self.message.clone();
        Verdict {
            function,
            message,
            mappings: Vec::new(),
            log_lines: Vec::new(),
            regions: Vec::new(),
            written_in: copy.written_in.clone(),
            ..self.chief.verdict.clone()
        }
    }
}
