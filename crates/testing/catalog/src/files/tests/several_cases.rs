use super::{load_all, parts};

fn listed(markdown: &str) -> Vec<String> {
    load_all(markdown).iter().map(|test| format!("{}: {}", test.id, parts(test))).collect()
}

#[test]
fn each_case_is_a_test_with_the_preconditions_above_it() {
    let files = [
        "# Notes app\n## Preconditions\n- Up.\n## TC-1: Save\n### Steps\n1. Save.\n### Expected\nListed.\n\
         ## TC-2: Drop\n### Preconditions\n- Saved.\n### Steps\n1. Drop.\n### Expected\nGone.\n## Notes\nSlow.",
        "# Notes app\n**Preconditions:** Up.\n### TC-1 Save\n**Steps:** Save.\n**Expected:** Listed.\n---\n\
         ### [TC-2] Drop\n**Preconditions:** Saved.\n**Steps:** Drop.\n**Expected:** Gone.",
        "# Notes app\n## Common preconditions\n- Up.\n## Test Cases\n### Save\nID: TC-1\nSteps: Save.\nExpected: Listed.\n\
         ### Drop\n| Field | Value |\n|-|-|\n| Test Case ID | TC-2 |\n| Precondition | Saved. |\n\nSteps: Drop.\nExpected: Gone.",
        "Preconditions: Up.\n# TC-1\n## Steps\nSave.\n## Expectations\nListed.\n\
         # TC-2\n## Prerequisites\nSaved.\n## Steps\nDrop.\n## Expectations\nGone.",
        "# Notes app\n## Prerequisites\nUp.\n## TC-1\n## Steps\nSave.\n## Expectations\nListed.\n\
         ## TC-2\n## Prerequisites\nSaved.\n## Steps\nDrop.\n## Expectations\nGone.",
        "Preconditions: Up.\n\n**TC-1: Save**\nSteps: Save.\nExpected: Listed.\n\n\
         **TC-2: Drop**\nPreconditions: Saved.\nSteps: Drop.\nExpected: Gone.",
        "# Notes app\n## Preconditions\nUp.\n## Test Case: TC-1\n1. Save.\n\nExpected: Listed.\n\
         ## Test Case: TC-2\nPreconditions: Saved.\n1. Drop.\n\nExpected: Gone.",
        "# Notes app\n## Preconditions\nUp.\n\n| ID | Title | Preconditions | Steps | Expected | Status |\n|-|-|-|-|-|-|\n\
         | TC-1 | Save | - | 1. Save. | Listed. | Pass |\n| TC-2 | Drop | Saved. | Drop. | Gone. | |",
    ];
    for file in files {
        let expected = ["notes/tc-1: Up. => Save. => Listed.", "notes/tc-2: Up. + Saved. => Drop. => Gone."];
        assert_eq!(listed(file), expected, "{file}");
    }
}

#[test]
fn a_group_shares_its_preconditions_and_its_name_with_its_own_cases_only() {
    let file = "# Shop\n## Cart\nPreconditions: Stocked.\n### 1. Add one\nSteps: Add.\n### 2. Größe ändern\nSteps: Resize.\n\
                ## Wishes\n### 1. Add one\nSteps: Wish.";
    let expected = [
        "notes/cart/add-one: Stocked. => Add. =>",
        "notes/cart/größe-ändern: Stocked. => Resize. =>",
        "notes/wishes/add-one: => Wish. =>",
    ];
    assert_eq!(listed(file), expected);
}

#[test]
fn a_row_with_no_name_continues_the_case_above() {
    let file = "| Test Case | Action | Expected |\n|-|-|-|\n| Save | Open | Form |\n| | Save | Listed |\n| Drop | Drop | Gone |";
    let expected =
        ["notes/save: => Open + Save => After step 1: Form + After step 2: Listed", "notes/drop: => Drop => Gone"];
    assert_eq!(listed(file), expected);
}

#[test]
fn frontmatter_applies_to_each_case_and_each_has_its_own_revision() {
    let file = "---\nid: app\nretries: 2\ntitle: All\n---\n## Save\nSteps: Save.\n## Drop\nSteps: Drop.\n";
    let tests = load_all(file);
    let summary: Vec<_> =
        tests.iter().map(|test| (&*test.id, test.description.title.as_deref(), test.settings.retries)).collect();
    assert_eq!(summary, [("app/save", Some("Save"), Some(2)), ("app/drop", Some("Drop"), Some(2))]);

    let edited = load_all(&file.replace("Steps: Save.", "Steps: Keep.\n## Rename\nSteps: Rename."));
    assert_ne!(edited[0].revision, tests[0].revision);
    assert_eq!((&edited[2].id, &edited[2].revision), (&tests[1].id, &tests[1].revision));
}

#[test]
fn the_only_case_of_a_file_has_the_id_of_the_file() {
    assert_eq!(
        listed("# Notes app\n## TC-1: Save\nSteps: Save.\n## Expected\nListed."),
        ["notes: => Save. => Listed."]
    );
}
