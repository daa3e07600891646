//! What `doctor` checks beyond the project's files.

use std::{collections::BTreeSet, path::PathBuf, time::Duration};

use readyproof_browser::ChromiumOptions;
use readyproof_http::{Network, is_outage};
use readyproof_needs::count_owed;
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
        let mut named = self.file.identity_env.clone();
        if let Some(worker) = worker {
            named.extend_from_slice(&worker.env);
        }
        named.extend(self.file.basic_auth_variables());
        named.extend(self.file.variables_of_needs.iter().cloned());
        let mut requirements = Requirements {
            browser: self.browser.clone(),
            ca_file: self.file.ca_file.as_ref().map(|path| self.root.join(&path.value)),
            unset_variables: named.into_iter().filter(|name| self.environment.get(name).is_none()).collect(),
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
