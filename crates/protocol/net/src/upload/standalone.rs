//! An upload receiver with no lifecycle server around it.

use std::sync::Arc;

use hyper::{Request, body::Incoming};
use readyproof_http::{Rejection, Reply};
use readyproof_protocol_core::Authenticator;
use serde::Deserialize;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use super::{
    request::{Declared, check_route, listen},
    store::{Credential, UploadStore},
};
use crate::{Result, limits::Limits};

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(rename = "UploadReceiverConfig")]
pub struct UploadServerConfig {
    credentials: Vec<Credential>,
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    limits: Limits,
}

pub struct UploadServer {
    pub endpoint: String,
    store: Arc<UploadStore>,
    stop: CancellationToken,
}

impl UploadServer {
    /// The task ends once the server has been stopped and its bytes are gone.
    pub fn start(config: UploadServerConfig) -> Result<(Self, JoinHandle<()>)> {
        let store = Arc::new(UploadStore::open(config.credentials, config.limits)?);
        let (listener, endpoint) = listen(&config.limits)?;
        let server = Self { endpoint, store: Arc::clone(&store), stop: CancellationToken::new() };
        let stop = server.stop.clone();
        let task = tokio::spawn(async move {
            let for_requests = Arc::clone(&store);
            listener.serve(stop, move |request| handle(Arc::clone(&for_requests), request)).await;
            store.discard();
        });
        Ok((server, task))
    }

    /// `None` unless `reference` was uploaded in this scope.
    pub fn read(&self, reference: &str, scope: &str) -> Option<Vec<u8>> {
        self.store.read(reference, scope)
    }

    pub fn stop(&self) {
        self.stop.cancel();
    }
}

async fn handle(store: Arc<UploadStore>, request: Request<Incoming>) -> Result<Reply, Rejection> {
    check_route(&request)?;
    let declared = Declared::of(request.headers());
    let reference = store.receive(request, &declared, &Authenticator::NoToken).await?;
    Ok(declared.confirm(&reference))
}
