//! The two ways in which events travel.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub(crate) const STDIO_HAS_NO_AUTH: &str = "config.auth: stdio rests on process trust, so its mode must be `none`";

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    Http,
    Stdio,
}
