//! Events over HTTP.

use std::sync::Arc;

use hyper::{Request, StatusCode, body::Incoming};
use readyproof_http::{Rejection, Reply, bearer_token, read_body, refuse_browsers, text_reply};
use readyproof_protocol_core::{Message, Method};

use super::{shared_receiver::rejection, state::ServerState};

pub async fn handle(state: Arc<ServerState>, request: Request<Incoming>) -> Result<Reply, Rejection> {
    let (id, message) = read(&state, request).await?;
    let answer = state.receiver.call_and_wait(&id, state.limits.hold_timeout(), &state.stop, |receiver, ticket| {
        receiver.handle_message(message, ticket, |reference| state.is_stored(reference))
    });
    match answer.await? {
        Some(json) => Ok(text_reply(StatusCode::OK, json.to_string())),
        None => Ok(no_content()),
    }
}

/// Gives the event's id and the message. This is a function of its own so that the request's
/// buffers are freed before the request is held.
async fn read(state: &ServerState, request: Request<Incoming>) -> Result<(String, Message), Rejection> {
    refuse_browsers(request.headers())?;
    if state.authenticator.needs_token() && !state.authenticator.accepts(bearer_token(request.headers())?) {
        return Err(Rejection::new(401, "the token was not accepted"));
    }
    let Some(method) = Method::find(|method| method.path() == request.uri().path()) else {
        return Err(Rejection::new(404, "there is no such route"));
    };
    if request.method() != hyper::Method::POST {
        return Err(Rejection::new(405, "send events with POST"));
    }
    let body = read_body(request.into_body(), state.limits.max_message_bytes, state.limits.read_timeout()).await?;
    let message = Message::parse(&body, Some(method)).map_err(rejection)?;
    Ok((message.event_id().into(), message))
}

fn no_content() -> Reply {
    let mut reply = Reply::default();
    *reply.status_mut() = StatusCode::NO_CONTENT;
    reply
}
