//! One watch over all of an attempt's contexts, so that a fault in any role's blocks the attempt.

use std::sync::Arc;

use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use parking_lot::Mutex;
use readyproof_runner::{ContextFault, ContextWatch};
use tokio::sync::Notify;

#[derive(Default)]
pub struct Watches {
    all: Mutex<Vec<Arc<dyn ContextWatch>>>,
    added: Notify,
}

impl Watches {
    pub fn add(&self, watch: Option<Arc<dyn ContextWatch>>) {
        self.all.lock().extend(watch);
        self.added.notify_waiters();
    }
}

impl ContextWatch for Watches {
    fn faulted(&self) -> BoxFuture<'_, ContextFault> {
        async {
            loop {
                let added = self.added.notified();
                let all = self.all.lock().clone();
                let mut faults: FuturesUnordered<_> = all.iter().map(|watch| watch.faulted()).collect();
                tokio::select! {
                    Some(fault) = faults.next() => return fault,
                    () = added => {}
                }
            }
        }
        .boxed()
    }

    fn fault(&self) -> Option<ContextFault> {
        self.all.lock().iter().find_map(|watch| watch.fault())
    }

    fn refused_origins(&self) -> Vec<String> {
        let mut origins = Vec::new();
        for origin in self.all.lock().iter().flat_map(|watch| watch.refused_origins()) {
            if !origins.contains(&origin) {
                origins.push(origin);
            }
        }
        origins
    }
}
