//! Opens a SQLite database whose commits are durable, making it on first use.

use std::{
    fs::{self, File, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::Path,
};

use rusqlite::{
    Connection, Params, Row, ToSql, TransactionBehavior,
    types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef},
};
use rusqlite_migration::{M, Migrations};
use serde::de::{DeserializeOwned, value::StrDeserializer};

use crate::{
    error::{Error, ErrorCode, Result},
    waiting::Waiting,
};

/// `migrations` has the SQL for each format version, from the first. A released one never changes.
pub fn open(path: &Path, migrations: &[&'static str], waiting: &Waiting) -> Result<Connection> {
    // Processes take turns here. SQLite does not wait for a lock while it changes the journal mode,
    // and a migration reads the version before its transaction begins.
    let _turn = waiting.lock_file(&path.with_extension("lock"))?;
    let mut connection = Connection::open(path)?;
    make_private(path)?;
    let mut wait = waiting.for_file(path);
    connection.busy_handler(Some(move |tries| wait.pause(tries)))?;

    // Checked before any setting is changed, so that a newer database is left as it is.
    let migrations: Migrations = migrations.iter().copied().map(M::up).collect();
    let pending = migrations.pending_migrations(&connection)?;
    if pending < 0 {
        let version = usize::from(migrations.current_version(&connection)?);
        let problem = format_args!(
            "{} has format version {version}, which is newer than this release reads; upgrade readyproof",
            path.display()
        );
        return Err(Error::new(ErrorCode::LedgerNewer, problem));
    }

    connection.set_prepared_statement_cache_capacity(64);
    // Every transaction excludes other writers from its start.
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    // A commit changes a few short rows, each in a page of its own, and every such page is synced.
    connection.pragma_update(None, "page_size", 1024)?;
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;")?;
    if pending > 0 {
        migrations.to_latest(&mut connection)?;
        // The names of a new database and of its folders must be as durable as what goes into it.
        for folder in path.ancestors().skip(1).take(3) {
            File::open(folder)?.sync_all()?;
        }
    }
    Ok(connection)
}

/// Works on the path, since closing a second handle would drop SQLite's locks. SQLite gives the `-wal`
/// file the same mode.
fn make_private(path: &Path) -> Result<()> {
    let mode = fs::metadata(path)?.mode();
    if mode & 0o077 != 0 {
        fs::set_permissions(path, Permissions::from_mode(mode & 0o700))?;
    }
    Ok(())
}

/// Statements are prepared once for each connection.
pub trait Queries {
    fn run(&self, sql: &str, params: impl Params) -> Result<()>;

    fn rows<T>(&self, sql: &str, params: impl Params, read: fn(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>>;

    fn first<T>(&self, sql: &str, params: impl Params, read: fn(&Row) -> rusqlite::Result<T>) -> Result<Option<T>> {
        Ok(self.rows(sql, params, read)?.into_iter().next())
    }

    /// For a query with one column.
    fn values<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }

    /// For a query with one column and at most one row.
    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        self.first(sql, params, |row| row.get(0))
    }
}

impl Queries for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<()> {
        self.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }

    fn rows<T>(&self, sql: &str, params: impl Params, read: fn(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        let mut statement = self.prepare_cached(sql)?;
        let rows = statement.query_map(params, read)?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}

/// An enum in a text column, under the name that it has in JSON.
pub struct Named<T>(pub T);

impl<T: std::fmt::Display> ToSql for Named<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(self.0.to_string().into())
    }
}

impl<T: DeserializeOwned> FromSql for Named<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let name = StrDeserializer::<serde::de::value::Error>::new(value.as_str()?);
        T::deserialize(name).map(Self).map_err(FromSqlError::other)
    }
}

#[cfg(test)]
mod tests {
    use std::{sync::Barrier, thread};

    use super::*;

    const FIRST: &str = "CREATE TABLE steps (name TEXT); INSERT INTO steps VALUES ('first');";
    const SECOND: &str = "INSERT INTO steps VALUES ('second');";

    fn steps(path: &Path, migrations: &[&'static str]) -> Result<Vec<String>> {
        open(path, migrations, &Waiting::new(drop, || false))?.values("SELECT name FROM steps", [])
    }

    #[test]
    fn each_migration_runs_once_however_many_open_the_database_together() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("test.db");
        for (migrations, expected) in [(&[FIRST][..], &["first"][..]), (&[FIRST, SECOND], &["first", "second"])] {
            let start = Barrier::new(8);
            thread::scope(|scope| {
                for _ in 0..8 {
                    scope.spawn(|| {
                        start.wait();
                        assert_eq!(steps(&path, migrations).unwrap(), expected);
                    });
                }
            });
        }
    }

    #[test]
    fn a_newer_database_is_refused_and_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("test.db");
        Connection::open(&path).unwrap().execute_batch("PRAGMA user_version = 2").unwrap();
        let before = fs::read(&path).unwrap();
        let error = steps(&path, &[FIRST]).unwrap_err();
        assert_eq!(error.code, ErrorCode::LedgerNewer);
        assert!(error.message.contains("format version 2"), "{error}");
        assert_eq!(fs::read(&path).unwrap(), before);
    }
}
