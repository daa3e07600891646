//! Moves the command into a new process namespace, where it sees no other program and leaves none behind.
//!
//! Only the children of the process that made such a namespace are in it. That process therefore starts
//! two: the namespace's first process, whose end kills all the others, and the command. It then waits,
//! and ends as the command did.

use std::{io, mem, ptr};

use libc::pid_t;
use rustix::process::{DumpableBehavior, Signal, set_dumpable_behavior, set_parent_process_death_signal};

use super::checked;

/// Returns only in the process that is to become the command.
pub fn continue_inside() -> io::Result<()> {
    // The two that stay are copies of us, with our keys in their memory.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let first = fork()?;
    if first == 0 {
        collect_orphans();
    }
    match fork()? {
        0 => Ok(()),
        command => end_like(command, first),
    }
}

/// The C library's `fork` would run the handlers that other libraries have registered.
fn fork() -> io::Result<pid_t> {
    // SAFETY: with no new stack, the child goes on from here with a copy of our memory.
    let id = unsafe { libc::syscall(libc::SYS_clone, libc::SIGCHLD as usize, 0_usize, 0_usize, 0_usize, 0_usize) };
    Ok(checked(id)? as pid_t)
}

fn collect_orphans() -> ! {
    set_parent_process_death_signal(Some(Signal::KILL)).ok();
    let_go();
    // SAFETY: these calls take only numbers.
    unsafe {
        // The kernel then collects children as they end.
        libc::signal(libc::SIGCHLD, libc::SIG_IGN);
        loop {
            libc::pause();
        }
    }
}

fn end_like(command: pid_t, first: pid_t) -> ! {
    let_go();
    let mut status = 0;
    // SAFETY: the pointers are to local values, for which zeros are valid.
    unsafe {
        let has_status = libc::waitpid(command, &mut status, 0) == command;
        libc::kill(first, libc::SIGKILL);
        // This returns once the namespace is empty.
        libc::waitpid(first, ptr::null_mut(), 0);
        if has_status && libc::WIFEXITED(status) {
            libc::_exit(libc::WEXITSTATUS(status));
        }
        let signal = libc::WTERMSIG(status);
        let mut only_that = mem::zeroed();
        libc::sigaddset(&mut only_that, signal);
        libc::signal(signal, libc::SIG_DFL);
        libc::sigprocmask(libc::SIG_UNBLOCK, &only_that, ptr::null_mut());
        libc::kill(libc::getpid(), signal);
        libc::_exit(128 + signal)
    }
}

/// Does what exec would have done: none of our signal handlers runs, and none of our files stays open.
fn let_go() {
    // SAFETY: the set is a local value, and the callers never use a file again.
    unsafe {
        let mut all = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, ptr::null_mut());
        // Whoever spawned us waits for one of these files to close.
        if libc::syscall(libc::SYS_close_range, 0, u32::MAX, 0) != 0 {
            libc::_exit(1);
        }
    }
}
