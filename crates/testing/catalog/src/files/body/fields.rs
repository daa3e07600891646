//! The names that teams give to the fields of a test case, in headings, labels and tables alike.

use std::{collections::HashMap, sync::LazyLock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Prerequisites,
    /// Loaded with the prerequisites.
    Data,
    Steps,
    /// What one step does.
    Action,
    Expectations,
    Id,
    Title,
    Notes,
    /// For people, under a name that only test cases use, such as `Actual Result`.
    Record,
    /// For people, under a name that an application may use as well, such as `Priority`.
    Detail,
    /// `Status`, which may also be something that the application shows.
    Status,
    /// `Result`, which some teams use for what should happen and others for what did.
    Outcome,
}

/// Words that may stand before any name. Only the first that fits is taken off.
const NAME_PREFIXES: [&str; 7] = ["test case ", "testcase ", "test ", "common ", "shared ", "global ", "general "];

/// Each also stands for its plural.
const NAMES: [(Field, &str); 12] = [
    (
        Field::Prerequisites,
        "prerequisite, pre requisite, precondition, pre condition, prereq, pre req, setup, set up, assumption, \
         background, initial condition, initial state, entry criteria, dependency, dependencies",
    ),
    (Field::Data, "test data, data, input, input data, test input, input value"),
    (
        Field::Steps,
        "step, procedure, step to reproduce, step to execute, step to test, step to perform, step to follow, \
         reproduction step, repro step, execution step, testing step, scenario step, manual step, \
         step and result, step and expected result, step expected result, action and expected result",
    ),
    (Field::Action, "action, user action, step action, action step, step description, step detail, instruction"),
    (
        Field::Expectations,
        "expectation, expect, expected, expected result, expected outcome, expected behavior, expected behaviour, \
         expected output, expected response, expected system response, result expected, what you should see, \
         final expected result, overall expected result, acceptance criteria, pass criteria, success criteria",
    ),
    (Field::Id, "id, tc, tc id, tcid, tc no, case id, test no, test number, identifier, scenario id"),
    (Field::Title, "title, name, test, case, test case, testcase, scenario, summary"),
    (Field::Notes, "note, description, comment, remark, additional note, important note, note comment"),
    (
        Field::Record,
        "actual, actual result, actual outcome, actual behavior, actual behaviour, actual output, observed result, \
         pass fail, postcondition, post condition, tested by, executed by, tester, test date, execution date, \
         date tested, test type, test objective, automation status",
    ),
    (
        Field::Detail,
        "objective, purpose, goal, overview, introduction, scope, priority, severity, type, category, module, \
         feature, component, suite, tag, author, owner, created by, reviewed by, executor, date, created, updated, \
         last updated, version, environment, requirement, related requirement, reference, link, traceability, \
         user story, metadata, detail, information, attachment, screenshot, evidence, bug, bug id, bug link, \
         bug report id, defect, defect id, automated, automation, estimated time, history, revision history, \
         content, table of content, cleanup, clean up, teardown, tear down, pass, fail",
    ),
    (Field::Status, "status, execution status, status pass fail"),
    (Field::Outcome, "result, outcome"),
];

/// Names that open a part only where nothing else could be meant, since prose uses them too.
const EVERYDAY_NAMES: &str = "setup, set up, assumption, background, initial state, dependency, dependencies, data, \
                              input, step, acceptance criteria, pass criteria, success criteria";

/// No name is longer, which bounds the work spent on each line.
pub(super) const MAX_NAME_BYTES: usize = 80;

impl Field {
    /// Reads `Steps`, `TEST STEPS:`, `**2. Steps**` and `Step(s)` alike.
    pub fn named(name: &str) -> Option<Self> {
        let name = normalized(name);
        if let Some(field) = FIELDS.get(&name) {
            return Some(*field);
        }
        let unprefixed = NAME_PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix))?;
        FIELDS.get(unprefixed).copied()
    }

    /// Whether the worker is given the field's text.
    pub fn is_loaded(self) -> bool {
        matches!(self, Self::Prerequisites | Self::Data | Self::Steps | Self::Action | Self::Expectations)
    }
}

static FIELDS: LazyLock<HashMap<String, Field>> = LazyLock::new(|| {
    let mut fields = HashMap::new();
    for (field, names) in NAMES {
        for name in names.split(", ") {
            fields.insert(normalized(name), field);
        }
    }
    fields
});

/// Splits `Expected result after step 2` or `Expected error` into the field and what narrows it.
pub(super) fn qualified(name: &str) -> Option<(Field, &str)> {
    let (first, rest) = name.split_once(' ')?;
    if first.eq_ignore_ascii_case("expected")
        && matches!(normalized(rest).as_str(), "error" | "error message" | "message" | "status code")
    {
        return Some((Field::Expectations, rest));
    }
    let at = [" after ", " for ", " when "].iter().filter_map(|word| name.find(word)).min()?;
    let head = &name[..at];
    let qualifier = &name[at + 1..];
    match Field::named(head)? {
        Field::Expectations if head.contains(' ') => Some((Field::Expectations, qualifier)),
        Field::Prerequisites if qualifier.starts_with("for all") || qualifier.starts_with("for every") => {
            Some((Field::Prerequisites, qualifier))
        }
        _ => None,
    }
}

/// The catalog's own names. The text under them is kept as typed.
pub(super) fn is_canonical(name: &str) -> bool {
    let name = name.trim_matches(|character: char| character.is_whitespace() || "#*_:".contains(character));
    ["prerequisites", "steps", "expectations", "notes", "description"].iter().any(|own| name.eq_ignore_ascii_case(own))
}

/// `Step` is such a name, and `Steps` is not.
pub(super) fn is_everyday(name: &str) -> bool {
    let normal = normalized(name);
    !name.to_lowercase().contains("steps") && EVERYDAY_NAMES.split(", ").any(|name| singular_words(name) == normal)
}

/// Such as `Expected screen`: too close to a part's name to pass over.
pub(super) fn is_near_miss(name: &str) -> bool {
    let lower_case = name.trim_matches(|character: char| "#*_: ".contains(character)).to_lowercase();
    let stems = ["expect", "prereq", "pre-req", "precond", "pre-cond"];
    let has_stem = stems.iter().any(|stem| lower_case.starts_with(stem));
    (has_stem && lower_case.split_whitespace().count() <= 2 && Field::named(name).is_none()) || is_misspelt(name)
}

/// One typing mistake away from a part's name.
pub(super) fn is_misspelt(name: &str) -> bool {
    // `Excepted` is two mistakes away from `Expected`, but so common that it counts as one.
    let normal = normalized(name).replace("excepted", "xpected");
    let parts = ["expected result", "expected outcome", "expectation", "precondition", "prerequisite"];
    let is_close = |part: &&str| part.len().abs_diff(normal.len()) <= 1 && strsim::osa_distance(part, &normal) <= 1;
    parts.iter().any(is_close) && Field::named(name).is_none()
}

/// What a tester writes after a run, or leaves to be filled in.
pub(super) fn is_verdict(value: &str) -> bool {
    let verdicts = "pass passed fail failed blocked skipped not run executed tested untested tbd todo n a x";
    value.len() <= MAX_NAME_BYTES && words(value).all(|word| verdicts.split(' ').any(|verdict| verdict == word))
}

/// As in `Priority: High`.
pub(super) fn is_rank(name: &str, value: &str) -> bool {
    let ranks = ["blocker", "critical", "high", "major", "medium", "normal", "minor", "low", "p0", "p1", "p2", "p3"];
    matches!(normalized(name).as_str(), "priority" | "severity")
        && words(value).all(|word| ranks.contains(&word.as_str()))
}

pub(super) fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Without case, markup, plurals, a number in front or a remark in brackets behind.
pub(super) fn normalized(name: &str) -> String {
    if name.len() > MAX_NAME_BYTES {
        return String::new();
    }
    let unremarked = match name.split_once('(') {
        Some((before, remark)) if remark.trim_end_matches(['*', '_', ':', ' ']).ends_with(')') => before,
        _ => name,
    };
    singular_words(&unremarked.trim_start_matches(|character: char| !character.is_alphabetic()).replace('&', " and "))
}

fn singular_words(text: &str) -> String {
    words(text).map(|word| word.strip_suffix('s').unwrap_or(&word).to_owned()).collect::<Vec<_>>().join(" ")
}
