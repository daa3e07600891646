use readyproof_json::MisuseCode::{ApprovalRequired, ConsentRequired, ProductionEnvironment, StaleReview};
use serde_json::{Value, json};

use super::{BINDING, inspection_after};
use crate::Approval;

#[test]
fn only_a_whole_approval_of_this_review_is_accepted() {
    let integration = (BINDING, json!({ "customIntegration": { "id": "sms", "consent": "QA-1" } }));
    let inspection = inspection_after(&[integration]).unwrap();
    let grant = |id, consent, pointer: Value| json!([{ "id": id, "consent": consent, "finalApproval": pointer }]);
    let cases = [
        ("note", json!("unknown fields are the caller's own"), None),
        ("disposable", json!(false), Some(ApprovalRequired)),
        ("disposable", json!("true"), Some(ApprovalRequired)),
        ("disposable", json!(1), Some(ApprovalRequired)),
        ("evidence", json!(" "), Some(ApprovalRequired)),
        ("evidence", json!(7), Some(ApprovalRequired)),
        ("reviewId", json!("v1:0"), Some(StaleReview)),
        ("reviewId", Value::Null, Some(StaleReview)),
        ("customIntegrations", Value::Null, Some(ConsentRequired)),
        ("customIntegrations", grant("other", "QA-1", json!("QA-2")), Some(ConsentRequired)),
        ("customIntegrations", grant("sms", "QA-9", json!("QA-2")), Some(ConsentRequired)),
        ("customIntegrations", grant("sms", "QA-1", json!(" ")), Some(ConsentRequired)),
        ("customIntegrations", grant("sms", "QA-1", json!(true)), Some(ConsentRequired)),
    ];
    for (field, value, refusal) in cases {
        let mut approval = json!({
            "reviewId": inspection.review_id(),
            "disposable": true,
            "evidence": "QA-7",
            "customIntegrations": grant("sms", "QA-1", json!("QA-2")),
        });
        approval[field] = value;
        let checked = inspection.check_approval(&Approval::from_any(&approval));
        assert_eq!(checked.err().map(|misuse| misuse.code), refusal, "{approval}");
    }
}

#[test]
fn nothing_approves_production() {
    for (environment, is_production) in
        [("production", true), (" Prod\n", true), ("[PRODUCTION]", true), ("preprod", false)]
    {
        let inspection = inspection_after(&[("/request", json!({ "environment": environment }))]).unwrap();
        let approval = json!({ "reviewId": inspection.review_id(), "disposable": true, "evidence": "QA-7" });
        let refusal = inspection.check_approval(&Approval::from_any(&approval)).err().map(|misuse| misuse.code);
        assert_eq!(refusal, is_production.then_some(ProductionEnvironment), "{environment}");
    }
}
