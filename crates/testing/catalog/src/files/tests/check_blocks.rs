use proptest::{collection::vec, prelude::*, sample::select};
use readyproof_steps::split_check_blocks;

use super::{STEPS, folder_of, properties::config, try_load};
use crate::{
    files::{body::Body, role::Role},
    load,
};

const EXPECTED: &str = "## Steps\n1. Go.\n## Expectations\n- Open.\n";
const BLOCK: &str = "```check\nexpect: A\n```";

fn indented(indent: &str, block: &str) -> String {
    block.lines().map(|line| format!("{indent}{line}\n")).collect()
}

#[test]
fn a_block_goes_with_the_expectation_above_it() {
    let open = format!("Open.\n{BLOCK}");
    for (markdown, expected) in [
        (format!("{EXPECTED}{}", indented("  ", BLOCK)), open.clone()),
        (format!("{EXPECTED}\n{BLOCK}"), open.clone()),
        (format!("{EXPECTED}  ```check \n  expect: A  \n  ```"), open.clone()),
        (format!("{EXPECTED}- ```check\n  expect: A\n  ```"), open.clone()),
        (format!("**Steps:** Go.\n\n**Expected Result:** Open.\n{BLOCK}"), open.clone()),
        (format!("{STEPS}   Expect: Open.\n{}2. On.", indented("   ", BLOCK)), format!("After step 1: {open}")),
        (format!("{STEPS}   Expect:\n{}2. On.", indented("   ", BLOCK)), format!("After step 1:\n{BLOCK}")),
        (format!("{EXPECTED}  ```check\n  ```"), "Open.\n```check\n```".into()),
    ] {
        let tests = try_load(&markdown).unwrap_or_else(|error| panic!("{error}\n{markdown}"));
        assert_eq!(tests[0].expectations, [expected], "{markdown}");
    }
}

#[test]
fn a_block_that_would_not_be_made_is_refused_at_its_line() {
    let opened_with = |opening| format!("{EXPECTED}  {opening}\n  expect: A\n  ```");
    for (name, markdown, line) in [
        ("a.md", opened_with("```yaml check"), 5),
        ("a.md", opened_with("```checks"), 5),
        ("a.md", opened_with("```check:"), 5),
        ("a.md", format!("{EXPECTED}{}", indented("      ", BLOCK)), 5),
        ("a.md", format!("{EXPECTED}{}", indented("  > ", BLOCK)), 5),
        ("a.md", format!("{EXPECTED}- Shut. ```check expect: A```"), 5),
        ("a.md", format!("{STEPS}{}", indented("   ", BLOCK)), 3),
        ("a.md", format!("{EXPECTED}{BLOCK}\n## Notes\n{BLOCK}"), 9),
        ("_index.md", format!("# Shop\n{BLOCK}"), 2),
    ] {
        let error = load(folder_of(&[(name, &markdown)]).path()).expect_err(&markdown);
        assert!(error.message.contains(&format!("{name}:{line}: this `check` block would not")), "{error}\n{markdown}");
    }
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn every_block_is_made_or_the_file_is_refused(
        pieces in vec(
            (
                select(&["", "  ", "   ", "      ", "\t", "> ", "\u{a0}"][..]),
                select(&[
                    BLOCK, BLOCK, BLOCK, "~~~check\nexpect: A\n~~~", "```Check\n\n- expect: A\n```", "````\n```", "```", " ",
                    "- Shut.", "2. On.", "Expect: Open.", "Expect:", "## Notes", "## Expectations", "**Status:** Pass",
                    "<!--", "-->", "| a | b |\n|-|-|",
                ][..]),
            ),
            1..5,
        ),
        start in select(&[STEPS, EXPECTED, EXPECTED][..]),
    ) {
        let markdown = pieces.iter().fold(start.to_owned(), |text, (indent, piece)| text + &indented(indent, piece));
        let Ok(body) = Body::parse(&markdown, Role::Test) else { return Ok(()) };
        let expectations = body.cases.iter().flat_map(|case| &case.expectations);
        let made: usize = expectations.flat_map(|text| split_check_blocks(text).1).map(|block| block.matches("expect: A").count()).sum();
        prop_assert_eq!(made, markdown.matches("expect: A").count(), "{}", markdown);
    }
}
