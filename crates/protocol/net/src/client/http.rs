//! Events over HTTP, with the credentials that only events get.

use std::time::Duration;

use futures::FutureExt;
use readyproof_http::{client_for, read_json};
use readyproof_protocol_core::Method;
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;
use url::form_urlencoded;

use super::{
    config::ClientAuth,
    exchange::{Answer, InFlight, MAX_MESSAGE_BYTES, describe_failure, within},
};
use crate::Result;

pub struct HttpEvents {
    client: reqwest::Client,
    endpoint: String,
    token: Option<String>,
}

impl HttpEvents {
    pub async fn open(endpoint: &str, auth: &ClientAuth, watchdog: Duration) -> Result<Self> {
        let tls = match auth {
            ClientAuth::Mtls(files) => Some(files),
            _ => None,
        };
        if tls.is_some() && !endpoint.starts_with("https://") {
            return Err("config.endpoint: mtls needs https".into());
        }
        let token = match auth {
            ClientAuth::None | ClientAuth::Mtls(_) => None,
            ClientAuth::Bearer { token } | ClientAuth::Workload { assertion: token } => Some(token.clone()),
            ClientAuth::Oauth { token_endpoint, client_id, client_secret, audience } => {
                let form = form_urlencoded::Serializer::new(String::new())
                    .append_pair("grant_type", "client_credentials")
                    .append_pair("client_id", client_id)
                    .append_pair("client_secret", client_secret)
                    .append_pair("audience", audience)
                    .finish();
                Some(within(watchdog, "a token", fetch_token(token_endpoint, form)).await?)
            }
        };
        Ok(Self { client: client_for(endpoint, tls)?, endpoint: endpoint.into(), token })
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
        // A task of its own sends the request now, and not only once its answer is awaited.
        let task = AbortOnDropHandle::new(tokio::spawn(exchange(method, request)));
        async { task.await.map_err(|error| error.to_string())? }.boxed()
    }
}

async fn exchange(method: Method, request: reqwest::RequestBuilder) -> Result<Answer> {
    let response = request.send().await.map_err(describe_failure)?;
    if !response.status().is_success() {
        return Ok(Answer::Refused(response.status().as_u16()));
    }
    // An observer decides nothing, so its answer is not even read.
    if method == Method::Observe {
        return Ok(Answer::Taken(Value::Null));
    }
    Ok(Answer::Taken(read_json(response, MAX_MESSAGE_BYTES).await?))
}

async fn fetch_token(endpoint: &str, form: String) -> Result<String> {
    let client = client_for(endpoint, None)?;
    let request = client.post(endpoint).header("content-type", "application/x-www-form-urlencoded").body(form);
    let response = request.send().await.map_err(describe_failure)?;
    if response.status() != 200 {
        return Err(format!("the token endpoint answered {}", response.status().as_u16()));
    }
    let grant = read_json(response, MAX_MESSAGE_BYTES).await?;
    let token = grant["access_token"].as_str().ok_or("the token endpoint gave no `access_token`")?;
    Ok(token.into())
}
