//! The requests of a page's scripts that have begun since an agent's last step did, and have not ended.

use std::collections::{HashMap, HashSet};

use chromiumoxide::cdp::browser_protocol::network;

#[derive(Default)]
pub struct DataRequests {
    /// By id. One that could change something has its URL, without the query.
    open: HashMap<String, Option<String>>,
    /// Some pages wait for news with a POST that stays open.
    given_up: HashSet<String>,
}

impl DataRequests {
    pub fn begin(&mut self, id: String, url_of_change: Option<&str>) {
        let address = url_of_change.and_then(|url| url.split('?').next());
        self.open.insert(id, address.filter(|address| !self.given_up.contains(*address)).map(String::from));
    }

    pub fn end(&mut self, id: &str) {
        self.open.remove(id);
    }

    pub fn clear(&mut self) {
        self.open.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn has_change(&self) -> bool {
        self.open.values().any(Option::is_some)
    }

    /// From now on, a request to where an open change went counts as no change.
    pub fn give_up_on_changes(&mut self) {
        self.given_up.extend(self.open.values_mut().filter_map(Option::take));
    }
}

/// Has a session report its requests. With no room for bodies, Chromium keeps none for us.
pub fn report_requests() -> network::EnableParams {
    network::EnableParams {
        max_total_buffer_size: Some(0),
        max_resource_buffer_size: Some(0),
        max_post_data_size: Some(0),
        ..Default::default()
    }
}
