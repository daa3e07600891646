//! The types of pages, and the tools of the bridge.

use readyproof_browser::{ChromiumOptions, Cookie, ErrorCode, HttpResponse};
use ts_rs::TypeVisitor;

use crate::page::{Address, PageCall, PageOutput};

pub fn types(declarations: &mut impl TypeVisitor) {
    declarations.visit::<Address>();
    declarations.visit::<ChromiumOptions>();
    declarations.visit::<Cookie>();
    declarations.visit::<ErrorCode>();
    declarations.visit::<HttpResponse>();
    declarations.visit::<PageCall>();
    declarations.visit::<PageOutput<()>>();
}

/// Written out as a constant, so that `readyproof mcp` starts without loading the addon.
pub fn bridge_tools() -> String {
    let tools = serde_json::to_string(&readyproof_worker::bridge_tools()).expect("a schema is JSON");
    format!("\nexport const BRIDGE_TOOLS = {tools} as const;\n")
}
