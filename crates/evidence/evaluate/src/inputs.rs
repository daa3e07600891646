//! A task file, and the bytes of the inputs that it names.

use std::{
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::Duration,
};

use jiff::Timestamp;
use readyproof_evidence_model::{Artifact, Label, Record, Task};
use readyproof_files::read_at_most;
use readyproof_json::{Digest, parse, parse_strict};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{
    Ledger,
    error::{Error, Result},
    key_files::read_file,
    reads::Turn,
};

const MAX_INPUT_MEBIBYTES: u64 = 16;
const MAX_CONTEXT_FILES: usize = 100;

/// Paths start from the project's folder.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a task file")]
pub struct TaskFile {
    task_id: String,
    pub run_id: String,
    kind: String,
    resource: String,
    deadline: Timestamp,
    budget_usd: f64,
    /// Of the contract as it was approved.
    contract_sha256: Digest,
    contract: String,
    artifact: String,
    configuration: String,
    corpus: String,
    #[serde(default)]
    context: Vec<String>,
}

pub struct Input {
    pub artifact: Artifact,
    pub bytes: Vec<u8>,
    path: PathBuf,
    written: Written,
}

/// Changes with every write, even one that puts the same bytes back.
type Written = (u64, i64, i64);

pub struct Inputs {
    pub task: Task,
    pub all: Vec<Input>,
}

pub fn parse_json<T: DeserializeOwned>(name: &str, text: &str) -> Result<T> {
    let value = parse_strict(text.trim_start_matches('\u{FEFF}').as_bytes())
        .map_err(|error| Error::invalid(format_args!("{name}: {error}")))?;
    Ok(parse(name, &value.to_string())?)
}

pub fn read_bytes(path: &Path) -> io::Result<(Vec<u8>, Written)> {
    let (bytes, metadata) = read_at_most(path, MAX_INPUT_MEBIBYTES)?;
    Ok((bytes, (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())))
}

impl TaskFile {
    pub fn read(path: &Path) -> Result<Self> {
        let file: Self = parse_json("task", &read_file(path, 1)?)?;
        if file.context.len() > MAX_CONTEXT_FILES {
            return Err(Error::at(path)(format!("a task has at most {MAX_CONTEXT_FILES} `context` files")));
        }
        Ok(file)
    }
}

impl Input {
    pub fn is_untouched(&self) -> bool {
        read_bytes(&self.path).is_ok_and(|(bytes, written)| written == self.written && bytes == self.bytes)
    }

    pub fn label(&self) -> String {
        format!("{}@{}", self.artifact.path.as_deref().unwrap_or_default(), self.artifact.sha256)
    }
}

impl Inputs {
    pub fn named(&self, name: &str) -> &Input {
        self.all.iter().find(|input| input.artifact.name == name).expect("a task has its four inputs")
    }
}

impl Ledger {
    /// The inner error is the input that went to the manual queue.
    pub(crate) async fn read_inputs(&self, file: TaskFile) -> Result<std::result::Result<Inputs, String>> {
        let TaskFile {
            task_id,
            run_id,
            kind,
            resource,
            deadline,
            budget_usd,
            contract_sha256,
            contract,
            artifact,
            configuration,
            corpus,
            context,
        } = file;
        let task = Task {
            task_id,
            run_id,
            kind,
            resource,
            contract_sha256,
            context_refs: Vec::new(),
            deadline,
            budget_usd,
            configuration: Label("".into()),
        };
        let named =
            [("artifact", artifact), ("contract", contract), ("configuration", configuration), ("corpus", corpus)]
                .map(|(name, path)| (name.to_owned(), path));
        let mut inputs = Inputs { task, all: Vec::new() };
        for (name, relative) in
            named.into_iter().chain(context.into_iter().map(|path| (format!("context/{path}"), path)))
        {
            let path = self.root.join(&relative);
            let (bytes, written) = match self.read_patiently(&inputs.task, &relative, &path).await? {
                Ok(read) => read,
                Err(reason) => return Ok(Err(format!("{relative} could not be read ({reason})"))),
            };
            inputs.all.push(Input {
                artifact: Artifact { name, sha256: Digest::of_bytes(&bytes), path: Some(relative) },
                bytes,
                path,
                written,
            });
        }
        if inputs.named("contract").artifact.sha256 != contract_sha256 {
            return Err(Error::invalid(
                "the contract is not the one whose digest the task gives; have the new one approved",
            ));
        }
        inputs.task.configuration = Label(inputs.named("configuration").label().into());
        inputs.task.context_refs =
            inputs.all.iter().filter(|input| input.artifact.name.starts_with("context/")).map(Input::label).collect();
        Ok(Ok(inputs))
    }

    /// The paths of a record's inputs that are no longer what was evaluated.
    pub(crate) fn changed_inputs(&self, record: &Record) -> Vec<String> {
        let is_same = |path: &str, digest| {
            read_bytes(&self.root.join(path)).is_ok_and(|(bytes, _)| Digest::of_bytes(&bytes) == digest)
        };
        record
            .artifacts
            .iter()
            .filter_map(|artifact| artifact.path.clone().filter(|path| !is_same(path, artifact.sha256)))
            .collect()
    }

    async fn read_patiently(
        &self,
        task: &Task,
        name: &str,
        path: &Path,
    ) -> Result<std::result::Result<(Vec<u8>, Written), String>> {
        let mut last_error = String::new();
        loop {
            match self.begin_read(task, name, 0.0)? {
                Turn::Queued { reason } => return Ok(Err(reason + &last_error)),
                Turn::Attempt { wait_ms, .. } => tokio::time::sleep(Duration::from_millis(wait_ms)).await,
            }
            match read_bytes(path) {
                Ok(read) => return self.end_read(task, name).map(|()| Ok(read)),
                Err(error) => last_error = format!(": {error}"),
            }
        }
    }
}
