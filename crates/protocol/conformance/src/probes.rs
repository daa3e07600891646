//! Requests of the runner's own, for what no client script shows of a server.

use std::time::Duration;

use readyproof_http::{anonymous_client, client_for, read_json};
use readyproof_json::Digest;
use readyproof_protocol_core::{Method, notification};
use readyproof_protocol_net::{Readiness, Result};
use serde_json::{Value, json};

use crate::credentials::{Credentials, Identity};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_RECEIPT_BYTES: usize = 256 << 20;
const REFUSED: &str = "a closed connection";

pub struct Prober<'a> {
    pub server: &'a Readiness,
    pub credentials: &'a Credentials,
}

impl Prober<'_> {
    pub async fn receipts(&self) -> Result<Value> {
        let url = format!("{}/receipts", self.server.control_endpoint);
        Ok(send(client_for(&url, None)?.get(url)).await?.1)
    }

    /// What the server got wrong about who may send events.
    pub async fn authentication(&self) -> Vec<String> {
        let mut faults = Vec::new();
        let observation = notification(event("impostor", json!([])));
        let mut request = observation.clone();
        (request["method"], request["id"]) =
            (Method::Intercept.name().into(), request["params"]["event"]["id"].clone());
        request["params"]["capabilities"] = json!({ "effects": ["allow"] });
        for (flaw, identity) in &self.credentials.impostors {
            for (method, message) in [(Method::Observe, &observation), (Method::Intercept, &request)] {
                match self.post(identity, method, message).await {
                    Ok((401, _)) => {}
                    Err(problem) if problem == REFUSED && identity.tls.is_some() => {}
                    answer => faults.push(format!("{} with {flaw} got {}, not 401", method.path(), shown(&answer))),
                }
            }
        }
        faults
    }

    /// What the server got wrong about uploads and their references.
    pub async fn content(&self) -> Vec<String> {
        let (mut faults, token) = (Vec::new(), Some(&self.credentials.upload_token));
        let mut expect = |what: &str, answer: Result<(u16, Value)>, holds: &dyn Fn(u16, &Value) -> bool| {
            if !answer.as_ref().is_ok_and(|(status, body)| holds(*status, body)) {
                faults.push(format!("{what}, but the answer was {}", shown(&answer)));
            }
            answer.map(|(_, body)| body).unwrap_or_default()
        };
        let binary: Vec<u8> = (0..=255).rev().collect();
        let (size, sha256) = (binary.len(), Digest::of_bytes(&binary));
        let stored =
            expect("binary bytes must be stored and described", self.upload(token, &binary).await, &|status, body| {
                status == 201
                    && body["ref"].is_string()
                    && *body == json!({ "ref": body["ref"], "size": size, "sha256": sha256 })
            });
        let reference = &stored["ref"];
        expect("other bytes must get another ref", self.upload(token, b"other bytes").await, &|status, body| {
            status == 201 && body["ref"] != *reference
        });
        expect("an upload with no token must get 401", self.upload(None, &binary).await, &|status, _| status == 401);
        expect(
            "an upload with a wrong token must get 401",
            self.upload(Some(&self.credentials.wrong_upload_token), &binary).await,
            &|status, _| status == 401,
        );

        let bodies = [
            ("a stored ref must be observed with an empty 202 or 204", json!({ "ref": reference }), [202, 204]),
            ("an unknown ref must get 409", json!({ "ref": "never-uploaded" }), [409; 2]),
            (
                "a body with a size and hash must get 400",
                json!({ "ref": reference, "size": size, "sha256": sha256 }),
                [400; 2],
            ),
            (
                "a body with a false size and hash must get 400",
                json!({ "ref": reference, "size": 1, "sha256": Digest::of_bytes(b"x") }),
                [400; 2],
            ),
            ("the stored ref must still work after those refusals", json!({ "ref": reference }), [202, 204]),
        ];
        for (number, (what, body, statuses)) in bodies.into_iter().enumerate() {
            let item = json!({ "id": "probe-item", "kind": "attachment", "mediaType": "application/octet-stream", "selection": "body", "body": body });
            let message = notification(event(&number.to_string(), json!([item])));
            let answer = self.post(&self.credentials.identity, Method::Observe, &message).await;
            expect(what, answer, &|status, body| statuses.contains(&status) && (status >= 400 || body.is_null()));
        }
        faults
    }

    async fn upload(&self, token: Option<&String>, bytes: &[u8]) -> Result<(u16, Value)> {
        let url = &self.server.upload_endpoint;
        let request = client_for(url, None)?.post(url).header("content-type", "application/octet-stream");
        let request = token.into_iter().fold(request, |request, token| request.bearer_auth(token));
        send(request.header("ahp-content-sha256", Digest::of_bytes(bytes).to_string()).body(bytes.to_vec())).await
    }

    async fn post(&self, identity: &Identity, method: Method, message: &Value) -> Result<(u16, Value)> {
        let url = format!("{}{}", self.server.endpoint.as_deref().unwrap_or_default(), method.path());
        let client = match &identity.tls {
            Some(files) if identity.withholds_certificate => anonymous_client(files)?,
            files => client_for(&url, files.as_ref())?,
        };
        let request = client.post(url).header("content-type", "application/json").body(message.to_string());
        send(identity.token.iter().fold(request, |request, token| request.bearer_auth(token))).await
    }
}

fn event(name: &str, items: Value) -> Value {
    json!({
        "id": format!("conformance-probe:{name}"), "source": "urn:readyproof:probe", "type": "tool.before", "time": "2030-01-01T00:00:00Z",
        "harness": { "name": "readyproof", "version": "1" }, "session": { "id": "probe" }, "call": { "id": "probe" }, "path": "native",
        "tool": { "origin": "native", "name": "probe", "kind": "task", "input": {} }, "items": items,
    })
}

/// A refusal's body is of no interest, and need not be JSON.
async fn send(request: reqwest::RequestBuilder) -> Result<(u16, Value)> {
    let response = request
        .timeout(TIMEOUT)
        .send()
        .await
        .map_err(|error| if error.is_timeout() { "no answer" } else { REFUSED })?;
    let status = response.status();
    Ok((status.as_u16(), if status.is_success() { read_json(response, MAX_RECEIPT_BYTES).await? } else { Value::Null }))
}

fn shown(answer: &Result<(u16, Value)>) -> String {
    answer.as_ref().map_or_else(Clone::clone, |(status, _)| status.to_string())
}
