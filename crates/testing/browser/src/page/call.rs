//! One call on a page: its deadline, its tab, and how it tries again until it can succeed.
//! The files beside this one add what a call can do.

use std::time::Duration;

use parking_lot::Mutex;
use readyproof_runner::ContextFault;
use tokio::time;

use super::{
    address::{PageAddress, TabChoice},
    status::StatusWatch,
};
use crate::{
    connection::CallError,
    context::Context,
    error::{Error, ErrorCode, Result},
};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub(super) struct Call<'p> {
    pub context: &'p Context,
    pub address: &'p PageAddress,
    /// What the call is waiting for, which its error names if the deadline passes.
    waiting_for: Mutex<String>,
    pub status_watch: Mutex<StatusWatch>,
}

pub(super) struct Tab {
    pub id: String,
    pub session: String,
}

/// The result of one try.
pub(super) type Try<T> = std::result::Result<T, TryError>;

pub(super) enum TryError {
    /// Try again: the page has yet to do this, such as "`#name` to appear".
    WaitingFor(String),
    /// Try again: the document changed under this try.
    Interrupted,
    Failed(Error),
}

impl TryError {
    pub fn waiting_for(what: impl Into<String>) -> Self {
        Self::WaitingFor(what.into())
    }
}

impl From<Error> for TryError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<CallError> for TryError {
    fn from(error: CallError) -> Self {
        match error {
            CallError::BrowserLost => Self::Failed(error.into()),
            // These come from a document that is being replaced, and the next try gets the new one.
            CallError::SessionEnded | CallError::Refused { .. } | CallError::UnreadableReply { .. } => {
                Self::Interrupted
            }
        }
    }
}

impl<'p> Call<'p> {
    pub fn new(context: &'p Context, address: &'p PageAddress) -> Self {
        Self { context, address, waiting_for: Mutex::new("the page to answer".into()), status_watch: Mutex::default() }
    }

    pub async fn within_deadline<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.within(self.timeout(), work).await
    }

    pub fn timeout(&self) -> Duration {
        self.address.timeout.unwrap_or(self.context.settings.page_timeout)
    }

    /// Ends `work` after `timeout`, or when the context or the browser goes.
    pub async fn within<T>(&self, timeout: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            _ = self.context.closed.wait() => Err(Error::context_closed()),
            output = work => output,
            () = self.context.connection.lost() => Err(ContextFault::BrowserLost.into()),
            () = time::sleep(timeout) => Err(self.timed_out(timeout)),
        }
    }

    /// Repeats `try_once` until it succeeds or fails. The call's deadline ends the loop.
    pub async fn retry<T, F: Future<Output = Try<T>>>(&self, try_once: impl Fn() -> F) -> Result<T> {
        loop {
            let changed = self.context.changed.notified();
            match try_once().await {
                Ok(value) => return Ok(value),
                Err(TryError::Failed(error)) => return Err(error),
                Err(TryError::WaitingFor(what)) => self.set_waiting_for(what),
                Err(TryError::Interrupted) => {}
            }
            self.status_watch.lock().forget();
            time::timeout(POLL_INTERVAL, changed).await.ok();
        }
    }

    pub fn set_waiting_for(&self, what: impl Into<String>) {
        *self.waiting_for.lock() = what.into();
    }

    pub async fn tab(&self) -> Result<Tab> {
        match &self.address.tab {
            TabChoice::Main => self.main_tab().await,
            TabChoice::Front => match self.context.front_tab().await {
                Some(id) => self.find_tab(&id),
                None => self.main_tab().await,
            },
            TabChoice::Id(id) => self.find_tab(id),
        }
    }

    pub async fn main_tab(&self) -> Result<Tab> {
        self.find_tab(self.context.main_tab.get_or_try_init(|| self.context.open_tab()).await?)
    }

    pub fn find_tab(&self, id: &str) -> Result<Tab> {
        self.context.read_tabs(|tabs| {
            if tabs.has_crashed {
                return Err(ContextFault::PageCrashed.into());
            }
            match tabs.session_of(id) {
                Some(session) => Ok(Tab { id: id.into(), session }),
                None => Err(Error::new(ErrorCode::PageClosed, "this page has closed")),
            }
        })
    }

    /// How many navigations the frame has completed.
    pub fn arrivals_of(&self, frame_id: &str) -> u64 {
        self.context.read_tabs(|tabs| tabs.frame(frame_id).map_or(0, |frame| frame.arrivals))
    }

    fn timed_out(&self, timeout: Duration) -> Error {
        let mut message = format!("waited {} ms for {}", timeout.as_millis(), self.waiting_for.lock());
        let refused = self.context.refused.list();
        if !refused.is_empty() {
            message += &format!("; requests to {} were refused by `origins`", refused.join(", "));
        }
        Error::new(ErrorCode::PageTimeout, message)
    }
}
