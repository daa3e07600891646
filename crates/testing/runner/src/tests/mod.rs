//! The runner against a scripted host, on a paused clock. A test's id says how many seconds its steps take.

mod events;
mod overlap;

use std::{future::ready, time::Duration};

use futures::FutureExt;
use parking_lot::Mutex;
use readyproof_catalog::ValidCatalog;
use serde_json::{Value, json};
use tokio::time::{self, Instant};

use crate::{
    CallFailure, Cancellation, Event, Evidence, HookCall, Host, Interruption, Listener, Method, OpenedContext, Outcome,
    PendingCall, RunReport, RunSetup, Status, Support, TaskPacket, execute, new_id,
};

/// A test as `NAME` and then, in any order: digits for its seconds, `!` to fail, and `^` to cancel the run.
fn test_in(section: Option<&str>, id: &str) -> Value {
    json!({ "id": id, "revision": "1", "section": section, "steps": ["Go."], "expectations": [] })
}

/// Hooks take a second each. One whose id has a `!` throws.
fn hooks(scope: &str, name: &str) -> Value {
    let hook = |sign: &str| json!([{ "id": format!("{sign}{name}"), "function": "hook" }]);
    json!({ format!("before{scope}"): hook("+"), format!("after{scope}"): hook("-") })
}

struct Scripted<'a> {
    cancellation: &'a Cancellation,
}

fn after<T: Send + 'static>(seconds: u64, reply: Result<T, CallFailure>) -> PendingCall<T> {
    PendingCall {
        taken_up: ready(Instant::now().into_std()).boxed(),
        reply: time::sleep(Duration::from_secs(seconds)).map(|()| reply).boxed(),
        abort: Box::new(|| {}),
    }
}

impl Host for Scripted<'_> {
    fn has_method(&self, _: Method) -> bool {
        true
    }

    fn call_hook(&self, call: HookCall) -> PendingCall<()> {
        after(1, if call.hook.id.contains('!') { Err(CallFailure::Threw) } else { Ok(()) })
    }

    fn open_context(&self, _: &TaskPacket) -> PendingCall<OpenedContext> {
        after(0, Ok(OpenedContext { context_id: new_id(), fresh: true }))
    }

    fn close_context(&self, _: &TaskPacket) -> PendingCall<()> {
        after(0, Ok(()))
    }

    fn capture_evidence(&self, _: &TaskPacket, _: &str) -> PendingCall<Evidence> {
        after(0, Ok(Evidence { media_type: "text/plain".into(), bytes: b"proof".into() }))
    }

    fn execute(&self, packet: &TaskPacket) -> PendingCall<Outcome> {
        let id = &packet.test_id;
        if id.contains('^') {
            self.cancellation.interrupt(Interruption::Cancelled);
        }
        let seconds = id.replace(|character: char| !character.is_ascii_digit(), "").parse().unwrap_or(1);
        let status = if id.contains('!') { Status::Failed } else { Status::Passed };
        after(seconds, Ok(Outcome { status, is_unknown: false, worker: None }))
    }
}

/// An event, cut down to what tests look at.
#[derive(Debug)]
struct Seen {
    second: u64,
    kind: &'static str,
    subject: String,
    /// The test that it belongs to.
    test_id: Option<String>,
}

struct Transcript {
    start: Instant,
    seen: Mutex<Vec<Seen>>,
}

impl Listener for Transcript {
    fn on_event(&self, event: Event) {
        fn of_test<'e>(kind: &'static str, test_id: &'e str) -> (&'static str, &'e str, Option<&'e str>) {
            (kind, test_id, Some(test_id))
        }
        let (kind, subject, test_id) = match event {
            Event::Retrying { .. } => return,
            Event::RunStarted { .. } => ("run(", "", None),
            Event::RunEnded { .. } => (")run", "", None),
            Event::SectionStarted { section_id } => ("section(", section_id, None),
            Event::SectionEnded { section_id } => (")section", section_id, None),
            Event::HookStarted { hook, packet, .. } => ("hook(", hook.id, packet.map(|packet| &*packet.test_id)),
            Event::HookEnded { hook, packet, .. } => (")hook", hook.id, packet.map(|packet| &*packet.test_id)),
            Event::AttemptStarted { packet } => of_test("attempt(", &packet.test_id),
            Event::ContextOpened { packet } => of_test("context", &packet.test_id),
            Event::AttemptEnded { attempt } => of_test(")attempt", &attempt.packet.test_id),
            Event::ProbeStarted { packet, .. } => of_test("probe(", &packet.test_id),
            Event::ProbeEnded { packet, .. } => of_test(")probe", &packet.test_id),
            Event::CleanupStarted { packet } => of_test("cleanup(", &packet.test_id),
            Event::CleanupEnded { packet, .. } => of_test(")cleanup", &packet.test_id),
            Event::EvidenceCaptured { packet, .. } => of_test("evidence", &packet.test_id),
            Event::TestEnded { test, .. } => of_test("test", test.id),
            Event::CleanupChecked { packet, .. } => of_test("checked", &packet.test_id),
        };
        let second = self.start.elapsed().as_secs();
        self.seen.lock().push(Seen { second, kind, subject: subject.into(), test_id: test_id.map(String::from) });
    }
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn run_catalog(catalog: Value, workers: usize) -> (RunReport, Vec<Seen>) {
    let catalog = ValidCatalog::new(serde_json::from_value(catalog).unwrap(), "catalog").unwrap();
    let capabilities =
        json!({ "executors": ["browser"], "isolatedContexts": true, "instructionHooks": false, "evidence": ["log"] });
    let support = json!({ "runtime": { "id": "scripted", "capabilities": capabilities }, "functions": ["hook"] });
    let support: Support = serde_json::from_value(support).unwrap();
    let cancellation = Cancellation::default();
    let transcript = Transcript { start: Instant::now(), seen: Mutex::default() };
    let setup = RunSetup {
        run_id: "run",
        host: &Scripted { cancellation: &cancellation },
        workers: serde_json::from_value(json!(workers)).unwrap(),
        cancellation: &cancellation,
        gate: None,
        listeners: &[&transcript],
        redact: &str::to_owned,
    };
    let report = execute(&catalog.plan(|_| true), "".as_ref(), &support, setup).await;
    (report, transcript.seen.into_inner())
}
