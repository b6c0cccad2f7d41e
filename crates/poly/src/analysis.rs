//! What this crate finds out about a nest.

use gridlift_canon::{Nest, weight};
use gridlift_ir::text::Printer;
use gridlift_ir::{Block, Decline, Value};

use crate::{Check, Footprint};

/// A scheduled nest. The host makes the preloads, then takes the fields in order, and gives up at a failed check.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// The nest, for what the host does around its body.
    pub nest: Nest,
    /// Conditions on the nest's inputs.
    pub checks: Vec<Check>,
    /// A nest that only reads. Its folds find the ranges of irregular subscripts, and whether any exit would be taken.
    pub inspector: Option<Box<Analysis>>,
    /// Conditions that also use the inspector's results.
    pub inspected_checks: Vec<Check>,
    /// A first run through the nest, whose findings the footprints and the steps use. Only the cores make one.
    pub survey: Option<Survey>,
    /// The source's name for each array.
    pub names: Vec<String>,
    /// All memory that the nest touches. A written array must not overlap another.
    pub footprints: Vec<Footprint>,
    /// The body. Each access names its array, and its address is a polynomial in 64 bits.
    pub steps: Vec<Step>,
    /// Why some loop is serial, if one is.
    pub obstacle: Option<Decline>,
    /// What has become of the source's loops, by their counters in the region. One that simply runs inside a parallel
    /// loop is left out.
    pub courses: Vec<(Value, Course)>,
}

/// How a schedule runs one of the source's loops.
#[derive(Clone, Debug)]
pub enum Course {
    /// Its iterations are independent.
    Parallel,
    /// They are, and it has changed places with a loop around it whose iterations are not.
    Interchanged,
    /// It is one side of a wavefront.
    Wavefront,
    /// It is part of a factorisation in blocks.
    Blocked,
    /// Its iterations follow each other, for this reason.
    InOrder(Decline),
}

/// Work that comes before a nest knows its footprints, and so writes nothing but the nest's scratch arrays.
#[derive(Clone, Debug)]
pub struct Survey {
    /// What runs first.
    pub steps: Vec<Step>,
    /// What the host then does. Its variables stay visible.
    pub summary: Block,
    /// Conditions on those.
    pub checks: Vec<Check>,
}

/// A part of a schedule. Each ends before the next starts.
#[derive(Clone, Debug)]
pub enum Step {
    /// Runs on one thread.
    Serial(Block),
    /// The kernel's points are independent.
    Parallel(Kernel),
    /// The kernel has two dimensions, and a point depends only on points that are no greater in either.
    Wavefront(Kernel),
    /// Runs the steps for each value of the dimension, in order.
    Repeat(Dimension, Vec<Step>),
}

/// A box of points, and what each does.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The box.
    pub dimensions: Vec<Dimension>,
    /// One point's statements, in the source's order. They guard themselves where the loops fill only part of the box.
    pub body: Block,
}

/// A variable that takes each value from 0 up to a count.
#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    /// The variable.
    pub index: Value,
    /// Not negative.
    pub count: Value,
}

/// Rough measures of work.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Weights {
    /// On one thread.
    pub serial: f64,
    /// On many.
    pub parallel: f64,
}

impl Weights {
    /// Adds other work that is repeated so often.
    pub fn add(&mut self, other: Self, times: f64) {
        self.serial += other.serial * times;
        self.parallel += other.parallel * times;
    }

    /// The part that is on one thread. It is 1 if there is no work.
    pub fn serial_share(self) -> f64 {
        if self.parallel > 0.0 {
            self.serial / (self.serial + self.parallel)
        } else {
            1.0
        }
    }
}

impl Step {
    /// Those of some steps together.
    pub fn weights(steps: &[Self]) -> Weights {
        let trips = |dimension: &Dimension| {
            dimension
                .count
                .signed()
                .map_or(64.0, |count| count.min(64) as f64)
        };
        let mut sum = Weights::default();
        for step in steps {
            match step {
                Self::Serial(block) => sum.serial += weight(block),
                Self::Parallel(kernel) | Self::Wavefront(kernel) => {
                    let points: f64 = kernel.dimensions.iter().map(trips).product();
                    sum.parallel += weight(&kernel.body) * points;
                }
                Self::Repeat(dimension, steps) => sum.add(Self::weights(steps), trips(dimension)),
            }
        }
        sum
    }

    /// Whether nearly all the work is on many threads.
    pub fn are_mostly_parallel(steps: &[Self]) -> bool {
        let Weights { serial, parallel } = Self::weights(steps);
        parallel > 0.0 && serial * 8.0 <= parallel
    }

    /// Visits every block at any depth.
    pub fn for_each_block(steps: &[Self], visit: &mut impl FnMut(&Block)) {
        for step in steps {
            match step {
                Self::Serial(body)
                | Self::Parallel(Kernel { body, .. })
                | Self::Wavefront(Kernel { body, .. }) => visit(body),
                Self::Repeat(_, inner) => Self::for_each_block(inner, visit),
            }
        }
    }

    /// The first line of its text form.
    pub fn heading(&self, printer: &mut Printer) -> String {
        let (kind, dimensions) = match self {
            Self::Serial(_) => return "serial".into(),
            Self::Parallel(kernel) => ("parallel", &kernel.dimensions[..]),
            Self::Wavefront(kernel) => ("wavefront", &kernel.dimensions[..]),
            Self::Repeat(rounds, _) => ("repeat", std::slice::from_ref(rounds)),
        };
        let range = |own: &Dimension| {
            format!(
                "{} < {}",
                printer.value(own.index),
                printer.value(own.count)
            )
        };
        let ranges: Vec<_> = dimensions.iter().map(range).collect();
        format!("{kind} {}", ranges.join(", "))
    }

    fn print(&self, printer: &mut Printer) {
        let heading = self.heading(printer);
        printer.nested(&heading, |printer| match self {
            Self::Serial(body) => printer.block(body),
            Self::Parallel(kernel) | Self::Wavefront(kernel) => printer.block(&kernel.body),
            Self::Repeat(_, steps) => steps.iter().for_each(|step| step.print(printer)),
        });
    }
}

impl Analysis {
    /// Prints the guard: the checks, the inspector and the footprints.
    pub fn print_guard(&self, printer: &mut Printer) {
        let print_checks = |checks: &[Check], printer: &mut Printer| {
            for check in checks {
                let condition = printer.value(check.condition);
                printer.line(&format!("require {condition} else {:?}", check.otherwise));
            }
        };
        print_checks(&self.checks, printer);
        if let Some(inspector) = &self.inspector {
            printer.nested("inspect", |printer| {
                inspector.print_guard(printer);
                inspector.print_steps(printer);
            });
        }
        print_checks(&self.inspected_checks, printer);
        if let Some(survey) = &self.survey {
            printer.nested("survey", |printer| {
                survey.steps.iter().for_each(|step| step.print(printer));
                printer.block(&survey.summary);
            });
            print_checks(&survey.checks, printer);
        }
        self.footprints
            .iter()
            .for_each(|footprint| footprint.print(&self.names, printer));
    }

    /// Prints the schedule.
    pub fn print_steps(&self, printer: &mut Printer) {
        self.steps.iter().for_each(|step| step.print(printer));
    }
}
