//! Runs one command, such as a worker, a probe or a candidate test, and ends its process group.

use std::{
    io,
    path::PathBuf,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    process::Command,
    time,
};
use tokio_util::sync::CancellationToken;

use crate::{
    access::Access,
    confine::{Confinement, Traffic, protect},
    log::PrivateLog,
    supervised::{Supervised, TempDir},
};

/// Of each stream. The rest is read and dropped, so the command never blocks on it.
pub const MAX_OUTPUT_BYTES: u64 = 8 << 20;

/// A process that left the group can hold the pipes open for ever.
const OUTPUT_GRACE: Duration = Duration::from_millis(300);

const CONFINEMENT_NEEDS: &str = "Linux 5.12 or later with user namespaces allowed";

pub struct Invocation<'a> {
    pub argv: &'a [String],
    pub access: &'a Access,
    pub stdin: String,
    /// Removed when the command ends, even if we are killed first.
    pub folder: TempDir,
    pub log: &'a PrivateLog,
    pub label: String,
    /// Without it, the command has this process's network, and every file that `access` does not protect.
    pub confinement: Option<&'a Confinement<'a>>,
}

pub struct Finished<T> {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub collected: T,
    pub traffic: Traffic,
}

impl<T> Finished<T> {
    /// Whether `stdout` may be only the start of what it printed.
    pub fn is_output_cut(&self) -> bool {
        self.stdout.len() as u64 >= MAX_OUTPUT_BYTES
    }
}

impl Invocation<'_> {
    /// `collect` runs once the command has exited, while its folder is still there. The result is
    /// `None` if `stop` came first. Either way the whole process group is ended.
    pub async fn run<T>(self, stop: impl Future, collect: impl FnOnce() -> T) -> Result<Option<Finished<T>>, String> {
        let Self { argv, access, stdin, folder, log, label, confinement } = self;
        let mut command = Command::new(find_program(argv, access)?);
        for argument in &argv[1..] {
            command.arg(access.expand_argument(argument)?);
        }
        command.env_clear().envs(&access.variables).current_dir(&access.folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let failed = |error: io::Error| format!("`{}` could not be run: {error}", argv[0]);
        let unconfined =
            |error| format!("`{}` could not be run confined, which needs {CONFINEMENT_NEEDS}: {error}", argv[0]);
        if let Some(protected) = &access.protected {
            protect(&mut command, protected, folder.path()).map_err(unconfined)?;
        }
        let connect = confinement
            .map(|confinement| confinement.apply(&mut command, folder.path()))
            .transpose()
            .map_err(unconfined)?;
        let is_confined = connect.is_some() || access.protected.is_some();
        let mut process = Supervised::spawn(command, folder)
            .map_err(|error| if is_confined { unconfined(error) } else { failed(error) })?;
        let network = connect.map(|connect| connect()).transpose().map_err(unconfined)?;

        if let Some(mut input) = process.child.stdin.take() {
            tokio::spawn(async move { input.write_all(stdin.as_bytes()).await });
        }
        let enough = CancellationToken::new();
        let stdout =
            tokio::spawn(record(process.child.stdout.take(), log.clone(), format!("{label} stdout"), enough.clone()));
        let stderr =
            tokio::spawn(record(process.child.stderr.take(), log.clone(), format!("{label} stderr"), enough.clone()));
        let exited = tokio::select! {
            status = process.wait() => Some((status, collect())),
            _ = stop => None,
        };
        process.end().await;
        tokio::spawn(async move {
            time::sleep(OUTPUT_GRACE).await;
            enough.cancel();
        });
        let (stdout, stderr) = tokio::join!(stdout, stderr);
        let Some((status, collected)) = exited else { return Ok(None) };
        Ok(Some(Finished {
            status: status.map_err(failed)?,
            stdout: stdout.unwrap_or_default(),
            stderr: stderr.unwrap_or_default(),
            collected,
            traffic: network.map(|network| network.traffic()).unwrap_or_default(),
        }))
    }
}

pub fn find_program(argv: &[String], access: &Access) -> Result<PathBuf, String> {
    let program = argv.first().ok_or("the command is empty; list the program and its arguments")?;
    which::which_in(program, access.variables.get("PATH"), &access.folder).map_err(|_| {
        let advice = if program.contains(char::is_whitespace) {
            "give the program and each argument as its own list item"
        } else {
            "install it, or correct its name"
        };
        format!("`{program}` is not on PATH or is not executable; {advice}")
    })
}

/// Gives what was written until the stream ended, or `enough` was cancelled.
async fn record(
    stream: Option<impl AsyncRead + Unpin>,
    log: PrivateLog,
    label: String,
    enough: CancellationToken,
) -> String {
    let Some(mut stream) = stream else { return String::new() };
    let mut kept = BufReader::new((&mut stream).take(MAX_OUTPUT_BYTES));
    let mut bytes = Vec::new();
    loop {
        let start = bytes.len();
        let read = enough.run_until_cancelled(kept.read_until(b'\n', &mut bytes)).await;
        log.write(&label, &String::from_utf8_lossy(&bytes[start..]));
        if !matches!(read, Some(Ok(1..))) {
            break;
        }
    }
    if let Some(Ok(1..)) = enough.run_until_cancelled(tokio::io::copy(&mut stream, &mut tokio::io::sink())).await {
        log.write(&label, "(the rest is over the limit, and was dropped)");
    }
    String::from_utf8_lossy(&bytes).into()
}
