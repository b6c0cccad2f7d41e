//! The user's loops, as the compiler's verdicts describe them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::iter::successors;
use std::ops::Index;
use std::path::{Component, Path};

use gridlift_options::{Span, Verdict};

use super::sampling::{RegionName, RegionRuns};
use super::symbols::{SourceLine, belongs_to};
use crate::report::source_name;

/// The code of a loop that is too short ever to gain.
pub const SMALL: &str = "small";
/// Bounds the search for the head of a region, as damaged verdicts may lead in a circle.
const MOST_LEVELS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(usize);

/// One loop of the source.
pub struct Loop {
    /// One for each function that holds a copy of it. The first stands for all, and is lifted if any is.
    copies: Vec<Verdict>,
    /// How long the runtime has run the regions that it heads.
    pub lifted_seconds: f64,
}

impl Loop {
    pub fn verdict(&self) -> &Verdict {
        &self.copies[0]
    }

    /// The function in which the user has written it.
    pub fn name(&self) -> String {
        let mut own_copies = self.copies.iter().filter(|copy| copy.written_in.is_none());
        let verdict = own_copies.next().unwrap_or(self.verdict());
        let function = verdict.written_in.as_ref().unwrap_or(&verdict.function);
        source_name(function, Path::new(&verdict.file))
    }

    fn span(&self) -> Span {
        let line = self.verdict().line;
        let spans = || self.copies.iter().filter_map(|copy| copy.span);
        Span {
            first: spans().map(|span| span.first).fold(line, u32::min),
            last: spans().map(|span| span.last).fold(line, u32::max),
        }
    }

    /// The copy in a function, or else any.
    fn copy_in(&self, symbol: &str) -> &Verdict {
        let mut copies = self.copies.iter();
        copies
            .find(|copy| belongs_to(symbol, &copy.function))
            .unwrap_or(self.verdict())
    }
}

/// All of them.
pub struct Loops {
    all: Vec<Loop>,
    /// By the name of their file, without its folder.
    by_file: HashMap<String, Vec<LoopId>>,
    /// By the symbols that hold them.
    by_function: HashMap<String, Vec<LoopId>>,
}

impl Index<LoopId> for Loops {
    type Output = Loop;

    fn index(&self, id: LoopId) -> &Loop {
        &self.all[id.0]
    }
}

impl Loops {
    /// A region that no verdict describes gets a loop of its own.
    pub fn new(verdicts: Vec<Verdict>, regions: &HashMap<RegionName, RegionRuns>) -> Self {
        let mut by_place: BTreeMap<_, Vec<Verdict>> = BTreeMap::new();
        for verdict in verdicts {
            // Without lines, only its function tells a loop from the others of its file.
            let function = (verdict.line == 0).then(|| verdict.function.clone());
            let place = (verdict.file.clone(), verdict.line, function);
            by_place.entry(place).or_default().push(verdict);
        }
        let mut loops = Self {
            all: Vec::new(),
            by_file: HashMap::new(),
            by_function: HashMap::new(),
        };
        for copies in by_place.into_values() {
            loops.add(copies);
        }
        for (region, runs) in regions {
            let id = loops.of_region(region).unwrap_or_else(|| {
                loops.add(vec![Verdict {
                    file: region.file.clone(),
                    line: region.line,
                    function: region.function.clone(),
                    lifted: true,
                    log_lines: vec![region.line],
                    ..Verdict::default()
                }])
            });
            loops.all[id.0].lifted_seconds += runs.lifted_seconds();
        }
        loops
    }

    fn add(&mut self, mut copies: Vec<Verdict>) -> LoopId {
        let id = LoopId(self.all.len());
        copies.sort_by_key(|copy| !copy.lifted);
        let in_file = self.by_file.entry(file_name(&copies[0].file).to_owned());
        in_file.or_default().push(id);
        for copy in &copies {
            let in_function = self.by_function.entry(copy.function.clone());
            in_function.or_default().push(id);
        }
        self.all.push(Loop {
            copies,
            lifted_seconds: 0.0,
        });
        id
    }

    fn ids(&self) -> impl Iterator<Item = LoopId> + use<> {
        (0..self.all.len()).map(LoopId)
    }

    /// The loop under which a region's runs are shown.
    pub fn of_region(&self, region: &RegionName) -> Option<LoopId> {
        let logs_it = |copy: &Verdict| {
            copy.function.starts_with(&region.function) && copy.log_lines.contains(&region.line)
        };
        let has_it = |id: &LoopId| self[*id].copies.iter().any(logs_it);
        let in_file = self.by_file.get(&region.file).into_iter().flatten();
        in_file
            .copied()
            .find(has_it)
            .or_else(|| self.ids().find(has_it))
    }

    /// The loops around a line, the outermost first.
    pub fn around(&self, place: &SourceLine) -> Vec<LoopId> {
        let name = place.path.file_name().unwrap_or_default().to_string_lossy();
        let holds = |id: &LoopId| {
            let Span { first, last } = self[*id].span();
            place.line > 0
                && (first..=last).contains(&place.line)
                && is_named(&place.path, &self[*id].verdict().file)
        };
        let in_file = self.by_file.get(&*name).into_iter().flatten();
        let mut around: Vec<LoopId> = in_file.copied().filter(holds).collect();
        around.sort_by_key(|&id| {
            (
                self[id].span().first,
                std::cmp::Reverse(self[id].span().last),
            )
        });
        around
    }

    /// Whether one loop lies inside another in the source.
    pub fn is_inside(&self, inner: LoopId, outer: LoopId) -> bool {
        let [inside, around] = [inner, outer].map(|id| self[id].span());
        inner != outer
            && self[inner].verdict().file == self[outer].verdict().file
            && around.first <= inside.first
            && inside.last <= around.last
    }

    /// Whether another loop that is not `small` lies in `outer` beside `inner`.
    pub fn has_sibling(&self, inner: LoopId, outer: LoopId) -> bool {
        let in_file = &self.by_file[file_name(&self[outer].verdict().file)];
        in_file.iter().any(|&other| {
            self.is_inside(other, outer)
                && other != inner
                && !self.is_inside(other, inner)
                && self[other].verdict().code != SMALL
        })
    }

    /// Whether a function has loops, and the line of none is known.
    pub fn lacks_lines_in(&self, symbol: &str) -> bool {
        let function = [".lifted", ".original"]
            .iter()
            .find_map(|suffix| symbol.strip_suffix(suffix))
            .unwrap_or(symbol);
        let own = self.by_function.get(function);
        own.is_some_and(|own| own.iter().all(|&id| self[id].verdict().line == 0))
    }

    /// The loops in a function that lie in no other.
    pub fn outermost_in(&self, symbol: &str) -> Vec<LoopId> {
        let is_in_it = |id: &LoopId| belongs_to(symbol, &self[*id].copy_in(symbol).function);
        let own: Vec<LoopId> = self.ids().filter(is_in_it).collect();
        let is_outermost = |id: &&LoopId| !own.iter().any(|&outer| self.is_inside(**id, outer));
        own.iter().filter(is_outermost).copied().collect()
    }

    /// The loop whose row a loop in a function is a part of. It is the first on the way to the head of its region that the
    /// runtime has run by itself, or else that head.
    pub fn head(&self, id: LoopId, symbol: &str) -> LoopId {
        let next = |&id: &LoopId| {
            let own = self[id].copy_in(symbol);
            if own.regions.len() <= 1 && self[id].lifted_seconds > 0.0 {
                return None;
            }
            let find = |is_it: &dyn Fn(&Verdict) -> bool| {
                let mut beside = self.by_function.get(&own.function)?.iter().copied();
                beside.find(|&other| is_it(self[other].copy_in(&own.function)))
            };
            let around = own.within.and_then(|line| find(&|copy| copy.line == line));
            // Lines do not tell the copies of a loop apart, so the region with the most time stands for all.
            let regions = own.regions.iter();
            let heads = regions.filter_map(|line| find(&|copy| copy.log_lines.contains(line)));
            let busiest =
                heads.max_by(|&a, &b| self[a].lifted_seconds.total_cmp(&self[b].lifted_seconds));
            let is_other = |other: &LoopId| *other != id;
            around.filter(is_other).or(busiest.filter(is_other))
        };
        successors(Some(id), next)
            .take(MOST_LEVELS)
            .last()
            .unwrap_or(id)
    }

    /// The other loops of a row, in the order of the source.
    pub fn parts(&self, head: LoopId) -> Vec<LoopId> {
        let mut parts = BTreeSet::new();
        for copy in &self[head].copies {
            let beside = self.by_function[&copy.function].iter().copied();
            parts.extend(beside.filter(|&id| id != head && self.head(id, &copy.function) == head));
        }
        parts.into_iter().collect()
    }
}

/// Whether a path may lead to the file that a compiler, in some folder, has called by this name.
pub fn is_named(path: &Path, name: &str) -> bool {
    let parts = Path::new(name).components().rev();
    let tail = parts.take_while(|part| matches!(part, Component::Normal(_)));
    let mut own = path.components().rev();
    tail.into_iter().all(|part| own.next() == Some(part))
}

/// The last part of a path.
pub fn file_name(file: &str) -> &str {
    file.rsplit('/').next().unwrap_or(file)
}
