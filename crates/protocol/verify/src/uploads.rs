//! Upload receipts: those of the script's own steps, and the extra ones that a report claims in
//! `contentUploads`.

use std::collections::HashMap;

use serde_json::Value;

use crate::{
    json::{list, text},
    timeline::{NO_ID, Timeline},
    verdict::Rule,
};

pub struct Uploads<'e> {
    /// By alias: the receipt of its last successful step.
    stored: HashMap<&'e str, &'e Value>,
    /// By alias: the descriptor of bytes that a client may upload by itself.
    sources: HashMap<&'e str, &'e Value>,
    claims: Vec<Claim<'e>>,
}

/// An entry of `contentUploads`.
struct Claim<'e> {
    source_ref: &'e Value,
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
        let claimed = list(&report["contentUploads"]);
        let mut claims = Vec::new();
        for (index, entry) in claimed.iter().enumerate() {
            let Some(delivery) = find_delivery(timeline, claimed, index) else { continue };
            let descriptor = &entry["descriptor"];
            take_receipt_of_claim(timeline, descriptor, delivery);
            claims.push(Claim { source_ref: &entry["sourceRef"], descriptor, delivery, is_used: false });
        }
        Self { stored: HashMap::new(), sources, claims }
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
            let source = text(claim.source_ref);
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
        // A claim names its source by the alias, or by the reference that the alias's step was given.
        let fits = |claim: &&mut Claim| {
            let names_stored = stored.is_some_and(|receipt| receipt["ref"] == *claim.source_ref);
            claim.delivery == delivery && (claim.source_ref == alias || names_stored)
        };
        // One claim may serve an alias twice, but a claim that is still unused goes first.
        let Some(claim) = self.claims.iter_mut().filter(fits).min_by_key(|claim| claim.is_used) else {
            if stored.is_none() {
                timeline.fail_at(&[delivery], Rule::Upload, format!("`{alias}` was delivered without an upload"));
            }
            return stored.map(|receipt| &receipt["ref"]);
        };
        claim.is_used = true;
        let source = stored.or(self.sources.get(alias).copied());
        if !source.is_some_and(|source| is_same_content(source, claim.descriptor)) {
            let message = format!("the bytes claimed for `{alias}` are not those of its source");
            timeline.fail_at(&[delivery], Rule::Upload, message);
        }
        Some(&claim.descriptor["ref"])
    }
}

/// The position of the event that the claim at `index` was made for. Identical claims must fit
/// exactly as many deliveries, and are paired with them in order.
fn find_delivery(timeline: &mut Timeline, claimed: &[Value], index: usize) -> Option<usize> {
    let claim = &claimed[index];
    let entries = timeline.entries;
    let deliveries: Vec<_> = (0..entries.len()).filter(|&position| delivers(&entries[position], claim)).collect();
    let count_identical = |claims: &[Value]| claims.iter().filter(|other| *other == claim).count();
    let identical = count_identical(claimed);
    if deliveries.len() != identical {
        let source = text(&claim["sourceRef"]);
        let message = format!("{} deliveries fit the {identical} claimed for `{source}`", deliveries.len());
        timeline.fail_at(&deliveries, Rule::Upload, message);
        return None;
    }
    Some(deliveries[count_identical(&claimed[..index])])
}

fn take_receipt_of_claim(timeline: &mut Timeline, descriptor: &Value, delivery: usize) {
    let entries = timeline.entries;
    let confirms = |position: usize| {
        let receipt = &entries[position];
        position < delivery
            && receipt["status"] == 201
            && receipt["ref"] == descriptor["ref"]
            && is_same_content(receipt, descriptor)
    };
    if timeline.take_last_upload(confirms).is_none() {
        timeline.fail_at(&[delivery], Rule::Upload, "a claimed upload has no receipt of its own before its delivery");
    }
}

fn is_same_content(one: &Value, other: &Value) -> bool {
    one["size"] == other["size"] && one["sha256"] == other["sha256"]
}

fn delivers(receipt: &Value, claim: &Value) -> bool {
    let message = &receipt["message"];
    let is_that_event = matches!(text(&receipt["kind"]), "received" | "observed")
        && message["method"] == claim["method"]
        && message["params"]["event"]["id"] == claim["eventId"];
    if !is_that_event {
        return false;
    }
    let mut event = message["params"]["event"].clone();
    body_references(&mut event).into_iter().any(|reference| *reference == claim["descriptor"]["ref"])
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
