//! The installed programs and packages that a candidate can read, beside its inputs.

use std::{
    fs,
    path::{Path, PathBuf},
};

use readyproof_exec::{Access, find_program};
use readyproof_files::read_text;

const SYSTEM: [&str; 10] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/opt/google/chrome",
    "/sys/devices/system/cpu",
    "/var/cache/fontconfig",
];

/// What programs need of `/etc`. The rest of it can hold credentials.
const SETTINGS: [&str; 23] = [
    "alternatives",
    "ca-certificates",
    "chromium",
    "chromium.d",
    "crypto-policies",
    "debian_version",
    "fonts",
    "group",
    "hosts",
    "ld.so.cache",
    "localtime",
    "mime.types",
    "nsswitch.conf",
    "os-release",
    "passwd",
    "pki/ca-trust",
    "pki/tls/cert.pem",
    "pki/tls/certs",
    "protocols",
    "services",
    "ssl/cert.pem",
    "ssl/certs",
    "ssl/openssl.cnf",
];
/// These folders of `/etc` have a version in their names.
const VERSIONED_SETTINGS: [&str; 2] = ["java", "python3"];

/// Scripts and test runners start these by name.
const INTERPRETERS: [&str; 3] = ["node", "python3", "python"];

/// The code of an installation. Its other parts, as in `~/.local` or `~/.cargo`, can hold credentials.
const CODE_FOLDERS: [&str; 4] = ["bin", "lib", "lib64", "libexec"];

const PYTHONS: [&str; 2] = ["python", "pypy"];
const VENV_FILE: &str = "pyvenv.cfg";

pub struct Tools<'a> {
    project: &'a Path,
    home: Option<&'a Path>,
    paths: Vec<PathBuf>,
}

impl<'a> Tools<'a> {
    /// What any command gets. Node looks for packages above the project, and above each of the `inputs`.
    pub fn common(project: &'a Path, inputs: &[PathBuf], access: &'a Access) -> Self {
        let home = access.variable("HOME").map(Path::new);
        let mut tools = Self { project, home, paths: SYSTEM.map(PathBuf::from).into() };
        tools.add_settings();
        let folders = inputs.iter().flat_map(|input| input.ancestors().skip(1)).chain(project.ancestors());
        for folder in folders {
            tools.add_parts(folder, &["node_modules"]);
        }
        tools.paths.extend(home.map(|home| home.join(".cache/ms-playwright")));
        for name in [".venv", "venv"] {
            tools.add_if_venv(&project.join(name));
        }
        for name in INTERPRETERS {
            tools.add_program(&[name.into()], access);
        }
        tools
    }

    /// A program that is not found is reported when it is to run.
    pub fn add_program(&mut self, argv: &[String], access: &Access) {
        let Ok(program) = find_program(argv, access) else { return };
        let Ok(real) = program.canonicalize() else { return };
        // A virtual environment's `python` is a link that leads out of it.
        for path in [&program, &real] {
            if let Some(prefix) = path.ancestors().nth(2) {
                self.add_if_venv(prefix);
            }
        }
        // A file of the project's own must be among the inputs.
        if !real.starts_with(self.project) {
            self.add_installation_of(&real);
            self.paths.push(program);
        }
    }

    pub fn into_paths(mut self) -> Vec<PathBuf> {
        self.paths.sort();
        self.paths.dedup();
        self.paths.retain(|path| path.exists());
        self.paths
    }

    fn add_settings(&mut self) {
        let folder = Path::new("/etc");
        self.paths.extend(SETTINGS.map(|name| folder.join(name)));
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if VERSIONED_SETTINGS.iter().any(|start| entry.file_name().to_string_lossy().starts_with(start)) {
                self.paths.push(entry.path());
            }
        }
    }

    fn add_if_venv(&mut self, folder: &Path) {
        let Ok(settings) = read_text(&folder.join(VENV_FILE), 1) else { return };
        if !self.is_installation(folder) {
            return;
        }
        self.add_parts(folder, &CODE_FOLDERS);
        self.add_parts(folder, &[VENV_FILE]);
        let mut fields = settings.lines().filter_map(|line| line.split_once('='));
        let base = fields.find(|(name, _)| name.trim() == "home").map(|(_, folder)| Path::new(folder.trim()));
        // Its `python` may be a copy, which finds its library through that setting.
        let pythons = [Some(folder.join("bin/python")), base.map(|base| base.join("python3"))];
        for python in pythons.into_iter().flatten() {
            if let Ok(real) = python.canonicalize()
                && real.is_file()
                && PYTHONS.iter().any(|start| name_of(&real).starts_with(start))
            {
                self.add_installation_of(&real);
                self.paths.push(python);
            }
        }
    }

    fn add_installation_of(&mut self, program: &Path) {
        let Some(folder) = program.parent() else { return };
        let Some(prefix) = folder.parent().filter(|prefix| self.is_installation(prefix)) else { return };
        if folder.ends_with("bin") {
            self.add_parts(prefix, &CODE_FOLDERS);
        } else if folder.ends_with("shims") {
            // A version manager such as pyenv chooses among the versions that it keeps beside them.
            self.paths.push(prefix.into());
        }
    }

    /// Whoever wrote the candidate may have put a link there. It counts only if it leads to such a part too.
    fn add_parts(&mut self, folder: &Path, names: &[&str]) {
        for path in names.iter().map(|name| folder.join(name)) {
            if path.canonicalize().is_ok_and(|real| names.contains(&name_of(&real))) {
                self.paths.push(path);
            }
        }
    }

    /// The home folder and the project can have a `bin` and a `lib` too.
    fn is_installation(&self, prefix: &Path) -> bool {
        let Ok(prefix) = prefix.canonicalize() else { return false };
        let home = self.home.and_then(|home| home.canonicalize().ok());
        !self.project.starts_with(&prefix) && !home.is_some_and(|home| home.starts_with(&prefix))
    }
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
