//! One performance of a scenario, by a worker or by a recording: every call that it made, and what its checks showed.

mod judging;
mod seeing;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use parking_lot::Mutex;
use readyproof_browser::Page;
use readyproof_json::Digest;
use readyproof_redact::Redactor;
use readyproof_runner::{CheckRecord, EvidenceRecord, StepRecord, TaskPacket, WorkerReport};
use readyproof_steps::{Call, Target, split_check_blocks, words::shortened};
use url::Url;

use crate::handover::{Handover, ToolOutput};

/// A worker that loops must not fill the memory.
const MAX_CALLS: usize = 2000;
const MAX_STEP_CHARACTERS: usize = 500;

pub struct Performance {
    pub(crate) handover: Arc<dyn Handover>,
    /// With its values filled in, and without its `check` blocks.
    pub(crate) packet: TaskPacket,
    /// The expectations as they are written.
    written: Vec<String>,
    pub(crate) terms: Terms,
    entries: Mutex<Vec<Entry>>,
    pictures: Mutex<Vec<(EvidenceRecord, Arc<[u8]>)>>,
    /// With the digest of its page's snapshot, until the next step is taken.
    latest_picture: Mutex<Option<(Digest, EvidenceRecord)>>,
    has_read_page: AtomicBool,
}

#[derive(Default)]
pub struct Terms {
    /// A pass needs no checks.
    pub is_trusted: bool,
    /// Its calls are kept in a form that another attempt can replay.
    pub is_recorded: bool,
    /// Each check keeps what the page showed, and a screenshot.
    pub keeps_evidence: bool,
    /// An earlier recording's checks, which a pass must make hold again.
    pub required_checks: Vec<Call>,
    /// Of the secrets that the handover does not know.
    pub redactor: Redactor,
}

#[derive(Clone)]
pub struct Entry {
    /// If it is recorded, with lasting targets and an absolute URL.
    pub call: Call,
    /// Which of the scenario's steps the worker said it was at.
    pub step: Option<usize>,
    pub problem: Option<String>,
    /// It downloaded something, or sent a request that could change something.
    pub has_effect: bool,
    /// Each value that was known when it was made, with its placeholder.
    pub values: Vec<(String, String)>,
    pub duration: Duration,
    started_at: SystemTime,
    check: Option<CheckRecord>,
}

impl Performance {
    pub fn new(packet: &TaskPacket, handover: Arc<dyn Handover>, terms: Terms) -> Result<Self, String> {
        let mut filled = packet.clone();
        let mut has_blocks = false;
        for expectation in &mut filled.expectations {
            let (prose, blocks) = split_check_blocks(expectation);
            has_blocks |= !blocks.is_empty();
            *expectation = prose;
        }
        if has_blocks && handover.authors_checks().is_empty() {
            return Err("the scenario has a `check` block, which only a project with a `baseUrl` can make".into());
        }
        let written = filled.expectations.clone();
        let TaskPacket { prerequisites, steps, expectations, instructions, .. } = &mut filled;
        for text in prerequisites.iter_mut().chain(steps).chain(expectations).chain([instructions]) {
            *text = handover.with_values(text)?;
        }
        let (entries, pictures, latest_picture, has_read_page) = Default::default();
        Ok(Self { handover, packet: filled, written, terms, entries, pictures, latest_picture, has_read_page })
    }

    pub async fn call(&self, call: Call, step: Option<usize>) -> Result<ToolOutput, String> {
        self.require_allowed(&call)?;
        let (started_at, started) = (SystemTime::now(), Instant::now());
        if call.tool != "expect" {
            self.latest_picture.lock().take();
        }
        let page = self.page_for(&call);
        let effects_before = page.as_ref().map(Page::count_of_effects);
        let values = if self.terms.is_recorded { self.handover.values() } else { Vec::new() };
        let (kept, result) = match self.lasting(&call, page.as_ref()).await {
            Ok(kept) => (kept, self.handover.call(&call).await),
            Err(problem) => (call.clone(), Err(problem)),
        };
        let duration = started.elapsed();
        if let Some(page) = page.as_ref().filter(|_| result.is_ok() && call.only_reads() && call.tool != "tab") {
            self.has_read_page.fetch_or(page.is_on_the_web().await, Ordering::SeqCst);
        }
        let check = match call.expectation {
            Some(number) => Some(self.record_check(&kept, number, page.as_ref(), &result).await),
            None => None,
        };
        let has_effect = page.as_ref().map(Page::count_of_effects) != effects_before;
        let problem = result.as_ref().err().cloned();
        self.entries.lock().push(Entry { call: kept, step, problem, has_effect, values, duration, started_at, check });
        result
    }

    fn require_allowed(&self, call: &Call) -> Result<(), String> {
        let entries = self.entries.lock();
        if entries.len() >= MAX_CALLS {
            return Err(format!("an attempt makes at most {MAX_CALLS} calls; report now"));
        }
        let Some(number) = call.expectation else { return Ok(()) };
        if !(1..=self.written.len()).contains(&number) {
            return Err(format!("there is no expectation {number}; they go from 1 to {}", self.written.len()));
        }
        if !call.can_check() {
            return Err(format!("`{}` cannot check an expectation; use `expect`", call.tool));
        }
        if call.tool == "expect" && !entries.iter().any(Entry::did_something) {
            return Err(
                "nothing has been done yet, so this would show only what was there already; carry out the steps first"
                    .into(),
            );
        }
        Ok(())
    }

    /// False if it names a tool, a role or a value that the scenario lacks. Its failure then says nothing of the application.
    pub fn has_means_for(&self, call: &Call) -> bool {
        let has_tool = self.handover.tools().iter().any(|tool| tool.name == call.tool);
        let has_page = !(call.is_page_action() || call.only_reads()) || self.page_for(call).is_some();
        let arguments = serde_json::to_string(&call.arguments).unwrap_or_default();
        has_tool && has_page && self.handover.with_values(&arguments).is_ok()
    }

    /// `None` for a call that uses no page.
    fn page_for(&self, call: &Call) -> Option<Page> {
        let uses_page = call.is_page_action() || (call.only_reads() && call.tool != "brief");
        Page::at(self.handover.page_of(call.text("by")).filter(|_| uses_page)?).ok()
    }

    /// The call as another attempt could make it. Its targets are looked up first, since the call may remove them.
    async fn lasting(&self, call: &Call, page: Option<&Page>) -> Result<Call, String> {
        let mut kept = call.clone();
        let Some(page) = page.filter(|_| self.terms.is_recorded) else { return Ok(kept) };
        if let ("navigate", Some(url)) = (call.tool.as_str(), call.text("url"))
            && !url.starts_with("${")
            && let Ok(current) = page.url().await
            && let Ok(absolute) = Url::parse(&current)
                .and_then(|current| current.join(&self.handover.with_values(url).unwrap_or(url.into())))
        {
            // Joining needs the values filled in. A path can go without that, and so keeps its placeholders.
            let is_path = url.starts_with('/') && !url.starts_with("//");
            let origin = absolute.origin().ascii_serialization();
            let absolute = if is_path { format!("{origin}{url}") } else { absolute.into() };
            kept.arguments.insert("url".into(), absolute.into());
        }
        let names: &[_] = if call.tool == "drag" { &["target", "to"] } else { &["target"] };
        for (name, written) in names.iter().filter_map(|name| Some((*name, call.text(name)?))) {
            let filled = self.handover.with_values(written)?;
            let target = Target::from(filled.clone());
            // A check's own words are part of what it checks.
            let is_as_meant = call.only_reads() && !target.has_reference();
            if is_as_meant || (call.only_reads() && call.tool != "expect" && !call.arguments.contains_key("save")) {
                continue;
            }
            match page.lasting_target(&target, call.tool == "upload").await {
                // As it was written, it keeps its placeholders.
                Ok(Some(lasting)) if lasting == filled => {}
                Ok(Some(lasting)) => _ = kept.arguments.insert(name.into(), lasting.into()),
                // The step would wait for the same target, and fail in the same way.
                Err(error) if call.is_page_action() => return Err(self.redactor().redact(&error.message)),
                Ok(None) | Err(_) => {}
            }
        }
        Ok(kept)
    }

    pub fn entries(&self) -> Vec<Entry> {
        self.entries.lock().clone()
    }

    pub fn redactor(&self) -> Redactor {
        self.terms.redactor.with_secrets(self.handover.secrets())
    }

    /// Its steps and screenshots, with no verdicts yet.
    pub fn report(&self) -> WorkerReport {
        let redactor = self.redactor();
        let record = |entry: &Entry| StepRecord {
            step: shortened(&redactor.redact(&entry.call.to_string()), MAX_STEP_CHARACTERS),
            started_at: entry.started_at.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64,
            duration_ms: entry.duration.as_millis() as u64,
            problem: entry.problem.as_ref().map(|problem| shortened(&redactor.redact(problem), MAX_STEP_CHARACTERS)),
        };
        WorkerReport {
            is_trusted: self.terms.is_trusted,
            steps: self.entries.lock().iter().map(record).collect(),
            pictures: self.pictures.lock().clone(),
            ..WorkerReport::default()
        }
    }
}

impl Entry {
    /// Whether it asked the application for anything that could change it.
    pub fn may_have_changed(&self) -> bool {
        let is_other_tool = !(self.call.is_page_action() || self.call.is_plain_request());
        self.has_effect || (self.did_something() && is_other_tool)
    }

    fn did_something(&self) -> bool {
        self.problem.is_none() && !self.call.only_reads() && self.call.tool != "totp"
    }
}
