// A Rust program's vectors stay on the device through a clock, a swap, a gauge and `println!`.
// lifts: sweep
// stays: 4
// comes home: access
use std::hint::black_box;
use std::time::Instant;

#[inline(never)]
fn sweep(next: &mut [f64], now: &[f64]) {
    for (to, from) in next.iter_mut().zip(now.iter().rev()) {
        *to = from * 0.875 + 0.5;
    }
}

#[inline(never)]
fn run(now: &mut Vec<f64>, next: &mut Vec<f64>, steps: usize) -> f64 {
    let start = Instant::now();
    let mut gauge = 0.0;
    for step in 0..steps {
        sweep(next, now);
        std::mem::swap(now, next);
        gauge += now[step * 500];
        now[step] = gauge;
        println!("step {step}: {:e} {:?}", now[step * 700], gauge as f32);
        print!(".");
        if start.elapsed().as_secs() > 86_400 {
            break;
        }
    }
    gauge
}

fn main() {
    let cells = black_box(20_000);
    let mut now: Vec<f64> = (0..cells).map(|cell| f64::from(cell % 17)).collect();
    let mut next = vec![0.0; now.len()];
    let gauge = run(&mut now, &mut next, black_box(20));
    println!("{gauge} {}", now.iter().fold(0.0, |hash, cell| hash * 0.999 + cell));
}
