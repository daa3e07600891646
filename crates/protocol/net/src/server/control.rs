//! The control listener. It has no credentials, so it keeps web pages out.

use std::sync::Arc;

use hyper::{Method, Request, StatusCode, body::Incoming};
use readyproof_http::{Rejection, Reply, read_body, refuse_browsers, text_reply};
use readyproof_protocol_core::{Receiver, Ticket};
use serde_json::Value;

use super::{
    listing,
    shared_receiver::{STDOUT, rejection},
    state::ServerState,
};
use crate::transport::Transport;

/// A wait keeps its arguments for as long as it lasts.
const MAX_WAIT_BYTES: usize = 4096;

enum Route {
    Health,
    Receipts,
    Command(Command),
}

enum Command {
    Wait,
    WaitObserved,
    Release,
    Mark,
    Emit,
    Shutdown,
}

pub async fn handle(state: Arc<ServerState>, request: Request<Incoming>) -> Result<Reply, Rejection> {
    refuse_browsers(request.headers())?;
    let (head, body) = request.into_parts();
    let json = match (head.method, route(head.uri.path())?) {
        (Method::GET, Route::Health) => r#"{"ready":true}"#,
        (Method::GET, Route::Receipts) => {
            state.audit(None);
            return Ok(listing::reply(state));
        }
        (Method::POST, Route::Command(command)) => {
            let arguments = read_arguments(&state, &command, body).await?;
            carry_out(&state, command, &arguments).await?;
            r#"{"ok":true}"#
        }
        _ => return Err(Rejection::new(405, "this route takes another method")),
    };
    Ok(text_reply(StatusCode::OK, json))
}

fn route(path: &str) -> Result<Route, Rejection> {
    Ok(match path {
        "/health" => Route::Health,
        "/receipts" => Route::Receipts,
        "/wait" => Route::Command(Command::Wait),
        "/wait-observed" => Route::Command(Command::WaitObserved),
        "/release" => Route::Command(Command::Release),
        "/mark" => Route::Command(Command::Mark),
        "/emit" => Route::Command(Command::Emit),
        "/shutdown" => Route::Command(Command::Shutdown),
        _ => return Err(Rejection::new(404, "there is no such route")),
    })
}

async fn read_arguments(state: &ServerState, command: &Command, body: Incoming) -> Result<Value, Rejection> {
    let max_bytes = match command {
        Command::Wait | Command::WaitObserved => state.limits.max_message_bytes.min(MAX_WAIT_BYTES),
        _ => state.limits.max_message_bytes,
    };
    let bytes = read_body(body, max_bytes, state.limits.read_timeout()).await?;
    if bytes.is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_slice(&bytes).map_err(|error| Rejection::new(400, format!("the body is not JSON: {error}")))
}

async fn carry_out(state: &ServerState, command: Command, arguments: &Value) -> Result<(), Rejection> {
    match command {
        Command::Wait => wait(state, text(arguments, "id")?, count(arguments)?, Receiver::handle_wait).await,
        Command::WaitObserved => {
            wait(state, text(arguments, "eventId")?, count(arguments)?, Receiver::handle_wait_observed).await
        }
        Command::Release => {
            let id = text(arguments, "id")?;
            state.receiver.call(|receiver| receiver.handle_release(id)).map_err(rejection)
        }
        Command::Mark => {
            let scenario = text(arguments, "scenario")?;
            let kind = text(arguments, "kind")?;
            let id = text(arguments, "id")?;
            let kind = kind.parse().map_err(|problem| Rejection::new(400, problem))?;
            state.receiver.call(|receiver| receiver.handle_mark(scenario, kind, id)).map_err(rejection)
        }
        Command::Emit => {
            if state.transport != Transport::Stdio {
                return Err(Rejection::new(400, "only stdio can carry a stray frame"));
            }
            state.receiver.call(|receiver| receiver.handle_emit(&arguments["response"], STDOUT)).map_err(rejection)
        }
        Command::Shutdown => {
            state.stop.cancel();
            Ok(())
        }
    }
}

async fn wait(
    state: &ServerState,
    id: &str,
    count: usize,
    begin_wait: fn(&mut Receiver, &str, usize, Ticket),
) -> Result<(), Rejection> {
    let call = |receiver: &mut Receiver, ticket| {
        begin_wait(receiver, id, count, ticket);
        Ok(())
    };
    state.receiver.call_and_wait(id, state.limits.wait_timeout(), &state.stop, call).await?;
    Ok(())
}

fn text<'a>(arguments: &'a Value, key: &str) -> Result<&'a str, Rejection> {
    arguments[key].as_str().ok_or_else(|| Rejection::new(400, format!("`{key}` must be a string")))
}

fn count(arguments: &Value) -> Result<usize, Rejection> {
    let Some(count) = arguments.get("count") else { return Ok(1) };
    match count.as_u64() {
        Some(count) => Ok(count as usize),
        None => Err(Rejection::new(400, "`count` must be a whole number")),
    }
}
