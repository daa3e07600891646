//! What can be known of the host without running it: its function names, and the bytes of every
//! local file that it imports.

mod dynamic;
mod module;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use readyproof_identity::Digest;
use readyproof_process::read_at_most;
use url::Url;

use self::module::Module;
use crate::error::{Error, Result};

const MAX_FILES: usize = 2000;
const MAX_MEBIBYTES: u64 = 16;

#[derive(PartialEq)]
pub struct HostSource {
    /// Every export that is not plainly a constant.
    pub functions: BTreeSet<String>,
    pub exports_runtime: bool,
    /// By path from the project's folder.
    pub files: BTreeMap<String, Digest>,
}

impl HostSource {
    pub fn read(root: &Path, host: &Path) -> Result<Self> {
        let mut source = Self { functions: BTreeSet::new(), exports_runtime: false, files: BTreeMap::new() };
        let mut queue = vec![(host.to_owned(), true)];
        while let Some((path, is_host)) = queue.pop() {
            let unreadable = |error| Error::at(&path, 1, format_args!("cannot read this file: {error}"));
            // Node resolves a module's imports from its real path.
            let real_path = path.canonicalize().map_err(unreadable)?;
            let name =
                pathdiff::diff_paths(&real_path, root).unwrap_or(real_path.clone()).to_string_lossy().into_owned();
            if source.files.contains_key(&name) {
                continue;
            }
            let over_limit = || {
                let problem =
                    format_args!("the host may import at most {MAX_FILES} local files of {MAX_MEBIBYTES} MiB each");
                Error::at(&path, 1, problem)
            };
            if source.files.len() == MAX_FILES {
                return Err(over_limit());
            }
            let read = File::open(&real_path).and_then(|file| read_at_most(file, MAX_MEBIBYTES));
            let (bytes, _) = read.map_err(|error| match error.kind() {
                ErrorKind::FileTooLarge => over_limit(),
                _ => unreadable(error),
            })?;
            source.files.insert(name, Digest::of_bytes(&bytes));

            let module = Module::parse(&real_path, &String::from_utf8_lossy(&bytes), is_host);
            let module = module.map_err(|error| Error::at(&path, error.line, error.problem))?;
            for (specifier, line) in &module.imports {
                let found = resolve(&real_path, specifier).map_err(|problem| Error::at(&path, *line, problem))?;
                queue.extend(found.map(|file| (file, false)));
            }
            if is_host {
                source.exports_runtime = module.exports.contains("runtime");
                source.functions = &module.exports - &module.constants;
            }
        }
        Ok(source)
    }
}

/// `None` is a package, which the lock file answers for.
fn resolve(importer: &Path, specifier: &str) -> std::result::Result<Option<PathBuf>, String> {
    if specifier.starts_with('#') {
        return Err(format!("an approval cannot follow `{specifier}`; import that file by its relative path"));
    }
    if !specifier.starts_with(['.', '/']) && !specifier.starts_with("file:") {
        return Ok(None);
    }
    let missing = || format!("`{specifier}` is not there");
    let url = Url::from_file_path(importer).ok().and_then(|importer| importer.join(specifier).ok());
    let path = url.and_then(|url| url.to_file_path().ok()).ok_or_else(missing)?;
    // `require` adds an extension, and TypeScript sources name each other by their output.
    let suffixed =
        ["", ".js", ".json", ".ts", "/index.js", "/index.ts"].map(|suffix| format!("{}{suffix}", path.display()));
    let typescript =
        path.extension().map(|extension| path.with_extension(extension.to_string_lossy().replace("js", "ts")));
    suffixed.into_iter().map(PathBuf::from).chain(typescript).find(|path| path.is_file()).map(Some).ok_or_else(missing)
}
