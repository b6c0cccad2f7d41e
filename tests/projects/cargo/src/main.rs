fn brightness(count: usize) -> f32 {
    let mut pixels = vec![0.3; count];
    filters::brighten(&mut pixels, count as f32);
    pixels[count / 2]
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    println!("{} {arguments:?} {}", env!("GREETING"), brightness(5000 + arguments.len()));
}

#[test]
fn ten_pixels() {
    assert_eq!(brightness(10), 0.3 * 10.0 + 0.1);
}
