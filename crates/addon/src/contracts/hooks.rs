//! The types of `readyproof/hooks`.

use ts_rs::TypeVisitor;

pub fn types(declarations: &mut impl TypeVisitor) {
    declarations.visit::<readyproof_json::MisuseCode>();
}
