//! Makes a need, removes it, and sees that it is gone.

use tokio_util::sync::CancellationToken;

use super::{scope::Scope, steps::Work};
use crate::declare::Part;

const NEVER_SEEN: &str = "`create` ran, but neither `exists` nor `remove` found what it made, which may be left; \
    mend them and run `readyproof sweep`, or give that `--forget` if nothing was made";

impl Scope {
    /// One that lasts for the run is made by the first attempt that needs it.
    pub async fn make(&self, need: &str, stop: &CancellationToken) -> Result<(), String> {
        let Some(run) = self.run.as_ref().filter(|_| self.setting.needs.get(need).is_for_run()) else {
            return self.make_once(need, stop).await;
        };
        let _making = run.making.lock().await;
        for each in self.setting.needs.in_order([need]) {
            run.make_once(each, stop).await?;
        }
        self.instances.lock().insert(need.into(), run.instance(need));
        Ok(())
    }

    async fn make_once(&self, need: &str, stop: &CancellationToken) -> Result<(), String> {
        if let Some(made) = self.progress(need).made {
            return made;
        }
        let made = self.create(need, stop).await.map_err(|problem| self.redact(&problem));
        self.change_progress(need, |progress| progress.made = Some(made.clone()));
        made
    }

    async fn create(&self, need: &str, stop: &CancellationToken) -> Result<(), String> {
        let declared = self.setting.needs.get(need);
        self.instance(need);
        // A variable that is lacking blocks this need, and not whichever other first happens to use it.
        for text in declared.all_texts() {
            self.require_variables(need, &text)?;
        }
        // `remove` runs even if `create` fails, and must not take what this attempt did not make.
        if declared.remove.is_some() && Work::new(self, need, Part::Exists, stop).holds_already().await {
            return Err("`exists` holds before `create`; put `${unique}` in its name, or remove what is there".into());
        }
        if declared.is_owed() {
            self.write_down(need).await?;
            self.change_progress(need, |progress| progress.is_owed = true);
        }
        if declared.is_made_by_scenario() && !self.setting.is_verification {
            return Ok(());
        }
        Work::new(self, need, Part::Create, stop).perform_all().await?;
        let seen = self.see(need, stop).await;
        if seen.is_err() && declared.is_owed() && !stop.is_cancelled() {
            self.change_progress(need, |progress| progress.unseen_by = Some(self.setting.needs.digest(need)));
            self.write_down(need).await?;
        }
        seen
    }

    pub async fn see(&self, need: &str, stop: &CancellationToken) -> Result<(), String> {
        Work::new(self, need, Part::Exists, stop).perform_all().await.map(drop)
    }

    /// Only absence counts: a `remove` that fails may have nothing to remove, and one that succeeds may do nothing.
    pub async fn remove(&self, need: &str, stop: &CancellationToken) -> Result<(), String> {
        if !self.progress(need).is_owed {
            return Ok(());
        }
        let removed = Work::new(self, need, Part::Remove, stop).perform_all().await;
        let mut gone = Work::new(self, need, Part::Exists, stop).require_absence(removed.is_err()).await;
        let progress = self.progress(need);
        let was_never_seen = progress.unseen_by == Some(self.setting.needs.digest(need));
        let has_missed = removed.is_err() || progress.has_removal_missed;
        match removed {
            Err(problem) if gone.is_err() => gone = Err(problem),
            // An `exists` that could not find it after `create` cannot show that it is gone.
            _ if gone.is_ok() && was_never_seen && has_missed => gone = Err(NEVER_SEEN.into()),
            _ => {}
        }
        if gone.is_ok() {
            gone = self.settle(need).await;
        }
        let gone = gone.map_err(|problem| self.redact(&problem));
        self.change_progress(need, |progress| progress.gone = Some(gone.clone()));
        gone
    }

    /// Removes what is still owed, each need before its parents, and then closes the scope's contexts.
    /// Gives the needs that are not gone, with why.
    pub async fn finish(&self, stop: &CancellationToken) -> Vec<(String, String)> {
        let needs = &self.setting.needs;
        let names: Vec<_> = self.progress.lock().keys().cloned().collect();
        let mut ordered = needs.in_order(names.iter().map(String::as_str));
        ordered.reverse();
        // One that goes with its parents can be seen to be gone only after them.
        ordered.sort_by_key(|need| needs.get(need).remove.is_none());
        let mut failures = Vec::new();
        for need in ordered {
            if self.progress(need).gone.is_none()
                && let Err(problem) = self.remove(need, stop).await
            {
                failures.push((need.into(), problem));
            }
        }
        if let Err(problem) = self.close_contexts().await {
            failures.push((crate::declare::BASE_URL.into(), problem));
        }
        self.work_folder.lock().take();
        failures
    }

    /// Whether it was seen to be gone. It holds too if it was never begun.
    pub fn require_gone(&self, need: &str) -> Result<(), String> {
        if let Some(run) = self.run.as_ref().filter(|_| self.setting.needs.get(need).is_for_run()) {
            return run.require_gone(need);
        }
        let progress = self.progress(need);
        match progress.gone {
            Some(gone) => gone,
            None if progress.is_owed => Err("its removal did not finish; run `readyproof sweep`".into()),
            None => Ok(()),
        }
    }
}
