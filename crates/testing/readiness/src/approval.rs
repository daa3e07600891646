//! Whether a person's recorded decision covers this very review.

use readyproof_catalog::is_blank;
use readyproof_json::{Misuse, MisuseCode, parse};
use serde_json::Value;

use crate::{inspect::Inspection, request::Request, review::ReviewId};

/// Exists only for an approval that passed every check.
pub(crate) struct Approved {
    pub evidence: String,
}

/// Refuses an approval that verification would refuse.
pub fn check_approval(request_json: &str, host_json: &str, approval_json: &str) -> Result<(), Misuse> {
    let request = Request::parse(request_json)?;
    check(approval_json, &request, &Inspection::new(&request, host_json)?.review_id).map(drop)
}

/// A field of the wrong type counts as absent: `disposable: "true"` approves nothing.
pub(crate) fn check(approval_json: &str, request: &Request, review_id: &ReviewId) -> Result<Approved, Misuse> {
    if request.names_production() {
        let problem = "verification never runs in production; use a disposable environment";
        return Err(Misuse::new(MisuseCode::ProductionEnvironment, "request.environment", problem));
    }
    let approval: Value = parse("approval", approval_json)?;
    if approval["disposable"] != true {
        let problem = "a person must confirm that the environment is disposable; record that as `true`";
        return Err(Misuse::new(MisuseCode::ApprovalRequired, "approval.disposable", problem));
    }
    let evidence = pointer(&approval["evidence"]).ok_or_else(|| {
        Misuse::new(
            MisuseCode::ApprovalRequired,
            "approval.evidence",
            "give a nonsecret pointer to where the decision is recorded",
        )
    })?;
    if approval["reviewId"] != review_id.0 {
        let problem = "this is not the current review ID; inspect again, and have that review approved";
        return Err(Misuse::new(MisuseCode::StaleReview, "approval.reviewId", problem));
    }

    let granted = approval["customIntegrations"].as_array().map(Vec::as_slice).unwrap_or_default();
    let bindings = request.scenarios.iter().flat_map(|scenario| &scenario.bindings);
    for needed in bindings.filter_map(|binding| binding.custom_integration.as_ref()) {
        let covers = |grant: &Value| {
            grant["id"] == needed.id && grant["consent"] == needed.consent && pointer(&grant["finalApproval"]).is_some()
        };
        if !granted.iter().any(covers) {
            let problem = format_args!(
                "integration `{}` needs an entry with its `consent` and a `finalApproval` pointer",
                needed.id
            );
            return Err(Misuse::new(MisuseCode::ConsentRequired, "approval.customIntegrations", problem));
        }
    }
    Ok(Approved { evidence: evidence.into() })
}

fn pointer(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !is_blank(text))
}
