//! Looks at the variables of the programs that started this one, which it may not have been passed.

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// Whether this process has one of the variables, or one above it was started with one.
pub fn is_set_here_or_above(names: &[&str]) -> bool {
    if names.iter().any(|name| std::env::var_os(name).is_some()) {
        return true;
    }
    let is_one = |entry: &str| entry.split_once('=').is_some_and(|(name, _)| names.contains(&name));
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::OnlyIfNotSet);
    let mut system = System::new();
    let mut id = Pid::from_u32(std::process::id());
    loop {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, wanted);
        let Some(process) = system.process(id) else { return false };
        if process.environ().iter().any(|entry| is_one(&entry.to_string_lossy())) {
            return true;
        }
        match process.parent() {
            Some(parent) if parent != id => id = parent,
            _ => return false,
        }
    }
}
