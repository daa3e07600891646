//! Routes Chromium's events to their context, and prepares each new page and frame before it runs.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use chromiumoxide::cdp::{
    browser_protocol::{emulation, fetch, page, target},
    js_protocol::runtime::RunIfWaitingForDebuggerParams,
};
use parking_lot::Mutex;
use readyproof_runner::ContextFault;
use serde::Deserialize;

use crate::{
    connection::{Connection, Event},
    context::Context,
};

#[derive(Default)]
pub struct Router {
    /// By context id, and by the id of each session in a context.
    routes: Mutex<HashMap<String, Weak<Context>>>,
}

// Only the fields in use are read, since chromiumoxide's own event types fail to decode whenever
// a newer Chromium changes any other.

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attached {
    session_id: String,
    target_info: TargetInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetInfo {
    pub target_id: String,
    pub r#type: String,
    pub browser_context_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Detached {
    session_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paused {
    request_id: fetch::RequestId,
}

/// New targets wait until they are prepared, so that their first navigation is seen.
pub fn auto_attach() -> target::SetAutoAttachParams {
    target::SetAutoAttachParams { flatten: Some(true), ..target::SetAutoAttachParams::new(true, true) }
}

impl Router {
    pub fn add(&self, context: &Arc<Context>) {
        let mut routes = self.routes.lock();
        routes.retain(|_, context| context.strong_count() > 0);
        routes.insert(context.id.clone(), Arc::downgrade(context));
    }

    pub fn route(&self, connection: &Connection, event: &Event) {
        match event.method {
            "Target.attachedToTarget" => self.attach(connection, event),
            "Target.detachedFromTarget" => self.detach(connection, event),
            _ => self.forward(connection, event),
        };
    }

    fn find(&self, id: Option<&str>) -> Option<Arc<Context>> {
        self.routes.lock().get(id?)?.upgrade()
    }

    fn attach(&self, connection: &Connection, event: &Event) -> Option<()> {
        let Attached { session_id, target_info } = event.params()?;
        let session = Some(session_id.as_str());
        let is_tab = target_info.r#type == "page";
        let context = self.find(target_info.browser_context_id.as_deref());
        let Some(context) = context.filter(|_| is_tab || target_info.r#type == "iframe") else {
            // Workers need nothing from us: the context's proxy covers them.
            connection.notify(session, RunIfWaitingForDebuggerParams {});
            return None;
        };
        self.routes.lock().insert(session_id.clone(), Arc::downgrade(&context));
        context.update(|tabs| tabs.attach(target_info.target_id, &session_id, is_tab));
        connection.notify(session, page::EnableParams::default());
        connection.notify(session, auto_attach());
        if is_tab {
            connection.notify(session, emulation::SetFocusEmulationEnabledParams::new(true));
        }
        connection.notify(session, RunIfWaitingForDebuggerParams {});
        Some(())
    }

    fn detach(&self, connection: &Connection, event: &Event) -> Option<()> {
        let Detached { session_id } = event.params()?;
        let context = self.routes.lock().remove(&session_id);
        if let Some(context) = context.and_then(|context| context.upgrade()) {
            context.update(|tabs| tabs.detach(&session_id));
        }
        connection.abandon_session(&session_id);
        Some(())
    }

    fn forward(&self, connection: &Connection, event: &Event) -> Option<()> {
        let context = self.find(event.session)?;
        match event.method {
            // An open dialog would stall every call to its page.
            "Page.javascriptDialogOpening" => {
                connection.notify(event.session, page::HandleJavaScriptDialogParams::new(true))
            }
            // Only the request tab intercepts, and only its own blank document.
            "Fetch.requestPaused" => {
                let blank = fetch::FulfillRequestParams {
                    response_headers: Some(vec![fetch::HeaderEntry::new("Content-Type", "text/html")]),
                    body: Some(String::new().into()),
                    ..fetch::FulfillRequestParams::new(event.params::<Paused>()?.request_id, 200)
                };
                connection.notify(event.session, blank);
            }
            "Inspector.targetCrashed" => {
                context.record_fault(ContextFault::PageCrashed);
                context.update(|tabs| tabs.crashed = true);
                connection.abandon_session(event.session?);
            }
            _ => {
                if let Some(origin) = context.update(|tabs| tabs.observe(event, &context.origins)) {
                    context.refuse_navigation(origin);
                }
            }
        }
        Some(())
    }
}
