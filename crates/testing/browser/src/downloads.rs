//! The files that a context's pages have downloaded. They go when the context does.

use std::path::PathBuf;

use parking_lot::Mutex;
use serde::Deserialize;

/// Of all of a context's downloads together.
pub const MAX_MEBIBYTES: u64 = 256;
const MAX_COUNT: usize = 100;

pub struct Downloads {
    pub folder: PathBuf,
    list: Mutex<Vec<Download>>,
}

#[derive(Clone)]
pub struct Download {
    /// As the server or the page suggested it. It is never part of a path.
    pub name: String,
    pub path: PathBuf,
    pub bytes: u64,
    pub state: State,
    guid: String,
    told_as: Option<State>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    InProgress,
    Completed,
    Canceled,
}

/// The beginning of a download, or its progress.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DownloadEvent {
    pub guid: String,
    pub frame_id: Option<String>,
    suggested_filename: Option<String>,
    received_bytes: Option<f64>,
    state: Option<State>,
}

#[derive(PartialEq, Eq)]
pub enum Verdict {
    Keep,
    Cancel,
}

impl Downloads {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, list: Mutex::default() }
    }

    pub fn has(&self, guid: &str) -> bool {
        self.list.lock().iter().any(|download| download.guid == guid)
    }

    /// Oldest first.
    pub fn list(&self) -> Vec<Download> {
        self.list.lock().clone()
    }

    pub fn update(&self, event: DownloadEvent) -> Verdict {
        let DownloadEvent { guid, suggested_filename, received_bytes, state, .. } = event;
        let mut list = self.list.lock();
        if let Some(name) = suggested_filename {
            if list.len() == MAX_COUNT {
                return Verdict::Cancel;
            }
            let path = self.folder.join(&guid);
            list.push(Download { name, path, bytes: 0, state: State::InProgress, guid, told_as: None });
        } else if let Some(download) = list.iter_mut().find(|download| download.guid == guid) {
            download.bytes = received_bytes.unwrap_or_default() as u64;
            download.state = state.unwrap_or(download.state);
        }
        let kept = list.iter().filter(|download| download.state != State::Canceled);
        let kept_bytes: u64 = kept.map(|download| download.bytes).sum();
        if kept_bytes > MAX_MEBIBYTES << 20 { Verdict::Cancel } else { Verdict::Keep }
    }

    /// Whether one is under way that the agent has yet to hear of.
    pub fn is_starting(&self) -> bool {
        self.list.lock().iter().any(|download| download.state == State::InProgress && download.told_as.is_none())
    }

    /// Those that have begun or ended since this was last asked.
    pub fn take_news(&self) -> Vec<Download> {
        let mut news = Vec::new();
        for download in self.list.lock().iter_mut().filter(|download| download.told_as != Some(download.state)) {
            download.told_as = Some(download.state);
            news.push(download.clone());
        }
        news
    }

    pub async fn remove_all(&self) {
        if !self.list.lock().is_empty() {
            // What is left goes with the browser's profile.
            tokio::fs::remove_dir_all(&self.folder).await.ok();
        }
    }
}
