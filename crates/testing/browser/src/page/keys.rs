//! Reads a key's name, such as `Control+a`, and gives the events of pressing it.

use chromiumoxide::{
    cdp::browser_protocol::input::{DispatchKeyEventParams, DispatchKeyEventType},
    keys::{KeyDefinition, get_key_definition},
};

use crate::error::{Error, Result};

/// Each with its bit in the protocol.
const MODIFIERS: [(&str, i64); 4] = [("Alt+", 1), ("Control+", 2), ("Meta+", 4), ("Shift+", SHIFT)];
const SHIFT: i64 = 8;

pub(super) struct KeyPress {
    key: &'static KeyDefinition,
    modifiers: i64,
}

impl KeyPress {
    /// Reads `Enter`, `a` or `Control+Shift+Tab`.
    pub fn parse(mut name: &str) -> Result<Self> {
        let mut modifiers = 0;
        while let Some((prefix, bit)) = MODIFIERS.iter().find(|(prefix, _)| name.starts_with(prefix)) {
            modifiers |= bit;
            name = &name[prefix.len()..];
        }
        let key = get_key_definition(if name == "Space" { " " } else { name }).ok_or_else(|| {
            Error::invalid("unknown key; name one key, such as `Enter` or `Control+a`, and use `fill` for text")
        })?;
        Ok(Self { key, modifiers })
    }

    /// The key that types a character, if the keyboard has one.
    pub fn typing(character: char) -> Option<Self> {
        let key = get_key_definition(character.encode_utf8(&mut [0; 4]))?;
        Some(Self { key, modifiers: 0 })
    }

    pub fn down(&self) -> DispatchKeyEventParams {
        match self.typed_text() {
            Some(text) => {
                DispatchKeyEventParams { text: Some(text.into()), ..self.event(DispatchKeyEventType::KeyDown) }
            }
            None => self.event(DispatchKeyEventType::RawKeyDown),
        }
    }

    pub fn up(&self) -> DispatchKeyEventParams {
        self.event(DispatchKeyEventType::KeyUp)
    }

    fn typed_text(&self) -> Option<&'static str> {
        let is_shortcut = self.modifiers & !SHIFT != 0;
        if is_shortcut {
            return None;
        }
        match self.key.text {
            None if self.key.key.len() == 1 => Some(self.key.key),
            text => text,
        }
    }

    fn event(&self, kind: DispatchKeyEventType) -> DispatchKeyEventParams {
        DispatchKeyEventParams {
            modifiers: Some(self.modifiers),
            key: Some(self.key.key.into()),
            code: Some(self.key.code.into()),
            windows_virtual_key_code: Some(self.key.key_code),
            ..DispatchKeyEventParams::new(kind)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_types_its_text_unless_it_is_a_shortcut() {
        for (name, modifiers, text) in [
            ("a", 0, Some("a")),
            ("Space", 0, Some(" ")),
            ("Enter", 0, Some("\r")),
            ("Shift+A", 8, Some("A")),
            ("Control+a", 2, None),
            ("Shift+Alt+Meta+Tab", 13, None),
            ("Control++", 2, None),
            ("Escape", 0, None),
        ] {
            let down = KeyPress::parse(name).unwrap().down();
            assert_eq!((down.modifiers, down.text.as_deref()), (Some(modifiers), text), "{name}");
        }
    }

    #[test]
    fn an_unknown_key_is_refused_without_being_quoted() {
        for name in ["hunter2", "Control+", "Ctrl+hunter2"] {
            let error = KeyPress::parse(name).err().expect(name);
            assert!(!error.message.contains("hunter2"));
        }
    }
}
