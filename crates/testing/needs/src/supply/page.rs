//! A need's steps in a page.

use std::time::Duration;

use readyproof_browser::{Error, ErrorCode, Output, Page, PageAddress, TabChoice};
use readyproof_steps::Step;
use url::Url;

use super::steps::{Miss, MissKind, Reading, Work};
use crate::declare::Part;

/// How long a page gets to show data that is expected to be gone.
const ABSENCE_TIME: Duration = Duration::from_secs(1);

impl Work<'_> {
    /// `None` is nobody: a context that has not signed in.
    pub(super) fn role_of<'a>(&'a self, by: Option<&'a str>) -> Option<&'a str> {
        by.or(self.scope.setting.needs.default_role(self.need, self.part))
    }

    /// The context that a step by `by` has used.
    pub(super) fn known_context(&self, by: Option<&str>) -> Option<String> {
        let own_context = self.scope.packet.as_ref().and_then(|packet| packet.context_id()).map(String::from);
        let is_workers = |part| matches!(part, Part::Probe | Part::Tool(_) | Part::Check);
        match self.role_of(by) {
            None if is_workers(self.part) => own_context,
            role => self.scope.known_context(role.unwrap_or_default()),
        }
    }

    /// The role is signed in first, unless these are the very steps that do so.
    pub(super) async fn context_of(&self, role: &str) -> Result<String, String> {
        if role == self.need && self.part == Part::SignIn {
            self.scope.open_context_for(role).await
        } else {
            self.scope.context_of(role, self.stop).await
        }
    }

    pub(super) async fn take_page_step(&self, step: &Step, by: Option<&str>) -> Result<Reading, Miss> {
        let scope = self.scope;
        let own_context = scope.packet.as_ref().and_then(|packet| packet.context_id());
        let context_id = match (self.role_of(by), own_context) {
            (Some(role), _) => self.context_of(role).await?,
            (None, Some(id)) if matches!(self.part, Part::Tool(_) | Part::Check) => id.into(),
            (None, _) => scope.open_context_for("").await?,
        };
        let mut address = PageAddress::new(&context_id, TabChoice::Front);
        address.timeout = self.control_timeout;
        let is_check = matches!(step, Step::Expect(_));
        if is_check && self.seeks_absence {
            address.timeout = Some(ABSENCE_TIME);
        }
        // The worker chooses the page on which a named tool types.
        if matches!((self.part, step), (Part::Tool(_), Step::Fill { text, .. }) if scope.holds_secret(text)) {
            address.origins_for_text = Some(scope.origins_of(self.need)?);
        }
        let page = Page::at(address).map_err(failed)?;
        let absolute = match step {
            Step::Navigate { url } => &Step::Navigate { url: scope.setting.url(url)?.into() },
            _ => step,
        };
        let performed = if self.part == Part::Check && !step.reads_page() {
            // This waits for the page's data, before which anything would be absent.
            page.perform_for_agent(absolute).await.map(|_| Output::Done)
        } else {
            page.perform(absolute).await
        };
        if let (Step::Navigate { url }, Ok(_), true) = (step, &performed, self.seeks_absence) {
            self.require_arrival(&page, url).await?;
        }
        if self.part == Part::Exists && step.reads_page() {
            self.judge_page(&page, performed.as_ref().err()).await?;
        }
        match performed {
            Ok(Output::Text(text)) => Ok(Reading::of_text(text)),
            Ok(_) => Ok(Reading::default()),
            Err(error) if is_check && error.code == ErrorCode::PageTimeout => {
                Err(Miss::new(MissKind::Absent, error.message))
            }
            Err(error) => Err(failed(error)),
        }
    }

    /// If no page is known to have shown the data, only the one that was asked for can show its absence.
    async fn require_arrival(&self, page: &Page, asked: &str) -> Result<(), Miss> {
        if self.scope.progress(self.need).seen_at.is_some() {
            return Ok(());
        }
        let place = |url: Url| (url.origin(), url.path().trim_end_matches('/').to_owned());
        let reached = Url::parse(&page.url().await.map_err(failed)?).ok().map(place);
        if reached != Some(place(self.scope.setting.url(asked)?)) {
            return Err(Miss::new(MissKind::Unclear, "it led to another page"));
        }
        Ok(())
    }

    /// A sign-in page and an error page lack the data too, and show nothing by it.
    async fn judge_page(&self, page: &Page, error: Option<&Error>) -> Result<(), Miss> {
        let url = page.url().await.map_err(failed)?;
        if !self.seeks_absence {
            let known = self.scope.progress(self.need);
            if error.is_none() && known.seen_at.as_ref() != Some(&url) {
                self.scope.change_progress(self.need, |progress| progress.seen_at = Some(url));
                if known.is_owed {
                    self.scope.write_down(self.need).await?;
                }
            }
            return Ok(());
        }
        let status = page.status().await.map_err(failed)?;
        let is_same_page = self.scope.progress(self.need).seen_at.is_none_or(|seen_at| seen_at == url);
        match status {
            404 | 410 => Err(Miss::new(MissKind::Absent, "the page is gone")),
            200..300 if is_same_page => Ok(()),
            200..300 => Err(Miss::new(MissKind::Unclear, "it led to another page than before")),
            _ => Err(Miss::new(MissKind::Unclear, format!("the page's status was {status}"))),
        }
    }
}

fn failed(error: Error) -> Miss {
    error.message.into()
}
