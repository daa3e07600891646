//! The element that a step is for, such as `row "Ann" >> button "Delete"`.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use ts_rs::TS;

use crate::words::plain;

const MAX_BYTES: usize = 10_000;

/// Roles that can stand without a name, since no HTML element that a person sees is called so.
const BARE_ROLES: &str = "alert alertdialog banner cell checkbox clickable combobox complementary contentinfo dialog \
    draggable dropzone file grid group heading link list listbox listitem menubar menuitem navigation progressbar \
    radio region row searchbox slider spinbutton status tab tablist tabpanel textbox toolbar tooltip tree treeitem";

/// `ref=12` or `button "Save"` as a snapshot prints them, `text "…"`, `label "…"`, or CSS. `row "Ann" >> link "Edit"` narrows.
#[derive(Clone, Debug, PartialEq, Eq, JsonSchema, TS)]
#[schemars(with = "String")]
#[ts(type = "string")]
pub struct Target {
    written: String,
    parts: Vec<Part>,
}

/// Each part is looked for inside what the one before it found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// The number that a snapshot gave to an element.
    Reference(u64),
    Role {
        role: String,
        name: Option<String>,
    },
    Text(String),
    Label(String),
    /// Any other text. Whether it is valid CSS is for the page to say.
    Css(String),
    /// An element that the page's script was asked to hold on to. It has no written form.
    Held(usize),
}

impl Target {
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub fn has_reference(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Reference(_)))
    }

    /// Whether it names its element by role, text or label. Such a target must match only once.
    pub fn is_by_name(&self) -> bool {
        matches!(self.parts.last(), Some(Part::Role { .. } | Part::Text(_) | Part::Label(_)))
    }
}

impl From<String> for Target {
    fn from(written: String) -> Self {
        let parts = split_at_arrows(&written).into_iter().flat_map(|part| parse_part(part.trim())).collect();
        Self { written, parts }
    }
}

impl<'de> Deserialize<'de> for Target {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let written = String::deserialize(deserializer)?;
        if written.len() > MAX_BYTES {
            return Err(D::Error::custom(format_args!("a target holds at most {MAX_BYTES} bytes")));
        }
        Ok(written.into())
    }
}

impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.written)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.written)
    }
}

/// A `>>` inside quotes is text.
fn split_at_arrows(text: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut closing_quote = None;
    let mut characters = text.char_indices();
    while let Some((index, character)) = characters.next() {
        match closing_quote {
            _ if character == '\\' => _ = characters.next(),
            Some(quote) if character == quote => closing_quote = None,
            Some(_) => {}
            None if text[index..].starts_with(">>") => {
                parts.push(&text[start..index]);
                start = index + 2;
                characters.next();
            }
            None => closing_quote = closing_quote_of(character),
        }
    }
    parts.push(&text[start..]);
    parts
}

fn closing_quote_of(opening: char) -> Option<char> {
    match opening {
        '"' | '\'' => Some(opening),
        '“' => Some('”'),
        _ => None,
    }
}

/// `ref=5/31` is two parts: the frame that is element 5, and element 31 in it.
fn parse_part(text: &str) -> Vec<Part> {
    if let Some(references) = parse_references(text) {
        return references;
    }
    vec![parse_by_name(text).unwrap_or_else(|| Part::Css(text.into()))]
}

fn parse_references(text: &str) -> Option<Vec<Part>> {
    // Agents also pass the bracket, or the whole line of the snapshot that it ends.
    let reference = match text.strip_suffix(']').and_then(|text| text.rsplit_once('[')) {
        Some((line, reference)) if line.is_empty() || line.ends_with(' ') => reference,
        _ => text,
    };
    let parse = |digits: &str| {
        // `parse` alone would take a leading `+`.
        if digits.bytes().all(|byte| byte.is_ascii_digit()) { digits.parse().ok().map(Part::Reference) } else { None }
    };
    reference.strip_prefix("ref=")?.split('/').map(parse).collect()
}

fn parse_by_name(text: &str) -> Option<Part> {
    if BARE_ROLES.split_whitespace().any(|role| role == text) {
        return Some(Part::Role { role: text.into(), name: None });
    }
    let (word, rest) = text.split_once(char::is_whitespace)?;
    if !word.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return None;
    }
    let name = plain(&unquoted(rest.trim())?);
    Some(match word.to_lowercase().as_str() {
        "text" => Part::Text(name),
        "label" => Part::Label(name),
        role => Part::Role { role: role.into(), name: Some(name) },
    })
}

/// A snapshot quotes as JSON does. People use other quotes too, and leave inner ones unescaped.
fn unquoted(text: &str) -> Option<String> {
    if let Ok(name) = serde_json::from_str(text) {
        return Some(name);
    }
    let opening = text.chars().next()?;
    Some(text.strip_prefix(opening)?.strip_suffix(closing_quote_of(opening)?)?.into())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn parts(text: &str) -> Vec<Part> {
        Target::from(text.to_owned()).parts
    }

    fn role(role: &str, name: &str) -> Part {
        Part::Role { role: role.into(), name: Some(name.into()) }
    }

    #[test]
    fn a_reference_names_its_frames_and_then_its_element() {
        for text in ["ref=12", "[ref=12]", r#"button "Pay [now]" [disabled] [ref=12]"#] {
            assert_eq!(parts(text), [Part::Reference(12)], "{text}");
        }
        assert_eq!(parts("ref=1/2/3"), [1, 2, 3].map(Part::Reference));
    }

    #[test]
    fn a_name_is_read_however_it_is_quoted() {
        for (text, part) in [
            (r#"button "Sign In""#, role("button", "Sign In")),
            (r#"Button  'Sign In'"#, role("button", "Sign In")),
            ("button\u{a0}“Sign\u{a0}In”", role("button", "Sign In")),
            (r#"link "Say \"hi\" >> now""#, role("link", r#"Say "hi" >> now"#)),
            (r#"link "Say "hi"""#, role("link", r#"Say "hi""#)),
            (r#"link "Ann's""#, role("link", "Ann's")),
            (r#"text "Paid""#, Part::Text("Paid".into())),
            (r#"label "E-mail""#, Part::Label("E-mail".into())),
            ("dialog", Part::Role { role: "dialog".into(), name: None }),
        ] {
            assert_eq!(parts(text), [part], "{text}");
        }
    }

    #[test]
    fn arrows_narrow() {
        let narrowed = [role("row", "Ann"), Part::Css("td > b".into()), role("button", "Delete")];
        assert_eq!(parts(r#"row "Ann" >> td > b>>button "Delete""#), narrowed);
    }

    #[test]
    fn any_other_text_is_css() {
        for text in [
            "#name",
            "button",
            "form button",
            "a[href='/ref=1/2']",
            "a[ref=12]",
            r#"a [title="x"]"#,
            r#"a[title=">>"]"#,
            "12",
            "ref=",
            "ref=+1",
            "ref=5/",
            "",
        ] {
            assert_eq!(parts(text), [Part::Css(text.into())]);
        }
    }

    #[test]
    fn a_long_target_is_refused() {
        let read = |bytes| serde_json::from_value::<Target>("a".repeat(bytes).into());
        assert!(read(MAX_BYTES).is_ok());
        assert!(read(MAX_BYTES + 1).is_err_and(|error| error.to_string().contains("at most 10000 bytes")));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(1000) })]

        #[test]
        fn any_name_reads_back_as_a_snapshot_quotes_it(name in r#"(>>|ref=1| \[|[\]"'“”\\/ aé😀\n]){0,12}"#) {
            prop_assert!(!parts(&name).is_empty());
            let quoted = serde_json::json!(name);
            let expected = [role("row", &plain(&name)), Part::Text(plain(&name))];
            prop_assert_eq!(parts(&format!("row {quoted} >> text {quoted}")), expected);
        }
    }
}
