//! Opens a SQLite database whose commits are durable, making it on first use.

use std::{
    fs::{self, File, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::Path,
};

use rusqlite::Connection;

use crate::{
    error::{Error, Result},
    waiting::Waiting,
};

/// Of both databases, in SQLite's `user_version`.
const FORMAT_VERSION: u32 = 1;

pub fn open(path: &Path, schema: &str, waiting: &Waiting) -> Result<Connection> {
    // SQLite does not wait for a lock while it changes the journal mode, so racing first uses take turns.
    let _turn = waiting.lock_file(&path.with_extension("lock"))?;
    let mut connection = Connection::open(path)?;
    // By its path, since closing a second handle would drop SQLite's locks. Its `-wal` file gets the same mode.
    let mode = fs::metadata(path)?.mode();
    if mode & 0o077 != 0 {
        fs::set_permissions(path, Permissions::from_mode(mode & 0o700))?;
    }
    let mut wait = waiting.on(path);
    connection.busy_handler(Some(move |tries| wait.pause(tries)))?;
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
