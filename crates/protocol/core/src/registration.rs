//! Whether a host, as its manifest describes it, can honour a registration.

use std::collections::HashSet;

use readyproof_protocol_schema::Schema;
use serde_json::Value;

use crate::evaluate::lists;

pub fn accepts_registration(manifest: &Value, registration: &Value, requirements: &[Value], context: &Value) -> bool {
    let backends = items(&registration["hooks"]);
    let ids: HashSet<_> = backends.iter().map(|backend| backend["id"].as_str()).collect();
    let subscriptions = || backends.iter().flat_map(|backend| items(&backend["subscriptions"]));
    let is_subscribed = |requirement: &Value| {
        let mut of_mode = subscriptions().filter(|subscription| subscription["mode"] == requirement["mode"]);
        of_mode.any(|subscription| {
            items(&subscription["events"]).iter().any(|pattern| matches(pattern, &requirement["event"]))
        })
    };
    Schema::Registration.check(registration).is_ok()
        && ids.len() == backends.len()
        && backends.iter().all(|backend| can_reach(manifest, backend, context))
        && subscriptions().all(|subscription| can_honour(manifest, subscription, context))
        && requirements.iter().all(|requirement| is_subscribed(requirement) && can_meet(manifest, requirement, context))
}

fn can_reach(manifest: &Value, backend: &Value, context: &Value) -> bool {
    let authentication = &backend["authentication"];
    let headers = backend["transport"]["headers"].as_object().into_iter().flat_map(|headers| headers.values());
    lists(&manifest["transports"], &backend["transport"]["type"])
        && (authentication.is_null() || lists(&manifest["authentication"], &authentication["type"]))
        && headers.chain([authentication]).all(|source| is_resolved(source, context))
}

/// Only the environment is known here, so a reference to a secret store cannot be resolved.
fn is_resolved(source: &Value, context: &Value) -> bool {
    let is_set = |name: &str| context["environment"][name].as_str().is_some_and(|value| !value.is_empty());
    ["tokenEnv", "valueEnv"].iter().filter_map(|key| source[key].as_str()).all(is_set)
        && ["tokenRef", "valueRef", "clientSecretRef"].iter().all(|key| source[key].is_null())
}

fn can_honour(manifest: &Value, subscription: &Value, context: &Value) -> bool {
    let is_offered =
        |pattern: &Value| offers(manifest, &subscription["mode"]).any(|offer| matches(pattern, &offer["event"]));
    let limits = &manifest["limits"];
    let timeouts = limits["minTimeoutMs"].as_u64().unwrap_or(0)..=limits["maxTimeoutMs"].as_u64().unwrap_or(u64::MAX);
    let policy = &manifest["managedPolicy"];
    items(&subscription["events"]).iter().all(is_offered)
        && subscription["timeoutMs"].as_u64().is_none_or(|timeout| timeouts.contains(&timeout))
        && subscription.get("scope").is_none_or(|scope| lists(&policy["scopes"], scope))
        && (subscription["disableable"] != false || policy["disableable"] == false)
        && is_resolved(&subscription["upload"]["auth"], context)
}

fn can_meet(manifest: &Value, requirement: &Value, context: &Value) -> bool {
    let Some(offer) = offers(manifest, &requirement["mode"]).find(|offer| offer["event"] == requirement["event"])
    else {
        return false;
    };
    // An observer has no effects, whatever the same event offers an interceptor.
    let capabilities = if requirement["mode"] == "intercept" { &offer["capabilities"] } else { &Value::Null };
    let can_modify = |(target, operations): (&String, &Value)| {
        operations
            .as_object()
            .into_iter()
            .flatten()
            .all(|(operation, needed)| needed != true || capabilities["modify"][target][operation] == true)
    };
    items(&requirement["effects"])
        .iter()
        .all(|effect| lists(&capabilities["effects"], effect) && (effect != "ask" || context["interactive"] == true))
        && requirement["modify"].as_object().into_iter().flatten().all(can_modify)
}

fn offers<'m>(manifest: &'m Value, mode: &'m Value) -> impl Iterator<Item = &'m Value> {
    items(&manifest["events"]).iter().filter(move |offer| lists(&offer["modes"], mode))
}

/// A pattern is an event's name, `family.*` or `*`.
fn matches(pattern: &Value, event: &Value) -> bool {
    let prefix = pattern.as_str().and_then(|pattern| pattern.strip_suffix('*'));
    pattern == event || prefix.zip(event.as_str()).is_some_and(|(prefix, event)| event.starts_with(prefix))
}

fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}
