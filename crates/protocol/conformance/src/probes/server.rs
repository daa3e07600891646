//! What no client's script shows of a server.

use std::time::Duration;

use readyproof_json::Digest;
use readyproof_protocol_core::{Method, Suite, notification};
use readyproof_protocol_net::{Transport, UploadBody};
use serde_json::{Value, json};
use tokio::time::{self, Instant};

use super::{
    messages::{event, every_byte, intercept, scenario_file},
    peer::Peer,
};
use crate::{
    credentials::{Identity, Impostor},
    duty::Duty,
    findings::Findings,
    request::Outcome,
    rig::{Result, Rig},
};

const MIN_WATCH: Duration = Duration::from_millis(250);

/// The intercepts that the server is given a reply for.
const INTERCEPTS: [&str; 7] = ["released", "held", "first", "second", "last", "unknown", "foreign"];

/// In this order: the last two need a server of their own.
const LIFECYCLE_DUTIES: [Duty; 13] = [
    Duty::Readiness,
    Duty::Authentication,
    Duty::UploadAuthorization,
    Duty::UploadIntegrity,
    Duty::ImmutableReferences,
    Duty::StoredBytes,
    Duty::Holding,
    Duty::ConcurrentReading,
    Duty::ReferenceResolution,
    Duty::Validation,
    Duty::Shutdown,
    Duty::ContentScope,
    Duty::UnknownSuite,
];

pub async fn probe_server(rig: &Rig<'_>, findings: &mut Findings<'_>) -> Result<()> {
    let duties = match rig.cell.selection.suite {
        Suite::Lifecycle => &LIFECYCLE_DUTIES[..],
        Suite::Catalogue => &[Duty::Authentication],
    };
    let mut prober = Prober { rig, findings, running: None };
    for &duty in duties.iter().filter(|duty| rig.cell.wants(**duty)) {
        prober.probe(duty).await?;
    }
    prober.end_server().await;
    Ok(())
}

struct Prober<'a, 'f> {
    rig: &'a Rig<'a>,
    findings: &'a mut Findings<'f>,
    running: Option<Peer<'a>>,
}

impl<'a> Prober<'a, '_> {
    async fn probe(&mut self, duty: Duty) -> Result<()> {
        match duty {
            Duty::Authentication => self.authentication().await,
            Duty::UploadAuthorization => self.upload_authorization().await,
            Duty::UploadIntegrity => self.upload_integrity().await,
            Duty::ImmutableReferences => self.immutable_references().await,
            Duty::StoredBytes => self.stored_bytes().await,
            Duty::Holding => self.holding().await,
            Duty::ConcurrentReading => self.concurrent_reading().await,
            Duty::ReferenceResolution => self.reference_resolution().await,
            Duty::Validation => self.validation().await,
            Duty::Shutdown => self.shutdown().await,
            Duty::ContentScope => self.content_scope().await,
            Duty::UnknownSuite => self.unknown_suite().await,
            _ => self.readiness().await,
        }
    }

    async fn readiness(&mut self) -> Result<()> {
        let outcome = self.peer().await?.control("/release", json!({ "id": "nothing" })).await;
        self.require(Duty::Readiness, outcome.has_status(200), "its control endpoint must answer", &outcome);
        Ok(())
    }

    async fn authentication(&mut self) -> Result<()> {
        let messages = [
            (Method::Observe, notification(event("impostor", None))),
            (Method::Intercept, intercept("impostor", None)),
        ];
        for Impostor { flaw, identity } in &self.rig.credentials.events.impostors {
            // TLS refuses a caller by ending the handshake, so there is no status.
            let uses_tls = matches!(identity, Identity::Certificate(_) | Identity::NoCertificate(_));
            for (method, message) in &messages {
                let outcome = self.peer().await?.post_as(identity, *method, message).await;
                let is_refused = outcome.has_status(401) || (uses_tls && matches!(outcome, Outcome::Closed));
                let fault = format!("{} with {flaw} got {outcome}, not 401", method.path());
                self.findings.probed(Duty::Authentication, is_refused, fault);
            }
        }
        Ok(())
    }

    async fn upload_authorization(&mut self) -> Result<()> {
        let credentials = self.rig.credentials;
        let wrong = Identity::Token(credentials.wrong_upload_token.clone());
        for (flaw, identity) in [("no token", Identity::Nothing), ("a wrong token", wrong)] {
            let outcome = self.peer().await?.upload_as(&identity, b"bytes").await;
            let rule = format!("an upload with {flaw} must get 401");
            self.require(Duty::UploadAuthorization, outcome.has_status(401), &rule, &outcome);
        }
        if credentials.events.token().is_some() {
            let outcome = self.peer().await?.upload_as(&credentials.events.identity, b"bytes").await;
            let rule = "an upload with the token for events must get 401 or 403";
            self.require(Duty::UploadAuthorization, outcome.has_status(401) || outcome.has_status(403), rule, &outcome);
        }
        Ok(())
    }

    async fn upload_integrity(&mut self) -> Result<()> {
        let bytes = every_byte();
        let (size, sha256) = (bytes.len() as u64, Digest::of_bytes(&bytes).to_string());
        let stored = self.peer().await?.upload(&bytes).await;
        let reference = &stored.body()["ref"];
        let descriptor = json!({ "ref": reference, "size": size, "sha256": sha256 });
        let is_described = stored.has_status(201) && reference.is_string() && *stored.body() == descriptor;
        self.require(Duty::UploadIntegrity, is_described, "binary bytes must be stored and described", &stored);

        for (flaw, size, sha256) in [("size", size + 1, sha256), ("hash", size, "f".repeat(64))] {
            let body = UploadBody { bytes: bytes.clone(), size, sha256 };
            let outcome = self.peer().await?.upload_misdeclared(body).await;
            let rule = format!("an upload with a false {flaw} must get 400");
            self.require(Duty::UploadIntegrity, outcome.has_status(400), &rule, &outcome);
        }
        Ok(())
    }

    async fn immutable_references(&mut self) -> Result<()> {
        let peer = self.peer().await?;
        let (one, other) = (peer.upload(b"one text").await, peer.upload(b"two text").await);
        let has_own_reference = other.has_status(201) && other.body()["ref"] != one.body()["ref"];
        self.require(Duty::ImmutableReferences, has_own_reference, "other bytes must get another ref", &other);
        Ok(())
    }

    async fn stored_bytes(&mut self) -> Result<()> {
        if !self.rig.cell.server.features.iter().any(|feature| feature == "readBack") {
            return Ok(());
        }
        let peer = self.peer().await?;
        let stored = peer.upload(&every_byte()).await;
        // A later upload must not disturb it.
        peer.upload(b"later").await;
        let is_same = peer.reads_back(stored.body()["ref"].as_str().unwrap_or_default(), &every_byte()).await;
        self.findings.probed(Duty::StoredBytes, is_same, "what was read back is not what was uploaded");
        Ok(())
    }

    async fn holding(&mut self) -> Result<()> {
        let fault = find_holding_fault(self.peer().await?).await;
        self.findings.probed(Duty::Holding, fault.is_none(), fault.unwrap_or_default());
        Ok(())
    }

    async fn concurrent_reading(&mut self) -> Result<()> {
        let peer = self.peer().await?;
        peer.begin(&intercept("first", None)).await;
        // A server that does not even record the first has broken another duty.
        if !matches!(peer.await_receipts("received", "first", 1).await, Outcome::Recorded) {
            return Ok(());
        }
        peer.begin(&intercept("second", None)).await;
        let outcome = peer.await_receipts("received", "second", 1).await;
        peer.release("first").await;
        peer.release("second").await;
        let rule = "a request must be recorded while another is held";
        self.require(Duty::ConcurrentReading, matches!(outcome, Outcome::Recorded), rule, &outcome);
        Ok(())
    }

    async fn reference_resolution(&mut self) -> Result<()> {
        let duty = Duty::ReferenceResolution;
        let peer = self.peer().await?;
        let stored = json!({ "ref": peer.upload(&every_byte()).await.body()["ref"] });
        let outcome = peer.deliver(Method::Observe, &notification(event("stored", Some(stored.clone())))).await;
        self.require(duty, outcome.is_observed(), "a stored ref must be observed, with an empty answer", &outcome);

        for method in [Method::Observe, Method::Intercept] {
            let outcome = deliver_body(self.peer().await?, method, "unknown", json!({ "ref": "never-uploaded" })).await;
            self.require_refusal(duty, 409, &format!("{} with an unknown ref", method.name()), &outcome);
        }
        // On stdio a refusal has ended the server.
        if self.rig.cell.mode.transport() == Transport::Http {
            let outcome = deliver_body(self.peer().await?, Method::Observe, "again", stored).await;
            self.require(duty, outcome.is_observed(), "a stored ref must still work after a refusal", &outcome);
        }
        Ok(())
    }

    async fn validation(&mut self) -> Result<()> {
        for (id, flaw, size) in [("described", "its size and hash", 256), ("misdescribed", "a false size", 1)] {
            let peer = self.peer().await?;
            let mut descriptor = json!({ "size": size, "sha256": Digest::of_bytes(&every_byte()) });
            descriptor["ref"] = peer.upload(&every_byte()).await.body()["ref"].clone();
            let outcome = deliver_body(peer, Method::Observe, id, descriptor).await;
            self.require_refusal(Duty::Validation, 400, &format!("a body with {flaw} beside its ref"), &outcome);
        }
        let mut invalid = event("invalid", None);
        invalid["time"] = json!(1);
        let outcome = self.peer().await?.deliver(Method::Observe, &notification(invalid)).await;
        self.require_refusal(Duty::Validation, 400, "an event whose time is a number", &outcome);
        Ok(())
    }

    async fn shutdown(&mut self) -> Result<()> {
        let peer = self.peer().await?;
        peer.begin(&intercept("last", None)).await;
        peer.await_receipts("received", "last", 1).await;
        peer.control("/shutdown", json!({})).await;
        let has_ended = peer.ends_in_time().await;
        self.findings.probed(Duty::Shutdown, has_ended, "the server went on running after /shutdown");
        Ok(())
    }

    async fn content_scope(&mut self) -> Result<()> {
        let use_two_scopes = |config: &mut Value| {
            config["uploadAuth"]["scope"] = json!("one-scope");
            config["auth"]["scope"] = json!("another-scope");
            // Some SDKs have a key of their own for the scope of a stdio peer.
            config["stdioScope"] = json!("another-scope");
        };
        self.end_server().await;
        for method in [Method::Observe, Method::Intercept] {
            if self.running.as_mut().is_none_or(Peer::has_ended) {
                self.start_server(use_two_scopes).await?;
            }
            let Some(peer) = &mut self.running else { break };
            let stored = peer.upload(&every_byte()).await;
            let outcome = deliver_body(peer, method, "foreign", json!({ "ref": stored.body()["ref"] })).await;
            self.require(
                Duty::ContentScope,
                stored.has_status(201),
                "an upload in a named scope must get 201",
                &stored,
            );
            let subject = format!("{} with a ref from another scope", method.name());
            self.require_refusal(Duty::ContentScope, 409, &subject, &outcome);
        }
        Ok(())
    }

    async fn unknown_suite(&mut self) -> Result<()> {
        if self.rig.cell.is_first_of_transport {
            let has_started = self.start_server(|config| config["suite"] = json!("no-such-suite")).await.is_ok();
            self.findings.probed(Duty::UnknownSuite, !has_started, "the server started with an unknown suite");
        }
        Ok(())
    }

    /// The server of the last probe, or a new one if that has ended.
    async fn peer(&mut self) -> Result<&mut Peer<'a>> {
        if self.running.as_mut().is_none_or(Peer::has_ended) {
            self.start_server(|_| {}).await?;
        }
        Ok(self.running.as_mut().expect("a server has just been started"))
    }

    async fn start_server(&mut self, change: impl FnOnce(&mut Value)) -> Result<()> {
        self.end_server().await;
        let scenarios = scenario_file(&INTERCEPTS.map(|id| intercept(id, None)), &[]);
        let server = self.rig.start_server(&scenarios, change).await?;
        self.running = Some(Peer::new(server, self.rig.credentials, self.rig.cell.patience()));
        Ok(())
    }

    async fn end_server(&mut self) {
        if let Some(peer) = self.running.take() {
            peer.server.process.end().await;
        }
    }

    fn require(&mut self, duty: Duty, holds: bool, rule: &str, outcome: &Outcome) {
        self.findings.probed(duty, holds, format!("{rule}, but the answer was {outcome}"));
    }

    fn require_refusal(&mut self, duty: Duty, status: u16, subject: &str, outcome: &Outcome) {
        let rule = match self.rig.cell.mode.transport() {
            Transport::Http => format!("{subject} must get {status}"),
            Transport::Stdio => format!("{subject} must end the server with an error"),
        };
        self.require(duty, outcome.is_refusal(status), &rule, outcome);
    }
}

/// An intercept is released beforehand, so that a server that wrongly takes it says so at once.
async fn deliver_body(peer: &mut Peer<'_>, method: Method, id: &str, body: Value) -> Outcome {
    if method == Method::Observe {
        return peer.deliver(method, &notification(event(&format!("{id}/observed"), Some(body)))).await;
    }
    peer.release(id).await;
    peer.deliver(method, &intercept(id, Some(body))).await
}

async fn find_holding_fault(peer: &mut Peer<'_>) -> Option<&'static str> {
    let start = Instant::now();
    peer.release("released").await;
    peer.begin(&intercept("released", None)).await;
    if !matches!(peer.await_receipts("replied", "released", 1).await, Outcome::Recorded) {
        return Some("an intercept that was already released got no `replied` receipt");
    }
    let reply_time = start.elapsed();

    let request = intercept("held", None);
    peer.begin(&request).await;
    if !matches!(peer.await_receipts("received", "held", 1).await, Outcome::Recorded) {
        return Some("an intercept was not recorded before its release");
    }
    // That nothing happens can only be seen by watching. No length of time could fail a server that holds.
    time::sleep(MIN_WATCH.max(reply_time)).await;
    if peer.count_receipts("replied", "held").await > 0 {
        return Some("an intercept was answered before its release");
    }
    peer.release("held").await;
    if !matches!(peer.await_receipts("replied", "held", 1).await, Outcome::Recorded) {
        return Some("an intercept was not answered after its release");
    }
    peer.begin(&request).await;
    if !matches!(peer.await_receipts("replied", "held", 2).await, Outcome::Recorded) {
        return Some("the retry of a released intercept was held");
    }
    None
}
