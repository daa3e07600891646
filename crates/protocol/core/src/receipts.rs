//! The ordered record of all that a receiver has seen and done.

use serde::Serialize;
use serde_json::{Value, value::RawValue};

/// A rough cost of a receipt beside its text, so that small ones are bounded too.
const OVERHEAD_BYTES: usize = 256;

pub(crate) enum Entry {
    /// Complete JSON text.
    Whole(Box<str>),
    /// The message alone. Its receipt repeats the event, and is put together on export.
    Observed(Box<str>),
}

/// The fields of the commonest receipts, which need no tree.
#[derive(Serialize)]
pub(crate) struct About<'a> {
    pub kind: &'a str,
    pub id: &'a str,
}

#[derive(Default)]
pub(crate) struct Receipts {
    entries: Vec<Entry>,
    pub bytes: usize,
}

impl Receipts {
    pub fn push(&mut self, entry: Entry) {
        let (Entry::Whole(text) | Entry::Observed(text)) = &entry;
        self.bytes += text.len() + OVERHEAD_BYTES;
        self.entries.push(entry);
    }

    pub fn add(&mut self, receipt: &impl Serialize) {
        self.push(Entry::Whole(text_of(receipt).into()));
    }

    /// `fields` is an object, and `message` the JSON text to add to it.
    pub fn add_with_message(&mut self, fields: &impl Serialize, message: &str) {
        let fields = text_of(fields);
        self.push(Entry::Whole([&fields[..fields.len() - 1], ",\"message\":", message, "}"].concat().into()));
    }

    pub fn export(&self) -> String {
        let mut json = String::from("{\"entries\":[");
        for (index, entry) in self.entries.iter().enumerate() {
            json.push_str(if index == 0 { "" } else { "," });
            match entry {
                Entry::Whole(text) => json.push_str(text),
                Entry::Observed(message) => json.push_str(&observed(message).unwrap_or_else(|_| "null".into())),
            }
        }
        json + "]}"
    }
}

fn text_of(receipt: &impl Serialize) -> String {
    serde_json::to_string(receipt).expect("a receipt has only string keys")
}

fn observed(message: &str) -> serde_json::Result<String> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Observed<'a> {
        kind: &'a str,
        event_id: Value,
        event: Value,
        message: &'a RawValue,
    }
    let mut value: Value = serde_json::from_str(message)?;
    let event = value["params"]["event"].take();
    serde_json::to_string(&Observed {
        kind: "observed",
        event_id: event["id"].clone(),
        event,
        message: serde_json::from_str(message)?,
    })
}
