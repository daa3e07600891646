//! What a worker is told of its needs, in its prompt and by the `brief` tool.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Handed, tools::ON_FOLDER};
use crate::declare::Need;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Brief {
    pub base_url: String,
    /// Each has a browser of its own. The first is the one that page tools use without `by`.
    pub roles: Vec<String>,
    pub values: BTreeMap<String, String>,
    /// How each is written.
    pub secrets: Vec<String>,
    /// Beyond those for pages.
    pub tools: Vec<String>,
}

impl Handed {
    pub(super) fn written_brief(&self) -> String {
        let scope = self.scope();
        let mut brief = Brief {
            base_url: self.base_url().into(),
            roles: self.those_with(Need::is_role).into_iter().map(String::from).collect(),
            values: BTreeMap::new(),
            secrets: Vec::new(),
            tools: Vec::new(),
        };
        for (name, need) in self.listed() {
            for (key, value) in scope.values_of(name) {
                match value {
                    Ok(value) if value.is_secret => brief.secrets.push(format!("${{{name}.{key}}}")),
                    Ok(value) => _ = brief.values.insert(format!("{name}.{key}"), value.text),
                    Err(_) => {}
                }
            }
            if let Ok(Some(url)) = scope.api_url(name) {
                brief.tools.push(format!("http, by {name}: {url}"));
            }
            if let Some(cli) = &need.cli {
                brief.tools.push(format!("command, by {name}: {}. {ON_FOLDER}", cli.programs.join(", ")));
            }
            brief.tools.extend(need.named_tools().map(|(tool, named)| format!("{tool}: {}", named.description)));
        }
        scope.redactor().redact(&serde_json::to_string_pretty(&brief).expect("a brief has only string keys"))
    }
}
