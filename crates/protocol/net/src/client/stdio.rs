//! Events over a child's standard input and output.

use std::{
    collections::{HashMap, VecDeque},
    io,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::Duration,
};

use futures::FutureExt;
use parking_lot::Mutex;
use readyproof_exec::{Supervised, private_folder};
use readyproof_protocol_core::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{ChildStdin, ChildStdout, Command},
    sync::oneshot,
};

use super::{
    config::{ClientAuth, ClientConfig},
    exchange::{Answer, InFlight, MAX_MESSAGE_BYTES},
};
use crate::{
    Result,
    files::{read_json_file, write_json_file},
    readiness::Readiness,
    transport::STDIO_HAS_NO_AUTH,
};

const EXIT_GRACE: Duration = Duration::from_secs(2);

/// However this is dropped, or this process ends, the server's process group ends too.
pub struct StdioEvents {
    server: Supervised,
    stdin: ChildStdin,
    waiters: Arc<Mutex<Waiters>>,
}

/// Who is waiting for a frame, by the JSON text of its id.
#[derive(Default)]
struct Waiters {
    /// Oldest first.
    attempts: HashMap<String, VecDeque<oneshot::Sender<Value>>>,
    stray_frames: HashMap<String, oneshot::Sender<Value>>,
    /// Why there will be no more frames.
    end: Option<String>,
}

/// The one key of the server's configuration that its parent needs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ServerConfig {
    readiness_file: PathBuf,
}

impl StdioEvents {
    pub async fn spawn(config: &ClientConfig) -> Result<(Self, Readiness)> {
        if !matches!(config.auth, ClientAuth::None) {
            return Err(STDIO_HAS_NO_AUTH.into());
        }
        let ([program, arguments @ ..], Some(server_config)) = (&config.server_command[..], &config.server_config)
        else {
            return Err("config: stdio needs `serverCommand` and `serverConfig`".into());
        };
        let ServerConfig { readiness_file } = read_json_file(server_config)?;
        let cwd = config.server_cwd.as_deref().unwrap_or(Path::new("."));
        let readiness_file = cwd.join(readiness_file);
        // A file from an earlier run would name a server that has gone.
        std::fs::remove_file(&readiness_file).ok();

        let mut server = spawn_server(program, arguments, server_config, cwd)
            .map_err(|error| format!("`{program}` could not be started: {error}"))?;
        let (Some(stdin), Some(stdout)) = (server.child.stdin.take(), server.child.stdout.take()) else {
            return Err("the server has no pipes".into());
        };
        let ready = async {
            if let Some(path) = &config.child_pid_file {
                write_json_file(path, &json!({ "pid": server.child.id() }))?;
            }
            Readiness::await_file(&readiness_file, &mut server).await
        };
        match ready.await {
            Ok(readiness) => {
                let waiters = Arc::default();
                tokio::spawn(read_frames(stdout, Arc::clone(&waiters)));
                Ok((Self { server, stdin, waiters }, readiness))
            }
            Err(error) => {
                server.end().await;
                Err(error)
            }
        }
    }

    pub async fn send(&mut self, method: Method, message: &Value) -> Result<InFlight> {
        // The wait is registered before the write, so that a quick reply cannot be missed.
        let in_flight = if method == Method::Observe {
            async { Ok(Answer::Taken(Value::Null)) }.boxed()
        } else {
            let id = message["id"].to_string();
            self.expect_frame(|waiters, waiter| waiters.attempts.entry(id).or_default().push_back(waiter))
        };
        let line = format!("{message}\n");
        self.stdin.write_all(line.as_bytes()).await.map_err(|error| format!("cannot write to the server: {error}"))?;
        Ok(in_flight)
    }

    /// Resolves when a frame with this id arrives that no attempt is waiting for.
    pub fn expect_stray_frame(&self, id: &Value) -> InFlight {
        self.expect_frame(|waiters, waiter| {
            waiters.stray_frames.insert(id.to_string(), waiter);
        })
    }

    pub async fn reap(mut self) {
        drop(self.stdin);
        tokio::time::timeout(EXIT_GRACE, self.server.wait()).await.ok();
        self.server.end().await;
    }

    /// If the output has ended, or ends first, the sender is dropped and the wait fails with the reason.
    fn expect_frame(&self, register: impl FnOnce(&mut Waiters, oneshot::Sender<Value>)) -> InFlight {
        let (sender, frame) = oneshot::channel();
        let mut waiters = self.waiters.lock();
        if waiters.end.is_none() {
            register(&mut waiters, sender);
        }
        let waiters = Arc::clone(&self.waiters);
        Box::pin(async move {
            match frame.await {
                Ok(frame) => Ok(Answer::Taken(frame)),
                Err(_) => Err(waiters.lock().end.clone().unwrap_or_default()),
            }
        })
    }
}

fn spawn_server(program: &str, arguments: &[String], config: &Path, cwd: &Path) -> io::Result<Supervised> {
    let mut command = Command::new(program);
    command.args(arguments).arg("--config").arg(std::path::absolute(config)?);
    command.current_dir(cwd).stdin(Stdio::piped()).stdout(Stdio::piped());
    Supervised::spawn(command, private_folder()?)
}

async fn read_frames(stdout: ChildStdout, waiters: Arc<Mutex<Waiters>>) {
    let mut stdout = BufReader::new(stdout);
    let end = loop {
        match read_frame(&mut stdout).await {
            Ok(frame) => waiters.lock().deliver(frame),
            Err(end) => break end,
        }
    };
    // This drops every sender, which wakes all who are still waiting.
    *waiters.lock() = Waiters { end: Some(end), ..Waiters::default() };
}

/// Skips blank lines. After an error there are no more frames.
async fn read_frame(stdout: &mut BufReader<ChildStdout>) -> Result<Value> {
    let mut line = Vec::new();
    while line.trim_ascii().is_empty() {
        line.clear();
        match stdout.take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line).await {
            Ok(MAX_MESSAGE_BYTES) => return Err(format!("the server wrote a line of over {MAX_MESSAGE_BYTES} bytes")),
            Ok(0) | Err(_) => return Err("the server closed its stdout".into()),
            Ok(_) => {}
        }
    }
    serde_json::from_slice(&line).map_err(|_| "the server wrote a line that is not JSON".into())
}

impl Waiters {
    /// A frame that nobody waits for, such as an observer's denial, is dropped.
    fn deliver(&mut self, frame: Value) {
        let id = frame["id"].to_string();
        let oldest_attempt = self.attempts.get_mut(&id).and_then(VecDeque::pop_front);
        if let Some(waiter) = oldest_attempt.or_else(|| self.stray_frames.remove(&id)) {
            waiter.send(frame).ok();
        }
    }
}
