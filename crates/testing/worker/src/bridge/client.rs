//! Calls a real bridge from this process, as a worker would: through its socket, with its credential.

use std::{path::Path, sync::Arc};

use readyproof_exec::{TempDir, socket_folder};
use readyproof_runner::TaskPacket;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::UnixStream,
};

use super::{Bridge, Reply};
use crate::{
    handover::Handover,
    performance::{Performance, Terms},
};

pub struct BridgeClient {
    bridge: Bridge,
    _folder: TempDir,
}

impl BridgeClient {
    pub fn open(packet: &TaskPacket, handover: Arc<dyn Handover>) -> Result<Self, String> {
        let folder = socket_folder().map_err(|error| format!("cannot make a folder for a bridge: {error}"))?;
        Ok(Self {
            bridge: Bridge::listen(folder.path(), Performance::new(packet, handover, Terms::default())?.into())?,
            _folder: folder,
        })
    }

    /// A picture gives no text.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<String, String> {
        let request = json!({ "token": self.bridge.token, "verb": tool, "arguments": arguments });
        match exchange(&self.bridge.socket, &request)
            .await
            .map_err(|error| format!("the bridge gave no answer: {error}"))?
        {
            Reply::Text(text) => Ok(text),
            Reply::Png(_) => Ok(String::new()),
            Reply::Error(problem) => Err(problem),
        }
    }
}

async fn exchange(socket: &Path, request: &Value) -> std::io::Result<Reply> {
    let mut stream = UnixStream::connect(socket).await?;
    stream.write_all(format!("{request}\n").as_bytes()).await?;
    let mut reply = Vec::new();
    stream.read_to_end(&mut reply).await?;
    Ok(serde_json::from_slice(&reply)?)
}
