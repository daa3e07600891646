use super::assert_parts;

#[test]
fn a_row_is_a_step_and_its_result() {
    let tables = [
        "| # | Action | Expected Result |\n|-|-|-|\n| 1 | Open | Form |\n| 2 | Save | Listed |",
        "| Expected | Step |\n|:-:|--:|\n| Form | Open |\n| Listed | Save |",
        "Step | Description | Result\n--- | --- | ---\n1 | Open | Form\n2 | Save | Listed",
        "| **S.No** | **Test Steps** | **Expected Outcome** | Actual Result | Pass/Fail | Notes |\n|-|-|-|-|-|-|\n\
         | 1. | Open | Form | None | Fail | Slow |\n| 2. | Save | Listed |\n| 3. | | | | | |",
        "| Step # | Action | Expected |\n|-|-|-|\n| Step 1 | Open | |\n| | | Form |\n| Step 2 | 2. Save | Listed |",
    ];
    for table in tables {
        for heading in ["## Test Steps\n", "**Steps:**\n", "## Steps & Expected Results\n\n", ""] {
            let parts = "=> Open + Save => After step 1: Form + After step 2: Listed";
            assert_parts(&[(&format!("# Save\n{heading}{table}\n"), parts)]);
        }
    }
}

#[test]
fn no_cell_that_the_worker_needs_is_lost() {
    assert_parts(&[
        ("| Action | Expected |\n|-|-|\n| Open | - |\n| Save | Listed |", "=> Open + Save => After step 2: Listed"),
        (
            "| Action | Test Data | Role | Expected |\n|-|-|-|-|\n| Type | a \\| b | admin | Shown |",
            "=> Type\nTest Data: a | b\nRole: admin => After step 1: Shown",
        ),
        (
            "| Action | Expected |\n|-|-|\n| Open<BR/>Type `<br>` | - Form<br>- Title |",
            "=> Open\nType `<br>` => After step 1: Form + After step 1: Title",
        ),
        (
            "| Action | Expected result | Expected code |\n|-|-|-|\n| Send | Sent | 201 |",
            "=> Send => After step 1: Sent + After step 1: Expected code: 201",
        ),
        (
            "**Preconditions:** Up.\n\n| Action | Expected |\n|-|-|\n| Open | Form |\n**Expected Result:** Saved.",
            "Up. => Open => After step 1: Form + Saved.",
        ),
        (
            "## Steps\n1. Sign in.\n\n| Action | Expected |\n|-|-|\n| Open | Form |\n\n3. Leave.",
            "=> Sign in. + Open + Leave. => After step 2: Form",
        ),
        (
            "## Steps\n| Action | Verification |\n|-|-|\n| Open | Form |\n\n**Author:** Kim",
            "=> Open => After step 1: Form",
        ),
    ]);
}

#[test]
fn a_row_is_a_field_and_its_value() {
    assert_parts(&[
        (
            "| Field | Value |\n|-|-|\n| ID | N-1 |\n| Priority | High |\n| **Preconditions** | Up. |\n| Test Data | kim |\n\
             | Steps | 1. Open.<br>2. Save. |\n| Expected Result | Listed. |\n| Status | Pass |",
            "Up. + Test Data: kim => Open. + Save. => Listed.",
        ),
        ("| Steps | 1) Set it to 2. 2) Save. |\n|-|-|\n| Expected | Listed. |", "=> Set it to 2. + Save. => Listed."),
        (
            "| | |\n|-|-|\n| Steps | 1. Set it to 2. 2. Save. |\n| | Leave. |\n| Expected | Listed. |",
            "=> Set it to 2. + Save. + Leave. => Listed.",
        ),
        ("# Save\n| Type | Smoke |\n|-|-|\n| Precondition | Up. |\n## Steps\n1. Open.", "Up. => Open. =>"),
    ]);
}
