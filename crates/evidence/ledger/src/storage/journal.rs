//! The gate's own durable memory. The queries of each table are in a file of their own.

use std::{cell::RefCell, collections::HashMap};

use super::database::Database;

/// The journal's tables, for the length of one `read` or `write`.
pub struct Journal<'d> {
    pub(super) database: &'d dyn Database,
    /// Read all at once, when the first is asked for.
    pub(super) facts: RefCell<Option<HashMap<String, String>>>,
}

impl<'d> Journal<'d> {
    pub(super) fn new(database: &'d dyn Database) -> Self {
        Self { database, facts: RefCell::default() }
    }
}
