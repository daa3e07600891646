//! Which scenarios a job is about. It looks at the project alone, never at readiness, so every
//! machine of a matrix divides the work the same way.

use std::collections::HashSet;

use readyproof_catalog::ValidCatalog;
use serde::Deserialize;
use ts_rs::TS;

use crate::{
    batch::Batch,
    error::{Error, ProjectErrorCode, Result},
    project::Project,
};

/// A scenario must match one value of each list that is given.
#[derive(Clone, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Selection {
    ids: Option<Vec<String>>,
    tags: Option<Vec<String>>,
    sections: Option<Vec<String>>,
    /// Such as `2/4`.
    #[ts(as = "Option<String>")]
    shard: Option<Shard>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Shard {
    pub number: usize,
    pub count: usize,
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        if let Some((number, count)) = text.split_once('/')
            && let (Ok(number), Ok(count)) = (number.parse(), count.parse())
            && (1..=count).contains(&number)
        {
            return Ok(Self { number, count });
        }
        Err("write a shard as `i/n`, with i from 1 to n")
    }
}

/// A scenario with all that it can be selected by.
struct Candidate<'p> {
    id: &'p str,
    /// Its own, its sections' and the catalog's.
    tags: Vec<&'p str>,
    sections: Vec<&'p str>,
}

impl<'p> Candidate<'p> {
    fn new(id: &'p str, catalog: &'p ValidCatalog) -> Self {
        let Some(test) = catalog.test(id) else { return Self { id, tags: Vec::new(), sections: Vec::new() } };
        let sections = catalog.sections_of(test);
        let mut descriptions = vec![&test.description, &catalog.as_written().description];
        descriptions.extend(sections.iter().map(|section| &section.description));
        let tags = descriptions.into_iter().flat_map(|description| description.tags.iter().flatten());
        Self {
            id,
            tags: tags.map(String::as_str).collect(),
            sections: sections.iter().map(|section| section.id.as_str()).collect(),
        }
    }
}

impl Selection {
    pub(crate) fn shard(&self) -> Option<Shard> {
        self.shard
    }

    pub(crate) fn of_all_shards(&self) -> Self {
        Self { shard: None, ..self.clone() }
    }

    pub(crate) fn shard_suffix(&self) -> String {
        self.shard.map(|Shard { number, count }| format!("-{number}-of-{count}")).unwrap_or_default()
    }

    /// Gives the selected test ids, and the batches that have any. Only a shard can leave them empty.
    pub(crate) fn of<'p>(
        &self,
        project: &'p Project,
        only_batch: Option<&str>,
    ) -> Result<(HashSet<&'p str>, Vec<Batch<'p>>)> {
        let mut batches = project.batches(only_batch)?;
        let candidates: Vec<_> = batches.iter().flat_map(|batch| &batch.scenarios).map(|each| each.id()).collect();
        let selected = self.apply(&candidates, &project.catalog)?;
        batches.retain(|batch| batch.scenarios.iter().any(|scenario| selected.contains(scenario.id())));
        Ok((selected, batches))
    }

    fn apply<'p>(&self, test_ids: &[&'p str], catalog: &'p ValidCatalog) -> Result<HashSet<&'p str>> {
        let candidates: Vec<_> = test_ids.iter().map(|id| Candidate::new(id, catalog)).collect();
        let ids = Filter::new("id", &self.ids, candidates.iter().map(|each| &each.id))?;
        let tags = Filter::new("tag", &self.tags, candidates.iter().flat_map(|each| &each.tags))?;
        let sections = Filter::new("section", &self.sections, candidates.iter().flat_map(|each| &each.sections))?;
        let is_selected =
            |each: &&Candidate| ids.passes(&[each.id]) && tags.passes(&each.tags) && sections.passes(&each.sections);
        let selected: Vec<_> = candidates.iter().filter(is_selected).map(|each| each.id).collect();
        if selected.is_empty() {
            let problem = "no scenario matches every part of the selection";
            return Err(Error::new(ProjectErrorCode::NothingSelected, problem));
        }
        let Shard { number, count } = self.shard.unwrap_or(Shard { number: 1, count: 1 });
        Ok(selected.into_iter().skip(number - 1).step_by(count).collect())
    }
}

/// One of a selection's lists. Without its list, a filter passes everything.
struct Filter<'s>(Option<HashSet<&'s str>>);

impl<'s> Filter<'s> {
    fn new<'k>(noun: &str, wanted: &'s Option<Vec<String>>, known: impl Iterator<Item = &'k &'k str>) -> Result<Self> {
        let Some(wanted) = wanted else { return Ok(Self(None)) };
        // A misspelt value beside a good one would otherwise leave its scenarios out unseen.
        let known: HashSet<&str> = known.copied().collect();
        if let Some(unknown) = wanted.iter().find(|value| !known.contains(value.as_str())) {
            let problem = format_args!("no scenario has the {noun} `{unknown}`");
            return Err(Error::new(ProjectErrorCode::NothingSelected, problem));
        }
        Ok(Self(Some(wanted.iter().map(String::as_str).collect())))
    }

    fn passes(&self, labels: &[&str]) -> bool {
        match &self.0 {
            Some(wanted) => labels.iter().any(|label| wanted.contains(label)),
            None => true,
        }
    }
}
