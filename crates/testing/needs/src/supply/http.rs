//! `http` steps: where they go, and with whose credentials.

use base64::{Engine, prelude::BASE64_STANDARD};
use readyproof_browser::{Activity, ActivityKind, Page, PageAddress, TabChoice};
use readyproof_files::server_of;
use readyproof_steps::words::has_whole;
use readyproof_worker::{Finding, HttpCheck};
use tokio::time;
use url::Url;

use super::{
    scope::Scope,
    setting::Setting,
    steps::{CALL_TIMEOUT, Miss, MissKind, Reading, Work},
};
use crate::declare::{Action, Kind, Name, Part, Place, placeholders_in};

impl Scope {
    /// `None` if the need has no API.
    pub fn api_url(&self, need: &str) -> Result<Option<Url>, String> {
        let Some(api) = &self.setting.needs.get(need).api else { return Ok(None) };
        self.setting.url(&self.fill(need, &api.url, Place::Url)?.text).map(Some)
    }
}

impl Work<'_> {
    pub(super) async fn send(&self, check: &HttpCheck, by: Option<&str>) -> Result<Reading, Miss> {
        // An author's check may read with a POST, and dropping that would make any scenario seem able to fail.
        let is_dropped = self.control_timeout.is_some() && self.part != Part::Check;
        if is_dropped && !check.only_reads() && !is_graphql_query(check) {
            return Err("it was dropped".to_owned().into());
        }
        let check = self.addressed(check.clone(), by).await?;
        let text = format!("{} {}", check.method(), check.url);
        let request = Activity::new(ActivityKind::Request, by.unwrap_or(self.need), text);
        let exchanged = time::timeout(CALL_TIMEOUT, check.exchange(&self.scope.setting.network)).await;
        let status = exchanged.iter().flatten().next().map(|answer| answer.status);
        self.scope.activity.add(Activity { status, ..request });
        let late = |_| format!("no answer came within {} seconds", CALL_TIMEOUT.as_secs());
        let answer = exchanged.map_err(late)?.map_err(|unanswered| unanswered.reason)?;
        let finding = check.judge(&answer);
        let status = answer.status;
        let is_cut = !answer.body.is_whole;
        let reading =
            Reading { status: Some(format!("status {status}")), is_cut, ..Reading::of_text(answer.body.text) };
        let is_not_there = matches!(status, 404 | 410);
        let (kind, reason) = match finding {
            Finding::Holds => return Ok(reading),
            Finding::DoesNotHold(_) if is_not_there && self.part == Part::Remove => {
                self.scope.change_progress(self.need, |progress| progress.has_removal_missed = true);
                return Ok(reading);
            }
            Finding::DoesNotHold(reason) if is_not_there => (MissKind::Absent, reason),
            Finding::DoesNotHold(reason)
                if (200..300).contains(&status) && check.status.is_none_or(|wanted| wanted == status) =>
            {
                (MissKind::Absent, reason)
            }
            Finding::DoesNotHold(reason) | Finding::Inconclusive(reason)
                if (400..500).contains(&status) && status != 429 =>
            {
                (MissKind::Final, reason)
            }
            Finding::DoesNotHold(reason) | Finding::Inconclusive(reason) => (MissKind::Unclear, reason),
        };
        Err(Miss { kind, reason, reading })
    }

    /// With its whole URL, and the credentials of `by`, which go only to their own origin.
    async fn addressed(&self, mut check: HttpCheck, by: Option<&str>) -> Result<HttpCheck, String> {
        let Self { scope, need, .. } = *self;
        let needs = &scope.setting.needs;
        let by = by.or(needs.get(need).api.as_ref().map(|_| need));
        let api_url = by.map(|by| scope.api_url(by)).transpose()?.flatten();
        let start = api_url.as_ref().unwrap_or(&scope.setting.base_url);
        let url = Setting::join(start, &check.url)?;
        check.url = url.to_string();
        let Some(by) = by else { return Ok(check) };
        if url.origin() != start.origin() {
            return Err(format!("the credentials of `{by}` go only to {}", start.origin().ascii_serialization()));
        }
        let mut credentials = Vec::new();
        if let Some(api) = &needs.get(by).api {
            for (name, template) in &api.headers {
                credentials.push((name.as_str(), scope.fill(by, template, Place::Text)?.text));
            }
            if let Some(basic) = &api.basic {
                let pair = scope.fill(by, &format!("{}:{}", basic.username, basic.password), Place::Text)?;
                credentials.push(("authorization", format!("Basic {}", BASE64_STANDARD.encode(pair.text))));
            }
        } else {
            let page = Page::at(PageAddress::new(&self.context_of(by).await?, TabChoice::Main));
            let cookies = async { page?.cookie_header(url.as_str()).await };
            credentials.push(("cookie", cookies.await.map_err(|error| error.message)?));
        }
        for (name, value) in credentials {
            if !check.headers.keys().any(|given| given.eq_ignore_ascii_case(name)) {
                check.headers.insert(name.into(), value);
            }
        }
        Ok(check)
    }

    /// A saved link or a tool's input can choose a server, which no person has then approved.
    pub(super) fn require_own_server(&self, written: &Action, filled: &Action) -> Result<(), String> {
        let (Kind::Http(as_written), Kind::Http(check)) = (&written.kind, &filled.kind) else { return Ok(()) };
        let mut names = placeholders_in(&server_of(&as_written.url)).into_iter();
        let is_chosen_by_data = names.any(|(name, _)| !matches!(Name::parse(&name), Name::Variable(_)));
        if !is_chosen_by_data || written.by.is_some() {
            return Ok(());
        }
        let origin = self.scope.setting.url(&check.url)?.origin().ascii_serialization();
        if !self.scope.origins_of(self.need)?.contains(&origin) {
            return Err("a value chose another server; if that is meant, list it in the need's `origins`".into());
        }
        Ok(())
    }
}

impl Scope {
    /// Where the need's secrets may go.
    pub fn origins_of(&self, need: &str) -> Result<Vec<String>, String> {
        let mut urls = vec![self.setting.base_url.clone()];
        urls.extend(self.api_url(need)?);
        for origin in self.setting.needs.get(need).origins.iter().flatten() {
            urls.push(self.setting.url(&self.fill(need, origin, Place::Url)?.text)?);
        }
        Ok(urls.iter().map(|url| url.origin().ascii_serialization()).collect())
    }
}

/// It is a POST that only reads. Were it dropped, a check that is made with it could never hold in a control.
fn is_graphql_query(check: &HttpCheck) -> bool {
    let query = check.json.as_ref().and_then(|json| json.get("query")?.as_str());
    query.is_some_and(|query| query.contains('{') && !has_whole(query, "mutation"))
}
