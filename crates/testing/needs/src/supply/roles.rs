//! Roles: a fresh context for each, signed in when it is first used.

use std::sync::Arc;

use readyproof_browser::{Page, PageAddress, TabChoice, close_context, watch_context};
use readyproof_files::{Readers, write_whole};
use readyproof_steps::Step;
use readyproof_worker::{Patience, Rigour, SignedInCheck};
use tokio_util::sync::CancellationToken;

use super::{
    scope::{Scope, SignIn},
    steps::Work,
};
use crate::declare::{Part, Place};

impl Scope {
    /// The id of the role's context, in which it has signed in.
    pub async fn context_of(&self, role: &str, stop: &CancellationToken) -> Result<String, String> {
        self.sign_in_once(role, stop).await.map_err(|problem| format!("`{role}` could not sign in: {problem}"))?;
        self.open_context_for(role).await
    }

    /// Gives its state if it lasts for the run, and this is the run's scope.
    pub async fn sign_in_once(&self, role: &str, stop: &CancellationToken) -> SignIn {
        let cell = Arc::clone(self.signed_in.lock().entry(role.into()).or_default());
        cell.get_or_init(|| Box::pin(self.sign_in(role, stop))).await.clone()
    }

    async fn sign_in(&self, role: &str, stop: &CancellationToken) -> SignIn {
        let is_for_run = self.setting.needs.get(role).is_for_run();
        let page = self.page_of(&self.open_context_for(role).await?)?;
        if self.setting.needs.get(role).is_anonymous() {
            let opened = page.perform(&Step::Navigate { url: self.setting.base_url.to_string() }).await;
            return opened.map(|_| None).map_err(|error| error.message);
        }
        match &self.run {
            Some(run) if is_for_run => {
                let state = Box::pin(run.sign_in_once(role, stop)).await?.ok_or("it has no state to copy")?;
                let url = self.signed_in_check(role)?.url;
                page.restore_state(&state, &url).await.map_err(|error| error.message)?;
            }
            _ => _ = Work::new(self, role, Part::SignIn, stop).perform_all().await?,
        }
        self.see_signed_in(role, Rigour::Glance, stop).await?;
        if is_for_run && self.run.is_none() {
            return Ok(Some(Arc::new(page.capture_state().await.map_err(|error| error.message)?)));
        }
        Ok(None)
    }

    pub async fn see_signed_in(&self, role: &str, rigour: Rigour, stop: &CancellationToken) -> Result<(), String> {
        let label = format!("{} need {role}", self.id);
        let patience =
            Patience { log: &self.setting.log, label, stop, timeout: self.setting.needs.get(role).timeout() };
        let context_id = self.open_context_for(role).await?;
        match self.signed_in_check(role)?.observe_in(&context_id, rigour, &patience).await {
            Ok(()) => Ok(()),
            Err(problem) => Err(format!("`signedIn`: {problem}{}", self.screenshot_note(role, Some(context_id)).await)),
        }
    }

    fn signed_in_check(&self, role: &str) -> Result<SignedInCheck, String> {
        let written = self.setting.needs.get(role).signed_in.as_ref().ok_or("it has no `signedIn`")?;
        let selector =
            written.selector.as_ref().map(|selector| self.fill(role, selector, Place::Target)).transpose()?;
        Ok(SignedInCheck {
            url: self.setting.url(&self.fill(role, &written.url, Place::Url)?.text)?.into(),
            selector: selector.map(|selector| selector.text),
            r#as: self.fill(role, &written.r#as, Place::Text)?.text,
        })
    }

    /// The role's context, signed in or not. A new one must be attested as the runner's own is.
    pub(super) async fn open_context_for(&self, role: &str) -> Result<String, String> {
        let _opening = self.opening.lock().await;
        if let Some(id) = self.known_context(role) {
            return Ok(id);
        }
        let chromium = self.setting.chromium.as_ref().ok_or("it needs the built-in runtime")?;
        let opened = chromium.open_context().await.map_err(|error| error.message)?;
        if !opened.fresh {
            close_context(&opened.context_id).await.ok();
            return Err("its new browser context was not empty".into());
        }
        if let Some(watches) = self.watches.lock().upgrade() {
            watches.add(watch_context(&opened.context_id));
        }
        if self.packet.is_some() {
            self.activity.follow(&opened.context_id, role);
        }
        self.contexts.lock().insert(role.into(), opened.context_id.clone());
        Ok(opened.context_id)
    }

    pub fn known_context(&self, role: &str) -> Option<String> {
        self.contexts.lock().get(role).cloned()
    }

    pub fn context_ids(&self) -> Vec<String> {
        self.contexts.lock().values().cloned().collect()
    }

    pub fn role_in(&self, context_id: &str) -> Option<String> {
        self.contexts.lock().iter().find(|(_, id)| *id == context_id).map(|(role, _)| role.clone())
    }

    /// Those that the scope opened. The runner closes its own.
    pub(super) async fn close_contexts(&self) -> Result<(), String> {
        let own = self.packet.as_ref().and_then(|packet| packet.context_id());
        let ids = self.context_ids();
        let mut result = Ok(());
        for id in ids.iter().filter(|id| Some(id.as_str()) != own) {
            result = result.and(close_context(id).await.map_err(|error| error.message));
        }
        result
    }

    fn page_of(&self, context_id: &str) -> Result<Page, String> {
        Page::at(PageAddress::new(context_id, TabChoice::Front)).map_err(|error| error.message)
    }

    /// Keeps a picture of the context's page, and gives the words that say where. They are empty if there is none.
    pub async fn screenshot_note(&self, need: &str, context_id: Option<String>) -> String {
        let capture = async {
            let page = self.page_of(&context_id?).ok()?;
            let png = page.screenshot_without_secrets(&self.redactor()).await.ok()?;
            let name = format!("results/needs/{need}.png");
            write_whole(&self.setting.state.writable(&name).ok()?, &png, Readers::Owner).ok()?;
            Some(format!("; see .readyproof/{name}"))
        };
        capture.await.unwrap_or_default()
    }
}
