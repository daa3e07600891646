use std::collections::{BTreeMap, BTreeSet};

use proptest::{prelude::*, test_runner::RngSeed};
use readyproof_exec::{EnvironmentSources, Variables};
use readyproof_files::parse_yaml;

use super::{Need, Needs, Place, Surroundings, Text, fill, placeholders_in};

/// Every case may name these.
const GIVEN: &str = "
admin: { api: { url: /api } }
user: { values: { name: ann }, create: { http: /a }, exists: { http: /a }, remove: { http: /a } }
role: { signIn: { navigate: /in }, signedIn: { url: /, as: ann } }
kit: { api: { url: /api }, cli: { programs: [git, hg] }, probe: [http: /, command: [git]], tools: { t: { description: d, steps: reload } } }
";

fn declared(yaml: &str) -> Result<Needs, String> {
    let needs: Option<BTreeMap<String, Need>> = parse_yaml(&format!("{GIVEN}{yaml}")).map_err(|error| error.problem)?;
    let parse = |_| Ok(Variables::new());
    let folder = tempfile::tempdir().unwrap();
    let sources = EnvironmentSources { inherited: Variables::new(), files: Vec::new(), parse: &parse };
    let surroundings = Surroundings {
        environment: &sources.read(folder.path()).unwrap(),
        bound: &["BOUND".into()],
        functions: &BTreeSet::from(["make".into()]),
    };
    Needs::new(needs.unwrap(), &surroundings).map_err(|fault| fault.problem)
}

#[test]
fn sound_declarations_are_accepted() {
    for yaml in [
        "a: { needs: [user], create: { http: /a }, exists: { http: '/${user.name}' } }",
        "a: { create: { function: make }, exists: { http: '/${self.anything}' }, keep: true }",
        "a: { needs: [admin], scope: run, exists: { http: { by: admin, url: / } } }",
        "a: { values: { b: '$${not.one} ${UNSET} ${lower:-default} ${unique}' }, secrets: { c: '${random}' } }",
        "a: { exists: { http: '${BOUND}/${OTHER}' } }",
        "a: { needs: [role], exists: [navigate: /, back, press: Enter, tab: 1, expect: Saved] }",
    ] {
        assert_eq!(declared(yaml).err(), None, "{yaml}");
    }
}

#[test]
fn each_fault_is_named() {
    for (yaml, expected) in [
        ("a: { needs: [nobody] }", "there is no need `nobody`"),
        ("a: { needs: [b] }\nb: { needs: [a] }", "circle: a → b → a"),
        ("a: { values: { b: '${self.c}', c: '${a.b}' } }", "circle: b → c → b"),
        ("self: {}", "is taken"),
        ("a.b: {}", "only letters"),
        ("a: { value: {} }", "`value`"),
        ("a: { values: { b: x }, secrets: { b: y } }", "both a value and a secret"),
        // What is made must be seen, and removed.
        ("a: { create: { http: / }, keep: true }", "needs an `exists`"),
        ("a: { remove: { http: / } }", "needs a `create`"),
        ("a: { madeByScenario: true }", "needs a `remove`"),
        (
            "a: { madeByScenario: true, create: { http: / }, exists: { http: / }, remove: { http: / } }\nb: { needs: [a] }",
            "not there yet",
        ),
        (
            "a: { madeByScenario: true, create: { http: / }, exists: { http: { url: /, save: { id: /id } } }, \
             remove: { http: '/${self.id}' } }",
            "unknown in a run",
        ),
        ("a: { anonymous: true, scope: run }", "an anonymous role"),
        ("a: { create: { http: / }, exists: { http: / } }", "nothing removes"),
        ("a: { needs: [admin], create: { http: / }, exists: { http: / } }", "nothing removes"),
        ("a: { create: { http: / }, exists: { http: / }, remove: { http: / }, keep: true }", "choose one"),
        ("a: { exists: { navigate: / } }", "could not fail"),
        ("a: { exists: [] }", "at least one step"),
        ("a: { exists: { http: { method: DELETE, url: / } } }", "must only look"),
        ("a: { signIn: { navigate: / } }", "needs a `signedIn`"),
        ("a: { signedIn: { url: /, as: b } }", "needs a `signIn`"),
        ("a: { needs: [user], scope: run }", "give `user` `scope: run` too"),
        ("a: { needs: [b], scope: run }\nb: { values: { c: '${unique}' } }", "give `b` `scope: run` too"),
        // Placeholders.
        ("a: { values: { b: '${user.name}' } }", "list that in its `needs`"),
        ("a: { needs: [user], values: { b: '${user.nmae}' } }", "is no value"),
        ("a: { values: { b: '${uniqe}' } }", "is not `${unique}`"),
        ("a: { exists: { http: '/${random}' } }", "belongs in `secrets`"),
        ("a: { exists: { http: '/${input.b}' } }", "not among the `inputs`"),
        ("a: { api: { url: '${OTHER}/api' } }", "chooses a server"),
        ("a: { origins: ['https://${OTHER}'] }", "chooses a server"),
        ("a: { exists: { http: '${OTHER}/b' } }", "chooses a server"),
        // Steps.
        ("a: { exists: { clik: b } }", "there is no step `clik`"),
        ("a: { exists: { http: /, by: admin } }", "`by` stands beside `http`"),
        ("a: { exists: { http: { url: /, contain: b } } }", "`contain`"),
        ("a: { exists: { command: git status } }", "no shell"),
        ("a: { exists: { http: { by: admin, url: / } } }", "list that in its `needs`"),
        ("a: { needs: [admin], exists: { expect: { by: admin, text: b } } }", "that has `signIn`"),
        ("a: { needs: [user], exists: { http: { by: user, url: / } } }", "that has `api` or `signIn`"),
        ("a: { needs: [admin], exists: { command: { by: admin, run: [b] } } }", "that has `cli`"),
        ("a: { exists: { function: make } }", "only in `create`, `remove` and `signIn`"),
        ("a: { tools: { t: { description: d, steps: { function: make } } } }", "only in `create`"),
        ("a: { create: { function: mkae }, exists: { http: / }, keep: true }", "does not export `mkae`"),
        ("a: { exists: { http: { url: /, save: { b: no group } } } }", "one group"),
        ("a: { exists: { click: { target: b, save: { c: /d } } } }", "reads nothing to save"),
        ("a: { values: { b: c }, exists: { http: { url: /, save: { b: /b } } } }", "`b` is saved"),
        // Tools.
        ("a: { probe: { http: / } }", "no tool or secret to probe"),
        ("a: { cli: { programs: [] } }", "at least one program"),
        ("a: { tools: { report: { description: d, steps: reload } } }", "is taken"),
        ("a: { tools: { t: { description: d, inputs: { b: c }, steps: reload } }, probe: [t] }", "takes the inputs"),
        (
            "a: { exists: &s { http: { url: /, save: { id: /id } } }, tools: { t: { description: d, steps: *s } } }",
            "would replace the saved `id`",
        ),
    ] {
        let problem = declared(yaml).err().expect(yaml);
        assert!(problem.contains(expected), "{yaml}: {problem}");
    }
}

#[test]
fn a_scenario_may_mention_only_the_needs_that_it_lists() {
    let needs = declared("a: { needs: [user], tools: { t: { description: d, steps: reload } } }").ok().unwrap();
    for (listed, text, expected) in [
        ("user", "${user.name} $${user.other}", None),
        ("", "${PRICE} ${cart.total}", None),
        ("", "${user.name}", Some("not among the scenario's `needs`")),
        ("a", "${user.name}", Some("not among the scenario's `needs`")),
        ("user", "${user.nmae}", Some("is no value")),
        ("user", "${TOKEN}", Some("is not written `${NEED.NAME}`")),
        ("nobody", "", Some("there is no need")),
        ("a kit", "", Some("both have a tool `t`")),
    ] {
        let listed: Vec<_> = listed.split_whitespace().map(String::from).collect();
        let problem = needs.compile(&listed, &[text]).err().map(|fault| fault.problem);
        match (&problem, expected) {
            (Some(problem), Some(expected)) => assert!(problem.contains(expected), "{problem}"),
            _ => assert_eq!(problem.as_deref(), expected, "{listed:?} {text}"),
        }
    }
}

#[test]
fn parents_are_made_and_removed_but_only_listed_needs_give_roles_and_tools() {
    let needs = declared("a: { needs: [user, role, admin], create: { http: / }, exists: { http: / } }").ok().unwrap();
    let compiled = needs.compile(&["a".into(), "kit".into()], &[]).unwrap();
    let [before, after] = [&compiled.before_each, &compiled.after_each]
        .map(|hooks| hooks.iter().map(|hook| hook.id.trim_start_matches("need:")).collect::<Vec<_>>());
    assert_eq!(before, ["baseUrl", "user", "role", "admin", "a", "kit"]);
    assert_eq!(after, ["user", "baseUrl"]);
    let bindings: Vec<_> = compiled.bindings.iter().map(|binding| binding.id.to_string()).collect();
    let tools = ["kit:tool:http", "kit:tool:command git", "kit:tool:command hg", "kit:tool:t"];
    assert_eq!(bindings, [&["baseUrl", "user:exists", "a:exists"][..], &tools, &["a:gone", "user:gone"]].concat());
    assert_eq!(compiled.unprobed.iter().map(|(id, _)| id).collect::<Vec<_>>(), &tools[2..]);
}

#[test]
fn a_value_stays_text_wherever_it_is_put() {
    for (place, template, value, expected) in [
        (Place::Text, "${a.b} $${a.b}", "${a.b}", Some("${a.b} ${a.b}")),
        (Place::Url, "/r/${a.b}", "ann/x y?#", Some("/r/ann/x%20y%3F%23")),
        (Place::Url, "/r?q=${a.b}", "a/b&c=d", Some("/r?q=a%2Fb%26c%3Dd")),
        (Place::Url, "/${a.b}?q=${a.b}", "a/b", Some("/a/b?q=a%2Fb")),
        (Place::Url, "/r/${input.b}", "a/b", Some("/r/a%2Fb")),
        (Place::Url, "${a.b}/c", "http://localhost/", Some("http://localhost/c")),
        (Place::Url, "/r/${a.b}", "../admin", None),
        (Place::Target, "link \"${a.b}\"", "\" >> a", Some("link \"\\\" >> a\"")),
        (Place::Argument, "${a.b}", "$(id)", Some("$(id)")),
    ] {
        let filled = fill(template, place, |_| Ok(Some(Text::plain(value))));
        assert_eq!(filled.ok().map(|filled| filled.text).as_deref(), expected, "{template}");
    }
}

#[test]
fn what_is_made_from_a_secret_is_one_and_stays_off_command_lines() {
    let with_secret = |place| fill("key=${a.b}", place, |_| Ok(Some(Text::secret("canary"))));
    assert!(with_secret(Place::Text).is_ok_and(|filled| filled.is_secret));
    assert!(with_secret(Place::Argument).is_err_and(|problem| !problem.contains("canary")));
}

fn joined(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn a_declaration_may_reach_each_limit_and_not_pass_it() {
    type Declaration = fn(usize) -> String;
    let chain = |count| format!("n0: {{}}\n{}", joined(count, |n| format!("n{}: {{ needs: [n{n}] }}\n", n + 1)));
    let hub = |count| {
        let parents = joined(count, |n| format!("n{n},"));
        format!("{}hub: {{ needs: [{parents}] }}", joined(count, |n| format!("n{n}: {{}}\n")))
    };
    let values = |count| format!("a: {{ values: {{ {} }} }}", joined(count, |n| format!("v{n}: x,")));
    let nested = |count| {
        let values = joined(count - 1, |n| format!("v{}: '${{self.v{n}}}',", n + 1));
        format!("a: {{ values: {{ v0: x, {values} }} }}")
    };
    let copies =
        |count| format!("a: {{ values: {{ b: {}, c: '{}' }} }}", "x".repeat(100_000), "${self.b}".repeat(count));
    let pattern =
        |bytes| format!("a: {{ exists: {{ http: {{ url: /, save: {{ b: ({}) }} }} }} }}", "x".repeat(bytes - 2));
    let limits: [(Declaration, usize, &str); 6] = [
        (chain, 100, "at most 100 needs"),
        (hub, 100, "at most 100 needs"),
        (values, 500, "at most 500 steps and values"),
        (nested, 32, "at most 32 deep"),
        (copies, 10, "over 1 MiB"),
        (pattern, 1000, "at most 1000 bytes"),
    ];
    for (yaml, limit, expected) in limits {
        assert_eq!(declared(&yaml(limit)).err(), None, "{expected}");
        let problem = declared(&yaml(limit + 1)).err().expect(expected);
        assert!(problem.contains(expected), "{problem}");
    }
}

#[test]
fn a_scenario_rests_on_few_needs_and_an_error_names_few() {
    let yaml = joined(101, |n| format!("n{n}: {{ needs: [admin] }}\n"));
    let needs = declared(&yaml).ok().unwrap();
    let problem = |listed: Vec<String>| needs.compile(&listed, &[]).err().map(|fault| fault.problem);
    let first = |count| (0..count).map(|n| format!("n{n}")).collect();
    assert_eq!(problem(first(99)), None);
    assert!(problem(first(100)).is_some_and(|problem| problem.contains("at most 100 needs")));
    assert!(problem(vec!["nobody".into()]).is_some_and(|problem| problem.ends_with(", and more")));
}

#[test]
fn a_text_that_its_values_make_huge_is_refused() {
    let with_copies =
        |count| fill(&"${a.b}".repeat(count), Place::Text, |_| Ok(Some(Text::plain("x".repeat(1 << 20)))));
    assert!(with_copies(16).is_ok());
    assert!(with_copies(17).is_err_and(|problem| problem.contains("at most 16 MiB")));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(1000) })]

    /// What is checked when a need is declared is then all that can be asked for when it is made.
    #[test]
    fn the_placeholders_that_are_found_are_those_that_are_filled(template in r"(\$\{|\$\{a\.b\}|:-|[$}{?/aé😀]){0,12}") {
        let asked = std::cell::RefCell::new(Vec::new());
        let filled = fill(&template, Place::Text, |placeholder| {
            asked.borrow_mut().push((placeholder.name.to_owned(), placeholder.default.is_some()));
            Ok(None)
        });
        prop_assert_eq!(filled.unwrap().text, template.replace("$${", "${"));
        prop_assert_eq!(asked.into_inner(), placeholders_in(&template));
    }

    #[test]
    fn no_value_changes_the_shape_of_a_url(value in r"(\.\.|%2e|\$\{|[./?#&=\\ aé\t]){1,6}") {
        let template = "http://app/r/${a.b}/end?q=${a.b}&last=1";
        let Ok(filled) = fill(template, Place::Url, |_| Ok(Some(Text::plain(&value)))) else { return Ok(()) };
        let url = url::Url::parse(&filled.text).unwrap();
        prop_assert_eq!(percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy(), format!("/r/{value}/end"));
        prop_assert_eq!(Vec::from_iter(url.query_pairs()), [("q".into(), value.as_str().into()), ("last".into(), "1".into())]);
    }
}
