// Loops that push to a `Vec`, with and without room for what they push, and one that runs off the end of a slice.
// shares: filtered every_element by_reference into_slice
// is interrupted: filtered every_element into_slice

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook};

/// Rounding to `f32` hides the last bit of `sin`, which differs on a GPU.
fn heavy(x: f64) -> f64 {
    f64::from((40.0 * x).sin() as f32) / (2.0 + x * x)
}

#[inline(never)]
#[unsafe(no_mangle)]
fn filtered(x: &[f64]) -> Vec<usize> {
    let mut found = Vec::new();
    for (i, &value) in x.iter().enumerate() {
        if heavy(value) > 0.1 {
            found.push(i);
        }
    }
    found
}

#[inline(never)]
#[unsafe(no_mangle)]
fn every_element(x: &[f64], room: usize) -> Vec<f64> {
    let mut all = Vec::with_capacity(room);
    for &value in x {
        all.push(heavy(value));
    }
    all
}

#[inline(never)]
#[unsafe(no_mangle)]
fn by_reference(x: &[f64], found: &mut Vec<f64>) {
    for &value in x {
        if heavy(value) > 0.0 {
            found.push(heavy(value / 3.0));
        }
    }
}

#[inline(never)]
#[unsafe(no_mangle)]
fn into_slice(x: &mut [f64], found: &mut [usize]) -> usize {
    let mut count = 0;
    for (i, value) in x.iter_mut().enumerate() {
        *value = heavy(*value);
        if *value > 0.0 {
            found[count] = i;
            count += 1;
        }
    }
    count
}

fn show(values: impl Iterator<Item = u64>, capacity: usize) {
    let hash = values.fold(0_u64, |hash, value| {
        (hash ^ value).wrapping_mul(0x100_0000_01b3)
    });
    println!("{hash:x} in {capacity}");
}

fn main() {
    let x: Vec<f64> = (0..black_box(20_000))
        .map(|i| f64::from(i * 37 % 1001) / 500.0)
        .collect();
    let found = filtered(&x);
    show(found.iter().map(|&i| i as u64), found.capacity());
    for room in [0, 7000, 30_000] {
        let mut all = every_element(&x, black_box(room));
        by_reference(&x, &mut all);
        show(all.iter().map(|value| value.to_bits()), all.capacity());
    }
    set_hook(Box::new(|panic| println!("{:?}", panic.payload_as_str())));
    for room in [20_000, 8000] {
        let mut values = x.clone();
        let mut found = vec![0; black_box(room)];
        let count = catch_unwind(AssertUnwindSafe(|| into_slice(&mut values, &mut found)));
        show(found.iter().map(|&i| i as u64), count.unwrap_or_default());
        show(values.iter().map(|value| value.to_bits()), room);
    }
}
