//! The control listener. It has no credentials, so it keeps web pages out.

use std::sync::Arc;

use hyper::{Method, Request, StatusCode, body::Incoming};
use readyproof_http::{Rejection, Reply, read_body, refuse_browsers, text_reply};
use serde_json::Value;

use super::{Shared, desk::rejection};

const READS: [&str; 2] = ["/health", "/receipts"];
const COMMANDS: [&str; 6] = ["/wait", "/wait-observed", "/release", "/mark", "/emit", "/shutdown"];

pub(super) async fn handle(shared: Arc<Shared>, request: Request<Incoming>) -> Result<Reply, Rejection> {
    refuse_browsers(request.headers())?;
    let (head, body) = request.into_parts();
    let json = match (head.method, head.uri.path()) {
        (Method::GET, "/health") => r#"{"ready":true}"#.into(),
        (Method::GET, "/receipts") => shared.desk.with(|receiver| receiver.export_receipts()),
        (Method::POST, path) if COMMANDS.contains(&path) => {
            let body = read_body(body, shared.limits.max_message_bytes, shared.limits.read_timeout()).await?;
            let body = serde_json::from_slice(if body.is_empty() { b"{}" } else { &body });
            command(
                &shared,
                path,
                &body.map_err(|error| Rejection::new(400, format!("the body is not JSON: {error}")))?,
            )
            .await?;
            r#"{"ok":true}"#.into()
        }
        (_, path) if READS.contains(&path) || COMMANDS.contains(&path) => {
            return Err(Rejection::new(405, "this route takes another method"));
        }
        _ => return Err(Rejection::new(404, "there is no such route")),
    };
    Ok(text_reply(StatusCode::OK, json))
}

async fn command(shared: &Shared, path: &str, body: &Value) -> Result<(), Rejection> {
    let text = |key: &str| body[key].as_str().ok_or_else(|| Rejection::new(400, format!("`{key}` must be a string")));
    let Shared { desk, stop, limits, .. } = shared;
    match path {
        "/wait" | "/wait-observed" => {
            let id = text(if path == "/wait" { "id" } else { "eventId" })?;
            let count = body
                .get("count")
                .map_or(Some(1), Value::as_u64)
                .ok_or_else(|| Rejection::new(400, "`count` must be a whole number"))? as usize;
            let waited = desk.ask(id, limits.wait_timeout(), stop, |receiver, ticket| {
                if path == "/wait" {
                    receiver.handle_wait(id, count, ticket)
                } else {
                    receiver.handle_wait_observed(id, count, ticket)
                }
                Ok(())
            });
            waited.await?;
        }
        "/release" => {
            let id = text("id")?;
            desk.with(|receiver| receiver.require_room().map(|()| receiver.handle_release(id))).map_err(rejection)?;
        }
        "/mark" => {
            let (scenario, kind, id) = (text("scenario")?, text("kind")?, text("id")?);
            desk.with(|receiver| receiver.handle_mark(scenario, kind, id)).map_err(rejection)?;
        }
        "/emit" => {
            let stdout =
                desk.stdout.as_ref().ok_or_else(|| Rejection::new(400, "only stdio can carry a stray frame"))?;
            desk.with(|receiver| receiver.handle_emit(&body["response"]).map(|frame| _ = stdout.send(frame.into())))
                .map_err(rejection)?;
        }
        _ => stop.cancel(),
    }
    Ok(())
}
