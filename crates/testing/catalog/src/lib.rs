//! The catalog: its types, its rules, its form as Markdown files, and the plan that a run follows.
//! Nothing here calls a host.

mod files;
mod hook;
mod model;
mod plan;
mod subset;
mod validate;

pub use files::{LoadError, load};
pub use hook::{Hook, HookAction, HookPhase};
pub use model::{Catalog, CatalogTest, Executor, FailurePolicy, Section};
pub use plan::{Plan, PlannedHook, PlannedTest, Scope};
pub use validate::{ValidCatalog, is_blank};
