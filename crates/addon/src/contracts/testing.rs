//! The types of catalogs, runs, readiness and projects.

use ts_rs::TypeVisitor;

pub fn types(declarations: &mut impl TypeVisitor) {
    declarations.visit::<readyproof_json::MisuseCode>();
}
