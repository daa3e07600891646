//! Throw-away credentials for one cell of the matrix.

use std::path::Path;

use readyproof_http::TlsFiles;
use readyproof_protocol_core::TokenRules;
use readyproof_protocol_net::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::sync::DropGuard;

use crate::{issuer, pki};

/// 2030-01-01, at which every SDK's test clock stands.
const CLOCK: i64 = 1_893_456_000;

/// Stdio, or HTTP with one kind of authentication.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Stdio,
    None,
    Bearer,
    Oauth,
    Workload,
    Mtls,
}

impl Mode {
    pub const ALL: [Self; 6] = [Self::Stdio, Self::None, Self::Bearer, Self::Oauth, Self::Workload, Self::Mtls];

    pub fn transport(self) -> &'static str {
        if self == Self::Stdio { "stdio" } else { "http" }
    }

    pub fn name(self) -> String {
        json!(self).as_str().unwrap_or_default().into()
    }
}

/// What a caller shows to the event listener.
#[derive(Clone, Default)]
pub struct Identity {
    pub token: Option<String>,
    pub tls: Option<TlsFiles>,
    pub withholds_certificate: bool,
}

pub struct Credentials {
    pub server_auth: Value,
    pub client_auth: Value,
    pub upload_token: String,
    pub wrong_upload_token: String,
    pub identity: Identity,
    /// Identities that must be refused, each with what is wrong with it.
    pub impostors: Vec<(&'static str, Identity)>,
    secrets: Vec<String>,
    _issuer: Option<DropGuard>,
}

fn secret() -> String {
    format!("throw-away-{}", uuid::Uuid::new_v4().simple())
}

fn bearing(token: String) -> Identity {
    Identity { token: Some(token), ..Identity::default() }
}

impl Credentials {
    pub fn new(mode: Mode, folder: &Path) -> Result<Self> {
        let (upload_token, wrong_upload_token) = (secret(), secret());
        let mut credentials = Self {
            server_auth: json!({ "mode": "none" }),
            client_auth: json!({ "mode": "none" }),
            secrets: vec![upload_token.clone(), wrong_upload_token.clone()],
            upload_token,
            wrong_upload_token,
            identity: Identity::default(),
            impostors: Vec::new(),
            _issuer: None,
        };
        match mode {
            Mode::Stdio | Mode::None => {}
            Mode::Bearer => {
                credentials.identity = bearing(secret());
                credentials.server_auth = json!({ "mode": mode, "token": credentials.identity.token });
                credentials.client_auth = credentials.server_auth.clone();
                credentials.impostors = vec![("no token", Identity::default()), ("a wrong token", bearing(secret()))];
            }
            Mode::Oauth | Mode::Workload => credentials.use_signed_tokens(mode)?,
            Mode::Mtls => {
                credentials.use_certificates(folder).map_err(|error| format!("cannot make certificates: {error}"))?
            }
        }
        credentials.secrets.extend(credentials.identity.token.clone());
        Ok(credentials)
    }

    /// A peer's log may quote them.
    pub fn redact(&self, text: &str) -> String {
        self.secrets.iter().fold(text.into(), |text, secret| text.replace(secret, "[redacted]"))
    }

    fn use_signed_tokens(&mut self, mode: Mode) -> Result<()> {
        let rules = TokenRules {
            signing_key: secret(),
            issuer: "urn:readyproof:issuer".into(),
            audience: "urn:readyproof:hooks".into(),
            purpose: mode.name(),
            clock: CLOCK,
        };
        self.server_auth = json!(rules);
        self.server_auth["mode"] = json!(mode);
        self.client_auth = self.server_auth.clone();
        self.identity = bearing(rules.issue());
        let spoilt = |spoil: fn(&mut TokenRules)| {
            let mut rules = rules.clone();
            spoil(&mut rules);
            bearing(rules.issue())
        };
        self.impostors = vec![
            ("no token", Identity::default()),
            ("a token signed with another key", spoilt(|rules| rules.signing_key = secret())),
            ("a token from another issuer", spoilt(|rules| rules.issuer.push('x'))),
            ("a token for another audience", spoilt(|rules| rules.audience.push('x'))),
            ("a token for another purpose", spoilt(|rules| rules.purpose.push('x'))),
            ("a token that expires at this very second", spoilt(|rules| rules.clock -= 3600)),
            ("a token from the future", spoilt(|rules| rules.clock += 1)),
        ];
        let client_secret = secret();
        self.secrets.extend([rules.signing_key.clone(), client_secret.clone()]);
        if mode == Mode::Workload {
            self.client_auth["assertion"] = json!(self.identity.token);
            return Ok(());
        }
        let (endpoint, guard) = issuer::start(rules, client_secret.clone())?;
        self._issuer = Some(guard);
        for (key, value) in
            [("tokenEndpoint", endpoint), ("clientId", issuer::CLIENT_ID.into()), ("clientSecret", client_secret)]
        {
            self.client_auth[key] = value.into();
        }
        Ok(())
    }

    fn use_certificates(&mut self, folder: &Path) -> std::result::Result<(), Box<dyn std::error::Error>> {
        let ([server, client], [_, stranger]) =
            (pki::issue(&folder.join("trusted"))?, pki::issue(&folder.join("stranger"))?);
        let auth = |files: &TlsFiles| json!({ "mode": "mtls", "caFile": files.authority, "certFile": files.certificate, "keyFile": files.key });
        (self.server_auth, self.client_auth) = (auth(&server), auth(&client));
        let stranger = TlsFiles { authority: client.authority.clone(), ..stranger };
        let stranger = Identity { tls: Some(stranger), ..Identity::default() };
        self.impostors = vec![
            ("no certificate", Identity { withholds_certificate: true, ..stranger.clone() }),
            ("a certificate from another authority", stranger),
        ];
        self.identity.tls = Some(client);
        Ok(())
    }
}
