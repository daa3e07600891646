//! Picks the calls that mattered from all that a worker made.

use readyproof_steps::Call;
use readyproof_worker::Entry;

use crate::{recording::Recording, variables::Variables};

#[derive(Clone)]
struct Kept {
    step: usize,
    call: Call,
    /// Something later may rest on it.
    matters: bool,
}

/// The recordings to try, in order. What looks like a dead end may have changed something in the page alone, and
/// what looks like an id may be a number that never changes.
pub fn candidates(entries: &[Entry], variables: &Variables, revision: &str, step_count: usize) -> Vec<Recording> {
    let general = |entry: &Entry| variables.generalise(&entry.call, &entry.values);
    let with_ids = |entry: &Entry| Variables::with_ids(&general(entry), &entry.values);
    let recording = |calls: Vec<Kept>| Recording {
        revision: Some(revision.into()),
        control: None,
        calls: calls.into_iter().map(|kept| (kept.step, kept.call)).collect(),
    };
    let [first, second] = [calls_of(entries, step_count, with_ids), calls_of(entries, step_count, general)];
    let mut candidates = Vec::new();
    for candidate in [without_dead_ends(&first), without_dead_ends(&second), first, second].map(recording) {
        if !candidates.contains(&candidate) {
            candidates.push(candidate);
        }
    }
    candidates
}

/// Those that worked, and did more than look.
fn calls_of(entries: &[Entry], step_count: usize, generalise: impl Fn(&Entry) -> Call) -> Vec<Kept> {
    let mut all = Vec::<Kept>::new();
    let mut step = 1;
    for entry in entries {
        step = step.max(entry.step.unwrap_or(1).min(step_count));
        let call = generalise(entry);
        let is_check = call.expectation.is_some();
        let saves = call.arguments.contains_key("save");
        let only_looked = (call.only_reads() && call.tool != "expect") || call.is_plain_request();
        let is_repeated_check = is_check && all.last().is_some_and(|last| last.call == call);
        if entry.problem.is_none() && (!only_looked || is_check || saves) && !is_repeated_check {
            let matters = entry.has_effect
                || is_check
                || saves
                || !(call.is_page_action() || call.tool == "expect")
                || call.tool == "tab";
            all.push(Kept { step, call, matters });
        }
    }
    all
}

fn without_dead_ends(all: &[Kept]) -> Vec<Kept> {
    let mut lean = Vec::<Kept>::new();
    for kept in all {
        let Kept { call, .. } = kept;
        // The calls in the same browser since the last one that mattered, latest first.
        let own = (0..lean.len())
            .rev()
            .filter(|&index| lean[index].call.text("by") == call.text("by") && is_in_page(&lean[index].call));
        let idle: Vec<_> = own.take_while(|&index| !lean[index].matters).collect();
        match call.tool.as_str() {
            "navigate" => idle.into_iter().for_each(|index| _ = lean.remove(index)),
            "back"
                if idle
                    .first()
                    .is_some_and(|&index| ["click", "navigate"].contains(&lean[index].call.tool.as_str())) =>
            {
                lean.remove(idle[0]);
                continue;
            }
            "fill" => {
                let mut fills = idle.into_iter().take_while(|&index| lean[index].call.tool == "fill");
                if let Some(index) = fills.find(|&index| lean[index].call.text("target") == call.text("target")) {
                    lean.remove(index);
                }
            }
            _ => {}
        }
        lean.push(kept.clone());
    }
    lean
}

fn is_in_page(call: &Call) -> bool {
    call.is_page_action() || call.only_reads()
}
