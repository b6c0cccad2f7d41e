// lifts: product_indexed stencil_indexed
use std::hint::black_box;

#[inline(never)]
fn product_indexed(n: usize, c: &mut [f64], a: &[f64], b: &[f64]) {
    for i in 0..n {
        for j in 0..n {
            c[i * n + j] = (0..n).fold(0.0, |sum, k| sum + a[i * n + k] * b[k * n + j]);
        }
    }
}

#[inline(never)]
fn stencil_indexed(n: usize, v: &mut [f64], u: &[f64]) {
    for i in 1..n - 1 {
        for j in 1..n - 1 {
            v[i * n + j] = u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1];
        }
    }
}

fn main() {
    let n = black_box(70);
    let mut a: Vec<f64> = (0..n * n).map(|i| black_box(i * i % 31) as f64 / 7.0).collect();
    let (b, mut c) = (a.clone(), a.clone());
    product_indexed(n, &mut c, &a, &b);
    stencil_indexed(n, &mut a, &c);
    println!("{:x}", a.iter().fold(0u64, |hash, value| hash.rotate_left(5) ^ value.to_bits()));
}
