use super::try_load;

#[test]
fn an_ambiguous_file_is_refused_with_its_line_and_cause() {
    let files = [
        ("## Steps\n1. Go.\n## Expectashuns\n- Yes.", 3, "unknown heading `Expectashuns`"),
        ("", 1, "no steps"),
        ("# Title\n\n## Steps\n\n## Expectations\n- Yes.", 3, "no steps"),
        ("## Steps\n1. Go.\n## Expctations\n- Yes.", 3, "unknown heading `Expctations`"),
        ("## Steps\n1. Go.\n~~~\n## Expectations\n- Yes.", 3, "never ends"),
        ("## Prerequisits\n- Paid.\n## Steps\n1. Go.", 1, "unknown heading"),
        ("# T\n## Before you start\n- Pay.\n\n**Steps:**\n1. Go.", 2, "unknown heading"),
        ("# T\n## Before you start\nPay.\n## Steps\n1. Go.", 2, "unknown heading"),
        ("## Steps\n1. Go.\n### Expected screen\n- Yes.", 3, "unknown heading"),
        ("## Steps\n1. Go.\n\n**Expected screen**\n- Yes.", 4, "unknown heading"),
        ("## Steps\n1. Go.\n\n**Expected screen:** Home.", 4, "unknown heading"),
        ("## Steps\n1. Go.\n   - Expeted result: Home.", 3, "unknown heading"),
        ("## Steps\n1. Go.\n   #### Expectations\n   - Yes.\n2. On.", 3, "margin"),
        ("## Steps\n1. Go.\n\n**Result:** Home.", 4, "no expectations"),
        ("## Steps\n1. Go.\n## Result\nHome.", 3, "no expectations"),
        ("## Steps\n1. Go **Expected:** Home.", 2, "line of its own"),
        ("## Steps\n1. Go Expected Result: Home.", 2, "line of its own"),
        ("## Steps\n1. Go.\n\nThe expected result is Home.", 4, "no expectations"),
        ("## Steps\n1. Go.\n\n| Step | Expected |\n|-|-|\n| 1 | Home |", 4, "no expectations"),
        ("| Field | Value |\n|-|-|\n| Steps | Go |\n| Result | Home |", 4, "no expectations"),
        ("**Steps:** Go.\n**Expected:**\n- Home.\n\n**Priority:** High\n\n- Menu.", 7, "follows `Priority`"),
        ("## A\nSteps: Go.\nExpected: Home.\n## Status\n1. On.\n\nExpected: Out.", 7, "under `Status`"),
        ("# T\n1. Go.\n   Expect: Home.\n2. On.\n\n**Other**\n1. Leave.", 7, "second list of steps"),
        ("## Steps\nGo.\n## Expected\nHome.\n\n**TC-2: Leave**\n1. Leave.", 6, "another test case"),
        ("## Steps\n### TC-1\nGo.\n### TC-2\nLeave.", 2, "inside another"),
        ("# T\nAll cases assume:\n- Up.\n## A\nSteps: Go.\n## B\nSteps: On.", 2, "unknown heading"),
        ("## Steps\n1. Go.\n   Expect:\n2. On.", 3, "has no text"),
        ("## Steps\n- Go.\n\nExpected: Home.\n- Leave.", 5, "a step or more text"),
        ("## Steps\n1. Go.\n\nExpected: Home.\n\nNow wait.\n\n2. Leave.", 6, "a step or more text"),
        ("Steps:\n1. Go.\n2. On.\n\nExpected: Home.\n\n1. Leave.\n\nExpected: Out.", 7, "a step or more text"),
        ("Steps:\n- Go.\n\nExpected:\n- Home.\n- Leave.\n\nExpected:\n- Out.", 6, "a step or more text"),
        ("Steps: Go.\nExpected: Home.\n\nSteps: Leave.\nExpected: Out.", 4, "second list of steps"),
        ("## Steps\nGo.\n## Expectations\nHome.\n## Steps\nLeave.", 5, "second list of steps"),
        ("# T\n## Steps\nGo.\n## Other\n### Steps\nLeave.", 2, "above other test cases"),
        ("## A\nSteps: Go.\n## B\nExpected: Out.", 3, "unknown heading `B`"),
        ("## TC-1\nSteps: Go.\n## TC-2\nTo do.", 3, "no steps"),
        ("## A\nSteps: Go.\n## B\nSteps:\n\nExpected: Out.", 4, "no steps"),
        ("## A\nSteps: Go.\n## A\nSteps: Leave.", 3, "line 1 is also called `a`"),
        ("## A\nSteps: Go.\n## ???\nSteps: Leave.", 3, "no name"),
        ("## A\n### Steps\nGo.\n## B\n### Steps\nOn.\n## Expected\nHome.", 7, "outside the test cases"),
        ("## A\n### Steps\nGo.\n## Preconditions\nUp.\n## B\n### Steps\nOn.", 4, "outside the test cases"),
        ("## A\nSteps: Go.\nExpected: Home.\nPreconditions: Up.\n## B\nSteps: On.", 4, "case above or to the next"),
        ("---\nrevision: 2\n---\n## A\nSteps: Go.\n## B\nSteps: On.", 2, "several test cases"),
        ("## Steps\n| Action | Expected |\n|-|-|\n| Type a|b | Shown |", 4, "more cells"),
        ("## Steps\n| Action | Expected |\n|-|-|\n| | Shown |", 4, "no step comes before"),
        ("## Steps\n| Thing | Expected |\n|-|-|\n| Go | Shown |", 2, "no step goes with"),
        ("| Steps | Expected |\n|-|-|\n| 1. Go<br>2. On | Home |\n| 1. Leave | Out |", 4, "another test case"),
        ("| ID | Steps | Expected |\n|-|-|-|\n| A | Go | Home |\n| B | | Out |", 4, "no steps"),
        ("## Steps\n<table>\n<tr><th>Action</th><th>Expected</th></tr>\n</table>", 3, "HTML table"),
    ];
    let mut failures = Vec::new();
    for (markdown, line, cause) in files {
        match try_load(markdown) {
            Err(error) if error.line == line && error.message.contains(cause) => {}
            Err(error) => failures.push(format!("{markdown:?}: {error}")),
            Ok(tests) => failures.push(format!("{markdown:?}: loaded as {}", super::parts(&tests[0]))),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
