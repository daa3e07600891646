//! The user's own agent as an attempt's worker. It is running already, so it is offered the bridge and waited for.

use std::sync::Arc;

use readyproof_exec::{is_set_here_or_above, socket_folder};
use readyproof_steps::Tool;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::{
    bridge::{Bridge, BridgeAddress, offered_tools},
    briefing::prompt,
    outcome::Claim,
    performance::Performance,
};

/// What a worker, a probe or a need's command is started with.
const VARIABLES_OF_AN_ATTEMPT: [&str; 3] = ["READYPROOF_BRIDGE", "READYPROOF_BRIDGE_TOKEN", "READYPROOF_ATTEMPT_ID"];

/// An attempt that waits for the agent.
#[derive(Clone, Deserialize, Serialize)]
pub struct Offer {
    pub bridge: BridgeAddress,
    pub prompt: String,
    pub tools: Vec<Tool>,
}

/// It is called with each attempt as that opens, and with `None` as it closes.
#[derive(Clone)]
pub struct OwnAgent(pub Arc<dyn Fn(Option<Offer>) + Send + Sync>);

impl OwnAgent {
    /// Gives its report. `on_offer` is called once it can act.
    pub(crate) async fn perform(
        &self,
        performance: &Arc<Performance>,
        stop: &CancellationToken,
        on_offer: impl FnOnce(),
    ) -> Result<Claim, String> {
        let folder = socket_folder().map_err(|error| format!("cannot make a folder for the bridge: {error}"))?;
        let bridge = Bridge::listen(folder.path(), Arc::clone(performance))?;
        on_offer();
        (self.0)(Some(Offer {
            bridge: bridge.address.clone(),
            prompt: performance.redactor().redact(&prompt(performance, None)),
            tools: offered_tools(performance.handover.tools()),
        }));
        stop.run_until_cancelled(bridge.reported()).await;
        (self.0)(None);
        bridge.close().ok_or("it was stopped before the agent reported".into())
    }
}

/// An MCP client may keep its variables from its servers, so the programs above this one are looked at too.
pub fn is_inside_a_run() -> bool {
    is_set_here_or_above(&VARIABLES_OF_AN_ATTEMPT)
}
