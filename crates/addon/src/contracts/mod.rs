//! The TypeScript form of the types that cross to JavaScript. A debug build writes it to
//! `tooling/generated`, one file for each module here.

mod evidence;
mod hooks;
mod page;
mod testing;

use std::{
    any::TypeId,
    collections::{BTreeMap, HashMap, HashSet},
};

use napi_derive::napi;
use ts_rs::{Config, TS, TypeVisitor};

/// The text of each file, by its name.
#[napi(catch_unwind, skip_typescript)]
pub fn typescript_contracts() -> HashMap<&'static str, String> {
    HashMap::from([
        ("bridge-tools", page::bridge_tools()),
        ("evidence", declare(evidence::types)),
        ("hooks", declare(hooks::types)),
        ("page", declare(page::types)),
        ("testing", declare(testing::types)),
    ])
}

/// The text of `docs/project.schema.json`.
#[napi(catch_unwind, skip_typescript)]
pub fn project_schema() -> String {
    format!("{:#}\n", readyproof_project::project_schema().as_value())
}

fn declare(add_types: fn(&mut Declarations)) -> String {
    let config = Config::new().with_large_int("number");
    let mut declarations = Declarations { config, seen: HashSet::new(), by_name: BTreeMap::new() };
    add_types(&mut declarations);
    declarations.by_name.into_values().collect()
}

/// Collects the declaration of each type that it visits, and of all that the type refers to.
struct Declarations {
    config: Config,
    seen: HashSet<TypeId>,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Strings, lists and the like have no path, and need no declaration.
        if T::output_path().is_none() || !self.seen.insert(TypeId::of::<T>()) {
            return;
        }
        let name = T::ident(&self.config);
        let text = format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        let earlier = self.by_name.insert(name.clone(), text.clone());
        assert!(earlier.is_none_or(|earlier| earlier == text), "two different types are named {name}");
        T::visit_dependencies(self);
    }
}
