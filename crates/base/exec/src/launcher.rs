//! Notices when the program that started this one has gone.
//!
//! A signal that is sent only to `npx` never reaches its command, which would go on with nobody to
//! stop it or to read its result.

use std::ffi::OsString;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

const PACKAGE_MANAGERS: [&str; 5] = ["npm", "npx", "pnpm", "yarn", "bun"];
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
    let mut system = System::new();
    let own_id = Pid::from_u32(std::process::id());
    let own = look_up(&mut system, own_id)?;
    if own.session_id() == Some(own_id) {
        return None;
    }
    let mut links = Vec::new();
    let mut child_id = own_id;
    let mut parent_id = own.parent()?;
    let mut watched = 0;
    // A package manager starts its command as `sh -c SCRIPT`, and a script may call another one.
    while let Some(parent) = look_up(&mut system, parent_id) {
        let is_own_parent = links.is_empty();
        links.push((child_id, parent_id));
        if is_package_manager(parent) || (is_own_parent && !is_shell(parent)) {
            watched = links.len();
        }
        let is_wrapper = is_shell(parent) && parent.cmd().get(1).is_some_and(|flag| flag == "-c");
        match parent.parent() {
            Some(grandparent_id) if is_wrapper || is_package_manager(parent) => {
                child_id = parent_id;
                parent_id = grandparent_id;
            }
            _ => break,
        }
    }
    links.truncate(watched);
    Some(links)
}

/// npm renames its process to the likes of `npm exec`. The others are scripts that Node runs.
fn is_package_manager(process: &Process) -> bool {
    let mut names = process.cmd().iter().take(2).map(program_name);
    names.any(|name| PACKAGE_MANAGERS.contains(&name.as_str()))
}

/// A script's process has the script's name, so its first argument is looked at.
fn is_shell(process: &Process) -> bool {
    process.cmd().first().is_some_and(|program| SHELLS.contains(&program_name(program).as_str()))
}

/// `bash` for a login shell's `-bash`, and `pnpm` for `/usr/lib/pnpm.cjs`.
fn program_name(argument: &OsString) -> String {
    let argument = argument.to_string_lossy();
    let path = argument.split(' ').next().unwrap_or_default();
    let file = path.rsplit('/').next().unwrap_or_default().trim_start_matches('-');
    file.split(['.', '-']).next().unwrap_or_default().into()
}

fn look_up(system: &mut System, id: Pid) -> Option<&Process> {
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::OnlyIfNotSet);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, wanted);
    system.process(id)
}
