//! Whether a host, as its manifest describes it, can honour a registration.

use std::collections::HashSet;

use readyproof_protocol_schema::Schema;
use serde_json::Value;

use crate::json::{contains, fields, items};

/// `requirements` are what the backends need of the host. `context` has the host's `environment`,
/// and says whether it is `interactive`.
pub fn accepts_registration(manifest: &Value, registration: &Value, requirements: &[Value], context: &Value) -> bool {
    if Schema::Registration.check(registration).is_err() {
        return false;
    }
    let host = Host { manifest, context };
    let backends = items(&registration["hooks"]);
    let distinct_ids: HashSet<_> = backends.iter().map(|backend| backend["id"].as_str()).collect();
    let subscriptions: Vec<_> = backends.iter().flat_map(|backend| items(&backend["subscriptions"])).collect();
    let is_subscribed = |requirement| subscriptions.iter().any(|subscription| covers(subscription, requirement));

    distinct_ids.len() == backends.len()
        && backends.iter().all(|backend| host.can_reach(backend))
        && subscriptions.iter().all(|subscription| host.can_honour(subscription))
        && requirements.iter().all(|requirement| is_subscribed(requirement) && host.can_meet(requirement))
}

struct Host<'a> {
    manifest: &'a Value,
    context: &'a Value,
}

impl Host<'_> {
    fn can_reach(&self, backend: &Value) -> bool {
        let transport = &backend["transport"];
        let authentication = &backend["authentication"];
        contains(&self.manifest["transports"], &transport["type"])
            && (authentication.is_null() || contains(&self.manifest["authentication"], &authentication["type"]))
            && self.can_resolve(authentication)
            && fields(&transport["headers"]).all(|(_, header)| self.can_resolve(header))
    }

    /// Only the environment is known here, so a reference to a secret store cannot be resolved.
    fn can_resolve(&self, secret: &Value) -> bool {
        if ["tokenRef", "valueRef", "clientSecretRef"].iter().any(|key| !secret[key].is_null()) {
            return false;
        }
        let mut variables = ["tokenEnv", "valueEnv"].iter().filter_map(|key| secret[key].as_str());
        variables.all(|name| self.context["environment"][name].as_str().is_some_and(|value| !value.is_empty()))
    }

    fn can_honour(&self, subscription: &Value) -> bool {
        let offers = self.offers(&subscription["mode"]);
        let is_offered = |pattern| offers.iter().any(|offer| matches(pattern, &offer["event"]));
        items(&subscription["events"]).iter().all(is_offered)
            && self.allows_timeout(subscription)
            && self.allows_policy(subscription)
            && self.can_resolve(&subscription["upload"]["auth"])
    }

    fn allows_timeout(&self, subscription: &Value) -> bool {
        let Some(timeout) = subscription["timeoutMs"].as_u64() else { return true };
        let shortest = self.manifest["limits"]["minTimeoutMs"].as_u64().unwrap_or(0);
        let longest = self.manifest["limits"]["maxTimeoutMs"].as_u64().unwrap_or(u64::MAX);
        (shortest..=longest).contains(&timeout)
    }

    fn allows_policy(&self, subscription: &Value) -> bool {
        let policy = &self.manifest["managedPolicy"];
        if let Some(scope) = subscription.get("scope")
            && !contains(&policy["scopes"], scope)
        {
            return false;
        }
        let is_mandatory = subscription["disableable"] == false;
        !is_mandatory || policy["disableable"] == false
    }

    fn can_meet(&self, requirement: &Value) -> bool {
        let offers = self.offers(&requirement["mode"]);
        let Some(offer) = offers.iter().find(|offer| offer["event"] == requirement["event"]) else { return false };
        // An observer has no effects, whatever the same event offers an interceptor.
        let capabilities = if requirement["mode"] == "intercept" { &offer["capabilities"] } else { &Value::Null };
        for effect in items(&requirement["effects"]) {
            let has_nobody_to_ask = effect == "ask" && self.context["interactive"] != true;
            if has_nobody_to_ask || !contains(&capabilities["effects"], effect) {
                return false;
            }
        }
        for (target, operations) in fields(&requirement["modify"]) {
            for (operation, is_needed) in fields(operations) {
                if is_needed == true && capabilities["modify"][target][operation] != true {
                    return false;
                }
            }
        }
        true
    }

    /// The manifest's entries for the events that it offers in this mode.
    fn offers(&self, mode: &Value) -> Vec<&Value> {
        items(&self.manifest["events"]).iter().filter(|offer| contains(&offer["modes"], mode)).collect()
    }
}

fn covers(subscription: &Value, requirement: &Value) -> bool {
    subscription["mode"] == requirement["mode"]
        && items(&subscription["events"]).iter().any(|pattern| matches(pattern, &requirement["event"]))
}

/// A pattern is an event's name, `family.*` or `*`.
fn matches(pattern: &Value, event: &Value) -> bool {
    let (Some(pattern), Some(event)) = (pattern.as_str(), event.as_str()) else { return false };
    match pattern.strip_suffix('*') {
        Some(prefix) => event.starts_with(prefix),
        None => pattern == event,
    }
}
