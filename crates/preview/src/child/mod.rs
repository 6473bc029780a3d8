//! The child process: it confines itself, and then does what the server orders.

mod convert;
mod crop;
mod draw;
mod format;
mod office;
mod pdf;
mod picture;
mod read;
mod table;
mod text;

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    net::UdpSocket,
    os::{fd::AsFd, unix::net::UnixStream},
    path::{Path, PathBuf},
    process::{Command, ExitCode},
    sync::mpsc,
};

use rustix::process::{Resource, Rlimit, Signal, getpid, getppid, kill_process, setrlimit, test_kill_process};

use crate::{
    Error, ErrorKind, Reach, sandbox,
    wire::{Order, Report, Role, Setup},
};

/// The largest file that a child may write, unless its memory cap is larger.
const LARGEST_FILE: u64 = 4 << 30;

/// The whole life of a child. Call it before any thread is started, or that thread would escape the sandbox.
pub fn run_child() -> ExitCode {
    match live() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: this command is for the server's own use: {error}");
            ExitCode::FAILURE
        }
    }
}

/// The child's end of the conversation.
struct Link {
    socket: UnixStream,
    orders: mpsc::Receiver<Order>,
    folder: PathBuf,
}

impl Link {
    fn report(&self, report: &Report) {
        let line = serde_json::to_string(report).expect("reports are plain data") + "\n";
        // If the server is gone, the listening thread ends the process.
        let _ = (&self.socket).write_all(line.as_bytes());
    }

    fn fail(&self, error: Error, spoiled: bool) {
        self.report(&Report::Failed { error, spoiled });
    }
}

fn live() -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // Refuses a terminal or a pipe, since the working folder is emptied at the end.
    socket.local_addr()?;
    let mut lines = BufReader::new(socket.try_clone()?).lines();
    let setup: Setup = serde_json::from_str(&lines.next().ok_or(io::ErrorKind::UnexpectedEof)??)?;
    let (sender, orders) = mpsc::channel();
    let link = Link { socket, orders, folder: std::env::current_dir()? };

    step_back(&setup);
    if setup.sandbox
        && let Err(why) = sandbox::enter(&link.folder, setup.office.as_deref())
    {
        link.fail(ErrorKind::NoConverter.because(why), true);
        return Ok(());
    }

    // Listens even while a conversion hangs, so that nothing outlives a server that was killed.
    let folder = link.folder.clone();
    std::thread::spawn(move || {
        for order in lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
            let _ = sender.send(order);
        }
        // Again, in case the other threads were still writing. The sandbox lets the empty folder itself stay.
        for _ in 0..3 {
            let _ = fs::remove_dir_all(&folder);
        }
        // LibreOffice's exit handlers may hang.
        let _ = kill_process(getpid(), Signal::KILL);
    });
    match setup.role {
        Role::Convert => convert::serve(&link, &setup),
        Role::Read => read::serve(&link),
    }
    Ok(())
}

/// Lets the server go first when processors or memory run short. A child that cannot is still of use.
fn step_back(setup: &Setup) {
    // Somebody is looking at the screen while a page is drawn.
    let _ = rustix::process::nice(if setup.role == Role::Read { 2 } else { 5 });
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
    let _ = fs::write("/proc/self/comm", format!("anteroom-{}", setup.role.name()));
    // A core dump would hold somebody's document.
    for (resource, limit) in [(Resource::Core, 0), (Resource::Fsize, LARGEST_FILE.max(setup.memory))] {
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
}

fn probe(file: &Path) -> Reach {
    Reach {
        reads_file: File::open(file).is_ok(),
        writes_file: File::options().append(true).open(file).is_ok(),
        opens_socket: UdpSocket::bind("127.0.0.1:0").is_ok(),
        signals_server: getppid().is_some_and(|server| test_kill_process(server).is_ok()),
        starts_program: Command::new("/bin/sh").args(["-c", ":"]).status().is_ok(),
    }
}
