//! Upload receipts: those of the script's own steps, and the extra ones that a report claims in
//! `contentUploads`.

use std::collections::HashMap;

use serde_json::Value;

use crate::{list, text, timeline::Timeline};

const RULE: &str = "upload";

pub struct Uploads<'e> {
    /// By alias: the receipt of its last successful step.
    bindings: HashMap<&'e str, usize>,
    /// By alias: the size and hash of bytes that a client may upload by itself.
    sources: HashMap<&'e str, &'e Value>,
    claims: Vec<Claim<'e>>,
}

struct Claim<'e> {
    entry: &'e Value,
    delivery: usize,
    is_used: bool,
}

impl<'e> Uploads<'e> {
    /// Sets the claimed receipts aside, which leaves those of the steps in their order.
    pub fn new(timeline: &mut Timeline<'e>, file: &'e Value, report: &'e Value) -> Self {
        let sources = list(&file["contentSources"])
            .iter()
            .map(|source| (text(&source["descriptor"]["ref"]), &source["descriptor"]));
        let (entries, claimed) = (timeline.entries, list(&report["contentUploads"]));
        let mut claims = Vec::new();
        for (index, entry) in claimed.iter().enumerate() {
            let descriptor = &entry["descriptor"];
            let deliveries: Vec<_> =
                (0..entries.len()).filter(|&position| delivers(&entries[position], entry)).collect();
            let twins = |entries: &[Value]| entries.iter().filter(|other| *other == entry).count();
            if deliveries.len() != twins(claimed) {
                let message = format!(
                    "{} deliveries fit the {} claimed for `{}`",
                    deliveries.len(),
                    twins(claimed),
                    text(&entry["sourceRef"])
                );
                timeline.fail(RULE, message, &deliveries);
                continue;
            }
            let delivery = deliveries[twins(&claimed[..index])];
            let confirms = |position: usize| {
                let receipt = &entries[position];
                position < delivery
                    && receipt["status"] == 201
                    && ["ref", "size", "sha256"].iter().all(|key| receipt[key] == descriptor[key])
            };
            let is_confirmed = timeline.claim_last("upload", confirms).is_some();
            timeline.require(
                is_confirmed,
                RULE,
                "a claimed upload has no receipt of its own before its delivery",
                &[delivery],
            );
            claims.push(Claim { entry, delivery, is_used: false });
        }
        Self { bindings: HashMap::new(), sources: sources.collect(), claims }
    }

    pub fn preliminary(&mut self, timeline: &mut Timeline<'e>, step: &'e Value, status: &Value) {
        let Some(position) = timeline.completed("upload", "") else { return };
        let receipt = &timeline.entries[position];
        let is_as_sent =
            receipt["status"] == *status && receipt["size"] == step["size"] && receipt["sha256"] == step["sha256"];
        timeline.require(
            is_as_sent,
            RULE,
            format!("the receipt is not that of upload `{}`, with status {status}", text(&step["ref"])),
            &[position],
        );
        timeline.require(
            text(&receipt["ref"]).is_empty() != (*status == 201),
            RULE,
            "an upload has a `ref` if, and only if, it was stored",
            &[position],
        );
        if *status == 201 {
            self.bindings.insert(text(&step["ref"]), position);
        }
    }

    /// `message` with each alias replaced by the reference that the delivery at `position` must carry.
    pub fn substituted(&mut self, timeline: &mut Timeline<'e>, message: &Value, position: Option<usize>) -> Value {
        let mut message = message.clone();
        let Some((event, position)) = message.pointer_mut("/params/event").zip(position) else { return message };
        for reference in references(event) {
            let alias = text(reference).to_owned();
            let bound = self.bindings.get(alias.as_str()).map(|&receipt| &timeline.entries[receipt]);
            let names_it = |source: &Value| *source == *alias || bound.is_some_and(|receipt| receipt["ref"] == *source);
            let mut claims: Vec<_> = self
                .claims
                .iter_mut()
                .filter(|claim| claim.delivery == position && names_it(&claim.entry["sourceRef"]))
                .collect();
            claims.sort_by_key(|claim| claim.is_used);
            match (claims.into_iter().next(), bound) {
                (Some(claim), _) => {
                    claim.is_used = true;
                    let descriptor = &claim.entry["descriptor"];
                    let source = bound.or(self.sources.get(alias.as_str()).copied());
                    let is_same = source
                        .is_some_and(|source| ["size", "sha256"].iter().all(|key| source[key] == descriptor[key]));
                    timeline.require(
                        is_same,
                        RULE,
                        format!("the bytes claimed for `{alias}` are not those of its source"),
                        &[position],
                    );
                    reference.clone_from(&descriptor["ref"]);
                }
                (None, Some(receipt)) => reference.clone_from(&receipt["ref"]),
                (None, None) => timeline.fail(RULE, format!("`{alias}` was delivered without an upload"), &[position]),
            }
        }
        message
    }

    pub fn finish(self, timeline: &mut Timeline<'e>) {
        for claim in self.claims.iter().filter(|claim| !claim.is_used) {
            timeline.fail(
                RULE,
                format!("`{}` is not a source of the delivery that it is claimed for", text(&claim.entry["sourceRef"])),
                &[claim.delivery],
            );
        }
        let mut first_use = HashMap::new();
        for (position, receipt) in timeline
            .entries
            .iter()
            .enumerate()
            .filter(|(_, receipt)| receipt["kind"] == "upload" && receipt["status"] == 201)
        {
            let first = *first_use.entry(text(&receipt["ref"])).or_insert(position);
            timeline.require(
                timeline.entries[first]["sha256"] == receipt["sha256"],
                RULE,
                "different bytes share one `ref`",
                &[first, position],
            );
        }
    }
}

fn delivers(receipt: &Value, claim: &Value) -> bool {
    let message = &receipt["message"];
    ["received", "observed"].contains(&text(&receipt["kind"]))
        && message["method"] == claim["method"]
        && message["params"]["event"]["id"] == claim["eventId"]
        && references(&mut message["params"]["event"].clone())
            .iter()
            .any(|reference| **reference == claim["descriptor"]["ref"])
}

/// The body references of an event's items, and of their parts.
fn references(event: &mut Value) -> Vec<&mut Value> {
    fn of_item(item: &mut Value) -> Vec<&mut Value> {
        match item.get("parts") {
            Some(_) => item["parts"].as_array_mut().into_iter().flatten().flat_map(of_item).collect(),
            None => item.pointer_mut("/body/ref").into_iter().collect(),
        }
    }
    event.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten().flat_map(of_item).collect()
}
