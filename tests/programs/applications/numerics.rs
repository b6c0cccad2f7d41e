// Rust as numerical code writes it.
// lifts: multiply rows_of_vectors diffuse collected normalise histogram largest strided sparse
// lifts: arrays fractal
use std::hint::black_box;
use std::ops::{Index, IndexMut};

struct Matrix {
    rows: usize,
    columns: usize,
    cells: Vec<f64>,
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;
    fn index(&self, (i, j): (usize, usize)) -> &f64 {
        &self.cells[i * self.columns + j]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut f64 {
        &mut self.cells[i * self.columns + j]
    }
}

#[inline(never)]
fn multiply(a: &Matrix, b: &Matrix) -> Matrix {
    let mut c = Matrix { rows: a.rows, columns: b.columns, cells: vec![0.0; a.rows * b.columns] };
    for i in 0..a.rows {
        for j in 0..b.columns {
            c[(i, j)] = (0..a.columns).map(|k| a[(i, k)] * b[(k, j)]).sum();
        }
    }
    c
}

#[inline(never)]
fn rows_of_vectors(c: &mut Vec<Vec<f64>>, a: &Vec<Vec<f64>>) {
    let n = a.len();
    for i in 0..n {
        for j in 0..n {
            for k in 0..n {
                c[i][j] += a[i][k] * a[k][j];
            }
        }
    }
}

#[inline(never)]
fn diffuse(mut u: Vec<f64>, n: usize, steps: u32) -> Vec<f64> {
    let mut next = u.clone();
    for _ in 0..steps {
        for i in 1..n - 1 {
            for j in 1..n - 1 {
                let at = i * n + j;
                next[at] = (u[at - n] + u[at + n] + u[at - 1] + u[at + 1]) / 4.0;
            }
        }
        std::mem::swap(&mut u, &mut next);
    }
    u
}

#[inline(never)]
fn collected(a: &[f64], x: &[f64]) -> Vec<f64> {
    a.chunks_exact(x.len()).map(|row| row.iter().zip(x).map(|(a, x)| a * x).sum()).collect()
}

#[inline(never)]
fn normalise(a: &mut [f64], width: usize) {
    for row in a.chunks_mut(width) {
        let top = row.iter().copied().fold(f64::MIN, f64::max);
        row.iter_mut().for_each(|cell| *cell /= top);
    }
}

#[derive(Clone, Copy)]
struct Body {
    position: [f64; 3],
    mass: f64,
}

#[inline(never)]
fn advance(force: &mut [[f64; 3]], bodies: &[Body]) {
    for (i, (force, body)) in force.iter_mut().zip(bodies).enumerate() {
        for (_, other) in bodies.iter().enumerate().filter(|(j, _)| *j != i) {
            let gap: [f64; 3] = std::array::from_fn(|d| other.position[d] - body.position[d]);
            let distance = gap.iter().map(|g| g.powi(2)).sum::<f64>().sqrt();
            for d in 0..3 {
                force[d] += other.mass * gap[d] / (distance + 0.1);
            }
        }
    }
}

#[inline(never)]
fn histogram(x: &[f64], bins: usize) -> Vec<u32> {
    let mut counts = vec![0; bins];
    for value in x {
        counts[((value * 3.0) as usize).min(bins - 1)] += 1;
    }
    counts
}

#[inline(never)]
fn largest(x: &[u8]) -> Option<usize> {
    x.iter().enumerate().max_by_key(|(_, value)| **value).map(|(at, _)| at)
}

#[inline(never)]
fn inclusive(a: &mut [f64], n: usize) {
    for i in 1..=n - 1 {
        for j in 0..=i {
            a[i * n + j] += (i - j) as f64;
        }
    }
}

#[inline(never)]
fn strided(y: &mut [f64], x: &[f64], n: i32) {
    for i in (0..n).step_by(2) {
        y[i as usize] += x[i as usize + 1];
    }
    for (y, x) in y.iter_mut().skip(3).zip(x.iter().rev()) {
        *y -= x;
    }
}

#[inline(never)]
fn grey(rgb: &[u8]) -> Vec<u8> {
    rgb.chunks_exact(3).map(|p| (0.3 * p[0] as f32 + 0.6 * p[1] as f32 + 0.1 * p[2] as f32).round() as u8).collect()
}

#[inline(never)]
fn sparse(y: &mut [f64], start: &[usize], column: &[u32], x: &[f64]) {
    for (y, ends) in y.iter_mut().zip(start.windows(2)) {
        *y = column[ends[0]..ends[1]].iter().map(|&j| x[j as usize]).sum();
    }
}

#[inline(never)]
fn arrays(to: &mut [[f32; 70]; 70], from: &[[f32; 70]; 70]) {
    for i in 0..70 {
        for j in 0..70 {
            to[i][j] = from[(i + 1) % 70][j] + from[i][j.saturating_sub(1)];
        }
    }
}

#[inline(never)]
fn fractal(pixels: &mut [u8], width: usize) {
    for (at, pixel) in pixels.iter_mut().enumerate() {
        let (cx, cy) = ((at % width) as f64 / 35.0 - 1.5, (at / width) as f64 / 35.0 - 1.0);
        let (mut x, mut y) = (0.0, 0.0);
        *pixel = (0..200)
            .find(|_| {
                (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
                x * x + y * y > 4.0
            })
            .unwrap_or(255);
    }
}

fn show(values: impl IntoIterator<Item = impl Into<f64>>) {
    let hash = values.into_iter().fold(0u64, |hash, value| black_box(hash).rotate_left(5) ^ value.into().to_bits());
    println!("{hash:x}");
}

fn main() {
    let n = black_box(70);
    let x: Vec<f64> = (0..n * n).map(|i| black_box(i * i % 97) as f64 / 7.0).collect();
    let a = Matrix { rows: n, columns: n, cells: x.clone() };
    show(multiply(&a, black_box(&a)).cells);
    let rows: Vec<Vec<f64>> = x.chunks(n).map(<[f64]>::to_vec).collect();
    let mut c = rows.clone();
    rows_of_vectors(&mut c, &rows);
    show(c.concat());
    let mut y = diffuse(x.clone(), n, black_box(3));
    show(collected(&y, &x[..n]));
    normalise(&mut y, n + 1);
    inclusive(&mut y, n);
    strided(&mut y, &x, black_box(4000));
    let start: Vec<usize> = (0..n).map(|i| black_box(i * i)).collect();
    sparse(&mut y, &start, &(0..n * n).map(|i| black_box(i * 7 % 900) as u32).collect::<Vec<_>>(), &x);
    show(y);
    let bodies: Vec<_> = x.chunks(n).map(|p| black_box(Body { position: [p[1], p[2], p[3]], mass: p[4] })).collect();
    let mut force = vec![[0.0; 3]; n];
    advance(&mut force, &bodies);
    show(force.concat());
    show(histogram(&x, black_box(30)));
    let mut pixels = vec![0; n * n];
    fractal(&mut pixels, n);
    println!("{:?}", largest(&pixels));
    show(grey(&pixels));
    let mut to = [[0.0; 70]; 70];
    arrays(&mut to, &std::array::from_fn(|i| std::array::from_fn(|j| black_box(x[i * n + j]) as f32)));
    show(to.concat());
}
