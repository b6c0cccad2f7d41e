//! Links Polly's copy of isl, whole, so that no call binds to the other copy that libLLVM exports.

fn main() {
    println!("cargo:rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let prefix = std::env::var("LLVM_SYS_221_PREFIX").unwrap_or_else(|_| "/usr/lib/llvm-22".into());
    println!("cargo:rustc-link-search={prefix}/lib");
    println!("cargo:rustc-link-lib=static:+whole-archive=PollyISL");
}
