//! One connected agent. It has at most one job at a time, and this decides what each of its calls then means.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use readyproof_worker::{BridgeAddress, Offer, REPORT, Reply, is_inside_a_run};
use serde_json::{json, value::RawValue};
use tokio::time::{Instant, timeout_at};

use super::{
    overview::overview,
    process::{AgentJob, JobProcess, Stage},
    tools::{ABANDON, BEGIN, Begin, INSPECT, NEED_TOOL, VERIFY, Verify, WAIT, arguments, briefing, unwrap_need_tool},
};
use crate::{
    error::{self, Error},
    job::Command,
    project::Project,
};

/// Common clients give up on a call after a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(45);
const NO_ATTEMPT: &str = "no attempt is open; call `begin` with the id of a ready scenario";

type Answer = Result<Reply, String>;

pub struct AgentSession {
    /// Starts the process of a job.
    job_command: Vec<String>,
    latest: Mutex<Option<Arc<Job>>>,
    is_closed: AtomicBool,
}

struct Job {
    process: JobProcess,
    /// The attempt whose steps the agent has been given. A retry is another, with values of its own.
    briefed: Mutex<Option<BridgeAddress>>,
    is_ending_told: AtomicBool,
    is_stopped: AtomicBool,
}

impl AgentSession {
    pub fn new(job_command: Vec<String>) -> error::Result<Self> {
        // A worker must get its own attempt, and never the whole project.
        if is_inside_a_run() {
            return Err(Error::usage(
                "inside a run this serves only the worker's own attempt; \
                 pass it that worker's READYPROOF_BRIDGE and READYPROOF_BRIDGE_TOKEN",
            ));
        }
        Ok(Self { job_command, latest: Mutex::default(), is_closed: false.into() })
    }

    /// Whether [`Self::call`] must be given the project, as it is now.
    pub fn reads_project(tool: &str) -> bool {
        tool == INSPECT
    }

    pub async fn call(&self, tool: &str, given: &RawValue, project: Option<&Project>) -> Reply {
        self.answer(tool, given, project, Instant::now() + LONGEST_WAIT).await.unwrap_or_else(Reply::Error)
    }

    /// Resolves once its job has cleaned up.
    pub async fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
        if let Some(job) = self.latest() {
            job.process.stop();
            job.process.until(|stage| matches!(stage, Stage::Ended(_))).await;
        }
    }

    async fn answer(&self, tool: &str, given: &RawValue, project: Option<&Project>, deadline: Instant) -> Answer {
        match tool {
            INSPECT => overview(project.ok_or("the project is not open")?, &arguments(given)?).map(Reply::Text),
            VERIFY => self.start(verification(arguments(given)?))?.news(deadline).await,
            BEGIN => self.start(attempt(arguments(given)?))?.first_news(deadline).await,
            WAIT => self.latest().ok_or("nothing has been started")?.news(deadline).await,
            ABANDON => {
                let job = self.latest().filter(|job| !job.has_ended()).ok_or("nothing is under way")?;
                job.is_stopped.store(true, Ordering::SeqCst);
                job.process.stop();
                job.news(deadline).await
            }
            NEED_TOOL => {
                let (name, given) = unwrap_need_tool(given)?;
                self.latest().ok_or(NO_ATTEMPT)?.call(&name, &given, deadline).await
            }
            _ => self.latest().ok_or(NO_ATTEMPT)?.call(tool, given, deadline).await,
        }
    }

    fn latest(&self) -> Option<Arc<Job>> {
        self.latest.lock().clone()
    }

    fn start(&self, wanted: AgentJob) -> Result<Arc<Job>, String> {
        let mut latest = self.latest.lock();
        if self.is_closed.load(Ordering::SeqCst) {
            return Err("the server is stopping".into());
        }
        if let Some(job) = latest.as_ref().filter(|job| !job.has_ended()) {
            return Err(job.busy());
        }
        let process =
            JobProcess::start(&self.job_command, wanted).map_err(|error| format!("cannot start the job: {error}"))?;
        let job = Job { process, briefed: Mutex::default(), is_ending_told: false.into(), is_stopped: false.into() };
        Ok(Arc::clone(latest.insert(job.into())))
    }
}

fn verification(Verify { ids }: Verify) -> AgentJob {
    let ids = ids.filter(|ids| !ids.is_empty());
    let options = json!({ "forAgent": true, "changed": ids.is_none(), "select": { "ids": ids } });
    AgentJob { command: Command::Verify.to_string(), options, test_id: None }
}

fn attempt(Begin { id }: Begin) -> AgentJob {
    let options = json!({ "forAgent": true, "record": true, "select": { "ids": [id] } });
    AgentJob { command: Command::Run.to_string(), options, test_id: Some(id) }
}

impl Job {
    /// A call of one of the attempt's own tools.
    async fn call(&self, tool: &str, given: &RawValue, deadline: Instant) -> Answer {
        let offer = match self.stage() {
            Stage::Open(offer) if self.briefed.lock().as_ref() == Some(&offer.bridge) => offer,
            Stage::Working(_) => return Err(self.busy()),
            Stage::Ended(_) if self.process.test_id.is_none() || self.is_ending_told.load(Ordering::SeqCst) => {
                return Err(NO_ATTEMPT.into());
            }
            Stage::Open(_) | Stage::Ended(_) => return Err(self.missed(tool, deadline).await),
        };
        require_tool(&offer, tool)?;
        let reply = offer.bridge.call(tool, given).await;
        match reply {
            Ok(refusal @ Reply::Error(_)) => return Ok(refusal),
            Ok(reply) if tool != REPORT => return Ok(reply),
            // An accepted report closes the bridge, perhaps before it has answered.
            Ok(_) | Err(_) => {}
        }
        let has_closed = |stage: &Stage| !matches!(stage, Stage::Open(open) if open.bridge == offer.bridge);
        if timeout_at(deadline, self.process.until(has_closed)).await.is_err() {
            return Err(format!("the attempt gave no answer; call `{ABANDON}`"));
        }
        if tool == REPORT { self.news(deadline).await } else { Err(self.missed(tool, deadline).await) }
    }

    /// For a call that came too late for its attempt, or too soon.
    async fn missed(&self, tool: &str, deadline: Instant) -> String {
        let (Ok(news) | Err(news)) = self.next_text(deadline).await;
        format!("`{tool}` did not complete, since the attempt has moved on.\n\n{news}")
    }

    /// A run that ends without having opened an attempt is a refusal.
    async fn first_news(&self, deadline: Instant) -> Answer {
        let text = self.next_text(deadline).await?;
        if self.is_ending_told.load(Ordering::SeqCst) { Err(text) } else { Ok(Reply::Text(text)) }
    }

    async fn news(&self, deadline: Instant) -> Answer {
        self.next_text(deadline).await.map(Reply::Text)
    }

    /// Waits until the job needs the agent, or has ended.
    async fn next_text(&self, deadline: Instant) -> Result<String, String> {
        let has_news = |stage: &Stage| !matches!(self.as_agent_sees(stage.clone()), Stage::Working(_));
        timeout_at(deadline, self.process.until(has_news)).await.ok();
        match self.stage() {
            Stage::Working(progress) => {
                Ok(format!("It is still under way, and has no outcome yet. Call `{WAIT}`.\n{progress}"))
            }
            Stage::Open(offer) => {
                let earlier = self.briefed.lock().replace(offer.bridge.clone());
                let is_retry = earlier.is_some_and(|earlier| earlier != offer.bridge);
                let retry =
                    "The last attempt did not pass, and the scenario has `retries`. Start again, in this one.\n\n";
                Ok(format!("{}{}", if is_retry { retry } else { "" }, briefing(&offer)))
            }
            Stage::Ended(ending) => {
                self.is_ending_told.store(true, Ordering::SeqCst);
                ending
            }
        }
    }

    fn stage(&self) -> Stage {
        self.as_agent_sees(self.process.stage())
    }

    /// An attempt is closed to the agent from the moment that it is abandoned.
    fn as_agent_sees(&self, stage: Stage) -> Stage {
        match stage {
            Stage::Open(_) if self.is_stopped.load(Ordering::SeqCst) => Stage::Working(String::new()),
            stage => stage,
        }
    }

    fn has_ended(&self) -> bool {
        matches!(self.stage(), Stage::Ended(_))
    }

    fn busy(&self) -> String {
        match (&self.process.test_id, self.stage()) {
            (Some(id), Stage::Open(_)) => format!("an attempt of `{id}` is open; call `{REPORT}` or `{ABANDON}` first"),
            (Some(id), _) => format!("readyproof is at work on `{id}`; call `{WAIT}` or `{ABANDON}` first"),
            (None, _) => format!("a verification is under way; call `{WAIT}` or `{ABANDON}` first"),
        }
    }
}

fn require_tool(offer: &Offer, tool: &str) -> Result<(), String> {
    let names: Vec<_> = offer.tools.iter().map(|tool| tool.name.as_str()).collect();
    if names.contains(&tool) {
        return Ok(());
    }
    Err(format!("this scenario has no tool `{tool}`; it has {}", names.join(", ")))
}
