//! What `doctor` checks beyond the project's files.

use std::{collections::BTreeSet, path::PathBuf, time::Duration};

use readyproof_browser::ChromiumOptions;
use readyproof_http::{Network, is_outage};
use readyproof_needs::{count_owed, placeholders_in};
use readyproof_worker::HttpCheck;
use serde::Serialize;
use ts_rs::TS;
use url::Url;

use crate::{file::BrowserSettings, project::Project, status::ProjectStatus};

const BASE_URL_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Requirements {
    /// Null if the host has its own runtime.
    #[ts(as = "Option<ChromiumOptions>")]
    browser: Option<BrowserSettings>,
    ca_file: Option<PathBuf>,
    unset_variables: BTreeSet<String>,
    /// How many things that needs made may have been left behind.
    owed: usize,
    /// Null if the project has none.
    base_url: Option<Diagnosis>,
    /// Null if the project has none.
    worker: Option<Diagnosis>,
    /// Null if the project has no `evidence` block.
    database: Option<Diagnosis>,
}

#[derive(Serialize, TS)]
pub struct Diagnosis {
    ok: bool,
    /// What was seen, or how to mend it.
    detail: String,
}

impl Project {
    pub async fn requirements(&self) -> Requirements {
        let worker = self.file.worker.as_ref();
        let mut requirements = Requirements {
            browser: self.browser.clone(),
            ca_file: self.file.ca_file.as_ref().map(|path| self.root.join(&path.value)),
            unset_variables: self.unset_variables(),
            owed: count_owed(&self.state),
            base_url: None,
            worker: None,
            database: None,
        };
        if let Some(url) = &self.base_url {
            requirements.base_url = Some(self.diagnosis(self.reach(url).await));
        }
        if let Some(worker) = worker {
            requirements.worker = Some(self.diagnosis(worker.examine(&self.environment, &self.root).await));
        }
        if let Some(evidence) = &self.file.evidence {
            let has_approval = |status: ProjectStatus| status.batches.iter().any(|batch| !batch.decisions.is_empty());
            let is_approved = self.inspect(None).is_ok_and(has_approval);
            let seen = evidence.examine_store(&self.root, &self.environment, is_approved).await;
            requirements.database = Some(self.diagnosis(seen));
        }
        requirements
    }

    /// Those that the project names, but for any that has a default wherever it is used.
    fn unset_variables(&self) -> BTreeSet<String> {
        let file = &self.file;
        let mut templates = self.needs.declared.texts();
        templates.extend(file.base_url.iter().map(|url| url.value.clone()));
        templates.extend(file.browser.iter().flat_map(|browser| browser.value.origins.clone()).flatten());
        for entry in file.basic_auth.iter().flat_map(|entries| &entries.value.0) {
            templates.extend([&entry.origin, &entry.username, &entry.password].map(String::clone));
        }
        templates.extend(file.probes().filter_map(|probe| probe.url().map(String::from)));
        let uses: BTreeSet<_> = templates.iter().flat_map(|template| placeholders_in(template)).collect();
        let is_used = |name: &String, with_default| uses.contains(&(name.clone(), with_default));

        let mut named: BTreeSet<_> = file.identity_env.iter().chain(&file.variables_of_needs).cloned().collect();
        named.extend(file.basic_auth_variables());
        named.retain(|name| is_used(name, false) || !is_used(name, true));
        // A worker gets the variable itself, and no default.
        named.extend(file.worker.iter().flat_map(|worker| worker.env.clone()));
        named.retain(|name| self.environment.non_empty(name).is_none());
        named
    }

    /// It sends no credentials, since nobody may have approved this server yet.
    async fn reach(&self, url: &Url) -> Result<String, String> {
        let network = Network { authorities: self.network.authorities.clone(), ..Network::default() };
        let request = HttpCheck::get(url.as_str());
        let problem = match tokio::time::timeout(BASE_URL_TIMEOUT, request.exchange(&network)).await {
            Ok(Ok(answer)) if !is_outage(answer.status) => return Ok(format!("{url} answers {}", answer.status)),
            Ok(Ok(answer)) => format!("the status was {}", answer.status),
            Ok(Err(unanswered)) => unanswered.reason,
            Err(_) => format!("no answer came within {} seconds", BASE_URL_TIMEOUT.as_secs()),
        };
        Err(format!("GET {url}: {problem}. Start the application, or correct `baseUrl`"))
    }

    fn diagnosis(&self, seen: Result<String, String>) -> Diagnosis {
        let (Ok(detail) | Err(detail)) = &seen;
        Diagnosis { ok: seen.is_ok(), detail: self.redact(detail) }
    }
}
