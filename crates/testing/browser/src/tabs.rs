//! What the events have said about one context's tabs and frames. It does no I/O.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

use serde::Deserialize;
use url::Url;

use crate::{
    connection::Event,
    data_requests::DataRequests,
    interception::can_change_state,
    origins::{Origins, is_web},
    traffic::Traffic,
};

/// A page can ask for a navigation that never starts, such as to a `mailto:` link.
const REQUEST_EXPIRY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Tabs {
    /// Open tabs that a page opened, oldest first. A tab's id is that of its top frame.
    pub popups: Vec<String>,
    /// Tabs in the order in which they were opened or chosen. The last that is still open is in front.
    raised: Vec<String>,
    frames: HashMap<String, Frame>,
    /// When a page last opened a window that has yet to show anything.
    popup_requested: Option<Instant>,
    pub has_crashed: bool,
    /// By session, for the tabs that a visit watches.
    pub traffic: HashMap<String, Traffic>,
    pub data_requests: DataRequests,
    /// How many requests that could change anything those sessions have reported.
    pub changing_requests: usize,
    /// The sessions that report such requests.
    pub watched_sessions: HashSet<String>,
    /// How many documents its frames have had, all told.
    pub document_count: u64,
    /// The same, of its tabs alone.
    pub top_document_count: u64,
}

#[derive(Default)]
pub struct Frame {
    /// Tabs have a session of their own, as do frames that run in another process.
    pub session: Option<String>,
    /// The execution context in which its scripts run. Known only once the `Runtime` domain is enabled.
    pub script_context: Option<String>,
    /// The refused origin whose error page the tab is showing.
    pub refused: Option<String>,
    /// Its document has been given our scripts.
    pub has_scripts: bool,
    /// How many navigations it has completed, those within a document too.
    pub arrivals: u64,
    /// Its document came by HTTP.
    pub is_on_the_web: bool,
    has_failed: bool,
    is_tab: bool,
    /// A popup is handed out only once.
    is_claimed: bool,
    navigation: Option<Navigation>,
}

enum Navigation {
    Requested(Instant),
    Started { loader_id: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetInfo {
    pub target_id: String,
    #[serde(rename = "type")]
    pub kind: TargetKind,
    pub browser_context_id: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum TargetKind {
    #[serde(rename = "page")]
    Tab,
    /// A frame that runs in a process of its own.
    #[serde(rename = "iframe")]
    Frame,
    #[serde(other)]
    Other,
}

/// The fields in use, of every `Page` event that names a frame.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameEvent {
    frame_id: String,
    loader_id: Option<String>,
    disposition: Option<String>,
    navigation_type: Option<String>,
    reason: Option<String>,
    url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestEvent {
    request_id: String,
    loader_id: Option<String>,
    r#type: Option<String>,
    request: Option<Request>,
}

#[derive(Deserialize)]
struct Request {
    method: String,
    url: String,
}

#[derive(Deserialize)]
struct WindowOpened {
    url: String,
}

#[derive(Deserialize)]
struct Navigated {
    frame: Committed,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Committed {
    id: String,
    loader_id: String,
    url: String,
    unreachable_url: Option<String>,
}

#[derive(Deserialize)]
struct ScriptContextCreated {
    context: ScriptContext,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScriptContext {
    unique_id: String,
    aux_data: ScriptContextOwner,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ScriptContextOwner {
    frame_id: String,
    is_default: bool,
}

impl Tabs {
    pub fn frame(&self, id: &str) -> Option<&Frame> {
        self.frames.get(id)
    }

    pub fn has_session(&self, session: &str) -> bool {
        self.frames.values().any(|frame| frame.session.as_deref() == Some(session))
    }

    pub fn sessions(&self) -> Vec<String> {
        self.frames.values().filter_map(|frame| frame.session.clone()).collect()
    }

    pub fn session_of(&self, id: &str) -> Option<String> {
        self.frames.get(id)?.session.clone()
    }

    /// Whether the frame shows the error page of a navigation that failed.
    pub fn has_failed(&self, id: &str) -> bool {
        self.frames.get(id).is_some_and(|frame| frame.has_failed)
    }

    /// We opened this tab, so it is no popup.
    pub fn mark_as_ours(&mut self, id: &str) {
        self.popups.retain(|tab| tab != id);
        self.raised.retain(|tab| tab != id);
    }

    /// `None` stands for the session's own tab.
    pub fn front(&self) -> Option<&String> {
        self.raised.last()
    }

    pub fn raise(&mut self, id: &str) {
        self.raised.retain(|tab| tab != id);
        self.raised.push(id.into());
    }

    pub fn set_has_scripts(&mut self, id: &str, has_scripts: bool) {
        if let Some(frame) = self.frames.get_mut(id) {
            frame.has_scripts = has_scripts;
        }
    }

    /// The oldest popup that has not been handed out.
    pub fn claim_popup(&mut self) -> Option<String> {
        for id in &self.popups {
            if let Some(frame) = self.frames.get_mut(id)
                && !frame.is_claimed
            {
                frame.is_claimed = true;
                return Some(id.clone());
            }
        }
        None
    }

    pub fn is_navigating(&self, id: &str) -> bool {
        match self.frames.get(id).and_then(|frame| frame.navigation.as_ref()) {
            Some(Navigation::Requested(at)) => at.elapsed() < REQUEST_EXPIRY,
            Some(Navigation::Started { .. }) => true,
            None => false,
        }
    }

    pub fn is_opening_popup(&self) -> bool {
        self.popup_requested.is_some_and(|at| at.elapsed() < REQUEST_EXPIRY)
            || self.popups.iter().any(|id| self.is_navigating(id))
    }

    pub fn attach(&mut self, target: TargetInfo, session: &str) {
        let is_tab = target.kind == TargetKind::Tab;
        if is_tab {
            self.popups.push(target.target_id.clone());
            self.raise(&target.target_id);
        }
        self.frames.insert(target.target_id, Frame { session: Some(session.into()), is_tab, ..Frame::default() });
    }

    pub fn detach(&mut self, session: &str) {
        for (id, frame) in &mut self.frames {
            if frame.session.as_deref() == Some(session) {
                frame.session = None;
                frame.navigation = None;
                self.popups.retain(|tab| tab != id);
                self.raised.retain(|tab| tab != id);
            }
        }
    }

    /// Returns the origin if the event shows that a tab's navigation was refused.
    ///
    /// A navigation is judged as soon as a page asks for it, since the attempt may be over before
    /// the error page arrives.
    pub fn observe(&mut self, event: &Event, origins: &Origins) -> Option<String> {
        match event.method {
            "Page.frameNavigated" => self.commit(event.params::<Navigated>()?.frame, origins),
            "Page.windowOpen" => {
                let url = web_url(&event.params::<WindowOpened>()?.url)?;
                self.popup_requested = Some(Instant::now());
                origins.check(&url).err()
            }
            "Page.frameRequestedNavigation" => self.request_navigation(event.params()?, origins),
            "Runtime.executionContextCreated" => {
                let ScriptContext { unique_id, aux_data: owner } = event.params::<ScriptContextCreated>()?.context;
                if owner.is_default {
                    self.frames.entry(owner.frame_id).or_default().script_context = Some(unique_id);
                }
                None
            }
            method if method.starts_with("Network.") => {
                self.track_data_request(event);
                self.traffic.get_mut(event.session?)?.observe(event, origins);
                None
            }
            method if method.starts_with("Page.") => {
                self.track_navigation(method, event.params()?);
                None
            }
            _ => None,
        }
    }

    fn track_data_request(&mut self, event: &Event) {
        if !["Network.requestWillBeSent", "Network.loadingFinished", "Network.loadingFailed"].contains(&event.method) {
            return;
        }
        let Some(RequestEvent { request_id, loader_id, r#type, request }) = event.params() else { return };
        let change = request.filter(|request| can_change_state(&request.method));
        if change.is_some() {
            self.changing_requests += 1;
        }
        // The end of a worker's own script is reported to the worker, and not to us.
        let is_of_document = loader_id.is_some_and(|id| !id.is_empty());
        if event.method != "Network.requestWillBeSent" {
            self.data_requests.end(&request_id);
        } else if is_of_document && matches!(r#type.as_deref(), Some("Fetch" | "XHR" | "Script")) {
            self.data_requests.begin(request_id, change.as_ref().map(|request| request.url.as_str()));
        }
    }

    fn request_navigation(&mut self, event: FrameEvent, origins: &Origins) -> Option<String> {
        let frame = self.frames.entry(event.frame_id).or_default();
        if !frame.has_started_navigating() && event.disposition.as_deref() == Some("currentTab") {
            frame.navigation = Some(Navigation::Requested(Instant::now()));
        }
        if !frame.is_tab {
            return None;
        }
        origins.check(&web_url(&event.url?)?).err()
    }

    fn commit(&mut self, committed: Committed, origins: &Origins) -> Option<String> {
        if self.popups.contains(&committed.id) {
            self.popup_requested = None;
        }
        self.document_count += 1;
        let frame = self.frames.entry(committed.id).or_default();
        frame.has_scripts = false;
        frame.arrivals += 1;
        // The requests of the old document may never be reported as ended.
        if frame.is_tab {
            self.data_requests.clear();
            self.top_document_count += 1;
        }
        frame.is_on_the_web = committed.url.starts_with("http");
        frame.has_failed = committed.unreachable_url.is_some();
        // A later navigation can have started before this one's commit is reported.
        let has_later_navigation =
            matches!(&frame.navigation, Some(Navigation::Started { loader_id }) if *loader_id != committed.loader_id);
        if !has_later_navigation {
            frame.navigation = None;
        }
        frame.refused = None;
        // A frame is embedded content, so its refusal is only listed, like that of a subrequest.
        if frame.is_tab
            && let Some(url) = committed.unreachable_url
            && let Ok(url) = Url::parse(&url)
        {
            frame.refused = origins.check(&url).err();
        }
        frame.refused.clone()
    }

    fn track_navigation(&mut self, method: &str, event: FrameEvent) {
        // A frame that moves to another process is reported as detached too.
        if method == "Page.frameDetached" && event.reason.as_deref() != Some("swap") {
            self.frames.remove(&event.frame_id);
            return;
        }
        let frame = self.frames.entry(event.frame_id).or_default();
        if method == "Page.navigatedWithinDocument" {
            frame.arrivals += 1;
        }
        let keeps_document = matches!(event.navigation_type.as_deref(), Some("sameDocument" | "historySameDocument"));
        match method {
            "Page.frameStartedNavigating" if !keeps_document => {
                if let Some(loader_id) = event.loader_id {
                    frame.navigation = Some(Navigation::Started { loader_id });
                }
            }
            // It was a download, so no document will come.
            "Page.downloadWillBegin" => frame.navigation = None,
            "Page.navigatedWithinDocument" if !frame.has_started_navigating() => frame.navigation = None,
            "Page.frameStoppedLoading" if frame.has_started_navigating() => frame.navigation = None,
            _ => {}
        }
    }
}

impl Frame {
    fn has_started_navigating(&self) -> bool {
        matches!(self.navigation, Some(Navigation::Started { .. }))
    }
}

fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(is_web)
}
