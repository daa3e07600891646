use serde_json::json;

use super::{effect, modify, request, response, say, unadvertised};
use crate::{Boundaries, ReplyOutcome};

#[derive(Clone, Copy, Debug)]
enum Action {
    Receive,
    ReceiveWithAnotherId,
    Accept,
    FailOpen,
    Cancel,
}

/// Every order of five actions.
fn every_script() -> Vec<Vec<Action>> {
    let actions = [Action::Receive, Action::ReceiveWithAnotherId, Action::Accept, Action::FailOpen, Action::Cancel];
    let mut scripts = vec![Vec::new()];
    for _ in 0..5 {
        scripts = scripts.iter().flat_map(|script| actions.map(|action| [script, &[action][..]].concat())).collect();
    }
    scripts
}

#[test]
fn a_boundary_publishes_its_first_reply_at_most_once_and_never_after_it_is_cancelled() {
    let request = request("a");
    for script in every_script() {
        let mut boundaries = Boundaries::default();
        let mut first_reply = None;
        let mut published_messages = None;
        let mut is_cancelled = false;
        for (position, action) in script.iter().enumerate() {
            let is_open = published_messages.is_none() && !is_cancelled;
            match action {
                Action::Receive => {
                    let outcome = boundaries.receive("a", response("a", &[say(&position.to_string())]));
                    assert_eq!(outcome == ReplyOutcome::Staged, is_open && first_reply.is_none(), "{script:?}");
                    first_reply.get_or_insert(position.to_string());
                }
                Action::ReceiveWithAnotherId => {
                    assert_eq!(boundaries.receive("a", response("b", &[])), ReplyOutcome::Ignored, "{script:?}");
                }
                Action::Accept => {
                    let publishes = is_open && first_reply.is_some();
                    assert_eq!(boundaries.accept("a", &request), publishes, "{script:?}");
                    if publishes {
                        published_messages = Some(json!([first_reply]));
                    }
                }
                Action::FailOpen => {
                    assert_eq!(boundaries.fail_open("a", &request), is_open, "{script:?}");
                    if is_open {
                        published_messages = Some(json!([]));
                    }
                }
                Action::Cancel => {
                    assert_eq!(boundaries.cancel("a"), !is_cancelled, "{script:?}");
                    is_cancelled = true;
                }
            }
        }
        assert_eq!(json!(boundaries)["states"]["a"]["messages"], json!(published_messages), "{script:?}");
    }
}

#[test]
fn a_reply_that_cannot_be_applied_leaves_the_boundary_open() {
    let mut boundaries = Boundaries::default();
    boundaries.receive("a", response("a", &[effect("deny"), unadvertised()]));
    assert!(!boundaries.accept("a", &request("a")));
    assert_eq!(boundaries.receive("a", response("a", &[])), ReplyOutcome::Staged);
}

#[test]
fn observers_see_only_an_input_that_was_published() {
    let mut boundaries = Boundaries::default();
    for id in ["accepted", "cancelled", "staged"] {
        boundaries.receive(id, response(id, &[modify("replace", json!({ "path": "b" }))]));
    }
    boundaries.accept("accepted", &request("accepted"));
    boundaries.cancel("cancelled");
    let path = |id| boundaries.settled_event(id, &request(id)).map(|event| event["tool"]["input"]["path"].clone());
    assert_eq!([path("accepted"), path("cancelled"), path("staged")], [Some(json!("b")), Some(json!("a")), None]);
}
