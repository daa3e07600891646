//! Moves a local ledger into PostgreSQL.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    config,
    error::{Error, Result},
    ledger::Ledger,
    storage::{Server, SharedStorage, Storage},
};

#[derive(Serialize, TS)]
pub struct Moved {
    /// The database's host, port and name.
    pub address: String,
    /// Records and reviews.
    pub entries: i64,
}

impl Ledger {
    /// `url` may use `${NAME}`.
    pub fn move_to(&self, url: &str) -> Result<Moved> {
        let Storage::Local(local) = &self.storage else {
            return Err(Error::invalid("evidence.store is a database already; move first, and change it afterwards"));
        };
        let server = Server::parse(&config::fill_in(url, &self.environment)?, &self.root, &self.environment)?;
        let address = server.address.clone();
        let principals = self.principals()?;
        let target = SharedStorage::new(server, None, &self.waiting);
        let entries = local.move_to(&target, &address)?;
        target.write(|journal, _| journal.add_statements(&principals.statements()))?;
        Ok(Moved { address, entries })
    }
}
