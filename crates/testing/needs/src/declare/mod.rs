//! Needs as a project file declares them.

mod action;
mod check;
mod compile;
mod extent;
mod need;
mod needs;
mod reading;
mod template;
#[cfg(test)]
mod tests;

pub use self::{
    action::{Action, Actions, Kind, Totp},
    check::{Fault, Surroundings},
    compile::{BASE_URL, BindingPart, Compiled, MECHANISM},
    need::{Need, Part},
    needs::Needs,
    template::{Name, Place, Text, fill, placeholders_in},
};
