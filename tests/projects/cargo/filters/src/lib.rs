#[inline(never)]
pub fn brighten(pixels: &mut [f32], gain: f32) {
    for pixel in pixels {
        *pixel = *pixel * gain + 0.1;
    }
}
