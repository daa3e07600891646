//! Copies a local ledger into an empty shared one, row for row, so that every receipt stays the same.

use std::io::ErrorKind;

use super::{
    claims::State,
    database::{Database, Value, params},
    facts::Fact,
    journal::Journal,
    local::LocalStorage,
    shared::SharedStorage,
    store::{EntryKind, Store},
};
use crate::error::{Error, Result};

const BATCH: u32 = 50;

/// Each with its columns. The first of them is a number that orders the rows.
const NUMBERED_TABLES: [(&str, &str); 4] = [
    ("claims", "number, key, task_id, run_id, fingerprint, state, owner, claimed_at, record_id, receipt, result"),
    ("events", "number, event"),
    ("incidents", "number, task_id, last_claim, incident, resumption"),
    ("statements", "number, digest, envelope"),
];
const ENTRIES: (&str, &str) = ("entries", "number, kind, record_id, envelope, receipt, label");
const SMALL_TABLES: [(&str, &str); 3] = [
    ("facts", "name, value"),
    ("spending", "task_id, micro_usd"),
    ("reads", "task_id, run_id, name, attempts, queued"),
];

impl LocalStorage {
    /// Gives the number of entries. The local ledger is closed first and the copy is one transaction, so
    /// the two are never both in use, and a move that was cut short can be made again.
    pub fn move_to(&self, target: &SharedStorage, address: &str) -> Result<i64> {
        let store_id = self.read_store(|store| store.id())?;
        target.read(|journal, store| needs_copy(journal, store, &store_id))?;
        self.journal.write(|journal| self.close(journal, address))?;
        let mut is_committing = false;
        let copied = self.read_store(|from_store| {
            self.journal.read(|from_journal| {
                target.write(|journal, store| {
                    if needs_copy(journal, store, &store_id)? {
                        copy(from_journal, from_store, store)?;
                    }
                    let (entries, _) = from_store.last()?;
                    is_committing = true;
                    Ok(entries)
                })
            })
        });
        // Only an answer from the server shows that no copy has been made, by this call or an earlier one.
        if copied.is_err() && !is_committing && target.write(|_, store| store.id()).is_ok_and(|id| id != store_id) {
            let sql = "DELETE FROM facts WHERE name = ?";
            self.journal.write(|journal| journal.database.run(sql, params![Fact::MovedTo.name()]))?;
        }
        copied
    }

    fn close(&self, journal: &Journal, address: &str) -> Result<()> {
        if let Some(other) = journal.fact(Fact::MovedTo)?.filter(|other| other != address) {
            return Err(Error::invalid(format_args!("this ledger has been moved to {other}")));
        }
        let running = journal.open_claims()?.into_iter().filter(|claim| claim.written_state == State::Running);
        if let Some(claim) = running.chain(journal.unfiled_claims()?).find(|claim| self.owners.is_alive(&claim.owner)) {
            return Err(Error::invalid(format_args!(
                "{} is still running; move the ledger when it has ended",
                claim.key
            )));
        }
        if !journal.ids_in_outbox()?.is_empty() {
            return Err(Error::invalid("records wait in the outbox; run `readyproof evidence reconcile` first"));
        }
        journal.set_fact(Fact::MovedTo, address)
    }
}

fn needs_copy(journal: &Journal, store: &Store, store_id: &str) -> Result<bool> {
    if store.id()? == store_id {
        return Ok(false);
    }
    if journal.has_history()? || store.last()?.0 > 0 {
        return Err(Error::invalid("that database already holds another ledger, and two cannot be joined"));
    }
    Ok(true)
}

fn copy(journal: &Journal, store: &Store, target: &Store) -> Result<()> {
    let to = target.database;
    for (table, columns) in SMALL_TABLES {
        to.run(&format!("DELETE FROM {table}"), params![])?;
        for row in journal.database.query(&format!("SELECT {columns} FROM {table}"), params![])? {
            insert(to, (table, columns), row.into_values())?;
        }
    }
    to.run("DELETE FROM facts WHERE name IN (?, ?)", params![Fact::MovedTo.name(), Fact::StoreId.name()])?;
    for table in NUMBERED_TABLES {
        copy_numbered(journal.database, to, table)?;
    }
    copy_numbered(store.database, to, ENTRIES)?;
    copy_artifacts(store, target)?;
    to.run("UPDATE store SET id = ?", params![store.id()?])
}

fn copy_numbered(from: &dyn Database, to: &dyn Database, (table, columns): (&str, &str)) -> Result<()> {
    to.run(&format!("DELETE FROM {table}"), params![])?;
    let select = format!("SELECT {columns} FROM {table} WHERE number > ? ORDER BY number LIMIT ?");
    let mut last = Value::Integer(0);
    loop {
        let rows = from.query(&select, vec![last.clone(), Value::Integer(BATCH.into())])?;
        if rows.is_empty() {
            return Ok(());
        }
        for row in rows {
            let values = row.into_values();
            last = values[0].clone();
            insert(to, (table, columns), values)?;
        }
    }
}

/// A damaged entry or artifact is as damaged in the copy, and shows so there.
fn copy_artifacts(store: &Store, target: &Store) -> Result<()> {
    let mut last = 0;
    loop {
        let entries = store.entries_after(last, BATCH)?;
        let Some(latest) = entries.last() else { return Ok(()) };
        last = latest.number;
        for entry in entries.iter().filter(|entry| entry.kind() == EntryKind::Record) {
            let Ok(envelope) = entry.envelope() else { continue };
            for digest in envelope.claimed_subjects() {
                match store.artifact(digest)? {
                    Ok(bytes) => _ = target.put_artifact(&bytes)?,
                    Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidData) => {}
                    Err(error) => return Err(error.into()),
                }
            }
        }
    }
}

fn insert(to: &dyn Database, (table, columns): (&str, &str), values: Vec<Value>) -> Result<()> {
    let places = vec!["?"; values.len()].join(", ");
    to.run(&format!("INSERT INTO {table} ({columns}) VALUES ({places})"), values)
}
