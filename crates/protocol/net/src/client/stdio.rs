//! Events over a child's standard input and output.

use std::{
    collections::{HashMap, VecDeque},
    path::PathBuf,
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
    Config, MAX_MESSAGE_BYTES,
    connection::{Answer, InFlight},
    http::ClientAuth,
};
use crate::{
    Result,
    files::{Readiness, read_json_file, write_json_file},
};

const EXIT_GRACE: Duration = Duration::from_secs(2);

/// However this is dropped, or this process ends, the server's process group ends too.
pub struct StdioEvents {
    server: Supervised,
    stdin: ChildStdin,
    reader: Arc<Mutex<Reader>>,
}

/// By the JSON text of an id.
#[derive(Default)]
struct Reader {
    /// Oldest first.
    attempts: HashMap<String, VecDeque<oneshot::Sender<Value>>>,
    awaited_drops: HashMap<String, oneshot::Sender<Value>>,
    /// Why there will be no more frames.
    end: Option<String>,
}

impl StdioEvents {
    pub(super) async fn spawn(config: &Config) -> Result<(Self, Readiness)> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct ServerConfig {
            readiness_file: PathBuf,
        }
        if !matches!(config.auth, ClientAuth::None) {
            return Err("config.auth: stdio rests on process trust, so its mode must be `none`".into());
        }
        let ((program, arguments), server_config) = config
            .server_command
            .split_first()
            .zip(config.server_config.as_ref())
            .ok_or("config: stdio needs `serverCommand` and `serverConfig`")?;
        let ServerConfig { readiness_file } = read_json_file(server_config)?;
        let cwd = config.server_cwd.clone().unwrap_or(".".into());
        let readiness_file = cwd.join(readiness_file);
        // One from an earlier run would name a server that has gone.
        std::fs::remove_file(&readiness_file).ok();

        let failed = |error| format!("`{program}` could not be started: {error}");
        let mut command = Command::new(program);
        command.args(arguments).arg("--config").arg(std::path::absolute(server_config).map_err(failed)?);
        command.current_dir(cwd).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = private_folder().and_then(|folder| Supervised::spawn(command, folder)).map_err(failed)?;
        let (stdin, stdout) =
            server.child.stdin.take().zip(server.child.stdout.take()).ok_or("the server has no pipes")?;
        let noted = config
            .child_pid_file
            .as_ref()
            .map_or(Ok(()), |path| write_json_file(path, &json!({ "pid": server.child.id() })));
        let readiness = async { Readiness::await_file(noted.map(|()| &readiness_file)?, &mut server).await }.await;
        match readiness {
            Ok(readiness) => {
                let reader = Arc::default();
                tokio::spawn(read_frames(stdout, Arc::clone(&reader)));
                Ok((Self { server, stdin, reader }, readiness))
            }
            Err(error) => {
                server.end().await;
                Err(error)
            }
        }
    }

    pub async fn send(&mut self, method: Method, message: &Value) -> Result<InFlight> {
        let in_flight = match method {
            Method::Observe => async { Ok(Answer::Taken(Value::Null)) }.boxed(),
            _ => {
                let frame = self.frame(|reader, sender| {
                    reader.attempts.entry(message["id"].to_string()).or_default().push_back(sender)
                });
                frame.map(|frame| frame.map(Answer::Taken)).boxed()
            }
        };
        self.stdin
            .write_all(format!("{message}\n").as_bytes())
            .await
            .map_err(|error| format!("cannot write to the server: {error}"))?;
        Ok(in_flight)
    }

    /// Resolves when a frame with this id arrives that no attempt is waiting for.
    pub fn next_drop(&self, id: &Value) -> impl Future<Output = Result<()>> + use<> {
        self.frame(|reader, sender| _ = reader.awaited_drops.insert(id.to_string(), sender))
            .map(|frame| frame.map(drop))
    }

    pub async fn reap(mut self) {
        drop(self.stdin);
        tokio::time::timeout(EXIT_GRACE, self.server.wait()).await.ok();
        self.server.end().await;
    }

    fn frame(
        &self,
        register: impl FnOnce(&mut Reader, oneshot::Sender<Value>),
    ) -> futures::future::BoxFuture<'static, Result<Value>> {
        let ((sender, frame), reader) = (oneshot::channel(), Arc::clone(&self.reader));
        if let open @ Reader { end: None, .. } = &mut *self.reader.lock() {
            register(open, sender);
        }
        frame.map(move |frame| frame.map_err(|_| reader.lock().end.clone().unwrap_or_default())).boxed()
    }
}

async fn read_frames(stdout: ChildStdout, reader: Arc<Mutex<Reader>>) {
    let mut stdout = BufReader::new(stdout);
    let end = loop {
        let mut line = Vec::new();
        match (&mut stdout).take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line).await {
            Ok(MAX_MESSAGE_BYTES) => break format!("the server wrote a line of over {MAX_MESSAGE_BYTES} bytes"),
            Ok(0) | Err(_) => break "the server closed its stdout".into(),
            Ok(_) if line.trim_ascii().is_empty() => continue,
            Ok(_) => {}
        }
        let Ok(frame) = serde_json::from_slice::<Value>(&line) else {
            break "the server wrote a line that is not JSON".into();
        };
        let (id, mut reader) = (frame["id"].to_string(), reader.lock());
        let waiter =
            reader.attempts.get_mut(&id).and_then(VecDeque::pop_front).or_else(|| reader.awaited_drops.remove(&id));
        waiter.and_then(|waiter| waiter.send(frame).ok());
    };
    *reader.lock() = Reader { end: Some(end), ..Reader::default() };
}
