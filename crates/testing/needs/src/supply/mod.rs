//! Makes needs, sees them, and removes them.

mod command;
mod http;
mod lifecycle;
mod owed;
mod page;
mod roles;
mod save;
mod scope;
mod setting;
mod steps;
mod sweep;
mod totp;
mod values;

pub use self::{
    owed::{Journal, count_owed},
    save::Source,
    scope::Scope,
    setting::{FunctionCall, Functions, Setting},
    steps::{Miss, Reading, Work},
    sweep::{Debt, SweepResult, sweep},
};
