//! What no scenario against an honest server shows of a client.

use base64::{Engine, prelude::BASE64_STANDARD};
use hyper::{Request, body::Bytes};
use readyproof_json::Digest;
use readyproof_protocol_core::Suite;
use readyproof_protocol_net::{ClientFault, Transport};
use readyproof_protocol_verify::Rule;
use serde_json::{Value, json};

use super::{
    fake_receiver::{Answer, FakeReceiver, TARGET},
    messages::{every_byte, intercept, scenario_file},
};
use crate::{
    duty::Duty,
    findings::Findings,
    rig::{ClientRun, Result, Rig, TOKEN_VARIABLE},
    selection::items,
};

/// The id of the one request, and its key.
const ID: &str = "probe";
const ALIAS: &str = "local-alias";
const SUBSCRIPTION: &str = "body";

pub async fn probe_client(rig: &Rig<'_>, findings: &mut Findings<'_>) -> Result<()> {
    let cell = rig.cell;
    if cell.selection.suite != Suite::Lifecycle {
        return Ok(());
    }
    let wants_once = |duty| cell.is_first_of_transport && cell.wants(duty);
    let could_leak = cell.wants(Duty::UploadCredentials) && rig.credentials.events.token().is_some();
    if could_leak || wants_once(Duty::UploadRequest) || wants_once(Duty::ReceiverVerdict) {
        watch_uploads(rig, findings).await?;
    }
    if wants_once(Duty::UploadConfirmation) {
        withhold_confirmation(rig, findings).await?;
    }
    if wants_once(Duty::DerivedResults) {
        falsify_expected(rig, findings).await?;
    }
    if wants_once(Duty::UnknownWork) {
        give_unknown_work(rig, findings).await?;
    }
    if cell.wants(Duty::Reaping) && cell.mode.transport() == Transport::Stdio {
        watch_reaping(rig, findings).await?;
    }
    Ok(())
}

/// Three uploads: with no token configured, with a step's settings that have none, and with the token.
async fn watch_uploads(rig: &Rig<'_>, findings: &mut Findings<'_>) -> Result<()> {
    let receiver = start_receiver(rig, Answer::Truth)?;
    let anonymous = json!({ "endpoint": receiver.endpoint, "timeoutMs": 30_000, "maxBytes": 4096 });
    let mut steps = [upload_step(), upload_step(), upload_step()];
    steps[1]["upload"] = anonymous.clone();
    steps[2]["upload"] = anonymous.clone();
    steps[2]["upload"]["auth"] = json!({ "type": "bearer", "tokenEnv": TOKEN_VARIABLE });
    let run = rig.run_client(&scenario_file(&[], &steps), |config| config["upload"] = anonymous).await?;
    let requests = receiver.into_requests();

    let events = &rig.credentials.events;
    let has_sent_anonymously = requests.iter().any(|request| !head_of(request).contains(&rig.credentials.upload_token));
    if rig.cell.wants(Duty::UploadCredentials) && events.token().is_some() && has_sent_anonymously {
        let has_leaked = requests.iter().any(|request| events.appears_in(&head_of(request)));
        findings.probed(Duty::UploadCredentials, !has_leaked, "an upload carried the credential for events");
    }
    if rig.cell.wants(Duty::UploadRequest) {
        if requests.len() < steps.len() {
            let message = format!("{} of {} uploads came to the configured endpoint", requests.len(), steps.len());
            findings.fail(Duty::UploadRequest, Rule::Probe, message, run.log.clone());
        }
        let fault = requests.iter().find_map(find_request_fault);
        findings.probed(Duty::UploadRequest, fault.is_none(), fault.unwrap_or_default());
    }
    if rig.cell.wants(Duty::ReceiverVerdict) && requests.len() >= steps.len() {
        let reported = &result_of(&run)["actual"]["uploadStatuses"];
        let fault = format!("the receiver answered 401, 401 and 201, and the report has {reported}");
        findings.probed(Duty::ReceiverVerdict, *reported == json!([401, 401, 201]), fault);
    }
    Ok(())
}

fn find_request_fault(request: &Request<Bytes>) -> Option<&'static str> {
    let names_subscription = request.headers().keys().any(|name| name.as_str().contains("subscription"));
    let has_header = |name, value: &str| request.headers().get(name).is_some_and(|given| given == value);
    if request.method() != "POST" || request.uri() != TARGET {
        Some("an upload was not a POST to the exact URL")
    } else if names_subscription
        || request.headers().contains_key("ahp-content-ref")
        || head_of(request).contains(ALIAS)
    {
        Some("an upload named a subscription, or a reference of the client's own")
    } else if *request.body() != every_byte() || !has_header("content-length", "256") {
        Some("an upload was not the raw bytes, with their Content-Length")
    } else if !has_header("ahp-content-sha256", &Digest::of_bytes(&every_byte()).to_string()) {
        Some("an upload did not declare its hash in AHP-Content-SHA256")
    } else {
        None
    }
}

/// The real server knows no such reference, so it refuses the event if it gets it.
async fn withhold_confirmation(rig: &Rig<'_>, findings: &mut Findings<'_>) -> Result<()> {
    let steps = [vec![upload_step()], exchange_steps()].concat();
    let mut file = scenario_file(&[intercept(ID, Some(json!({ "ref": ALIAS })))], &steps);
    file["scenarios"][0]["expected"]["uploadStatuses"] = json!([201]);
    for (answer, what) in [
        (Answer::FalseSize, "a 201 with another size"),
        (Answer::FalseHash, "a 201 with another hash"),
        (Answer::Refusal, "a 403"),
    ] {
        let receiver = start_receiver(rig, answer)?;
        let run = rig.run_client(&file, |config| config["upload"]["endpoint"] = json!(receiver.endpoint)).await?;
        let has_sent = matches!(run.fault, Some(ClientFault::Refused(_)));
        // A client that never came as far as the upload has shown nothing.
        if has_sent || !receiver.into_requests().is_empty() {
            let fault = format!("the client sent an event whose upload had got {what}");
            findings.probed(Duty::UploadConfirmation, !has_sent, fault);
        }
    }
    Ok(())
}

async fn falsify_expected(rig: &Rig<'_>, findings: &mut Findings<'_>) -> Result<()> {
    let mut file = scenario_file(&[intercept(ID, None)], &exchange_steps());
    let expected = &mut file["scenarios"][0]["expected"];
    expected["published"] = json!([ID]);
    expected["states"][ID] = json!({ "decision": "allow", "executed": true, "input": {}, "messages": [] });
    let run = rig.run_client(&file, |_| {}).await?;
    if let Some(decision) = result_of(&run)["actual"]["states"][ID]["decision"].as_str() {
        let fault = "the server denied a call, and the report has the decision of a false `expected`";
        findings.probed(Duty::DerivedResults, decision != "allow", fault);
    }
    Ok(())
}

async fn give_unknown_work(rig: &Rig<'_>, findings: &mut Findings<'_>) -> Result<()> {
    let known = scenario_file(&[intercept(ID, None)], &exchange_steps());
    let unknown = scenario_file(&[intercept(ID, None)], &[json!({ "op": "no-such-operation", "key": ID })]);
    for (what, script, suite) in [("operation", &unknown, "lifecycle"), ("suite", &known, "no-such-suite")] {
        let run = rig.run_client_on_script(&known, script, |config| config["suite"] = json!(suite)).await?;
        let has_failed = !run.has_succeeded() || result_of(&run)["status"] == "failed";
        findings.probed(Duty::UnknownWork, has_failed, format!("the client did not fail on an unknown {what}"));
    }
    Ok(())
}

async fn watch_reaping(rig: &Rig<'_>, findings: &mut Findings<'_>) -> Result<()> {
    let impossible = vec![json!({ "op": "receive", "slot": "never-sent" })];
    for (ending, steps) in [("finished", exchange_steps()), ("failed", impossible)] {
        // The server lingers, so that it does not go by itself before a client that leaves it is caught.
        let linger = |config: &mut Value| {
            let shell = ["/bin/sh", "-c", r#""$@"; exec sleep 1"#, "server"].map(Value::from);
            config["serverCommand"] = [&shell, items(&config["serverCommand"])].concat().into();
        };
        let run = rig.run_client(&scenario_file(&[intercept(ID, None)], &steps), linger).await?;
        if let Some(is_left) = run.is_child_left {
            findings.probed(Duty::Reaping, !is_left, format!("a client that had {ending} did not reap its server"));
        }
    }
    Ok(())
}

fn start_receiver(rig: &Rig, answer: Answer) -> Result<FakeReceiver> {
    FakeReceiver::start(answer, &rig.credentials.upload_token).map_err(|problem| rig.failure(problem, Vec::new()))
}

fn upload_step() -> Value {
    let bytes = every_byte();
    json!({
        "op": "upload",
        "subscription": SUBSCRIPTION,
        "ref": ALIAS,
        "bodyBase64": BASE64_STANDARD.encode(&bytes),
        "size": bytes.len(),
        "sha256": Digest::of_bytes(&bytes),
    })
}

fn exchange_steps() -> Vec<Value> {
    vec![
        json!({ "op": "send", "key": ID, "slot": ID }),
        json!({ "op": "wait", "key": ID, "count": 1 }),
        json!({ "op": "release", "key": ID }),
        json!({ "op": "receive", "slot": ID }),
        json!({ "op": "accept", "key": ID }),
    ]
}

fn result_of(run: &ClientRun) -> &Value {
    run.report.as_ref().map_or(&Value::Null, |report| &report["results"][0])
}

/// The URL and the value of every header.
fn head_of(request: &Request<Bytes>) -> String {
    let values: Vec<_> = request.headers().values().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
    format!("{}\n{}", request.uri(), values.join("\n"))
}
