//! Throw-away credentials for one cell of the matrix.

use std::path::Path;

use readyproof_http::TlsFiles;
use readyproof_protocol_core::{TOKEN_LIFETIME_SECONDS, TokenRules};
use readyproof_protocol_net::Result;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    issuer::{CLIENT_ID, Issuer},
    mode::Mode,
    pki,
};

/// 2030-01-01, at which every SDK's test clock stands.
const CLOCK: i64 = 1_893_456_000;

pub struct Credentials {
    pub events: EventCredentials,
    pub upload_token: String,
    pub wrong_upload_token: String,
}

pub struct EventCredentials {
    /// The `auth` of the server's configuration.
    pub server_auth: Value,
    /// The `auth` of the client's configuration.
    pub client_auth: Value,
    /// What the server must accept.
    pub identity: Identity,
    /// What the server must refuse.
    pub impostors: Vec<Impostor>,
    secrets: Vec<String>,
    /// It runs until this is dropped.
    issuer: Option<Issuer>,
}

/// What a caller shows to the event listener.
pub enum Identity {
    Nothing,
    Token(String),
    Certificate(TlsFiles),
    /// It trusts the authority in these files, and shows no certificate.
    NoCertificate(TlsFiles),
}

pub struct Impostor {
    /// Completes "a request with …".
    pub flaw: &'static str,
    pub identity: Identity,
}

impl Credentials {
    /// Certificates are written to `folder`.
    pub fn new(mode: Mode, folder: &Path) -> Result<Self> {
        let mut events = match mode {
            Mode::Stdio | Mode::None => EventCredentials::none(),
            Mode::Bearer => EventCredentials::bearer(),
            Mode::Oauth => EventCredentials::oauth()?,
            Mode::Workload => EventCredentials::workload()?,
            Mode::Mtls => EventCredentials::mtls(folder)?,
        };
        let upload_token = new_secret();
        if events.token().is_some() {
            let identity = Identity::Token(upload_token.clone());
            events.impostors.push(Impostor { flaw: "the token for uploads", identity });
        }
        Ok(Self { events, upload_token, wrong_upload_token: new_secret() })
    }

    /// Hides the secrets, which a peer's log may quote.
    pub fn redact(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in [&self.upload_token, &self.wrong_upload_token].into_iter().chain(&self.events.secrets) {
            text = text.replace(secret, "[redacted]");
        }
        text
    }
}

impl EventCredentials {
    pub fn token(&self) -> Option<&str> {
        match &self.identity {
            Identity::Token(token) => Some(token),
            _ => None,
        }
    }

    pub fn appears_in(&self, text: &str) -> bool {
        self.secrets.iter().any(|secret| text.contains(secret))
    }

    fn none() -> Self {
        Self {
            server_auth: json!({ "mode": Mode::None }),
            client_auth: json!({ "mode": Mode::None }),
            identity: Identity::Nothing,
            impostors: Vec::new(),
            secrets: Vec::new(),
            issuer: None,
        }
    }

    fn bearer() -> Self {
        let token = new_secret();
        let auth = json!({ "mode": Mode::Bearer, "token": token });
        Self {
            server_auth: auth.clone(),
            client_auth: auth,
            identity: Identity::Token(token.clone()),
            impostors: vec![
                Impostor { flaw: "no token", identity: Identity::Nothing },
                Impostor { flaw: "a wrong token", identity: Identity::Token(new_secret()) },
            ],
            secrets: vec![token],
            issuer: None,
        }
    }

    fn oauth() -> Result<Self> {
        let rules = new_token_rules(Mode::Oauth);
        let token = rules.issue()?;
        let client_secret = new_secret();
        let issuer = Issuer::start(client_secret.clone(), rules.audience.clone(), token.clone())?;

        let mut credentials = Self::signed(Mode::Oauth, &rules, token)?;
        credentials.client_auth["tokenEndpoint"] = json!(issuer.endpoint);
        credentials.client_auth["clientId"] = json!(CLIENT_ID);
        credentials.client_auth["clientSecret"] = json!(client_secret);
        credentials.secrets.push(client_secret);
        credentials.issuer = Some(issuer);
        Ok(credentials)
    }

    fn workload() -> Result<Self> {
        let rules = new_token_rules(Mode::Workload);
        let token = rules.issue()?;
        let mut credentials = Self::signed(Mode::Workload, &rules, token.clone())?;
        credentials.client_auth["assertion"] = json!(token);
        Ok(credentials)
    }

    /// What the two modes with signed tokens have in common.
    fn signed(mode: Mode, rules: &TokenRules, token: String) -> Result<Self> {
        let forge = |flaw, change: fn(&mut TokenRules)| -> Result<Impostor> {
            let mut changed = rules.clone();
            change(&mut changed);
            Ok(Impostor { flaw, identity: Identity::Token(changed.issue()?) })
        };
        Ok(Self {
            server_auth: auth_config(mode, rules),
            client_auth: auth_config(mode, rules),
            identity: Identity::Token(token.clone()),
            impostors: vec![
                Impostor { flaw: "no token", identity: Identity::Nothing },
                forge("a token signed with another key", |rules| rules.signing_key = new_secret())?,
                forge("a token from another issuer", |rules| rules.issuer.push('x'))?,
                forge("a token for another audience", |rules| rules.audience.push('x'))?,
                forge("a token for another purpose", |rules| rules.purpose.push('x'))?,
                forge("a token that expires at this very second", |rules| rules.clock -= TOKEN_LIFETIME_SECONDS)?,
                forge("a token from the future", |rules| rules.clock += 1)?,
            ],
            secrets: vec![rules.signing_key.clone(), token],
            issuer: None,
        })
    }

    fn mtls(folder: &Path) -> Result<Self> {
        let issue = |name| pki::issue(&folder.join(name)).map_err(|error| format!("cannot make certificates: {error}"));
        let trusted = issue("trusted")?;
        // The stranger trusts the server, so that it is the server that has to refuse.
        let stranger = TlsFiles { authority: trusted.client.authority.clone(), ..issue("stranger")?.client };
        Ok(Self {
            server_auth: auth_config(Mode::Mtls, &trusted.server),
            client_auth: auth_config(Mode::Mtls, &trusted.client),
            identity: Identity::Certificate(trusted.client),
            impostors: vec![
                Impostor { flaw: "no certificate", identity: Identity::NoCertificate(stranger.clone()) },
                Impostor { flaw: "a certificate from another authority", identity: Identity::Certificate(stranger) },
            ],
            secrets: Vec::new(),
            issuer: None,
        })
    }
}

fn new_secret() -> String {
    format!("throw-away-{}", uuid::Uuid::new_v4().simple())
}

fn new_token_rules(mode: Mode) -> TokenRules {
    TokenRules {
        signing_key: new_secret(),
        issuer: "urn:readyproof:issuer".into(),
        audience: "urn:readyproof:hooks".into(),
        purpose: mode.name().into(),
        clock: CLOCK,
    }
}

fn auth_config(mode: Mode, settings: &impl Serialize) -> Value {
    let mut auth = json!(settings);
    auth["mode"] = json!(mode);
    auth
}
