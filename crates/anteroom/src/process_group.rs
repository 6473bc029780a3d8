//! Running a user's program so that all of it can be stopped.

use std::{
    ffi::OsStr,
    io,
    ops::{Deref, DerefMut},
    path::PathBuf,
};

use anyhow::Result;
use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessGroup};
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
pub struct Group(Box<dyn ChildWrapper>);

impl Group {
    pub fn spawn(leader: Command) -> io::Result<Self> {
        CommandWrap::from(leader).wrap(ProcessGroup::leader()).spawn().map(Self)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // This fails when all of them have exited.
        let _ = self.0.start_kill();
    }
}

impl Deref for Group {
    type Target = dyn ChildWrapper;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl DerefMut for Group {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut *self.0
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
