//! Shows that a worker would get its values and could use its tools, by asking a real bridge as one does.

use std::sync::Arc;

use readyproof_runner::TaskPacket;
use readyproof_worker::{BridgeClient, Handover};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{Handed, brief::Brief, calls::without_status, tools::BRIEF};
use crate::{
    declare::{Action, Kind, Name, Part, Text, fill},
    supply::{Miss, Reading, Work},
};

impl Handed {
    /// Every value that the scenario mentions or its needs declare must be in the brief.
    pub async fn require_brief(&self, packet: &TaskPacket) -> Result<(), String> {
        if self.attempt.compiled.listed.is_empty() {
            return Ok(());
        }
        let reply = self.open_bridge(packet)?.call(BRIEF, json!({})).await?;
        let brief: Brief = serde_json::from_str(&reply).map_err(|_| "the worker's brief cannot be read")?;
        let mut wanted = self.attempt.compiled.mentioned.clone();
        for (name, need) in self.listed() {
            wanted.extend(need.values.keys().chain(need.secrets.keys()).map(|key| format!("{name}.{key}")));
        }
        for name in wanted {
            let is_whole = |value: &String| self.with_values(&format!("${{{name}}}")).is_ok_and(|own| own == *value);
            if !brief.values.get(&name).is_some_and(is_whole) && !brief.secrets.contains(&format!("${{{name}}}")) {
                let need = name.split('.').next().unwrap_or_default();
                return Err(format!(
                    "need `{need}`: the worker would not get `${{{name}}}`; no step saved it, or it holds a secret"
                ));
            }
        }
        Ok(())
    }

    pub async fn probe(&self, need: &str, packet: &TaskPacket, stop: &CancellationToken) -> Result<(), String> {
        self.begin(packet).await?;
        let bridge = self.open_bridge(packet)?;
        let work = Work::new(self.scope(), need, Part::Probe, stop);
        for (index, action) in self.scope().setting.needs.get(need).steps(Part::Probe).iter().enumerate() {
            let called = stop.run_until_cancelled(self.call_as_worker(&bridge, &work, action)).await;
            if let Err(miss) = called.ok_or("it was stopped")? {
                return Err(work.explain(index, &miss).await);
            }
        }
        Ok(())
    }

    fn open_bridge(&self, packet: &TaskPacket) -> Result<BridgeClient, String> {
        BridgeClient::open(packet, Arc::new(self.clone()))
    }

    async fn call_as_worker(&self, bridge: &BridgeClient, work: &Work<'_>, action: &Action) -> Result<(), Miss> {
        let filled = self.as_a_worker_would_write(work.need, action)?;
        let (name, mut arguments) = filled.parts();
        let need = self.scope().setting.needs.get(work.need);
        let is_own = match &action.kind {
            Kind::Page(_) => need.is_role(),
            Kind::Http(_) => need.api.is_some(),
            Kind::Command(_) => need.cli.is_some(),
            _ => false,
        };
        if let Some(by) = work.by(action).or(is_own.then_some(work.need)) {
            arguments.insert("by".into(), by.into());
        }
        let reply = match bridge.call(&name, arguments.into()).await {
            Ok(reply) => reply,
            Err(problem) => {
                // What follows the first line is the application's own words.
                let (reason, rest) = problem.split_once('\n').unwrap_or((&problem, ""));
                return Err(Miss { reading: Reading::of_text(rest.into()), ..Miss::from(reason.to_owned()) });
            }
        };
        let text = without_status(action, &reply).into();
        work.save(action, &Reading::of_text(text)).await
    }

    /// A secret stays a name, which the bridge knows only if the worker is handed it.
    fn as_a_worker_would_write(&self, own: &str, action: &Action) -> Result<Action, String> {
        action.filled(&|template, place| {
            let mut names = Vec::new();
            let by_name = readyproof_files::expand(template, |placeholder| {
                let value = self.scope().look_up(own, placeholder)?;
                match Name::parse(placeholder.name) {
                    _ if !value.is_secret => Ok(placeholder.source.to_owned()),
                    Name::Value { need, key } => {
                        names.push(format!("{}.{key}", if need == "self" { own } else { need }));
                        Ok(format!("${{{}}}", names[names.len() - 1]))
                    }
                    _ => {
                        Err(format!("a worker is not handed `{}`; put it in the need's `secrets`", placeholder.source))
                    }
                }
            })?;
            fill(&by_name, place, |placeholder| -> Result<Option<Text>, String> {
                let is_secret = names.iter().any(|name| name == placeholder.name);
                if is_secret { Ok(None) } else { self.scope().look_up(own, placeholder).map(Some) }
            })
        })
    }
}
