//! Whether two names could be one principal in different spellings. It errs towards yes.

use unicode_normalization::UnicodeNormalization;
use unicode_security::skeleton;

/// Sees through case, spacing, punctuation, accents, invisible and look-alike characters, a prefix
/// such as `user:`, and a suffix such as `@example.com`.
pub fn could_be_same(one: &str, other: &str) -> bool {
    let others = spellings(other);
    spellings(one).iter().any(|spelling| others.contains(spelling))
}

/// Whether it has a visible letter or digit.
pub fn is_name(text: &str) -> bool {
    !spellings(text).is_empty()
}

/// The forms in which a name is compared with another.
fn spellings(name: &str) -> Vec<String> {
    let whole: String = name.nfkc().collect();
    let mut spellings = Vec::new();
    for text in [&whole, without_prefix_and_suffix(&whole)] {
        // Some letters look alike only in lower case, and some only as capitals.
        spellings.push(simplified(&text.to_lowercase()));
        spellings.push(simplified(&simplified(text)));
    }
    spellings.retain(|spelling| !spelling.is_empty());
    spellings
}

/// `user:dana@example.com` gives `dana`.
fn without_prefix_and_suffix(name: &str) -> &str {
    let before_suffix = name.split('@').next().unwrap_or_default().trim_end_matches([':', '/', ' ']);
    before_suffix.rsplit([':', '/', '\\']).next().unwrap_or_default()
}

/// Only its letters and digits, in lower case, with one letter standing for all that look like it.
fn simplified(text: &str) -> String {
    // These count as letters, yet show nothing.
    const FILLERS: [char; 4] = ['\u{115F}', '\u{1160}', '\u{3164}', '\u{FFA0}'];
    skeleton(text)
        .flat_map(char::to_lowercase)
        .filter(|character| character.is_alphanumeric() && !FILLERS.contains(character))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::examples::cases;

    #[test]
    fn a_name_is_known_in_any_spelling() {
        let spellings = [
            " QE-AGENT ",
            "qe_agent",
            "\u{FF51}\u{FF45}-agent",
            "qe-\u{200B}agent",
            "qe-\u{430}gent",
            "qe\u{2011}agent",
            "qé-agent",
            "qe-agent\u{3164}",
            "user:qe-agent",
            "CORP\\qe-agent",
            "qe-agent@example.com",
        ];
        for spelling in spellings {
            assert!(could_be_same(spelling, "qe-agent"), "{spelling}");
        }
        for other in ["release-owner", "qe-agent-2", "agent", ""] {
            assert!(!could_be_same(other, "qe-agent"), "{other}");
        }
    }

    #[test]
    fn what_shows_nothing_is_no_name() {
        for text in ["", " ", "-", "\u{200B}", "\u{3164}"] {
            assert!(!is_name(text), "{text:?}");
        }
    }

    proptest! {
        #![proptest_config(cases(128))]

        #[test]
        fn case_and_decoration_hide_no_name(name in "[a-z]{1,12}", prefix in "(user:|team/| )?", suffix in "(@[a-z.]{1,9}| )?") {
            let disguised = format!("{prefix}{}{suffix}", name.to_uppercase());
            prop_assert!(could_be_same(&name, &disguised));
            prop_assert!(could_be_same(&disguised, &name));
        }
    }
}
