//! Waits for a lock that another process holds. A long wait is announced, has a limit, and can be interrupted.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    pin::pin,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::{Mutex, MutexGuard};
use tokio::{task::block_in_place, time::timeout};

use crate::error::{Error, ErrorCode, Result};

/// Other commands hold a lock for less than this all the time. Such a wait is never announced or cut short.
const ORDINARY_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Even a caller that cannot wait for a lock must allow for a distant server.
const SHORTEST_SERVER_LIMIT: Duration = Duration::from_secs(10);
const LONGEST_PAUSE_MS: u64 = 20;

/// How a caller follows a wait, and ends it.
#[derive(Clone)]
pub struct Waiting {
    limit: Duration,
    announce: Arc<dyn Fn(String) + Send + Sync>,
    is_interrupted: Arc<dyn Fn() -> bool + Send + Sync>,
}

impl Waiting {
    pub fn new(
        announce: impl Fn(String) + Send + Sync + 'static,
        is_interrupted: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Self {
        Self { limit: LONGEST_WAIT, announce: Arc::new(announce), is_interrupted: Arc::new(is_interrupted) }
    }

    /// For a caller that holds Node's thread, and so can wait only an ordinary moment.
    pub fn briefly() -> Self {
        Self { limit: ORDINARY_WAIT, ..Self::new(drop, || false) }
    }

    pub(crate) fn for_file(&self, path: &Path) -> LockWait {
        let now = Instant::now();
        LockWait { waiting: self.clone(), path: path.into(), call_began: now, stall: None }
    }

    /// The lock is held until the returned file is dropped.
    pub(crate) fn lock_file(&self, path: &Path) -> Result<File> {
        let file = readyproof_files::open_private(path)?;
        let mut wait = self.for_file(path);
        for tries in 0.. {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(error)) => return Err(error.into()),
                Err(TryLockError::WouldBlock) if wait.pause(tries) => {}
                Err(TryLockError::WouldBlock) => return Err(self.gave_up_on(path)),
            }
        }
        Ok(file)
    }

    /// Waits for a database server's answer, which may itself be waiting for a lock.
    pub(crate) async fn for_server<T>(
        &self,
        address: &str,
        limit: Option<Duration>,
        answer: impl Future<Output = T>,
    ) -> Result<T> {
        let limit = limit.unwrap_or(self.limit.max(SHORTEST_SERVER_LIMIT));
        let (began, mut answer) = (Instant::now(), pin!(answer));
        let mut is_announced = false;
        loop {
            if let Ok(answer) = timeout(ORDINARY_WAIT, &mut answer).await {
                return Ok(answer);
            }
            if (self.is_interrupted)() {
                let problem = format_args!("it was stopped while it waited for the database at {address}");
                return Err(Error::new(ErrorCode::Interrupted, problem));
            }
            if began.elapsed() >= limit {
                let seconds = limit.as_secs();
                return Err(Error::unavailable(format_args!(
                    "the database at {address} gave no answer in {seconds} s"
                )));
            }
            if !is_announced {
                is_announced = true;
                (self.announce)(format!("Waiting: the database at {address} has not answered"));
            }
        }
    }

    /// Pauses between tries at a server that is down. Gives false if the wait has been interrupted.
    pub(crate) fn pause(&self, duration: Duration) -> bool {
        block_in_place(|| thread::sleep(duration));
        !(self.is_interrupted)()
    }

    /// SQLite's own error for a lock does not say which file it is.
    pub(crate) fn name_locked_file(&self, path: &Path, error: Error) -> Error {
        if error.is_lock_timeout { self.gave_up_on(path) } else { error }
    }

    fn gave_up_on(&self, path: &Path) -> Error {
        let path = path.display();
        if (self.is_interrupted)() {
            return Error::new(ErrorCode::Interrupted, format_args!("it was stopped while it waited for {path}"));
        }
        Error::unavailable(format_args!("another process keeps {path} locked; end it, or try again later"))
    }
}

/// The waiting for one file.
pub(crate) struct LockWait {
    waiting: Waiting,
    path: PathBuf,
    call_began: Instant,
    stall: Option<Stall>,
}

/// A time in which the file was found locked again and again. Calls that queue behind each other
/// share it, so they do not each wait the whole limit.
struct Stall {
    began: Instant,
    last_seen: Instant,
    is_announced: bool,
}

impl LockWait {
    /// Pauses before another try, or returns false to give up. `tries` counts this call's pauses so far.
    pub fn pause(&mut self, tries: i32) -> bool {
        let now = Instant::now();
        if tries == 0 {
            self.call_began = now;
            // A stall that nobody has met for a while is over.
            self.stall.take_if(|stall| now - stall.last_seen > ORDINARY_WAIT);
        }
        let stall = self.stall.get_or_insert(Stall { began: now, last_seen: now, is_announced: false });
        stall.last_seen = now;
        if now - self.call_began > ORDINARY_WAIT {
            if now - stall.began > self.waiting.limit || (self.waiting.is_interrupted)() {
                return false;
            }
            if !stall.is_announced {
                stall.is_announced = true;
                (self.waiting.announce)(format!("Waiting: another process has locked {}", self.path.display()));
            }
        }
        let pause = Duration::from_millis(LONGEST_PAUSE_MS.min(tries as u64 + 1));
        // The runtime has only a thread for each core, and the browser and servers need those.
        block_in_place(|| thread::sleep(pause));
        true
    }
}

/// Locks a mutex whose holder may be waiting for a file, without holding up the runtime meanwhile.
pub(crate) fn lock_patiently<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.try_lock().unwrap_or_else(|| block_in_place(|| mutex.lock()))
}
