//! Several cards that act as one device.
//!
//! Each buffer is spread over the cards, with a record of which of them hold each byte. A launch is cut into a share of
//! rows for each card, and each card first fetches what its share touches and it lacks. So a halo is an ordinary miss,
//! and no card needs room for a whole array. A launch that cannot be cut runs on the card that lacks the least.

mod cards;
mod shares;
mod spread;

use std::collections::HashMap;
use std::time::Duration;

use gridlift_abi::Partition;

use self::cards::Cards;
use self::shares::{Announcement, Operand, Share};
use self::spread::{MARGIN_PARTS, Spread};
use super::device::{Argument, Buffer, Device, Function, Location, Mark, Properties, Strip};
use super::grid;
use super::probe::Probe;
use crate::host::{self, Copier};
use crate::memory::length;
use crate::outcome::Result;
use crate::region::Call;

/// The cards, and what they hold together.
pub struct Team {
    cards: Cards,
    properties: Properties,
    /// One for each card, as their chips may differ.
    probes: Vec<Probe>,
    /// A [`Function`] is a position here, where each card has its own handle for the kernel.
    kernels: Vec<Vec<Function>>,
    spreads: HashMap<u64, Spread>,
    /// A mark of the team's is one on each card.
    marks: HashMap<u64, Vec<Mark>>,
    /// The latest handle of a buffer or a mark.
    handles: u64,
    announcement: Option<Announcement>,
}

/// One launch, before it is cut.
struct Whole<'a> {
    function: Function,
    group_size: u32,
    groups: [u32; 3],
    arguments: &'a [Argument],
    axis: usize,
}

impl Team {
    /// Makes one device of one or more.
    pub fn of(mut devices: Vec<Box<dyn Device>>) -> Box<dyn Device> {
        if devices.len() == 1 {
            return devices.remove(0);
        }
        let properties = together(
            &devices
                .iter()
                .map(|device| device.properties())
                .collect::<Vec<_>>(),
        );
        Box::new(Self {
            properties,
            probes: devices.iter().map(|_| Probe::default()).collect(),
            cards: Cards::new(devices),
            kernels: Vec::new(),
            spreads: HashMap::new(),
            marks: HashMap::new(),
            handles: 0,
            announcement: None,
        })
    }

    fn new_handle(&mut self) -> u64 {
        self.handles += 1;
        self.handles
    }

    /// Each array is a buffer, followed by the address that its first byte stands for.
    fn operands(&self, arguments: &[Argument]) -> Vec<Operand> {
        let operand = |pair: &[Argument]| match *pair {
            [Argument::Buffer(buffer), Argument::Word(base)] => Some(Operand {
                buffer,
                base,
                bytes: self.spreads[&buffer.0].bytes(),
            }),
            _ => None,
        };
        arguments.windows(2).filter_map(operand).collect()
    }

    /// The card that would have to fetch the least for a share, and of those the one that needs the least new room.
    fn nearest_card(&self, share: &Share) -> usize {
        let distance = |&card: &usize| {
            let touches = share
                .touches
                .iter()
                .map(|touch| (&self.spreads[&touch.buffer.0], &touch.offsets));
            let missing: u64 = touches
                .clone()
                .map(|(spread, offsets)| spread.missing_bytes(card, offsets))
                .sum();
            let cramped = touches.filter(|(spread, offsets)| !spread.has_room(card, offsets));
            (
                missing,
                cramped.map(|(_, offsets)| length(offsets)).sum::<u64>(),
            )
        };
        (0..self.cards.count()).min_by_key(distance).unwrap_or(0)
    }

    /// Every card has fetched before any starts, so that no fetch waits for a kernel of this launch.
    fn run(&mut self, whole: &Whole, shares: &[(usize, Share)]) -> Result<()> {
        let touches = || {
            shares
                .iter()
                .flat_map(|(card, share)| share.touches.iter().map(move |touch| (*card, touch)))
        };
        for (card, touch) in touches() {
            let spread = spread_of(&mut self.spreads, touch.buffer);
            // Fetching a raised word would make every card wait at each launch.
            let is_raised_by_all = || {
                shares
                    .iter()
                    .all(|(card, _)| spread.is_raising(*card, touch.offsets.start))
            };
            if !(touch.raises() && is_raised_by_all()) {
                spread.bring(&mut self.cards, card, &touch.offsets, copier())?;
            }
        }
        for (card, share) in shares {
            self.launch_share(*card, whole, share)?;
        }
        for (card, touch) in touches() {
            let spread = spread_of(&mut self.spreads, touch.buffer);
            if touch.writes() {
                spread.note_written(card, touch.offsets.clone());
            } else if touch.raises() {
                spread.note_raised(card, touch.offsets.start);
            }
        }
        Ok(())
    }

    fn launch_share(&mut self, card: usize, whole: &Whole, share: &Share) -> Result<()> {
        let mut arguments = whole.arguments.to_vec();
        for position in 1..arguments.len() {
            if let [Argument::Buffer(buffer), Argument::Word(base)] =
                &mut arguments[position - 1..=position]
            {
                let window = self.spreads[&buffer.0].window(card);
                *buffer = window.buffer;
                *base += window.offsets.start;
            }
        }
        let mut first = first_group(whole.arguments);
        let mut groups = whole.groups.map(u64::from);
        first[whole.axis] = share.groups.start;
        groups[whole.axis] = length(&share.groups);

        let function = self.kernels[whole.function.0 as usize][card];
        let device = self.cards.get(card)?;
        let mut most = device.properties().most_groups;
        most[0] = most[0].min(device.properties().most_threads_x / u64::from(whole.group_size));
        grid::split(groups, most).try_for_each(|(offset, groups)| {
            arguments[..3]
                .copy_from_slice(&[0, 1, 2].map(|axis| Argument::Word(first[axis] + offset[axis])));
            device.launch(function, whole.group_size, groups, &arguments)
        })
    }
}

/// Shares are even, so the smallest and slowest card sets the measure.
fn together(cards: &[&Properties]) -> Properties {
    let count = cards.len() as u64;
    let least = |of: fn(&Properties) -> u64| cards.iter().map(|card| of(card)).min().unwrap_or(0);
    let slowest = |of: fn(&Properties) -> f64| {
        cards
            .iter()
            .map(|card| of(card))
            .fold(f64::INFINITY, f64::min)
    };
    Properties {
        name: cards
            .iter()
            .map(|card| card.name.as_str())
            .collect::<Vec<_>>()
            .join(" + "),
        memory_bytes: count * (least(|card| card.memory_bytes) / (MARGIN_PARTS + 2) * MARGIN_PARTS),
        multiprocessors: count * least(|card| card.multiprocessors),
        overlaps_uploads: false,
        most_threads_x: u64::MAX,
        most_groups: [u32::MAX.into(); 3],
        f32_rate: count as f64 * slowest(|card| card.f32_rate),
        f64_rate: count as f64 * slowest(|card| card.f64_rate),
        ..cards[0].clone()
    }
}

/// The first three arguments of a kernel place its launch in a larger grid.
fn first_group(arguments: &[Argument]) -> [u64; 3] {
    [0, 1, 2].map(|axis| {
        if let Argument::Word(first) = arguments[axis] {
            first
        } else {
            0
        }
    })
}

fn spread_of(spreads: &mut HashMap<u64, Spread>, buffer: Buffer) -> &mut Spread {
    spreads
        .get_mut(&buffer.0)
        .expect("a buffer is only used while it is allocated")
}

/// The threads for copies between cards, which no caller has asked for.
fn copier() -> Copier<'static> {
    let pool = host::pool();
    Copier {
        pool,
        threads: if host::in_openmp_team() {
            1
        } else {
            pool.usable()
        },
    }
}

impl Device for Team {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn leave(&mut self) {
        self.cards.leave();
    }

    fn load(&mut self, call: &Call) -> Result<Vec<Function>> {
        let mut loaded = Vec::new();
        for (card, probe) in self.probes.iter_mut().enumerate() {
            loaded.push(probe.load(self.cards.get(card)?, call)?);
        }
        let first = self.kernels.len();
        let on_each_card =
            |number: usize| loaded.iter().map(|functions| functions[number]).collect();
        self.kernels
            .extend((0..call.kernels().len()).map(on_each_card));
        Ok((first..self.kernels.len())
            .map(|position| Function(position as u64))
            .collect())
    }

    fn was_reset(&self) -> bool {
        self.cards.all().any(Device::was_reset)
    }

    fn allocate(&mut self, bytes: u64) -> Result<Buffer> {
        let spread = Spread::new(&mut self.cards, bytes)?;
        let handle = self.new_handle();
        self.spreads.insert(handle, spread);
        Ok(Buffer(handle))
    }

    fn free(&mut self, buffer: Buffer) {
        if let Some(spread) = self.spreads.remove(&buffer.0) {
            spread.free(&mut self.cards);
        }
    }

    fn upload(&mut self, to: Location, from: &[u8], copier: Copier) -> Result<()> {
        spread_of(&mut self.spreads, to.buffer).upload(&mut self.cards, to.offset, from, copier)
    }

    fn upload_strip(&mut self, to: Location, from: &[u8], strip: Strip) -> Result<()> {
        spread_of(&mut self.spreads, to.buffer).upload_strip(
            &mut self.cards,
            to.offset,
            from,
            strip,
            copier(),
        )
    }

    fn download(&mut self, to: &mut [u8], from: Location, copier: Copier) -> Result<()> {
        spread_of(&mut self.spreads, from.buffer).download(&mut self.cards, to, from.offset, copier)
    }

    fn copy(&mut self, to: Location, from: Location, bytes: u64) -> Result<()> {
        let offsets = from.offset..from.offset + bytes;
        let pieces = spread_of(&mut self.spreads, from.buffer).pieces(
            &mut self.cards,
            &offsets,
            copier(),
        )?;
        let target = spread_of(&mut self.spreads, to.buffer);
        pieces
            .iter()
            .try_for_each(|piece| target.receive(&mut self.cards, to.offset, piece, copier()))
    }

    unsafe fn announce(&mut self, groups: [u64; 3], partition: Option<&Partition>) {
        // SAFETY: the caller's promise.
        self.announcement =
            partition.map(|partition| unsafe { Announcement::new(groups, partition) });
    }

    fn launch(
        &mut self,
        function: Function,
        group_size: u32,
        groups: [u32; 3],
        arguments: &[Argument],
    ) -> Result<()> {
        let operands = self.operands(arguments);
        let unknown = Announcement::of_unknown(operands.len());
        let announcement = self.announcement.as_ref().unwrap_or(&unknown);
        let axis = announcement.axis();
        let first = first_group(arguments)[axis];
        let along = first..first + u64::from(groups[axis]);
        let shares: Vec<_> = match announcement.divide(&along, &operands, self.cards.count()) {
            Some(shares) => shares
                .into_iter()
                .enumerate()
                .filter(|(_, share)| !share.groups.is_empty())
                .collect(),
            None => {
                let share = announcement.share(along, &operands);
                vec![(self.nearest_card(&share), share)]
            }
        };
        self.run(
            &Whole {
                function,
                group_size,
                groups,
                arguments,
                axis,
            },
            &shares,
        )
    }

    /// Waits for every card, even after one has failed.
    fn finish(&mut self) -> Result<()> {
        let results: Vec<_> = (0..self.cards.count())
            .map(|card| self.cards.get(card)?.finish())
            .collect();
        results.into_iter().collect()
    }

    fn mark(&mut self) -> Result<Mark> {
        let handle = self.new_handle();
        let mut marks = Vec::new();
        let marked = (0..self.cards.count())
            .try_for_each(|card| self.cards.get(card)?.mark().map(|mark| marks.push(mark)));
        self.marks.insert(handle, marks);
        marked
            .map(|()| Mark(handle))
            .inspect_err(|_| self.forget(Mark(handle)))
    }

    fn time_between(&mut self, earlier: Mark, later: Mark) -> Result<Duration> {
        let mut longest = Duration::ZERO;
        for (card, (&earlier, &later)) in self.marks[&earlier.0]
            .iter()
            .zip(&self.marks[&later.0])
            .enumerate()
        {
            longest = longest.max(self.cards.get(card)?.time_between(earlier, later)?);
        }
        Ok(longest)
    }

    fn forget(&mut self, mark: Mark) {
        for (card, own) in self.marks.remove(&mark.0).into_iter().flatten().enumerate() {
            if let Ok(device) = self.cards.get(card) {
                device.forget(own);
            }
        }
    }
}
