//! Whether a person's recorded decision covers this very review.

use readyproof_catalog::is_blank;
use readyproof_json::{Misuse, MisuseCode};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::{
    identity::ReviewId,
    request::{CustomIntegration, Scenario, ValidRequest},
};

/// A person's decision about one review.
#[derive(Clone, Default, Deserialize, Serialize, TS)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[ts(rename = "SupportApproval")]
pub struct Approval {
    pub review_id: ReviewId,
    #[ts(type = "true")]
    pub disposable: bool,
    /// A nonsecret pointer to where the decision is recorded.
    pub evidence: String,
    #[ts(as = "Option<_>", optional)]
    pub custom_integrations: Vec<IntegrationApproval>,
}

#[derive(Clone, Default, Deserialize, Serialize, TS)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct IntegrationApproval {
    pub id: String,
    pub consent: String,
    pub final_approval: String,
}

impl Approval {
    /// Reads whatever a caller gave. A field of the wrong type counts as absent, so that
    /// `disposable: "true"` approves nothing and is refused as a missing approval.
    pub fn from_any(value: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let integration = |value: &Value| IntegrationApproval {
            id: text(&value["id"]),
            consent: text(&value["consent"]),
            final_approval: text(&value["finalApproval"]),
        };
        Self {
            review_id: ReviewId(text(&value["reviewId"])),
            disposable: value["disposable"] == true,
            evidence: text(&value["evidence"]),
            custom_integrations: value["customIntegrations"]
                .as_array()
                .into_iter()
                .flatten()
                .map(integration)
                .collect(),
        }
    }

    pub(crate) fn check(&self, request: &ValidRequest, review_id: &ReviewId) -> Result<(), Misuse> {
        self.check_environment(request)?;
        if self.review_id != *review_id {
            let problem = "this is not the current review ID; inspect again, and have that review approved";
            return Err(Misuse::new(MisuseCode::StaleReview, "approval.reviewId", problem));
        }
        request.scenarios.iter().try_for_each(|scenario| self.check_integrations(scenario))
    }

    pub(crate) fn check_environment(&self, request: &ValidRequest) -> Result<(), Misuse> {
        if request.names_production() {
            let problem = "verification never runs in production; use a disposable environment";
            return Err(Misuse::new(MisuseCode::ProductionEnvironment, "request.environment", problem));
        }
        if !self.disposable {
            let problem = "a person must confirm that the environment is disposable; record that as `true`";
            return Err(Misuse::new(MisuseCode::ApprovalRequired, "approval.disposable", problem));
        }
        if is_blank(&self.evidence) {
            let problem = "give a nonsecret pointer to where the decision is recorded";
            return Err(Misuse::new(MisuseCode::ApprovalRequired, "approval.evidence", problem));
        }
        Ok(())
    }

    pub(crate) fn check_integrations(&self, scenario: &Scenario) -> Result<(), Misuse> {
        for needed in scenario.bindings.iter().filter_map(|binding| binding.custom_integration.as_ref()) {
            if !self.custom_integrations.iter().any(|granted| granted.covers(needed)) {
                let problem = format_args!(
                    "integration `{}` needs an entry with its `consent` and a `finalApproval` pointer",
                    needed.id
                );
                return Err(Misuse::new(MisuseCode::ConsentRequired, "approval.customIntegrations", problem));
            }
        }
        Ok(())
    }
}

impl IntegrationApproval {
    fn covers(&self, needed: &CustomIntegration) -> bool {
        self.id == needed.id && self.consent == needed.consent && !is_blank(&self.final_approval)
    }
}
