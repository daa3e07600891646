//! A context's proxy. It forwards nothing: it notes which origin was asked for, and hangs up.
//!
//! Every request of the context that is not bypassed arrives here, whether a page, a frame, a
//! worker, a redirect or a WebSocket made it.

use std::{
    collections::BTreeSet,
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use hyper::{Method, Request, Response, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::{
    io::AsyncReadExt,
    net::{TcpListener, TcpStream},
    time,
};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

const MAX_LISTED_ORIGINS: usize = 50;
const MAX_ORIGIN_LENGTH: usize = 300;
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(5);
const TLS_HANDSHAKE: u8 = 0x16;

static OWN_PORTS: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());

/// Whether one of these proxies listens on the port.
pub fn is_own_port(port: u16) -> bool {
    OWN_PORTS.lock().contains(&port)
}

#[derive(Clone, Default)]
pub struct RefusedOrigins(Arc<Mutex<BTreeSet<String>>>);

impl RefusedOrigins {
    pub fn add(&self, origin: String) {
        let mut origins = self.0.lock();
        if origins.len() < MAX_LISTED_ORIGINS && origin.len() <= MAX_ORIGIN_LENGTH {
            origins.insert(origin);
        }
    }

    pub fn list(&self) -> Vec<String> {
        self.0.lock().iter().cloned().collect()
    }

    fn add_url(&self, url: &str) {
        if let Ok(url) = Url::parse(url) {
            self.add(url.origin().ascii_serialization());
        }
    }
}

pub struct RefusingProxy {
    pub address: SocketAddr,
    _listener: AbortOnDropHandle<()>,
}

impl RefusingProxy {
    pub async fn start(refused: RefusedOrigins) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        OWN_PORTS.lock().insert(address.port());
        let accept = tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => {
                        tokio::spawn(time::timeout(CONNECTION_TIMEOUT, serve(stream, refused.clone())));
                    }
                    // Keep listening. If the port were freed, whoever took it would become the context's proxy.
                    Err(_) => time::sleep(Duration::from_millis(100)).await,
                }
            }
        });
        Ok(Self { address, _listener: AbortOnDropHandle::new(accept) })
    }
}

impl Drop for RefusingProxy {
    fn drop(&mut self) {
        OWN_PORTS.lock().remove(&self.address.port());
    }
}

async fn serve(stream: TcpStream, refused: RefusedOrigins) {
    let service = service_fn(|request| std::future::ready(refuse(request, &refused)));
    http1::Builder::new().serve_connection(TokioIo::new(stream), service).with_upgrades().await.ok();
}

fn refuse(request: Request<Incoming>, refused: &RefusedOrigins) -> io::Result<Response<String>> {
    if request.method() == Method::CONNECT {
        tokio::spawn(time::timeout(CONNECTION_TIMEOUT, refuse_tunnel(request, refused.clone())));
        return Ok(Response::new(String::new()));
    }
    refused.add_url(&request.uri().to_string());
    // Hang up, since any response, even an error status, would load as that origin's own.
    Err(io::ErrorKind::ConnectionAborted.into())
}

/// A tunnel names only a host and port. Its first byte tells HTTPS from a plain WebSocket.
async fn refuse_tunnel(request: Request<Incoming>, refused: RefusedOrigins) {
    let authority = request.uri().to_string();
    let Ok(tunnel) = hyper::upgrade::on(request).await else { return };
    let Ok(first_byte) = TokioIo::new(tunnel).read_u8().await else { return };
    let scheme = if first_byte == TLS_HANDSHAKE { "https" } else { "http" };
    refused.add_url(&format!("{scheme}://{authority}"));
}
