//! Ends this process from another thread, when code that never returns holds the main one.

use std::{
    io::{self, Write},
    sync::mpsc::{self, RecvTimeoutError, Sender},
    thread,
    time::Duration,
};

pub struct LastWords {
    pub stdout: String,
    pub stderr: String,
    pub exit_code: i32,
}

/// Dropping it calls it off.
pub struct Watchdog {
    _armed: Sender<()>,
}

impl Watchdog {
    pub fn start(after: Duration, last_words: LastWords) -> Self {
        let (armed, called_off) = mpsc::channel();
        thread::spawn(move || {
            if called_off.recv_timeout(after) == Err(RecvTimeoutError::Timeout) {
                io::stderr().write_all(last_words.stderr.as_bytes()).ok();
                io::stdout().write_all(last_words.stdout.as_bytes()).and_then(|()| io::stdout().flush()).ok();
                // An ordinary exit would run Node's destructors under the thread that still uses it.
                signal_hook::low_level::exit(last_words.exit_code);
            }
        });
        Self { _armed: armed }
    }
}
