//! A loopback listener, and what its handlers need to read a request and answer it.

use std::{convert::Infallible, io, net::Ipv4Addr, sync::Arc, time::Duration};

use bytes::Bytes;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::{
    HeaderMap, Request, Response, StatusCode,
    body::{Body, Incoming},
    header,
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpSocket},
    task::JoinSet,
    time,
};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use crate::tls::TlsFiles;

const BACKLOG: u32 = 4096;
/// How long a connection that we have finished with may go on sending.
const LINGER: Duration = Duration::from_secs(10);
/// How long answers that are under way get once the listener stops.
const STOP_GRACE: Duration = Duration::from_millis(500);

pub type Reply = Response<Full<Bytes>>;

/// A refusal. Its message is sent to the peer, so it must hold no secret.
#[derive(Debug)]
pub struct Rejection {
    pub status: StatusCode,
    pub message: String,
}

impl Rejection {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        Self { status, message: message.into() }
    }

    fn into_reply(self) -> Reply {
        let mut reply = json_reply(self.status, &serde_json::json!({ "error": self.message }));
        if self.status == StatusCode::UNAUTHORIZED {
            reply.headers_mut().insert(header::WWW_AUTHENTICATE, header::HeaderValue::from_static("Bearer"));
        }
        reply
    }
}

pub fn json_reply(status: StatusCode, value: &serde_json::Value) -> Reply {
    text_reply(status, value.to_string())
}

/// `json` is already JSON text.
pub fn text_reply(status: StatusCode, json: impl Into<Bytes>) -> Reply {
    let mut reply = Response::new(Full::new(json.into()));
    *reply.status_mut() = status;
    reply.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"));
    reply
}

pub struct Listener {
    /// The origin, with no trailing slash.
    pub url: String,
    /// Answers a peer that has finished sending. Without it, such a peer counts as gone.
    pub allows_half_close: bool,
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    read_timeout: Duration,
}

impl Listener {
    /// Port 0 is any free one.
    pub fn bind(port: u16, tls: Option<&TlsFiles>, read_timeout: Duration) -> Result<Self, String> {
        let tls = match tls {
            Some(files) => Some(TlsAcceptor::from(Arc::new(files.server_config()?))),
            None => None,
        };
        let cannot_listen = |error| format!("cannot listen on loopback: {error}");
        let socket = listen_on_loopback(port).map_err(cannot_listen)?;
        let address = socket.local_addr().map_err(cannot_listen)?;
        let scheme = if tls.is_some() { "https" } else { "http" };
        Ok(Self { url: format!("{scheme}://{address}"), allows_half_close: false, socket, tls, read_timeout })
    }

    /// Resolves once `stop` is cancelled and every connection has closed.
    pub async fn serve<H, F>(self, stop: CancellationToken, handle: H)
    where
        H: Fn(Request<Incoming>) -> F + Clone + Send + Sync + 'static,
        F: Future<Output = Result<Reply, Rejection>> + Send + 'static,
    {
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(self.read_timeout).half_close(self.allows_half_close);
        let mut connections = JoinSet::new();
        while let Some(accepted) = stop.run_until_cancelled(self.socket.accept()).await {
            // Forget the connections that have closed.
            while connections.try_join_next().is_some() {}
            let Ok((stream, _)) = accepted else {
                // Most likely out of file descriptors, which a closing connection will mend.
                time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            stream.set_nodelay(true).ok();
            let (builder, stop, handle) = (builder.clone(), stop.clone(), handle.clone());
            match &self.tls {
                None => connections.spawn(serve_connection(stream, builder, stop, handle)),
                Some(tls) => {
                    let handshake = time::timeout(self.read_timeout, tls.accept(stream));
                    connections.spawn(async move {
                        if let Ok(Ok(stream)) = handshake.await {
                            serve_connection(stream, builder, stop, handle).await;
                        }
                    })
                }
            };
        }
        drop(self.socket);
        let all_closed = async { while connections.join_next().await.is_some() {} };
        time::timeout(STOP_GRACE, all_closed).await.ok();
        connections.shutdown().await;
    }
}

fn listen_on_loopback(port: u16) -> io::Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    socket.listen(BACKLOG)
}

async fn serve_connection<H, F>(
    mut stream: impl AsyncRead + AsyncWrite + Unpin,
    builder: http1::Builder,
    stop: CancellationToken,
    handle: H,
) where
    H: Fn(Request<Incoming>) -> F,
    F: Future<Output = Result<Reply, Rejection>>,
{
    let service = service_fn(|request| {
        let reply = handle(request);
        async { Ok::<_, Infallible>(reply.await.unwrap_or_else(Rejection::into_reply)) }
    });
    {
        let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(&mut stream), service));
        if stop.run_until_cancelled(&mut connection).await.is_none() {
            connection.as_mut().graceful_shutdown();
            connection.await.ok();
        }
    }
    // Closing with unread input would reset the connection, and the peer would lose our answer.
    stream.shutdown().await.ok();
    let mut nowhere = tokio::io::sink();
    let discard_input = tokio::io::copy(&mut stream, &mut nowhere);
    stop.run_until_cancelled(time::timeout(LINGER, discard_input)).await;
}

pub async fn read_body(body: Incoming, max_bytes: usize, timeout: Duration) -> Result<Bytes, Rejection> {
    let too_long = || Rejection::new(413, format!("a message holds at most {max_bytes} bytes"));
    if body.size_hint().lower() > max_bytes as u64 {
        return Err(too_long());
    }
    match time::timeout(timeout, Limited::new(body, max_bytes).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_long()),
        Ok(Err(_)) => Err(Rejection::new(400, "the body was cut short")),
        Err(_) => Err(Rejection::new(408, format!("the body did not arrive within {} ms", timeout.as_millis()))),
    }
}

/// Two `Authorization` headers are refused, since a proxy in front may have believed the other.
pub fn bearer_token(headers: &HeaderMap) -> Result<&str, Rejection> {
    let mut values = headers.get_all(header::AUTHORIZATION).iter();
    let (Some(value), None) = (values.next(), values.next()) else {
        return Err(Rejection::new(401, "send exactly one Authorization header"));
    };
    match value.to_str().unwrap_or_default().split_once(' ') {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(token.trim()),
        _ => Err(Rejection::new(401, "send a bearer token")),
    }
}

/// Refuses a request from a web page. Any page can send requests to loopback, and one that controls
/// its own DNS can do so under its own host name.
pub fn refuse_browsers(headers: &HeaderMap) -> Result<(), Rejection> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let name = host.rsplit_once(':').map_or(host, |(name, _)| name);
    let is_from_a_page =
        headers.contains_key(header::ORIGIN) || headers.get("sec-fetch-site").is_some_and(|site| site != "none");
    if is_from_a_page || !["127.0.0.1", "localhost"].contains(&name) {
        return Err(Rejection::new(
            403,
            "this listener answers only programs that address it as 127.0.0.1 or localhost",
        ));
    }
    Ok(())
}
