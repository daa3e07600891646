//! A token endpoint for the client credentials grant.

use std::{collections::HashMap, sync::Arc, time::Duration};

use hyper::{Request, StatusCode, body::Incoming};
use readyproof_http::{Listener, Rejection, Reply, json_reply, read_body};
use readyproof_protocol_core::{TOKEN_LIFETIME_SECONDS, is_same_secret};
use readyproof_protocol_net::Result;
use serde_json::json;
use tokio_util::sync::{CancellationToken, DropGuard};

pub const CLIENT_ID: &str = "conformance-client";
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_FORM_BYTES: usize = 16 * 1024;

/// It runs until it is dropped.
pub struct Issuer {
    pub endpoint: String,
    _stop: DropGuard,
}

struct Grant {
    client_secret: String,
    audience: String,
    token: String,
}

impl Issuer {
    /// It always gives the same token, since the clock is frozen.
    pub fn start(client_secret: String, audience: String, token: String) -> Result<Self> {
        let listener = Listener::bind(0, None, TIMEOUT)?;
        let endpoint = format!("{}/token", listener.url);
        let grant = Arc::new(Grant { client_secret, audience, token });
        let stop = CancellationToken::new();
        tokio::spawn(listener.serve(stop.clone(), move |request| handle(Arc::clone(&grant), request)));
        Ok(Self { endpoint, _stop: stop.drop_guard() })
    }
}

async fn handle(grant: Arc<Grant>, request: Request<Incoming>) -> Result<Reply, Rejection> {
    let body = read_body(request.into_body(), MAX_FORM_BYTES, TIMEOUT).await?;
    let form: HashMap<_, _> = url::form_urlencoded::parse(&body).collect();
    for (key, expected) in [
        ("grant_type", "client_credentials"),
        ("client_id", CLIENT_ID),
        ("client_secret", &grant.client_secret),
        ("audience", &grant.audience),
    ] {
        if !form.get(key).is_some_and(|given| is_same_secret(given, expected)) {
            return Err(Rejection::new(401, "invalid_client"));
        }
    }
    let answer = json!({ "access_token": grant.token, "token_type": "Bearer", "expires_in": TOKEN_LIFETIME_SECONDS });
    Ok(json_reply(StatusCode::OK, &answer))
}
