use fastrand::Rng;

use super::*;

/// Three arrays of 1,000 cells, with room around them.
const CELLS: usize = 7000;
const ROW: i64 = 4;

/// A sweep, and whether its reads wrap round.
struct Sweep {
    extent: Extent,
    wraps: bool,
}

/// Mixes all that a row reads into all that it writes, so any two conflicting rows show their order.
fn run_rows(memory: &mut [u64], sweep: &Sweep, rows: Range<i64>) {
    for row in rows {
        let cells = |band: &Band| {
            let start = band.start.wrapping_add_signed(row * band.stride);
            let band = *band;
            (start..start + band.length)
                .filter(move |cell| (band.lowest..band.end).contains(cell))
                .map(|cell| cell as usize)
        };
        let bands = &sweep.extent.bands;
        let mix = |hash: u64, cell: usize| hash.wrapping_mul(31).wrapping_add(memory[cell]);
        let read = bands.iter().flat_map(cells).fold(1, mix);
        let written = bands.iter().filter(|band| band.writes != 0);
        written
            .flat_map(cells)
            .for_each(|cell| memory[cell] = read ^ cell as u64);
    }
}

fn band(start: u64, stride: i64, length: u64, rows: i64) -> Band {
    Band {
        start,
        stride,
        length,
        writes: 0,
        lowest: start,
        end: start + (stride * (rows - 1)) as u64 + length,
    }
}

/// The bands of a sweep that reads its own row and both neighbours, of which the outermost are each other's.
fn periodic_bands(start: u64, rows: i64) -> [Band; 3] {
    let own = band(start, ROW, ROW as u64, rows);
    [-rows, 0, rows].map(|turn| Band {
        start: start.wrapping_add_signed((turn - 1) * ROW),
        length: 3 * ROW as u64,
        ..own
    })
}

fn random_sweep(random: &mut Rng, period: Option<i64>) -> Sweep {
    let array = |number: u64| 2000 + number % 3 * 1000;
    let target = random.u64(0..3);
    let source = target + random.u64(1..3);
    let is_point = random.u32(0..5) == 0;
    let rows = if is_point {
        1
    } else {
        period.unwrap_or(random.i64(200..240))
    };
    let shift = if is_point { random.u64(0..900) } else { 0 };
    let written = Band {
        writes: 1,
        ..band(
            array(target) + shift + random.u64(0..9),
            ROW,
            random.u64(1..5),
            rows,
        )
    };
    let mut bands = vec![written];
    let wraps = period.is_some() && !is_point;
    if wraps {
        bands.extend(periodic_bands(array(source), rows));
    } else {
        let stride = [4, 4, 4, 4, 4, 4, 3, 0][random.usize(0..8)];
        let start = array(source) + shift + random.u64(0..9);
        bands.push(band(start, stride, random.u64(1..13), rows));
    }
    let is_ordered = random.u32(0..40) == 0;
    if is_ordered {
        bands.push(band(written.start + 4, ROW, written.length, rows));
    }
    let extent = Extent {
        rows,
        bands,
        is_ordered,
        work: random.u64(0..100),
    };
    Sweep { extent, wraps }
}

/// The pieces that may run side by side come in the order that is most likely to go wrong.
fn run_queue(queue: &Queue, mut run: impl FnMut(Step)) {
    if queue.form == Form::Pipeline {
        let pipeline = queue.pipeline();
        for beat in 0..pipeline.beats() {
            for stage in (0..pipeline.stages()).rev() {
                pipeline.steps(beat, stage, &mut run);
            }
        }
        return;
    }
    for phase in Phase::IN_ORDER {
        let (odd, even): (Vec<_>, Vec<_>) =
            (0..queue.pieces(phase)).partition(|piece| piece % 2 == 1);
        for piece in odd.into_iter().chain(even) {
            queue.steps(phase, piece, &mut run);
        }
    }
}

fn crew(threads: i64, near_bytes: i64) -> Crew {
    let far_bytes = 512 << 10;
    Crew {
        threads,
        team: 1,
        caches: Caches {
            near_bytes,
            far_bytes,
        },
    }
}

#[test]
fn tiles_give_the_result_of_running_each_sweep_in_turn() {
    const QUEUES: usize = 900;
    let mut random = Rng::with_seed(1);
    let mut forms = Vec::new();
    let mut queued = 0;
    let mut periodic = 0;
    for _ in 0..QUEUES {
        let threads = [1, 2, 3, 4, 8, 11][random.usize(0..6)];
        let mut queue = Queue::new(crew(threads, random.i64(0..100)));
        let period = (random.u32(0..3) == 0).then(|| random.i64(200..240));
        let mut sweeps: Vec<_> = (0..12).map(|_| random_sweep(&mut random, period)).collect();
        sweeps.retain(|sweep| queue.push(sweep.extent.clone()));

        let mut expected: Vec<_> = (0..CELLS as u64).collect();
        let mut memory = expected.clone();
        for sweep in &sweeps {
            run_rows(&mut expected, sweep, 0..sweep.extent.rows);
        }
        run_queue(&queue, |step| {
            run_rows(&mut memory, &sweeps[step.sweep], step.rows)
        });
        assert_eq!(memory, expected);
        forms.push(queue.form);
        queued += sweeps.len();
        periodic += sweeps.iter().filter(|sweep| sweep.wraps).count();
    }
    let count = |is_wanted: fn(&&Form) -> bool| forms.iter().filter(is_wanted).count();
    assert!(queued > QUEUES * 6, "only {queued} sweeps were queued");
    assert!(periodic > QUEUES, "only {periodic} of them wrap round");
    assert!(count(|form| **form == Form::Line) > QUEUES / 10);
    assert!(count(|form| **form == Form::Pipeline) > QUEUES / 10);
    assert!(count(|form| matches!(form, Form::Ring { .. })) > QUEUES / 10);
}

/// How many sweeps of a three-point stencil between two arrays a queue takes.
fn depth(crew: Crew, rows: i64, is_periodic: bool) -> usize {
    let starts = [1 << 20, 2 << 20];
    let sweep = |step: usize| {
        let written = Band {
            writes: 1,
            ..band(starts[step % 2], ROW, ROW as u64, rows)
        };
        let [below, near, above] = periodic_bands(starts[1 - step % 2], rows);
        let bands = if is_periodic {
            vec![written, below, near, above]
        } else {
            vec![written, near]
        };
        Extent {
            rows,
            work: 1000,
            is_ordered: false,
            bands,
        }
    };
    let mut queue = Queue::new(crew);
    (0..).take_while(|&step| queue.push(sweep(step))).count()
}

#[test]
fn periodic_edges_and_many_threads_leave_the_tiles_deep() {
    assert_eq!(depth(crew(2, 1000), 2048, true), MOST_SWEEPS);
    assert_eq!(depth(crew(64, 1000), 2048, false), 17);
    assert_eq!(depth(crew(64, 1000), 2048, true), 17);
    let in_teams = Crew {
        team: 8,
        ..crew(64, 1000)
    };
    assert_eq!(depth(in_teams, 256, false), 17);
}

#[test]
fn a_pipeline_has_a_stage_for_each_thread() {
    const ROWS: i64 = 160;
    const STRIDE: u64 = 48_000;
    let own = Band {
        writes: 1,
        ..band(STRIDE, STRIDE as i64, STRIDE, ROWS)
    };
    let sweep = Extent {
        rows: ROWS,
        work: 1000,
        is_ordered: true,
        bands: vec![own, band(0, STRIDE as i64, 3 * STRIDE, ROWS)],
    };
    for threads in [2, 8, 16, 32, 64] {
        let mut queue = Queue::new(crew(threads, 200 << 10));
        while queue.push(sweep.clone()) {}
        assert_eq!(queue.pipeline().stages(), threads as usize);
    }
}

/// A sweep over an array of its own, so that nothing but its size keeps it from joining a queue.
fn unrelated(array: u64, rows: i64, work: u64) -> Extent {
    let written = Band {
        writes: 1,
        ..band(array << 20, ROW, ROW as u64, rows)
    };
    Extent {
        rows,
        work,
        is_ordered: false,
        bands: vec![written],
    }
}

#[test]
fn shares_divide_the_sweep_with_the_most_work() {
    let mut queue = Queue::new(crew(2, 1000));
    assert!(queue.push(unrelated(1, 400, 10)));
    assert!(queue.push(unrelated(2, 200, 1000)));
    assert!(!queue.push(unrelated(3, 400, 900)));
    let mut first_share = 0;
    queue.steps(Phase::Shares, 0, |step| {
        if step.sweep == 1 {
            first_share += step.rows.end - step.rows.start;
        }
    });
    assert_eq!(first_share, 100);
}

#[test]
fn a_pipeline_is_lopsided_only_if_its_heavy_sweep_could_be_shared() {
    for is_ordered in [false, true] {
        let mut queue = Queue::new(crew(2, 1000));
        assert!(queue.push(Extent {
            is_ordered,
            ..unrelated(1, 200, 10_000)
        }));
        assert!(queue.push(Extent {
            is_ordered: true,
            ..unrelated(2, 200, 500)
        }));
        assert_eq!(queue.pipeline().is_lopsided(), !is_ordered);
    }
}

#[test]
fn a_few_parallel_sweeps_are_no_pipeline_however_even_they_seem() {
    for (sweeps, is_lopsided) in [(2, true), (8, false)] {
        let mut queue = Queue::new(crew(2, 1000));
        for array in 1..=sweeps {
            assert!(queue.push(unrelated(array, 200, 1000)));
        }
        assert_eq!(queue.pipeline().is_lopsided(), is_lopsided);
    }
}
