//! Events over HTTP.

use std::sync::Arc;

use hyper::{Request, StatusCode, body::Incoming};
use readyproof_http::{Rejection, Reply, bearer_token, read_body, refuse_browsers, text_reply};
use readyproof_protocol_core::{Message, Method};

use super::{Shared, desk::rejection};

pub(super) async fn handle(shared: Arc<Shared>, request: Request<Incoming>) -> Result<Reply, Rejection> {
    let (id, message) = read(&shared, request).await?;
    let answer = shared.desk.ask(&id, shared.limits.hold_timeout(), &shared.stop, |receiver, ticket| {
        receiver.handle_message(message, ticket, |reference| shared.is_stored(reference))
    });
    Ok(match answer.await? {
        Some(json) => text_reply(StatusCode::OK, json.to_string()),
        None => {
            let mut reply = Reply::default();
            *reply.status_mut() = StatusCode::NO_CONTENT;
            reply
        }
    })
}

/// Apart from `handle`, so that a held request keeps none of its buffers.
async fn read(shared: &Shared, request: Request<Incoming>) -> Result<(String, Message), Rejection> {
    refuse_browsers(request.headers())?;
    if shared.auth.needs_token() && !shared.auth.accepts(bearer_token(request.headers())?) {
        return Err(Rejection::new(401, "the token was not accepted"));
    }
    let method = Method::find(|method| method.path() == request.uri().path())
        .ok_or_else(|| Rejection::new(404, "there is no such route"))?;
    if request.method() != hyper::Method::POST {
        return Err(Rejection::new(405, "send events with POST"));
    }
    let body = read_body(request.into_body(), shared.limits.max_message_bytes, shared.limits.read_timeout()).await?;
    let message = Message::parse(&body, Some(method)).map_err(rejection)?;
    Ok((message.event_id().into(), message))
}
