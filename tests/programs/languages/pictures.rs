// The accessors of a picture library: slices whose ends are tested for overflow, and a cursor zipped with a slice.
// lifts: column_sums spread
// falls back: spread guard
use std::hint::black_box;

struct Picture {
    bytes: Vec<u8>,
    width: u32,
    height: u32,
}

impl Picture {
    fn pixel(&self, x: u32, y: u32) -> [u8; 3] {
        assert!(x < self.width && y < self.height);
        let start = (y as usize * self.width as usize + x as usize) * 3;
        self.bytes[start..start + 3].try_into().unwrap()
    }
}

struct Pixels<'a> {
    picture: &'a Picture,
    x: u32,
    y: u32,
}

impl Iterator for Pixels<'_> {
    type Item = [u8; 3];

    fn next(&mut self) -> Option<[u8; 3]> {
        if self.x >= self.picture.width {
            self.x = 0;
            self.y += 1;
        }
        if self.y >= self.picture.height {
            return None;
        }
        self.x += 1;
        Some(self.picture.pixel(self.x - 1, self.y))
    }
}

#[inline(never)]
fn column_sums(picture: &Picture, top: u32, weights: &[f32], sums: &mut [f32]) {
    for x in 0..picture.width {
        let mut sum = 0.0;
        for (row, weight) in weights.iter().enumerate() {
            sum += weight * f32::from(picture.pixel(x, top + row as u32)[1]);
        }
        sums[x as usize] = sum;
    }
}

#[inline(never)]
fn spread(picture: &Picture, reals: &mut [[f32; 3]]) {
    for (pixel, real) in (Pixels { picture, x: 0, y: 0 }).zip(reals) {
        *real = [f32::from(pixel[0]), f32::from(pixel[1]), f32::from(pixel[2])];
    }
}

fn digest(reals: &[f32]) -> u64 {
    reals.iter().fold(0, |hash, real| hash.wrapping_mul(1_000_003) ^ u64::from(real.to_bits()))
}

fn main() {
    let [width, height] = black_box([211_u32, 37]);
    let cells = (width * height) as usize;
    let bytes = (0..3 * cells).map(|i| (i * i >> 4) as u8).collect();
    let picture = Picture { bytes, width, height };
    let mut sums = vec![0.0; width as usize];
    column_sums(black_box(&picture), black_box(34), black_box(&[0.25, 0.5, 0.125]), &mut sums);
    println!("{:x}", digest(&sums));
    // The slice may end with the cursor, after it, or before it.
    for length in [cells, cells + 5, cells - 1, cells - width as usize] {
        let mut reals = vec![[-1.0; 3]; cells + 9];
        spread(black_box(&picture), black_box(&mut reals[..length]));
        println!("{:x}", digest(reals.as_flattened()));
    }
}
