use super::{assert_parts, load_all};

#[test]
fn a_step_that_only_resembles_a_label_stays_a_step() {
    let steps = [
        "Expected delivery date: enter tomorrow",
        "**Expected salary:** enter 50",
        "Note: use the test card",
        "Status: Failed",
        "**Priority:** High",
        "Title: Milk",
        "Steps: 5000",
        "Test data: kim",
        "Expect the form to open",
        "Type \"Done. Expected: 5\" and `a. Expected: 6`",
        "Expected",
    ];
    for step in steps {
        let parts = format!("=> Open. + {step} + Save. =>");
        for form in ["2. {}\n3. Save.", "   - {}\n2. Save."] {
            assert_parts(&[(&format!("## Steps\n1. Open.\n{}", form.replace("{}", step)), &parts)]);
        }
    }
}

#[test]
fn text_under_the_three_parts_is_kept_as_typed() {
    assert_parts(&[
        ("## Steps\n1. See that it is as\n   expected: green.", "=> See that it is as expected: green. =>"),
        ("## Steps\n1. Fill in:\n\n**Title:** Milk\n\n2. Save.", "=> Fill in: + **Title:** Milk + Save. =>"),
        ("## Steps\n### Setup\n1. Open.\n### Cleanup\n2. Leave.", "=> ### Setup + Open. + ### Cleanup + Leave. =>"),
        ("## Steps\n1. Send:\n   ```\n   Expected: 5\n   ```", "=> Send:\n```\nExpected: 5\n``` =>"),
        (
            "## Steps\n1. Try each:\n\n   | Input | Expected |\n   |-|-|\n   | 1 | 2 |",
            "=> Try each:\n| Input | Expected |\n|-|-|\n| 1 | 2 | =>",
        ),
        (
            "## Steps\n1. Fill in:\n\n| Field | Value |\n|-|-|\n| Steps | 5 |\n| Expected | 6 |",
            "=> Fill in: + | Field | Value |\n|-|-|\n| Steps | 5 |\n| Expected | 6 | =>",
        ),
        ("## Steps\nGo.\n## Expectations\n- Expected: 5\n- Status: Failed", "=> Go. => Expected: 5 + Status: Failed"),
        ("## Steps\nGo.\n## Expectations\nHome.\n## Notes\nExpected: slow at night.", "=> Go. => Home."),
        ("## Steps\nGo.\n## Notes\nSlow.\n## Steps\nOn.", "=> Go. + On. =>"),
        ("# Save\n## steps\nGo.\n## expectations\nHome.", "=> Go. => Home."),
        ("## Prerequisites\n### Setup\n### Accounts\n## Steps\nGo.", "### Setup + ### Accounts => Go. =>"),
        ("# Setup\nPriority: High\n## Steps\nGo.", "=> Go. =>"),
    ]);
}

/// Bindings name this digest, so it may never change.
#[test]
fn a_revision_stays_what_it_was() {
    let tests = load_all("# Save\n## Prerequisites\n- Up.\n## Steps\n1. Save.\n## Expectations\n- Listed.\n");
    assert!(tests[0].revision.starts_with("sha256:81bd8c4f"), "{}", tests[0].revision);
}
