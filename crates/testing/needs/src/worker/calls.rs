//! Answers a worker's calls. A secret is put in on the way to its own origin, and taken out of every reply.

use std::{cell::RefCell, collections::BTreeMap};

use readyproof_browser::{Page, PageAddress};
use readyproof_steps::{Call, Step, words::has_whole};
use readyproof_worker::{Handover, ToolOutput, require_no_secret_shown, take_step};
use tokio_util::sync::CancellationToken;

use super::{Handed, tools::BRIEF};
use crate::{
    declare::{Action, BASE_URL, Kind, Need, Part, Place, fill},
    supply::{Miss, Reading, Source, Work},
};

const MAX_REPLY_CHARACTERS: usize = 20_000;

impl Handed {
    pub(super) async fn answer(&self, call: &Call) -> Result<ToolOutput, String> {
        if call.tool == BRIEF {
            return Ok(ToolOutput::Text(self.written_brief()));
        }
        let answered = self.perform_and_save(call).await;
        // The call may have saved a new secret.
        let redactor = self.scope().redactor();
        match answered {
            Ok(ToolOutput::Text(text)) => Ok(ToolOutput::Text(redactor.redact(&text))),
            Ok(picture) => Ok(picture),
            Err(problem) => Err(redactor.redact(&problem)),
        }
    }

    /// It saves from the reply as the worker gets it, so no secret can be saved.
    async fn perform_and_save(&self, call: &Call) -> Result<ToolOutput, String> {
        let mut action = Action::of_call(call)?;
        if !action.save_secret.is_empty() {
            return Err("only a need can use `saveSecret`; make this a step of one of its tools".into());
        }
        let mut saves = std::mem::take(&mut action.save);
        if matches!(action.kind, Kind::Totp(_)) && saves.is_empty() {
            saves.insert("code".into(), r"(\d+)".into());
        }
        let output = self.perform(&action).await?;
        for (key, source) in saves {
            let ToolOutput::Text(reply) = &output else { return Err("a picture has nothing to save".into()) };
            let reply = self.scope().redactor().redact(reply);
            let found = Source::parse(&source)?.find(without_status(&action, &reply));
            self.saved
                .lock()
                .insert(key.clone(), found.ok_or_else(|| format!("what it read has nothing to save as `{key}`"))?);
        }
        Ok(output)
    }

    /// A step of a `check` block, which may use the scenario's needs and their parents.
    pub(super) async fn as_author(&self, action: &Action) -> Result<String, String> {
        let stop = CancellationToken::new();
        match self.work(BASE_URL, Part::Check, &stop).perform(action).await {
            Ok(reading) => Ok(self.printed(&reading)),
            Err(miss) => Err(self.printed_miss(miss)),
        }
    }

    fn work<'w>(&'w self, need: &'w str, part: Part<'w>, stop: &'w CancellationToken) -> Work<'w> {
        let mut work = Work::new(self.scope(), need, part, stop);
        work.control_timeout = self.manner.control_timeout;
        work
    }

    async fn perform(&self, written: &Action) -> Result<ToolOutput, String> {
        let (action, secret_owners) = self.filled(written)?;
        let by = action.by.as_deref();
        match &action.kind {
            Kind::Page(step) => self.in_page(step, by, &secret_owners).await,
            Kind::Http(check) => {
                let by = self.choose(by, "an API", |need| need.api.is_some())?;
                let origin = self.scope().api_url(by)?.map(|url| url.origin().ascii_serialization());
                if self
                    .origins_for(&secret_owners)?
                    .is_some_and(|origins| !origins.contains(&origin.unwrap_or_default()))
                {
                    return Err(format!("that secret does not belong to the API of `{by}`"));
                }
                if check.headers.keys().any(|name| name.eq_ignore_ascii_case("host")) {
                    return Err("the `Host` header cannot be set".into());
                }
                check.validate()?;
                let is_check = check.contains.is_some() || check.has.is_some() || check.status.is_some();
                self.as_need(by, &action, is_check).await
            }
            Kind::Command(check) if !check.env.is_empty() => Err("a command has only its need's variables".into()),
            Kind::Command(_) => {
                self.as_need(self.choose(by, "programs", |need| need.cli.is_some())?, &action, false).await
            }
            Kind::Totp(_) => {
                let owner = secret_owners.first().ok_or("give the name of a secret, as in `${account.seed}`")?;
                self.as_need(owner, &action, false).await
            }
            Kind::Tool { name, inputs } => self.call_named(name, inputs).await,
            Kind::Function(_) => Err("there is no tool `function`".into()),
        }
    }

    /// Also gives the needs whose secrets it now holds.
    fn filled(&self, action: &Action) -> Result<(Action, Vec<String>), String> {
        let owners = RefCell::new(Vec::new());
        let filled = action.filled(&|template, place| {
            fill(template, place, |placeholder| {
                let Some((need, value)) = self.handed_value(placeholder.name)? else { return Ok(None) };
                if value.is_secret {
                    let may_hold_one = match &action.kind {
                        Kind::Page(step) => matches!(**step, Step::Fill { .. }) && place == Place::Text,
                        Kind::Http(_) | Kind::Totp(_) => true,
                        _ => false,
                    };
                    if !may_hold_one {
                        return Err(format!(
                            "`{}` is a secret, which only `fill`, `http` and `totp` can use",
                            placeholder.source
                        ));
                    }
                    owners.borrow_mut().push(need.to_owned());
                }
                Ok(Some(value))
            })
        })?;
        Ok((filled, owners.into_inner()))
    }

    /// The origins to which the secrets of all those needs may go. `None` if there are no secrets.
    fn origins_for(&self, secret_owners: &[String]) -> Result<Option<Vec<String>>, String> {
        let mut shared: Option<Vec<String>> = None;
        for owner in secret_owners {
            let own = self.scope().origins_of(owner)?;
            shared.get_or_insert(own.clone()).retain(|origin| own.contains(origin));
        }
        Ok(shared)
    }

    fn choose<'a>(&'a self, by: Option<&str>, what: &str, has: impl Fn(&Need) -> bool) -> Result<&'a str, String> {
        let names = self.those_with(has);
        match names.iter().find(|name| by.is_none_or(|by| by == **name)) {
            Some(name) => Ok(name),
            None if names.is_empty() => Err(format!("no need of this scenario has {what}")),
            None => Err(format!("`by` must be one of: {}", names.join(", "))),
        }
    }

    pub(super) fn address_of(&self, by: Option<&str>) -> Result<PageAddress, String> {
        let scope = self.scope();
        let context_id = if by.is_none() && self.those_with(Need::is_role).is_empty() {
            scope.packet.as_ref().and_then(|packet| packet.context_id()).map(String::from)
        } else {
            scope.known_context(self.choose(by, "a browser of its own", Need::is_role)?)
        };
        Ok(self.manner.address(&context_id.ok_or("this attempt has no browser")?))
    }

    async fn in_page(&self, step: &Step, by: Option<&str>, secret_owners: &[String]) -> Result<ToolOutput, String> {
        let scope = self.scope();
        let mut address = self.address_of(by)?;
        let page = Page::at(address.clone()).map_err(|error| error.message)?;
        let redactor = scope.redactor();
        if matches!(step, Step::Screenshot { .. }) {
            require_no_secret_shown(&page, &redactor).await?;
        }
        if let Step::Navigate { url } = step
            && !page.is_on_the_web().await
        {
            return take_step(address, &Step::Navigate { url: scope.setting.url(url)?.into() }).await;
        }
        address.redactor = Some(redactor);
        address.origins_for_text = self.origins_for(secret_owners)?;
        take_step(address, step).await
    }

    /// With `waits`, a request that only reads is repeated until it holds.
    async fn as_need(&self, need: &str, action: &Action, waits: bool) -> Result<ToolOutput, String> {
        let stop = CancellationToken::new();
        let work = self.work(need, Part::Probe, &stop);
        let action = Action { by: Some(need.into()), ..action.clone() };
        match if waits { work.perform_filled(&action).await } else { work.try_once(&action).await } {
            Ok(reading) => Ok(ToolOutput::Text(self.printed(&reading))),
            Err(miss) => Err(self.printed_miss(miss)),
        }
    }

    fn printed_miss(&self, Miss { reason, reading, .. }: Miss) -> String {
        format!("{reason}\n{}", self.printed(&reading)).trim_end().into()
    }

    /// It gives what its steps saved, or else what the last one read.
    async fn call_named(&self, name: &str, inputs: &BTreeMap<String, String>) -> Result<ToolOutput, String> {
        let tool_of = |(owner, need): (_, &'_ Need)| Some((owner, need.tools.as_ref()?.get(name)?.clone()));
        let (owner, tool) = self.listed().find_map(tool_of).ok_or_else(|| format!("there is no tool `{name}`"))?;
        let mut inputs = inputs.clone();
        let wanted = inputs.remove("contains");
        if !inputs.keys().eq(tool.inputs.keys()) {
            return Err(format!("`{name}` takes the inputs {:?}", Vec::from_iter(tool.inputs.keys())));
        }
        let stop = CancellationToken::new();
        let mut work = self.work(owner, Part::Tool(name), &stop);
        work.inputs = Some(&inputs);
        let last = work.perform_all().await?;
        let mut saved = BTreeMap::new();
        for (key, ..) in tool.steps.0.iter().flat_map(Action::saves) {
            saved.insert(key, self.with_values(&format!("${{{owner}.{key}}}"))?);
        }
        let text = if saved.is_empty() {
            self.printed(&Reading { status: None, ..last })
        } else {
            serde_json::json!(saved).to_string()
        };
        if wanted.is_some_and(|wanted| wanted.trim().is_empty() || !has_whole(&text, &wanted)) {
            return Err(format!("its reply lacks the expected text\n{text}"));
        }
        Ok(ToolOutput::Text(if text.is_empty() { "Done.".into() } else { text }))
    }

    /// It is redacted before it is cut, so that no secret is cut in half and missed.
    fn printed(&self, Reading { text, status, .. }: &Reading) -> String {
        let whole = match status {
            Some(status) => format!("{status}\n\n{text}"),
            None => text.clone(),
        };
        let whole = self.scope().redactor().redact(whole.trim_end());
        match whole.char_indices().nth(MAX_REPLY_CHARACTERS) {
            Some((end, _)) => format!("{}\n(The rest is left out.)", &whole[..end]),
            None => whole,
        }
    }
}

/// A request's or a command's reply starts with how it ended.
pub(super) fn without_status<'r>(action: &Action, reply: &'r str) -> &'r str {
    if matches!(action.kind, Kind::Http(_) | Kind::Command(_)) {
        reply.split_once("\n\n").map_or("", |(_, body)| body)
    } else {
        reply
    }
}
