//! What a source's events may say about each other. A parent may be unknown, or arrive late.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::content::objects;

#[derive(Default)]
pub struct Lineage(HashMap<String, Source>);

#[derive(Default)]
struct Source {
    /// Events that have been seen, and those that have only been named as a parent.
    ids: HashMap<Box<str>, usize>,
    nodes: Vec<Node>,
    roles: HashMap<Box<str>, Box<str>>,
    /// For a parent that has yet to arrive: the subjects of its after-events.
    expected_subjects: HashMap<usize, HashSet<Subject>>,
}

struct Node {
    seen: Option<Seen>,
    /// Union-find, so that the check for a cycle does not walk an ever longer chain of parents.
    family: usize,
}

struct Seen {
    event_type: Box<str>,
    parent: Option<usize>,
    proposal: Option<Box<Subject>>,
}

/// What a before-event and its after-event must agree on.
#[derive(PartialEq, Eq, Hash)]
struct Subject {
    kind: &'static str,
    identity: String,
}

impl Subject {
    fn of(event: &Value, phase: &str) -> Option<Self> {
        match event["type"].as_str()?.strip_suffix(phase)? {
            "task.change." => {
                Some(Self { kind: "task", identity: format!("{} {}", event["task"]["id"], event["task"]["operation"]) })
            }
            "workspace.change." => Some(Self { kind: "workspace", identity: event["workspace"]["kind"].to_string() }),
            _ => None,
        }
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        self.kind == other.kind && self.identity != other.identity
    }
}

impl Lineage {
    /// A refused event leaves no trace.
    pub fn admit(&mut self, event: &Value) -> Result<(), &'static str> {
        let name = event["source"].as_str().unwrap_or_default();
        if !self.0.contains_key(name) {
            self.0.insert(name.into(), Source::default());
        }
        let source = self.0.get_mut(name).ok_or("the source is unknown")?;
        let roles = source.new_roles(event)?;
        source.check(event)?;
        source.record(event);
        source.roles.extend(roles);
        Ok(())
    }
}

impl Source {
    fn check(&mut self, event: &Value) -> Result<(), &'static str> {
        let (id, parent_id) = (event["id"].as_str().unwrap_or_default(), event["parentEventId"].as_str());
        let (own, parent) = (self.ids.get(id).copied(), parent_id.and_then(|id| self.ids.get(id).copied()));
        let outcome = Subject::of(event, "after");
        if outcome.as_ref().is_some_and(|subject| repeats_prior(&event[subject.kind])) {
            return Err("an after-event must report a change, and this one repeats `prior`");
        }
        let proposed = parent.and_then(|parent| self.nodes[parent].seen.as_ref()?.proposal.as_deref());
        let awaited = own.and_then(|own| self.expected_subjects.get(&own)).into_iter().flatten();
        let proposal = Subject::of(event, "before");
        if proposed
            .zip(outcome.as_ref())
            .into_iter()
            .chain(awaited.zip(proposal.iter().cycle()))
            .any(|(one, other)| one.conflicts_with(other))
        {
            return Err("a before-event and its after-event must be about the same thing");
        }
        if let Some(seen) = own.and_then(|own| self.nodes[own].seen.as_ref()) {
            let is_same =
                event["type"] == *seen.event_type && seen.parent == parent && parent.is_some() == parent_id.is_some();
            return if is_same { Ok(()) } else { Err("a known event may not change its type or its parent") };
        }
        // A new event has no parent yet, so it is the root of its family.
        if parent_id == Some(id) || own.zip(parent).is_some_and(|(own, parent)| self.family(own) == self.family(parent))
        {
            return Err("an event may not be its own ancestor");
        }
        Ok(())
    }

    fn record(&mut self, event: &Value) {
        let own = self.node(event["id"].as_str().unwrap_or_default());
        if self.nodes[own].seen.is_some() {
            return;
        }
        let parent = event["parentEventId"].as_str().map(|id| self.node(id));
        if let Some(parent) = parent {
            let root = self.family(own);
            self.nodes[root].family = self.family(parent);
            if let Some(outcome) = Subject::of(event, "after").filter(|_| self.nodes[parent].seen.is_none()) {
                self.expected_subjects.entry(parent).or_default().insert(outcome);
            }
        }
        self.expected_subjects.remove(&own);
        let event_type = event["type"].as_str().unwrap_or_default().into();
        self.nodes[own].seen = Some(Seen { event_type, parent, proposal: Subject::of(event, "before").map(Box::new) });
    }

    fn new_roles(&self, event: &Value) -> Result<HashMap<Box<str>, Box<str>>, &'static str> {
        let (mut roles, mut is_consistent) = (HashMap::<Box<str>, Box<str>>::new(), true);
        objects(event, &mut |object| {
            if let [Some(id), Some(role)] = ["id", "role"].map(|key| object.get(key).and_then(Value::as_str)) {
                let known = self.roles.get(id).unwrap_or_else(|| roles.entry(id.into()).or_insert_with(|| role.into()));
                is_consistent &= **known == *role;
            }
        });
        is_consistent.then_some(roles).ok_or("an item may not change its role")
    }

    fn node(&mut self, id: &str) -> usize {
        *self.ids.entry(id.into()).or_insert_with(|| {
            self.nodes.push(Node { seen: None, family: self.nodes.len() });
            self.nodes.len() - 1
        })
    }

    fn family(&mut self, mut node: usize) -> usize {
        while self.nodes[node].family != node {
            self.nodes[node].family = self.nodes[self.nodes[node].family].family;
            node = self.nodes[node].family;
        }
        node
    }
}

/// Removing a task changes it, whatever its fields were.
fn repeats_prior(payload: &Value) -> bool {
    let fields =
        payload["change"].as_object().zip(payload["prior"].as_object()).filter(|_| payload["operation"] != "remove");
    fields.is_some_and(|(change, prior)| change.iter().all(|(key, value)| prior.get(key) == Some(value)))
}
