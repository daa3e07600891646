//! A token endpoint for the client credentials grant.

use std::{collections::HashMap, sync::Arc, time::Duration};

use hyper::StatusCode;
use readyproof_http::{Listener, Rejection, json_reply, read_body};
use readyproof_protocol_core::{TokenRules, is_same_secret};
use readyproof_protocol_net::Result;
use serde_json::json;
use tokio_util::sync::{CancellationToken, DropGuard};

pub const CLIENT_ID: &str = "conformance-client";
const TIMEOUT: Duration = Duration::from_secs(30);

/// Gives its URL. It runs until the guard is dropped.
pub fn start(rules: TokenRules, client_secret: String) -> Result<(String, DropGuard)> {
    let (listener, stop) = (Listener::bind(0, None, TIMEOUT)?, CancellationToken::new());
    let (url, settings) = (format!("{}/token", listener.url), Arc::new((rules, client_secret)));
    tokio::spawn(listener.serve(stop.clone(), move |request| {
        let settings = Arc::clone(&settings);
        async move {
            let (rules, client_secret) = &*settings;
            let body = read_body(request.into_body(), 16 * 1024, TIMEOUT).await?;
            let form: HashMap<_, _> = url::form_urlencoded::parse(&body).collect();
            let expected = [
                ("grant_type", "client_credentials"),
                ("client_id", CLIENT_ID),
                ("client_secret", client_secret),
                ("audience", &rules.audience),
            ];
            if !expected.iter().all(|(key, value)| form.get(*key).is_some_and(|given| is_same_secret(given, value))) {
                return Err(Rejection::new(401, "invalid_client"));
            }
            Ok(json_reply(
                StatusCode::OK,
                &json!({ "access_token": rules.issue(), "token_type": "Bearer", "expires_in": 3600 }),
            ))
        }
    }));
    Ok((url, stop.drop_guard()))
}
