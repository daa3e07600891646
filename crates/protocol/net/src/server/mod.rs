//! The lifecycle server: an event transport, a control listener and an upload listener around one
//! receiver.

mod control;
mod desk;
mod events;
mod stdio;

use std::{path::PathBuf, sync::Arc};

use futures::FutureExt;
use hyper::{Request, body::Incoming};
use readyproof_http::{Listener, Rejection, Reply, TlsFiles};
use readyproof_protocol_core::{Auth, Receiver, Suite};
use readyproof_protocol_schema::Schema;
use serde::Deserialize;
use tokio::{
    runtime,
    sync::{mpsc, oneshot},
    task::JoinHandle,
};
use tokio_util::sync::CancellationToken;

use self::desk::Desk;
use crate::{
    Result,
    files::{Readiness, parse_quietly, read_scenarios, write_json_file},
    limits::Limits,
    upload::{Credential, Declared, Uploads},
};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Transport {
    Http,
    Stdio,
}

/// Unknown keys are ignored, since one runner writes configurations for every SDK.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    #[serde(default)]
    suite: Suite,
    transport: Transport,
    readiness_file: Option<PathBuf>,
    scenario_file: PathBuf,
    #[serde(default)]
    auth: EventAuth,
    upload_auth: Option<Credential>,
    #[serde(default)]
    limits: Limits,
}

#[derive(Default, Deserialize)]
struct EventAuth {
    #[serde(flatten)]
    auth: Auth,
    #[serde(default)]
    scope: String,
}

struct Shared {
    desk: Desk,
    uploads: Uploads,
    suite: Suite,
    auth: Auth,
    /// The content scope of events.
    scope: String,
    limits: Limits,
    stop: CancellationToken,
}

pub struct Server {
    pub readiness: Readiness,
    shared: Arc<Shared>,
}

impl Server {
    /// The task ends when the server has stopped, with an error if its stdio peer was at fault.
    pub fn start(config_json: &str) -> Result<(Self, JoinHandle<Result<()>>)> {
        let Config {
            suite,
            transport,
            readiness_file,
            scenario_file,
            auth: EventAuth { auth, scope },
            upload_auth,
            limits,
        } = parse_quietly("config", config_json)?;
        if transport == Transport::Stdio && !matches!(auth, Auth::None) {
            return Err("config.auth: stdio rests on process trust, so its mode must be `none`".into());
        }
        let mut receiver = Receiver::new(suite, limits.max_upload_bytes, limits.max_receipt_bytes);
        read_scenarios(&scenario_file)?.try_for_each(|scenario| receiver.learn(&scenario?))?;
        let tls = match &auth {
            Auth::Mtls { ca_file, cert_file, key_file } => {
                Some(TlsFiles { authority: ca_file.clone(), certificate: cert_file.clone(), key: key_file.clone() })
            }
            _ => None,
        };
        let events = (transport == Transport::Http)
            .then(|| Listener::bind(0, tls.as_ref(), limits.read_timeout()))
            .transpose()?;
        let control = Listener::bind(0, None, limits.read_timeout())?;
        let (uploads, upload_listener, upload_endpoint) = Uploads::open(upload_auth.into_iter().collect(), limits)?;
        let endpoint = events.as_ref().map(|listener| listener.url.clone());
        let readiness =
            Readiness { endpoint, control_endpoint: control.url.clone(), upload_endpoint, pid: std::process::id() };
        readiness_file.map_or(Ok(()), |path| write_json_file(&path, &readiness))?;
        // Not before the readiness file, which should not wait for it.
        std::thread::spawn(|| [Schema::ObserveNotification, Schema::InterceptRequest].map(Schema::prepare));

        let (stdout, frames) = mpsc::unbounded_channel();
        let desk = Desk::new(receiver, events.is_none().then_some(stdout));
        let shared = Arc::new(Shared { desk, uploads, suite, auth, scope, limits, stop: CancellationToken::new() });
        let events = match events {
            Some(listener) => on_own_thread(shared.serve(listener, events::handle)).boxed(),
            None => stdio::serve(Arc::clone(&shared), frames).boxed(),
        };
        let (control, uploads) = (shared.serve(control, control::handle), shared.serve(upload_listener, upload));
        let server = Self { readiness, shared: Arc::clone(&shared) };
        let task = tokio::spawn(async move {
            let (result, (), ()) = tokio::join!(events, control, uploads);
            shared.uploads.discard().await;
            result
        });
        Ok((server, task))
    }

    pub fn receipts(&self) -> String {
        self.shared.desk.with(|receiver| receiver.export_receipts())
    }

    pub fn stop(&self) {
        self.shared.stop.cancel();
    }
}

impl Shared {
    fn serve<F>(
        self: &Arc<Self>,
        listener: Listener,
        handle: fn(Arc<Self>, Request<Incoming>) -> F,
    ) -> impl Future<Output = ()> + use<F>
    where
        F: Future<Output = std::result::Result<Reply, Rejection>> + Send + 'static,
    {
        let shared = Arc::clone(self);
        listener.serve(self.stop.clone(), move |request| handle(Arc::clone(&shared), request))
    }

    fn is_stored(&self, reference: &str) -> bool {
        self.uploads.find(reference, &self.scope).is_some()
    }
}

/// Events take turns at the desk anyway, and on a pool each would also wake a second thread.
async fn on_own_thread(serving: impl Future<Output = ()> + Send + 'static) -> Result<()> {
    let (sender, ended) = oneshot::channel();
    std::thread::spawn(move || {
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        sender.send(runtime.map(|runtime| runtime.block_on(serving)))
    });
    ended.await.map_err(|_| "the event listener failed")?.map_err(|error| format!("cannot serve events: {error}"))
}

async fn upload(shared: Arc<Shared>, request: Request<Incoming>) -> std::result::Result<Reply, Rejection> {
    Uploads::route(&request)?;
    shared.desk.with(|receiver| receiver.require_room()).map_err(desk::rejection)?;
    let declared = Declared::of(request.headers());
    let stored = shared.uploads.receive(request, &declared, |token| shared.auth.accepts(token)).await;
    let status = stored.as_ref().map_or_else(|rejection| rejection.0.as_u16(), |_| 201);
    shared.desk.with(|receiver| {
        receiver.handle_upload(status, declared.size, declared.sha256.as_deref(), stored.as_deref().ok())
    });
    Ok(Uploads::created(&stored?, &declared))
}
