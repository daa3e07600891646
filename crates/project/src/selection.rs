//! Which scenarios a run is about. It looks at the project alone, never at readiness, so every
//! machine of a matrix divides the work the same way.

use std::collections::{HashMap, HashSet};

use readyproof_catalog::ValidCatalog;
use serde::Deserialize;

use crate::{
    error::{Error, Result},
    file::Scenario,
};

/// A scenario must match one value of each list that is given.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    ids: Option<Vec<String>>,
    tags: Option<Vec<String>>,
    sections: Option<Vec<String>>,
    shard: Option<Shard>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct Shard {
    number: usize,
    count: usize,
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        let parsed = text
            .split_once('/')
            .and_then(|(number, count)| Some(Self { number: number.parse().ok()?, count: count.parse().ok()? }));
        parsed
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or("write a shard as `i/n`, with i from 1 to n")
    }
}

impl Selection {
    pub fn shard_suffix(&self) -> String {
        self.shard.map(|Shard { number, count }| format!("-{number}-of-{count}")).unwrap_or_default()
    }

    /// Only a shard can leave it empty.
    pub fn apply<'s>(&self, mut scenarios: Vec<&'s Scenario>, catalog: &ValidCatalog) -> Result<Vec<&'s Scenario>> {
        let ancestry = catalog.ancestry();
        let (mut ids, mut tags, mut sections) = (HashMap::new(), HashMap::new(), HashMap::new());
        ids.extend(scenarios.iter().map(|scenario| (scenario.id(), vec![&scenario.test_id.value])));
        for test in catalog.tests().iter().filter(|test| ids.contains_key(test.id.as_str())) {
            let above = ancestry(test);
            let descriptions = above
                .iter()
                .map(|section| &section.description)
                .chain([&test.description, &catalog.as_written().description]);
            tags.insert(
                test.id.as_str(),
                descriptions.flat_map(|description| description.tags.iter().flatten()).collect(),
            );
            sections.insert(test.id.as_str(), above.iter().map(|section| &section.id).collect());
        }
        for (noun, wanted, labels) in
            [("id", &self.ids, &ids), ("tag", &self.tags, &tags), ("section", &self.sections, &sections)]
        {
            let Some(wanted) = wanted else { continue };
            // A misspelt value beside a good one would otherwise leave its scenarios out unseen.
            let known: HashSet<_> = labels.values().flatten().collect();
            if let Some(unknown) = wanted.iter().find(|value| !known.contains(value)) {
                return Err(Error::new("NOTHING_SELECTED", format_args!("no scenario has the {noun} `{unknown}`")));
            }
            let wanted: HashSet<_> = wanted.iter().collect();
            scenarios.retain(|scenario| {
                labels.get(scenario.id()).is_some_and(|own| own.iter().any(|label| wanted.contains(label)))
            });
        }
        if scenarios.is_empty() {
            return Err(Error::new("NOTHING_SELECTED", "no scenario matches every part of the selection"));
        }
        let Shard { number, count } = self.shard.unwrap_or(Shard { number: 1, count: 1 });
        Ok(scenarios.into_iter().skip(number - 1).step_by(count).collect())
    }
}
