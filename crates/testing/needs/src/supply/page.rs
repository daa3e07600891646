//! A need's steps in a page.

use std::time::Duration;

use readyproof_browser::{Error, ErrorCode, Output, Page, PageAddress, TabChoice};
use readyproof_steps::Step;

use super::steps::{Miss, MissKind, Reading, Work};
use crate::declare::Part;

/// How long a page gets to show data that is expected to be gone.
const ABSENCE_TIME: Duration = Duration::from_secs(1);

impl Work<'_> {
    /// `None` is nobody: a context that has not signed in.
    fn role_of<'a>(&'a self, by: Option<&'a str>) -> Option<&'a str> {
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

    pub(super) async fn take_page_step(&self, step: &Step, by: Option<&str>) -> Result<Reading, Miss> {
        let scope = self.scope;
        let own_context = scope.packet.as_ref().and_then(|packet| packet.context_id());
        let context_id = match (self.role_of(by), own_context) {
            (Some(role), _) if role == self.need && self.part == Part::SignIn => scope.open_context_for(role).await?,
            (Some(role), _) => scope.context_of(role, self.stop).await?,
            (None, Some(id)) if matches!(self.part, Part::Tool(_) | Part::Check) => id.into(),
            (None, _) => scope.open_context_for("").await?,
        };
        let mut address = PageAddress::new(&context_id, TabChoice::Front);
        address.timeout = self.control_timeout;
        let is_check = matches!(step, Step::Expect(_));
        if is_check && self.seeks_absence {
            address.timeout = Some(ABSENCE_TIME);
        }
        let page = Page::at(address).map_err(failed)?;
        let performed = match step {
            Step::Navigate { url } => page.perform(&Step::Navigate { url: scope.setting.url(url)?.into() }).await,
            _ => page.perform(step).await,
        };
        if self.part == Part::Exists && step.reads_page() {
            self.judge_page(&page, performed.as_ref().err()).await?;
        }
        match performed {
            Ok(Output::Text(text)) => Ok(Reading { text, status: None }),
            Ok(_) => Ok(Reading::default()),
            Err(error) if is_check && error.code == ErrorCode::PageTimeout => {
                Err(Miss::new(MissKind::Absent, error.message))
            }
            Err(error) => Err(failed(error)),
        }
    }

    /// A sign-in page and an error page lack the data too, and show nothing by it.
    async fn judge_page(&self, page: &Page, error: Option<&Error>) -> Result<(), Miss> {
        let url = page.url().await.map_err(failed)?;
        if !self.seeks_absence {
            if error.is_none() {
                self.scope.change_progress(self.need, |progress| progress.seen_at = Some(url));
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
