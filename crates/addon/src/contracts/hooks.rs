//! The types of `readyproof/hooks`.

use readyproof_protocol_conformance::{Conformance, Options};
use readyproof_protocol_net::{ClientConfig, Readiness, Report, ServerConfig, UploadServerConfig};
use readyproof_protocol_verify::{Evidence, Verdict};
use ts_rs::TypeVisitor;

pub fn types(declarations: &mut impl TypeVisitor) {
    declarations.visit::<ServerConfig>();
    declarations.visit::<Readiness>();
    declarations.visit::<UploadServerConfig>();
    declarations.visit::<ClientConfig>();
    declarations.visit::<Report>();
    declarations.visit::<Evidence>();
    declarations.visit::<Verdict>();
    declarations.visit::<Options>();
    declarations.visit::<Conformance>();
}
