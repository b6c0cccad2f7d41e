// Rust's idioms for grids, matrices and data.
// lifts: ikj transposed_dot rows_stencil step_struct kmeans softmax pull_forces edit paths convolve eliminate
// lifts: signed_neighbours extend_with to_owned_rows inclusive mins
use std::hint::black_box;

#[inline(never)]
fn ikj(c: &mut [f64], a: &[f64], b: &[f64], n: usize) {
    for (c_row, a_row) in c.chunks_exact_mut(n).zip(a.chunks_exact(n)) {
        for (&a_ik, b_row) in a_row.iter().zip(b.chunks_exact(n)) {
            for (c_ij, &b_kj) in c_row.iter_mut().zip(b_row) {
                *c_ij += a_ik * b_kj;
            }
        }
    }
}

#[inline(never)]
fn transposed_dot(c: &mut [f64], a: &[f64], b: &[f64], n: usize) {
    for i in 0..n {
        let row = &a[i * n..(i + 1) * n];
        for j in 0..n {
            c[i * n + j] = row.iter().zip(b[j..].iter().step_by(n)).map(|(x, y)| x * y).sum();
        }
    }
}

#[inline(never)]
fn rows_stencil(next: &mut [Vec<f64>], now: &[Vec<f64>]) {
    for (out, rows) in next[1..].iter_mut().zip(now.windows(3)) {
        for j in 1..out.len() - 1 {
            out[j] = rows[0][j] + rows[2][j] + rows[1][j - 1] + rows[1][j + 1];
        }
    }
}

struct Field {
    width: usize,
    height: usize,
    now: Vec<f64>,
    next: Vec<f64>,
}

impl Field {
    fn at(&self, x: usize, y: usize) -> f64 {
        self.now[y * self.width + x]
    }

    #[inline(never)]
    fn step_struct(&mut self, steps: usize) {
        for _ in 0..steps {
            for y in 0..self.height {
                for x in 0..self.width {
                    let (left, up) = ((x + self.width - 1) % self.width, (y + 1) % self.height);
                    self.next[y * self.width + x] = (self.at(left, y) + self.at(x, up)) / 2.0;
                }
            }
            std::mem::swap(&mut self.now, &mut self.next);
        }
    }
}

#[inline(never)]
fn kmeans(labels: &mut [usize], points: &[f64], centres: &[f64], d: usize) {
    for (label, point) in labels.iter_mut().zip(points.chunks(d)) {
        let distance = |centre: &[f64]| point.iter().zip(centre).map(|(p, c)| (p - c).powi(2)).sum::<f64>();
        *label = centres.chunks(d).map(distance).enumerate().min_by(|a, b| a.1.partial_cmp(&b.1).unwrap()).unwrap().0;
    }
}

#[inline(never)]
fn softmax(a: &mut [f64], n: usize) {
    a.chunks_exact_mut(n).for_each(|row| {
        let top = row.iter().fold(f64::NEG_INFINITY, |m, &x| m.max(x));
        let mut sum = 0.0;
        for x in row.iter_mut() {
            *x = 1.0 / (1.0 + top - *x);
            sum += *x;
        }
        row.iter_mut().for_each(|x| *x /= sum);
    });
}

#[derive(Clone, Copy)]
struct Particle {
    x: f64,
    y: f64,
    vx: f64,
    vy: f64,
}

#[inline(never)]
fn pull_forces(p: &mut [Particle]) {
    for i in 0..p.len() {
        let (mut ax, mut ay) = (0.0, 0.0);
        for j in 0..p.len() {
            if i != j {
                let (dx, dy) = (p[j].x - p[i].x, p[j].y - p[i].y);
                let r = (dx * dx + dy * dy + 0.1).sqrt();
                ax += dx / r;
                ay += dy / r;
            }
        }
        p[i].vx += ax;
        p[i].vy += ay;
    }
}

#[inline(never)]
fn edit(a: &[u8], b: &[u8]) -> usize {
    let mut d = vec![vec![0usize; b.len() + 1]; a.len() + 1];
    for i in 1..=a.len() {
        for j in 1..=b.len() {
            let same = usize::from(a[i - 1] == b[j - 1]);
            d[i][j] = (d[i - 1][j - 1] + same).max(d[i - 1][j]).max(d[i][j - 1]);
        }
    }
    d[a.len()][b.len()]
}

#[inline(never)]
fn paths(d: &mut [f64], n: usize) {
    for k in 0..n {
        for i in 0..n {
            for j in 0..n {
                let through = d[i * n + k] + d[k * n + j];
                if through < d[i * n + j] {
                    d[i * n + j] = through;
                }
            }
        }
    }
}

#[inline(never)]
fn convolve(x: &[f64], taps: &[f64]) -> Vec<f64> {
    x.windows(taps.len()).map(|w| w.iter().zip(taps.iter().rev()).map(|(a, b)| a * b).sum()).collect()
}

#[inline(never)]
fn eliminate(a: &mut [f64], n: usize) {
    for k in 0..n {
        let (top, bottom) = a.split_at_mut((k + 1) * n);
        let pivot = &top[k * n..];
        for row in bottom.chunks_exact_mut(n) {
            let factor = row[k] / (pivot[k] + 500.0);
            for (x, p) in row[k + 1..].iter_mut().zip(&pivot[k + 1..]) {
                *x -= factor * p;
            }
        }
    }
}

#[inline(never)]
fn flat_mapped(x: &[f64], n: usize) -> Vec<f64> {
    (0..n * n).map(|at| x[at % n * n + at / n] * 2.0).collect()
}

#[inline(never)]
fn signed_neighbours(to: &mut [f64], from: &[f64], n: i32) {
    for y in 0..n {
        for x in 0..n {
            let mut sum = 0.0;
            for dy in -1..=1 {
                for dx in -1..=1 {
                    let (px, py) = ((x + dx).clamp(0, n - 1), (y + dy).rem_euclid(n));
                    sum += from[(py * n + px) as usize];
                }
            }
            to[(y * n + x) as usize] = sum;
        }
    }
}

#[inline(never)]
fn any_negative(flags: &mut [u8], a: &[f64], n: usize) {
    for (flag, row) in flags.iter_mut().zip(a.chunks(n)) {
        *flag = row.iter().any(|&x| x < 0.1) as u8;
    }
}

#[inline(never)]
fn extend_with(out: &mut Vec<f64>, x: &[f64]) {
    out.extend(x.iter().zip(&x[1..]).map(|(a, b)| b - a));
}

#[inline(never)]
fn to_owned_rows(a: &mut [f64], n: usize) {
    for row in a.chunks_exact_mut(n) {
        let old = row.to_vec();
        for j in 1..n {
            row[j] = old[j - 1] + old[j];
        }
    }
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
fn grey(rgb: &[u8]) -> Vec<u8> {
    rgb.chunks_exact(3).map(|p| (0.3 * p[0] as f32 + 0.6 * p[1] as f32 + 0.1 * p[2] as f32).round() as u8).collect()
}

#[inline(never)]
fn mins(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

fn show(values: impl IntoIterator<Item = impl Into<f64>>) {
    let hash = values.into_iter().fold(0u64, |hash, value| black_box(hash).rotate_left(5) ^ value.into().to_bits());
    println!("{hash:x}");
}

fn main() {
    let n = black_box(70);
    let x: Vec<f64> = (0..n * n).map(|i| black_box(i * i % 97) as f64 / 7.0).collect();
    let updates: [&dyn Fn(&mut Vec<f64>); 10] = [
        &|y| ikj(y, &x, black_box(&x), n),
        &|y| transposed_dot(y, &x, black_box(&x), n),
        &|y| softmax(y, n),
        &|y| paths(y, n),
        &|y| *y = convolve(y, &x[..black_box(9)]),
        &|y| eliminate(y, n),
        &|y| *y = flat_mapped(y, n),
        &|y| signed_neighbours(y, &x, n as i32),
        &|y| extend_with(y, &x),
        &|y| (to_owned_rows(y, n), inclusive(y, n)).0,
    ];
    for update in black_box(updates) {
        let mut y = x.clone();
        update(&mut y);
        println!("{}", mins(&x, &y));
        show(y);
    }
    let rows: Vec<Vec<f64>> = x.chunks(n).map(<[f64]>::to_vec).collect();
    let mut next = rows.clone();
    rows_stencil(&mut next, &rows);
    show(next.concat());
    let mut field = Field { width: n, height: n - 1, now: x.clone(), next: x.clone() };
    black_box(&mut field).step_struct(black_box(3));
    show(field.now);
    let mut labels = vec![0; n * n / 10];
    kmeans(&mut labels, &x, &x[..black_box(50)], black_box(10));
    show(labels.iter().map(|&label| label as u32));
    let mut p: Vec<_> = x.chunks(n).map(|p| black_box(Particle { x: p[1], y: p[2], vx: p[3], vy: p[4] })).collect();
    pull_forces(&mut p);
    show(p.iter().map(|p| p.vx - p.vy));
    let mut bytes: Vec<u8> = x.iter().map(|&x| black_box(x) as u8).collect();
    println!("{}", edit(&bytes[..n], &bytes[n..3 * n]));
    any_negative(&mut bytes, &x, n / 5);
    show(grey(&bytes));
}
