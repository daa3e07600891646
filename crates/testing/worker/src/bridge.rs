//! A worker's way to its own attempt's browser context: a private socket, a credential, and one line
//! of JSON each way.
//!
//! A request names no context, so a credential cannot be turned on another attempt. No tool runs
//! a script or calls the host.

mod client;
mod tools;

use std::{path::Path, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use readyproof_exec::Access;
use readyproof_runner::new_id;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use subtle::ConstantTimeEq;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{UnixListener, UnixStream},
    task::JoinSet,
};
use tokio_util::task::AbortOnDropHandle;

use self::tools::AttemptTools;
pub use self::{
    client::{BridgeAddress, BridgeClient},
    tools::{REPORT, bridge_tools, offered_tools},
};
use crate::{handover::ToolOutput, outcome::Claim, performance::Performance};

const MAX_REQUEST_BYTES: u64 = 1 << 20;
/// Beside the socket. `readyproof mcp` offers the tools in it, or without it those of every attempt.
const TOOLS_FILE: &str = "tools.json";

/// Dropping it closes the socket and every connection.
pub struct Bridge {
    pub address: BridgeAddress,
    tools: Arc<AttemptTools>,
    _listener: AbortOnDropHandle<()>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Request<'a> {
    #[serde(default)]
    token: String,
    /// The name of a tool.
    verb: String,
    /// These stay text until the token has been checked. A `Value` could not hold a summary with half a character.
    #[serde(borrow)]
    arguments: &'a RawValue,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reply {
    Text(String),
    /// In base64.
    Png(String),
    Error(String),
}

impl Bridge {
    /// Puts the socket in `folder`, and its address and credential in `access`.
    pub fn open(folder: &Path, performance: Arc<Performance>, access: &mut Access) -> Result<Self, String> {
        let tools = serde_json::json!(offered_tools(performance.handover.tools())).to_string();
        std::fs::write(folder.join(TOOLS_FILE), tools)
            .map_err(|error| format!("cannot list the worker's tools: {error}"))?;
        let bridge = Self::listen(folder, performance)?;
        access.set("READYPROOF_BRIDGE", &bridge.address.socket.to_string_lossy());
        access.set("READYPROOF_BRIDGE_TOKEN", &bridge.address.token);
        Ok(bridge)
    }

    pub fn listen(folder: &Path, performance: Arc<Performance>) -> Result<Self, String> {
        let socket = folder.join("bridge");
        let listener =
            UnixListener::bind(&socket).map_err(|error| format!("cannot open the worker's bridge: {error}"))?;
        let token = new_id();
        let tools = Arc::new(AttemptTools::new(performance));
        let accepting = tokio::spawn(accept(listener, token.clone(), Arc::clone(&tools)));
        Ok(Self { address: BridgeAddress { socket, token }, tools, _listener: AbortOnDropHandle::new(accepting) })
    }

    /// Resolves once a report has been accepted.
    pub async fn reported(&self) {
        self.tools.claim.wait().await;
    }

    /// What the worker reported.
    pub fn close(self) -> Option<Claim> {
        self.tools.claim.get().cloned()
    }
}

async fn accept(listener: UnixListener, token: String, tools: Arc<AttemptTools>) {
    // Dropping the set ends the connections that are still open.
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        // Forget the connections that have ended.
        while connections.try_join_next().is_some() {}
        connections.spawn(serve(stream, token.clone(), Arc::clone(&tools)));
    }
}

async fn serve(mut stream: UnixStream, token: String, tools: Arc<AttemptTools>) -> std::io::Result<()> {
    let mut request = Vec::new();
    BufReader::new((&mut stream).take(MAX_REQUEST_BYTES)).read_until(b'\n', &mut request).await?;
    let reply = match answer(&request, &token, &tools).await {
        Ok(ToolOutput::Text(text)) => Reply::Text(text),
        Ok(ToolOutput::Png(png)) => Reply::Png(BASE64_STANDARD.encode(png)),
        Err(problem) => Reply::Error(problem),
    };
    let mut line = serde_json::to_vec(&reply)?;
    line.push(b'\n');
    stream.write_all(&line).await
}

async fn answer(line: &[u8], token: &str, tools: &AttemptTools) -> Result<ToolOutput, String> {
    let request: Request =
        serde_json::from_slice(line).map_err(|_| "a request is one line of JSON, of at most 1 MiB")?;
    if !bool::from(request.token.as_bytes().ct_eq(token.as_bytes())) {
        return Err("this credential does not open this bridge".into());
    }
    tools.call(&request.verb, request.arguments).await
}
