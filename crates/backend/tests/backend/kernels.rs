//! Every file in `tests/kernels` gives the host's bits on OpenCL, and every vendor's tools accept it.
//!
//! A file defines `@kernel(%in, %out)`. It runs in four groups, on 4,096 random words each way.

use crate::support::{Launch, files, vendors};

const WORDS: usize = 4096;

#[test]
fn opencl_gives_the_hosts_bits() {
    let mut random = fastrand::Rng::with_seed(1);
    let input: Vec<_> = (0..WORDS).map(|_| random.u64(..)).collect();
    for (path, module) in files("kernels") {
        let threads = module.split("\"gridlift-kernel\"=\"").nth(1).and_then(|rest| rest.split('"').next()).unwrap();
        let launch = Launch { groups: 4, threads: threads.parse().unwrap(), input: &input, output_words: WORDS };
        let (expected, found) = (launch.on_host(&module), launch.on_opencl(&module));
        assert!(expected.iter().any(|&word| word != 0), "{} writes nothing", path.display());
        let difference = (0..WORDS).find(|&at| expected[at] != found[at]).map(|at| (at, expected[at], found[at]));
        assert_eq!(difference, None, "{}", path.display());
    }
}

#[test]
fn every_vendor_accepts_them() {
    for (path, module) in files("kernels") {
        eprintln!("{}", path.display());
        vendors::all_accept(&module);
    }
}
