//! `evidence init`: the keys, the policy, the settings and the enrolments of a new evidence chain.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use readyproof_evidence_ledger::{EnrolOptions, Error, KeyOptions, KeyPair, Ledger, Result, Waiting, generate_key};
use readyproof_evidence_model::{EVALUATE, REPLAY, RUN_SCENARIO, Role};
use readyproof_exec::{Confinement, Environment, EnvironmentSources, Variables};
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use crate::file::{FILE_NAME, ProjectFile};

const SETTINGS: &str = "evidence.yaml";
const POLICY: &str = "policy.json";
const PRINCIPALS: &str = "principals.json";
const OWNER: &str = "owner";
const AUTHORITY: &str = "authority";

#[derive(Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct EvidenceInitOptions {
    actor: String,
    reviewer: String,
    /// What the actor may evaluate on, with these variables and origins.
    resource: String,
    env: Vec<String>,
    origins: Vec<String>,
    /// For the keys. By default a folder in `~/.readyproof/keys` with the project's name.
    #[ts(optional)]
    folder: Option<PathBuf>,
}

#[derive(Serialize, TS)]
pub struct EvidenceInitResult {
    written: Vec<PathBuf>,
    keys: PathBuf,
    trust_root: PathBuf,
    /// The folder has a project file, whose runs now pass the gate.
    gates_runs: bool,
}

/// The files made so far. Dropping it removes them, so that a failure leaves nothing half set up.
#[derive(Default)]
struct Made(Vec<PathBuf>);

/// Works in the current folder, and never overwrites.
pub fn init_evidence(options: &EvidenceInitOptions) -> Result<EvidenceInitResult> {
    let project = Path::new(".").canonicalize().map_err(Error::at(Path::new(".")))?;
    let environment = Environment::of_process();
    let home = environment.non_empty("HOME").map(Path::new);
    let keys = keys_folder(options, &project, home)?;
    let names = [OWNER, AUTHORITY, &options.actor, &options.reviewer];
    require_free(&keys, names)?;
    Confinement::new(&options.origins).map_err(Error::invalid)?;
    let run_resource = run_resource()?;

    let mut made = Made::default();
    let [owner, authority, actor, reviewer] = names.map(|name| made.key(name, &keys));
    let (owner, authority, actor, reviewer) = (owner?, authority?, actor?, reviewer?);
    made.file(POLICY, &policy(options, run_resource.as_deref())?)?;
    made.file(PRINCIPALS, "[]\n")?;
    let [trust_root, actor_key, authority_key] =
        [&owner.public_key, &actor.private_key, &authority.private_key].map(|path| quoted(path, home));
    let settings = format!(
        "evidence:\n  policy: {POLICY}\n  principals: {PRINCIPALS}\n  trustRoot: {trust_root}\n  key: {actor_key}\n  \
         authority:\n    key: {authority_key}\n"
    );
    made.file(SETTINGS, &settings)?;

    // The settings name no variable of `.env`.
    let parse = |_| Ok(Variables::new());
    let sources = EnvironmentSources { inherited: environment.variables().clone(), files: Vec::new(), parse: &parse };
    let ledger = Ledger::open(Some(Path::new(SETTINGS)), sources, Waiting::briefly())?;
    for (name, role, pair) in [
        (AUTHORITY, Role::Authority, authority),
        (&options.actor, Role::Actor, actor),
        (&options.reviewer, Role::Reviewer, reviewer),
    ] {
        let owner_key = owner.private_key.clone();
        ledger.enrol(EnrolOptions { name: name.into(), role, public_key: pair.public_key, owner_key })?;
    }
    let written = std::mem::take(&mut made.0);
    Ok(EvidenceInitResult { written, keys, trust_root: owner.public_key, gates_runs: run_resource.is_some() })
}

fn keys_folder(options: &EvidenceInitOptions, project: &Path, home: Option<&Path>) -> Result<PathBuf> {
    let folder = match (&options.folder, home) {
        (Some(folder), _) => project.join(folder),
        (None, Some(home)) => home.join(".readyproof/keys").join(project.file_name().unwrap_or_default()),
        (None, None) => return Err(Error::invalid("`HOME` is not set; give `--folder` for the keys")),
    };
    // The folder may not be there yet.
    let real =
        folder.ancestors().find_map(|above| Some(above.canonicalize().ok()?.join(folder.strip_prefix(above).ok()?)));
    match real {
        Some(real) if !real.starts_with(project) => Ok(if options.folder.is_some() { real } else { folder }),
        _ => Err(Error::at(&folder)("the keys must be kept outside the project; give another `--folder`")),
    }
}

fn require_free(keys: &Path, names: [&str; 4]) -> Result<()> {
    let is_taken = |path: &PathBuf| path.symlink_metadata().is_ok();
    if let Some(taken) = [SETTINGS, POLICY, PRINCIPALS].map(PathBuf::from).into_iter().find(is_taken) {
        return Err(Error::at(&taken)("it exists, so nothing was written"));
    }
    for (position, name) in names.iter().enumerate() {
        if names[..position].contains(name) {
            return Err(Error::invalid(format_args!("`{name}` cannot have two roles; give another name")));
        }
        if let Some(taken) =
            ["pem", "pub.pem"].map(|ending| keys.join(format!("{name}.{ending}"))).into_iter().find(is_taken)
        {
            return Err(Error::at(&taken)("it exists, so nothing was written; give another `--folder`"));
        }
    }
    Ok(())
}

/// What a gated `readyproof run` asks for, if the folder has a project file.
fn run_resource() -> Result<Option<String>> {
    let path = Path::new(FILE_NAME);
    if path.symlink_metadata().is_err() {
        return Ok(None);
    }
    let file = ProjectFile::read(path).map_err(Error::invalid)?;
    if file.evidence.is_some() {
        return Err(Error::at(path)("it has an `evidence` block, so nothing was written"));
    }
    Ok(Some(format!("{}/{}", file.target.value, file.environment.value)))
}

fn policy(options: &EvidenceInitOptions, run_resource: Option<&str>) -> Result<String> {
    let EvidenceInitOptions { actor, resource, env, origins, .. } = options;
    let to_grant =
        |action| json!({ "identity": actor, "action": action, "resource": resource, "env": env, "origins": origins });
    let mut grants = vec![to_grant(EVALUATE), to_grant(REPLAY)];
    grants.extend(
        run_resource.map(|resource| json!({ "identity": actor, "action": RUN_SCENARIO, "resource": resource })),
    );
    Ok(serde_json::to_string_pretty(&json!({ "version": 1, "grants": grants }))? + "\n")
}

/// A path as a YAML string. `~/` lets the file be committed.
fn quoted(path: &Path, home: Option<&Path>) -> String {
    let in_home = home.and_then(|home| path.strip_prefix(home).ok()).map(|rest| Path::new("~").join(rest));
    json!(in_home.as_deref().unwrap_or(path).to_string_lossy()).to_string()
}

impl Made {
    fn key(&mut self, name: &str, folder: &Path) -> Result<KeyPair> {
        let pair = generate_key(&KeyOptions { name: name.into(), folder: folder.into() })?;
        self.0.extend([pair.private_key.clone(), pair.public_key.clone()]);
        Ok(pair)
    }

    fn file(&mut self, name: &str, text: &str) -> Result<()> {
        let path = Path::new(name);
        let mut file = File::create_new(path).map_err(Error::at(path))?;
        self.0.push(path.into());
        file.write_all(text.as_bytes()).map_err(Error::at(path))
    }
}

impl Drop for Made {
    fn drop(&mut self) {
        for path in &self.0 {
            fs::remove_file(path).ok();
        }
    }
}
