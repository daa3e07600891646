//! The storage interface on SQLite. A database is made on first use, and its commits are durable.

use std::{
    fs::{self, File, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

use parking_lot::Mutex;
use rusqlite::{
    Connection, ToSql, TransactionBehavior, params_from_iter,
    types::{ToSqlOutput, ValueRef},
};
use rusqlite_migration::{M, Migrations};

use super::{
    database::{Database, Row, Value},
    journal::Journal,
};
use crate::{
    error::{Error, ErrorCode, Result},
    waiting::{Waiting, lock_patiently},
};

/// A database with some or all of the journal's tables.
pub struct SqliteFile {
    /// Opened on first use, since that may have to wait and the caller of `new` may be Node's own thread.
    connection: Mutex<Option<Connection>>,
    path: PathBuf,
    migrations: &'static [&'static str],
    waiting: Waiting,
}

impl SqliteFile {
    pub fn new(path: PathBuf, migrations: &'static [&'static str], waiting: Waiting) -> Self {
        Self { connection: Mutex::default(), path, migrations, waiting }
    }

    pub fn write<T>(&self, change: impl FnOnce(&Journal) -> Result<T>) -> Result<T> {
        self.read(|journal| journal.database.transaction(|| change(journal)))
    }

    pub fn read<T>(&self, query: impl FnOnce(&Journal) -> Result<T>) -> Result<T> {
        let name_locked_file = |error| self.waiting.name_locked_file(&self.path, error);
        let mut slot = lock_patiently(&self.connection);
        // A panic drops the connection, and with it any lock.
        let connection = match slot.take() {
            Some(connection) => connection,
            None => {
                let migrations = self.migrations.iter().copied().map(M::up).collect();
                open(&self.path, migrations, &self.waiting).map_err(name_locked_file)?
            }
        };
        let result = query(&Journal::new(&connection));
        *slot = Some(connection);
        result.map_err(name_locked_file)
    }
}

/// `migrations` has one for each format version, from the first. A released one never changes.
pub fn open(path: &Path, migrations: Vec<M<'static>>, waiting: &Waiting) -> Result<Connection> {
    // Processes take turns here. SQLite does not wait for a lock while it changes the journal mode,
    // and a migration reads the version before its transaction begins.
    let _turn = waiting.lock_file(&path.with_extension("lock"))?;
    let mut connection = Connection::open(path)?;
    make_private(path)?;
    let mut wait = waiting.for_file(path);
    connection.busy_handler(Some(move |tries| wait.pause(tries)))?;

    // Checked before any setting is changed, so that a newer database is left as it is.
    let migrations = Migrations::new(migrations);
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
impl Database for Connection {
    fn begin(&self) -> Result<()> {
        self.run("BEGIN IMMEDIATE", Vec::new())
    }

    fn commit(&self) -> Result<()> {
        self.run("COMMIT", Vec::new())
    }

    /// It fails only if SQLite has ended the transaction itself.
    fn rollback(&self) {
        self.run("ROLLBACK", Vec::new()).ok();
    }

    fn run(&self, sql: &str, params: Vec<Value>) -> Result<()> {
        self.prepare_cached(sql)?.execute(params_from_iter(params))?;
        Ok(())
    }

    fn query(&self, sql: &str, params: Vec<Value>) -> Result<Vec<Row>> {
        let mut statement = self.prepare_cached(sql)?;
        let columns = statement.column_count();
        let rows = statement.query_map(params_from_iter(params), |row| {
            let values = (0..columns).map(|index| row.get_ref(index).map(value_of));
            values.collect::<rusqlite::Result<_>>().map(Row::new)
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    fn facts_query(&self) -> &'static str {
        "SELECT name, value FROM facts"
    }
}

fn value_of(value: ValueRef) -> Value {
    match value {
        ValueRef::Null | ValueRef::Real(_) => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text).into()),
        ValueRef::Blob(bytes) => Value::Bytes(bytes.into()),
    }
}

impl ToSql for Value {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(ToSqlOutput::Borrowed(match self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
            Self::Bytes(bytes) => ValueRef::Blob(bytes),
        }))
    }
}

#[cfg(test)]
mod tests {
    use std::{sync::Barrier, thread};

    use super::*;

    const FIRST: &str = "CREATE TABLE steps (name TEXT); INSERT INTO steps VALUES ('first');";
    const SECOND: &str = "INSERT INTO steps VALUES ('second');";

    fn steps(path: &Path, migrations: &[&'static str]) -> Result<Vec<String>> {
        let migrations = migrations.iter().copied().map(M::up).collect();
        let database: &dyn Database = &open(path, migrations, &Waiting::new(drop, || false))?;
        database.values("SELECT name FROM steps", Vec::new())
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
