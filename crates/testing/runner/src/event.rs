//! The one ordered stream in which a run tells what it does.

use futures::future::BoxFuture;
use parking_lot::Mutex;
use readyproof_catalog::{PlannedHook, PlannedTest};

use crate::{
    cause::{Cause, Interruption},
    outcome::{AttemptRecord, EvidenceRecord},
    packet::TaskPacket,
};

/// Every `…Started` is followed by its `…Ended`, and whatever belongs to it comes between the two. The
/// events of attempts that overlap are interleaved. A `cause` of `None` is success.
#[derive(Clone, Copy)]
pub enum Event<'e> {
    RunStarted {
        run_id: &'e str,
    },
    SectionStarted {
        section_id: &'e str,
    },
    /// `packet` is `None` for run and section hooks.
    HookStarted {
        hook: &'e PlannedHook<'e>,
        section_id: Option<&'e str>,
        packet: Option<&'e TaskPacket>,
    },
    HookEnded {
        hook: &'e PlannedHook<'e>,
        section_id: Option<&'e str>,
        packet: Option<&'e TaskPacket>,
        cause: Option<&'e Cause>,
    },
    AttemptStarted {
        packet: &'e TaskPacket,
    },
    /// The attempt's own context has been attested, and nothing has used it yet.
    ContextOpened {
        packet: &'e TaskPacket,
    },
    ProbeStarted {
        packet: &'e TaskPacket,
        binding_id: &'e str,
    },
    ProbeEnded {
        packet: &'e TaskPacket,
        binding_id: &'e str,
        cause: Option<&'e Cause>,
    },
    EvidenceCaptured {
        packet: &'e TaskPacket,
        record: &'e EvidenceRecord,
        bytes: &'e [u8],
    },
    /// An attempt's `afterEach` hooks, and the closing of its context.
    CleanupStarted {
        packet: &'e TaskPacket,
    },
    CleanupEnded {
        packet: &'e TaskPacket,
        failures: &'e [Cause],
    },
    AttemptEnded {
        attempt: &'e AttemptRecord,
    },
    /// The test's last attempt did not pass, and it has a retry left.
    Retrying {
        test: &'e PlannedTest<'e>,
    },
    /// Once for every test of the plan, after its last attempt. `cause` is that attempt's, or why there was none.
    TestEnded {
        test: &'e PlannedTest<'e>,
        cause: Option<&'e Cause>,
    },
    SectionEnded {
        section_id: &'e str,
    },
    /// What the body found when it looked at an attempt again, after the last hook of the run.
    CleanupChecked {
        packet: &'e TaskPacket,
        failures: &'e [Cause],
    },
    RunEnded {
        interruption: Option<Interruption>,
    },
}

/// It is called while the run waits, so it must be quick.
pub trait Listener: Sync {
    fn on_event(&self, event: Event);

    /// Something in the attempt has just failed, and its cleanup waits for a look at what is there. It sets its own deadline.
    fn on_failure<'a>(&'a self, _packet: &'a TaskPacket) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }

    /// The attempt has just captured required evidence, and waits as it does for `on_failure`.
    fn on_evidence<'a>(&'a self, _packet: &'a TaskPacket, _record: &'a EvidenceRecord) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }
}

/// Gives each event to every listener before the next one, so that all see the same order.
pub(crate) struct Events<'l> {
    listeners: Vec<&'l dyn Listener>,
    emitting: Mutex<()>,
}

impl<'l> Events<'l> {
    pub fn new(listeners: Vec<&'l dyn Listener>) -> Self {
        Self { listeners, emitting: Mutex::new(()) }
    }

    /// An interruption is no failure, and whoever asked for it is waiting.
    pub async fn show_failure(&self, packet: &TaskPacket, cause: Option<&Cause>) {
        if matches!(cause, None | Some(Cause::Interrupted(_))) {
            return;
        }
        for listener in &self.listeners {
            listener.on_failure(packet).await;
        }
    }

    pub async fn show_evidence(&self, packet: &TaskPacket, record: &EvidenceRecord) {
        for listener in &self.listeners {
            listener.on_evidence(packet, record).await;
        }
    }

    pub fn emit(&self, event: Event) {
        let _emitting = self.emitting.lock();
        for listener in &self.listeners {
            listener.on_event(event);
        }
    }
}
