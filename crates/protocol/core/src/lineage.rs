//! What a source's events may say about each other. A parent may be unknown, or arrive late.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::{content::visit_objects, json::text};

#[derive(Default)]
pub struct Lineage {
    sources: HashMap<String, Source>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LineageFault {
    #[error("an item may not change its role")]
    ChangedRole,
    #[error("an after-event must report a change, and this one repeats `prior`")]
    NoChange,
    #[error("a before-event and its after-event must be about the same thing")]
    OtherSubject,
    #[error("a known event may not change its type or its parent")]
    ChangedEvent,
    #[error("an event may not be its own ancestor")]
    Cycle,
}

impl Lineage {
    /// Records the event, unless it is refused. A refused event leaves no trace.
    pub fn admit(&mut self, event: &Value) -> Result<(), LineageFault> {
        let name = text(&event["source"]);
        if let Some(source) = self.sources.get_mut(name) {
            return source.admit(event);
        }
        let mut source = Source::default();
        source.admit(event)?;
        self.sources.insert(name.into(), source);
        Ok(())
    }
}

/// A position in [`Source::nodes`].
type NodeId = usize;

/// The role of each content item, by the item's id.
type Roles = HashMap<Box<str>, Box<str>>;

#[derive(Default)]
struct Source {
    /// Has the events that have been seen, and those that have only been named as a parent.
    by_event_id: HashMap<Box<str>, NodeId>,
    nodes: Vec<Node>,
    roles: Roles,
    /// For a parent that has yet to arrive: the subjects of its after-events.
    awaited_subjects: HashMap<NodeId, HashSet<Subject>>,
}

struct Node {
    seen: Option<SeenEvent>,
    /// Any ancestor, or the node itself if it has none. Each search moves this nearer to the root
    /// (union-find), so that the check for a cycle does not walk an ever longer chain of parents.
    ancestor: NodeId,
}

struct SeenEvent {
    event_type: Box<str>,
    parent: Option<NodeId>,
    /// Only a before-event has one.
    subject: Option<Box<Subject>>,
}

/// An event under check, with the nodes that its source already has for it and for its parent.
struct Arrival<'e> {
    event: &'e Value,
    node: Option<NodeId>,
    parent: Option<NodeId>,
}

impl Source {
    fn admit(&mut self, event: &Value) -> Result<(), LineageFault> {
        let arrival = Arrival { event, node: self.find(&event["id"]), parent: self.find(&event["parentEventId"]) };
        let new_roles = self.check_roles(event)?;
        self.check_subjects(&arrival)?;
        if let Some(seen) = self.seen(arrival.node) {
            check_repeat(seen, &arrival)?;
        } else {
            self.check_ancestry(&arrival)?;
            self.record(event);
        }
        self.roles.extend(new_roles);
        Ok(())
    }

    /// Gives the roles of the items that are new.
    fn check_roles(&self, event: &Value) -> Result<Roles, LineageFault> {
        let mut new_roles = Roles::new();
        let mut is_consistent = true;
        visit_objects(event, &mut |object| {
            let Some(Value::String(role)) = object.get("role") else { return };
            let Some(Value::String(id)) = object.get("id") else { return };
            let known = match self.roles.get(id.as_str()) {
                Some(known) => known,
                None => new_roles.entry(id.as_str().into()).or_insert_with(|| role.as_str().into()),
            };
            is_consistent &= **known == **role;
        });
        if is_consistent { Ok(new_roles) } else { Err(LineageFault::ChangedRole) }
    }

    /// Either event of a pair may arrive first, so the one that arrives second is checked.
    fn check_subjects(&self, arrival: &Arrival) -> Result<(), LineageFault> {
        if let Some(after) = Subject::of(arrival.event, Phase::After) {
            if repeats_prior(&arrival.event[after.payload_key]) {
                return Err(LineageFault::NoChange);
            }
            if let Some(parent) = self.seen(arrival.parent)
                && let Some(before) = &parent.subject
                && before.conflicts_with(&after)
            {
                return Err(LineageFault::OtherSubject);
            }
        }
        if let Some(before) = Subject::of(arrival.event, Phase::Before)
            && let Some(node) = arrival.node
            && let Some(awaited) = self.awaited_subjects.get(&node)
            && awaited.iter().any(|after| before.conflicts_with(after))
        {
            return Err(LineageFault::OtherSubject);
        }
        Ok(())
    }

    /// A new event is still a root. It closes a cycle if it is the root above its own parent.
    fn check_ancestry(&mut self, arrival: &Arrival) -> Result<(), LineageFault> {
        if arrival.event["parentEventId"] == text(&arrival.event["id"]) {
            return Err(LineageFault::Cycle);
        }
        if let Some(parent) = arrival.parent
            && arrival.node == Some(self.root_of(parent))
        {
            return Err(LineageFault::Cycle);
        }
        Ok(())
    }

    fn record(&mut self, event: &Value) {
        let node = self.find_or_add(text(&event["id"]));
        let parent = event["parentEventId"].as_str().map(|id| self.find_or_add(id));
        if let Some(parent) = parent {
            self.nodes[node].ancestor = self.root_of(parent);
            if self.nodes[parent].seen.is_none()
                && let Some(after) = Subject::of(event, Phase::After)
            {
                self.awaited_subjects.entry(parent).or_default().insert(after);
            }
        }
        self.awaited_subjects.remove(&node);
        self.nodes[node].seen = Some(SeenEvent {
            event_type: text(&event["type"]).into(),
            parent,
            subject: Subject::of(event, Phase::Before).map(Box::new),
        });
    }

    fn find(&self, event_id: &Value) -> Option<NodeId> {
        self.by_event_id.get(event_id.as_str()?).copied()
    }

    fn seen(&self, node: Option<NodeId>) -> Option<&SeenEvent> {
        self.nodes[node?].seen.as_ref()
    }

    fn find_or_add(&mut self, event_id: &str) -> NodeId {
        *self.by_event_id.entry(event_id.into()).or_insert_with(|| {
            let node = self.nodes.len();
            self.nodes.push(Node { seen: None, ancestor: node });
            node
        })
    }

    fn root_of(&mut self, mut node: NodeId) -> NodeId {
        while self.nodes[node].ancestor != node {
            let ancestor = self.nodes[node].ancestor;
            let further = self.nodes[ancestor].ancestor;
            self.nodes[node].ancestor = further;
            node = further;
        }
        node
    }
}

fn check_repeat(seen: &SeenEvent, arrival: &Arrival) -> Result<(), LineageFault> {
    let names_new_parent = arrival.event["parentEventId"].is_string() && arrival.parent.is_none();
    if arrival.event["type"] != *seen.event_type || arrival.parent != seen.parent || names_new_parent {
        return Err(LineageFault::ChangedEvent);
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Phase {
    Before,
    After,
}

/// What a before-event and its after-event must agree on.
#[derive(PartialEq, Eq, Hash)]
struct Subject {
    /// The field of the event that describes the change.
    payload_key: &'static str,
    identity: String,
}

impl Subject {
    /// `None` unless the event is a change in this phase.
    fn of(event: &Value, phase: Phase) -> Option<Self> {
        match (text(&event["type"]), phase) {
            ("task.change.before", Phase::Before) | ("task.change.after", Phase::After) => {
                let task = &event["task"];
                Some(Self { payload_key: "task", identity: format!("{} {}", task["id"], task["operation"]) })
            }
            ("workspace.change.before", Phase::Before) | ("workspace.change.after", Phase::After) => {
                Some(Self { payload_key: "workspace", identity: event["workspace"]["kind"].to_string() })
            }
            _ => None,
        }
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        self.payload_key == other.payload_key && self.identity != other.identity
    }
}

fn repeats_prior(payload: &Value) -> bool {
    // Removing a task changes it, whatever its fields were.
    if payload["operation"] == "remove" {
        return false;
    }
    let (Some(change), Some(prior)) = (payload["change"].as_object(), payload["prior"].as_object()) else {
        return false;
    };
    change.iter().all(|(key, value)| prior.get(key) == Some(value))
}
