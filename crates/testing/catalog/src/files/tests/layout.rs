//! How a file is saved and laid out makes no difference, and its text is kept as typed.

use serde_json::json;

use super::{load_all, load_as_json};

const CLEAN: &str = "\
---
id: café
instructions: |
  Be brief.
hooks:
  beforeEach:
    - { id: login, function: logIn }
---
# Order a café
## Prerequisites
- The menu is loaded.
## Steps
1. Open the menu and choose 咖啡.
2. Pay.
## Expectations
- It says “Merci”.
";

fn with_markers(marker: &str) -> String {
    let new_item = format!("\n{marker}");
    CLEAN.replace("\n- ", &new_item).replace("\n1. ", &new_item).replace("\n2. ", &new_item)
}

fn with_headings(rewrite: impl Fn(&str) -> String) -> String {
    let mut text = CLEAN.to_owned();
    for name in ["Prerequisites", "Steps", "Expectations"] {
        text = text.replace(&format!("## {name}"), &rewrite(name));
    }
    text
}

#[test]
fn a_file_loads_like_a_clean_one_however_it_is_laid_out() {
    let clean = load_as_json(CLEAN);
    assert_eq!(clean["steps"], json!(["Open the menu and choose 咖啡.", "Pay."]));
    for (name, content) in [
        ("no final newline", CLEAN.trim_end().into()),
        ("blank lines first", format!("\n\n{CLEAN}")),
        ("trailing spaces", CLEAN.replace('\n', "  \n")),
        ("mixed markers", CLEAN.replace("1. ", "7) ").replace("2. ", "+ ")),
        ("pasted bullets", with_markers("•\t")),
        ("no-break spaces after bullets", with_markers("-\u{A0}")),
        ("no-break spaces after numbers", with_markers("1.\u{A0}")),
        ("no-break spaces after hashes", CLEAN.replace("# ", "#\u{A0}")),
        ("an indented list", CLEAN.replace("1. ", "\t1. ").replace("2. ", "\t2. ")),
        ("a wrapped item", CLEAN.replace("menu and", "menu\n   and")),
        ("a wrapped item with no indent", CLEAN.replace("menu and", "menu\nand")),
        ("a nested item", CLEAN.replace("2. ", "   - ")),
        ("numbers with no space", CLEAN.replace("1. ", "1.").replace("2. ", "2.")),
        ("headings in capitals", with_headings(|name| format!("## {}:", name.to_uppercase()))),
        ("headings in lower case", with_headings(|name| format!("## {}", name.to_lowercase()))),
        ("headings at mixed levels", CLEAN.replace("## Expectations", "### Expectations ###")),
        ("underlined headings", with_headings(|name| format!("\n{name}\n-----"))),
        ("bold headings", with_headings(|name| format!("**{name}**"))),
        ("headings with no space", with_headings(|name| format!("##{name}"))),
        ("HTML just above a heading", CLEAN.replace("## Pre", "<img src=\"a.png\">\n## Pre")),
        ("notes and rules", CLEAN.replace("## Pre", "About it.\n\n## Pre") + "\n---\n## Notes\n- Ask the café.\n"),
    ] {
        assert_eq!(load_as_json(content), clean, "{name}");
    }
}

#[test]
fn a_title_on_the_first_line_may_have_a_no_break_space() {
    assert_eq!(load_as_json("#\u{A0}Order\n## Steps\nGo.")["title"], "Order");
}

#[test]
fn no_text_under_steps_is_dropped_or_rewritten() {
    let markdown = "\
## Steps
Start signed out.

### In the form
1. Type <name> and 2*3*4 into [the box](http://x/y), then `a  b`.
2. Send:
   ```sh
   ## Expectations
     - indented
   ```
3. [Enter]: submit

[docs]: http://x/docs

| a | b |
|---|---|
| 1 | 2 |

> Mind the gap.
";
    let steps = [
        "Start signed out.",
        "### In the form",
        "Type <name> and 2*3*4 into [the box](http://x/y), then `a  b`.",
        "Send:\n```sh\n## Expectations\n  - indented\n```",
        "[Enter]: submit",
        "[docs]: http://x/docs",
        "| a | b |\n|---|---|\n| 1 | 2 |",
        "> Mind the gap.",
    ];
    assert_eq!(load_all(markdown)[0].steps, steps);
}

#[test]
fn what_only_looks_like_a_marker_or_a_label_stays_text() {
    let markdown = "\
## Steps
- 42.
- 404. Not found
- - 5.00 is owed
- * marks required
- Type in
Description

Notes:
Use cash.

- Pay.";
    let steps = [
        "42.",
        "404. Not found",
        "- 5.00 is owed",
        "* marks required",
        "Type in Description",
        "Notes: Use cash.",
        "Pay.",
    ];
    assert_eq!(load_all(markdown)[0].steps, steps);
}
