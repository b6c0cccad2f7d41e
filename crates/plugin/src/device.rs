//! Device code. The back end runs in child processes, so that its errors cannot end the user's compile.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{fs, io};

use gridlift_abi::ImageKind;
use gridlift_emit::Image;
use gridlift_ir::{Cause, Decline, Program};
use gridlift_options::{Options, Target};

use crate::dump::Dump;

/// The driver compiles PTX for this chip for any later one.
const OLDEST_NVIDIA_CHIP: &str = "sm_70";

#[derive(Default)]
pub struct Code {
    pub images: Vec<Image>,
    /// Why some targets have no image.
    pub failures: Vec<String>,
}

struct Job {
    kind: ImageKind,
    chip: String,
    target: String,
    file: String,
}

impl Job {
    fn of(target: &Target) -> Option<Self> {
        let (kind, chip, target, file) = match target {
            Target::Cpu => return None,
            Target::Cuda => (
                ImageKind::Ptx,
                OLDEST_NVIDIA_CHIP,
                format!("cuda:{OLDEST_NVIDIA_CHIP}"),
                format!("{OLDEST_NVIDIA_CHIP}.ptx"),
            ),
            Target::OpenCl => (ImageKind::Spirv, "", "opencl".into(), "opencl.spv".into()),
            Target::Hip(chip) => (ImageKind::Hsaco, chip.as_str(), format!("hip:{chip}"), format!("{chip}.hsaco")),
        };
        Some(Self { kind, chip: chip.into(), target, file })
    }

    fn start(&self, options: &Options, input: &Path) -> io::Result<Child> {
        let mut command =
            Command::new(options.backend.as_ref().ok_or_else(|| io::Error::other("gridlift-backend is missing"))?);
        command.args(["compile", "--target", &self.target]).arg(input).arg("-o").arg(input.with_file_name(&self.file));
        for (flag, path) in [("--libdevice", &options.libdevice), ("--rocm-bitcode", &options.rocm_bitcode)] {
            command.args(path.iter().flat_map(|path| [flag.as_ref(), path.as_os_str()]));
        }
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()
    }

    fn finish(&self, child: Child, input: &Path) -> io::Result<Image> {
        let output = child.wait_with_output()?;
        if !output.status.success() {
            let message = String::from_utf8_lossy(&output.stderr);
            return Err(io::Error::other(message.lines().next().map_or(output.status.to_string(), str::to_owned)));
        }
        Ok(Image { kind: self.kind, chip: self.chip.clone(), bytes: fs::read(input.with_file_name(&self.file))? })
    }
}

/// Fails only if no target has an image.
pub fn compile(kernels: &Program, options: &Options, dump: &Dump) -> Result<Code, Decline> {
    let text = gridlift_emit::device(kernels);
    dump.write("device.ll", || &text);
    let unwritable = |error: io::Error| Cause::Internal.because(format!("cannot write a temporary file: {error}"));
    let folder = tempfile::tempdir().map_err(unwritable)?;
    let input = folder.path().join("kernels.ll");
    fs::write(&input, text).map_err(unwritable)?;

    let jobs: Vec<_> =
        options.targets.iter().filter_map(Job::of).map(|job| (job.start(options, &input), job)).collect();
    let mut code = Code::default();
    for (child, job) in jobs {
        match child.and_then(|child| job.finish(child, &input)) {
            Ok(image) => {
                dump.write(&job.file, || &image.bytes);
                code.images.push(image);
            }
            Err(error) => code.failures.push(format!("not for {}: {error}", job.target)),
        }
    }
    if code.images.is_empty() { Err(Cause::Unsupported.because(code.failures.join("; "))) } else { Ok(code) }
}
