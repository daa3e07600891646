//! Screenshots as they stand in a page.

use base64::{Engine, prelude::BASE64_STANDARD};
use readyproof_files::read_at_most;
use readyproof_runner::EvidenceRecord;
use serde::{Deserialize, Serialize};

use crate::results::Results;

/// A browser could not open a page that had them all.
const MAX_IMAGE_MEBIBYTES: u64 = 64;

#[derive(Deserialize, Serialize)]
pub struct Image {
    /// A data URL. `None` if there was no room for it, or its file is gone.
    url: Option<String>,
}

/// How many more bytes of images may be read.
pub struct ImageBudget {
    bytes_left: u64,
    /// Kept for what went wrong, which people most want to see.
    reserve: u64,
}

impl Default for ImageBudget {
    fn default() -> Self {
        Self::shared_among(1)
    }
}

impl ImageBudget {
    /// For one of `count` parts of a page.
    pub fn shared_among(count: usize) -> Self {
        let bytes_left = (MAX_IMAGE_MEBIBYTES << 20) / count as u64;
        Self { bytes_left, reserve: bytes_left / 2 }
    }

    /// `None` if the evidence is no image.
    pub fn read(&mut self, results: &Results, test_id: &str, record: &EvidenceRecord) -> Option<Image> {
        self.read_above(0, results, test_id, record)
    }

    /// As `read`, for a scenario in which nothing went wrong.
    pub fn read_sparingly(&mut self, results: &Results, test_id: &str, record: &EvidenceRecord) -> Option<Image> {
        self.read_above(self.reserve, results, test_id, record)
    }

    fn read_above(&mut self, floor: u64, results: &Results, test_id: &str, record: &EvidenceRecord) -> Option<Image> {
        let path = results.image_path(test_id, record)?;
        let mut read = || {
            self.bytes_left = self.bytes_left.checked_sub(path.metadata().ok()?.len()).filter(|left| *left >= floor)?;
            let (bytes, _) = read_at_most(&path, MAX_IMAGE_MEBIBYTES).ok()?;
            Some(format!("data:{};base64,{}", record.media_type, BASE64_STANDARD.encode(bytes)))
        };
        Some(Image { url: read() })
    }
}
