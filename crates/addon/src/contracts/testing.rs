//! The types of catalogs, runs, readiness and projects.

use readyproof_catalog::{Catalog, Description, Settings};
use readyproof_json::MisuseCode;
use readyproof_project::{
    AgentJob, HostPlan, JobFiles, JobMessage, MergeOptions, MergedRun, Preview, ProjectErrorCode, ProjectRun,
    ProjectStatus, ProjectSweep, Requirements, Scratchpad, Selection,
};
use readyproof_readiness::Request;
use readyproof_runner::{RunReport, RuntimeDeclaration};
use ts_rs::TypeVisitor;

use crate::calls::{Call, Reply};

pub fn types(declarations: &mut impl TypeVisitor) {
    declarations.visit::<MisuseCode>();
    declarations.visit::<Catalog>();
    declarations.visit::<Settings>();
    declarations.visit::<Description>();
    declarations.visit::<RuntimeDeclaration>();
    declarations.visit::<Call>();
    declarations.visit::<Reply>();
    declarations.visit::<RunReport>();
    declarations.visit::<Request>();
    declarations.visit::<ProjectErrorCode>();
    declarations.visit::<ProjectStatus>();
    declarations.visit::<Preview>();
    declarations.visit::<Requirements>();
    declarations.visit::<Scratchpad>();
    declarations.visit::<Selection>();
    declarations.visit::<HostPlan>();
    declarations.visit::<JobFiles>();
    declarations.visit::<ProjectRun>();
    declarations.visit::<ProjectSweep>();
    declarations.visit::<AgentJob>();
    declarations.visit::<JobMessage>();
    declarations.visit::<MergeOptions>();
    declarations.visit::<MergedRun>();
}
