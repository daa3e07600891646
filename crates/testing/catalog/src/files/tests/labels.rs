use super::{assert_parts, load_all};

#[test]
fn every_form_of_one_case_has_one_revision() {
    let clean = "# Save\n## Prerequisites\n- Signed in.\n## Steps\n1. Open.\n2. Save.\n## Expectations\n- Listed.";
    let forms = [
        "**Preconditions:** Signed in.\n**Steps:**\n1. Open.\n2. Save.\n\n**Expected Result:** Listed.",
        "**Pre-conditions**: Signed in.\n\n**Test Steps**:\n1. Open.\n2. Save.\n**Expected Outcome**: Listed.",
        "Precondition: Signed in.\nSteps to reproduce:\n1. Open.\n2. Save.\nExpected: Listed.\nStatus: ✅ Pass",
        "*Preconditions:* Signed in.\n\n_Test Procedure_\n1. Open.\n2. Save.\n\n__Expected Behaviour:__ Listed.",
        "- **ID:** N-1\n- **Preconditions:** Signed in.\n- **Steps:**\n  1. Open.\n  2. Save.\n- **Expected Result:** Listed.\n- **Author:** Kim",
        "* Preconditions:\n    * Signed in.\n* Steps:\n    1. Open.\n    2. Save.\n* Expected results:\n    * Listed.\n* Priority: High",
        "1. **Preconditions:** Signed in.\n2. **Steps:**\n   - Open.\n   - Save.\n3. **Expected Result:** Listed.",
        "## 1. Objective\nSaving.\n## 2. Preconditions\nSigned in.\n## 3. Test Steps\n1. Open.\n2. Save.\n## 4. Expected Results\nListed.\n## 5. Postconditions\n- Gone.",
        "## 🔧 Setup\n- Signed in.\n## 📝 Step(s)\n1. Open.\n2. Save.\n## ✅ Expected Result: Listed.\n### Actual Result\nNot listed.",
        "Preconditions\nSigned in.\nTest Steps\n1. Open.\n2. Save.\nExpected Results\nListed.",
        "**Preconditions:** Signed in. **Steps:** 1. Open. 2. Save. **Expected:** Listed. **Status:** Pass",
        "**Priority:** High | **Preconditions:** Signed in.\n\n**Steps**\n1. Open.\n2. Save.\n\n**Expected Result** - Listed.",
        "**Preconditions:** Signed in.\n**Priority:** High\n**Steps:**\n1. Open.\n2. Save.\n\n**Expected Result:** Listed.\n---\n",
        "**Preconditions:** Signed in.\n\n1. Open.\n2. Save.\n\n> **Expected:** Listed.",
        "## Description\nSaving.\n\n**Preconditions:** Signed in.\n## Steps\n- Open.\n- Save.\n- **Expected Result:** Listed.",
        "**Preconditions:**  \nSigned in.\n\n**Steps:**\n1. Open.\n2. Save.\n\n**Expected Result: Listed.**\n\n**Actual Result:** No.\n**Pass/Fail:** Fail\n**Notes:** Slow.",
        "Preconditions： Signed in.\nSteps:\n1. Open.\n2. Save.\n\nexpected result - Listed.",
        "**Preconditions:** Signed in.\n**Steps:**\n1. Open.\n2. Save.\n### Expected\n- Listed.\n### Notes\nSlow.",
    ];
    let expected = load_all(clean).remove(0);
    for form in forms {
        let markdown = format!("# Save\n{form}\n");
        assert_parts(&[(&markdown, "Signed in. => Open. + Save. => Listed.")]);
        let test = load_all(&markdown).remove(0);
        assert_eq!((&test.id, &test.revision), (&expected.id, &expected.revision), "{form}");
        assert_eq!(test.description.title.as_deref(), Some("Save"), "{form}");
    }
}

#[test]
fn an_expectation_under_a_step_names_that_step() {
    let forms = [
        "1. Open.\n   Expect: Form.\n2. Save.\n   Expect: Listed.",
        "1. Open.\n   - **Expected:** Form.\n2. Save.\n   - **Expected:** Listed.",
        "1. Open.\nExpected: Form.\n2. Save.\nExpected: Listed.",
        "1. Open.\n\n**Expected:** Form.\n\n1. Save.\n\n**Expected:** Listed.",
        "1. Open.\n\nExpected:\n- Form.\n\n2. Save.\n\nExpected:\n- Listed.",
        "1. Open.\n    - Expected result:\n        - Form.\n2. Save.\n\n    _Expected result:_\n    - Listed.",
        "1. Open.\n   expected:\n   - Form.\n2. Save.\n   expected: Listed.",
        "- Open.\n- Expect: Form.\n- Save.\n- Expect: Listed.",
        "- [ ] Open.\n\t- [ ] expect: Form.\n- [ ] Save.\n\t- [ ] expect: Listed.",
        "Open.\nExpect: Form.\n\nSave.\nExpect: Listed.",
        "1. Open. **Expected:** Form.\n2. Save. → Expected result: Listed.",
        "1. Open. (Expected: Form.)\n2. Save.<br>Expect: Listed.",
        "1. Open.\n   > Expected: Form.\n2. Save.\n   → Expected: Listed.",
        "1. Open.\n   - Expected: Form.\n   - Actual: Form.\n   - Status: Pass\n2. Save.\n   - Expected: Listed.",
        "    1. Open.\n       Expect: Form.\n    2. Save.\n       Expect: Listed.",
    ];
    for form in forms {
        for heading in ["## Steps\n", "**Test Steps:**\n\n"] {
            let parts = "=> Open. + Save. => After step 1: Form. + After step 2: Listed.";
            assert_parts(&[(&format!("# Save\n{heading}{form}\n"), parts)]);
        }
    }
}

#[test]
fn steps_and_expectations_keep_their_own_text() {
    assert_parts(&[
        ("# Save\n1. Open.\n   Expect: Form.\n2. Save.", "=> Open. + Save. => After step 1: Form."),
        (
            "Steps:\n1. Open.\n   Expect: A form\n   with a title.\n2. Save.\n\nExpected Result: Listed.",
            "=> Open. + Save. => After step 1: A form with a title. + Listed.",
        ),
        (
            "Steps:\n1. Open.\n    - Expect: Form.\n    - Type.\n2. Save.\n## Expectations\n- Listed.",
            "=> Open. + Type. + Save. => After step 1: Form. + Listed.",
        ),
        (
            "## Steps\n### Step 1\nOpen.\n\n**Expected:** Form.\n### Step 2\nSave.\n\n**Expected:** Listed.",
            "=> ### Step 1 + Open. + ### Step 2 + Save. => After step 2: Form. + After step 4: Listed.",
        ),
        (
            "## Steps\n### Open\n#### Expected\nForm.\n### Save\n#### Expected\nListed.",
            "=> ### Open + ### Save => After step 1: Form. + After step 2: Listed.",
        ),
        (
            "Steps:\n\nStep 1: Open.\nExpected: Form.\nStep 2: Save.\nExpected: Listed.",
            "=> Step 1: Open. + Step 2: Save. => After step 1: Form. + After step 2: Listed.",
        ),
        ("Steps:\n1. Open.\n\nExpected Results:\n1. Form.\n2. Title.", "=> Open. => Form. + Title."),
        ("Steps:\n1. Open.\n\nExpected: It shows:\n1. Form.\n2. Title.", "=> Open. => It shows: + Form. + Title."),
        ("Steps: Open.\nExpected error: Denied.", "=> Open. => (error) Denied."),
        ("Steps: Open.\nExpected result after a reload: Form.", "=> Open. => (after a reload) Form."),
        ("Preconditions for all cases: Up.\nSteps: Open.", "Up. => Open. =>"),
        ("Steps:\n1. Open, expected: Form.", "=> Open => After step 1: Form."),
        ("Steps:\n1. Open.\n   - Expected Result\n     - Form.", "=> Open. => After step 1: Form."),
        ("Steps: Open.\n## Notes\n### Expected Result\nForm.", "=> Open. => Form."),
        ("Steps: Open.\nExpected: 404. Not found", "=> Open. => 404. Not found"),
        ("Steps: Open.\nExpected 1: Form.\nExpected 2: Title.", "=> Open. => Form. + Title."),
        ("Steps: Open.\nExpected (on a phone): Menu.", "=> Open. => (on a phone) Menu."),
        ("Steps: Send.\n\n**Expected:**\n```\nStatus: Pass\n```", "=> Send. => ```\nStatus: Pass\n```"),
        ("**Steps:** Send.\n**Expected:** Sent.\n\n**Status:** 200", "=> Send. => Sent. + **Status:** 200"),
        ("Steps: Pay.\nExpected Result:\nStatus: Failed", "=> Pay. => Status: Failed"),
        ("Steps: Pay.\nExpected Result:\n- Declined.\n- Status: Failed", "=> Pay. => Declined. + Status: Failed"),
        ("Steps: Pay.\n## Notes\n**Expected Result:** Paid.", "=> Pay. => Paid."),
    ]);
}

#[test]
fn test_data_reaches_the_worker() {
    assert_parts(&[
        ("**Test Data:** kim\n**Steps:** Open.", "Test data: kim => Open. =>"),
        ("Preconditions: Up.\nTest Data: kim\nSteps: Open.", "Up. + Test data: kim => Open. =>"),
        ("**Steps:**\n1. Open.\n\n**Test Data:** kim\n\n**Expected:** Form.", "Test data: kim => Open. => Form."),
        (
            "## Test Data\n- Title: Milk\n- Priority: High\n## Steps\nOpen.",
            "Test data: Title: Milk + Test data: Priority: High => Open. =>",
        ),
        (
            "**Test Data:**\n**Title:** Milk\n**Priority:** High\n\n**Steps:** Open.",
            "Test data: **Title:** Milk **Priority:** High => Open. =>",
        ),
        (
            "## Test Data\n| Name | Input |\n|-|-|\n| ID | 7 |\n## Steps\nOpen.",
            "Test data:\n| Name | Input |\n|-|-|\n| ID | 7 | => Open. =>",
        ),
        ("Steps:\n1. Open.\n   Expect: Form.\n   Test data: kim", "=> Open. + Test data: kim => After step 1: Form."),
    ]);
}
