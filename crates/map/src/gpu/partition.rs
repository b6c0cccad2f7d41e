//! Tells the runtime which memory each part of a launch touches. With that, several GPUs can divide the launch.

use std::collections::{BTreeMap, BTreeSet};

use gridlift_abi::Claim;
use gridlift_ir::{Builder, Kind, Memory, Op, Stmt, Type, Value, free_variables, walk};
use gridlift_poly::{Dimension, Kernel};

use crate::host::services::record;
use crate::records::{self, Band, Words, with_flags};
use crate::schedule::{Binding, Method, Schedule, StagedProduct};
use crate::shape::bands;
use crate::shape::contraction::{Contraction, ROWS};

/// Point `i` may touch `length` bytes at `start + i * stride`. All are the host's values.
#[derive(Clone, Copy)]
pub struct Reach {
    pub start: Value,
    pub stride: Value,
    pub length: Value,
    /// Those of [`Claim`].
    pub flags: u32,
}

/// How the first of a launch's extents runs through the points of one dimension, and what each of those touches.
#[derive(Clone)]
pub struct Partition {
    /// The steps along that extent which make a row.
    pub row_steps: i64,
    pub row_points: Value,
    pub points: Value,
    /// By array. One that is missing may be touched anywhere.
    pub reaches: BTreeMap<u32, Vec<Reach>>,
    /// Whether one thread sets the pace.
    pub is_serial: bool,
}

/// How the groups of a launch take the tiles. See [`gridlift_abi::Partition`].
pub struct Numbering {
    pub axis: usize,
    pub tiles: Value,
    /// The tiles in one step along the first extent.
    pub step_tiles: Value,
}

impl Reach {
    pub fn uses(&self, variable: Value) -> bool {
        [self.start, self.stride, self.length]
            .iter()
            .any(|value| value.uses(variable))
    }
}

impl Default for Partition {
    fn default() -> Self {
        // Every row is the one point.
        Self {
            row_steps: i64::from(i32::MAX),
            row_points: 1.into(),
            points: 1.into(),
            reaches: BTreeMap::new(),
            is_serial: false,
        }
    }
}

impl Partition {
    pub fn of(schedule: &Schedule) -> Self {
        let kernel = &schedule.kernel;
        let outermost = schedule.bound_to(Binding::Tiles).next();
        match (&schedule.method, outermost) {
            (Method::StagedProduct(product), _) => Self::of_product(schedule, product),
            (Method::Points, Some(&level)) => {
                Self::along(kernel, level.dimension, schedule.tile_size(level.dimension))
            }
            (Method::Points | Method::Runs { .. }, _) => {
                Self::undivided(&kernel.body, &kernel.dimensions)
            }
            (Method::Handover { .. } | Method::SumsInChunks(_), _) => Self {
                is_serial: true,
                ..Self::undivided(&kernel.body, &[])
            },
            _ => Self::default(),
        }
    }

    /// A kernel that had to be masked or merged first touches other bytes than its own body shows.
    fn of_product(schedule: &Schedule, product: &StagedProduct) -> Self {
        let kernel = &schedule.kernel;
        let contraction = &product.contraction;
        let is_own = |dimension: &Dimension| {
            kernel
                .dimensions
                .iter()
                .any(|own| own.index == dimension.index)
        };
        let plane = contraction.plane();
        if !contraction.batch.iter().chain(&plane).all(is_own) || Contraction::of(kernel).is_none()
        {
            return Self::default();
        }
        match contraction.batch.first() {
            Some(&outermost) => Self::along(kernel, outermost, 1),
            None => Self {
                row_steps: product.band,
                ..Self::along(
                    kernel,
                    plane[ROWS],
                    schedule.tile_size(plane[ROWS]) * product.band,
                )
            },
        }
    }

    /// For a schedule in which each step along the first extent takes `height` points of a dimension of the kernel.
    fn along(kernel: &Kernel, dimension: Dimension, height: impl Into<Value>) -> Self {
        let reaches = reaches(&kernel.body, &kernel.dimensions, Some(dimension.index));
        Self {
            row_steps: 1,
            row_points: height.into(),
            points: dimension.count,
            reaches,
            is_serial: false,
        }
    }

    /// For a schedule in which any group may take any point.
    fn undivided(body: &[Stmt], dimensions: &[Dimension]) -> Self {
        Self {
            reaches: reaches(body, dimensions, None),
            ..Self::default()
        }
    }

    /// Lays out a [`gridlift_abi::Partition`]. `arrays` are the kernel's, in order, each with whether it is written.
    pub fn record(
        &self,
        b: &mut Builder,
        numbering: &Numbering,
        arrays: &BTreeMap<u32, bool>,
    ) -> Value {
        let mut claims = Vec::new();
        for (position, (array, &is_written)) in (0..).zip(arrays) {
            let flags = if is_written { Claim::WRITES } else { 0 };
            let anywhere = vec![Reach {
                start: 0.into(),
                stride: 0.into(),
                length: (-1).into(),
                flags,
            }];
            for reach in self.reaches.get(array).unwrap_or(&anywhere) {
                claims.push(records::Claim {
                    array: with_flags(position, reach.flags).into(),
                    start: reach.start,
                    stride: reach.stride,
                    length: reach.length,
                });
            }
        }
        let partition = records::Partition {
            axis: (numbering.axis as i64).into(),
            tiles: numbering.tiles,
            row_tiles: numbering.step_tiles * self.row_steps,
            row_points: self.row_points,
            points: self.points,
            claims: record(b, &claims.words()),
            claim_count: (claims.len() as i64).into(),
            is_serial: i64::from(self.is_serial).into(),
        };
        record(b, &partition.words())
    }
}

/// What each value of `index` touches, in the arrays for which that is known.
pub fn reaches(
    body: &[Stmt],
    dimensions: &[Dimension],
    index: Option<Value>,
) -> BTreeMap<u32, Vec<Reach>> {
    let of_band = |band: Band| Reach {
        start: band.start,
        stride: band.stride,
        length: band.length,
        flags: if band.writes.signed() == Some(0) {
            0
        } else {
            Claim::WRITES
        },
    };
    let of_array = |array: u32| {
        let linear = || {
            Some(
                bands::of_points(body, dimensions, index, array)?
                    .into_iter()
                    .map(of_band)
                    .collect(),
            )
        };
        Some((
            array,
            raised_word(body, dimensions, array)
                .map(|word| vec![word])
                .or_else(linear)?,
        ))
    };
    arrays_of(body).into_iter().filter_map(of_array).collect()
}

pub fn arrays_of(body: &[Stmt]) -> BTreeSet<u32> {
    let mut arrays = BTreeSet::new();
    walk(body, &mut |stmt| {
        if let Some(Memory::Array(array)) = stmt.access().map(|(place, _)| place.memory) {
            arrays.insert(array);
        }
    });
    arrays
}

/// An array of one word that the points only raise, as the one for `errno` is. Each GPU can have its own.
fn raised_word(body: &[Stmt], dimensions: &[Dimension], array: u32) -> Option<Reach> {
    let mut addresses = BTreeSet::new();
    walk(body, &mut |stmt| {
        if let Some((place, ty)) = stmt
            .access()
            .filter(|(place, _)| place.memory == Memory::Array(array))
        {
            let raises = matches!(stmt.kind, Kind::Update { op: Op::UMax, .. }) && ty == Type::I64;
            addresses.insert(raises.then_some(place.address));
        }
    });
    let start = addresses
        .pop_first()
        .flatten()
        .filter(|_| addresses.is_empty())?;
    let outer = free_variables(body);
    let varies = |variable: &Value| {
        !outer.contains(variable) || dimensions.iter().any(|own| own.index == *variable)
    };
    (!start.uses_any(varies)).then(|| Reach {
        start,
        stride: 0.into(),
        length: 8.into(),
        flags: Claim::RAISES,
    })
}
