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

/// A refusal, in our own words.
#[derive(Debug)]
pub struct Rejection(pub StatusCode, pub String);

impl Rejection {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self(StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), message.into())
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
        let tls =
            tls.map(|files| files.server_config().map(|config| TlsAcceptor::from(Arc::new(config)))).transpose()?;
        let listen = || {
            let socket = TcpSocket::new_v4()?;
            socket.set_reuseaddr(true)?;
            socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
            io::Result::Ok((socket.local_addr()?, socket.listen(BACKLOG)?))
        };
        let (address, socket) = listen().map_err(|error| format!("cannot listen on loopback: {error}"))?;
        let url = format!("http{}://{address}", if tls.is_some() { "s" } else { "" });
        Ok(Self { url, allows_half_close: false, socket, tls, read_timeout })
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
            while connections.try_join_next().is_some() {}
            let Ok((stream, _)) = accepted else {
                // Most likely out of file descriptors, which a closing connection will mend.
                time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            stream.set_nodelay(true).ok();
            let (builder, stop, handle) = (builder.clone(), stop.clone(), handle.clone());
            match &self.tls {
                None => connections.spawn(converse(stream, builder, stop, handle)),
                Some(tls) => {
                    let handshake = time::timeout(self.read_timeout, tls.accept(stream));
                    connections.spawn(async move {
                        if let Ok(Ok(stream)) = handshake.await {
                            converse(stream, builder, stop, handle).await;
                        }
                    })
                }
            };
        }
        drop(self.socket);
        time::timeout(STOP_GRACE, async { while connections.join_next().await.is_some() {} }).await.ok();
        connections.shutdown().await;
    }
}

async fn converse<H, F>(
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
    stop.run_until_cancelled(time::timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink()))).await;
}

impl Rejection {
    fn into_reply(self) -> Reply {
        let mut reply = json_reply(self.0, &serde_json::json!({ "error": self.1 }));
        if self.0 == StatusCode::UNAUTHORIZED {
            reply.headers_mut().insert(header::WWW_AUTHENTICATE, header::HeaderValue::from_static("Bearer"));
        }
        reply
    }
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
    let parts = value.to_str().ok().and_then(|value| value.split_once(' '));
    let token = parts.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    token.ok_or_else(|| Rejection::new(401, "send a bearer token"))
}

/// Any web page can send requests to loopback, under another name too if it controls that name's DNS.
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
