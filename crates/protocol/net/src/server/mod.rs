//! The lifecycle server: an event transport, a control listener and an upload listener around one
//! receiver.

mod audit;
mod config;
mod control;
mod events;
mod listing;
mod outbox;
mod shared_receiver;
mod state;
mod stdio;
mod uploads;

use std::{sync::Arc, thread};

use futures::FutureExt;
use hyper::{Request, body::Incoming};
use readyproof_http::{Listener, Rejection, Reply};
use readyproof_protocol_core::{Receipts, Receiver};
use readyproof_protocol_schema::Schema;
use tokio::{runtime, sync::oneshot, task::JoinHandle};
use tokio_util::sync::CancellationToken;

pub use self::{
    audit::{Audit, ClientFault},
    config::ServerConfig,
};
use self::{config::AuthMode, outbox::Outbox, shared_receiver::SharedReceiver, state::ServerState};
use crate::{
    Result,
    files::{read_scenarios, write_json_file},
    readiness::Readiness,
    transport::{STDIO_HAS_NO_AUTH, Transport},
    upload::{self, UploadStore},
};

pub struct Server {
    pub readiness: Readiness,
    state: Arc<ServerState>,
}

impl Server {
    /// The task ends when the server has stopped, with an error if its stdio peer was at fault.
    pub fn start(config: ServerConfig) -> Result<(Self, JoinHandle<Result<()>>)> {
        let ServerConfig { suite, transport, readiness_file, scenario_file, auth, upload_auth, limits, audit } = config;
        if transport == Transport::Stdio && !matches!(auth.mode, AuthMode::None) {
            return Err(STDIO_HAS_NO_AUTH.into());
        }
        let mut receiver = Receiver::new(suite, limits.max_upload_bytes, limits.max_receipt_bytes);
        for scenario in read_scenarios(&scenario_file)? {
            receiver.add_scenario(&scenario?)?;
        }

        let event_listener = match transport {
            Transport::Http => Some(Listener::bind(0, auth.mode.tls(), limits.read_timeout())?),
            Transport::Stdio => None,
        };
        let control_listener = Listener::bind(0, None, limits.read_timeout())?;
        let upload_store = UploadStore::open(upload_auth.into_iter().collect(), limits)?;
        let (upload_listener, upload_endpoint) = upload::listen(&limits)?;
        let readiness = Readiness {
            endpoint: event_listener.as_ref().map(|listener| listener.url.clone()),
            control_endpoint: control_listener.url.clone(),
            upload_endpoint,
            pid: std::process::id(),
        };
        if let Some(path) = readiness_file {
            write_json_file(&path, &readiness)?;
        }
        // Compiling the schemas starts only now, so that it does not delay the readiness file.
        thread::spawn(|| {
            Schema::ObserveNotification.prepare();
            Schema::InterceptRequest.prepare();
        });

        let outbox = Arc::new(Outbox::default());
        let state = Arc::new(ServerState {
            suite,
            transport,
            receiver: SharedReceiver::new(receiver, Arc::clone(&outbox)),
            uploads: upload_store,
            authenticator: auth.mode.into_authenticator(),
            event_scope: auth.scope,
            limits,
            auditor: audit,
            stop: CancellationToken::new(),
        });
        let events = match event_listener {
            Some(listener) => on_own_thread(serve(&state, listener, events::handle)).boxed(),
            None => stdio::serve(Arc::clone(&state), outbox).boxed(),
        };
        let control = serve(&state, control_listener, control::handle);
        let uploads = serve(&state, upload_listener, uploads::handle);
        let server = Self { readiness, state: Arc::clone(&state) };
        let task = tokio::spawn(async move {
            let (result, (), (), ()) = tokio::join!(events, control, uploads, audit_until_stopped(&state));
            state.uploads.discard();
            result
        });
        Ok((server, task))
    }

    pub fn receipts(&self) -> Receipts {
        self.state.receiver.receipts()
    }

    pub fn stop(&self) {
        self.state.stop.cancel();
    }
}

async fn audit_until_stopped(state: &ServerState) {
    let Some(auditor) = &state.auditor else { return };
    state.stop.run_until_cancelled(auditor.watch_for_stall(&state.receiver)).await;
    state.audit(None);
}

fn serve<F>(
    state: &Arc<ServerState>,
    listener: Listener,
    handle: fn(Arc<ServerState>, Request<Incoming>) -> F,
) -> impl Future<Output = ()> + use<F>
where
    F: Future<Output = Result<Reply, Rejection>> + Send + 'static,
{
    let state = Arc::clone(state);
    listener.serve(state.stop.clone(), move |request| handle(Arc::clone(&state), request))
}

/// Events take the receiver's lock one at a time anyway. On a pool, each would also wake a second thread.
async fn on_own_thread(serving: impl Future<Output = ()> + Send + 'static) -> Result<()> {
    let (sender, ended) = oneshot::channel();
    thread::spawn(move || {
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let served = runtime.map(|runtime| runtime.block_on(serving));
        sender.send(served).ok();
    });
    let served = ended.await.map_err(|_| "the event listener failed")?;
    served.map_err(|error| format!("cannot serve events: {error}"))
}
