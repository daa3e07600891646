//! Waits until an expectation holds. Messages never quote what it looks for, which may be a secret.

use readyproof_steps::{Expectation, Target};
use url::Url;

use super::{
    call::{Call, Try, TryError},
    document::Document,
    elements::{Match, Observed, Wants},
    reading::ShownText,
    url_pattern::UrlPattern,
};
use crate::error::{Error, Result};

impl Call<'_> {
    pub async fn expect(&self, expectation: &Expectation) -> Result<()> {
        expectation.check().map_err(Error::invalid)?;
        let pattern = expectation.url.as_deref().map(UrlPattern::parse).transpose()?;
        self.retry(|| async {
            if let Some(pattern) = &pattern
                && !Url::parse(&self.current_url().await?).is_ok_and(|url| pattern.matches(&url))
            {
                return Err(TryError::waiting_for("the URL to match"));
            }
            match (&expectation.download, &expectation.target) {
                (Some(name), _) => self.require_download(name, expectation).await,
                (None, None) if !has_text_to_check(expectation) => Ok(()),
                (None, _) => self.require_shown(expectation).await,
            }
        })
        .await
    }

    /// A text counts both in the case that a style shows it in, and in the one that the page wrote.
    async fn require_shown(&self, expectation: &Expectation) -> Try<()> {
        let subject = expectation.target.as_ref().map_or("the page".into(), |target| format!("`{target}`"));
        let mut texts = self.texts_for(expectation, false).await?;
        let has_wanted = |texts: &[ShownText]| texts.iter().any(|shown| expectation.finds_wanted_text(&shown.text));
        if !has_wanted(&texts) && texts.iter().any(|shown| expectation.finds_wanted_text_in_any_case(&shown.text)) {
            texts = self.texts_for(expectation, true).await?;
            if !has_wanted(&texts) {
                let need = "to show the expected text, which it has only in another case";
                return Err(TryError::WaitingFor(format!("{subject} {need}")));
            }
        }
        require_texts(&texts, expectation, &subject)
    }

    async fn texts_for(&self, expectation: &Expectation, is_as_written: bool) -> Try<Vec<ShownText>> {
        let document = self.document_for(expectation).await?;
        match &expectation.target {
            Some(target) => self.require_of_target(&document, target, expectation, is_as_written).await,
            None => Ok(vec![self.page_text(&document, is_as_written).await?]),
        }
    }

    /// Nothing is absent, or counted, from a page that is still arriving.
    async fn document_for(&self, expectation: &Expectation) -> Try<Document> {
        if expectation.absent.is_some() || expectation.count.is_some() {
            self.parsed_document().await
        } else {
            self.document().await
        }
    }

    /// Gives the texts that are left to check.
    async fn require_of_target(
        &self,
        document: &Document,
        target: &Target,
        expectation: &Expectation,
        is_as_written: bool,
    ) -> Try<Vec<ShownText>> {
        let count = if expectation.wants_target_gone() { Some(0) } else { expectation.count };
        let wants = Wants {
            wants_text: has_text_to_check(expectation),
            is_as_written,
            must_be_one: count.is_none() && target.is_by_name(),
        };
        let Observed { matches, is_partial } = self.observe(document, target.into(), wants).await?;
        let waiting = |need: &str| Err(TryError::WaitingFor(format!("`{target}` to {need}")));
        let found = matches.len();
        match count {
            Some(0) if found > 0 => return waiting("go"),
            Some(count) if found != count => return waiting(&format!("match {count}, and not {found}")),
            Some(_) if is_partial => return Err(TryError::waiting_for("a frame to load")),
            Some(0) => return Ok(Vec::new()),
            None if found == 0 => return waiting("be shown"),
            None if found > 1 && wants.must_be_one => {
                return Err(
                    Error::page_failed(format!("`{target}` matches in several frames; narrow it with `>>`")).into()
                );
            }
            _ => {}
        }

        // As in every step, CSS means its first shown match. With a `count`, it means them all.
        let checked = if count.is_some() { &matches[..] } else { &matches[..1] };
        for (_, each) in checked {
            require_state(each, expectation, target)?;
        }
        let mut texts = Vec::new();
        for (document, each) in matches.into_iter().filter(|_| wants.wants_text) {
            texts.push(self.with_text_of_frames(&document, each.text, is_as_written).await?);
        }
        Ok(texts)
    }
}

fn has_text_to_check(expectation: &Expectation) -> bool {
    expectation.wanted_text().is_some() || expectation.unwanted_text().is_some()
}

fn require_state(element: &Match, expectation: &Expectation, target: &Target) -> Try<()> {
    let unfit = |problem: &str| Err(Error::page_failed(format!("`{target}` {problem}")).into());
    let waiting = |need: &str| Err(TryError::WaitingFor(format!("`{target}` to {need}")));
    if let Some(wanted) = &expectation.value {
        let Some(value) = &element.value else {
            return unfit("has no value to check: it is no field, a secret one, or a code editor");
        };
        if value != wanted && element.option_value.as_ref() != Some(wanted) {
            return waiting("hold the expected value");
        }
    }
    match (expectation.checked, element.is_checked) {
        (Some(_), None) => unfit("is not a checkbox or radio button"),
        (Some(true), Some(false)) => waiting("be checked"),
        (Some(false), Some(true)) => waiting("be cleared"),
        _ => Ok(()),
    }
}

/// One of the texts must have what is wanted, and none what is not.
fn require_texts(texts: &[ShownText], expectation: &Expectation, subject: &str) -> Try<()> {
    if expectation.wanted_text().is_some() && !texts.iter().any(|shown| expectation.finds_wanted_text(&shown.text)) {
        return Err(TryError::WaitingFor(format!("{subject} to show the expected text")));
    }
    if expectation.unwanted_text().is_some() {
        if texts.iter().any(|shown| expectation.finds_unwanted_text(&shown.text)) {
            return Err(TryError::WaitingFor(format!("{subject} to stop showing the text")));
        }
        if texts.iter().any(|shown| shown.is_partial) {
            return Err(TryError::waiting_for("a frame to load"));
        }
    }
    Ok(())
}
