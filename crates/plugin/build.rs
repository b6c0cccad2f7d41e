//! Sends isl's multiplications of long numbers through `long_numbers.rs`.

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rustc-cdylib-link-arg=-Wl,--wrap=mp_int_mul");
}
