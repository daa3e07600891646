//! Finds the files of the project's own that an import can load.
//!
//! Plain Node and a TypeScript loader can disagree on that, and either may be the one that runs the
//! host. An approval covers what each of them would load.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use oxc_resolver::{ResolveContext, ResolveOptions, Resolver, TsConfig, TsconfigDiscovery};
use percent_encoding::percent_decode_str;

use super::module::Import;

pub struct Resolvers<'r> {
    root: &'r Path,
    for_import: ByPreference,
    for_require: ByPreference,
    /// A loader such as tsx applies the project's `tsconfig.json` to every file, included or not.
    project_tsconfig: Option<Arc<TsConfig>>,
}

/// Which of `a.js` and `a.ts` is taken, where both are there.
struct ByPreference {
    javascript_first: Resolver,
    typescript_first: Resolver,
}

impl<'r> Resolvers<'r> {
    pub fn new(root: &'r Path) -> Self {
        let shared = Resolver::new(ResolveOptions::default());
        let resolver = |condition, extensions| shared.clone_with_options(options(condition, extensions));
        let under = |condition| ByPreference {
            javascript_first: resolver(
                condition,
                [".js", ".json", ".ts", ".tsx", ".jsx", ".mjs", ".cjs", ".mts", ".cts"],
            ),
            typescript_first: resolver(
                condition,
                [".ts", ".tsx", ".mts", ".cts", ".js", ".json", ".jsx", ".mjs", ".cjs"],
            ),
        };
        let nearest = root.ancestors().map(|folder| folder.join("tsconfig.json")).find(|path| path.is_file());
        // No loader can use one that is faulty.
        let project_tsconfig = nearest.and_then(|path| shared.resolve_tsconfig(path).ok());
        Self { root, for_import: under("import"), for_require: under("require"), project_tsconfig }
    }

    /// There are none for a built-in module or an installed package, which the lock file answers for.
    pub fn own_files(&self, importer: &Path, import: &Import) -> Result<BTreeSet<PathBuf>, String> {
        let mut specifier = import.specifier.as_str().into();
        // We are not the project's source, even where we are linked into it.
        if import.specifier.split('/').next() == Some("readyproof") {
            return Ok(BTreeSet::new());
        }
        if import.specifier.starts_with(['.', '/']) && !import.is_require {
            specifier = percent_decode_str(&import.specifier).decode_utf8_lossy();
        }
        let by_preference = if import.is_require { &self.for_require } else { &self.for_import };
        let mut resolvers = vec![&by_preference.javascript_first];
        if is_typescript(importer) {
            resolvers.push(&by_preference.typescript_first);
        }
        let mut tsconfigs = vec![None];
        if !import.is_by_path() {
            let importers_own = by_preference.javascript_first.find_tsconfig(importer).ok().flatten();
            tsconfigs.extend([importers_own, self.project_tsconfig.clone()].into_iter().filter(Option::is_some));
        }

        let folder = importer.parent().unwrap_or(importer);
        let mut files = BTreeSet::new();
        for resolver in resolvers {
            for tsconfig in &tsconfigs {
                let mut context = ResolveContext::default();
                if let Ok(found) = resolver.resolve_with_context(folder, &specifier, tsconfig.as_deref(), &mut context)
                {
                    files.insert(found.into_path_buf());
                }
            }
        }
        if !import.is_by_path() {
            files.retain(|file| !self.is_installed(file));
        } else if files.is_empty() && !import.is_require {
            // A `require` may be a try at an optional file. If that file appears, the review ID changes.
            return Err(format!("`{}` is not there", import.specifier));
        }
        Ok(files)
    }

    /// A workspace's package is linked into `node_modules`, but its real path is elsewhere.
    fn is_installed(&self, real_path: &Path) -> bool {
        let from_root = pathdiff::diff_paths(real_path, self.root).unwrap_or(real_path.into());
        from_root.components().any(|part| part.as_os_str() == "node_modules")
    }
}

fn options(condition: &str, extensions: [&str; 9]) -> ResolveOptions {
    // TypeScript sources name each other by their output.
    let sources_of = |output: &str, sources: &[&str]| {
        let candidates = extensions.iter().filter(|extension| **extension == output || sources.contains(extension));
        (output.to_owned(), candidates.map(ToString::to_string).collect())
    };
    ResolveOptions {
        builtin_modules: true,
        condition_names: ["node", "node-addons", "module-sync", condition].map(String::from).into(),
        extensions: extensions.map(String::from).into(),
        extension_alias: vec![
            sources_of(".js", &[".ts", ".tsx"]),
            sources_of(".jsx", &[".tsx"]),
            sources_of(".mjs", &[".mts"]),
            sources_of(".cjs", &[".cts"]),
        ],
        // It would make the review ID depend on a variable of this machine.
        node_path: false,
        tsconfig: Some(TsconfigDiscovery::Auto),
        ..ResolveOptions::default()
    }
}

fn is_typescript(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["ts", "tsx", "mts", "cts"].iter().any(|known| extension == *known))
}
