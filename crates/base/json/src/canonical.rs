//! The RFC 8785 text of a value.

use std::{cell::RefCell, io, ops::Range};

use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter};

use crate::strict::MAX_EXACT_INTEGER;

pub fn canonical_json(value: &impl Serialize) -> serde_json::Result<String> {
    match plain_canonical(value) {
        Some(text) => Ok(text),
        None => serde_json_canonicalizer::to_string(&serde_json::to_value(value)?),
    }
}

/// Sorted, compact JSON is RFC 8785 as long as its numbers are small integers and its keys plain ASCII.
/// That covers nearly every value, and is several times quicker, since it builds no tree.
fn plain_canonical(value: &impl Serialize) -> Option<String> {
    let text = RefCell::default();
    let formatter = Sorting { text: &text, members: Vec::new(), first_members: Vec::new(), spare: Vec::new() };
    value.serialize(&mut serde_json::Serializer::with_formatter(SharedText(&text), formatter)).ok()?;
    String::from_utf8(text.into_inner()).ok()
}

struct SharedText<'t>(&'t RefCell<Vec<u8>>);

impl io::Write for SharedText<'_> {
    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.borrow_mut().extend_from_slice(bytes);
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Puts an object's members in order once they have been written. It errs on a value that is not plain.
struct Sorting<'t> {
    text: &'t RefCell<Vec<u8>>,
    /// Those of all the objects that are open, outermost first.
    members: Vec<Member>,
    /// Where each open object's members start in `members`.
    first_members: Vec<usize>,
    spare: Vec<u8>,
}

/// Where in the text a `"key":value` stands, and its key without the quotes.
struct Member {
    whole: Range<usize>,
    key: Range<usize>,
}

fn not_plain() -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Errs if two of the members have one key.
fn put_in_order(text: &mut [u8], members: &mut [Member], spare: &mut Vec<u8>) -> io::Result<()> {
    let key = |member: &Member| &text[member.key.clone()];
    let is_in_order = |members: &[Member]| members.is_sorted_by(|earlier, later| key(earlier) < key(later));
    if is_in_order(members) {
        return Ok(());
    }
    let start = members[0].whole.start;
    members.sort_unstable_by_key(key);
    if !is_in_order(members) {
        return not_plain();
    }
    spare.clear();
    for member in members {
        spare.extend_from_slice(&text[member.whole.clone()]);
        spare.push(b',');
    }
    spare.pop();
    text[start..].copy_from_slice(spare);
    Ok(())
}

impl Sorting<'_> {
    fn last_member(&mut self) -> &mut Member {
        self.members.last_mut().expect("a key has begun")
    }
}

impl Formatter for Sorting<'_> {
    fn begin_object<W: ?Sized + io::Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.first_members.push(self.members.len());
        writer.write_all(b"{")
    }

    fn begin_object_key<W: ?Sized + io::Write>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
        CompactFormatter.begin_object_key(writer, first)?;
        let start = self.text.borrow().len();
        self.members.push(Member { whole: start..start, key: start + 1..start + 1 });
        Ok(())
    }

    fn end_object_key<W: ?Sized + io::Write>(&mut self, _: &mut W) -> io::Result<()> {
        let text = self.text.borrow();
        let key = &mut self.last_member().key;
        key.end = text.len() - 1;
        // An escape would sort by how it is written, and other characters sort by UTF-16.
        if text[key.clone()].iter().all(|&byte| byte.is_ascii() && byte != b'\\') { Ok(()) } else { not_plain() }
    }

    fn end_object_value<W: ?Sized + io::Write>(&mut self, _: &mut W) -> io::Result<()> {
        let end = self.text.borrow().len();
        self.last_member().whole.end = end;
        Ok(())
    }

    fn end_object<W: ?Sized + io::Write>(&mut self, _: &mut W) -> io::Result<()> {
        let mut text = self.text.borrow_mut();
        let first = self.first_members.pop().expect("an object has begun");
        put_in_order(&mut text, &mut self.members[first..], &mut self.spare)?;
        self.members.truncate(first);
        text.push(b'}');
        Ok(())
    }

    fn write_i64<W: ?Sized + io::Write>(&mut self, writer: &mut W, value: i64) -> io::Result<()> {
        if value.unsigned_abs() <= MAX_EXACT_INTEGER { CompactFormatter.write_i64(writer, value) } else { not_plain() }
    }

    fn write_u64<W: ?Sized + io::Write>(&mut self, writer: &mut W, value: u64) -> io::Result<()> {
        if value <= MAX_EXACT_INTEGER { CompactFormatter.write_u64(writer, value) } else { not_plain() }
    }

    fn write_f32<W: ?Sized + io::Write>(&mut self, _: &mut W, _: f32) -> io::Result<()> {
        not_plain()
    }

    fn write_f64<W: ?Sized + io::Write>(&mut self, _: &mut W, _: f64) -> io::Result<()> {
        not_plain()
    }

    fn write_raw_fragment<W: ?Sized + io::Write>(&mut self, _: &mut W, _: &str) -> io::Result<()> {
        not_plain()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, json};

    use super::*;

    #[test]
    fn plain_values_get_the_text_that_the_general_form_gives() {
        let text: String = ('\0'..='\u{2030}').chain(['\u{FFFF}', '😀']).collect();
        let plain_keys = (' '..='\u{7F}').rev().filter(|key| !['"', '\\'].contains(key));
        let keys: Map<_, _> = plain_keys.map(|key| (format!("k{key}"), json!(-(1_i64 << 53)))).collect();
        let value = json!({ "b": [text, null, { "z": { "y": 1, "x": [] }, "k ": true, "k": 0 }], "a": keys, "": {} });
        assert_eq!(plain_canonical(&value), serde_json_canonicalizer::to_string(&value).ok());
    }

    #[test]
    fn other_values_are_left_to_the_general_form() {
        for (value, text) in [
            (json!({ "b": 1.0, "a": 1e21 }), r#"{"a":1e+21,"b":1}"#),
            (json!([(1_u64 << 53) + 1]), "[9007199254740992]"),
            (json!({ "A": 1, "\n": 2 }), r#"{"\n":2,"A":1}"#),
            (json!({ "\u{FFFF}": 1, "😀": 2 }), "{\"😀\":2,\"\u{FFFF}\":1}"),
        ] {
            assert_eq!(plain_canonical(&value), None);
            assert_eq!(canonical_json(&value).unwrap(), text);
        }
    }
}
