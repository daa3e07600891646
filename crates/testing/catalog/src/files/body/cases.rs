//! Gathers the cases of a file, each with the prerequisites above it and a name of its own.

use std::collections::HashMap;

use readyproof_files::LineError;

use super::{
    case::Case,
    chapter::Chapter,
    lines::Line,
    names,
    problems::{MAX_SHARED_BYTES, no_steps, too_much_shared},
    reader::{self, Contents},
};

/// A chapter that has been read.
struct ReadChapter<'c> {
    chapter: &'c Chapter,
    contents: Contents,
    /// It has steps of its own.
    is_case: bool,
    /// It encloses cases.
    is_group: bool,
    /// Its share of the ids of those cases.
    group_slug: Option<String>,
}

struct FoundCase {
    case: Case,
    /// The index of the innermost chapter that it may share with other cases.
    group: Option<usize>,
}

pub(super) fn collect(chapters: &[Chapter], lines: &[Line]) -> Result<Vec<Case>, LineError> {
    let mut read = Vec::new();
    for chapter in chapters {
        let contents = reader::read(&lines[chapter.lines.clone()])?;
        let is_case = !contents.own.steps.is_empty();
        read.push(ReadChapter { chapter, contents, is_case, is_group: false, group_slug: group_slug(chapter) });
    }
    let found = take_cases(&mut read);
    if found.is_empty() {
        return Err(no_steps(read.iter().find_map(|chapter| chapter.contents.steps_line).unwrap_or(1)));
    }
    for case in &found {
        for index in case.groups(chapters) {
            read[index].is_group = true;
        }
    }
    let case_count = found.len();
    for chapter in &read {
        chapter.check(case_count)?;
    }

    let mut cases = Vec::new();
    let mut shared_bytes = 0;
    let mut lines_by_slug = HashMap::new();
    for found in found {
        let groups: Vec<_> = found.groups(chapters).into_iter().map(|index| &read[index]).collect();
        let mut case = found.case;
        // Innermost first, since each goes in front of the last.
        for group in groups.iter().rev() {
            let shared = &group.contents.own;
            case.prerequisites.splice(..0, shared.prerequisites.iter().cloned());
            case.expectations.splice(..0, shared.expectations.iter().cloned());
            shared_bytes += shared.prerequisites.iter().map(|entry| entry.len() + size_of::<String>()).sum::<usize>();
        }
        if shared_bytes > MAX_SHARED_BYTES {
            return Err(too_much_shared(case.line));
        }
        if case_count > 1 {
            let slug = slug(&case, &groups)?;
            if let Some(first) = lines_by_slug.insert(slug.clone(), case.line) {
                let problem =
                    format!("the case on line {first} is also called `{slug}`; give each its own title or ID");
                return Err(LineError::new(case.line, problem));
            }
            case.slug = Some(slug);
        }
        cases.push(case);
    }
    Ok(cases)
}

/// In the order of the file.
fn take_cases(chapters: &mut [ReadChapter]) -> Vec<FoundCase> {
    let mut found = Vec::new();
    for (index, ReadChapter { chapter, contents, is_case, .. }) in chapters.iter_mut().enumerate() {
        if *is_case {
            let mut case = std::mem::take(&mut contents.own);
            case.line = chapter.line;
            case.title = chapter.title.clone().or(case.title);
            found.push(FoundCase { case, group: chapter.parent });
        }
        for case in contents.rows.drain(..) {
            found.push(FoundCase { case, group: Some(index) });
        }
    }
    found.sort_by_key(|found| found.case.line);
    found
}

impl FoundCase {
    /// The indices of the chapters that enclose it, outermost first.
    fn groups(&self, chapters: &[Chapter]) -> Vec<usize> {
        let mut indices: Vec<_> = std::iter::successors(self.group, |&index| chapters[index].parent).collect();
        indices.reverse();
        indices
    }
}

impl ReadChapter<'_> {
    /// Refuses a chapter whose parts have no one case, or no one group of cases, to go to.
    fn check(&self, case_count: usize) -> Result<(), LineError> {
        let Self { chapter, ref contents, is_case, is_group, .. } = *self;
        let part_line = contents.first_part_line.unwrap_or(chapter.line);
        if is_case && is_group {
            let problem = "these steps stand above other test cases, and could be a case or be shared by those; \
                           give them a heading like the others, or call them `Preconditions`";
            return Err(LineError::new(contents.steps_line.unwrap_or(part_line), problem));
        }
        let has_expectations = !contents.own.expectations.is_empty();
        let has_parts = is_case || has_expectations || !contents.own.prerequisites.is_empty();
        let has_parts_after_cases = chapter.is_afterword && !is_group && has_parts;
        let has_shared_expectations = is_group && case_count > 1 && has_expectations;
        if has_parts_after_cases || has_shared_expectations {
            let problem = "this stands outside the test cases of the file; \
                           put it under the heading of one, or put shared preconditions above them all";
            return Err(LineError::new(part_line, problem));
        }
        if let Some(line) = contents.closing_prerequisites
            && case_count > 1
        {
            let problem =
                "these preconditions could belong to the case above or to the next; put them before the steps";
            return Err(LineError::new(line, problem));
        }
        let is_file_title = chapter.level == 1 && contents.first_part_line.is_none();
        if !is_case && !is_group && !chapter.is_afterword && !is_file_title {
            return Err(no_steps(contents.steps_line.unwrap_or(chapter.line)));
        }
        Ok(())
    }
}

fn group_slug(chapter: &Chapter) -> Option<String> {
    // A top-level heading is the file's title, which the file's own id already stands for.
    if chapter.level <= 1 {
        return None;
    }
    let slug = names::slug_of_title(chapter.title.as_deref()?);
    if slug.is_empty() { None } else { Some(slug) }
}

fn slug(case: &Case, groups: &[&ReadChapter]) -> Result<String, LineError> {
    let title = case.title.as_deref().unwrap_or_default();
    let id = case.id.as_deref().or(names::code(title)).map(names::slug).unwrap_or_default();
    // An id such as `TC-01` stands alone. A bare number or a title may come again in another group.
    if id.contains(char::is_alphabetic) {
        return Ok(id);
    }
    let own = if id.is_empty() { names::slug_of_title(title) } else { id };
    if own.is_empty() {
        return Err(LineError::new(case.line, "this test case has no name; give it a heading, a title or an ID"));
    }
    let mut path: Vec<_> = groups.iter().filter_map(|group| group.group_slug.as_deref()).collect();
    path.push(&own);
    Ok(path.join("/"))
}
