//! The child process that turns kernels into device code, so that its errors cannot end the user's compile.

use std::cell::RefCell;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command};

use gridlift_options::Options;

const INPUT_FILE: &str = "kernels.ll";
const OUTPUT_FILE: &str = "code";

/// Starts the process for the first kernels, and again after a crash. Dropping it ends the process.
#[derive(Default)]
pub struct Backend(RefCell<Option<Process>>);

/// A running `gridlift-backend serve`.
struct Process {
    child: Child,
    requests: PipeWriter,
    /// While this end is open, a request to a process that has died raises no `SIGPIPE` in the compiler.
    _request_reader: PipeReader,
    answers: BufReader<PipeReader>,
    /// What it prints before a crash.
    errors: File,
}

impl Backend {
    /// Compiles the text of a module for a target such as `cuda:sm_70`, through files in `folder`.
    pub(crate) fn compile(
        &self,
        text: &str,
        target: &str,
        options: &Options,
        folder: &Path,
    ) -> io::Result<Vec<u8>> {
        let mut process = self.0.take().map_or_else(|| Process::start(options), Ok)?;
        let input = folder.join(INPUT_FILE);
        let output = folder.join(OUTPUT_FILE);
        fs::write(&input, text)?;
        let mut arguments: Vec<OsString> = vec![input.into(), "--target".into(), target.into()];
        for (flag, path) in [
            ("-o", Some(&output)),
            ("--libdevice", options.libdevice.as_ref()),
            ("--rocm-bitcode", options.rocm_bitcode.as_ref()),
        ] {
            arguments.extend(path.into_iter().flat_map(|path| [flag.into(), path.into()]));
        }
        let refusal = process.ask(&arguments)?;
        self.0.replace(Some(process));
        match refusal {
            Some(message) => Err(io::Error::other(first_line(&message))),
            None => fs::read(output),
        }
    }
}

impl Process {
    fn start(options: &Options) -> io::Result<Self> {
        let program = (options.backend.as_ref())
            .ok_or_else(|| io::Error::other("gridlift-backend is missing"))?;
        let errors = tempfile::tempfile()?;
        let (request_reader, requests) = io::pipe()?;
        let (answers, answer_writer) = io::pipe()?;
        let child = Command::new(program)
            .arg("serve")
            .stdin(request_reader.try_clone()?)
            .stdout(answer_writer)
            .stderr(errors.try_clone()?)
            .spawn()?;
        Ok(Self {
            child,
            requests,
            _request_reader: request_reader,
            answers: BufReader::new(answers),
            errors,
        })
    }

    /// Returns why the compile has failed, if it has. An error means that the process is gone.
    fn ask(&mut self, arguments: &[OsString]) -> io::Result<Option<String>> {
        writeln!(self.requests, "{}", serde_json::to_string(arguments)?)?;
        let mut answer = String::new();
        if self.answers.read_line(&mut answer)? > 0 {
            return Ok(serde_json::from_str(&answer)?);
        }
        let status = self.child.wait()?;
        let mut errors = Vec::new();
        self.errors.rewind()?;
        self.errors.read_to_end(&mut errors)?;
        Err(io::Error::other(if errors.is_empty() {
            status.to_string()
        } else {
            first_line(&String::from_utf8_lossy(&errors))
        }))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn first_line(message: &str) -> String {
    message.lines().next().unwrap_or_default().to_owned()
}
