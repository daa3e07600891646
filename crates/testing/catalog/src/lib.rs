//! The catalog: its types, its rules, its form as Markdown files, and the plan that a run follows.
//! Nothing here calls a host.

mod files;
mod hook;
mod model;
mod plan;
mod subset;
#[cfg(test)]
mod tests;
mod validate;

pub use files::{LoadError, load};
pub use hook::{Hook, HookAction, HookPhase};
pub use model::{Catalog, CatalogTest, Description, Executor, FailurePolicy, Section, Settings};
pub use plan::{Plan, PlannedHook, PlannedTest, Scope};
pub use validate::{ValidCatalog, is_blank};
