//! What a run is given, and the state that all its attempts share.

use std::{collections::HashSet, num::NonZeroUsize};

use parking_lot::Mutex;
use serde::Deserialize;

use crate::{
    body::Body,
    call::{Caller, Cancellation},
    event::{Events, Listener},
    host::{Gate, Host},
    support::Support,
};

/// How many tests may run at once.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub struct Workers(Option<NonZeroUsize>);

impl Workers {
    pub fn count(self) -> usize {
        self.0.map_or(1, NonZeroUsize::get)
    }
}

#[derive(Clone, Copy)]
pub struct RunSetup<'a> {
    pub run_id: &'a str,
    pub host: &'a dyn Host,
    pub workers: Workers,
    pub cancellation: &'a Cancellation,
    pub gate: Option<&'a dyn Gate>,
    pub listeners: &'a [&'a dyn Listener],
    /// Hides the host's secrets in text that came from the application.
    pub redact: &'a (dyn Fn(&str) -> String + Sync),
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

pub(crate) struct Run<'r> {
    pub setup: RunSetup<'r>,
    pub body: &'r dyn Body,
    /// Only what the host has a method for.
    pub support: Support,
    pub events: Events<'r>,
    pub seen_contexts: Mutex<HashSet<String>>,
}

impl Run<'_> {
    /// For calls that end when the run is cancelled.
    pub fn caller(&self) -> Caller<'_> {
        self.cleanup_caller().until_cancelled(self.setup.cancellation)
    }

    /// Only its own deadline ends a call made through this.
    pub fn cleanup_caller(&self) -> Caller<'_> {
        Caller::new(self.setup.host, &self.events)
    }
}
