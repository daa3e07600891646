//! A scenario's aliases for uploaded bytes, and the references that replace them. Nothing here can
//! see the credentials of events.

use std::{collections::HashMap, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use readyproof_exec::Environment;
use readyproof_json::Digest;
use readyproof_protocol_core::{Method, UploadSettings, UploadStep, body_references_mut, event_id_of};
use serde_json::Value;
use url::Url;

use super::{
    config::{ContentSource, Descriptor},
    exchange::within,
    report::ContentUpload,
    upload_request::{UploadAnswer, UploadBody, send_upload},
};
use crate::Result;

const DEFAULT_TIMEOUT_MS: u64 = 30_000;
const TEST_VARIABLE_PREFIX: &str = "AHP_INTEROP_";

pub struct Uploader {
    settings: UploadSettings,
    /// A stdio server's endpoint, for settings that name none.
    pub child_endpoint: Option<String>,
    environment: Environment,
    /// Bytes that may be uploaded, by alias. Having them does not make the alias a reference.
    sources: HashMap<String, Vec<u8>>,
    /// The references that upload steps were given, by alias.
    references: HashMap<String, String>,
    content_uploads: Vec<ContentUpload>,
}

impl Uploader {
    pub fn new(settings: UploadSettings, sources: &[ContentSource]) -> Result<Self> {
        let mut decoded = HashMap::new();
        for source in sources {
            decoded.insert(source.descriptor.reference.clone(), decode_source(source)?);
        }
        Ok(Self {
            settings,
            child_endpoint: None,
            environment: Environment::of_process(),
            sources: decoded,
            references: HashMap::new(),
            content_uploads: Vec::new(),
        })
    }

    /// Gives the receiver's status. After a refusal, the alias keeps the reference that it had.
    pub async fn perform(&mut self, step: &UploadStep) -> Result<u16> {
        let Ok(bytes) = BASE64_STANDARD.decode(&step.body_base64) else {
            return Err(format!("the body of `{}` is not base64", step.alias));
        };
        let settings = step.upload.as_ref().unwrap_or(&self.settings);
        check_step_settings(settings, &self.settings)?;
        let answer = self.upload(settings, UploadBody { bytes, size: step.size, sha256: step.sha256.clone() }).await?;
        if let Some(reference) = answer.reference {
            self.references.insert(step.alias.clone(), reference);
        }
        Ok(answer.status)
    }

    /// Replaces each alias in `message` with a confirmed reference. An alias that no step has uploaded
    /// is uploaded from its source, once for each message.
    pub async fn replace_aliases(&mut self, message: &mut Value, method: Method) -> Result<()> {
        let event_id = event_id_of(message).to_owned();
        let Some(event) = message.pointer_mut("/params/event") else { return Ok(()) };
        let mut uploaded_now = HashMap::new();
        for alias in body_references_mut(event) {
            if let Some(reference) = self.references.get(alias).or(uploaded_now.get(alias)) {
                alias.clone_from(reference);
                continue;
            }
            let descriptor = self.upload_source(alias).await?;
            let source_ref = std::mem::replace(alias, descriptor.reference.clone());
            uploaded_now.insert(source_ref.clone(), descriptor.reference.clone());
            let event_id = event_id.clone();
            self.content_uploads.push(ContentUpload { source_ref, descriptor, method: method.name(), event_id });
        }
        Ok(())
    }

    pub fn into_content_uploads(self) -> Vec<ContentUpload> {
        self.content_uploads
    }

    async fn upload_source(&self, alias: &str) -> Result<Descriptor> {
        let Some(bytes) = self.sources.get(alias) else {
            return Err(format!("`{alias}` has no confirmed upload, so its event was not sent"));
        };
        let size = bytes.len() as u64;
        let sha256 = Digest::of_bytes(bytes);
        let body = UploadBody { bytes: bytes.clone(), size, sha256: sha256.to_string() };
        let UploadAnswer { status, reference } = self.upload(&self.settings, body).await?;
        match reference {
            Some(reference) => Ok(Descriptor { reference, size, sha256 }),
            None => Err(format!("the upload of `{alias}` got {status}, so its event was not sent")),
        }
    }

    async fn upload(&self, settings: &UploadSettings, body: UploadBody) -> Result<UploadAnswer> {
        let endpoint = settings.endpoint.as_ref().or(self.child_endpoint.as_ref()).or(self.settings.endpoint.as_ref());
        let endpoint = endpoint.ok_or("config.upload: there is no `endpoint`")?;
        if settings.max_bytes.is_some_and(|max_bytes| body.bytes.len() > max_bytes) {
            return Err(format!("{} bytes are over the upload's `maxBytes`", body.bytes.len()));
        }
        let token = match settings.token_variable() {
            Some(name) => Some(self.environment.get(name).ok_or_else(|| format!("{name} is not set"))?),
            None => None,
        };
        let timeout = Duration::from_millis(settings.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS));
        within(timeout, "an upload", send_upload(endpoint, token, body)).await
    }
}

fn decode_source(source: &ContentSource) -> Result<Vec<u8>> {
    let Descriptor { reference, size, sha256 } = &source.descriptor;
    match BASE64_STANDARD.decode(&source.bytes) {
        Ok(bytes) if bytes.len() as u64 == *size && Digest::of_bytes(&bytes) == *sha256 => Ok(bytes),
        _ => Err(format!("config.contentSources: the bytes of `{reference}` do not fit its descriptor")),
    }
}

/// A scenario file may be a stranger's, so it may not choose which of our secrets is sent, or where to.
fn check_step_settings(step: &UploadSettings, configured: &UploadSettings) -> Result<()> {
    if let Some(name) = step.token_variable()
        && configured.token_variable() != Some(name)
        && !name.starts_with(TEST_VARIABLE_PREFIX)
    {
        return Err(format!("a step's `tokenEnv` must be the configured one, or start with {TEST_VARIABLE_PREFIX}"));
    }
    if let Some(endpoint) = &step.endpoint
        && step.endpoint != configured.endpoint
        && !is_on_loopback(endpoint)
    {
        return Err("a step's `endpoint` must be the configured one, or on loopback".into());
    }
    Ok(())
}

fn is_on_loopback(endpoint: &str) -> bool {
    let Ok(url) = Url::parse(endpoint) else { return false };
    matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_keeps_to_the_configured_endpoint_or_loopback() {
        let to = |endpoint: &str| UploadSettings { endpoint: Some(endpoint.into()), ..UploadSettings::default() };
        for (endpoint, is_allowed) in [
            ("https://ours.invalid/", true),
            ("http://127.0.0.1:8/content", true),
            ("https://theirs.invalid/", false),
            ("http://localhost@theirs.invalid/", false),
        ] {
            let checked = check_step_settings(&to(endpoint), &to("https://ours.invalid/"));
            assert_eq!(checked.is_ok(), is_allowed, "{endpoint}");
        }
    }
}
