//! The element that a step is for.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

/// A reference from the last snapshot, such as `ref=12`, or a CSS selector
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(from = "String")]
#[schemars(with = "String")]
pub enum Target {
    /// `ref=5/31` is element 31 in the frame that is element 5. Frames are listed outermost first.
    Reference { frames: Vec<Reference>, element: Reference },
    /// Any other text. Whether it is valid CSS is for the page to say.
    Css(String),
}

/// The number that a snapshot gave to an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference(u64);

impl From<String> for Target {
    fn from(text: String) -> Self {
        parse_references(&text).unwrap_or(Self::Css(text))
    }
}

fn parse_references(text: &str) -> Option<Target> {
    let mut references = Vec::new();
    for digits in text.strip_prefix("ref=")?.split('/') {
        // `parse` alone would take a leading `+`.
        if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        references.push(Reference(digits.parse().ok()?));
    }
    let element = references.pop()?;
    Some(Target::Reference { frames: references, element })
}

impl fmt::Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "ref={}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_names_its_frames_and_then_its_element() {
        for (text, frames, element) in [("ref=12", vec![], 12), ("ref=5/31", vec![5], 31), ("ref=1/2/3", vec![1, 2], 3)]
        {
            let frames = frames.into_iter().map(Reference).collect();
            assert_eq!(Target::from(text.to_owned()), Target::Reference { frames, element: Reference(element) });
        }
    }

    #[test]
    fn any_other_text_is_css() {
        for text in
            ["#name", "a[href='/ref=1/2']", "[ref=12]", "12", "ref=", "ref=a", "ref=+1", "ref=5/", "ref=5/a", ""]
        {
            assert_eq!(Target::from(text.to_owned()), Target::Css(text.into()));
        }
    }
}
