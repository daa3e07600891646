//! What can be known of the host without running it: its function names, and the bytes of every
//! file of the project's own that it imports.

mod dynamic;
mod guarded;
mod module;
mod resolve;

use std::{
    collections::{BTreeMap, BTreeSet},
    io::ErrorKind,
    path::Path,
};

use readyproof_exec::Lines;
use readyproof_files::read_at_most;
use readyproof_json::Digest;
use serde::{Deserialize, Serialize};

use self::{guarded::Progress, module::Module, resolve::Resolvers};
use crate::error::{Error, Result};

const MAX_FILES: usize = 2000;
const MAX_MEBIBYTES: u64 = 16;

#[derive(Default, PartialEq, Deserialize, Serialize)]
pub struct HostSource {
    /// Every export that is not plainly a constant.
    pub functions: BTreeSet<String>,
    pub exports_runtime: bool,
    /// It mentions `process.loadEnvFile`, or imports a package of the `dotenv` family.
    pub loads_env_files: bool,
    /// By path from the project's folder.
    pub files: BTreeMap<String, Digest>,
    /// Which of those a package's name or an alias stands for, by `NAME in IMPORTER`. A `package.json`
    /// or a `tsconfig.json` can point a name at other code without any source file changing.
    pub named_imports: BTreeMap<String, BTreeSet<String>>,
}

impl HostSource {
    fn read_here(root: &Path, host: &Path, lines: &mut Lines) -> Result<Self> {
        let mut source = Self::default();
        let resolvers = Resolvers::new(root);
        let mut queue = vec![(host.to_owned(), true)];
        while let Some((path, is_host)) = queue.pop() {
            let unreadable = |error| Error::at(&path, 1, format_args!("cannot read this file: {error}"));
            // Node resolves a module's imports from its real path.
            let real_path = path.canonicalize().map_err(unreadable)?;
            let name = name_of(&real_path, root);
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
            let read = read_at_most(&real_path, MAX_MEBIBYTES);
            let (bytes, _) = read.map_err(|error| match error.kind() {
                ErrorKind::FileTooLarge => over_limit(),
                _ => unreadable(error),
            })?;
            source.files.insert(name.clone(), digest_of(&bytes));

            let text = String::from_utf8_lossy(&bytes);
            Progress::Parsing { file: path.display().to_string() }.send(lines);
            let module = Module::parse(&real_path, &text, is_host);
            let module = module.map_err(|error| Error::at(&path, error.line, error.problem))?;
            source.loads_env_files |= text.contains("loadEnvFile");
            Progress::Resolving { file: path.display().to_string() }.send(lines);
            for import in &module.imports {
                source.loads_env_files |= import.specifier.contains("dotenv");
                let found = resolvers.own_files(&real_path, import);
                let found = found.map_err(|problem| Error::at(&path, import.line, problem))?;
                if !import.is_by_path() && !found.is_empty() {
                    let targets = source.named_imports.entry(format!("{} in {name}", import.specifier)).or_default();
                    targets.extend(found.iter().map(|file| name_of(file, root)));
                }
                queue.extend(found.into_iter().map(|file| (file, false)));
            }
            if is_host {
                source.exports_runtime = module.exports.contains("runtime");
                source.functions = &module.exports - &module.constants;
            }
        }
        Ok(source)
    }
}

fn name_of(real_path: &Path, root: &Path) -> String {
    pathdiff::diff_paths(real_path, root).unwrap_or(real_path.into()).to_string_lossy().into_owned()
}

/// Git may check text out with CRLF, which means the same to JavaScript, in template literals too.
/// Like git, we take a file with a zero byte for binary.
fn digest_of(bytes: &[u8]) -> Digest {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => Digest::of_bytes(text.replace("\r\n", "\n").as_bytes()),
        _ => Digest::of_bytes(bytes),
    }
}
