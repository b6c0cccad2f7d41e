//! Sends some of isl's calls through `metering.rs`.

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rustc-cdylib-link-arg=-Wl,--wrap=mp_int_mul,--wrap=isl_blk_alloc");
}
