//! The bullet, number or quote mark that starts a line.

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Marker {
    #[default]
    None,
    Quote,
    Bullet,
    Number(u32),
    /// As in `Step 2:`.
    Step(u32),
}

impl Marker {
    /// The marker that starts `text`, and the text after it.
    pub fn split(text: &str) -> (Self, &str) {
        let text = text.trim_start();
        if let Some(rest) = text.strip_prefix('>') {
            return (Self::Quote, rest.trim_start());
        }
        if let Some(rest) = text.strip_prefix(['-', '*', '+', '•', '◦', '▪', '‣'])
            && rest.starts_with(char::is_whitespace)
        {
            return (Self::Bullet, unticked(rest));
        }
        if let Some((number, rest)) = leading_number(text)
            && let Some(rest) = rest.strip_prefix(['.', ')'])
            && rest.starts_with(|next: char| next.is_whitespace() || next.is_uppercase())
        {
            return (Self::Number(number), unticked(rest));
        }
        if let Some((word, rest)) = text.trim_start_matches(['*', '_']).split_at_checked("step".len())
            && word.eq_ignore_ascii_case("step")
            && let Some((number, _)) = leading_number(rest)
        {
            // `Step 2:` stays in the text.
            return (Self::Step(number), text);
        }
        (Self::None, text)
    }

    /// The marker that starts `text`.
    pub fn of(text: &str) -> Self {
        Self::split(text).0
    }

    pub fn is_item(self) -> bool {
        matches!(self, Self::Bullet | Self::Number(_))
    }

    pub fn is_numbered(self) -> bool {
        matches!(self, Self::Number(_) | Self::Step(_))
    }

    /// Of the same kind, whatever its number.
    pub fn is_like(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    /// Its number is the next after that of `other`.
    pub fn comes_after(self, other: Self) -> bool {
        match (self, other) {
            (Self::Number(next), Self::Number(last)) | (Self::Step(next), Self::Step(last)) => {
                next.checked_sub(1) == Some(last)
            }
            _ => false,
        }
    }
}

fn leading_number(text: &str) -> Option<(u32, &str)> {
    let text = text.trim_start();
    let rest = text.trim_start_matches(|character: char| character.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

fn unticked(item: &str) -> &str {
    let item = item.trim_start();
    ["[ ] ", "[x] ", "[X] "].iter().find_map(|tick| item.strip_prefix(tick)).unwrap_or(item)
}
