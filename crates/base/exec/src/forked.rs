//! Runs a computation in a copy of this process. No process can recover from an overflow of its own
//! stack, or stop its own thread, so this is for other people's parsers on input of any shape.
#![expect(unsafe_code, reason = "there is no safe way to fork")]

use std::{
    io::{self, PipeWriter, Read, Write},
    panic::{self, AssertUnwindSafe},
    thread,
};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

#[derive(Clone, Copy)]
pub struct Allowance {
    pub stack_bytes: usize,
    /// Beyond what this process has already.
    pub memory_bytes: u64,
    /// From one line that it sends to the next.
    pub silent_seconds: u32,
}

/// The copy's way to us.
pub struct Lines {
    pipe: PipeWriter,
    silent_seconds: u32,
}

impl Lines {
    pub fn send(&mut self, line: &str) {
        self.pipe.write_all(format!("{line}\n").as_bytes()).ok();
        // SAFETY: it takes only a number.
        unsafe { libc::alarm(self.silent_seconds) };
    }
}

/// Gives the last whole line that `work` sent, before it returned or was ended for passing its allowance.
/// It must need no lock that another thread may hold, since the copy has none of our other threads.
pub fn last_line_of_fork(allowance: Allowance, work: impl FnOnce(&mut Lines) + Send) -> io::Result<Option<String>> {
    // The copy gets the stack of the thread that makes it.
    let sent = thread::scope(|scope| {
        let forking = thread::Builder::new().stack_size(allowance.stack_bytes);
        let forking = forking.spawn_scoped(scope, || fork_and_read(allowance, work))?;
        forking.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    })?;
    Ok(sent.rsplit(|&byte| byte == b'\n').nth(1).map(|line| String::from_utf8_lossy(line).into()))
}

fn fork_and_read(allowance: Allowance, work: impl FnOnce(&mut Lines)) -> io::Result<Vec<u8>> {
    let max_memory = own_address_space().map(|bytes| bytes + allowance.memory_bytes);
    let (mut reader, pipe) = io::pipe()?;
    let mut lines = Lines { pipe, silent_seconds: allowance.silent_seconds };
    // SAFETY: the C library keeps its allocator usable across a fork, and the child never returns.
    let child = unsafe { libc::fork() };
    if child < 0 {
        return Err(io::Error::last_os_error());
    }
    if child == 0 {
        drop(reader);
        limit_this_process(max_memory, allowance.silent_seconds);
        panic::catch_unwind(AssertUnwindSafe(|| work(&mut lines))).ok();
        // SAFETY: it ends the copy without running the original's destructors.
        unsafe { libc::_exit(0) }
    }
    drop(lines);
    let mut sent = Vec::new();
    let read = reader.read_to_end(&mut sent);
    // SAFETY: the status may be null.
    unsafe { libc::waitpid(child, std::ptr::null_mut(), 0) };
    read.map(|_| sent)
}

fn own_address_space() -> Option<u64> {
    let id = Pid::from_u32(std::process::id());
    let mut system = System::new();
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
    system.process(id).map(|process| process.virtual_memory())
}

fn limit_this_process(max_memory: Option<u64>, seconds: u32) {
    // SAFETY: these calls take only numbers and local values.
    unsafe {
        if let Some(bytes) = max_memory {
            libc::setrlimit(libc::RLIMIT_AS, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes });
        }
        // A core dump would hold our secrets.
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_DUMPABLE, 0_usize);
        // Node's handlers would act on the original's terminal and event loop.
        for signal in [libc::SIGALRM, libc::SIGSEGV, libc::SIGBUS, libc::SIGINT, libc::SIGTERM] {
            libc::signal(signal, libc::SIG_DFL);
        }
        // The caller says what went wrong, in its own words.
        libc::close(libc::STDERR_FILENO);
        libc::alarm(seconds);
    }
}
