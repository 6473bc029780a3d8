//! The system calls that a child may make. It can open no socket, start no process and signal no other.

use std::collections::BTreeMap;

use libc::*;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

#[rustfmt::skip]
const ALLOWED: &[c_long] = &[
    // Open files, and the socket to the server.
    SYS_read, SYS_readv, SYS_pread64, SYS_write, SYS_writev, SYS_pwrite64, SYS_lseek, SYS_close, SYS_dup, SYS_dup3,
    SYS_flock, SYS_fstat, SYS_fstatfs, SYS_ftruncate, SYS_getdents64,
    SYS_copy_file_range, SYS_recvfrom, SYS_sendto, SYS_pipe2, SYS_eventfd2, SYS_ppoll, SYS_pselect6,
    // Paths. Landlock judges those that change anything.
    SYS_newfstatat, SYS_statx, SYS_statfs, SYS_faccessat, SYS_faccessat2, SYS_readlinkat, SYS_getcwd, SYS_chdir,
    SYS_mkdirat, SYS_unlinkat, SYS_renameat2, SYS_linkat, SYS_umask,
    // Memory.
    SYS_brk, SYS_mmap, SYS_mremap, SYS_munmap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_membarrier,
    // Threads and their signals.
    SYS_futex, SYS_set_robust_list, SYS_rseq, SYS_sched_yield, SYS_sched_getaffinity, SYS_sched_getparam,
    SYS_sched_getscheduler, SYS_sched_get_priority_min, SYS_sched_get_priority_max, SYS_rt_sigaction,
    SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack, SYS_restart_syscall, SYS_exit, SYS_exit_group,
    // Time, and facts about itself.
    SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep, SYS_nanosleep, SYS_gettimeofday, SYS_times,
    SYS_getrandom, SYS_getrusage, SYS_getcpu, SYS_sysinfo, SYS_uname, SYS_getpid, SYS_getppid, SYS_gettid,
    SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getresuid, SYS_getresgid,
];

/// Older forms of the same calls.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER: &[c_long] = &[
    SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename, SYS_renameat,
    SYS_link, SYS_dup2, SYS_pipe, SYS_poll, SYS_select, SYS_time,
];
/// `renameat`, which the libc crate does not name here.
#[cfg(target_arch = "aarch64")]
const OLDER: &[c_long] = &[38];
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const OLDER: &[c_long] = &[];

/// These succeed, and do nothing.
const FEIGNED: &[c_long] = &[
    // LibreOffice syncs what it writes, but nothing in a child's folder outlasts a restart.
    SYS_fsync,
    SYS_fdatasync,
    // Landlock does not guard a file's mode, and decryption will not start unless it can set one.
    SYS_fchmod,
    SYS_fchmodat,
    #[cfg(target_arch = "x86_64")]
    SYS_chmod,
];

/// The commands of `fcntl` for descriptors, their flags and locks. Others, such as `F_SETOWN`, would let a child have the
/// kernel signal any process of its user.
const FILE_CONTROLS: [c_int; 9] =
    [F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_SETLK, F_SETLKW];

pub fn restrict() -> Result<(), seccompiler::Error> {
    let when =
        |argument, length, test, value| SeccompRule::new(vec![SeccompCondition::new(argument, length, test, value)?]);
    let masked = |argument, mask: c_int, value: c_int| {
        when(argument, SeccompCmpArgLen::Dword, SeccompCmpOp::MaskedEq(mask as u64), value as u64)
    };
    let itself = || when(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, std::process::id().into());

    let always = |call: &c_long| (*call, Vec::new());
    apply(FEIGNED.iter().map(always).collect(), SeccompAction::Allow, SeccompAction::Errno(0))?;

    let mut rules: Rules = ALLOWED.iter().chain(OLDER).chain(FEIGNED).map(always).collect();
    rules.extend([
        (SYS_clone, vec![masked(0, CLONE_THREAD, CLONE_THREAD)?]),
        (
            SYS_fcntl,
            FILE_CONTROLS
                .iter()
                .map(|command| when(1, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, *command as u64))
                .collect::<Result<_, _>>()?,
        ),
        (SYS_kill, vec![itself()?]),
        (SYS_tgkill, vec![itself()?]),
        // To read a limit, not to set one.
        (SYS_prlimit64, vec![when(2, SeccompCmpArgLen::Qword, SeccompCmpOp::Eq, 0)?]),
        // Before Linux 6.2, Landlock lets a file be emptied by one who may only read it.
        (SYS_openat, vec![masked(2, O_TRUNC, 0)?, masked(2, O_ACCMODE, O_WRONLY)?, masked(2, O_ACCMODE, O_RDWR)?]),
    ]);
    // Told that a call does not exist, libraries fall back on an older one, as from `clone3` to `clone`.
    apply(rules, SeccompAction::Errno(ENOSYS as u32), SeccompAction::Allow)
}

type Rules = BTreeMap<c_long, Vec<SeccompRule>>;

fn apply(rules: Rules, others: SeccompAction, matched: SeccompAction) -> Result<(), seccompiler::Error> {
    let filter = SeccompFilter::new(rules, others, matched, std::env::consts::ARCH.try_into()?)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}

#[test]
fn only_the_listed_file_controls_are_allowed() {
    let file = tempfile::tempfile().unwrap();
    // A filter holds for the thread that applies it.
    let confined = std::thread::spawn(move || {
        restrict().unwrap();
        (rustix::fs::fcntl_getfl(&file).is_ok(), rustix::fs::fcntl_get_seals(&file).err())
    });
    assert_eq!(confined.join().unwrap(), (true, Some(rustix::io::Errno::NOSYS)));
}
