//! A child process group, and a private folder for it, that cannot outlive this process.

use std::{
    env,
    fs::Permissions,
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
};

pub use tempfile::TempDir;
use tokio::process::{Child, Command};

/// Waits for its input to end, which happens however our process does, then kills the group and
/// removes the folder. No handler of ours could do that after a SIGKILL.
const REAPER: &str = r#"trap '' HUP INT TERM; read -r _; test -z "$1" || kill -s KILL -- "-$1"; rm -rf -- "$2" || { sleep 1; chmod -R u+rwX "$2"; rm -rf -- "$2"; }"#;

/// A socket's whole path holds about 100 bytes, of which our folder and Chromium's names in it take 64.
const MAX_SOCKET_PARENT_BYTES: usize = 40;

/// A temporary folder that only this user can enter.
pub fn private_folder() -> io::Result<TempDir> {
    private_folder_in(&env::temp_dir())
}

pub fn private_folder_in(parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("readyproof-").permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

/// A private folder whose path leaves room for a socket's name. It is in `/tmp` if `TMPDIR` is too long.
pub fn socket_folder() -> io::Result<TempDir> {
    if std::path::absolute(env::temp_dir())?.as_os_str().len() <= MAX_SOCKET_PARENT_BYTES {
        return private_folder();
    }
    // Where `/tmp` cannot be written, the longer path may still do.
    private_folder_in(Path::new("/tmp")).or_else(|_| private_folder())
}

/// A folder that is removed when this is dropped, or when the process ends in any way.
pub struct Reaped {
    pub path: PathBuf,
    reaper: Child,
}

impl Reaped {
    pub fn new() -> io::Result<Self> {
        Self::with_group(private_folder()?, "")
    }

    fn with_group(folder: TempDir, group: &str) -> io::Result<Self> {
        let reaper = Command::new("/bin/sh")
            .args(["-c", REAPER, "readyproof-reaper", group])
            .arg(folder.path())
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { path: folder.keep(), reaper })
    }

    pub async fn remove(mut self) {
        // Waiting closes the reaper's input.
        self.reaper.wait().await.ok();
    }
}

/// Dropping it ends the group too, but without waiting.
pub struct Supervised {
    pub child: Child,
    folder: Reaped,
}

impl Supervised {
    /// A group of its own also keeps Ctrl-C from reaching the child before cleanup has run.
    pub fn spawn(mut command: Command, folder: TempDir) -> io::Result<Self> {
        let child = command.process_group(0).kill_on_drop(true).spawn()?;
        let group = child.id().ok_or(io::ErrorKind::NotFound)?;
        Ok(Self { child, folder: Reaped::with_group(folder, &group.to_string())? })
    }

    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Resolves once the group has been killed and the folder removed.
    pub async fn end(mut self) {
        // A child that still runs is collected last, so that the group's id cannot pass to another
        // process before the kill.
        self.folder.remove().await;
        self.child.kill().await.ok();
    }
}
