//! Performs a step in a browser context, on the tab that a person would be looking at.

use readyproof_browser::{Error, Page, PageAddress, TabChoice};
use readyproof_steps::{Step, Target};

const MAX_TEXT_CHARACTERS: usize = 100_000;

pub(super) enum Output {
    Text(String),
    Png(Vec<u8>),
}

pub(super) async fn perform(context_id: &str, step: &Step) -> Result<Output, Error> {
    let done = || Output::Text("Done.".into());
    match step {
        Step::Navigate { url } => {
            front_page(context_id)?.goto(url).await?;
            Ok(done())
        }
        Step::Click { target } => {
            let Element { page, selector } = locate(context_id, target)?;
            page.click(&selector).await?;
            Ok(done())
        }
        Step::Fill { target, text } => {
            let Element { page, selector } = locate(context_id, target)?;
            page.fill(&selector, text).await?;
            Ok(done())
        }
        Step::Press { target, key } => {
            let Element { page, selector } = locate(context_id, target)?;
            page.press(&selector, key).await?;
            Ok(done())
        }
        Step::ReadText { target: Some(target) } => {
            let Element { page, selector } = locate(context_id, target)?;
            Ok(limited(page.text(&selector).await?))
        }
        Step::ReadText { target: None } => Ok(limited(front_page(context_id)?.text("body").await?)),
        Step::Snapshot {} => Ok(limited(front_page(context_id)?.snapshot().await?)),
        Step::Screenshot {} => Ok(Output::Png(front_page(context_id)?.screenshot().await?)),
    }
}

pub(super) async fn is_on_web_page(context_id: &str) -> Result<bool, Error> {
    Ok(front_page(context_id)?.url().await?.starts_with("http"))
}

fn front_page(context_id: &str) -> Result<Page, Error> {
    Page::at(PageAddress::new(context_id, TabChoice::Front))
}

/// A target in the browser's terms.
struct Element {
    page: Page,
    selector: String,
}

fn locate(context_id: &str, target: &Target) -> Result<Element, Error> {
    let mut address = PageAddress::new(context_id, TabChoice::Front);
    let selector = match target {
        Target::Css(selector) => selector.clone(),
        Target::Reference { frames, element } => {
            address.frames = frames.iter().map(ToString::to_string).collect();
            element.to_string()
        }
    };
    Ok(Element { page: Page::at(address)?, selector })
}

fn limited(mut text: String) -> Output {
    if let Some((end, _)) = text.char_indices().nth(MAX_TEXT_CHARACTERS) {
        text.truncate(end);
        text.push_str("\n(cut short)");
    }
    Output::Text(text)
}
