use proptest::prelude::*;
use serde_json::{Value, json};

use super::{attachment, event, repeatable, request, response, say, with};
use crate::{MarkKind, Message, Receiver, RefusalKind, Suite, Ticket, UploadReceipt, notification, observers_barrier};

/// A receiver that knows the request `a`, and the body reference `stored`.
struct Harness(Receiver);

impl Harness {
    fn new(suite: Suite) -> Self {
        Self::with_scenario(suite, json!({}))
    }

    fn with_scenario(suite: Suite, changes: Value) -> Self {
        let scenario = json!({ "id": "s", "requests": { "a": request("a") }, "responses": { "a": reply("usual") } });
        let mut receiver = Receiver::new(suite, 1, usize::MAX);
        receiver.add_scenario(&serde_json::from_value(with(scenario, changes)).unwrap()).unwrap();
        Self(receiver)
    }

    fn send(&mut self, message: &Value, ticket: u64) -> Result<(), RefusalKind> {
        let message = Message::parse(message.to_string().as_bytes(), None).unwrap();
        self.0
            .handle_message(message, Ticket(ticket), |reference| reference == "stored")
            .map_err(|refusal| refusal.kind)
    }

    /// The tickets that have been answered since the last call, each with its answer.
    fn answers(&mut self) -> Vec<(u64, Value)> {
        let mut answers = Vec::new();
        while let Some(wakeup) = self.0.poll_wakeup() {
            let json = wakeup.answer.as_deref().unwrap_or("null");
            answers.push((wakeup.ticket.0, serde_json::from_str(json).unwrap()));
        }
        answers
    }

    fn entries(&self) -> Vec<Value> {
        json!(self.0.receipts())["entries"].as_array().unwrap().clone()
    }

    fn kinds(&self) -> Vec<Value> {
        self.entries().iter().map(|entry| entry["kind"].clone()).collect()
    }
}

fn reply(text: &str) -> Value {
    response("a", &[say(text)])
}

fn observation(id: &str, changes: Value) -> Value {
    notification(with(event(id), changes))
}

#[test]
fn a_reply_is_held_until_its_release_which_is_sticky() {
    let mut harness =
        Harness::with_scenario(Suite::Lifecycle, json!({ "responseSequences": { "a": [reply("first")] } }));
    harness.send(&request("a"), 1).unwrap();
    harness.0.handle_release("another id").unwrap();
    assert_eq!(harness.answers(), []);
    assert_eq!(harness.entries(), [json!({ "kind": "received", "id": "a", "message": request("a") })]);

    harness.0.handle_release("a").unwrap();
    harness.send(&request("a"), 2).unwrap();
    assert_eq!(harness.answers(), [(1, reply("first")), (2, reply("usual"))]);
    assert_eq!(harness.kinds(), ["received", "replied", "received", "replied"]);
}

#[test]
fn a_refused_message_leaves_a_receipt_only_if_it_is_an_observation_in_the_catalogue_suite() {
    for (message, refusal, error_kind) in [
        (observation("e", json!({ "time": 1 })), RefusalKind::Schema, Some("schema")),
        (observation("e", json!({ "parentEventId": "e" })), RefusalKind::Lineage, Some("lineage")),
        (observation("e", json!({ "items": [attachment("unknown")] })), RefusalKind::Unknown, Some("lineage")),
        (request("unknown"), RefusalKind::Unknown, None),
    ] {
        let mut lifecycle = Harness::new(Suite::Lifecycle);
        assert_eq!(lifecycle.send(&message, 1), Err(refusal));
        assert!(lifecycle.entries().is_empty());

        let mut catalogue = Harness::new(Suite::Catalogue);
        assert_eq!(catalogue.send(&message, 1), Err(refusal));
        let receipt =
            error_kind.map(|kind| json!({ "kind": "rejected", "eventId": "e", "errorKind": kind, "message": message }));
        assert_eq!(catalogue.entries(), receipt.as_slice());
    }
}

#[test]
fn a_stored_body_a_gap_and_an_input_that_looks_like_content_are_accepted() {
    let mut gap = with(attachment("unused"), json!({ "gap": { "reason": "Withheld." } }));
    gap.as_object_mut().unwrap().remove("body");
    let tool = json!({ "origin": "native", "name": "n", "input": attachment("unknown") });
    for changes in [json!({ "items": [attachment("stored")] }), json!({ "items": [gap] }), json!({ "tool": tool })] {
        assert_eq!(Harness::new(Suite::Lifecycle).send(&observation("e", changes.clone()), 1), Ok(()), "{changes}");
    }
}

#[test]
fn an_event_with_an_unknown_body_does_not_enter_the_lineage() {
    let mut harness = Harness::new(Suite::Lifecycle);
    harness.send(&observation("e", json!({ "parentEventId": "p", "items": [attachment("unknown")] })), 1).unwrap_err();
    assert_eq!(harness.send(&observation("e", json!({})), 2), Ok(()));
}

#[test]
fn only_an_event_of_a_scenario_gets_the_observers_denial() {
    let mut harness = Harness::new(Suite::Lifecycle);
    harness.send(&notification(event("other")), 1).unwrap();
    assert_eq!(harness.answers(), [(1, Value::Null)]);
    let message = notification(event("other"));
    let receipt = json!({ "kind": "observed", "eventId": "other", "event": event("other"), "message": message });
    assert_eq!(harness.entries(), [receipt]);

    harness.send(&notification(event("a")), 2).unwrap();
    let denial = json!({ "type": "deny", "reason": "observer must not decide" });
    assert_eq!(harness.answers(), [(2, response("unsolicited-observer", &[denial]))]);
}

#[test]
fn held_observers_have_a_barrier_of_their_own() {
    let chain = json!({ "chain": { "subscriptions": [], "holdObservers": true } });
    let mut harness = Harness::with_scenario(Suite::Lifecycle, chain);
    harness.0.handle_release("a").unwrap();
    harness.send(&notification(event("a")), 1).unwrap();
    harness.send(&notification(event("a")), 2).unwrap();
    assert_eq!(harness.answers(), []);
    assert_eq!(harness.kinds(), ["observer-blocked", "observed", "observer-blocked", "observed"]);

    harness.0.withdraw("a", Ticket(1));
    harness.0.handle_release(&observers_barrier("a")).unwrap();
    assert!(matches!(harness.answers()[..], [(2, _)]));
}

#[test]
fn a_wait_ends_at_its_count_and_rejections_count_as_observations() {
    let mut harness = Harness::new(Suite::Catalogue);
    harness.0.handle_wait("a", 2, Ticket(10));
    harness.0.handle_wait_observed("e", 2, Ticket(20));
    harness.send(&request("a"), 1).unwrap();
    harness.send(&observation("e", json!({})), 2).unwrap();
    assert_eq!(harness.answers(), [(2, Value::Null)]);

    harness.send(&request("a"), 3).unwrap();
    harness.send(&observation("e", json!({ "time": 1 })), 4).unwrap_err();
    assert_eq!(harness.answers(), [(10, Value::Null), (20, Value::Null)]);
}

#[test]
fn marks_stray_frames_and_uploads_leave_exactly_their_fields() {
    let mut harness = Harness::new(Suite::Lifecycle);
    harness.0.handle_mark("s", MarkKind::ChainSettled, "a").unwrap();
    harness.0.handle_emit(&json!({ "id": "not valid" }), Ticket(0)).unwrap_err();
    harness.0.handle_emit(&response("stray", &[]), Ticket(0)).unwrap();
    harness.0.handle_upload(UploadReceipt { status: 400, size: Some(9), sha256: None, reference: None });
    assert_eq!(harness.answers(), [(0, response("stray", &[]))]);
    assert_eq!(
        harness.entries(),
        [
            json!({ "kind": "chain-settled", "id": "a", "scenario": "s" }),
            json!({ "kind": "emitted", "id": "stray" }),
            json!({ "kind": "upload", "status": 400, "size": 9, "sha256": null }),
        ]
    );
}

#[test]
fn a_client_cannot_mark_what_only_the_receiver_may_record() {
    for kind in ["received", "replied", "observed", "upload", "rejected", "emitted", "discovery", "observer-blocked"] {
        assert!(kind.parse::<MarkKind>().is_err(), "{kind}");
    }
}

#[test]
fn nothing_is_added_once_the_receipts_are_at_their_limit() {
    let mut harness = Harness(Receiver::new(Suite::Catalogue, 1, 1));
    assert_eq!(harness.send(&notification(event("a")), 1), Ok(()));
    assert_eq!(harness.send(&notification(event("b")), 2), Err(RefusalKind::Full));
    assert!(harness.0.handle_mark("s", MarkKind::Accepted, "a").is_err());
    assert!(harness.0.handle_emit(&response("stray", &[]), Ticket(0)).is_err());
    assert!(harness.0.handle_release("a").is_err());
    assert_eq!(harness.kinds(), ["observed"]);
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Send,
    WithdrawNewest,
    Release,
}

proptest! {
    #![proptest_config(repeatable())]

    #[test]
    fn requests_are_answered_in_order_after_the_release_unless_they_were_withdrawn(
        actions in prop::collection::vec(
            prop_oneof![4 => Just(Action::Send), 2 => Just(Action::WithdrawNewest), 1 => Just(Action::Release)],
            0..10,
        ),
    ) {
        let mut harness = Harness::new(Suite::Lifecycle);
        let mut held = Vec::new();
        let mut is_released = false;
        let mut answered = 0;
        for (ticket, action) in (1..).zip(actions) {
            match action {
                Action::Send => {
                    harness.send(&request("a"), ticket).unwrap();
                    held.push((ticket, reply("usual")));
                }
                Action::WithdrawNewest => {
                    if let Some((newest, _)) = held.pop() {
                        harness.0.withdraw("a", Ticket(newest));
                    }
                }
                Action::Release => {
                    harness.0.handle_release("a").unwrap();
                    is_released = true;
                }
            }
            let due = if is_released { std::mem::take(&mut held) } else { Vec::new() };
            answered += due.len();
            prop_assert_eq!(harness.answers(), due);
        }
        prop_assert_eq!(harness.kinds().iter().filter(|kind| *kind == "replied").count(), answered);
    }
}
