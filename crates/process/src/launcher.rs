//! Notices when the program that started this one has gone.
//!
//! A signal that is sent only to `npx` never reaches its command, which would go on with nobody to
//! stop it or to read its result.

use std::{env, ffi::OsStr};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

const SHELLS: [&str; 8] = ["sh", "ash", "bash", "dash", "fish", "ksh", "tcsh", "zsh"];

pub struct Launcher {
    /// Processes, each with the parent that it had. One whose parent ends is given another.
    links: Vec<(Pid, Pid)>,
}

impl Launcher {
    /// A command that was detached on purpose, or that a person's shell or script started, has none.
    /// It may have been put in the background to outlive them.
    pub fn find() -> Self {
        Self { links: links_to_launcher().unwrap_or_default() }
    }

    pub fn is_gone(&self) -> bool {
        let mut system = System::new();
        self.links.iter().any(|&(child, parent)| look_up(&mut system, child).and_then(Process::parent) != Some(parent))
    }
}

fn links_to_launcher() -> Option<Vec<(Pid, Pid)>> {
    let (mut system, own_id) = (System::new(), Pid::from_u32(std::process::id()));
    let own = look_up(&mut system, own_id)?;
    if own.session_id() == Some(own_id) {
        return None;
    }
    let parent_id = own.parent()?;
    let parent = look_up(&mut system, parent_id)?;
    if is_package_manager_shell(parent) {
        return Some(vec![(own_id, parent_id), (parent_id, parent.parent()?)]);
    }
    if is_shell(parent) { None } else { Some(vec![(own_id, parent_id)]) }
}

/// npm, pnpm and Yarn start a command as `sh -c SCRIPT`, and that shell outlives them.
fn is_package_manager_shell(process: &Process) -> bool {
    let (Ok(script), [_, flag, command, ..]) = (env::var("npm_lifecycle_script"), process.cmd()) else { return false };
    flag == "-c" && command.to_string_lossy().starts_with(&script)
}

/// A script's process has the script's name, so its first argument is looked at.
fn is_shell(process: &Process) -> bool {
    let program = process.cmd().first().map_or(process.name(), OsStr::new).to_string_lossy();
    // A login shell's name starts with a dash.
    program.rsplit(['/', '-']).next().is_some_and(|name| SHELLS.contains(&name))
}

fn look_up(system: &mut System, id: Pid) -> Option<&Process> {
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::OnlyIfNotSet);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, wanted);
    system.process(id)
}
