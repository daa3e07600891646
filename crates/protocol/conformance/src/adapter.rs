//! An SDK's `adapter.json`, and the processes that it names.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    process::Stdio,
};

use readyproof_exec::{Supervised, private_folder};
use readyproof_protocol_net::{Result, read_json_file};
use serde::Deserialize;
use tokio::process::Command;

const LOG_TAIL_BYTES: i64 = 1500;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Adapter {
    pub language: String,
    pub lifecycle_client: Vec<String>,
    pub lifecycle_server: Vec<String>,
    /// The optional parts of the contract that its client has.
    #[serde(default)]
    pub features: Vec<String>,
    #[serde(default)]
    pub cwd: PathBuf,
}

impl Adapter {
    /// Commands run in the SDK's root, which is above its `interop` folder.
    pub fn read(path: &Path, cwd: Option<PathBuf>) -> Result<Self> {
        let adapter: Self = read_json_file(path)?;
        let absolute = |path: &Path| std::path::absolute(path).map_err(|error| format!("{}: {error}", path.display()));
        let mut root = absolute(path)?;
        root.pop();
        if root.ends_with("interop") {
            root.pop();
        }
        Ok(Self { cwd: cwd.as_deref().map_or(Ok(root), absolute)?, ..adapter })
    }

    /// A program given by a relative path is found from the SDK's root, wherever it is started.
    pub fn resolved(&self, command: &[String]) -> Vec<String> {
        let mut command = command.to_vec();
        if let Some(program) = command.first_mut().filter(|program| program.contains('/')) {
            *program = self.cwd.join(&program).to_string_lossy().into();
        }
        command
    }

    /// Its output goes to the file `log`.
    pub fn spawn(
        &self,
        command: &[String],
        config: &Path,
        environment: &[(&str, &str)],
        log: &Path,
    ) -> Result<Supervised> {
        let resolved = self.resolved(command);
        let (program, arguments) = resolved.split_first().ok_or("the adapter has an empty command")?;
        let spawn = || {
            let (output, mut command) = (File::create(log)?, Command::new(program));
            command
                .args(arguments)
                .arg("--config")
                .arg(config)
                .current_dir(&self.cwd)
                .envs(environment.iter().copied());
            command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
            Supervised::spawn(command, private_folder()?)
        };
        spawn().map_err(|error| format!("`{program}` could not be started: {error}"))
    }
}

/// The last whole lines.
pub fn log_tail(log: &Path) -> Vec<String> {
    let mut bytes = Vec::new();
    let is_cut = File::open(log).is_ok_and(|mut file| {
        let is_cut = file.seek(SeekFrom::End(-LOG_TAIL_BYTES)).is_ok();
        file.read_to_end(&mut bytes).is_ok() && is_cut
    });
    String::from_utf8_lossy(&bytes).lines().skip(is_cut.into()).map(String::from).collect()
}
