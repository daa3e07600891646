//! Rules that hold for any scenario, checked on generated ones.

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::json;

use super::load_as_json;
use crate::files::{body::Body, role::Role};

pub(super) fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

#[derive(Clone, Debug)]
struct Scenario {
    prerequisites: Vec<String>,
    steps: Vec<String>,
    expectations: Vec<String>,
}

/// A sentence with inline markup, other scripts, and words that can be labels elsewhere.
fn sentence() -> impl Strategy<Value = String> {
    let verbs = &["Open", "Choose", "Type", "See", "Öffne"];
    let words = &[
        "the",
        "café",
        "咖啡",
        "😀",
        "<name>",
        "2*3*4",
        "`a  b`",
        "**Save**",
        "[box](http://x/y)",
        "#42",
        "a|b",
        "1.",
        "-",
        "steps",
        "expected",
        "status",
        "\"Done: 5\"",
    ];
    (select(verbs), vec(select(words), 1..6)).prop_map(|(verb, words)| format!("{verb} {}.", words.join(" ")))
}

prop_compose! {
    fn scenario()(
        prerequisites in vec(sentence(), 0..3),
        steps in vec(sentence(), 1..5),
        expectations in vec(sentence(), 1..3),
    ) -> Scenario {
        Scenario { prerequisites, steps, expectations }
    }
}

/// How a writer and their editor set a scenario down.
#[derive(Clone, Debug)]
struct Style {
    /// An `N` stands for the item's number.
    marker: &'static str,
    /// `NAME` stands for the part's name.
    heading: &'static str,
    between_items: &'static str,
    line_ending: &'static str,
    encoding: Encoding,
}

#[derive(Clone, Copy, Debug)]
enum Encoding {
    Utf8,
    Utf8WithMark,
    Utf16WithMark,
}

const PLAIN: Style =
    Style { marker: "- ", heading: "## NAME", between_items: "", line_ending: "\n", encoding: Encoding::Utf8 };

prop_compose! {
    fn style()(
        marker in select(&["- ", "* ", "+ ", "• ", "N. ", "N) ", "1. ", "- [ ] ", "- [x] ", "  - "]),
        heading in select(&["## NAME", "### NAME", "## NAME:", "**NAME**", "NAME:"]),
        between_items in select(&["", "\n"]),
        line_ending in select(&["\n", "\r\n", "\r"]),
        encoding in select(&[Encoding::Utf8, Encoding::Utf8WithMark, Encoding::Utf16WithMark]),
    ) -> Style {
        Style { marker, heading, between_items, line_ending, encoding }
    }
}

impl Scenario {
    fn markdown(&self, style: &Style) -> String {
        let mut text = String::new();
        for (name, entries) in
            [("Prerequisites", &self.prerequisites), ("Steps", &self.steps), ("Expectations", &self.expectations)]
        {
            text += &format!("\n{}\n", style.heading.replace("NAME", name));
            for (number, entry) in (1..).zip(entries) {
                let marker = style.marker.replace('N', &number.to_string());
                text += &format!("{marker}{entry}\n{}", style.between_items);
            }
        }
        text
    }

    fn file(&self, style: &Style) -> Vec<u8> {
        let text =
            format!("---\nid: order\ninstructions: |\n  Be brief.\n  Pay.\n---\n# Order\n{}", self.markdown(style));
        let text = text.replace('\n', style.line_ending);
        match style.encoding {
            Encoding::Utf8 => text.into(),
            Encoding::Utf8WithMark => format!("\u{FEFF}{text}").into(),
            Encoding::Utf16WithMark => format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }
}

/// Text made of the pieces that the reader gives a meaning to, in any order.
fn jumble() -> impl Strategy<Value = String> {
    let starts = &["", "", "", "  ", "\t", "# ", "## ", "### ", "##", "- ", "1. ", "2. ", "> ", "**", "| ", "•\u{A0}"];
    let pieces = &[
        "Steps",
        "Expected",
        "Expected Result",
        "Expectations",
        "Preconditions",
        "Test Data",
        "Notes",
        "Status",
        "Result",
        "Action",
        "ID",
        "Title",
        "TC-1",
        "Step 2",
        "Go.",
        "Pass",
        "é",
        "咖",
        "😀",
        ":",
        ": ",
        "：",
        "**",
        "_",
        " ",
        " - ",
        " → ",
        "(",
        ")",
        "\"",
        "`",
        "```",
        " | ",
        "\\|",
        "<br>",
        "<!--",
        "-->",
        "---",
        "\n|-|-|",
        "1. ",
        " 2. ",
        "\u{A0}",
    ];
    let line =
        (select(starts), vec(select(pieces), 0..5)).prop_map(|(start, pieces)| format!("{start}{}", pieces.concat()));
    let openings = &["", "## Steps\n1. Go.\n", "Steps: Go.\nExpected: Home.\n", "| Action | Expected |\n|-|-|\n"];
    (select(openings), vec(line, 0..8)).prop_map(|(opening, lines)| format!("{opening}{}", lines.join("\n")))
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn a_scenario_loads_as_written_whatever_its_style(scenario in scenario(), style in style()) {
        let test = load_as_json(scenario.file(&style));
        prop_assert_eq!(&test["prerequisites"], &json!(scenario.prerequisites));
        prop_assert_eq!(&test["steps"], &json!(scenario.steps));
        prop_assert_eq!(&test["expectations"], &json!(scenario.expectations));
        prop_assert_eq!(test, load_as_json(scenario.file(&PLAIN)));
    }

    #[test]
    fn a_description_never_changes_a_revision(
        scenario in scenario(),
        title in sentence(),
        introduction in sentence(),
        note in sentence(),
        tag in "[a-z]{1,8}",
    ) {
        let parts = scenario.markdown(&PLAIN);
        let yaml = format!("id: x-{tag}\norder: 2\ntags: ['{tag}']\ncomponents: ['{tag}']\nlevels: ['{tag}']");
        let described = format!("---\n{yaml}\n---\n# {title}\n{introduction}\n{parts}\n## Notes\n- {note}\n");
        prop_assert_eq!(&load_as_json(described)["revision"], &load_as_json(parts)["revision"]);
    }

    #[test]
    fn changing_or_moving_an_entry_changes_the_revision(scenario in scenario(), entry in sentence()) {
        let mut variants = [scenario.clone(), scenario.clone(), scenario.clone(), scenario];
        variants[0].prerequisites.push(entry.clone());
        variants[1].steps.insert(0, entry.clone());
        variants[2].expectations.insert(0, entry);
        let revisions = variants.map(|variant| load_as_json(variant.markdown(&PLAIN))["revision"].to_string());
        prop_assert_eq!(std::collections::HashSet::from(revisions).len(), 4);
    }

    #[test]
    fn an_expectation_under_a_step_is_never_lost_or_made_a_step(
        steps in vec((sentence(), proptest::option::of(sentence())), 1..6),
        label in select(&["\n   Expect: ", "\n   - Expected: ", "\n   **Expected Result:** ", " Expected: "]),
    ) {
        let mut markdown = "## Steps\n".to_owned();
        let mut expectations = Vec::new();
        for (number, (step, expectation)) in (1..).zip(&steps) {
            markdown += &format!("{number}. {step}");
            if let Some(expectation) = expectation {
                markdown += &format!("{label}{expectation}");
                expectations.push(format!("After step {number}: {expectation}"));
            }
            markdown += "\n";
        }
        let test = load_as_json(&markdown);
        prop_assert_eq!(&test["steps"], &json!(steps.iter().map(|(step, _)| step).collect::<Vec<_>>()));
        prop_assert_eq!(&test["expectations"], &json!(expectations));
    }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn any_text_gives_cases_with_steps_or_is_refused_at_one_of_its_lines(markdown in jumble()) {
        match Body::parse(&markdown, Role::Test) {
            Ok(body) => prop_assert!(!body.cases.is_empty() && body.cases.iter().all(|case| !case.steps.is_empty())),
            Err(error) => prop_assert!((1..=markdown.split('\n').count()).contains(&error.line)),
        }
        // As an `_index.md`, it must not panic either.
        Body::parse(&markdown, Role::Section).ok();
    }
}
