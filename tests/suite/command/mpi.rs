//! Fortran programs on Debian's Open MPI, whose modules and libraries gfortran has made.

use anyhow::Result;
use gridlift_harness::{Job, Sandbox};

/// Shared memory alone, so that the test opens no network interface.
pub const LAUNCH: &str =
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader -n 2";

fn in_own_cache(sandbox: &Sandbox, line: &str) -> Job {
    sandbox
        .job(line)
        .env("XDG_CACHE_HOME", sandbox.path("cache"))
}

/// One test, because the first compile fills the cache.
#[test]
fn the_header_and_both_modules_work_on_two_ranks() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.import("tests/projects/mpi")?;
    sandbox.import("examples/halo.f90")?;
    let build = |line: &str| -> Result<()> {
        let job = in_own_cache(&sandbox, &format!("mpifort {line}"));
        assert_eq!(
            job.env("OMPI_FC", "gridlift-fc").succeed()?.stderr,
            "",
            "{line}"
        );
        Ok(())
    };
    let launch = |program: &str| sandbox.job(LAUNCH).arg(sandbox.path(program));

    build("header.f -o header")?;
    assert_eq!(launch("header").succeed()?.stdout, "41 8\n41 8\n");
    build("modern.f90 -o modern")?;
    assert_eq!(
        launch("modern").succeed()?.stdout,
        "all passed\nall passed\n"
    );

    build("-O2 -ffp-contract=off -MMD -c halo.f90")?;
    build("halo.o -o halo")?;
    assert_eq!(sandbox.text("halo.d")?, "halo.o: halo.f90\n");
    let original = launch("halo").env("GRIDLIFT_DEVICE", "off").succeed()?;
    let lifted = launch("halo")
        .env("GRIDLIFT_DEVICE", "cpu")
        .env("GRIDLIFT_LOG", "log")
        .succeed()?;
    assert!(
        original.stdout.starts_with("moment of heat") && lifted.stdout == original.stdout,
        "{lifted:?}"
    );
    let mut ranks = std::collections::BTreeSet::new();
    for record in sandbox.text("log")?.lines() {
        let record: serde_json::Value = serde_json::from_str(record)?;
        if record["device"] == "cpu" && record["function"].to_string().contains("advance") {
            ranks.insert(record["pid"].to_string());
        }
    }
    assert_eq!(ranks.len(), 2, "{}", sandbox.text("log")?);
    Ok(())
}

#[test]
fn a_module_that_cannot_be_translated_only_stops_the_files_that_use_it() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.import("examples/halo.f90")?;
    sandbox.write("serial.f90", "end")?;
    sandbox.write("mpi/mpif.h", "")?;
    sandbox.write("mpi/mpif-sizeof.h", "")?;
    sandbox.write("mpi/mpi.mod.text", "GFORTRAN module version '99'\n()")?;
    sandbox
        .job("sh -c")
        .arg("gzip < mpi/mpi.mod.text > mpi/mpi.mod")
        .succeed()?;
    let warning = in_own_cache(&sandbox, "gridlift fc -Impi -c serial.f90")
        .succeed()?
        .stderr;
    assert!(
        warning.contains("cannot translate mpi/mpi.mod: its format is unknown"),
        "{warning}"
    );
    crate::assert_refuses(
        in_own_cache(&sandbox, "gridlift fc -Impi -c halo.f90"),
        "mpi/mpi.mod was made by gfortran",
    )
}
