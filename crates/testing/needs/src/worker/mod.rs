//! All that a worker is handed: the needs that its scenario lists, and nothing of their parents.
//! Verification goes through the same handover, so what it proves is what the worker gets.

mod brief;
mod calls;
mod probe;
mod tools;

use std::{collections::BTreeMap, sync::Arc};

use futures::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use readyproof_browser::{DroppedChanges, Page, PageAddress, TabChoice};
use readyproof_runner::TaskPacket;
use readyproof_steps::{Call, Step, Tool};
use readyproof_worker::{Handover, Manner, ToolOutput};

pub use self::tools::common_tools;
use crate::{
    declare::{Action, BASE_URL, Name, Need, Place, Text, fill},
    run::Attempt,
    supply::Scope,
};

/// What the worker itself has saved is written `${saved.NAME}`.
const SAVED: &str = "saved";

#[derive(Clone)]
pub struct Handed {
    attempt: Arc<Attempt>,
    manner: Manner,
    saved: Arc<Mutex<BTreeMap<String, Text>>>,
    dropped_changes: Arc<Mutex<Vec<DroppedChanges>>>,
}

impl Handed {
    pub fn new(attempt: Arc<Attempt>, manner: Manner) -> Self {
        Self { attempt, manner, saved: Arc::default(), dropped_changes: Arc::default() }
    }

    /// Takes a blank tab to the base URL.
    pub async fn begin(&self, packet: &TaskPacket) -> Result<(), String> {
        let mut context_ids = self.scope().context_ids();
        if let Some(context_id) = packet.context_id() {
            let url = self.scope().setting.base_url.to_string();
            let going = async {
                let page = Page::at(PageAddress::new(context_id, TabChoice::Front))?;
                if !page.is_on_the_web().await {
                    page.perform(&Step::Navigate { url }).await?;
                }
                Ok(())
            };
            let failed =
                |error: readyproof_browser::Error| self.scope().redact(&format!("opening the base URL: {error}"));
            going.await.map_err(failed)?;
            context_ids.push(context_id.into());
        }
        for context_id in context_ids {
            let dropped = self.manner.prepare(&context_id).await?;
            self.dropped_changes.lock().extend(dropped);
        }
        Ok(())
    }

    fn base_url(&self) -> &str {
        self.scope().setting.base_url.as_str().trim_end_matches('/')
    }

    /// With its need's name. `None` if the name is not that of a value, and so is only text.
    fn handed_value<'n>(&self, name: &'n str) -> Result<Option<(&'n str, Text)>, String> {
        let (need, value) = match Name::parse(name) {
            Name::Variable(BASE_URL) => (BASE_URL, Some(Text::plain(self.base_url()))),
            Name::Value { need: SAVED, key } => (SAVED, self.saved.lock().get(key).cloned()),
            Name::Value { need, key } if self.attempt.lists(need) => (need, self.scope().value(need, key).ok()),
            Name::Value { need, .. } if self.scope().setting.needs.find(need).is_some() => (need, None),
            _ => return Ok(None),
        };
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

    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<ToolOutput, String>> {
        self.answer(call).boxed()
    }

    fn page_of(&self, by: Option<&str>) -> Option<PageAddress> {
        self.address_of(by).ok()
    }

    fn brief(&self) -> Option<String> {
        Some(self.written_brief())
    }

    fn secrets(&self) -> Vec<String> {
        self.scope().secrets()
    }

    fn values(&self) -> Vec<(String, String)> {
        let mut values = vec![(format!("${{{BASE_URL}}}"), self.base_url().to_owned())];
        let mut add = |need: &str, key: &str, value: Text| {
            if !value.is_secret {
                values.push((format!("${{{need}.{key}}}"), value.text));
            }
        };
        for (need, _) in self.listed() {
            self.scope()
                .values_of(need)
                .into_iter()
                .for_each(|(key, value)| value.into_iter().for_each(|value| add(need, &key, value)));
        }
        self.saved.lock().iter().for_each(|(key, value)| add(SAVED, key, value.clone()));
        values
    }

    /// A secret stays as its name.
    fn with_values(&self, text: &str) -> Result<String, String> {
        let filled = fill(text, Place::Text, |placeholder| {
            Ok(self.handed_value(placeholder.name)?.map(|(_, value)| value).filter(|value| !value.is_secret))
        });
        Ok(filled?.text)
    }

    fn is_secret_name(&self, text: &str) -> bool {
        let name = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).unwrap_or_default();
        matches!(self.handed_value(name), Ok(Some((_, value))) if value.is_secret)
    }

    fn authors_checks(&self) -> Vec<Call> {
        self.attempt.compiled.checks.iter().map(Action::as_call).collect()
    }

    fn make_authors_check(&self, index: usize) -> BoxFuture<'_, Result<String, String>> {
        self.as_author(&self.attempt.compiled.checks[index]).boxed()
    }
}
