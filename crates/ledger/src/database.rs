//! Opens a SQLite database whose commits are durable, making it on first use.

use std::{fs::File, path::Path, time::Duration};

use rusqlite::Connection;

use crate::error::{Error, Result};

/// Of both databases, in SQLite's `user_version`.
const FORMAT_VERSION: u32 = 1;

pub fn open(path: &Path, schema: &str) -> Result<Connection> {
    // SQLite does not wait for a lock while it changes the journal mode, so racing first uses take turns.
    let turn = File::create(path.with_extension("lock"))?;
    turn.lock()?;
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(60))?;
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version > FORMAT_VERSION {
        let problem = format_args!(
            "{} has format version {version}, which is newer than this release reads; upgrade readyproof",
            path.display()
        );
        return Err(Error::new("LEDGER_NEWER", problem));
    }
    connection.set_prepared_statement_cache_capacity(64);
    // A commit changes a few short rows, each in a page of its own, and every such page is synced.
    connection.pragma_update(None, "page_size", 1024)?;
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;")?;
    if version == 0 {
        connection
            .execute_batch(&format!("BEGIN IMMEDIATE; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"))?;
        // The database's name, and its folder's, must be as durable as what goes into it.
        path.ancestors().skip(1).take(3).try_for_each(|folder| File::open(folder)?.sync_all())?;
    }
    Ok(connection)
}

/// Statements are prepared once for each connection.
pub trait Queries {
    fn run(&self, sql: &str, params: impl rusqlite::Params) -> Result<usize>;
    fn rows<T>(&self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<T>>
    where
        T: for<'r> TryFrom<&'r rusqlite::Row<'r>, Error = rusqlite::Error>;

    fn first<T>(&self, sql: &str, params: impl rusqlite::Params) -> Result<Option<T>>
    where
        T: for<'r> TryFrom<&'r rusqlite::Row<'r>, Error = rusqlite::Error>,
    {
        Ok(self.rows(sql, params)?.into_iter().next())
    }
}

impl Queries for Connection {
    fn run(&self, sql: &str, params: impl rusqlite::Params) -> Result<usize> {
        Ok(self.prepare_cached(sql)?.execute(params)?)
    }

    fn rows<T>(&self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<T>>
    where
        T: for<'r> TryFrom<&'r rusqlite::Row<'r>, Error = rusqlite::Error>,
    {
        Ok(self.prepare_cached(sql)?.query_map(params, |row| T::try_from(row))?.collect::<rusqlite::Result<_>>()?)
    }
}
