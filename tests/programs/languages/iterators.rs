// Slices, vectors and iterator chains.
// lifts: zipped windowed chunked indexed counted
use std::hint::black_box;

#[inline(never)]
fn zipped(y: &mut [f64], x: &[f64]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y += 2.0 * x);
}

#[inline(never)]
fn windowed(y: &mut [f64], x: &[f64]) {
    for (y, window) in y.iter_mut().zip(x.windows(3)) {
        *y -= window[0] - 2.0 * window[1] + window[2];
    }
}

#[inline(never)]
fn chunked(a: &mut [f64], width: usize) {
    for (i, row) in a.chunks_exact_mut(width).enumerate() {
        for (j, cell) in row.iter_mut().enumerate() {
            *cell *= (i + 2 * j) as f64;
        }
    }
}

#[inline(never)]
fn indexed(to: &mut Vec<f64>, from: &[f64], n: usize) {
    for i in 0..n {
        for j in 0..n {
            to[j * n + i] += from[i * n + j];
        }
    }
}

#[inline(never)]
fn counted(x: &[f64]) -> usize {
    x.iter().filter(|value| **value > 40.0).count()
}

fn main() {
    let n = black_box(61);
    let mut x: Vec<f64> = (0..n * n).map(|i| black_box(i * i % 97) as f64 / 7.0).collect();
    let mut y = x.clone();
    zipped(&mut y, &x);
    windowed(&mut x, &y);
    chunked(&mut y, n);
    indexed(&mut x, &y, n);
    println!("{} {:x}", counted(&x), x.iter().fold(0u64, |hash, value| hash.rotate_left(5) ^ value.to_bits()));
}
