//! Performs a step. This is the one implementation, whoever asks: a hook, a probe or a worker.

use std::num::NonZeroUsize;

use readyproof_steps::{Paging, Step, Target, matching_lines};

use super::{address::describe_page, call::Call, mouse::Clicks};
use crate::{
    context::KeptReading,
    error::{Error, Result},
};

/// Of what a snapshot says before its lines: where it is, and what has happened.
const MAX_HEADING_BYTES: usize = 4000;

pub enum Output {
    Done,
    Text(String),
    Png(Vec<u8>),
}

#[derive(Clone, Copy, Debug)]
enum Reading {
    Snapshot,
    Text,
}

impl Call<'_> {
    /// A snapshot or a text comes whole, unless a part is asked for.
    pub async fn perform(&self, step: &Step) -> Result<Output> {
        self.pause_after_typing(step).await?;
        match step {
            Step::Navigate { url } => self.goto(url).await?,
            Step::Back {} => self.back().await?,
            Step::Reload {} => self.reload().await?,
            Step::Tab { number, close } => return self.change_tab(*number, *close).await.map(Output::Text),
            Step::Click { target, double, right } => {
                self.click(target, Clicks { is_double: *double, is_right: *right }).await?;
            }
            Step::Hover { target } => self.hover(target).await?,
            Step::Drag { target, to } => self.drag(target, to).await?,
            Step::Scroll { target, to } => {
                if !self.scroll(target.as_ref(), *to).await? {
                    return Ok(Output::Text("Nothing moved: it is already at its end.".into()));
                }
            }
            Step::Fill { target, text } => self.fill(target, text).await?,
            Step::Select { target, option } => self.select(target, option).await?,
            Step::Check { target, checked } => self.set_checked(target, checked.unwrap_or(true)).await?,
            Step::Press { target, key } => self.press(target.as_ref(), key).await?,
            Step::Upload { target, file } => self.upload(target, file).await?,
            Step::Expect(expectation) => self.expect(expectation).await?,
            Step::Screenshot { target } => return self.screenshot(target.as_ref()).await.map(Output::Png),
            Step::Snapshot { target, search, part } => {
                return self.read(Reading::Snapshot, target, search, *part).await.map(Output::Text);
            }
            Step::ReadText { target, search, part } => {
                return self.read(Reading::Text, target, search, *part).await.map(Output::Text);
            }
        }
        Ok(Output::Done)
    }

    pub async fn perform_for_agent(&self, step: &Step) -> Result<Output> {
        match step {
            Step::Snapshot { target, search, part } => {
                self.within_deadline(self.read_for_agent(Reading::Snapshot, target, search, *part)).await
            }
            Step::ReadText { target, search, part } => {
                self.within_deadline(self.read_for_agent(Reading::Text, target, search, *part)).await
            }
            Step::Screenshot { .. } => self.within_deadline(self.perform(step)).await,
            _ => self.act_for_agent(step).await,
        }
    }

    async fn act_for_agent(&self, step: &Step) -> Result<Output> {
        self.context.reading.lock().await.kept = None;
        let acting = async {
            self.start_watching().await?;
            self.perform(step).await
        };
        let mut lines = match self.within_deadline(acting).await {
            Ok(Output::Text(text)) => vec![text],
            Ok(_) if matches!(step, Step::Expect(_)) => vec!["It holds.".into()],
            Ok(_) => vec!["Done.".into()],
            Err(error) => {
                let message = [vec![error.message], self.browser_news()].concat().join("\n");
                return Err(Error::new(error.code, message));
            }
        };
        // It has a deadline of its own, so that a slow page is not taken for a step that did not happen.
        let news = self.within_deadline(async { self.news(&self.settle().await?).await }).await;
        lines.extend(news.map_err(|error| Error::new(error.code, format!("it was done, but then: {error}")))?);
        Ok(Output::Text(lines.join("\n")))
    }

    async fn read(
        &self,
        reading: Reading,
        target: &Option<Target>,
        search: &Option<String>,
        part: Option<NonZeroUsize>,
    ) -> Result<String> {
        let mut text = match reading {
            Reading::Snapshot => self.snapshot(target.as_ref()).await?,
            Reading::Text => self.text(target.as_ref()).await?,
        };
        if let Some(redactor) = &self.address.redactor {
            text = redactor.redact(&text);
        }
        if let Some(search) = search {
            text = matching_lines(&text, search);
        }
        if let Some(part) = part {
            text = reading.paging().part(&text, part).map_err(Error::invalid)?;
        }
        Ok(text)
    }

    /// A later part is cut from the same reading as the first, so that together they miss nothing.
    async fn read_for_agent(
        &self,
        reading: Reading,
        target: &Option<Target>,
        search: &Option<String>,
        part: Option<NonZeroUsize>,
    ) -> Result<Output> {
        let part = part.unwrap_or(NonZeroUsize::MIN);
        let request = format!("{reading:?} {target:?} {search:?}");
        let document_count = || self.context.read_tabs(|tabs| tabs.document_count);
        let kept = self.context.reading.lock().await.kept.take();
        let kept = match kept {
            Some(kept) if part.get() > 1 && kept.request == request && kept.document_count == document_count() => kept,
            _ => {
                let (heading, text) = match reading {
                    Reading::Snapshot => self.settled_snapshot(target, search).await?,
                    Reading::Text => (String::new(), self.read(reading, target, search, None).await?),
                };
                KeptReading { request, document_count: document_count(), heading, text }
            }
        };
        let cut = reading.paging().beside(kept.heading.len()).part(&kept.text, part);
        let heading = if part.get() == 1 { kept.heading.as_str() } else { "" };
        let reply = cut.map(|cut| format!("{heading}{cut}"));
        self.context.reading.lock().await.kept = Some(kept);
        reply.map(Output::Text).map_err(Error::invalid)
    }

    /// Gives its heading too. If something was still appearing, it is taken again.
    async fn settled_snapshot(&self, target: &Option<Target>, search: &Option<String>) -> Result<(String, String)> {
        self.status_watch.lock().is_on = true;
        let mut text = self.read(Reading::Snapshot, target, search, None).await?;
        let mut status = self.retry(|| self.status(self.appearing_time())).await?;
        if !status.is_settled() {
            status = self.settle_for_reading().await?;
            text = self.read(Reading::Snapshot, target, search, None).await?;
        }
        let mut heading = format!("url: {}\n", describe_page(&status.url, &status.title));
        for line in self.browser_news() {
            if heading.len() + line.len() < MAX_HEADING_BYTES {
                heading += &format!("{line}\n");
            }
        }
        Ok((heading, text))
    }
}

impl Reading {
    fn paging(self) -> Paging {
        match self {
            Self::Snapshot => Paging::SNAPSHOT,
            Self::Text => Paging::TEXT,
        }
    }
}
