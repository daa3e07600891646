//! Performs a need's steps, and says which one failed and why.

use std::{collections::BTreeMap, time::Duration};

use futures::{FutureExt, future::BoxFuture};
use readyproof_browser::{Activity, ActivityKind};
use readyproof_redact::is_secret_name;
use readyproof_runner::CallFailure;
use readyproof_steps::words::without_last_word;
use readyproof_worker::Rigour;
use tokio::time::{self, Instant};
use tokio_util::sync::CancellationToken;

use super::{
    save::{Source, as_text},
    scope::Scope,
    setting::FunctionCall,
    totp,
};
use crate::declare::{Action, Kind, Name, Part, Place, Text, fill, placeholders_in};

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Enough for a whole page, in which a pattern has found nothing.
const LOGGED_CHARACTERS: usize = 100_000;
/// For one request, command or function.
pub(super) const CALL_TIMEOUT: Duration = Duration::from_secs(30);

/// Some of one need's steps, under way.
#[derive(Clone, Copy)]
pub struct Work<'w> {
    pub scope: &'w Scope,
    pub need: &'w str,
    pub part: Part<'w>,
    /// Of a named tool.
    pub inputs: Option<&'w BTreeMap<String, String>>,
    /// `exists` is being tried in order to see that it no longer holds.
    pub(super) seeks_absence: bool,
    /// In a control: requests that could change anything are dropped, and a step is tried for only this long.
    pub control_timeout: Option<Duration>,
    pub stop: &'w CancellationToken,
}

/// What a step read, which may hold secrets.
#[derive(Clone, Default)]
pub struct Reading {
    pub text: String,
    /// An HTTP status or an exit code, in words.
    pub status: Option<String>,
    /// There was more than is read.
    pub is_cut: bool,
    /// A command failed, and wrote to its standard error.
    pub has_complained: bool,
}

impl Reading {
    pub fn of_text(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

/// Why one try of a step did not hold.
pub struct Miss {
    pub kind: MissKind,
    pub reason: String,
    pub reading: Reading,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MissKind {
    /// A good answer that lacks the data, a 404 or a 410.
    Absent,
    /// It shows nothing, and may be different in a moment.
    Unclear,
    /// Trying again would not help.
    Final,
}

impl Miss {
    pub(super) fn new(kind: MissKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into(), reading: Reading::default() }
    }
}

impl From<String> for Miss {
    fn from(reason: String) -> Self {
        Self::new(MissKind::Final, reason)
    }
}

impl<'w> Work<'w> {
    pub fn new(scope: &'w Scope, need: &'w str, part: Part<'w>, stop: &'w CancellationToken) -> Self {
        Self { scope, need, part, inputs: None, seeks_absence: false, control_timeout: None, stop }
    }

    pub(super) fn steps(&self) -> &'w [Action] {
        self.scope.setting.needs.get(self.need).steps(self.part)
    }

    pub(super) fn timeout(&self) -> Duration {
        self.control_timeout.unwrap_or(self.scope.setting.needs.get(self.need).timeout())
    }

    /// Gives what the last step read. The future is boxed because a step can have a role sign in.
    pub fn perform_all(self) -> BoxFuture<'w, Result<Reading, String>> {
        async move {
            let mut last = Reading::default();
            for (index, action) in self.steps().iter().enumerate() {
                match self.perform(action).await {
                    Ok(reading) => last = reading,
                    Err(miss) => return Err(self.explain(index, &miss).await),
                }
            }
            Ok(last)
        }
        .boxed()
    }

    /// Tries `exists` once, unless it asks for what only this making of the need could have.
    pub(super) async fn holds_already(self) -> bool {
        let work = Self { seeks_absence: true, ..self };
        let steps: Result<Vec<_>, _> = self.steps().iter().map(|action| work.filled(action)).collect();
        let Ok(steps) = steps else { return false };
        let unique = self.scope.instance(self.need).unique;
        if steps.iter().flat_map(Action::texts).any(|text| text.contains(&unique)) {
            return false;
        }
        for action in &steps {
            if work.try_once(action).await.is_err() {
                return false;
            }
        }
        true
    }

    /// Tries `exists` until one of its steps shows that the data is not there.
    pub(super) async fn require_absence(self, has_removal_failed: bool) -> Result<(), String> {
        let work = Self { seeks_absence: true, ..self };
        let deadline = Instant::now() + self.timeout();
        loop {
            let mut first_miss = None;
            for (index, action) in self.steps().iter().enumerate() {
                if let Err(miss) = work.try_as_written(action).await {
                    first_miss = Some((index, miss));
                    break;
                }
            }
            let is_late = Instant::now() >= deadline;
            match first_miss {
                // A script that crashes ends as one that says no does. If `remove` failed too, that is the likelier.
                Some((index, miss)) if has_removal_failed && miss.reading.has_complained => {
                    return Err(format!("it cannot be seen to be gone: {}", self.explain(index, &miss).await));
                }
                Some((index, miss)) if miss.kind == MissKind::Absent => match work.other_step_that_holds(index).await {
                    None => return self.require_witness(&self.steps()[index]).await,
                    Some(other) if is_late => {
                        let action = &self.steps()[other];
                        return Err(format!("`exists`, step {} ({action}) still holds after its removal", other + 1));
                    }
                    Some(_) => time::sleep(POLL_INTERVAL).await,
                },
                Some((index, miss)) if is_late || miss.kind == MissKind::Final => {
                    return Err(format!("it cannot be seen to be gone: {}", self.explain(index, &miss).await));
                }
                None if is_late => return Err("`exists` still holds after its removal".into()),
                _ => time::sleep(POLL_INTERVAL).await,
            }
        }
    }

    /// A need can make several things, and the step at `absent` has shown only one of them to be gone.
    /// The steps before it have just held.
    async fn other_step_that_holds(&self, absent: usize) -> Option<usize> {
        for (index, action) in self.steps().iter().enumerate() {
            if index == absent || !self.asks_for_own_data(action) {
                continue;
            }
            if index < absent || self.try_as_written(action).await.is_ok() {
                return Some(index);
            }
        }
        None
    }

    /// Any other request or command may be about a parent, and a page step rests on those before it.
    fn asks_for_own_data(&self, action: &Action) -> bool {
        let is_own = |(name, _): (String, bool)| match Name::parse(&name) {
            Name::Value { need, .. } => need == "self" || need == self.need,
            name => name == Name::Unique,
        };
        matches!(action.kind, Kind::Http(_) | Kind::Command(_))
            && action.texts().iter().flat_map(|text| placeholders_in(text)).any(is_own)
    }

    async fn try_as_written(&self, action: &Action) -> Result<Reading, Miss> {
        self.try_once(&self.filled(action)?).await
    }

    /// Many applications answer 404 to one who has been signed out, for data that is still there.
    async fn require_witness(&self, action: &Action) -> Result<(), String> {
        let Self { scope, need, .. } = *self;
        let needs = &scope.setting.needs;
        let role = match action.kind {
            Kind::Page(_) => self.role_of(self.by(action)),
            Kind::Http(_) => self.by(action).filter(|by| needs.get(by).api.is_none()),
            _ => None,
        };
        let Some(role) = role.filter(|role| !needs.get(role).is_anonymous()) else { return Ok(()) };
        // This is the role's own account, without which it cannot be signed in.
        let rests_on = needs.in_order([role]);
        if rests_on.contains(&need) {
            return Ok(());
        }
        if rests_on.into_iter().any(|each| scope.progress(each).gone == Some(Ok(()))) {
            return Err(format!(
                "it cannot be seen to be gone, since `{role}` has been removed by then; \
                 give it a `remove`, or have `exists` look `by` a need that outlasts it"
            ));
        }
        let signed_in = scope.see_signed_in(role, Rigour::Glance, self.stop).await;
        signed_in.map_err(|problem| format!("it cannot be seen to be gone, since `{role}` is signed out: {problem}"))
    }

    pub async fn perform(&self, action: &Action) -> Result<Reading, Miss> {
        let step = Activity::new(ActivityKind::Step, self.need, format!("{}: {action}", self.part));
        let performed = async { self.perform_filled(&self.filled(action)?).await }.await;
        let problem = performed.as_ref().err().map(|miss| miss.reason.clone());
        self.scope.activity.add(Activity { problem, ..step });
        performed
    }

    /// A step that only reads is tried until the need's timeout.
    pub async fn perform_filled(&self, action: &Action) -> Result<Reading, Miss> {
        let only_reads = match &action.kind {
            Kind::Http(check) => check.only_reads(),
            Kind::Command(check) => matches!(self.part, Part::Exists | Part::Check) && !check.once,
            Kind::Page(step) => step.reads_page() && action.saves().next().is_some(),
            _ => false,
        };
        let deadline = Instant::now() + self.timeout();
        loop {
            match self.try_once(action).await {
                Err(miss) if only_reads && miss.kind != MissKind::Final && Instant::now() < deadline => {}
                result => return result,
            }
            time::sleep(POLL_INTERVAL).await;
        }
    }

    fn filled(&self, action: &Action) -> Result<Action, String> {
        let filled = action.filled(&|template, place| self.fill(template, place))?;
        self.require_own_server(action, &filled)?;
        Ok(filled)
    }

    fn fill(&self, template: &str, place: Place) -> Result<Text, String> {
        fill(template, place, |placeholder| match (Name::parse(placeholder.name), self.inputs) {
            (Name::Input(key), Some(inputs)) => Ok(inputs.get(key).map(Text::plain)),
            _ => self.scope.look_up(self.need, placeholder).map(Some),
        })
    }

    pub async fn try_once(&self, action: &Action) -> Result<Reading, Miss> {
        let by = self.by(action);
        let trying = async {
            match &action.kind {
                Kind::Page(step) => self.take_page_step(step, by).await,
                Kind::Http(check) => self.send(check, by).await,
                Kind::Command(check) => self.run_command(check, by).await,
                Kind::Totp(step) => {
                    let text = totp::next_code(&self.scope.setting.state, &step.secret).await?;
                    Ok(Reading::of_text(text))
                }
                Kind::Function(function) => self.call_function(&function.name).await,
                Kind::Tool { name, .. } => Err(format!("there is no step `{name}`").into()),
            }
        };
        // A function is told to stop, and then waited for. A step of `create` is waited for too, since what it
        // has asked for could otherwise be made after the cleanup.
        let is_making = self.part == Part::Create && !self.stop.is_cancelled();
        let reading = if is_making || matches!(action.kind, Kind::Function(_)) {
            trying.await?
        } else {
            self.stop.run_until_cancelled(trying).await.ok_or("it was stopped".to_owned())??
        };
        self.save(action, &reading).await?;
        Ok(reading)
    }

    pub fn by<'a>(&'a self, action: &'a Action) -> Option<&'a str> {
        action.by.as_deref().map(|by| if by == "self" { self.need } else { by })
    }

    pub async fn save(&self, action: &Action, reading: &Reading) -> Result<(), Miss> {
        let mut saved = BTreeMap::new();
        let text = if reading.is_cut { without_last_word(&reading.text) } else { &reading.text };
        for (key, source, is_secret) in action.saves() {
            let source = Source::parse(source)?;
            let found = source.find(text).ok_or_else(|| nothing_to_save(key, &source, action, reading))?;
            saved.insert(key.clone(), Text { is_secret: is_secret || is_secret_name(key), ..found });
        }
        self.keep(saved).await
    }

    async fn keep(&self, mut saved: BTreeMap<String, Text>) -> Result<(), Miss> {
        let declared = &self.scope.setting.needs.get(self.need).secrets;
        for (key, value) in &mut saved {
            value.is_secret |= declared.contains_key(key) || self.scope.holds_secret(&value.text);
        }
        let known = self.scope.instance(self.need).saved;
        let is_known = |(key, value): (&String, &Text)| known.get(key).is_some_and(|known| known.text == value.text);
        if self.seeks_absence || saved.iter().all(is_known) {
            return Ok(());
        }
        self.scope.change_instance(self.need, |instance| instance.saved.extend(saved));
        // Its removal may need them.
        if self.scope.progress(self.need).is_owed {
            self.scope.write_down(self.need).await?;
        }
        Ok(())
    }

    async fn call_function(&self, name: &str) -> Result<Reading, Miss> {
        let Self { scope, need, .. } = *self;
        let texts_of =
            |need| scope.values_of(need).into_iter().filter_map(|(key, value)| Some((key, value.ok()?.text))).collect();
        let mut values = BTreeMap::from([("self".to_owned(), texts_of(need))]);
        values.extend(
            scope.setting.needs.ancestors(need).into_iter().map(|parent| (parent.to_owned(), texts_of(parent))),
        );
        let context_id = if self.part == Part::SignIn { Some(scope.open_context_for(need).await?) } else { None };
        let mut call = scope.setting.functions.call(&FunctionCall {
            name: name.into(),
            packet: scope.packet.clone(),
            context_id,
            values,
        });
        let returned = match self.stop.run_until_cancelled(time::timeout(CALL_TIMEOUT, &mut call.reply)).await {
            Some(Ok(returned)) => returned,
            _ => {
                call.taken_up.await;
                (call.abort)();
                Err(CallFailure::TimedOut(CALL_TIMEOUT.as_millis() as u32))
            }
        };
        let returned = returned.map_err(|failure| format!("it {failure}"))?;
        let as_value = |(key, value): (&String, _)| {
            Some((key.clone(), Text { is_secret: is_secret_name(key), ..as_text(value)? }))
        };
        self.keep(returned.iter().filter_map(as_value).collect()).await?;
        Ok(Reading::of_text(serde_json::json!(returned).to_string()))
    }

    /// The step is shown as it is written, and what the application said goes only to the log.
    pub async fn explain(&self, index: usize, miss: &Miss) -> String {
        let action = &self.steps()[index];
        let mut message = format!("`{}`, step {} ({action}): {}", self.part, index + 1, miss.reason);
        // It is redacted before it is cut, so that no secret is cut in half and missed.
        let said: String = self.scope.redact(&miss.reading.text).chars().take(LOGGED_CHARACTERS).collect();
        self.scope.log(self.need, &format!("{message}\n{said}"));
        if !said.trim().is_empty() && !matches!(self.part, Part::Tool(_)) {
            message += "; the private log has what it read";
        }
        // A role that could not sign in has a picture of its own.
        if matches!(action.kind, Kind::Page(_)) && !message.ends_with(".png") {
            message += &self.scope.screenshot_note(self.need, self.known_context(self.by(action))).await;
        }
        message
    }
}

/// Only a whole answer of the expected form shows that the value is absent.
fn nothing_to_save(key: &str, source: &Source, action: &Action, reading: &Reading) -> Miss {
    let (kind, subject) = if reading.is_cut {
        (MissKind::Unclear, "the start of the answer, which is all that is read,")
    } else if matches!(action.kind, Kind::Http(_)) && !source.can_read(&reading.text) {
        (MissKind::Unclear, "the body is not JSON, and so")
    } else {
        (MissKind::Absent, "what it read")
    };
    // A secret that was not found is unknown, and so could not be hidden.
    let may_hold_secret = action.saves().any(|(key, _, is_secret)| is_secret || is_secret_name(key));
    let reading = if may_hold_secret { Reading::default() } else { reading.clone() };
    Miss { kind, reason: format!("{subject} has nothing to save as `{key}`"), reading }
}
