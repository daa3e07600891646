//! Routes Chromium's events to their context, and prepares each new page and frame before it runs.

use std::{
    collections::HashMap,
    sync::{Arc, Weak, atomic::Ordering},
};

use chromiumoxide::cdp::{
    browser_protocol::{browser::CancelDownloadParams, page, target},
    js_protocol::runtime::RunIfWaitingForDebuggerParams,
};
use parking_lot::Mutex;
use readyproof_runner::ContextFault;
use serde::Deserialize;

use crate::{
    connection::{Connection, Event},
    context::Context,
    downloads::{DownloadEvent, Verdict},
    happenings::Dialog,
    interception,
    tabs::{TargetInfo, TargetKind},
};

const CLOSED_ROOTS_SCRIPT: &str = include_str!("page/scripts/closed-roots.js");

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
struct Detached {
    session_id: String,
}

/// New targets wait until they are prepared, so that their first navigation is seen.
pub fn auto_attach() -> target::SetAutoAttachParams {
    target::SetAutoAttachParams {
        auto_attach: true,
        wait_for_debugger_on_start: true,
        flatten: Some(true),
        filter: None,
    }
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
            "Browser.downloadWillBegin" | "Browser.downloadProgress" => self.follow_download(connection, event),
            _ => self.forward(connection, event),
        }
    }

    /// These events name no context, but only the frame that began the download.
    fn follow_download(&self, connection: &Connection, event: &Event) {
        let Some(download) = event.params::<DownloadEvent>() else { return };
        let contexts: Vec<_> = self.routes.lock().values().filter_map(Weak::upgrade).collect();
        let is_owner = |context: &&Arc<Context>| match &download.frame_id {
            Some(frame_id) => context.read_tabs(|tabs| tabs.frame(frame_id).is_some()),
            None => context.downloads.has(&download.guid),
        };
        let Some(context) = contexts.iter().find(is_owner) else { return };
        let guid = download.guid.clone();
        if context.downloads.update(download) == Verdict::Cancel {
            let cancel = CancelDownloadParams { guid, browser_context_id: Some(context.protocol_id()) };
            connection.notify(None, cancel);
        }
        context.changed.notify_waiters();
    }

    fn find(&self, id: Option<&str>) -> Option<Arc<Context>> {
        self.routes.lock().get(id?)?.upgrade()
    }

    fn attach(&self, connection: &Connection, event: &Event) {
        let Some(Attached { session_id, target_info }) = event.params() else { return };
        let session = Some(session_id.as_str());
        let kind = target_info.kind;
        // Workers need nothing from us: the context's proxy covers them.
        if kind != TargetKind::Other
            && let Some(context) = self.find(target_info.browser_context_id.as_deref())
        {
            self.routes.lock().insert(session_id.clone(), Arc::downgrade(&context));
            context.update_tabs(|tabs| tabs.attach(target_info, &session_id));
            connection.notify(session, page::EnableParams::default());
            connection.notify(session, page::AddScriptToEvaluateOnNewDocumentParams::new(CLOSED_ROOTS_SCRIPT));
            connection.notify(session, page::SetInterceptFileChooserDialogParams::new(true));
            connection.notify(session, auto_attach());
            context.settings.prepare_target(connection, &session_id, kind);
            if context.drops_changes.load(Ordering::SeqCst) {
                interception::drop_changes_in(connection, &session_id);
            }
            if let Some(recorder) = context.recorder.get() {
                recorder.prepare_target(connection, &session_id);
            }
        }
        connection.notify(session, RunIfWaitingForDebuggerParams {});
    }

    fn detach(&self, connection: &Connection, event: &Event) {
        let Some(Detached { session_id }) = event.params() else { return };
        let route = self.routes.lock().remove(&session_id);
        if let Some(context) = route.as_ref().and_then(Weak::upgrade) {
            context.update_tabs(|tabs| tabs.detach(&session_id));
        }
        connection.abandon_session(&session_id);
    }

    fn forward(&self, connection: &Connection, event: &Event) {
        let Some(session) = event.session else { return };
        let Some(context) = self.find(Some(session)) else { return };
        if let Some(recorder) = context.recorder.get() {
            recorder.observe(event);
        }
        match event.method {
            // Waking every waiting call for these would let a page that logs a lot keep us busy.
            "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" => {}
            // An open dialog would stall every call to its page.
            "Page.javascriptDialogOpening" => {
                let dialog = event.params::<Dialog>();
                let prompt_text = dialog.as_ref().and_then(|dialog| dialog.default_prompt.clone());
                connection.notify(Some(session), page::HandleJavaScriptDialogParams { accept: true, prompt_text });
                context.happenings.add_dialog(dialog.unwrap_or_default());
            }
            "Page.fileChooserOpened" | "Input.dragIntercepted" => {
                context.happenings.add_request_for_input(event);
                context.changed.notify_waiters();
            }
            method if method.starts_with("Fetch.") => {
                interception::answer(connection, event, &context.settings, context.drops_changes.load(Ordering::SeqCst))
            }
            "Inspector.targetCrashed" => {
                context.record_fault(ContextFault::PageCrashed);
                context.update_tabs(|tabs| tabs.has_crashed = true);
                connection.abandon_session(session);
            }
            _ => {
                let refused = context.update_tabs(|tabs| tabs.observe(event, &context.settings.origins));
                if let Some(origin) = refused {
                    context.refuse_navigation(origin);
                }
            }
        }
    }
}
