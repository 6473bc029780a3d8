//! Running a user's program so that all of it can be stopped.

use std::{
    ffi::OsStr,
    io,
    ops::{Deref, DerefMut},
    path::PathBuf,
    process::ExitStatus,
};

use anyhow::Result;
use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessGroup};
use rustix::process::Pid;
use tokio::process::Command;

use crate::exit::Exit;

pub fn find_program(name: &OsStr) -> Result<PathBuf> {
    which::which(name).map_err(|_| {
        Exit::Invalid.because(format!(
            "`{}` is not a program that can be run: check its name and that it is executable. \
             For a shell command, write: -- sh -c '...'",
            name.display()
        ))
    })
}

/// A program and all that it started. Dropping this kills them.
pub struct Group {
    leader: Box<dyn ChildWrapper>,
    pub pid: Pid,
}

impl Group {
    pub fn spawn(leader: Command) -> io::Result<Self> {
        let leader = CommandWrap::from(leader).wrap(ProcessGroup::leader()).spawn()?;
        Ok(Self { pid: leader.id().and_then(|id| Pid::from_raw(id as i32)).expect("it was just started"), leader })
    }

    /// Waits for the program alone. As a container's first process we inherit its orphans, and the group's own wait would
    /// last as long as they do.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.leader.inner_mut().wait().await
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // This fails when all of them have exited.
        let _ = self.leader.start_kill();
    }
}

impl Deref for Group {
    type Target = dyn ChildWrapper;

    fn deref(&self) -> &Self::Target {
        &*self.leader
    }
}

impl DerefMut for Group {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut *self.leader
    }
}

/// Sets variables, and removes those without a value: this process may itself run under another, whose facts must not
/// pass for its own.
pub fn set_facts(command: &mut Command, facts: impl IntoIterator<Item = (&'static str, Option<String>)>) {
    for (name, fact) in facts {
        match fact {
            Some(fact) => command.env(name, fact),
            None => command.env_remove(name),
        };
    }
}
