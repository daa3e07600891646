//! What the events have said about one context's tabs and frames. It does no I/O.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use serde::Deserialize;
use url::Url;

use crate::{connection::Event, origins::Origins, traffic::Traffic};

/// A page can ask for a navigation that never starts, such as to a `mailto:` link.
const REQUEST_EXPIRY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Tabs {
    /// Open tabs that a page opened, oldest first. A tab's id is that of its top frame.
    pub popups: Vec<String>,
    frames: HashMap<String, Frame>,
    /// When a page last opened a window that has yet to show anything.
    popup_requested: Option<Instant>,
    pub crashed: bool,
    /// By session, for the tabs that a visit watches.
    pub traffic: HashMap<String, Traffic>,
}

#[derive(Default)]
pub struct Frame {
    /// Tabs have a session of their own, as do frames that run in another process.
    pub session: Option<String>,
    /// Where its scripts run. Known only once the `Runtime` domain is enabled.
    pub world: Option<String>,
    /// The refused origin whose error page the tab is showing.
    pub refused: Option<String>,
    /// Whether it is showing the error page of a navigation that failed.
    pub has_failed: bool,
    is_tab: bool,
    is_claimed: bool,
    navigation: Option<Navigation>,
}

enum Navigation {
    Requested(Instant),
    Started { loader_id: String },
}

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
    unreachable_url: Option<String>,
}

#[derive(Deserialize)]
struct WorldCreated {
    context: World,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct World {
    unique_id: String,
    aux_data: WorldOwner,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WorldOwner {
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

    pub fn adopt(&mut self, id: &str) {
        self.popups.retain(|tab| tab != id);
    }

    /// The oldest popup that has not been handed out.
    pub fn claim_popup(&mut self) -> Option<String> {
        let is_unclaimed = |id: &&String| self.frames.get(*id).is_some_and(|frame| !frame.is_claimed);
        let id = self.popups.iter().find(is_unclaimed)?.clone();
        self.frames.get_mut(&id)?.is_claimed = true;
        Some(id)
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

    pub fn attach(&mut self, id: String, session: &str, is_tab: bool) {
        if is_tab {
            self.popups.push(id.clone());
        }
        self.frames.insert(id, Frame { session: Some(session.into()), is_tab, ..Frame::default() });
    }

    pub fn detach(&mut self, session: &str) {
        for (id, frame) in &mut self.frames {
            if frame.session.take_if(|own| own == session).is_some() {
                frame.navigation = None;
                self.popups.retain(|tab| tab != id);
            }
        }
    }

    /// Returns the origin if the event shows that a tab's navigation was refused.
    pub fn observe(&mut self, event: &Event, origins: &Origins) -> Option<String> {
        match event.method {
            "Page.frameNavigated" => return self.commit(event.params::<Navigated>()?.frame, origins),
            "Runtime.executionContextCreated" => {
                let World { unique_id, aux_data } = event.params::<WorldCreated>()?.context;
                if aux_data.is_default {
                    self.frames.entry(aux_data.frame_id).or_default().world = Some(unique_id);
                }
            }
            // An intent is judged at once: the attempt may be over before its error page arrives.
            "Page.windowOpen" => {
                let url = web_url(&event.params::<WindowOpened>()?.url)?;
                self.popup_requested = Some(Instant::now());
                return origins.check(&url).err();
            }
            method if method.starts_with("Network.") => self.traffic.get_mut(event.session?)?.observe(event, origins),
            method if method.starts_with("Page.") => {
                let event: FrameEvent = event.params()?;
                let is_intent = method == "Page.frameRequestedNavigation"
                    && self.frames.get(&event.frame_id).is_some_and(|frame| frame.is_tab);
                let refused = event
                    .url
                    .as_deref()
                    .filter(|_| is_intent)
                    .and_then(web_url)
                    .and_then(|url| origins.check(&url).err());
                self.track_navigation(method, event);
                return refused;
            }
            _ => {}
        }
        None
    }

    fn commit(&mut self, committed: Committed, origins: &Origins) -> Option<String> {
        if self.popups.contains(&committed.id) {
            self.popup_requested = None;
        }
        let frame = self.frames.entry(committed.id).or_default();
        frame.has_failed = committed.unreachable_url.is_some();
        // A later navigation can have started before this one's commit is reported.
        frame.navigation.take_if(|navigation| match navigation {
            Navigation::Requested(_) => true,
            Navigation::Started { loader_id } => *loader_id == committed.loader_id,
        });
        // A frame is embedded content, so like a subrequest it is only listed.
        let unreachable = committed.unreachable_url.filter(|_| frame.is_tab);
        frame.refused = unreachable.and_then(|url| Url::parse(&url).ok()).and_then(|url| origins.check(&url).err());
        frame.refused.clone()
    }

    fn track_navigation(&mut self, method: &str, event: FrameEvent) {
        // A frame that moves to another process is reported as detached too.
        if method == "Page.frameDetached" && event.reason.as_deref() != Some("swap") {
            self.frames.remove(&event.frame_id);
            return;
        }
        let navigation = &mut self.frames.entry(event.frame_id).or_default().navigation;
        let has_started = matches!(navigation, Some(Navigation::Started { .. }));
        let keeps_document = matches!(event.navigation_type.as_deref(), Some("sameDocument" | "historySameDocument"));
        match (method, event.loader_id) {
            ("Page.frameRequestedNavigation", _)
                if !has_started && event.disposition.as_deref() == Some("currentTab") =>
            {
                *navigation = Some(Navigation::Requested(Instant::now()));
            }
            ("Page.frameStartedNavigating", Some(loader_id)) if !keeps_document => {
                *navigation = Some(Navigation::Started { loader_id });
            }
            ("Page.navigatedWithinDocument", _) if !has_started => *navigation = None,
            ("Page.frameStoppedLoading", _) if has_started => *navigation = None,
            _ => {}
        }
    }
}

fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}
