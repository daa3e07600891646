//! Looks at the ledger's SQLite files, and leaves them as they are. An error says how to mend its fault.

use std::{fmt::Display, os::unix::ffi::OsStrExt, path::Path};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags};
use rustix::fs::{Access, access};

use super::{
    database::Database,
    facts::Fact,
    journal::Journal,
    local::{JOURNAL_FILE, JOURNAL_MIGRATIONS, STORE_FILE, require_unmoved, store_migrations},
    shared::{CHECKOUT_FILE, CHECKOUT_MIGRATIONS},
    store::Store,
};
use crate::error;

pub fn examine_local(gate_folder: &Path, store_folder: &Path) -> Result<String, String> {
    let known_id = look(&gate_folder.join(JOURNAL_FILE), JOURNAL_MIGRATIONS.len(), |database| {
        let journal = Journal::new(database);
        Ok((require_unmoved(&journal), journal.fact(Fact::StoreId)?))
    })?;
    let (unmoved, known_id) = known_id.unwrap_or((Ok(()), None));
    unmoved.map_err(|error| error.message)?;

    let found_id =
        look(&store_folder.join(STORE_FILE), store_migrations().len(), |database| Store::new(database, None).id())?;
    let folder = store_folder.display();
    if known_id.is_some() && known_id != found_id {
        return Err(format!(
            "the store that was in {folder} is not there; mount or restore it, or correct `evidence.store`"
        ));
    }
    Ok(match found_id {
        Some(_) => format!("SQLite in {folder} holds a ledger"),
        None => format!("SQLite in {folder}, where the first use makes a ledger"),
    })
}

/// The id of the store that a server must hold for this checkout.
pub fn store_id_of_checkout(gate_folder: &Path) -> Result<Option<String>, String> {
    let of_server = look(&gate_folder.join(CHECKOUT_FILE), CHECKOUT_MIGRATIONS.len(), |database| {
        Journal::new(database).fact(Fact::StoreId)
    })?;
    if let Some(id) = of_server.flatten() {
        return Ok(Some(id));
    }
    let earlier = look(&gate_folder.join(JOURNAL_FILE), JOURNAL_MIGRATIONS.len(), |database| {
        let journal = Journal::new(database);
        Ok(if journal.has_history()? { Some(journal.fact(Fact::StoreId)?.unwrap_or_default()) } else { None })
    })?;
    Ok(earlier.flatten())
}

/// `None` if the database has not been made yet.
fn look<T>(
    path: &Path,
    newest_format: usize,
    read: impl FnOnce(&dyn Database) -> error::Result<T>,
) -> Result<Option<T>, String> {
    require_writable(path)?;
    if !path.exists() {
        return Ok(None);
    }
    let damaged =
        |cause: &dyn Display| format!("{} cannot be read ({cause}); restore it from a backup", path.display());
    let connection = open_unchanged(path).map_err(|error| damaged(&error))?;
    let format: u32 =
        connection.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(|error| damaged(&error))?;
    if format as usize > newest_format {
        return Err(format!("{} has the newer format {format}; upgrade readyproof", path.display()));
    }
    if format == 0 {
        return Ok(None);
    }
    read(&connection).map(Some).map_err(|error| damaged(&error))
}

/// Even a reader would make the `-wal` and `-shm` files. Where there is no log, the one file has everything.
fn open_unchanged(path: &Path) -> rusqlite::Result<Connection> {
    let has_log = path.with_extension("db-wal").exists();
    let name = percent_encode(path.as_os_str().as_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(format!("file:{name}?immutable={}", u8::from(!has_log)), flags)
}

/// Both the file, if it is there, and the nearest folder above it that is.
fn require_writable(file: &Path) -> Result<(), String> {
    let folder = file.ancestors().skip(1).find(|folder| folder.symlink_metadata().is_ok()).unwrap_or(file);
    if !folder.is_dir() {
        return Err(format!("{} is not a folder; move it away, or correct `evidence.store`", folder.display()));
    }
    for path in [folder, file].into_iter().filter(|path| path.exists()) {
        if let Err(error) = access(path, Access::READ_OK | Access::WRITE_OK) {
            return Err(format!(
                "{} cannot be written: {error}; give it to this user with `chown` and `chmod u+rw`, \
                 or correct `evidence.store`",
                path.display()
            ));
        }
    }
    Ok(())
}
