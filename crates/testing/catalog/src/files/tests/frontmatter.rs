use serde_json::json;

use super::{STEPS, load_as_json, try_load, with_frontmatter};

#[test]
fn ids_and_revisions_stay_as_typed_whatever_yaml_would_make_of_them() {
    for typed in ["007", "1.10", "1e3", "0x1F", "no", "true", "2026-01-02", "12345678901234567890123"] {
        let test = load_as_json(with_frontmatter(&format!("id: {typed}\nrevision: {typed}\ntags: [{typed}]")));
        assert_eq!(json!([test["id"], test["revision"], test["tags"]]), json!([typed, typed, [typed]]));
    }
}

#[test]
fn every_setting_changes_the_revision() {
    let mut revisions = Vec::new();
    for yaml in [
        "",
        "executor: api",
        "instructions: Be brief.",
        "evidence: [screenshot]",
        "retries: 1",
        "timeoutMs: 1",
        "executionTimeoutMs: 1",
        "destinations: [out]",
        "hooks: { beforeEach: [{ id: login, function: logIn }] }",
        "hooks: { beforeEach: [{ id: login, function: signIn }] }",
    ] {
        let revision = load_as_json(with_frontmatter(yaml))["revision"].take();
        assert!(!revisions.contains(&revision), "{yaml}");
        revisions.push(revision);
    }
}

#[test]
fn faulty_frontmatter_is_refused_with_its_line_and_cause() {
    for (content, line, cause) in [
        (with_frontmatter("id: a\ntitle: Re: booking"), 3, "put quotes"),
        (format!("\n{}", with_frontmatter("id: a\nevidense: [screenshot]")), 4, "evidense"),
        (with_frontmatter("hooks:\n  beforEach: []"), 3, "beforEach"),
        (with_frontmatter("hooks:\n  beforeEach:\n    - id: a\n      funtion: f"), 5, "funtion"),
        (with_frontmatter("hooks:\n  beforeEach:\n    - id: a"), 4, "exactly one"),
        (with_frontmatter("id: a\nid: b"), 3, "duplicate"),
        (with_frontmatter("retries: often"), 2, "whole number"),
        (with_frontmatter("tags: smoke"), 2, "a list belongs"),
        (with_frontmatter("id:\u{A0}a"), 2, "no-break space"),
        (with_frontmatter("just words"), 2, "invalid frontmatter"),
        (format!("---\nid: a\n{STEPS}"), 1, "never ends"),
        (format!("# Title\n{}", with_frontmatter("executor: api")), 3, "outside the frontmatter"),
        (with_frontmatter("failurePolicy: stop-run"), 2, "belongs in"),
        (with_frontmatter("id: a\nhooks:\n  beforeRun: [{ id: x, function: x }]"), 3, "the catalog"),
        (with_frontmatter("section: nowhere"), 2, "no section `nowhere`"),
        (with_frontmatter("instructions: Use order #42 only"), 2, "comment"),
    ] {
        let error = try_load(&content).expect_err(&content);
        assert!(error.line == line && error.message.contains(cause), "{error}\n{content}");
    }
}
