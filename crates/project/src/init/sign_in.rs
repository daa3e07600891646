//! Finds an application's sign-in form, and targets for it that the page is seen to accept.

use std::time::Duration;

use readyproof_browser::{ChromiumRuntime, Page, PageAddress, ScriptValue, TabChoice};
use readyproof_steps::{Expectation, Step};
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, sleep};
use url::Url;

const SCRIPT: &str = include_str!("sign-in.js");
const MAX_LINKS: usize = 2;
const MAX_TARGET_BYTES: usize = 200;
/// For a page that a script draws.
const DRAWING_TIME: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const TARGET_TIME: Duration = Duration::from_secs(1);

/// Each text is a target.
pub struct SignIn {
    /// What to click on the way to the form.
    pub links: Vec<String>,
    pub name: String,
    pub password: String,
    pub submit: Option<String>,
    pub is_at_given_url: bool,
}

/// Each list has targets for one element, the most readable first.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Candidates {
    name: Vec<String>,
    password: Vec<String>,
    submit: Vec<String>,
    link: Vec<String>,
}

impl SignIn {
    pub async fn find(chromium: &ChromiumRuntime, url: &Url) -> Result<Self, String> {
        let context = chromium.open_context().await.map_err(|error| error.message)?;
        let address = PageAddress::new(&context.context_id, TabChoice::Front);
        let page = Page::at(address.clone()).map_err(|error| error.message)?;
        let glance = Page::at(PageAddress { timeout: Some(TARGET_TIME), ..address }).map_err(|error| error.message)?;
        page.perform(&Step::Navigate { url: url.to_string() }).await.map_err(|error| error.message)?;

        let mut links = Vec::new();
        loop {
            let found = candidates(&page, &links).await;
            let (name, password) = (choose(&glance, &found.name).await, choose(&glance, &found.password).await);
            if let (Some(name), Some(password)) = (name, password) {
                let is_at_given_url = links.is_empty() && page.url().await.is_ok_and(|now| now == url.as_str());
                let submit = choose(&glance, &found.submit).await;
                return Ok(Self { links, name, password, submit, is_at_given_url });
            }
            let link = choose(&glance, &found.link).await.filter(|link| !links.contains(link));
            let Some(link) = link.filter(|_| links.len() < MAX_LINKS) else {
                return Err(format!(
                    "{url} leads to no form with a name and a password; give the sign-in page's own URL, \
                     or write the role by hand, as docs/needs.md shows"
                ));
            };
            let click = serde_json::from_value(json!({ "click": { "target": link } })).expect("this is a step");
            page.perform(&click).await.map_err(|error| format!("following {link}: {}", error.message))?;
            links.push(link);
        }
    }
}

/// Waits for a form, or for a link that has not been followed.
async fn candidates(page: &Page, followed: &[String]) -> Candidates {
    let deadline = Instant::now() + DRAWING_TIME;
    loop {
        // A page that is being left gives no answer.
        let found = match page.evaluate(SCRIPT).await {
            Ok(ScriptValue::Json(json)) => serde_json::from_str(json.get()).unwrap_or_default(),
            _ => Candidates::default(),
        };
        let has_new_link = !found.link.is_empty() && !found.link.iter().any(|link| followed.contains(link));
        if !found.password.is_empty() || has_new_link || Instant::now() >= deadline {
            return found;
        }
        sleep(POLL_INTERVAL).await;
    }
}

/// The first that means exactly one element.
async fn choose(page: &Page, targets: &[String]) -> Option<String> {
    for target in targets.iter().filter(|target| is_plain(target)).take(4) {
        let only_one = Expectation { target: Some(target.clone().into()), count: Some(1), ..Expectation::default() };
        if page.perform(&Step::Expect(only_one)).await.is_ok() {
            return Some(target.clone());
        }
    }
    None
}

/// A page's text must not become a variable of the project, or a line of its file.
fn is_plain(target: &str) -> bool {
    let is_odd = |character: char| character.is_control() || (character.is_whitespace() && character != ' ');
    target.len() <= MAX_TARGET_BYTES && !target.contains("${") && !target.contains(is_odd)
}
