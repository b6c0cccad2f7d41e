//! Finds sequences of launches that repeat, as in a time loop, and replays them as graphs.
//!
//! Launches go straight to the device until the latest of them show a period. A graph of some periods is then captured,
//! and launches that follow it are held back until all of it has come. A driver takes microseconds for each plain
//! launch, which is longer than a small kernel runs.

use std::collections::VecDeque;
use std::mem;

use crate::outcome::Result;

/// A graph has at least this many launches, and the latest are searched for a period this often.
const LEAST_LENGTH: usize = 32;
const LONGEST_PERIOD: usize = 512;
const MOST_GRAPHS: usize = 16;
/// Launches are held back only once the device has been given one in this many of a graph's length to work on.
const LEAD_SHARE: usize = 4;

/// All that a driver is told about one launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The kernel's handle.
    pub function: u64,
    /// Threads in a group.
    pub group_size: u32,
    /// Groups in x, y and z.
    pub groups: [u32; 3],
    /// The kernel's parameters.
    pub words: Vec<u64>,
}

/// Where launches go.
pub trait Queue {
    /// Queues one.
    fn launch(&self, launch: &Launch) -> Result<()>;

    /// Makes a graph, and runs nothing. `None` if the driver will not.
    fn capture(&self, launches: &[Launch]) -> Result<Option<u64>>;

    /// Queues a graph.
    fn replay(&self, graph: u64) -> Result<()>;

    /// Destroys a graph, once the queue has finished with it.
    fn destroy(&self, graph: u64);
}

struct Graph {
    handle: u64,
    launches: Vec<Launch>,
}

/// The launches between a plan and its queue.
#[derive(Default)]
pub struct Replay {
    /// The one used last comes first.
    graphs: VecDeque<Graph>,
    /// So many launches of the first graph are held back.
    held: usize,
    /// The latest plain launches, and how many there have been since anything else.
    latest: VecDeque<Launch>,
    plain: usize,
    /// The launches since the last flush.
    lead: usize,
    /// The plain launches that a capture waits for. Captures add to it and replays take from it, so vain ones get rare.
    patience: usize,
    has_given_up: bool,
}

impl Replay {
    /// Queues a launch, now or at the latest in `flush`.
    pub fn launch(&mut self, queue: &impl Queue, launch: Launch) -> Result<()> {
        if self.held > 0 && self.graphs[0].launches[self.held] != launch {
            self.release(queue)?;
        }
        if self.held == 0 {
            let begins = |graph: &Graph| {
                graph.launches[0] == launch && self.lead * LEAD_SHARE >= graph.launches.len()
            };
            let Some(position) = self.graphs.iter().position(begins) else {
                self.send(queue, launch)?;
                return if self.plain.is_multiple_of(LEAST_LENGTH) {
                    self.capture_repeat(queue)
                } else {
                    Ok(())
                };
            };
            self.graphs.make_contiguous()[..=position].rotate_right(1);
        }
        self.held += 1;
        if self.held < self.graphs[0].launches.len() {
            return Ok(());
        }
        self.patience = self.patience.saturating_sub(mem::take(&mut self.held));
        self.forget_latest();
        queue.replay(self.graphs[0].handle)
    }

    /// Queues what is held back. It comes before anything else that goes to the queue.
    pub fn flush(&mut self, queue: &impl Queue) -> Result<()> {
        let released = self.release(queue);
        self.forget_latest();
        self.lead = 0;
        released
    }

    /// Destroys the graphs that name a buffer. It follows a flush.
    pub fn forget_buffer(&mut self, queue: &impl Queue, address: u64) {
        self.graphs.retain(|graph| {
            let is_stale = graph
                .launches
                .iter()
                .any(|launch| launch.words.contains(&address));
            is_stale.then(|| queue.destroy(graph.handle)).is_none()
        });
    }

    fn release(&mut self, queue: &impl Queue) -> Result<()> {
        (0..mem::take(&mut self.held))
            .try_for_each(|index| self.send(queue, self.graphs[0].launches[index].clone()))
    }

    fn send(&mut self, queue: &impl Queue, launch: Launch) -> Result<()> {
        queue.launch(&launch)?;
        if self.latest.len() == 2 * LONGEST_PERIOD {
            self.latest.pop_front();
        }
        self.latest.push_back(launch);
        self.plain += 1;
        self.lead += 1;
        Ok(())
    }

    fn forget_latest(&mut self) {
        self.latest.clear();
        self.plain = 0;
    }

    /// Captures the latest launches, if the ones before them were the same.
    fn capture_repeat(&mut self, queue: &impl Queue) -> Result<()> {
        if self.has_given_up || self.plain < self.patience {
            return Ok(());
        }
        let count = self.latest.len();
        let repeats = |&length: &usize| {
            (count - length..count)
                .rev()
                .all(|at| self.latest[at] == self.latest[at - length])
        };
        let Some(length) = (LEAST_LENGTH..=count / 2).find(repeats) else {
            return Ok(());
        };
        let launches: Vec<_> = self.latest.drain(count - length..).collect();
        self.forget_latest();
        let captured = queue.capture(&launches);
        self.has_given_up = !matches!(captured, Ok(Some(_)));
        let Some(handle) = captured? else {
            return Ok(());
        };
        self.patience += 2 * length;
        self.graphs.push_front(Graph { handle, launches });
        self.graphs
            .drain(MOST_GRAPHS.min(self.graphs.len())..)
            .for_each(|graph| queue.destroy(graph.handle));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};

    use super::*;

    #[derive(Default)]
    struct Recorder {
        ran: RefCell<Vec<Launch>>,
        graphs: RefCell<Vec<Option<Vec<Launch>>>>,
        calls: Cell<usize>,
    }

    impl Queue for Recorder {
        fn launch(&self, launch: &Launch) -> Result<()> {
            self.calls.update(|calls| calls + 1);
            self.ran.borrow_mut().push(launch.clone());
            Ok(())
        }

        fn capture(&self, launches: &[Launch]) -> Result<Option<u64>> {
            self.calls.update(|calls| calls + launches.len());
            self.graphs.borrow_mut().push(Some(launches.to_vec()));
            Ok(Some(self.graphs.borrow().len() as u64 - 1))
        }

        fn replay(&self, graph: u64) -> Result<()> {
            self.calls.update(|calls| calls + 1);
            self.ran.borrow_mut().extend(
                self.graphs.borrow()[graph as usize]
                    .clone()
                    .expect("the graph is live"),
            );
            Ok(())
        }

        fn destroy(&self, graph: u64) {
            self.graphs.borrow_mut()[graph as usize]
                .take()
                .expect("the graph is live");
        }
    }

    fn launch(word: u64) -> Launch {
        Launch {
            function: 0,
            group_size: 1,
            groups: [1; 3],
            words: vec![word],
        }
    }

    /// The driver's calls for these launches, all of which must run, in order.
    fn calls(replay: &mut Replay, queue: &Recorder, words: impl Iterator<Item = u64>) -> usize {
        let launches: Vec<_> = words.map(launch).collect();
        for launch in launches.iter() {
            replay.launch(queue, launch.clone()).unwrap();
        }
        replay.flush(queue).unwrap();
        assert!(queue.ran.take() == launches);
        queue.calls.take()
    }

    #[test]
    fn a_loop_of_any_period_takes_few_calls_and_its_graph_serves_again() {
        for period in [
            vec![1],
            vec![1, 1, 2, 2],
            (0..7).collect(),
            (0..300).collect(),
        ] {
            let mut replay = Replay::default();
            let queue = Recorder::default();
            let steps = |count| period.iter().copied().cycle().take(count);
            assert!(
                calls(&mut replay, &queue, steps(20_000)) < 1500,
                "{period:?}"
            );
            assert!(
                calls(&mut replay, &queue, steps(10_000)) < 700,
                "{period:?}"
            );
            assert_eq!(queue.graphs.borrow().len(), 1);
            replay.forget_buffer(&queue, 1);
            assert_eq!(*queue.graphs.borrow(), [None]);
        }
    }

    #[test]
    fn launches_that_hardly_repeat_cost_hardly_more() {
        let mut replay = Replay::default();
        let queue = Recorder::default();
        assert_eq!(calls(&mut replay, &queue, 0..5000), 5000);
        assert!(calls(&mut replay, &queue, (0..100_000).map(|step| step / 70)) < 105_000);
    }

    #[test]
    fn any_mixture_runs_in_order_with_few_graphs() {
        let mut replay = Replay::default();
        let queue = Recorder::default();
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let loops: Vec<_> = (0..3)
                .map(|_| (random.u64(0..30), random.u64(1..6), random.u64(0..400)))
                .collect();
            let words = loops.into_iter().flat_map(|(first, period, steps)| {
                (0..steps).map(move |step| first + step % period)
            });
            calls(&mut replay, &queue, words);
            replay.forget_buffer(&queue, random.u64(0..200));
            assert!(queue.graphs.borrow().iter().flatten().count() <= MOST_GRAPHS);
        }
        assert!(queue.graphs.borrow().len() > 2 * MOST_GRAPHS);
    }
}
