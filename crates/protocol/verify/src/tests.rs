//! The verifier must be able to fail. Each test spoils a passing run that no client of ours produced.

use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};
use readyproof_protocol_schema::CATALOGUE_EVENTS;
use serde_json::{Value, json};

use crate::{
    Evidence,
    Rule::{self, *},
    json::first_difference,
    verify,
};

#[derive(Clone)]
struct Run {
    file: Value,
    report: Value,
}

type Spoil = fn(&mut Run);

impl Run {
    fn new(mut scenario: Value, entries: &[Value]) -> Self {
        scenario["id"] = "s".into();
        let results = json!([{ "id": "s", "actual": scenario["expected"] }]);
        let report = json!({ "language": "any", "results": results, "receipts": { "entries": entries } });
        Self { file: json!({ "scenarios": [scenario] }), report }
    }

    fn scenario(&mut self) -> &mut Value {
        &mut self.file["scenarios"][0]
    }

    fn entries(&mut self) -> &mut Vec<Value> {
        self.report["receipts"]["entries"].as_array_mut().unwrap()
    }

    fn evidence(&self) -> Evidence {
        Evidence { scenarios: self.file.clone(), report: self.report.clone(), receipts: None, language: None }
    }

    #[track_caller]
    fn assert_breaks(&self, name: &str, spoil: impl FnOnce(&mut Self), rules: &[Rule]) {
        let mut spoilt = self.clone();
        spoil(&mut spoilt);
        assert_eq!(broken_rules(&spoilt.evidence()), rules, "{name}");
    }
}

fn broken_rules(evidence: &Evidence) -> Vec<Rule> {
    let verdict = verify(evidence);
    let is_ok = json!(verdict)["ok"] == true;
    let mut rules: Vec<_> = verdict.into_violations().iter().map(|violation| violation.rule).collect();
    rules.dedup();
    assert_eq!(is_ok, rules.is_empty());
    rules
}

/// It has an attachment for each reference.
fn event(id: &str, references: &[&str]) -> Value {
    let attachment = |reference| {
        let body = json!({ "ref": reference });
        json!({ "id": "i", "kind": "attachment", "mediaType": "image/png", "selection": "body", "body": body })
    };
    json!({
        "id": id,
        "source": "urn:test",
        "type": "tool.before",
        "time": "2030-01-01T00:00:00Z",
        "harness": { "name": "test", "version": "1" },
        "session": { "id": "session" },
        "call": { "id": "call" },
        "path": "native",
        "tool": { "origin": "native", "name": "read", "kind": "file_read", "input": {} },
        "items": references.iter().map(attachment).collect::<Vec<_>>(),
    })
}

fn request(event: Value, permission: &str) -> Value {
    let params = json!({
        "protocolVersion": "draft",
        "event": event,
        "capabilities": { "effects": ["ask"] },
        "state": { "permission": permission, "candidate": null },
    });
    json!({ "jsonrpc": "2.0", "id": event["id"], "method": "hooks/intercept", "params": params })
}

fn notification(event: &Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": "hooks/observe", "params": { "protocolVersion": "draft", "event": event } })
}

fn received(request: Value) -> Value {
    json!({ "kind": "received", "id": request["id"], "message": request })
}

fn replied(id: &str) -> Value {
    json!({ "kind": "replied", "id": id })
}

fn observed(event: Value) -> Value {
    json!({ "kind": "observed", "eventId": event["id"], "event": event, "message": notification(&event) })
}

fn mark(kind: &str, id: &str) -> Value {
    json!({ "kind": kind, "id": id, "scenario": "s" })
}

fn stored(reference: &str, sha256: &str) -> Value {
    json!({ "kind": "upload", "status": 201, "size": 1, "sha256": sha256, "ref": reference })
}

fn step(op: &str, key: &str) -> Value {
    json!({ "op": op, "key": key, "slot": key })
}

/// After two uploads, `a` is accepted and observed. Then `b` is cancelled while it is held.
fn steps_run() -> Run {
    let upload = |alias, sha256| json!({ "op": "upload", "ref": alias, "size": 1, "sha256": sha256 });
    let mut steps = vec![upload("alias", "one"), upload("unused", "two")];
    steps.extend(["send", "wait", "release", "receive", "accept", "observe"].map(|op| step(op, "a")));
    steps.extend(["send", "wait", "cancel"].map(|op| step(op, "b")));
    steps.push(json!({ "op": "emit", "response": { "id": "stray" } }));
    steps.extend(["release", "receive", "accept"].map(|op| step(op, "b")));
    let scenario = json!({
        "requests": { "a": request(event("a", &["alias"]), "none"), "b": request(event("b", &[]), "none") },
        "responses": { "a": { "id": "a" }, "b": { "id": "b" } },
        "steps": steps,
        "expected": {
            "published": ["a"],
            "cancelled": ["b"],
            "observations": [{ "input": {} }],
            "uploadStatuses": [201, 201],
        },
    });
    let entries = [
        stored("r1", "one"),
        stored("r2", "two"),
        received(request(event("a", &["r1"]), "none")),
        replied("a"),
        mark("acquired", "a"),
        mark("accepted", "a"),
        observed(event("a", &["r1"])),
        received(request(event("b", &[]), "none")),
        mark("cancelled", "b"),
        json!({ "kind": "emitted", "id": "stray" }),
        mark("discarded", "stray"),
        replied("b"),
    ];
    Run::new(scenario, &entries)
}

/// The client uploads a source by itself, and claims that in its report.
fn claiming_run() -> Run {
    let scenario = json!({
        "requests": { "a": request(event("a", &["alias"]), "none") },
        "steps": [step("send", "a")],
        "expected": { "published": [], "cancelled": [] },
    });
    let mut run =
        Run::new(scenario, &[stored("r", "one"), received(request(event("a", &["r"]), "none")), replied("a")]);
    let descriptor = |reference| json!({ "ref": reference, "size": 1, "sha256": "one" });
    run.file["contentSources"] = json!([{ "descriptor": descriptor("alias") }]);
    run.report["contentUploads"] =
        json!([{ "sourceRef": "alias", "descriptor": descriptor("r"), "method": "hooks/intercept", "eventId": "a" }]);
    run
}

/// Two interceptors that ask, then an observer.
fn chain_run() -> Run {
    let event = event("a", &[]);
    let first = request(event.clone(), "none");
    let scenario = json!({
        "chain": {},
        "requests": { "a": first },
        "responses": { "a": { "result": { "effects": [{ "type": "ask" }] } } },
        "chainProof": { "requests": [first, first], "observations": [notification(&event)] },
        "expected": { "called": ["one", "two"], "failures": [] },
    });
    let second = request(event.clone(), "ask");
    let entries =
        [received(first), replied("a"), received(second), replied("a"), mark("chain-settled", "a"), observed(event)];
    Run::new(scenario, &entries)
}

/// One observation that is accepted, and one that is rejected.
fn catalogue_run() -> Run {
    let mut events = CATALOGUE_EVENTS.map(|event| json!({ "event": event, "modes": ["observe"] }));
    events[0]["modes"] = json!(["observe", "intercept"]);
    events[0]["capabilities"] = json!({
        "effects": ["allow", "deny", "ask", "modify", "message", "return", "flow", "inject"],
        "modify": { "input": { "replace": true, "merge": true } },
        "flow": { "operations": ["stop"] },
        "inject": { "context": { "append": true, "deliverAt": ["now"] } },
    });
    let manifest = json!({
        "events": events,
        "gaps": [],
        "transports": ["http"],
        "authentication": ["oauth", "bearer"],
        "toolPaths": ["native"],
        "contentCategories": ["messages"],
        "limits": {},
        "managedPolicy": { "scopes": ["user", "project"], "disableable": true },
        "correlationIdentityFields": ["event.id"],
    });
    let params = json!({ "protocolVersion": "draft" });
    let request = json!({ "jsonrpc": "2.0", "id": "d", "method": "hooks/capabilities", "params": params });
    let response =
        json!({ "jsonrpc": "2.0", "id": "d", "result": { "protocolVersion": "draft", "manifest": manifest } });
    let bad = notification(&json!({ "id": "bad" }));
    let steps =
        json!([{ "op": "notify", "message": notification(&event("a", &[])) }, { "op": "rawNotify", "message": bad }]);
    let entries = [
        json!({ "kind": "discovery", "request": request, "response": response }),
        observed(event("a", &[])),
        json!({ "kind": "rejected", "eventId": "bad", "errorKind": "schema", "message": bad }),
    ];
    let mut run = Run::new(json!({ "steps": steps, "expected": {} }), &entries);
    run.scenario()["expected"]["deliveries"] = json!([{ "accepted": true }, { "errorKind": "schema" }]);
    run.report["discovery"] = response;
    run
}

fn every_run() -> [Run; 4] {
    [steps_run(), claiming_run(), chain_run(), catalogue_run()]
}

#[test]
fn a_run_passes_as_it_is_and_fails_if_any_receipt_is_deleted_repeated_or_swapped() {
    for mut run in every_run() {
        assert_eq!(broken_rules(&run.evidence()), []);
        let entries = run.entries().clone();
        let passes_with = |change: &dyn Fn(&mut Vec<Value>)| {
            let mut spoilt = run.clone();
            change(spoilt.entries());
            broken_rules(&spoilt.evidence()).is_empty()
        };
        for (position, entry) in entries.iter().enumerate() {
            assert!(!passes_with(&|entries| drop(entries.remove(position))), "deleting {entry}");
            assert!(!passes_with(&|entries| entries.insert(position, entry.clone())), "repeating {entry}");
            if position + 1 < entries.len() {
                // Only a chain's mark and its observers may come in either order.
                let may_swap = entry["kind"] == "chain-settled";
                assert_eq!(passes_with(&|entries| entries.swap(position, position + 1)), may_swap, "swapping {entry}");
            }
        }
    }
}

#[test]
fn each_fault_of_a_step_scenario_breaks_its_own_rule() {
    let cases: &[(&str, Spoil, &[Rule])] = &[
        ("passed", |run| run.report["results"][0]["status"] = "passed".into(), &[]),
        ("skipped", |run| run.report["results"][0]["status"] = "skipped".into(), &[Result]),
        ("another result", |run| run.report["results"][0]["actual"]["cancelled"] = json!([]), &[Result]),
        ("two results", |run| run.report["results"] = json!([{ "id": "s" }, { "id": "s" }]), &[Report, Result]),
        ("no language", |run| run.report["language"] = Value::Null, &[Report]),
        ("no acceptance", |run| drop(run.entries().remove(5)), &[MissingReceipt]),
        ("accepted after cancelling", |run| run.entries().push(mark("accepted", "b")), &[ExtraReceipt]),
        ("a foreign kind", |run| run.entries().push(json!({ "kind": "foreign" })), &[ExtraReceipt]),
        ("accepted before acquired", |run| run.entries().swap(4, 5), &[Order]),
        ("a mark of another scenario", |run| run.entries()[4]["scenario"] = "other".into(), &[Payload]),
        ("a decision", |run| run.entries()[6]["message"]["params"]["decision"] = "allow".into(), &[Payload]),
        ("not valid", |run| run.entries()[6]["message"]["params"]["event"]["time"] = 1.into(), &[Schema, Payload]),
        ("the alias as a reference", |run| run.entries()[6] = observed(event("a", &["alias"])), &[Payload]),
        ("another size", |run| run.entries()[1]["size"] = 2.into(), &[Upload]),
        ("another status", |run| run.entries()[1]["status"] = 200.into(), &[Upload]),
        ("no reference", |run| run.entries()[1]["ref"] = Value::Null, &[Upload]),
        ("a shared reference", |run| run.entries()[1]["ref"] = "r1".into(), &[Upload]),
        ("an unknown operation", |run| run.scenario()["steps"][14]["op"] = "other".into(), &[Script]),
        ("a cancellation too many", |run| run.scenario()["steps"][14] = step("cancel", "a"), &[MissingReceipt, Marks]),
    ];
    for (name, spoil, rules) in cases {
        steps_run().assert_breaks(name, spoil, rules);
    }
}

#[test]
fn the_runners_own_knowledge_overrules_the_report() {
    let mut run = steps_run();
    let language = Some("python".into());
    assert_eq!(broken_rules(&Evidence { language, ..run.evidence() }), [Report]);

    let receipts = Some(run.report["receipts"].clone());
    run.entries().pop();
    assert_eq!(broken_rules(&Evidence { receipts, ..run.evidence() }), [Report]);
}

#[test]
fn a_run_of_no_scenarios_shows_nothing() {
    let run = Run { file: json!({ "scenarios": [] }), report: json!({ "language": "any", "results": [] }) };
    assert_eq!(broken_rules(&run.evidence()), [Report]);
}

#[test]
fn every_rule_of_content_uploads_is_enforced() {
    let cases: &[(&str, Spoil)] = &[
        ("an unclaimed upload", |run| run.report["contentUploads"] = json!([])),
        ("an unknown source", |run| run.report["contentUploads"][0]["sourceRef"] = "other".into()),
        ("another event", |run| run.report["contentUploads"][0]["eventId"] = "other".into()),
        ("another method", |run| run.report["contentUploads"][0]["method"] = "hooks/observe".into()),
        ("a late upload", |run| run.entries().swap(0, 1)),
        ("a refused upload", |run| run.entries()[0]["status"] = 400.into()),
        ("other bytes", |run| run.file["contentSources"][0]["descriptor"]["sha256"] = "other".into()),
        ("a claim made twice", |run| {
            let claims = run.report["contentUploads"].as_array_mut().unwrap();
            claims.push(claims[0].clone());
        }),
    ];
    for (name, spoil) in cases {
        let mut run = claiming_run();
        spoil(&mut run);
        assert!(broken_rules(&run.evidence()).contains(&Upload), "{name}");
    }
}

#[test]
fn a_chain_must_pass_on_the_permission_of_each_reply_that_did_not_fail() {
    let forget: Spoil = |run| run.entries()[2]["message"]["params"]["state"]["permission"] = "none".into();
    let mut run = chain_run();
    run.assert_breaks("forgotten", forget, &[Payload]);

    run.scenario()["expected"]["failures"] = json!(["one"]);
    run.report["results"][0]["actual"]["failures"] = json!(["one"]);
    run.assert_breaks("taken from a failure", |_| {}, &[Payload]);
    run.assert_breaks("not taken from a failure", forget, &[]);
}

#[test]
fn an_interrupted_chain_settles_before_its_reply() {
    let first = request(event("a", &[]), "none");
    let scenario = json!({
        "chain": { "interrupt": true },
        "requests": { "a": first },
        "chainProof": { "requests": [first] },
        "expected": {},
    });
    let run = Run::new(scenario, &[received(first), mark("cancelled", "a"), mark("chain-settled", "a"), replied("a")]);
    run.assert_breaks("as it is", |_| {}, &[]);
    run.assert_breaks("settled late", |run| run.entries().swap(2, 3), &[Order]);
    run.assert_breaks("observed", |run| run.entries().push(observed(event("a", &[]))), &[ExtraReceipt]);
}

#[test]
fn a_manifest_must_offer_the_catalogue() {
    let run = catalogue_run();
    run.assert_breaks("unreported", |run| run.report["discovery"] = Value::Null, &[Discovery]);
    run.assert_breaks("another error", |run| run.entries()[2]["errorKind"] = "lineage".into(), &[Payload]);
    for (path, value) in [
        ("/id", json!("other")),
        ("/result/manifest/toolPaths", json!(7)),
        ("/result/manifest/events/21/event", json!("turn.end")),
        ("/result/manifest/events/0/capabilities/effects/2", json!("allow")),
        ("/result/manifest/events/0/capabilities/modify/input/merge", json!(false)),
        ("/result/manifest/authentication", json!(["bearer"])),
        ("/result/manifest/managedPolicy/disableable", json!(false)),
    ] {
        let spoil = |run: &mut Run| {
            *run.report["discovery"].pointer_mut(path).unwrap() = value;
            run.entries()[0]["response"] = run.report["discovery"].clone();
        };
        run.assert_breaks(path, spoil, &[Discovery]);
    }
}

#[test]
fn a_difference_is_told_by_its_path() {
    for (actual, expected, told) in [
        (json!({ "a": 1.0 }), json!({ "a": 1 }), None),
        (json!({ "a": [0, 1] }), json!({ "a": [0, 2] }), Some("`x.a[1]` is 1, not 2")),
        (json!([1]), json!([1, 2]), Some("`x` is [1], not [1,2]")),
        (json!({}), json!({ "a": null }), Some("`x.a` is missing")),
        (json!({ "a": null }), json!({}), Some("`x.a` should not be there")),
    ] {
        assert_eq!(first_difference(&actual, &expected).map(|difference| difference.describe("x")).as_deref(), told);
    }
}

/// The JSON pointer of `value` and of everything in it.
fn pointers(value: &Value, own: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                pointers(item, format!("{own}/{index}"), all);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                pointers(field, format!("{own}/{key}"), all);
            }
        }
        _ => {}
    }
    all.push(own);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_report_with_junk_anywhere_in_it_fails_without_a_panic(
        which: Index,
        place: Index,
        junk in prop::sample::select(vec![json!(-7), json!([[]]), json!([{ "junk": null }])]),
    ) {
        let mut run = which.get(&every_run()).clone();
        let mut all = Vec::new();
        pointers(&run.report, String::new(), &mut all);
        let pointer = place.get(&all);
        *run.report.pointer_mut(pointer).unwrap() = junk;
        prop_assert_ne!(broken_rules(&run.evidence()), [], "{}", pointer);
    }
}
