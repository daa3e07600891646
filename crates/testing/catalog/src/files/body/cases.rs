//! Gathers the cases of a file, each with the prerequisites above it and a name of its own.

use std::collections::HashMap;

use super::{
    LineError,
    lines::Line,
    names, no_steps,
    outline::Chapter,
    reader::{self, Contents},
};

/// What the cases of a file share is copied into each, so a small file could otherwise fill the memory.
pub(in crate::files) const MAX_SHARED_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(in crate::files) struct Case {
    pub line: usize,
    /// Tells it from the other cases of its file, if there are any.
    pub slug: Option<String>,
    /// As the case itself gives it, such as `TC-01`.
    pub id: Option<String>,
    pub title: Option<String>,
    pub prerequisites: Vec<String>,
    pub steps: Vec<String>,
    pub expectations: Vec<String>,
}

impl Case {
    /// The number is the one that the worker sees beside the step.
    pub(super) fn expect_after_last_step(&mut self, expectation: &str) {
        self.expectations.push(match self.steps.len() {
            0 => expectation.into(),
            number => format!("After step {number}: {expectation}"),
        });
    }
}

pub(in crate::files) fn too_much_shared(line: usize) -> LineError {
    let limit = MAX_SHARED_BYTES >> 20;
    LineError::new(line, format!("what these cases share comes to over {limit} MiB once each has it; split the file"))
}

pub(super) fn collect(chapters: &[Chapter], lines: &[Line]) -> Result<Vec<Case>, LineError> {
    let read = |chapter: &Chapter| reader::read(&lines[chapter.lines.clone()]);
    let mut contents = chapters.iter().map(read).collect::<Result<Vec<_>, _>>()?;

    // Each case, with the innermost chapter that it shares with others.
    let mut cases: Vec<(Case, Option<usize>)> = Vec::new();
    let mut is_case = vec![false; chapters.len()];
    for (index, (chapter, Contents { own, rows, .. })) in chapters.iter().zip(&mut contents).enumerate() {
        if !own.steps.is_empty() {
            is_case[index] = true;
            let own = std::mem::take(own);
            cases.push((
                Case { line: chapter.line, title: chapter.title.clone().or(own.title.clone()), ..own },
                chapter.parent,
            ));
        }
        cases.extend(rows.drain(..).map(|case| (case, Some(index))));
    }
    if cases.is_empty() {
        return Err(no_steps(contents.iter().find_map(|contents| contents.steps_line).unwrap_or(1)));
    }
    cases.sort_by_key(|(case, _)| case.line);

    let enclosing = |innermost: Option<usize>| {
        let mut indices: Vec<_> = std::iter::successors(innermost, |&index| chapters[index].parent).collect();
        indices.reverse();
        indices
    };
    let mut is_group = vec![false; chapters.len()];
    cases.iter().flat_map(|(_, innermost)| enclosing(*innermost)).for_each(|index| is_group[index] = true);
    let are_several = cases.len() > 1;
    for (index, (chapter, contents)) in chapters.iter().zip(&contents).enumerate() {
        check_chapter(chapter, contents, is_case[index], is_group[index], are_several)?;
    }

    let group_slugs: Vec<_> = chapters.iter().map(group_slug).collect();
    let mut shared_bytes = 0;
    let mut lines_by_slug = HashMap::new();
    for (case, innermost) in &mut cases {
        let groups = enclosing(*innermost);
        let shared = || groups.iter().map(|&index| &contents[index].own);
        case.prerequisites.splice(..0, shared().flat_map(|group| group.prerequisites.clone()));
        case.expectations.splice(..0, shared().flat_map(|group| group.expectations.clone()));
        shared_bytes += shared()
            .flat_map(|group| &group.prerequisites)
            .map(|entry| entry.len() + size_of::<String>())
            .sum::<usize>();
        if shared_bytes > MAX_SHARED_BYTES {
            return Err(too_much_shared(case.line));
        }
        if are_several {
            let slug = slug(case, groups.iter().filter_map(|&index| group_slugs[index].as_deref()))?;
            if let Some(first) = lines_by_slug.insert(slug.clone(), case.line) {
                let problem =
                    format!("the case on line {first} is also called `{slug}`; give each its own title or ID");
                return Err(LineError::new(case.line, problem));
            }
            case.slug = Some(slug);
        }
    }
    Ok(cases.into_iter().map(|(case, _)| case).collect())
}

/// Refuses a chapter whose parts have no one case, or no one group of cases, to go to.
fn check_chapter(
    chapter: &Chapter,
    contents: &Contents,
    is_case: bool,
    is_group: bool,
    are_several: bool,
) -> Result<(), LineError> {
    let part_line = contents.first_part_line.unwrap_or(chapter.line);
    let has_expectations = !contents.own.expectations.is_empty();
    let is_stranded =
        chapter.is_afterword && !is_group && (is_case || has_expectations || !contents.own.prerequisites.is_empty());
    if is_case && is_group {
        let problem = "these steps stand above other test cases, and could be a case or be shared by those; \
                       give them a heading like the others, or call them `Preconditions`";
        return Err(LineError::new(contents.steps_line.unwrap_or(part_line), problem));
    }
    if is_stranded || (is_group && are_several && has_expectations) {
        let problem = "this stands outside the test cases of the file; \
                       put it under the heading of one, or put shared preconditions above them all";
        return Err(LineError::new(part_line, problem));
    }
    if let Some(line) = contents.closing_prerequisites.filter(|_| are_several) {
        let problem = "these preconditions could belong to the case above or to the next; put them before the steps";
        return Err(LineError::new(line, problem));
    }
    let is_file_title = chapter.level == 1 && contents.first_part_line.is_none();
    if !is_case && !is_group && !chapter.is_afterword && !is_file_title {
        return Err(no_steps(contents.steps_line.unwrap_or(chapter.line)));
    }
    Ok(())
}

/// A top-level heading is the file's title, which the file's own id already stands for.
fn group_slug(chapter: &Chapter) -> Option<String> {
    let title = chapter.title.as_deref().filter(|_| chapter.level > 1)?;
    Some(names::slug_of_title(title)).filter(|slug| !slug.is_empty())
}

fn slug<'g>(case: &Case, groups: impl Iterator<Item = &'g str>) -> Result<String, LineError> {
    let title = case.title.as_deref().unwrap_or_default();
    let id = case.id.as_deref().or(names::code(title)).map(names::slug).unwrap_or_default();
    // A bare number or a title may well come again in another group.
    if id.contains(char::is_alphabetic) {
        return Ok(id);
    }
    let own = if id.is_empty() { names::slug_of_title(title) } else { id };
    if own.is_empty() {
        return Err(LineError::new(case.line, "this test case has no name; give it a heading, a title or an ID"));
    }
    Ok(groups.map(|group| format!("{group}/")).collect::<String>() + &own)
}
