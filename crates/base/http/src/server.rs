//! A loopback listener, and what its handlers need to read a request and answer it.

use std::{convert::Infallible, io, net::Ipv4Addr, sync::Arc, time::Duration};

use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use http_body_util::{BodyExt, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::{
    HeaderMap, Request, Response, StatusCode,
    body::{Body, Frame, Incoming},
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

use crate::{
    share::{SMALL_BYTES, Share},
    tls::TlsFiles,
    write_deadline::WriteDeadline,
};

const BACKLOG: u32 = 4096;
/// With `BUFFER_BYTES`, this bounds the memory that connections take.
const MAX_CONNECTIONS: usize = 20_000;
const BUFFER_BYTES: usize = 16 << 10;
/// A refusal may quote what it refuses.
const MAX_REFUSAL_CHARACTERS: usize = 2000;
/// How long a connection that we have finished with may go on sending.
const LINGER: Duration = Duration::from_secs(10);
/// How long answers that are under way get once the listener stops.
const STOP_GRACE: Duration = Duration::from_millis(500);

pub type Reply = Response<UnsyncBoxBody<Bytes, io::Error>>;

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
        let message: String = self.message.chars().take(MAX_REFUSAL_CHARACTERS).collect();
        let mut reply = json_reply(self.status, &serde_json::json!({ "error": message }));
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
    reply_with(status, Full::new(json.into()).map_err(|never| match never {}).boxed_unsync())
}

/// A piece of JSON text is asked for only when the peer has taken those before it. An error ends the connection.
pub fn streamed_reply(pieces: impl Stream<Item = Result<Bytes, Rejection>> + Send + 'static) -> Reply {
    let frames = pieces.map_ok(Frame::data).map_err(|rejection| io::Error::other(rejection.message));
    reply_with(StatusCode::OK, StreamBody::new(frames).boxed_unsync())
}

fn reply_with(status: StatusCode, json: UnsyncBoxBody<Bytes, io::Error>) -> Reply {
    let mut reply = Response::new(json);
    *reply.status_mut() = status;
    reply.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"));
    reply
}

pub struct Listener {
    /// The origin, with no trailing slash.
    pub url: String,
    /// Answers a peer that has finished sending. Without it, such a peer counts as gone.
    pub allows_half_close: bool,
    /// Further peers wait in the backlog until a connection closes.
    pub max_connections: usize,
    /// How much is read from a peer at a time. A request's head must fit in it.
    pub buffer_bytes: usize,
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    read_timeout: Duration,
}

impl Listener {
    /// Port 0 is any free one. `read_timeout` is also how long a peer may leave an answer unread.
    pub fn bind(port: u16, tls: Option<&TlsFiles>, read_timeout: Duration) -> Result<Self, String> {
        let tls = match tls {
            Some(files) => Some(TlsAcceptor::from(Arc::new(files.server_config()?))),
            None => None,
        };
        let cannot_listen = |error| format!("cannot listen on loopback: {error}");
        let socket = listen_on_loopback(port).map_err(cannot_listen)?;
        let address = socket.local_addr().map_err(cannot_listen)?;
        let scheme = if tls.is_some() { "https" } else { "http" };
        Ok(Self {
            url: format!("{scheme}://{address}"),
            allows_half_close: false,
            max_connections: MAX_CONNECTIONS,
            buffer_bytes: BUFFER_BYTES,
            socket,
            tls,
            read_timeout,
        })
    }

    /// Resolves once `stop` is cancelled and every connection has closed.
    pub async fn serve<H, F>(self, stop: CancellationToken, handle: H)
    where
        H: Fn(Request<Incoming>) -> F + Clone + Send + Sync + 'static,
        F: Future<Output = Result<Reply, Rejection>> + Send + 'static,
    {
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(self.read_timeout).half_close(self.allows_half_close);
        builder.max_buf_size(self.buffer_bytes);
        let mut connections = JoinSet::new();
        while let Some(accepted) = stop.run_until_cancelled(self.socket.accept()).await {
            // Forget the connections that have closed.
            while connections.try_join_next().is_some() {}
            if connections.len() >= self.max_connections {
                stop.run_until_cancelled(connections.join_next()).await;
            }
            let Ok((stream, _)) = accepted else {
                // Most likely out of file descriptors, which a closing connection will mend.
                time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            stream.set_nodelay(true).ok();
            let stream = WriteDeadline::new(stream, self.read_timeout);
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

/// A large body waits for its share of memory, and holds it until the bytes are dropped.
pub async fn read_body(mut body: Incoming, max_bytes: usize, timeout: Duration) -> Result<Bytes, Rejection> {
    let too_long = || Rejection::new(413, format!("a message holds at most {max_bytes} bytes"));
    let most_bytes = match body.size_hint().exact() {
        Some(declared) if declared > max_bytes as u64 => return Err(too_long()),
        Some(declared) => declared as usize,
        None => max_bytes,
    };
    let mut bytes = Vec::new();
    // A peer that only declares a large body gets no share.
    if read_up_to(&mut body, &mut bytes, SMALL_BYTES.min(max_bytes), timeout).await? {
        return Ok(bytes.into());
    }
    let share = Share::of(most_bytes, timeout).await?;
    if !read_up_to(&mut body, &mut bytes, max_bytes, timeout).await? {
        return Err(too_long());
    }
    Ok(share.holding(bytes))
}

/// Gives whether the body ended before `bytes` grew past `limit`.
async fn read_up_to(
    body: &mut Incoming,
    bytes: &mut Vec<u8>,
    limit: usize,
    timeout: Duration,
) -> Result<bool, Rejection> {
    let read = async {
        while bytes.len() <= limit {
            let Some(frame) = body.frame().await else { return Ok(true) };
            if let Some(data) = frame.map_err(|_| Rejection::new(400, "the body was cut short"))?.data_ref() {
                bytes.extend_from_slice(data);
            }
        }
        Ok(false)
    };
    let late = |_| Rejection::new(408, format!("the body did not arrive within {} ms", timeout.as_millis()));
    time::timeout(timeout, read).await.map_err(late)?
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
