//! Uploads, and the aliases that they bind. Nothing here can see the credentials of events.

use std::{collections::HashMap, env, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use readyproof_http::{client_for, read_json};
use readyproof_json::Digest;
use readyproof_protocol_core::{Method, UploadSettings, UploadStep, body_references_mut};
use readyproof_protocol_schema::Schema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};
use url::{Position, Url};

use super::{
    MAX_MESSAGE_BYTES,
    connection::{Connection, event_id, within},
    http::describe,
};
use crate::Result;

const DEFAULT_TIMEOUT_MS: u64 = 30_000;
const TEST_VARIABLES: &str = "AHP_INTEROP_";

#[derive(Deserialize)]
pub struct ContentSource {
    descriptor: Descriptor,
    bytes: String,
}

#[derive(Deserialize)]
struct Descriptor {
    r#ref: String,
    size: u64,
    sha256: Digest,
}

pub struct Uploader {
    settings: UploadSettings,
    /// Bytes that may be uploaded for an alias. Having them does not make the alias a reference.
    sources: HashMap<String, Vec<u8>>,
    /// Alias to the reference that the receiver gave.
    bindings: HashMap<String, String>,
    /// The report's `contentUploads`.
    pub claims: Vec<Value>,
}

impl Uploader {
    pub fn new(settings: UploadSettings, sources: &[ContentSource]) -> Result<Self> {
        let decoded = sources.iter().map(|ContentSource { descriptor, bytes }| {
            let bytes = BASE64_STANDARD.decode(bytes).ok();
            let bytes = bytes
                .filter(|bytes| bytes.len() as u64 == descriptor.size && Digest::of_bytes(bytes) == descriptor.sha256);
            Ok((
                descriptor.r#ref.clone(),
                bytes.ok_or(format!(
                    "config.contentSources: the bytes of `{}` do not fit its descriptor",
                    descriptor.r#ref
                ))?,
            ))
        });
        Ok(Self { settings, sources: decoded.collect::<Result<_>>()?, bindings: HashMap::new(), claims: Vec::new() })
    }

    /// Gives the receiver's status. A refusal leaves an earlier binding as it was.
    pub async fn step(&mut self, step: &UploadStep, connection: &Connection) -> Result<u16> {
        let bytes = BASE64_STANDARD
            .decode(&step.body_base64)
            .map_err(|_| format!("the body of `{}` is not base64", step.alias))?;
        let settings = step.upload.as_ref().unwrap_or(&self.settings);
        check_override(settings, &self.settings)?;
        let (status, descriptor) = self.upload(settings, connection, bytes, step.size, &step.sha256).await?;
        self.bindings.extend(descriptor["ref"].as_str().map(|reference| (step.alias.clone(), reference.into())));
        Ok(status)
    }

    /// Replaces each alias in `message` with a confirmed reference, uploading its source if need be.
    pub async fn bind(&mut self, message: &mut Value, method: Method, connection: &Connection) -> Result<()> {
        let event_id = event_id(message).to_owned();
        let mut uploaded = HashMap::<String, String>::new();
        for alias in message.pointer_mut("/params/event").into_iter().flat_map(body_references_mut).collect::<Vec<_>>()
        {
            if !self.bindings.contains_key(alias) && !uploaded.contains_key(alias) {
                let bytes = self
                    .sources
                    .get(alias)
                    .ok_or_else(|| format!("`{alias}` has no confirmed upload, so its event was not sent"))?;
                let (size, sha256) = (bytes.len() as u64, Digest::of_bytes(bytes).to_string());
                let (status, descriptor) =
                    self.upload(&self.settings, connection, bytes.clone(), size, &sha256).await?;
                let reference = descriptor["ref"]
                    .as_str()
                    .ok_or_else(|| format!("the upload of `{alias}` got {status}, so its event was not sent"))?;
                uploaded.insert(alias.clone(), reference.into());
                self.claims.push(json!({ "sourceRef": alias, "descriptor": descriptor, "method": method.name(), "eventId": event_id }));
            }
            *alias = self.bindings.get(alias).unwrap_or_else(|| &uploaded[alias]).clone();
        }
        Ok(())
    }

    /// The descriptor is `null` unless the bytes were stored.
    async fn upload(
        &self,
        settings: &UploadSettings,
        connection: &Connection,
        bytes: Vec<u8>,
        size: u64,
        sha256: &str,
    ) -> Result<(u16, Value)> {
        let endpoint =
            settings.endpoint.as_ref().or(connection.upload_endpoint.as_ref()).or(self.settings.endpoint.as_ref());
        let endpoint = endpoint.ok_or("config.upload: there is no `endpoint`")?;
        if settings.max_bytes.is_some_and(|max_bytes| bytes.len() > max_bytes) {
            return Err(format!("{} bytes are over the upload's `maxBytes`", bytes.len()));
        }
        let token = settings
            .token_variable()
            .map(|name| env::var(name).map_err(|_| format!("{name} is not set")))
            .transpose()?;
        let exchange = async {
            if size != bytes.len() as u64 {
                return raw_upload(endpoint, token.as_deref(), &bytes, size, sha256)
                    .await
                    .map(|status| (status, Value::Null));
            }
            let request = client_for(endpoint, None)?.post(endpoint).header("content-type", "application/octet-stream");
            let request = token.iter().fold(request, |request, token| request.bearer_auth(token));
            let response = request
                .header("content-length", size)
                .header("ahp-content-sha256", sha256)
                .body(bytes)
                .send()
                .await
                .map_err(describe)?;
            let status = response.status().as_u16();
            if status != 201 {
                return Ok((status, Value::Null));
            }
            let descriptor = read_json(response, MAX_MESSAGE_BYTES).await?;
            Schema::UploadReceipt.check(&descriptor)?;
            let is_same = descriptor["size"] == size && descriptor["sha256"] == sha256;
            if is_same {
                Ok((status, descriptor))
            } else {
                Err("the receiver confirmed other bytes than were sent".into())
            }
        };
        within(Duration::from_millis(settings.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS)), "an upload", exchange).await
    }
}

/// A scenario file may be a stranger's, so it chooses neither among our secrets nor where they go.
fn check_override(step: &UploadSettings, configured: &UploadSettings) -> Result<()> {
    let is_for_tests = |name: &str| name.starts_with(TEST_VARIABLES) || configured.token_variable() == Some(name);
    if !step.token_variable().is_none_or(is_for_tests) {
        return Err(format!("a step's `tokenEnv` must be the configured one, or start with {TEST_VARIABLES}"));
    }
    let is_local = |url: Url| matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"));
    if step.endpoint != configured.endpoint
        && step.endpoint.as_ref().is_some_and(|url| !Url::parse(url).is_ok_and(is_local))
    {
        return Err("a step's `endpoint` must be the configured one, or on loopback".into());
    }
    Ok(())
}

/// Sends a body that is not of its declared size, which no HTTP library will do, then half-closes.
async fn raw_upload(endpoint: &str, token: Option<&str>, bytes: &[u8], size: u64, sha256: &str) -> Result<u16> {
    let url = Url::parse(endpoint)
        .ok()
        .filter(|url| url.scheme() == "http")
        .ok_or("a misdeclared upload needs an http endpoint")?;
    if [sha256, token.unwrap_or_default()].iter().any(|value| value.contains(char::is_control)) {
        return Err("a header's value holds a control character".into());
    }
    let authorization = token.map(|token| format!("Authorization: Bearer {token}\r\n")).unwrap_or_default();
    let head = format!(
        "POST {} HTTP/1.1\r\nHost: {}\r\n{authorization}Content-Type: application/octet-stream\r\n\
         Content-Length: {size}\r\nAHP-Content-SHA256: {sha256}\r\nConnection: close\r\n\r\n",
        &url[Position::BeforePath..Position::AfterQuery],
        &url[Position::BeforeHost..Position::AfterPort],
    );
    let exchange = async {
        let mut stream = TcpStream::connect(&*url.socket_addrs(|| None)?).await?;
        stream.write_all(&[head.as_bytes(), bytes].concat()).await?;
        stream.shutdown().await?;
        let mut status_line = String::new();
        BufReader::new(stream.take(1024)).read_line(&mut status_line).await.map(|_| status_line)
    };
    let status_line = exchange.await.map_err(|error| format!("the upload failed: {error}"))?;
    status_line
        .split(' ')
        .nth(1)
        .and_then(|status| status.parse().ok())
        .ok_or("the receiver closed the connection without an answer".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_keeps_to_the_configured_endpoint_or_loopback() {
        let to = |endpoint: &str| UploadSettings { endpoint: Some(endpoint.into()), ..UploadSettings::default() };
        let is_allowed = |endpoint| check_override(&to(endpoint), &to("https://ours.invalid/")).is_ok();
        assert!(["https://ours.invalid/", "http://127.0.0.1:8/content"].into_iter().all(is_allowed));
        assert!(!["https://theirs.invalid/", "http://localhost@theirs.invalid/"].into_iter().any(is_allowed));
    }
}
