//! An SDK's `adapter.json`, and the processes that it names.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{self, Path, PathBuf},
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
    pub(crate) language: String,
    pub(crate) lifecycle_client: Vec<String>,
    pub(crate) lifecycle_server: Vec<String>,
    /// The optional parts of the contract that it has.
    #[serde(default)]
    pub(crate) features: Vec<String>,
    /// Where its commands run.
    #[serde(default)]
    pub(crate) cwd: PathBuf,
}

impl Adapter {
    pub(crate) fn read(file: &Path, cwd: Option<&Path>) -> Result<Self> {
        let mut adapter: Self = read_json_file(file)?;
        adapter.cwd = match cwd {
            Some(cwd) => absolute(cwd)?,
            None => sdk_root(file)?,
        };
        Ok(adapter)
    }

    /// The command, with a relative path to its program made to start from `cwd`. A stdio client of
    /// another SDK can then start it from anywhere.
    pub(crate) fn resolve(&self, command: &[String]) -> Vec<String> {
        let mut command = command.to_vec();
        if let Some(program) = command.first_mut()
            && program.contains('/')
        {
            *program = self.cwd.join(&program).to_string_lossy().into();
        }
        command
    }

    /// Starts one of its commands, whose output goes to the file `log`.
    pub(crate) fn spawn(
        &self,
        command: &[String],
        config: &Path,
        environment: &[(&str, &str)],
        input: Stdio,
        log: &Path,
    ) -> Result<Supervised> {
        let resolved = self.resolve(command);
        let (program, arguments) = resolved.split_first().ok_or("the adapter has an empty command")?;
        let mut command = Command::new(program);
        command.args(arguments).arg("--config").arg(config);
        command.stdin(input).current_dir(&self.cwd).envs(environment.iter().copied());
        spawn_with_log(command, log).map_err(|error| format!("`{program}` could not be started: {error}"))
    }
}

/// The folder of the adapter's file, or its parent if that folder is named `interop`.
fn sdk_root(file: &Path) -> Result<PathBuf> {
    let mut root = absolute(file)?;
    root.pop();
    if root.ends_with("interop") {
        root.pop();
    }
    Ok(root)
}

fn absolute(path: &Path) -> Result<PathBuf> {
    path::absolute(path).map_err(|error| format!("{}: {error}", path.display()))
}

fn spawn_with_log(mut command: Command, log: &Path) -> io::Result<Supervised> {
    let output = File::create(log)?;
    command.stdout(output.try_clone()?).stderr(output);
    Supervised::spawn(command, private_folder()?)
}

/// The last whole lines of a log, if there is one.
pub fn log_tail(log: &Path) -> Vec<String> {
    let Ok(mut file) = File::open(log) else { return Vec::new() };
    // The seek fails if the log is shorter, and then all of it is read.
    let starts_midway = file.seek(SeekFrom::End(-LOG_TAIL_BYTES)).is_ok();
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok();
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = text.lines();
    if starts_midway {
        // The first line is cut, and what is left of a secret in it could not be redacted.
        lines.next();
    }
    lines.map(String::from).collect()
}
