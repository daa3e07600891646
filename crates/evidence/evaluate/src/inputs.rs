//! The files that a task names. They are read once, and watched for changes from then on.

use std::{
    fs::Metadata,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use readyproof_evidence_ledger::{Error, Ledger, MAX_ARTIFACT_MEBIBYTES, ReadOptions, ReadTurn};
use readyproof_evidence_model::{Artifact, Label, Task};
use readyproof_files::read_at_most;
use readyproof_json::Digest;

use crate::task_file::TaskFile;

pub struct Inputs {
    pub task: Task,
    pub candidate: Input,
    contract: Input,
    pub configuration: Input,
    pub corpus: Input,
    context: Vec<Input>,
}

pub struct Input {
    /// Its name in the record.
    pub name: String,
    /// As the task file gives it.
    pub path: String,
    pub bytes: Vec<u8>,
    pub sha256: Digest,
    full_path: PathBuf,
    stamp: WriteStamp,
}

/// Changes with every write to a file, even one that puts the same bytes back.
#[derive(PartialEq)]
struct WriteStamp {
    inode: u64,
    changed_seconds: i64,
    changed_nanoseconds: i64,
}

pub enum InputError {
    /// A file could not be read, and now waits in the manual queue.
    Queued(String),
    Failed(Error),
}

impl Inputs {
    pub async fn read(ledger: &Ledger, file: TaskFile) -> Result<Self, InputError> {
        let mut task = Task {
            task_id: file.task_id,
            run_id: file.run_id,
            kind: file.kind,
            resource: file.resource,
            contract_sha256: file.contract_sha256,
            deadline: file.deadline,
            budget_usd: file.budget_usd,
            // These two hold digests, so they are filled in once the files have been read.
            context_refs: Vec::new(),
            configuration: Label("".into()),
        };
        let candidate = Input::read(ledger, &task, "artifact", file.artifact).await?;
        let contract = Input::read(ledger, &task, "contract", file.contract).await?;
        let configuration = Input::read(ledger, &task, "configuration", file.configuration).await?;
        let corpus = Input::read(ledger, &task, "corpus", file.corpus).await?;
        let mut context = Vec::new();
        for path in file.context {
            context.push(Input::read(ledger, &task, &format!("context/{path}"), path).await?);
        }
        if contract.sha256 != task.contract_sha256 {
            let problem = "the contract is not the one whose digest the task gives; have the new one approved";
            return Err(Error::invalid(problem).into());
        }
        task.configuration = Label(configuration.label().into());
        task.context_refs = context.iter().map(Input::label).collect();
        Ok(Self { task, candidate, contract, configuration, corpus, context })
    }

    /// In the order that they have in the record.
    pub fn all(&self) -> impl Iterator<Item = &Input> {
        [&self.candidate, &self.contract, &self.configuration, &self.corpus].into_iter().chain(&self.context)
    }
}

impl Input {
    /// Tries as often as the ledger allows.
    async fn read(ledger: &Ledger, task: &Task, name: &str, path: String) -> Result<Self, InputError> {
        let full_path = ledger.root().join(&path);
        let options = ReadOptions { task: task.clone(), name: path.clone(), cost_usd: None, timeout_ms: None };
        let mut last_error = String::new();
        loop {
            if let ReadTurn::Queued { reason } = ledger.begin_read(&options).await? {
                return Err(InputError::Queued(format!("{path} could not be read ({reason}{last_error})")));
            }
            match read_at_most(&full_path, MAX_ARTIFACT_MEBIBYTES) {
                Ok((bytes, metadata)) => {
                    ledger.end_read(task, &path)?;
                    let sha256 = Digest::of_bytes(&bytes);
                    return Ok(Self {
                        name: name.into(),
                        path,
                        bytes,
                        sha256,
                        full_path,
                        stamp: WriteStamp::of(&metadata),
                    });
                }
                Err(error) => last_error = format!(": {error}"),
            }
        }
    }

    pub fn is_untouched(&self) -> bool {
        match read_at_most(&self.full_path, MAX_ARTIFACT_MEBIBYTES) {
            Ok((bytes, metadata)) => WriteStamp::of(&metadata) == self.stamp && bytes == self.bytes,
            Err(_) => false,
        }
    }

    /// Its path and its digest, as a bundle names it.
    pub fn label(&self) -> String {
        format!("{}@{}", self.path, self.sha256)
    }

    pub fn file_name(&self) -> &str {
        Path::new(&self.path).file_name().and_then(|name| name.to_str()).unwrap_or(&self.path)
    }

    pub fn artifact(&self) -> Artifact {
        Artifact { name: self.name.clone(), sha256: self.sha256, path: Some(self.path.clone()) }
    }
}

impl WriteStamp {
    fn of(metadata: &Metadata) -> Self {
        Self { inode: metadata.ino(), changed_seconds: metadata.ctime(), changed_nanoseconds: metadata.ctime_nsec() }
    }
}

impl From<Error> for InputError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
