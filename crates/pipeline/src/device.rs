//! The images that a region needs for each target.

use std::rc::Rc;

use gridlift_abi::{ImageKind, Region};
use gridlift_emit::Image;
use gridlift_ir::{Cause, Decline};
use gridlift_map::{Mapping, expand_matrix_tiles};
use gridlift_options::Target;

use crate::Request;

/// The driver compiles PTX for this chip for any later one.
const OLDEST_NVIDIA_CHIP: &str = "sm_70";

/// The first chips whose matrix instructions take 8 and 16 rows.
const TENSOR_CHIPS: [(&str, usize); 2] = [("sm_80", 8), ("sm_90", 16)];

#[derive(Default)]
pub struct Code {
    pub images: Vec<Image>,
    /// For the user, such as why some target has no image.
    pub notes: Vec<String>,
}

struct Job {
    kind: ImageKind,
    chip: String,
    target: String,
    file: String,
    /// The module to compile.
    text: Rc<str>,
}

impl Job {
    /// `neutral` is the module of the kernels that any device runs.
    fn all(target: &Target, mapping: &Mapping, neutral: &Rc<str>) -> Vec<Self> {
        let job = |kind, chip: &str, text: Rc<str>| {
            let (target, file) = match kind {
                ImageKind::Ptx | ImageKind::PtxWithMatrixTiles => {
                    (format!("cuda:{chip}"), format!("{chip}.ptx"))
                }
                ImageKind::Spirv => ("opencl".into(), "opencl.spv".into()),
                ImageKind::Hsaco => (format!("hip:{chip}"), format!("{chip}.hsaco")),
            };
            Self {
                kind,
                chip: chip.into(),
                target,
                file,
                text,
            }
        };
        match (target, &mapping.with_matrix_tiles) {
            (Target::Cpu, _) => Vec::new(),
            (Target::Cuda, tiled) => {
                // Asynchronous copies alone gain on every chip that has them, and need no probe.
                let (kind, chips) = match mapping.flags & Region::HAS_PROBE {
                    0 => (ImageKind::Ptx, &TENSOR_CHIPS[..1]),
                    _ => (ImageKind::PtxWithMatrixTiles, &TENSOR_CHIPS[..]),
                };
                let for_chips = |kernels| {
                    chips.iter().map(move |&(chip, rows)| {
                        job(kind, chip, gridlift_emit::device(kernels, rows).into())
                    })
                };
                [job(
                    ImageKind::Ptx,
                    OLDEST_NVIDIA_CHIP,
                    gridlift_emit::device(&mapping.with_shuffles, 8).into(),
                )]
                .into_iter()
                .chain(tiled.iter().flat_map(for_chips))
                .collect()
            }
            (Target::OpenClWithMatrixTiles, Some(kernels)) => {
                vec![job(
                    ImageKind::Spirv,
                    "",
                    gridlift_emit::device(&expand_matrix_tiles(kernels), 8).into(),
                )]
            }
            (Target::OpenCl | Target::OpenClWithMatrixTiles, _) => {
                vec![job(ImageKind::Spirv, "", neutral.clone())]
            }
            (Target::Hip(chip), _) => vec![job(ImageKind::Hsaco, chip, neutral.clone())],
        }
    }
}

/// Fails only if no target has an image.
pub fn compile(mapping: &Mapping, request: Request) -> Result<Code, Decline> {
    let Request {
        options,
        backend,
        dump,
        ..
    } = request;
    let neutral: Rc<str> = gridlift_emit::device(&mapping.device, 8).into();
    dump.write("device.ll", || neutral.as_bytes());
    let folder = tempfile::tempdir().map_err(|error| {
        Cause::Internal.because(format!("cannot make a temporary folder: {error}"))
    })?;
    let jobs = options
        .targets
        .iter()
        .flat_map(|target| Job::all(target, mapping, &neutral));
    let mut code = Code::default();
    for job in jobs {
        match backend.compile(&job.text, &job.target, options, folder.path()) {
            Ok(bytes) => {
                dump.write(&job.file, || &bytes);
                code.images.push(Image {
                    kind: job.kind,
                    chip: job.chip,
                    bytes,
                });
            }
            Err(error) => code.notes.push(format!("not for {}: {error}", job.target)),
        }
    }
    if code.images.is_empty() {
        Err(Cause::Unsupported.because(code.notes.join("; ")))
    } else {
        Ok(code)
    }
}
