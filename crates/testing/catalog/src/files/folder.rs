//! Which files of a folder tree belong to the catalog, and in what order.

use std::{
    cmp::Ordering,
    fs,
    path::{Path, PathBuf},
};

use super::{document::Document, error::LoadError, role::Role};
use crate::validate::MAX_SECTION_DEPTH;

const INDEX_FILE: &str = "_index.md";

pub(super) struct Folder {
    /// The folder's `_index.md`, or an empty stand-in for it.
    pub index: Document,
    pub tests: Vec<Document>,
    pub folders: Vec<Folder>,
}

impl Folder {
    pub fn read(root: &Path) -> Result<Self, LoadError> {
        Ok(Self::read_below(root, "", &[])?.unwrap_or_else(|| Self::empty(root, "")))
    }

    fn empty(path: &Path, name: &str) -> Self {
        Self { index: Document::absent(path, name), tests: Vec::new(), folders: Vec::new() }
    }

    /// `name` is the path from the root. A folder with no catalog file below it, such as one that
    /// holds images, is not a section.
    fn read_below(path: &Path, name: &str, ancestors: &[PathBuf]) -> Result<Option<Self>, LoadError> {
        let unreadable = |error| LoadError::new(path, 1, format_args!("cannot read this folder: {error}"));
        let real_path = path.canonicalize().map_err(unreadable)?;
        if ancestors.contains(&real_path) {
            return Err(LoadError::new(path, 1, "this link leads back to a folder above it; break the cycle"));
        }
        if ancestors.len() > MAX_SECTION_DEPTH {
            return Err(LoadError::new(path, 1, format_args!("folders nest at most {MAX_SECTION_DEPTH} deep")));
        }
        let ancestors = [ancestors, &[real_path]].concat();

        let mut entries = fs::read_dir(path).map_err(unreadable)?.collect::<Result<Vec<_>, _>>().map_err(unreadable)?;
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        let mut folder = Self::empty(path, name);
        let mut has_index = false;
        for entry in entries {
            let entry_path = entry.path();
            let file_name = entry.file_name().to_string_lossy().into_owned();
            let entry_name = if name.is_empty() { file_name.clone() } else { format!("{name}/{file_name}") };
            let lower_case = file_name.to_lowercase();
            if lower_case.starts_with('.') || lower_case == "readme.md" || lower_case == "node_modules" {
                continue;
            }
            if entry_path.is_dir() {
                folder.folders.extend(Self::read_below(&entry_path, &entry_name, &ancestors)?);
            } else if lower_case == INDEX_FILE {
                if has_index {
                    return Err(LoadError::new(&entry_path, 1, "this folder has two `_index.md` files; keep one"));
                }
                has_index = true;
                let role = if name.is_empty() { Role::Catalog } else { Role::Section };
                folder.index = Document::read(&entry_path, &entry_name, name, role)?;
            } else if lower_case.ends_with(".md") {
                let stem = &entry_name[..entry_name.len() - ".md".len()];
                folder.tests.push(Document::read(&entry_path, &entry_name, stem, Role::Test)?);
            }
        }
        folder.tests.sort_by(execution_order);
        folder.folders.sort_by(|left, right| execution_order(&left.index, &right.index));
        if !has_index && folder.tests.is_empty() && folder.folders.is_empty() {
            return Ok(None);
        }
        Ok(Some(folder))
    }
}

/// Entries with an `order` come first; the rest, and ties, go by name with numbers read as numbers.
fn execution_order(left: &Document, right: &Document) -> Ordering {
    let order = |document: &Document| document.frontmatter.order.unwrap_or(f64::INFINITY);
    let name = |document: &Document| document.default_id.to_lowercase();
    order(left).total_cmp(&order(right)).then_with(|| alphanumeric_sort::compare_str(name(left), name(right)))
}
