//! Checks the project's needs, and adds each scenario's to its test as hooks.

use std::{collections::HashMap, mem, path::Path, sync::Arc};

use readyproof_catalog::{HookPhase, ValidCatalog};
use readyproof_files::read_text;
use readyproof_needs::{Compiled, Fault, Needs, Surroundings};
use readyproof_steps::split_check_blocks;

use crate::{
    error::{Error, Result},
    file::{MAX_MEBIBYTES, ProjectFile},
};

#[derive(Default)]
pub struct ProjectNeeds {
    pub declared: Arc<Needs>,
    /// By test id.
    pub of_tests: Arc<HashMap<String, Arc<Compiled>>>,
}

impl ProjectNeeds {
    /// `path` is the project file's. It gives the catalog with the hooks in it.
    pub fn compile(
        file: &mut ProjectFile,
        path: &Path,
        catalog: ValidCatalog,
        surroundings: &Surroundings,
    ) -> Result<(Self, ValidCatalog)> {
        let declared = Needs::new(mem::take(&mut file.needs), surroundings).map_err(|fault| locate(fault, &[path]))?;
        file.variables_of_needs = declared.variables();
        let folder = path.with_file_name(&file.catalog);

        let mut of_tests = HashMap::new();
        // Most scenarios of a large project have the same needs and mention no value.
        let mut plain = HashMap::<Vec<String>, Arc<Compiled>>::new();
        for test in catalog.plan(|_| true).root.all_tests() {
            let listed: Vec<_> = test.needs.iter().map(|name| (*name).to_owned()).collect();
            let expectations: Vec<_> = test.expectations.iter().map(|text| split_check_blocks(text)).collect();
            let prose = expectations.iter().map(|(prose, _)| prose);
            let texts = test.prerequisites.iter().chain(test.steps).chain(prose).map(String::as_str);
            let texts: Vec<_> =
                texts.chain(test.instructions.iter().copied()).filter(|text| text.contains("${")).collect();
            let is_plain = texts.is_empty() && expectations.iter().all(|(_, blocks)| blocks.is_empty());
            let compile = || {
                let compiled = declared.compile(&listed, &texts)?;
                Ok(Compiled { checks: declared.authors_checks(&listed, test.expectations, surroundings)?, ..compiled })
            };
            let compiled = match plain.get(&listed) {
                Some(compiled) if is_plain => Arc::clone(compiled),
                _ => Arc::new(compile().map_err(|fault| in_test(fault, test.id, &catalog, &folder))?),
            };
            if is_plain {
                plain.insert(listed, Arc::clone(&compiled));
            }
            of_tests.insert(test.id.to_owned(), compiled);
        }

        let mut catalog = catalog.into_written();
        for test in &mut catalog.tests {
            let Compiled { before_each, after_each, .. } = &*of_tests[&test.id];
            let hooks = &mut test.settings.hooks;
            hooks.entry(HookPhase::BeforeEach).or_default().splice(..0, before_each.iter().cloned());
            hooks.entry(HookPhase::AfterEach).or_default().extend_from_slice(after_each);
        }
        let needs = Self { declared: declared.into(), of_tests: of_tests.into() };
        Ok((needs, ValidCatalog::new(catalog, "catalog")?))
    }
}

/// The fault may be in the test's own file, or in the `_index.md` of a section above it.
fn in_test(fault: Fault, test_id: &str, catalog: &ValidCatalog, folder: &Path) -> Error {
    let test = catalog.test(test_id).expect("the plan is of this catalog");
    let mut descriptions = vec![&test.description];
    descriptions.extend(catalog.sections_of(test).into_iter().map(|section| &section.description));
    descriptions.push(&catalog.as_written().description);
    let paths: Vec<_> =
        descriptions.iter().filter_map(|each| each.file.as_ref()).map(|file| folder.join(file)).collect();
    locate(fault, &paths)
}

/// An anchor can put a text in several needs, so the line is found by looking for the text: from the need's own
/// first line, or else from the top.
fn locate(fault: Fault, paths: &[impl AsRef<Path>]) -> Error {
    for path in paths.iter().map(AsRef::as_ref) {
        let text = read_text(path, MAX_MEBIBYTES).unwrap_or_default();
        let lines: Vec<_> = text.lines().collect();
        let declarations = lines.iter().position(|line| line.starts_with("needs:")).unwrap_or_default();
        let heading = fault.need.as_ref().map(|need| format!("{need}:"));
        let has_name =
            |index: &usize| heading.as_ref().is_some_and(|name| lines[*index].trim_start().starts_with(name));
        // A key inside another need may have the same name, but is indented further.
        let indentation = |index: &usize| lines[*index].len() - lines[*index].trim_start().len();
        let start = (declarations..lines.len()).filter(has_name).min_by_key(indentation).unwrap_or(declarations);
        let mut order = (start..lines.len()).chain(declarations..start).chain(0..declarations);
        let has_it =
            |index: &usize| lines[*index].contains(&fault.near) && !lines[*index].trim_start().starts_with("# ");
        if let Some(index) = order.find(has_it) {
            return Error::at(path, index + 1, &fault.problem);
        }
    }
    Error::at(paths.first().map_or(Path::new(""), AsRef::as_ref), 1, fault.problem)
}
