//! What a child may touch: Landlock limits its files, and seccomp its system calls.

mod calls;

use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetError, RulesetStatus, path_beneath_rules,
};

/// The newest rights over files that matter here. An older kernel enforces those that it knows.
const RIGHTS: ABI = ABI::V5;

/// Libraries, fonts and LibreOffice's settings. All of `/usr` or `/etc` would take in applications and their secrets.
const READABLE: &[&str] = &[
    "/dev/urandom",
    "/etc/fonts",
    "/etc/ld.so.cache",
    "/etc/libreoffice",
    "/etc/localtime",
    "/lib",
    "/lib64",
    "/sys/devices/system/cpu",
    "/usr/lib",
    "/usr/lib64",
    "/usr/local/share/fonts",
    "/usr/share",
    "/var/cache/fontconfig",
    "/var/lib/libreoffice",
    "/var/spool/libreoffice",
];

/// Tells whether children can be confined, and kept out of `private`, without confining the caller.
pub fn check(private: &Path, office: Option<&Path>) -> Result<(), String> {
    ruleset().map_err(|_| {
        unavailable("it needs Linux 5.13 or later with Landlock enabled, and a container must allow Landlock's calls")
    })?;
    match readable(office).find(|folder| private.starts_with(folder)) {
        Some(folder) => Err(format!(
            "{} is inside {}, which converters can read. Move the data, for example to /var/lib/anteroom.",
            private.display(),
            folder.display()
        )),
        None => Ok(()),
    }
}

/// Confines this process for good. It must have no other thread yet.
pub fn enter(folder: &Path, office: Option<&Path>) -> Result<(), String> {
    let files = AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate;
    let own = files
        | AccessFs::ReadDir
        | AccessFs::MakeReg
        | AccessFs::MakeDir
        | AccessFs::RemoveFile
        | AccessFs::RemoveDir
        | AccessFs::Refer;
    let restrict = || {
        ruleset()?
            .add_rules(path_beneath_rules(readable(office), AccessFs::ReadFile | AccessFs::ReadDir))?
            .add_rules(path_beneath_rules(["/dev/null"], files))?
            .add_rules(path_beneath_rules([folder], own))?
            .restrict_self()
    };
    if restrict().map_err(unavailable)?.ruleset == RulesetStatus::NotEnforced {
        return Err(unavailable("the kernel does not enforce Landlock"));
    }
    calls::restrict().map_err(unavailable)
}

fn ruleset() -> Result<RulesetCreated, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V1))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(RIGHTS))?
        .create()
}

fn readable(office: Option<&Path>) -> impl Iterator<Item = PathBuf> {
    READABLE.iter().map(Path::new).chain(office.and_then(Path::parent)).filter_map(|path| path.canonicalize().ok())
}

fn unavailable(why: impl Display) -> String {
    format!("Converters have no sandbox here: {why}. If you trust every file, start the server with --no-sandbox.")
}

#[test]
fn a_data_folder_that_converters_could_read_is_refused() {
    assert!(check(Path::new("/usr/share/anteroom/scratch"), None).is_err());
}
