//! The profile as one page, with no script and nothing to fetch.

use maud::{DOCTYPE, Markup, html};

use super::rows::{Kind, Row};
use super::summary::{Node, Profile, percent};
use crate::report::{duration, head};

/// A narrower box could not be seen.
const LEAST_DRAWN_SHARE: f64 = 0.001;
const LEGEND: [(&str, &str); 4] = [
    ("parallel", "a loop that mostly ran lifted"),
    ("serial", "a loop that ran as written"),
    ("function", "a function"),
    ("waiting", "waiting"),
];

/// The whole page.
pub fn page(profile: &Profile) -> Markup {
    let sampled: f64 = profile.tree.iter().map(|node| node.seconds).sum();
    html! {
        (DOCTYPE)
        html lang="en" {
            (head("Gridlift profile", include_str!("page.css")))
            body {
                p.command { (profile.command.join(" ")) }
                h1 { (profile.headline()) }
                p { (profile.coverage()) }
                @for note in &profile.notes { p.note { (note) } }
                @if !profile.steps.is_empty() { (steps(profile)) }
                h2 { "Where the time went" }
                p { "Each box is as wide as its share of the time, and lies under the function or loop that holds it. A click leads to its row." }
                p.legend { @for (class, words) in LEGEND { span class=(class) {} (words) } }
                .icicle { (boxes(profile, &profile.tree, sampled, sampled)) }
                h2 { "All loops" }
                (table(&profile.rows))
            }
        }
    }
}

fn steps(profile: &Profile) -> Markup {
    html! {
        h2 { "Next steps" }
        ol {
            @for step in &profile.steps {
                li { a href={ "#row" (step.rows[0]) } { (step.promise(profile.seconds)) } " at " (step.text) }
            }
        }
    }
}

/// One level of the icicle graph, inside a box of `parent_seconds`.
fn boxes(profile: &Profile, nodes: &[Node], parent_seconds: f64, all_seconds: f64) -> Markup {
    let is_visible = |node: &&Node| node.seconds >= LEAST_DRAWN_SHARE * all_seconds;
    html! {
        @for node in nodes.iter().filter(is_visible) {
            @let row = node.row.map(|position| &profile.rows[position]);
            @let share = percent(node.seconds / all_seconds);
            .node style=(format!("width:{:.3}%", 100.0 * node.seconds / parent_seconds)) {
                a class=(class_of(node.kind, row)) href=[node.row.map(|position| format!("#row{position}"))]
                    title={ (node.label) ": " (share) ", " (duration(node.seconds)) } { (node.label) }
                .children { (boxes(profile, &node.children, node.seconds, all_seconds)) }
            }
        }
    }
}

fn class_of(kind: Kind, row: Option<&Row>) -> &'static str {
    match kind {
        Kind::Loop if row.is_some_and(Row::is_mostly_lifted) => "parallel",
        Kind::Loop => "serial",
        Kind::Function => "function",
        Kind::Waiting => "waiting",
    }
}

fn table(rows: &[Row]) -> Markup {
    html! {
        table {
            tr { th { "Loop" } th { "Share" } th { "Time" } th { "Ran on" } th { "Gain" } th { "May save" } th { "Cause" } }
            @for (position, row) in rows.iter().enumerate() {
                tr id={ "row" (position) } {
                    td class={ "by-" (class_of(row.kind, Some(row))) } {
                        (row.title())
                        @if let Some(source) = &row.source { small.source-line { (source) } }
                    }
                    td.time { (percent(row.share)) meter value=(row.share) {} }
                    td.time { (duration(row.seconds)) }
                    td.time { (row.place()) }
                    td.time { (row.gain_text()) }
                    td.time { (row.saving_text()) }
                    td {
                        @if let Some(cause) = &row.cause { (cause) }
                        @for contents in row.contents() { small { (contents) } }
                    }
                }
            }
        }
    }
}
