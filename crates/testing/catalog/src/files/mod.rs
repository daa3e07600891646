//! Loads a catalog from a folder tree of Markdown files.

mod assembly;
mod body;
mod document;
mod error;
mod folder;
mod frontmatter;
mod role;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use self::error::LoadError;
use self::{assembly::Assembly, folder::Folder};
use crate::{model::Catalog, validate};

pub fn load(directory: &Path) -> Result<Catalog, LoadError> {
    let Assembly { catalog, sources } = Assembly::of(Folder::read(directory)?);
    if catalog.tests.is_empty() {
        return Err(LoadError::new(directory, 1, "this folder holds no tests; is it the right one?"));
    }
    validate::check(&catalog).map_err(|problem| sources[&problem.entry].error(&problem.key, &problem.message))?;
    Ok(catalog)
}
