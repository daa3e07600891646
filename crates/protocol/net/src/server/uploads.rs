//! The upload listener, which leaves a receipt of every upload, stored or not.

use std::sync::Arc;

use hyper::{Request, StatusCode, body::Incoming};
use readyproof_http::{Rejection, Reply};
use readyproof_protocol_core::UploadReceipt;

use super::{shared_receiver::rejection, state::ServerState};
use crate::upload::{Declared, check_route};

pub async fn handle(state: Arc<ServerState>, request: Request<Incoming>) -> Result<Reply, Rejection> {
    check_route(&request)?;
    state.receiver.call(|receiver| receiver.require_room()).map_err(rejection)?;
    let declared = Declared::of(request.headers());
    let stored = state.uploads.receive(request, &declared, &state.authenticator).await;

    let (status, reference) = match &stored {
        Ok(reference) => (StatusCode::CREATED, Some(reference.clone())),
        Err(rejection) => (rejection.status, None),
    };
    let receipt =
        UploadReceipt { status: status.as_u16(), size: declared.size, sha256: declared.sha256.clone(), reference };
    state.receiver.call(|receiver| receiver.handle_upload(receipt));
    Ok(declared.confirm(&stored?))
}
