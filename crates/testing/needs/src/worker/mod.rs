//! All that a worker is handed: the needs that its scenario lists, and nothing of their parents.
//! Verification goes through the same handover, so what it proves is what the worker gets.

mod brief;
mod calls;
mod probe;
mod tools;

use std::sync::Arc;

use futures::{FutureExt, future::BoxFuture};
use readyproof_browser::{Page, PageAddress, TabChoice};
use readyproof_runner::TaskPacket;
use readyproof_steps::{Step, Tool};
use readyproof_worker::{Handover, ToolReply};
use serde_json::value::RawValue;

use crate::{
    declare::{Name, Need, Place, Text, fill},
    run::Attempt,
    supply::Scope,
};

#[derive(Clone)]
pub struct Handed {
    attempt: Arc<Attempt>,
}

impl Handed {
    pub fn new(attempt: Arc<Attempt>) -> Self {
        Self { attempt }
    }

    /// Takes a blank tab to the base URL, and gives the packet with its values filled in.
    pub async fn begin(&self, packet: &TaskPacket) -> Result<TaskPacket, String> {
        if let Some(context_id) = packet.context_id() {
            let url = self.scope().setting.base_url.to_string();
            let going = async {
                let page = Page::at(PageAddress::new(context_id, TabChoice::Front))?;
                if page.url().await? == "about:blank" {
                    page.perform(&Step::Navigate { url }).await?;
                }
                Ok(())
            };
            going.await.map_err(|error: readyproof_browser::Error| {
                self.scope().redact(&format!("opening the base URL: {error}"))
            })?;
        }
        let mut packet = packet.clone();
        if !self.attempt.compiled.listed.is_empty() {
            let TaskPacket { prerequisites, steps, expectations, instructions, .. } = &mut packet;
            for text in prerequisites.iter_mut().chain(steps).chain(expectations).chain([instructions]) {
                *text = self.with_values(text)?;
            }
        }
        Ok(packet)
    }

    /// A secret stays as its name.
    fn with_values(&self, text: &str) -> Result<String, String> {
        let filled = fill(text, Place::Text, |placeholder| {
            Ok(self.handed_value(placeholder.name)?.filter(|(_, value)| !value.is_secret).map(|(_, value)| value))
        });
        Ok(filled?.text)
    }

    /// With its need's name. `None` if the name is not that of a need's value, and so is only text.
    fn handed_value<'n>(&self, name: &'n str) -> Result<Option<(&'n str, Text)>, String> {
        let Name::Value { need, key } = Name::parse(name) else { return Ok(None) };
        if self.scope().setting.needs.find(need).is_none() {
            return Ok(None);
        }
        let value = self.attempt.lists(need).then(|| self.scope().value(need, key).ok()).flatten();
        value.map(|value| Some((need, value))).ok_or_else(|| format!("this scenario has no `${{{name}}}`"))
    }

    fn scope(&self) -> &Scope {
        &self.attempt.scope
    }

    fn listed(&self) -> impl Iterator<Item = (&str, &Need)> {
        self.attempt.compiled.listed.iter().map(|name| (name.as_str(), self.scope().setting.needs.get(name)))
    }

    /// The names of the listed needs that `has` something.
    fn those_with(&self, has: impl Fn(&Need) -> bool) -> Vec<&str> {
        self.listed().filter(|(_, need)| has(need)).map(|(name, _)| name).collect()
    }
}

impl Handover for Handed {
    fn tools(&self) -> Vec<Tool> {
        self.offered_tools()
    }

    fn brief(&self) -> String {
        self.written_brief()
    }

    fn secrets(&self) -> Vec<String> {
        self.scope().secrets()
    }

    fn call<'a>(&'a self, name: &'a str, arguments: &'a RawValue) -> BoxFuture<'a, Result<ToolReply, String>> {
        self.answer(name, arguments).boxed()
    }
}
