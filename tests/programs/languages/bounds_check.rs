// A bounds check that fails gives the plain build's panic, after the same writes.
// lifts: shifted
use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};

#[inline(never)]
fn shifted(y: &mut [f64], x: &[f64], n: usize, shift: usize) {
    for i in 0..n {
        y[i] += x[i + shift];
    }
}

fn main() {
    panic::set_hook(Box::new(|panic| println!("{panic}")));
    let (mut y, x) = (vec![1.0; 4000], vec![0.5; 4100]);
    for shift in [100, 101, 3000] {
        let call = AssertUnwindSafe(|| shifted(black_box(&mut y), black_box(&x), black_box(4000), black_box(shift)));
        println!("{} {:?}", panic::catch_unwind(call).is_ok(), [y[0], y[1099], y[1100], y[3998], y[3999]]);
    }
}
