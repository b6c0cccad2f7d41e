//! The report as one page, with no script and nothing to fetch.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::drawing;
use super::loops::{Loop, Report, duration};
use super::runs::Record;

/// The lines shown before and after the first line of a loop.
const CONTEXT: (u32, u32) = (2, 12);
const PHASES: [&str; 5] = ["copy-in", "kernels", "copy-out", "cores", "original"];

/// The whole page.
pub fn page(report: &Report) -> Markup {
    let files: BTreeSet<_> = report
        .loops
        .iter()
        .map(|entry| &entry.verdict.file)
        .collect();
    html! {
        (DOCTYPE)
        html lang="en" {
            (head("Gridlift report", ""))
            body {
                h1 { (report.headline()) }
                @for note in &report.notes { p.note { (note) } }
                (table(report))
                @if !report.homecomings.is_empty() { (homecomings(report)) }
                @if !report.longest_runs.is_empty() { (time_line(&report.longest_runs)) }
                @for file in files { (listing(report, file)) }
            }
        }
    }
}

/// The head of this page, or of one that adds rules to its style sheet.
pub fn head(title: &str, further_style: &'static str) -> Markup {
    html! {
        head {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width";
            title { (title) }
            style { (PreEscaped(include_str!("page.css"))) (PreEscaped(further_style)) }
        }
    }
}

fn class_of(entry: &Loop) -> &'static str {
    if entry.verdict.lifted {
        "lifted"
    } else {
        "declined"
    }
}

fn table(report: &Report) -> Markup {
    let slowest = report.loops.first().map_or(0.0, |entry| entry.seconds);
    html! {
        table {
            tr { th { "Loop" } th { "Time" } th { "What happened" } th { "Try" } }
            @for nest in report.nests() {
                @let entry = nest.head;
                @let index = report.loops.element_offset(entry).unwrap_or_default();
                tr {
                    td class=(class_of(entry)) {
                        a href={ "#loop" (index) } { (entry.name) }
                        small { (entry.verdict.file) ":" (entry.verdict.line) }
                    }
                    td.time {
                        @if !entry.devices.is_empty() { (duration(entry.seconds)) meter value=(entry.seconds) max=(slowest) {} }
                    }
                    td {
                        (entry.verdict.message)
                        @if let Some(parts) = nest.describe_parts() { small { (parts) } }
                        @for (device, total) in &entry.devices { small { (total.describe(device)) } }
                    }
                    td { @if let Some(advice) = &entry.advice { code { (advice) } } }
                }
            }
        }
    }
}

fn homecomings(report: &Report) -> Markup {
    html! {
        h2 { "Lines that force data home from the GPU" }
        table {
            tr { th { "Line" } th { "What happened" } th { "The way out" } }
            @for homecoming in &report.homecomings {
                tr {
                    td { (homecoming.place()) }
                    td { (homecoming.summary()) small { (homecoming.reason()) } }
                    td { (homecoming.origin.advice) }
                }
            }
        }
    }
}

fn time_line(runs: &[Record]) -> Markup {
    let start = runs
        .iter()
        .map(|run| run.start)
        .fold(f64::INFINITY, f64::min);
    let length = runs
        .iter()
        .map(|run| run.start + run.seconds - start)
        .fold(f64::MIN_POSITIVE, f64::max);
    let mut processes = BTreeMap::<_, Vec<_>>::new();
    for run in runs.iter() {
        processes.entry(run.pid).or_default().push(run);
    }
    html! {
        h2 { "The longest runs, over " (duration(length)) }
        p.legend { @for name in PHASES { span class=(name) {} (name) } }
        @for (process, runs) in processes {
            small { "process " (process) }
            .lane {
                @for run in runs {
                    @for phase in run.phases() {
                        @let [left, width] = [phase.start - start, phase.seconds].map(|time| 100.0 * time / length);
                        span class=(phase.name) style=(format!("left:{left:.3}%;width:{width:.3}%"))
                            title={ (run.function) ": " (phase.name) ", " (duration(phase.seconds)) } {}
                    }
                }
            }
        }
    }
}

fn listing(report: &Report, file: &str) -> Markup {
    let path = report.paths.get(file).map_or(Path::new(file), |path| path);
    let bytes = Some(path)
        .filter(|path| path.is_file())
        .and_then(|path| fs::read(path).ok())
        .unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
    let mut loops = BTreeMap::<_, Vec<_>>::new();
    for (index, entry) in report
        .loops
        .iter()
        .enumerate()
        .filter(|(_, entry)| entry.verdict.file == file)
    {
        loops
            .entry(entry.verdict.line)
            .or_default()
            .push((index, entry));
    }
    let around = |line: &u32| line.saturating_sub(CONTEXT.0)..=line.saturating_add(CONTEXT.1);
    let shown: BTreeSet<u32> = loops.keys().flat_map(around).collect();
    html! {
        h2 { (file) }
        @if lines.is_empty() { p { "The source cannot be read." } }
        .source {
            @for &number in &shown {
                @for (index, entry) in loops.get(&number).into_iter().flatten() {
                    div id={ "loop" (index) } class={ "remark " (class_of(entry)) } {
                        b { (entry.name) } " " (entry.verdict.message)
                        @for mapping in &entry.verdict.mappings { (drawing::figure(mapping)) }
                    }
                }
                @if let Some(line) = number.checked_sub(1).and_then(|index| lines.get(index as usize)) {
                    pre.gap[!shown.contains(&number.saturating_add(1))] data-line=(number) { (line) }
                }
            }
        }
    }
}
