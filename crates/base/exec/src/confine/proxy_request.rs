//! Reads the first request that a command sends to its proxy, to learn where it wants to go.

use std::io;

use httparse::Status;
use tokio::io::{AsyncRead, AsyncReadExt};
use url::Url;

const MAX_HEAD_BYTES: u64 = 64 * 1024;
const MAX_HEADERS: usize = 1024;

pub struct ProxyRequest {
    pub target: Url,
    /// A `CONNECT`, which the proxy answers itself.
    pub is_tunnel: bool,
    /// What has been read and is meant for the origin. For a tunnel, that is only what followed the request.
    pub for_origin: Vec<u8>,
}

/// `None` if it is not a proxy request, is cut short, or is too long.
pub async fn read(connection: impl AsyncRead + Unpin) -> io::Result<Option<ProxyRequest>> {
    let mut limited = connection.take(MAX_HEAD_BYTES);
    let mut received = Vec::with_capacity(4096);
    while limited.read_buf(&mut received).await? > 0 {
        let mut headers = vec![httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut head = httparse::Request::new(&mut headers);
        match head.parse(&received) {
            Ok(Status::Partial) => {}
            Ok(Status::Complete(head_length)) => return Ok(ProxyRequest::new(&head, &received, head_length)),
            Err(_) => break,
        }
    }
    Ok(None)
}

impl ProxyRequest {
    fn new(head: &httparse::Request, received: &[u8], head_length: usize) -> Option<Self> {
        let target = head.path?;
        if head.method == Some("CONNECT") {
            // A tunnel's target is only `host:port`.
            let target = Url::parse(&format!("https://{target}")).ok()?;
            return Some(Self { target, is_tunnel: true, for_origin: received[head_length..].into() });
        }
        Some(Self { target: Url::parse(target).ok()?, is_tunnel: false, for_origin: received.into() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes arrive in two parts.
    async fn read_text(text: &str) -> Option<ProxyRequest> {
        let (start, rest) = text.as_bytes().split_at(text.len() / 3);
        read(start.chain(rest)).await.unwrap()
    }

    #[tokio::test]
    async fn a_plain_request_goes_on_whole() {
        let text = "POST http://example.com:81/a HTTP/1.1\r\nHost: example.org\r\n\r\nbody";
        let request = read_text(text).await.unwrap();
        assert_eq!((request.target.as_str(), request.is_tunnel), ("http://example.com:81/a", false));
        assert_eq!(request.for_origin, text.as_bytes());
    }

    #[tokio::test]
    async fn only_what_follows_a_connect_goes_on() {
        let request = read_text("CONNECT [::1]:8443 HTTP/1.1\r\n\r\nhello").await.unwrap();
        assert_eq!((request.target.as_str(), request.is_tunnel), ("https://[::1]:8443/", true));
        assert_eq!(request.for_origin, b"hello");
    }

    #[tokio::test]
    async fn anything_else_has_no_target() {
        let too_long = format!("GET http://example.com/ HTTP/1.1\r\nA: {}\r\n\r\n", "a".repeat(64 * 1024));
        let cases = [
            "",
            "GET /a HTTP/1.1\r\nHost: example.com\r\n\r\n",
            "GET http://example.com/ HTTP/1.1\r\n",
            "GET http://example.com/ SMTP\r\n\r\n",
            &too_long,
        ];
        for (index, text) in cases.into_iter().enumerate() {
            assert!(read_text(text).await.is_none(), "case {index}");
        }
    }
}
