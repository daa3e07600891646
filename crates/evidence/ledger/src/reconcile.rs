//! Brings the journal and the store back into agreement, after the store was down or a run died.

use crate::{
    error::Result,
    filing::mark_stored,
    ledger::Ledger,
    storage::{EntryKind, NewEvent},
};

impl Ledger {
    /// Moves the outbox into the store, and gives the ids of what it moved. Run twice, or cut short,
    /// it still leaves each record there once.
    pub fn reconcile(&self) -> Result<Vec<String>> {
        let moved = match self.storage.shared() {
            Some(shared) => self.deliver_kept(shared)?,
            None => self.empty_outbox()?,
        };
        for (record_id, keys) in self.storage.read(|journal| self.never_filed(journal))? {
            self.settle_never_filed(&record_id, &keys)?;
        }
        Ok(moved)
    }

    fn empty_outbox(&self) -> Result<Vec<String>> {
        let mut moved = Vec::new();
        while let Some(record) = self.storage.read(|journal| journal.oldest_in_outbox())? {
            let receipt = self.put_in_store(&record)?;
            self.storage.write(|journal| {
                journal.set_receipt(&record.record_id, &receipt)?;
                mark_stored(journal, &record.record_id, &receipt)
            })?;
            moved.push(record.record_id);
        }
        Ok(moved)
    }

    fn settle_never_filed(&self, record_id: &str, keys: &[String]) -> Result<()> {
        // The run may have died between the store's commit and the journal's.
        if let Some(entry) = self.storage.read_store(|store| store.entry(EntryKind::Record, record_id))? {
            return self.storage.write(|journal| {
                journal.mark_filed_without_result(record_id, &entry.receipt)?;
                journal.remove_from_outbox(record_id)
            });
        }
        self.storage.write(|journal| {
            // Its owner may have come back since we looked.
            if !self.never_filed(journal)?.contains_key(record_id) {
                return Ok(());
            }
            for key in keys {
                journal.forget_record_of(key)?;
            }
            journal.add_event(self.gate_time(journal)?, NewEvent::RecordLost { task_id: None, record_id })
        })
    }
}
