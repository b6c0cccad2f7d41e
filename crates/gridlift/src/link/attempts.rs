//! What Gridlift adds to a link may cost the program its speed, but never the link.

use std::io::{self, Write};
use std::process::{Command, ExitCode};

use anyhow::Result;

use crate::process;
use crate::relift::Relifted;

/// A link with something of Gridlift's in it.
pub struct Attempt<'a> {
    /// The whole link.
    pub command: Command,
    /// What the user is told if it fails and a later one does not.
    pub loss: &'static str,
    /// The objects that it takes in place of the build's own.
    pub relifted: Option<&'a Relifted>,
}

/// Makes the attempts in turn, and at last the plain link. If that fails too, only its messages are shown.
pub fn first_that_links(attempts: Vec<Attempt>, plain: &mut Command) -> Result<ExitCode> {
    let mut warnings = String::new();
    for Attempt {
        mut command,
        loss,
        relifted,
    } in attempts
    {
        let output = process::capture(&mut command)?;
        if output.status.success() {
            io::stdout().write_all(&output.stdout)?;
            io::stderr().write_all(&output.stderr)?;
            eprint!("{warnings}");
            relifted.into_iter().for_each(Relifted::announce);
            return Ok(ExitCode::SUCCESS);
        }
        warnings += &format!(
            "gridlift: warning: {loss}: {}\n",
            process::complaint(&output)
        );
    }
    let status = process::wait_for(plain)?;
    if status == ExitCode::SUCCESS {
        eprint!("{warnings}");
    }
    Ok(status)
}
