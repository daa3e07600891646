//! Events over HTTP.

use std::sync::Arc;

use hyper::{
    Request, StatusCode,
    body::{Bytes, Incoming},
};
use readyproof_http::{Rejection, Reply, bearer_token, read_body, refuse_browsers, text_reply};
use readyproof_protocol_core::{Message, Method, Suite};

use super::{audit::ClientFault, shared_receiver::rejection, state::ServerState};

pub async fn handle(state: Arc<ServerState>, request: Request<Incoming>) -> Result<Reply, Rejection> {
    answer(&state, request).await.inspect_err(|rejection| {
        match rejection.status.as_u16() {
            401 => state.audit(Some(ClientFault::Unauthenticated)),
            // The catalogue suite sends bad events on purpose.
            400 | 409 if state.suite == Suite::Lifecycle => {
                state.audit(Some(ClientFault::Refused(rejection.message.clone())));
            }
            _ => {}
        }
    })
}

async fn answer(state: &ServerState, request: Request<Incoming>) -> Result<Reply, Rejection> {
    let (id, message) = read(state, request).await?;
    let answer = state.receiver.call_and_wait(&id, state.limits.hold_timeout(), &state.stop, |receiver, ticket| {
        receiver.handle_message(message, ticket, |reference| state.is_stored(reference))
    });
    match answer.await? {
        // Not copied, so that peers who leave it unread cost nothing.
        Some(json) => Ok(text_reply(StatusCode::OK, Bytes::from_owner(Arc::<[u8]>::from(json)))),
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
