use std::collections::HashMap;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{repeatable, with};
use crate::lineage::{
    Lineage,
    LineageFault::{self, ChangedEvent, ChangedRole, Cycle, NoChange, OtherSubject},
};

fn event(id: &str, parent: Option<&str>) -> Value {
    json!({ "source": "one", "id": id, "type": "turn.end", "parentEventId": parent })
}

/// Its id is `before`.
fn before(kind: &str, payload: Value) -> Value {
    with(event("before", None), json!({ "type": format!("{kind}.change.before"), kind: payload }))
}

/// Its parent is `before`.
fn after(kind: &str, payload: Value) -> Value {
    with(event("after", Some("before")), json!({ "type": format!("{kind}.change.after"), kind: payload }))
}

fn with_role(id: &str, role: &str) -> Value {
    with(event(id, None), json!({ "items": [{ "id": "item", "role": role }] }))
}

/// What becomes of `event` once the `earlier` ones have been admitted.
fn fault_after(earlier: &[Value], event: &Value) -> Option<LineageFault> {
    let mut lineage = Lineage::default();
    for each in earlier {
        lineage.admit(each).unwrap();
    }
    lineage.admit(event).err()
}

#[test]
fn an_event_keeps_its_type_its_parent_and_the_roles_of_its_items() {
    let in_input = json!({ "tool": { "input": { "id": "item", "role": "assistant" } } });
    for (earlier, event, fault) in [
        (event("a", Some("b")), event("a", Some("b")), None),
        (event("a", Some("b")), event("a", Some("c")), Some(ChangedEvent)),
        (event("a", Some("b")), event("a", None), Some(ChangedEvent)),
        (event("a", None), event("a", Some("c")), Some(ChangedEvent)),
        (event("a", None), with(event("a", None), json!({ "type": "turn.start" })), Some(ChangedEvent)),
        (event("a", None), with(event("a", Some("c")), json!({ "source": "two" })), None),
        (with_role("a", "user"), with_role("b", "user"), None),
        (with_role("a", "user"), with_role("b", "assistant"), Some(ChangedRole)),
        (with_role("a", "user"), with(event("b", None), in_input), None),
    ] {
        assert_eq!(fault_after(&[earlier], &event), fault, "{event}");
    }
}

#[test]
fn a_pair_must_be_about_the_same_thing_whichever_comes_first() {
    let task = |id: &str, operation: &str| json!({ "id": id, "operation": operation });
    for (before, after, fault) in [
        (before("task", task("t", "create")), after("task", task("t", "create")), None),
        (before("task", task("t", "create")), after("task", task("u", "create")), Some(OtherSubject)),
        (before("task", task("t", "create")), after("task", task("t", "update")), Some(OtherSubject)),
        (before("workspace", json!({ "kind": "a" })), after("workspace", json!({ "kind": "a" })), None),
        (before("workspace", json!({ "kind": "a" })), after("workspace", json!({ "kind": "b" })), Some(OtherSubject)),
        (before("workspace", json!({ "kind": "a" })), after("task", task("t", "create")), None),
    ] {
        assert_eq!(fault_after(std::slice::from_ref(&before), &after), fault, "{after}");
        assert_eq!(fault_after(std::slice::from_ref(&after), &before), fault, "{after}, first");
    }
}

#[test]
fn an_after_event_must_report_a_change() {
    for (payload, fault) in [
        (json!({ "change": { "a": 1 }, "prior": { "a": 1, "b": 2 } }), Some(NoChange)),
        (json!({ "change": { "a": 1, "b": 3 }, "prior": { "a": 1, "b": 2 } }), None),
        (json!({ "change": { "a": 1 } }), None),
        (json!({ "change": { "a": 1 }, "prior": { "a": 1 }, "operation": "remove" }), None),
    ] {
        assert_eq!(fault_after(&[], &after("task", payload.clone())), fault, "{payload}");
    }
}

#[test]
fn a_long_cycle_is_found() {
    let links: Vec<_> = (0..500).map(|link| event(&link.to_string(), Some(&(link + 1).to_string()))).collect();
    assert_eq!(fault_after(&links, &event("500", Some("0"))), Some(Cycle));
    assert_eq!(fault_after(&links, &event("500", Some("elsewhere"))), None);
}

#[test]
fn a_refused_event_leaves_no_role_behind() {
    let mut lineage = Lineage::default();
    lineage.admit(&event("first", None)).unwrap();
    assert_eq!(lineage.admit(&with(with_role("a", "user"), json!({ "parentEventId": "a" }))), Err(Cycle));
    assert_eq!(lineage.admit(&with_role("a", "assistant")), Ok(()));
}

/// The same rules, by walking up the parents.
fn admit_slowly(parents: &mut HashMap<u8, Option<u8>>, id: u8, parent: Option<u8>) -> Result<(), LineageFault> {
    if let Some(known) = parents.get(&id) {
        return if *known == parent { Ok(()) } else { Err(ChangedEvent) };
    }
    let mut ancestor = parent;
    while let Some(current) = ancestor {
        if current == id {
            return Err(Cycle);
        }
        ancestor = parents.get(&current).copied().flatten();
    }
    parents.insert(id, parent);
    Ok(())
}

proptest! {
    #![proptest_config(repeatable())]

    #[test]
    fn any_order_of_events_is_judged_as_a_walk_up_the_parents_would(
        events in prop::collection::vec((0..8_u8, prop::option::weighted(0.9, 0..8_u8)), 0..24),
    ) {
        let mut lineage = Lineage::default();
        let mut parents = HashMap::new();
        for (id, parent) in events {
            let event = event(&id.to_string(), parent.map(|parent| parent.to_string()).as_deref());
            prop_assert_eq!(lineage.admit(&event), admit_slowly(&mut parents, id, parent));
        }
    }
}
