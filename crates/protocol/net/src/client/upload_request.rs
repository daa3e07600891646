//! Sends one upload, and checks what the receiver confirms.

use std::io;

use readyproof_http::{client_for, read_json};
use readyproof_protocol_schema::Schema;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};
use url::{Position, Url};

use super::exchange::{MAX_MESSAGE_BYTES, describe_failure};
use crate::Result;

const MAX_STATUS_LINE_BYTES: u64 = 1024;

/// Bytes with their declared size and hash, which a scenario may get wrong on purpose.
pub struct UploadBody {
    pub bytes: Vec<u8>,
    pub size: u64,
    pub sha256: String,
}

pub struct UploadAnswer {
    pub status: u16,
    /// Present only if the receiver confirmed the declared size and hash.
    pub reference: Option<String>,
}

pub async fn send_upload(endpoint: &str, token: Option<&str>, body: UploadBody) -> Result<UploadAnswer> {
    if body.size != body.bytes.len() as u64 {
        let status = send_with_wrong_size(endpoint, token, &body).await?;
        return Ok(UploadAnswer { status, reference: None });
    }
    let mut request = client_for(endpoint, None)?.post(endpoint).header("content-type", "application/octet-stream");
    if let Some(token) = token {
        request = request.bearer_auth(token);
    }
    let request = request.header("content-length", body.size).header("ahp-content-sha256", &body.sha256);
    let response = request.body(body.bytes).send().await.map_err(describe_failure)?;
    let status = response.status().as_u16();
    if status != 201 {
        return Ok(UploadAnswer { status, reference: None });
    }
    let confirmed = read_json(response, MAX_MESSAGE_BYTES).await?;
    Schema::UploadReceipt.check(&confirmed)?;
    if confirmed["size"] != body.size || confirmed["sha256"] != body.sha256 {
        return Err("the receiver confirmed other bytes than were sent".into());
    }
    Ok(UploadAnswer { status, reference: confirmed["ref"].as_str().map(String::from) })
}

/// No HTTP library will send a body that is not of its declared size, so this writes the request itself.
async fn send_with_wrong_size(endpoint: &str, token: Option<&str>, body: &UploadBody) -> Result<u16> {
    let UploadBody { bytes, size, sha256 } = body;
    let url = match Url::parse(endpoint) {
        Ok(url) if url.scheme() == "http" => url,
        _ => return Err("a misdeclared upload needs an http endpoint".into()),
    };
    if [sha256, token.unwrap_or_default()].iter().any(|value| value.contains(char::is_control)) {
        return Err("a header's value holds a control character".into());
    }
    let target = &url[Position::BeforePath..Position::AfterQuery];
    let host = &url[Position::BeforeHost..Position::AfterPort];
    let authorization = token.map(|token| format!("Authorization: Bearer {token}\r\n")).unwrap_or_default();
    let head = format!(
        "POST {target} HTTP/1.1\r\nHost: {host}\r\n{authorization}Content-Type: application/octet-stream\r\n\
         Content-Length: {size}\r\nAHP-Content-SHA256: {sha256}\r\nConnection: close\r\n\r\n",
    );
    let request = [head.as_bytes(), bytes].concat();
    let status_line =
        write_and_half_close(&url, &request).await.map_err(|error| format!("the upload failed: {error}"))?;
    let status = status_line.split(' ').nth(1).unwrap_or_default();
    status.parse().map_err(|_| "the receiver closed the connection without an answer".into())
}

/// Gives the first line of the answer. Closing our side tells the receiver that no more bytes will come.
async fn write_and_half_close(url: &Url, request: &[u8]) -> io::Result<String> {
    let addresses = url.socket_addrs(|| None)?;
    let mut stream = TcpStream::connect(addresses.as_slice()).await?;
    stream.write_all(request).await?;
    stream.shutdown().await?;
    let mut status_line = String::new();
    BufReader::new(stream.take(MAX_STATUS_LINE_BYTES)).read_line(&mut status_line).await?;
    Ok(status_line)
}
