//! The ordered record of all that a receiver has seen and done.

use std::{ops::Range, str::FromStr, sync::Arc};

use serde::{Serialize, Serializer, ser::Error};
use serde_json::{Value, value::RawValue};
use ts_rs::TS;

/// A rough cost of a receipt beside its text, so that small ones are bounded too.
pub(crate) const OVERHEAD_BYTES: usize = 256;

/// All that a server has seen and done, in order.
#[derive(Clone, Default, Serialize, TS)]
pub struct Receipts {
    #[ts(type = "({ kind: string } & Record<string, unknown>)[]")]
    entries: Vec<Receipt>,
    #[serde(skip)]
    bytes: usize,
}

impl Receipts {
    pub(crate) fn add(&mut self, receipt: Receipt) {
        self.bytes += receipt.bytes();
        self.entries.push(receipt);
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// The first of `positions` whose JSON fits in `max_bytes` together, and at least one.
    pub fn page(&self, positions: Range<usize>, max_bytes: usize) -> Self {
        let mut page = Self::default();
        for receipt in &self.entries[positions] {
            if page.count() > 0 && page.max_json_bytes() + 2 * receipt.bytes() > max_bytes {
                break;
            }
            page.add(receipt.clone());
        }
        page
    }

    /// An `observed` receipt has its event twice.
    pub fn max_json_bytes(&self) -> usize {
        2 * self.bytes
    }

    /// Adds the JSON of each entry to an array that is being written, with commas between them.
    pub fn write_entries(&self, json: &mut Vec<u8>) {
        for (index, receipt) in self.entries.iter().enumerate() {
            if index > 0 {
                json.push(b',');
            }
            serde_json::to_writer(&mut *json, receipt).expect("receipts hold only valid JSON");
        }
    }

    /// Roughly the memory that they take.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }
}

/// Verifiers compare several kinds whole, so a receipt has no field beyond the contract's.
#[derive(Clone, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub(crate) enum Receipt {
    Received {
        id: Box<str>,
        message: JsonText,
    },
    Replied {
        id: Box<str>,
    },
    #[serde(serialize_with = "serialize_observed")]
    Observed(JsonText),
    ObserverBlocked {
        id: Box<str>,
    },
    Rejected {
        /// A message that is not valid may have any value here.
        event_id: JsonText,
        error_kind: ErrorKind,
        message: JsonText,
    },
    Discovery {
        request: JsonText,
        response: JsonText,
    },
    Emitted {
        id: JsonText,
    },
    Upload(Box<UploadReceipt>),
    #[serde(untagged)]
    Mark {
        kind: MarkKind,
        id: Box<str>,
        scenario: Box<str>,
    },
}

impl Receipt {
    fn bytes(&self) -> usize {
        self.text_bytes() + OVERHEAD_BYTES
    }

    fn text_bytes(&self) -> usize {
        match self {
            Self::Received { id, message } => id.len() + message.0.len(),
            Self::Replied { id } | Self::ObserverBlocked { id } => id.len(),
            Self::Observed(json) | Self::Emitted { id: json } => json.0.len(),
            Self::Rejected { event_id, message, .. } => event_id.0.len() + message.0.len(),
            Self::Discovery { request, response } => request.0.len() + response.0.len(),
            Self::Upload(upload) => upload.sha256.iter().chain(&upload.reference).map(String::len).sum(),
            Self::Mark { id, scenario, .. } => id.len() + scenario.len(),
        }
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ErrorKind {
    Schema,
    Lineage,
}

/// The size and the hash are those that the sender declared, true or not.
#[derive(Clone, Serialize)]
pub struct UploadReceipt {
    pub status: u16,
    pub size: Option<u64>,
    pub sha256: Option<String>,
    /// Only an upload that was stored has one.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
}

/// The receipts that a client may add. Only the receiver can add the other kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum MarkKind {
    Acquired,
    Accepted,
    Cancelled,
    Discarded,
    ChainSettled,
}

impl MarkKind {
    const ALL: [Self; 5] = [Self::Acquired, Self::Accepted, Self::Cancelled, Self::Discarded, Self::ChainSettled];
}

impl From<MarkKind> for &str {
    fn from(kind: MarkKind) -> Self {
        match kind {
            MarkKind::Acquired => "acquired",
            MarkKind::Accepted => "accepted",
            MarkKind::Cancelled => "cancelled",
            MarkKind::Discarded => "discarded",
            MarkKind::ChainSettled => "chain-settled",
        }
    }
}

impl FromStr for MarkKind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let names: [&str; 5] = Self::ALL.map(Into::into);
        match names.iter().position(|known| *known == name) {
            Some(position) => Ok(Self::ALL[position]),
            None => Err(format!("a mark's kind is one of {}", names.join(", "))),
        }
    }
}

/// Valid JSON, kept as text because a parsed tree is many times larger. It serialises as that JSON.
#[derive(Clone)]
pub(crate) struct JsonText(pub Arc<str>);

impl JsonText {
    pub fn of(value: &Value) -> Self {
        Self(value.to_string().into())
    }
}

impl Serialize for JsonText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let raw: &RawValue = serde_json::from_str(&self.0).map_err(S::Error::custom)?;
        raw.serialize(serializer)
    }
}

/// This receipt repeats the message's event. Only the message is kept, and the rest is made here.
fn serialize_observed<S: Serializer>(message: &JsonText, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Observed<'a> {
        event_id: &'a Value,
        event: &'a Value,
        message: &'a JsonText,
    }
    let parsed: Value = serde_json::from_str(&message.0).map_err(S::Error::custom)?;
    let event = &parsed["params"]["event"];
    Observed { event_id: &event["id"], event, message }.serialize(serializer)
}
