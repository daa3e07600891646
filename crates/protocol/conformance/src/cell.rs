//! One cell of the matrix: one client against one server, for one suite and one mode.

use std::{collections::HashSet, time::Duration};

use readyproof_exec::Reaped;
use readyproof_protocol_net::Result;
use readyproof_protocol_verify::Rule;

use crate::{
    adapter::Adapter,
    credentials::Credentials,
    duty::{Duty, Party},
    findings::Findings,
    mode::Mode,
    probes,
    result::{CellResult, Failure},
    rig::Rig,
    scenarios,
    selection::Selection,
};

const MIN_PATIENCE: Duration = Duration::from_secs(10);

pub struct Cell<'a> {
    pub client: &'a Adapter,
    pub server: &'a Adapter,
    /// The side that is judged. The other side is ours.
    pub tested: Party,
    pub mode: Mode,
    /// Probes that do not depend on authentication run only in the first mode of each transport.
    pub is_first_of_transport: bool,
    pub timeout: Duration,
    /// The duties that were asked for, and not skipped.
    pub duties: &'a HashSet<Duty>,
    /// False if only some duties were asked for, so that a cell may have nothing but probes.
    pub needs_scenarios: bool,
    pub selection: Selection,
}

impl Cell<'_> {
    pub fn name(&self) -> String {
        let Self { client, server, mode, selection, .. } = self;
        format!("{} client, {} server, {}, {}", client.language, server.language, selection.suite.name(), mode.name())
    }

    pub fn tests(&self, party: Party) -> bool {
        self.tested.covers(party)
    }

    pub fn wants(&self, duty: Duty) -> bool {
        self.tests(duty.party()) && self.duties.contains(&duty)
    }

    /// How long a peer that has started may stay silent. Silence is the one fault that takes time to see.
    pub fn patience(&self) -> Duration {
        MIN_PATIENCE.max(self.timeout / 30)
    }

    pub async fn run(&self, progress: &(dyn Fn(String) + Sync)) -> CellResult {
        let announce = |duty| progress(format!("The duty {duty} is broken: {}", self.name()));
        let mut findings = Findings::new(&announce);
        if let Err(problem) = self.run_in_new_folder(&mut findings).await {
            findings.fail(self.tested.general_duty(), Rule::Run, problem, Vec::new());
        }
        let Findings { failures, shown, is_verified, .. } = findings;
        CellResult {
            name: self.name(),
            client: self.client.language.clone(),
            server: self.server.language.clone(),
            suite: self.selection.suite,
            mode: self.mode,
            ok: (is_verified || !self.runs_scenarios()) && failures.is_empty(),
            is_verified,
            scenarios: self.selection.ids(),
            left_out: self.selection.left_out.clone(),
            failures,
            shown,
        }
    }

    fn runs_scenarios(&self) -> bool {
        self.needs_scenarios || !self.selection.scenarios().is_empty()
    }

    async fn run_in_new_folder(&self, findings: &mut Findings<'_>) -> Result<()> {
        let folder = Reaped::new().map_err(|error| format!("cannot make a folder: {error}"))?;
        let credentials = Credentials::new(self.mode, &folder.path)?;
        let rig = Rig::new(self, &folder.path, &credentials);
        if let Err(failure) = self.perform(&rig, findings).await {
            findings.add(failure);
        }
        for failure in &mut findings.failures {
            failure.message = credentials.redact(&failure.message);
            for line in &mut failure.timeline {
                *line = credentials.redact(line);
            }
        }
        folder.remove().await;
        Ok(())
    }

    /// The probes come first, since each names its duty more exactly than a scenario that it also breaks.
    async fn perform(&self, rig: &Rig<'_>, findings: &mut Findings<'_>) -> Result<(), Failure> {
        probes::probe_server(rig, findings).await?;
        probes::probe_client(rig, findings).await?;
        if self.runs_scenarios() {
            scenarios::run(rig, findings).await?;
        }
        Ok(())
    }
}
