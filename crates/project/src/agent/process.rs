//! A job in a process of its own. It writes a message to each line of descriptor 3, and stops when that closes.

use std::{io, os::unix::net, process::Stdio, sync::Arc};

use command_fds::{CommandFdExt, FdMapping};
use readyproof_worker::Offer;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    net::UnixStream,
    process::{Child, Command},
    sync::watch,
};
use ts_rs::TS;

/// What the process is asked to do. Its JSON is the last argument.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AgentJob {
    #[ts(type = "'verify' | 'run'")]
    pub(super) command: String,
    #[ts(type = "object")]
    pub(super) options: Value,
    /// The scenario of an attempt.
    pub(super) test_id: Option<String>,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum JobMessage {
    Progress(String),
    /// An attempt has opened, or with null closed.
    Offer(#[ts(type = "unknown")] Option<Offer>),
    Result(String),
    Error(String),
}

#[derive(Clone)]
pub(super) enum Stage {
    /// With its last line of progress.
    Working(String),
    Open(Arc<Offer>),
    /// The process is gone too.
    Ended(Result<String, String>),
}

pub(super) struct JobProcess {
    pub test_id: Option<String>,
    stage: watch::Receiver<Stage>,
    line: net::UnixStream,
}

impl JobProcess {
    pub fn start(argv: &[String], job: AgentJob) -> io::Result<Self> {
        let (ours, theirs) = net::UnixStream::pair()?;
        let mut command = Command::new(&argv[0]);
        command.args(&argv[1..]).arg(serde_json::to_string(&job)?);
        // A client may kill the server's whole group, and the job must be left to clean up.
        command.process_group(0).stdin(Stdio::null()).stdout(io::stderr());
        command.fd_mappings(vec![FdMapping { parent_fd: theirs.into(), child_fd: 3 }]).map_err(io::Error::other)?;
        ours.set_nonblocking(true)?;
        let line = ours.try_clone()?;
        let messages = UnixStream::from_std(ours)?;
        let (announce, stage) = watch::channel(Stage::Working(String::new()));
        tokio::spawn(follow(command.spawn()?, messages, announce));
        Ok(Self { test_id: job.test_id, stage, line })
    }

    /// It cleans up, and then ends.
    pub fn stop(&self) {
        self.line.shutdown(std::net::Shutdown::Write).ok();
    }

    pub fn stage(&self) -> Stage {
        self.stage.borrow().clone()
    }

    pub async fn until(&self, is_reached: impl Fn(&Stage) -> bool) {
        self.stage.clone().wait_for(is_reached).await.ok();
    }
}

async fn follow(mut child: Child, messages: UnixStream, announce: watch::Sender<Stage>) {
    let mut lines = BufReader::new(messages).lines();
    let mut ending = None;
    while ending.is_none()
        && let Ok(Some(line)) = lines.next_line().await
    {
        match serde_json::from_str(&line) {
            Ok(JobMessage::Progress(line)) => announce.send_modify(|stage| {
                if let Stage::Working(last) = stage {
                    *last = line;
                }
            }),
            Ok(JobMessage::Offer(Some(offer))) => _ = announce.send_replace(Stage::Open(offer.into())),
            Ok(JobMessage::Offer(None)) => _ = announce.send_replace(Stage::Working(String::new())),
            Ok(JobMessage::Result(text)) => ending = Some(Ok(text)),
            Ok(JobMessage::Error(problem)) => ending = Some(Err(problem)),
            Err(_) => {}
        }
    }
    let status = child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string());
    announce.send_replace(Stage::Ended(ending.unwrap_or_else(|| {
        Err(format!(
            "the job's process ended ({status}) with no result; see why on the server's stderr, \
             and run `readyproof sweep` to remove what it may have left"
        ))
    })));
}
