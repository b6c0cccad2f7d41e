//! The text form of a schedule, with one line for each decision.

use gridlift_ir::text::Printer;

use super::{Binding, FrontOrder, Level, Method, Schedule, TimeTiles, WithinTile};

impl Schedule {
    pub fn print(&self, printer: &mut Printer) {
        for level in &self.levels {
            level.print(printer);
        }
        if self.joins_tiles {
            printer.line("join neighbouring tiles");
        }
        if let Some(stretches) = &self.stretches {
            let steps = printer.value(stretches.steps.index);
            let place = if stretches.waiting.is_empty() {
                ""
            } else {
                ", with the carried values in memory"
            };
            printer.line(&format!("stretches {steps} by {}{place}", stretches.length));
        }
        if let Some(staging) = &self.staging {
            let sides = staging.rows.iter().chain([&staging.columns]);
            let sides: Vec<_> = sides.map(|side| printer.value(side.index)).collect();
            let loads = staging.loads.len() + staging.common_loads.len();
            printer.line(&format!("stage {loads} loads over {}", sides.join(", ")));
        }
        if let Some(buffered) = &self.own_run {
            let cells = &buffered.run.cells;
            printer.line(&format!(
                "buffer {} cells of each row",
                cells.end - cells.start
            ));
        }
        if !self.followers.is_empty() {
            printer.line(&format!("slide {} loads", self.followers.len()));
        }
        if let Some(registers) = self.inner_registers {
            printer.line(&format!("inner loops in lanes, {registers} registers wide"));
        }
        for line in self.method.lines() {
            printer.line(&line);
        }
        if let Some(rows) = self.queueing.and_then(|queueing| queueing.rows) {
            let rows = printer.value(rows.index);
            printer.line(&format!("queue along {rows}"));
        }
        if self.group_size > 1 {
            printer.line(&format!("group of {} threads", self.group_size));
        }
        if self.memory.bytes > 0 {
            printer.line(&format!("local memory of {} bytes", self.memory.bytes));
        }
    }
}

impl Level {
    fn print(&self, printer: &mut Printer) {
        let index = printer.value(self.dimension.index);
        let word = match self.binding {
            Binding::Tiles => return printer.line(&format!("tiles {index}")),
            Binding::Threads => "threads",
            Binding::Loop => "loop",
            Binding::Unrolled => "unroll",
            Binding::Lanes => "lanes",
        };
        // The formula for a count that follows from the sizes would fill the page.
        let count = (self.count.signed())
            .map_or("a count that the host works out".into(), |count| {
                count.to_string()
            });
        printer.line(&format!("{word} {index} by {count}"));
    }
}

impl<const N: usize> TimeTiles<N> {
    fn lines(&self) -> Vec<String> {
        let Self { rim, steps, .. } = self;
        let mut lines = vec![format!("overlap by {rim} for {steps} time steps")];
        let names = ["planes", "rows", "columns"].iter().rev();
        let sides = names.zip(self.stencil.is_periodic.iter().rev());
        let periodic = sides.filter(|side| *side.1).rev();
        lines.extend(periodic.map(|(name, _)| format!("wrap the {name} round")));
        lines
    }
}

impl Method {
    fn lines(&self) -> Vec<String> {
        match self {
            Self::Points => Vec::new(),
            Self::Runs { together } => vec![format!(
                "one run of points for each sub-group, {together} at a time for each thread"
            )],
            Self::Handover { terms, .. } => vec![format!("hand over {} terms", terms.len())],
            Self::SumsInChunks(method) => vec![
                format!("try up to {} chunks in parallel", method.most_chunks),
                format!("hand over {} terms", method.terms.len()),
            ],
            Self::OneGroup { kernels, .. } => vec![format!("repeat {} kernels", kernels.len())],
            Self::PackedProduct(product) => (product.register_tiles.iter())
                .map(|tile| {
                    let columns = tile.columns();
                    format!(
                        "pack for {}×{columns} points in vectors of {} bytes",
                        tile.rows, tile.vector_bytes
                    )
                })
                .collect(),
            Self::StagedProduct(product) => {
                let mut lines = vec![format!(
                    "stage the terms, in bands of {} tiles",
                    product.band
                )];
                if let Some(copies) = product.copies {
                    lines.push(format!(
                        "or copy them asynchronously, in {} stages of {} steps",
                        copies.stages, copies.length
                    ));
                    lines.extend(copies.on_matrix_tiles.then(|| "use matrix tiles".into()));
                }
                lines
            }
            Self::TimeTiles(tiles) => tiles.lines(),
            Self::TimeMarch { tiles, pipeline } => {
                let kept = pipeline.versions.iter().map(|version| version.kept);
                let mut lines = tiles.lines();
                lines.push(format!("keep {} planes in registers", kept.sum::<i64>()));
                lines
            }
            Self::Front(front) => {
                let order = match front.order {
                    FrontOrder::Pipeline => "a pipeline of rounds",
                    FrontOrder::Strips => "strips",
                    FrontOrder::Columns => "strips of columns",
                    FrontOrder::Diagonals => "diagonals",
                };
                let within = match front.within {
                    WithinTile::Skewed(skew) => {
                        let lanes = if skew.in_lanes { " in lanes" } else { "" };
                        format!("skew {} rows by {}{lanes}", skew.rows_together, skew.lag)
                    }
                    WithinTile::Heads { lanes } => format!("start {lanes} searches in lanes"),
                };
                vec![format!("order the tiles in {order}"), within]
            }
            Self::FrontInThreads { windows, .. } => {
                let mut lines = vec!["order the tiles in diagonals, and skew the threads".into()];
                lines.extend(windows.as_ref().map(|windows| {
                    format!(
                        "stage {} windows",
                        windows.fields.len() + windows.inputs.len()
                    )
                }));
                lines
            }
            Self::PivotBlocks { pivots, .. } => vec![format!("take {pivots} pivots at a time")],
            Self::Alternating(_) => vec!["alternate between two arrays".into()],
        }
    }
}
