//! `command` steps. With `by`, a command has only that need's programs and variables, and an empty folder.

use readyproof_exec::{Access, PrivateLog, private_folder};
use readyproof_worker::{CommandCheck, Finding};
use tokio::time;

use super::steps::{CALL_TIMEOUT, Miss, MissKind, Reading, Work};
use crate::declare::Place;

impl Work<'_> {
    pub(super) async fn run_command(&self, check: &CommandCheck, by: Option<&str>) -> Result<Reading, Miss> {
        let setting = &self.scope.setting;
        let by = by.or(setting.needs.get(self.need).cli.as_ref().map(|_| self.need));
        let access = match by {
            Some(by) => self.access_of(by, &check.run)?,
            None => Access::of_coordinator(&setting.environment, setting.root.clone()),
        };
        let folder = private_folder().map_err(|error| format!("cannot make a folder for it: {error}"))?;
        // Its output is logged only once the secrets are out of it.
        let no_log = PrivateLog::default();
        let running = check.run(access, String::new(), folder, &no_log, String::new());
        let late = |_| format!("it did not end within {} seconds", CALL_TIMEOUT.as_secs());
        let finished = time::timeout(CALL_TIMEOUT, running).await.map_err(late)??;
        let finding = check.judge(&finished);
        let status = format!("it ended with {}\n{}", finished.status, finished.stderr);
        let is_cut = finished.is_output_cut();
        let has_complained = !finished.status.success() && !finished.stderr.trim().is_empty();
        let reading = Reading { text: finished.stdout, status: Some(status.trim_end().into()), is_cut, has_complained };
        match finding {
            Finding::Holds => Ok(reading),
            Finding::DoesNotHold(reason) => Err(Miss { kind: MissKind::Absent, reason, reading }),
            Finding::Inconclusive(reason) => Err(Miss { kind: MissKind::Unclear, reason, reading }),
        }
    }

    fn access_of(&self, by: &str, run: &[String]) -> Result<Access, String> {
        let scope = self.scope;
        let cli = scope.setting.needs.get(by).cli.as_ref().ok_or_else(|| format!("`{by}` has no programs"))?;
        if !run.first().is_some_and(|program| cli.programs.contains(program)) {
            return Err(format!("`{by}` can run only {}", cli.programs.join(", ")));
        }
        // The user's own home would lend it their credentials and settings.
        let folder = scope.work_folder()?;
        let mut access = Access::of_worker(&scope.setting.environment, &[], folder.clone())
            .protecting(scope.setting.kept_from_worker.clone());
        access.set("HOME", &folder.to_string_lossy());
        for (name, template) in &cli.env {
            access.set(name, &scope.fill(by, template, Place::Text)?.text);
        }
        Ok(access)
    }
}
