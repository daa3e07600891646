//! Calls a real bridge as a worker would: through its socket, with its credential.

use std::{io, path::PathBuf, sync::Arc};

use readyproof_exec::{TempDir, socket_folder};
use readyproof_runner::TaskPacket;
use serde::{Deserialize, Serialize};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::UnixStream,
};

use super::{Bridge, MAX_REQUEST_BYTES, Reply, Request};
use crate::{
    handover::Handover,
    performance::{Performance, Terms},
};

#[derive(Clone, PartialEq, Deserialize, Serialize)]
pub struct BridgeAddress {
    pub(crate) socket: PathBuf,
    pub(crate) token: String,
}

impl BridgeAddress {
    /// Errs if the bridge gives no answer.
    pub async fn call(&self, tool: &str, arguments: &RawValue) -> io::Result<Reply> {
        let mut request = serde_json::to_vec(&Request { token: self.token.clone(), verb: tool.into(), arguments })?;
        request.push(b'\n');
        if request.len() as u64 > MAX_REQUEST_BYTES {
            return Ok(Reply::Error("a call holds at most 1 MiB".into()));
        }
        let mut stream = UnixStream::connect(&self.socket).await?;
        stream.write_all(&request).await?;
        let mut reply = Vec::new();
        stream.read_to_end(&mut reply).await?;
        Ok(serde_json::from_slice(&reply)?)
    }
}

/// A bridge and its caller, both in this process.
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
        let arguments = to_raw_value(&arguments).expect("a value has only string keys");
        let reply = self.bridge.address.call(tool, &arguments).await;
        match reply.map_err(|error| format!("the bridge gave no answer: {error}"))? {
            Reply::Text(text) => Ok(text),
            Reply::Png(_) => Ok(String::new()),
            Reply::Error(problem) => Err(problem),
        }
    }
}
