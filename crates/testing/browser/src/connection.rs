//! The DevTools protocol over Chromium's debugging pipe: NUL-terminated JSON in both directions.
//!
//! Messages hold cookies, request headers and console output. None is ever logged.

use std::{collections::HashMap, sync::Arc};

use chromiumoxide::Command;
use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{json, value::RawValue};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::UnixStream,
    sync::{SetOnce, mpsc, oneshot},
};

#[derive(Debug)]
pub enum CallError {
    Lost,
    /// Chromium answered with an error, or the call's target went away.
    Refused(String),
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
    error: Option<Refusal>,
    session_id: Option<&'a str>,
    method: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Refusal {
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
                while let Some(bytes) = queue.recv().await
                    && writer.write_all(&bytes).await.is_ok()
                {}
            };
            tokio::select! { () = read => {}, () = write => {}, () = shared.lost() => {} }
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
            result = replied => result.map_err(|_| CallError::Refused("the page went away".into()))??,
            () = self.lost() => return Err(CallError::Lost),
        };
        serde_json::from_str(result.get())
            .map_err(|_| CallError::Refused(format!("an unreadable reply to {}", command.identifier())))
    }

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
        calls.waiting.extend(waiter.map(|waiter| (id, waiter)));
        message["id"] = id.into();
        self.outgoing.send(format!("{message}\0").into_bytes()).ok();
    }

    fn receive(&self, bytes: &[u8], on_event: &impl Fn(&Self, &Event)) {
        let Ok(message) = serde_json::from_slice::<Message>(bytes) else { return };
        if let (Some(method), Some(params)) = (message.method, message.params) {
            on_event(self, &Event { session: message.session_id, method, params });
        } else if let Some(waiter) = message.id.and_then(|id| self.calls.lock().waiting.remove(&id)) {
            let refusal = || CallError::Refused(message.error.map(|error| error.message).unwrap_or_default());
            waiter.reply.send(message.result.ok_or_else(refusal)).ok();
        }
    }
}
