//! Events over HTTP, with the credentials that only events get.

use std::{error::Error, path::PathBuf, time::Duration};

use futures::FutureExt;
use readyproof_http::{TlsFiles, client_for, read_json};
use readyproof_protocol_core::Method;
use serde::Deserialize;
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;

use super::{
    MAX_MESSAGE_BYTES,
    connection::{Answer, InFlight, within},
};
use crate::Result;

#[derive(Default, Deserialize)]
#[serde(tag = "mode", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum ClientAuth {
    #[default]
    None,
    Bearer {
        token: String,
    },
    Oauth {
        token_endpoint: String,
        client_id: String,
        client_secret: String,
        audience: String,
    },
    Workload {
        assertion: String,
    },
    Mtls {
        ca_file: PathBuf,
        cert_file: PathBuf,
        key_file: PathBuf,
    },
}

pub struct HttpEvents {
    client: reqwest::Client,
    endpoint: String,
    token: Option<String>,
}

impl HttpEvents {
    pub async fn open(endpoint: &str, auth: &ClientAuth, watchdog: Duration) -> Result<Self> {
        let (token, tls) = match auth {
            ClientAuth::None => (None, None),
            ClientAuth::Bearer { token } | ClientAuth::Workload { assertion: token } => (Some(token.clone()), None),
            ClientAuth::Oauth { token_endpoint, client_id, client_secret, audience } => {
                let form = [
                    ("grant_type", "client_credentials"),
                    ("client_id", client_id),
                    ("client_secret", client_secret),
                    ("audience", audience),
                ];
                (Some(within(watchdog, "a token", fetch_token(token_endpoint, form)).await?), None)
            }
            ClientAuth::Mtls { .. } if !endpoint.starts_with("https://") => {
                return Err("config.endpoint: mtls needs https".into());
            }
            ClientAuth::Mtls { ca_file, cert_file, key_file } => (
                None,
                Some(TlsFiles { authority: ca_file.clone(), certificate: cert_file.clone(), key: key_file.clone() }),
            ),
        };
        Ok(Self { client: client_for(endpoint, tls.as_ref())?, endpoint: endpoint.into(), token })
    }

    pub fn send(&self, method: Method, message: &Value) -> InFlight {
        let mut request = self
            .client
            .post(format!("{}{}", self.endpoint, method.path()))
            .header("content-type", "application/json")
            .body(message.to_string());
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let exchange = tokio::spawn(async move {
            let response = request.send().await.map_err(describe)?;
            match response.status() {
                status if !status.is_success() => Ok(Answer::Refused(status.as_u16())),
                // An observer's answer is not even read.
                _ if method == Method::Observe => Ok(Answer::Taken(Value::Null)),
                _ => read_json(response, MAX_MESSAGE_BYTES).await.map(Answer::Taken),
            }
        });
        AbortOnDropHandle::new(exchange).map(|answer| answer.map_err(|error| error.to_string())?).boxed()
    }
}

async fn fetch_token(endpoint: &str, form: [(&str, &str); 4]) -> Result<String> {
    let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
    let request = client_for(endpoint, None)?
        .post(endpoint)
        .header("content-type", "application/x-www-form-urlencoded")
        .body(body);
    let response = request.send().await.map_err(describe)?;
    if response.status() != 200 {
        return Err(format!("the token endpoint answered {}", response.status().as_u16()));
    }
    read_json(response, MAX_MESSAGE_BYTES).await?["access_token"]
        .as_str()
        .map(String::from)
        .ok_or("the token endpoint gave no `access_token`".into())
}

/// The innermost cause. The outer ones quote the URL, which could hold a credential.
pub fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    format!("the request failed: {}", causes.last().map(ToString::to_string).unwrap_or_default())
}
