use proptest::{prelude::*, test_runner::RngSeed};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Digest, canonical_json, parse, parse_strict};

#[test]
fn a_fault_is_named_by_its_path_and_not_by_its_position_in_the_text() {
    #[derive(Debug, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Item {
        #[serde(rename = "sizes")]
        _sizes: Vec<u8>,
    }
    for (json, message) in [
        ("1", "items: invalid type: integer `1`, expected a sequence"),
        ("[{}]", "items[0]: missing field `sizes`"),
        (r#"[{"sizes":[1,300]}]"#, "items[0].sizes[1]: invalid value: integer `300`, expected u8"),
        (r#"[{"size":[]}]"#, "items[0].size: unknown field `size`, expected `sizes`"),
    ] {
        assert_eq!(parse::<Vec<Item>>("items", json).unwrap_err().to_string(), message);
    }
    assert_eq!(parse::<Item>("item", r#"{"sizes":1}"#).unwrap_err().path, "item.sizes");
}

#[test]
fn strict_json_has_one_reading() {
    for (json, is_accepted) in [
        (r#"{"a":1,"b":{"a":2}}"#, true),
        ("[9007199254740992,-9007199254740992,0.1]", true),
        (r#"{"a":1,"a":1}"#, false),
        (r#"[{"a":1,"\u0061":2}]"#, false),
        ("9007199254740993", false),
        ("-9007199254740993", false),
        ("1e300", false),
        (r#""\ud800""#, false),
    ] {
        assert_eq!(parse_strict(json.as_bytes()).is_ok(), is_accepted, "{json}");
    }
}

#[test]
fn a_digest_has_one_written_form() {
    let written = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(written.parse(), Ok(Digest::of_bytes(b"abc")));
    for other in [&written.to_uppercase(), &written[1..], &format!("{written}00"), ""] {
        assert!(other.parse::<Digest>().is_err(), "{other}");
    }
}

#[test]
fn a_digest_of_json_is_of_its_version_and_canonical_text() {
    assert_eq!(Digest::of_json("v1", &json!({ "b": 1, "a": 2 })), Digest::of_bytes(br#"["v1",{"a":2,"b":1}]"#));
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = prop::collection::vec(any::<char>(), 0..4).prop_map(String::from_iter);
    // Mostly what the quick form handles, with prefixes of each other and characters that sort around a quote.
    let plain_key = prop::collection::vec(prop::sample::select(vec!['a', 'b', ' ', '!', '#', '~']), 0..3);
    let key = prop_oneof![9 => plain_key.prop_map(String::from_iter), 1 => text.clone()];
    let leaf = prop_oneof![
        3 => Just(Value::Null),
        3 => any::<i32>().prop_map(Value::from),
        6 => text.prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<f64>().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 24, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((key.clone(), inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8785), failure_persistence: None, ..Default::default() })]

    #[test]
    fn canonical_text_is_what_another_implementation_gives(value in any_json()) {
        prop_assert_eq!(canonical_json(&value).unwrap(), serde_json_canonicalizer::to_string(&value).unwrap());
    }

    #[test]
    fn canonical_text_does_not_change_when_it_is_read_and_written_again(value in any_json()) {
        let text = canonical_json(&value).unwrap();
        prop_assert_eq!(canonical_json(&parse::<Value>("value", &text).unwrap()).unwrap(), text);
    }
}
