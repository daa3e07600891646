//! The DevTools protocol over Chromium's debugging pipe: NUL-terminated JSON in both directions.
//!
//! Messages hold cookies, request headers and console output. None is ever logged.

use std::{collections::HashMap, sync::Arc};

use chromiumoxide::{Command, types::MethodId};
use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{json, value::RawValue};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::UnixStream,
    sync::{SetOnce, mpsc, oneshot},
};

/// Why a call has no result. Every failure is sorted into one of these here, and callers match on that.
#[derive(Debug)]
pub enum CallError {
    BrowserLost,
    /// The call's page or frame detached or crashed before it answered.
    SessionEnded,
    /// Chromium answered with an error. Its wording changes between versions, so it is only ever shown.
    Refused {
        explanation: String,
    },
    UnreadableReply {
        method: MethodId,
    },
}

pub struct Event<'a> {
    pub session: Option<&'a str>,
    pub method: &'a str,
    params: &'a RawValue,
}

impl Event<'_> {
    pub fn params<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params.get()).ok()
    }
}

pub struct Connection {
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    calls: Mutex<Calls>,
    lost: SetOnce<()>,
}

#[derive(Default)]
struct Calls {
    last_id: i32,
    waiting: HashMap<i32, Waiter>,
}

struct Waiter {
    session: Option<String>,
    reply: oneshot::Sender<Result<Box<RawValue>, CallError>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    id: Option<i32>,
    result: Option<Box<RawValue>>,
    error: Option<ErrorReply>,
    session_id: Option<&'a str>,
    method: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct ErrorReply {
    message: String,
}

impl Connection {
    /// `on_event` runs before any later reply is delivered, so a caller that has its reply also
    /// sees the effect of every earlier event.
    pub fn open(mut pipe: UnixStream, on_event: impl Fn(&Self, &Event) + Send + Sync + 'static) -> Arc<Self> {
        let (outgoing, mut queue) = mpsc::unbounded_channel::<Vec<u8>>();
        let connection = Arc::new(Self { outgoing, calls: Mutex::default(), lost: SetOnce::new() });
        let shared = Arc::clone(&connection);
        tokio::spawn(async move {
            let (reader, mut writer) = pipe.split();
            let read = async {
                let mut messages = BufReader::new(reader).split(0);
                while let Ok(Some(bytes)) = messages.next_segment().await {
                    shared.receive(&bytes, &on_event);
                }
            };
            let write = async {
                while let Some(bytes) = queue.recv().await {
                    if writer.write_all(&bytes).await.is_err() {
                        break;
                    }
                }
            };
            tokio::select! {
                () = read => {}
                () = write => {}
                () = shared.lost() => {}
            }
            shared.close();
        });
        connection
    }

    /// The caller sets the deadline.
    pub async fn call<C: Command>(&self, session: Option<&str>, command: C) -> Result<C::Response, CallError> {
        self.call_as(session, command).await
    }

    /// Reads only the part of the response that `T` names.
    pub async fn call_as<T: DeserializeOwned>(
        &self,
        session: Option<&str>,
        command: impl Command,
    ) -> Result<T, CallError> {
        let (reply, replied) = oneshot::channel();
        self.send(session, &command, Some(Waiter { session: session.map(String::from), reply }));
        let result = tokio::select! {
            biased;
            result = replied => result.map_err(|_| CallError::SessionEnded)??,
            () = self.lost() => return Err(CallError::BrowserLost),
        };
        serde_json::from_str(result.get()).map_err(|_| CallError::UnreadableReply { method: command.identifier() })
    }

    /// Sends a command without waiting for its result.
    pub fn notify(&self, session: Option<&str>, command: impl Command) {
        self.send(session, &command, None);
    }

    /// Chromium never answers the calls of a session that has detached or crashed.
    pub fn abandon_session(&self, session: &str) {
        self.calls.lock().waiting.retain(|_, waiter| waiter.session.as_deref() != Some(session));
    }

    pub fn close(&self) {
        self.lost.set(()).ok();
    }

    pub fn is_lost(&self) -> bool {
        self.lost.initialized()
    }

    pub async fn lost(&self) {
        self.lost.wait().await;
    }

    fn send(&self, session: Option<&str>, command: &impl Command, waiter: Option<Waiter>) {
        let mut message = json!({ "method": command.identifier(), "params": command });
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        let mut calls = self.calls.lock();
        calls.last_id = calls.last_id.checked_add(1).unwrap_or(1);
        let id = calls.last_id;
        if let Some(waiter) = waiter {
            calls.waiting.insert(id, waiter);
        }
        message["id"] = id.into();
        self.outgoing.send(format!("{message}\0").into_bytes()).ok();
    }

    fn receive(&self, bytes: &[u8], on_event: &impl Fn(&Self, &Event)) {
        let Ok(message) = serde_json::from_slice::<Message>(bytes) else { return };
        if let (Some(method), Some(params)) = (message.method, message.params) {
            on_event(self, &Event { session: message.session_id, method, params });
            return;
        }
        let Some(id) = message.id else { return };
        let Some(waiter) = self.calls.lock().waiting.remove(&id) else { return };
        let reply = match (message.result, message.error) {
            (Some(result), _) => Ok(result),
            (None, Some(error)) => Err(CallError::Refused { explanation: error.message }),
            (None, None) => Err(CallError::Refused { explanation: String::new() }),
        };
        waiter.reply.send(reply).ok();
    }
}
