/// Cargo cannot name a program `gridlift-c++`, so all of these are links to one executable.
const ALIASES: [&str; 6] =
    ["gridlift-cc", "gridlift-c++", "gridlift-fc", "gridlift-rustc", "gridlift-ld", "cargo-gridlift"];

/// Creates the links that are missing beside the executable.
fn link_aliases(folder: &Path) -> Result<()> {
    for alias in ALIASES {
        match std::os::unix::fs::symlink("gridlift", folder.join(alias)) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {}
            result => result.with_context(|| format!("cannot create {alias} in {}", folder.display()))?,
        }
    }
    Ok(())
}
