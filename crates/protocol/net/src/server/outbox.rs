//! The frames that are due on standard output. While too many wait, no more input is read.

use std::{collections::VecDeque, sync::Arc};

use parking_lot::{Condvar, Mutex};
use tokio::sync::Notify;

const MAX_FRAMES: usize = 10_000;

#[derive(Default)]
pub struct Outbox {
    frames: Mutex<VecDeque<Arc<str>>>,
    added: Notify,
    taken: Condvar,
}

impl Outbox {
    /// It never waits, since it is called under the receiver's lock.
    pub fn add(&self, frame: Arc<str>) {
        self.frames.lock().push_back(frame);
        self.added.notify_one();
    }

    pub async fn next(&self) -> Arc<str> {
        loop {
            let frame = self.frames.lock().pop_front();
            if let Some(frame) = frame {
                self.taken.notify_one();
                return frame;
            }
            self.added.notified().await;
        }
    }

    /// Blocks the thread.
    pub fn wait_for_room(&self) {
        self.taken.wait_while(&mut self.frames.lock(), |frames| frames.len() >= MAX_FRAMES);
    }
}
