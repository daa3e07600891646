//! The needs of one run or verification: what each of their hooks does, and what each of their bindings observes.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use readyproof_http::is_outage;
use readyproof_runner::{TaskPacket, new_id};
use readyproof_worker::{Handover, Handovers, HttpCheck, Manner, Rigour};
use tokio::{sync::OnceCell, time};
use tokio_util::sync::CancellationToken;

use crate::{
    declare::{BASE_URL, BindingPart, Compiled},
    health::{Health, Stage},
    supply::{Journal, Scope, Setting},
    worker::Handed,
};

/// A development server may compile a page on its first request.
const APPLICATION_TIMEOUT: Duration = Duration::from_secs(20);

pub struct NeedsRun {
    /// By test id.
    scenarios: Arc<HashMap<String, Arc<Compiled>>>,
    shared: Arc<Scope>,
    journal: Arc<Journal>,
    /// By attempt id.
    attempts: Mutex<HashMap<String, Arc<Attempt>>>,
    health: Health,
    /// What was last seen of the application. `None` if it has to be looked at.
    application: tokio::sync::Mutex<Option<Result<(), String>>>,
    /// Of the needs that last for the run.
    left_behind: Mutex<Vec<String>>,
}

pub(crate) struct Attempt {
    pub scope: Scope,
    pub compiled: Arc<Compiled>,
    /// By need. One run of its probe serves all its tools.
    probed: Mutex<HashMap<String, Arc<Probed>>>,
}

type Probed = OnceCell<Result<(), String>>;

impl NeedsRun {
    pub fn new(setting: Arc<Setting>, scenarios: Arc<HashMap<String, Arc<Compiled>>>) -> Arc<Self> {
        let id = new_id();
        let journal = Arc::new(Journal::new(&setting.state, &id));
        Arc::new(Self {
            scenarios,
            shared: Arc::new(Scope::of_run(setting, &id, Arc::clone(&journal))),
            journal,
            attempts: Mutex::default(),
            health: Health::default(),
            application: Default::default(),
            left_behind: Mutex::default(),
        })
    }

    /// What could not be removed of the needs that last for the run.
    pub fn left_behind(&self) -> Vec<String> {
        self.left_behind.lock().clone()
    }

    pub(crate) fn attempt(&self, packet: &TaskPacket) -> Arc<Attempt> {
        let mut attempts = self.attempts.lock();
        let attempt = attempts.entry(packet.attempt_id.clone()).or_insert_with(|| {
            let compiled = self.scenarios.get(&packet.test_id).cloned().unwrap_or_default();
            let first_role = compiled.listed.iter().find(|name| self.shared.setting.needs.get(name).is_role());
            let scope = Scope::of_attempt(&self.shared, packet, first_role.map(String::as_str));
            Arc::new(Attempt { scope, compiled, probed: Mutex::default() })
        });
        Arc::clone(attempt)
    }

    pub(crate) async fn set_up(&self, packet: &TaskPacket, need: &str, stop: &CancellationToken) -> Result<(), String> {
        let attempt = self.attempt(packet);
        // A retry is a person's wish that it be tried again.
        let is_retry = packet.attempt > 1;
        if need == BASE_URL {
            self.require_application(is_retry, stop).await?;
            return if is_retry { Ok(()) } else { self.require_nothing_broken(&attempt) };
        }
        let scope = &attempt.scope;
        let mut result = self.noted(packet, need, Stage::Making, scope.make(need, stop).await, stop);
        if result.is_ok() && attempt.lists(need) && scope.setting.needs.get(need).is_role() {
            result = self.noted(packet, need, Stage::SigningIn, scope.sign_in_once(need, stop).await.map(drop), stop);
        }
        if result.is_err() {
            self.application.lock().await.take_if(|seen| seen.is_ok());
        }
        result.map_err(|problem| attempt.blame(need, &problem))
    }

    pub(crate) async fn tear_down(
        &self,
        packet: &TaskPacket,
        need: &str,
        stop: &CancellationToken,
    ) -> Result<(), String> {
        let attempt = self.attempt(packet);
        let scope = &attempt.scope;
        if need != BASE_URL {
            let is_made = scope.is_made(need);
            let removed = scope.remove(need, stop).await;
            let removed = if is_made { self.noted(packet, need, Stage::Removing, removed, stop) } else { removed };
            return removed.map_err(|problem| attempt.blame(need, &problem));
        }
        let failures = scope.finish(stop).await;
        let messages: Vec<_> = failures.iter().map(|(need, problem)| attempt.blame(need, problem)).collect();
        if messages.is_empty() { Ok(()) } else { Err(messages.join("; ")) }
    }

    /// Removes the needs that last for the run.
    pub(crate) async fn finish(&self) {
        let failures = self.shared.finish(&CancellationToken::new()).await;
        self.left_behind.lock().extend(failures.iter().map(|(need, problem)| format!("need `{need}`: {problem}")));
        self.journal.close();
    }

    pub(crate) async fn observe(
        &self,
        packet: &TaskPacket,
        need: &str,
        part: BindingPart,
        stop: &CancellationToken,
    ) -> Result<(), String> {
        let attempt = self.attempt(packet);
        let scope = &attempt.scope;
        if need == BASE_URL {
            self.require_application(false, stop).await?;
            return Handed::new(Arc::clone(&attempt), Manner::default())
                .require_brief(packet)
                .await
                .map_err(|problem| scope.redact(&problem));
        }
        let observed = match part {
            BindingPart::Exists => scope.see(need, stop).await,
            BindingPart::Gone => scope.require_gone(need),
            BindingPart::SignedIn => {
                self.noted(packet, need, Stage::Probing, scope.see_signed_in(need, Rigour::Proof, stop).await, stop)
            }
            BindingPart::Tool => {
                let probed = Arc::clone(attempt.probed.lock().entry(need.into()).or_default());
                let handed = Handed::new(Arc::clone(&attempt), Manner::default());
                let result = probed.get_or_init(|| handed.probe(need, packet, stop)).await.clone();
                self.noted(packet, &format!("{need} tools"), Stage::Probing, result, stop)
            }
        };
        observed.map_err(|problem| attempt.blame(need, &problem))
    }

    fn noted(
        &self,
        packet: &TaskPacket,
        need: &str,
        stage: Stage,
        result: Result<(), String>,
        stop: &CancellationToken,
    ) -> Result<(), String> {
        if !stop.is_cancelled() {
            self.health.note(need, stage, &packet.test_id, result.is_ok());
        }
        result
    }

    fn require_nothing_broken(&self, attempt: &Attempt) -> Result<(), String> {
        let needs = &self.shared.setting.needs;
        for need in needs.in_order(attempt.compiled.listed.iter().map(String::as_str)) {
            let mut subjects = vec![(need.to_owned(), Stage::Making), (need.to_owned(), Stage::Removing)];
            if attempt.lists(need) {
                subjects.extend([Stage::SigningIn, Stage::Probing].map(|stage| (need.to_owned(), stage)));
                subjects.push((format!("{need} tools"), Stage::Probing));
            }
            if let Some(test_id) =
                subjects.iter().find_map(|(subject, stage)| self.health.broken_since(subject, *stage))
            {
                return Err(format!("need `{need}` has already failed in `{test_id}`, which says why"));
            }
        }
        Ok(())
    }

    /// Once it has been seen to be down, only a retry looks again.
    async fn require_application(&self, is_retry: bool, stop: &CancellationToken) -> Result<(), String> {
        let mut seen = self.application.lock().await;
        match &*seen {
            Some(Ok(())) => return Ok(()),
            Some(Err(_)) if !is_retry => return Err("the application is down, as an earlier scenario found".into()),
            _ => {}
        }
        let setting = &self.shared.setting;
        let request = HttpCheck::get(setting.base_url.as_str());
        let answered =
            stop.run_until_cancelled(time::timeout(APPLICATION_TIMEOUT, request.exchange(&setting.network))).await;
        let problem = match answered.ok_or("it was stopped")? {
            Ok(Ok(answer)) if !is_outage(answer.status) => return seen.insert(Ok(())).clone(),
            Ok(Ok(answer)) => format!("the status was {}", answer.status),
            Ok(Err(unanswered)) => unanswered.reason,
            Err(_) => format!("no answer came within {} seconds", APPLICATION_TIMEOUT.as_secs()),
        };
        let message = format!("the application is down (GET {}): {problem}", setting.base_url);
        seen.insert(Err(self.shared.redact(&message))).clone()
    }
}

impl Handovers for NeedsRun {
    fn hand_over<'a>(
        &'a self,
        packet: &'a TaskPacket,
        manner: Manner,
    ) -> BoxFuture<'a, Result<Arc<dyn Handover>, String>> {
        async move {
            let handed = Handed::new(self.attempt(packet), manner);
            handed.begin(packet).await?;
            Ok(Arc::new(handed) as _)
        }
        .boxed()
    }
}

impl Attempt {
    pub fn lists(&self, need: &str) -> bool {
        self.compiled.listed.iter().any(|listed| listed == need)
    }

    fn blame(&self, need: &str, problem: &str) -> String {
        self.scope.redact(&format!("need `{need}`: {problem}"))
    }
}
