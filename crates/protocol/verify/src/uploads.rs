//! Upload receipts: those of the script's own steps, and the extra ones that a report claims in
//! `contentUploads`.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use crate::{
    json::{list, text},
    timeline::{NO_ID, Timeline},
    verdict::Rule,
};

const MAX_DELIVERIES_SHOWN: usize = 8;

pub struct Uploads<'e> {
    /// By alias: the receipt of its last successful step.
    stored: HashMap<&'e str, &'e Value>,
    /// By alias: the descriptor of bytes that a client may upload by itself.
    sources: HashMap<&'e str, &'e Value>,
    claims: Vec<Claim<'e>>,
    /// The positions in `claims`, by delivery and source. Used ones come after the others.
    claims_by_source: HashMap<(usize, &'e str), BTreeSet<(bool, usize)>>,
}

/// An entry of `contentUploads`.
struct Claim<'e> {
    source_ref: &'e str,
    descriptor: &'e Value,
    /// The position of the event that the upload was made for.
    delivery: usize,
    is_used: bool,
}

impl<'e> Uploads<'e> {
    /// Takes the receipts of the claimed uploads, which leaves those of the steps in their order.
    pub fn new(timeline: &mut Timeline<'e>, file: &'e Value, report: &'e Value) -> Self {
        let mut sources = HashMap::new();
        for source in list(&file["contentSources"]) {
            sources.insert(text(&source["descriptor"]["ref"]), &source["descriptor"]);
        }
        let claims = read_claims(timeline, list(&report["contentUploads"]));
        take_receipts_of(timeline, &claims);
        let mut claims_by_source: HashMap<_, BTreeSet<_>> = HashMap::new();
        for (index, claim) in claims.iter().enumerate() {
            claims_by_source.entry((claim.delivery, claim.source_ref)).or_default().insert((false, index));
        }
        Self { stored: HashMap::new(), sources, claims, claims_by_source }
    }

    /// `status` is what the scenario expects of this upload step.
    pub fn check_step(&mut self, timeline: &mut Timeline<'e>, step: &'e Value, status: &Value) {
        let Some(position) = timeline.take_awaited("upload", NO_ID) else { return };
        let receipt = &timeline.entries[position];
        let alias = text(&step["ref"]);
        if receipt["status"] != *status || !is_same_content(receipt, step) {
            let message = format!("the receipt is not that of upload `{alias}`, with status {status}");
            timeline.fail_at(&[position], Rule::Upload, message);
        }
        let is_stored = *status == 201;
        let has_reference = !text(&receipt["ref"]).is_empty();
        if has_reference != is_stored {
            timeline.fail_at(&[position], Rule::Upload, "an upload has a `ref` if, and only if, it was stored");
        }
        if is_stored {
            self.stored.insert(alias, receipt);
        }
    }

    /// `message` with each alias replaced by the reference that the receipt at `delivery` must carry.
    pub fn with_references(&mut self, timeline: &mut Timeline<'e>, message: &Value, delivery: Option<usize>) -> Value {
        let mut message = message.clone();
        if let Some(delivery) = delivery
            && let Some(event) = message.pointer_mut("/params/event")
        {
            for alias in body_references(event) {
                if let Some(reference) = self.reference_for(timeline, text(alias), delivery) {
                    alias.clone_from(reference);
                }
            }
        }
        message
    }

    pub fn finish(self, timeline: &mut Timeline<'e>) {
        for claim in self.claims.iter().filter(|claim| !claim.is_used) {
            let source = claim.source_ref;
            let message = format!("`{source}` is not a source of the delivery that it is claimed for");
            timeline.fail_at(&[claim.delivery], Rule::Upload, message);
        }
        let mut first_use = HashMap::new();
        for (position, receipt) in timeline.entries.iter().enumerate() {
            if receipt["kind"] != "upload" || receipt["status"] != 201 {
                continue;
            }
            let first = *first_use.entry(text(&receipt["ref"])).or_insert(position);
            if timeline.entries[first]["sha256"] != receipt["sha256"] {
                timeline.fail_at(&[first, position], Rule::Upload, "different bytes share one `ref`");
            }
        }
    }

    /// An upload that is claimed for this delivery takes precedence over that of a step.
    fn reference_for(&mut self, timeline: &mut Timeline<'e>, alias: &str, delivery: usize) -> Option<&'e Value> {
        let stored = self.stored.get(alias).copied();
        let Some(descriptor) = self.use_claim(alias, delivery) else {
            if stored.is_none() {
                timeline.fail_at(&[delivery], Rule::Upload, format!("`{alias}` was delivered without an upload"));
            }
            return stored.map(|receipt| &receipt["ref"]);
        };
        let source = stored.or(self.sources.get(alias).copied());
        if !source.is_some_and(|source| is_same_content(source, descriptor)) {
            let message = format!("the bytes claimed for `{alias}` are not those of its source");
            timeline.fail_at(&[delivery], Rule::Upload, message);
        }
        Some(&descriptor["ref"])
    }

    /// Gives its descriptor. One claim may serve an alias twice, but a claim that is still unused goes first.
    fn use_claim(&mut self, alias: &str, delivery: usize) -> Option<&'e Value> {
        // A claim names its source by the alias, or by the reference that the alias's step was given.
        let reference = self.stored.get(alias).map(|receipt| text(&receipt["ref"]));
        let first_for = |source| self.claims_by_source.get(&(delivery, source))?.first().copied();
        let (was_used, index) = reference.into_iter().chain([alias]).filter_map(first_for).min()?;
        let claim = &mut self.claims[index];
        claim.is_used = true;
        let of_source = self.claims_by_source.get_mut(&(delivery, claim.source_ref))?;
        of_source.remove(&(was_used, index));
        of_source.insert((true, index));
        Some(claim.descriptor)
    }
}

/// Finds the event that each claim was made for. Identical claims must fit exactly as many
/// deliveries, and are paired with them in order.
fn read_claims<'e>(timeline: &mut Timeline, claimed: &'e [Value]) -> Vec<Claim<'e>> {
    if claimed.is_empty() {
        return Vec::new();
    }
    let deliveries = index_deliveries(timeline.entries);
    let mut identical: HashMap<_, usize> = HashMap::new();
    for entry in claimed {
        *identical.entry(entry).or_default() += 1;
    }
    let mut claims = Vec::new();
    for entry in claimed {
        let Some(count) = identical.remove(entry) else { continue };
        let (source_ref, descriptor) = (text(&entry["sourceRef"]), &entry["descriptor"]);
        let key = (&entry["method"], &entry["eventId"], descriptor["ref"].clone());
        let fitting = deliveries.get(&key).map_or(&[][..], Vec::as_slice);
        if fitting.len() == count {
            claims.extend(fitting.iter().map(|&delivery| Claim { source_ref, descriptor, delivery, is_used: false }));
        } else {
            let message = format!("{} deliveries fit the {count} claimed for `{source_ref}`", fitting.len());
            timeline.fail_at(&fitting[..fitting.len().min(MAX_DELIVERIES_SHOWN)], Rule::Upload, message);
        }
    }
    claims
}

/// The positions of the events, by method, event id and each body reference that they have.
fn index_deliveries(entries: &[Value]) -> HashMap<(&Value, &Value, Value), Vec<usize>> {
    let mut deliveries: HashMap<_, Vec<_>> = HashMap::new();
    for (position, receipt) in entries.iter().enumerate() {
        if !matches!(text(&receipt["kind"]), "received" | "observed") {
            continue;
        }
        let (method, event) = (&receipt["message"]["method"], &receipt["message"]["params"]["event"]);
        let references: HashSet<_> = body_references(&mut event.clone()).into_iter().map(Value::take).collect();
        for reference in references {
            deliveries.entry((method, &event["id"], reference)).or_default().push(position);
        }
    }
    deliveries
}

/// Each claim takes the latest receipt that confirms it before its delivery.
fn take_receipts_of(timeline: &mut Timeline, claims: &[Claim]) {
    fn content(described: &Value) -> [&Value; 3] {
        [&described["ref"], &described["size"], &described["sha256"]]
    }
    let mut confirmations: HashMap<_, BTreeSet<_>> = HashMap::new();
    for (position, receipt) in timeline.entries.iter().enumerate() {
        if receipt["kind"] == "upload" && receipt["status"] == 201 {
            confirmations.entry(content(receipt)).or_default().insert(position);
        }
    }
    let mut taken = HashSet::new();
    for claim in claims {
        let positions = confirmations.entry(content(claim.descriptor)).or_default();
        if let Some(&position) = positions.range(..claim.delivery).next_back() {
            positions.remove(&position);
            taken.insert(position);
        } else {
            let message = "a claimed upload has no receipt of its own before its delivery";
            timeline.fail_at(&[claim.delivery], Rule::Upload, message);
        }
    }
    timeline.take_uploads(&taken);
}

fn is_same_content(one: &Value, other: &Value) -> bool {
    one["size"] == other["size"] && one["sha256"] == other["sha256"]
}

/// The body references of an event's items, and of their parts.
fn body_references(event: &mut Value) -> Vec<&mut Value> {
    let mut references = Vec::new();
    if let Some(items) = event.get_mut("items") {
        collect_references(items, &mut references);
    }
    references
}

fn collect_references<'v>(items: &'v mut Value, references: &mut Vec<&'v mut Value>) {
    let Value::Array(items) = items else { return };
    for item in items {
        if item.get("parts").is_some() {
            collect_references(&mut item["parts"], references);
        } else if let Some(reference) = item.pointer_mut("/body/ref") {
            references.push(reference);
        }
    }
}
