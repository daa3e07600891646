//! The ledger's tables in PostgreSQL, which are made on first use, and the settings of each connection.

use super::{link::Link, server::Server};
use crate::error::{Error, ErrorCode, Result};

pub const FORMAT: &str = "1";

/// A client that stalls or vanishes must not keep the ledger locked. Every query has an index, which a
/// plan made while the tables were small would not use.
const SETTINGS: &str = "
SET search_path = readyproof;
SET idle_in_transaction_session_timeout = '20s';
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off; SET plan_cache_mode = force_generic_plan;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
";

pub const IS_MADE: &str =
    "SELECT count(*) FROM pg_catalog.pg_tables WHERE schemaname = 'readyproof' AND tablename = 'store'";
/// The number spells `readypro`.
const TAKE_TURN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(8243101777533170287);";

/// An administrator may have made the schema for a role that cannot make one.
const FORMAT_1: &str = r#"
DO $$ BEGIN
  IF NOT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = 'readyproof') THEN CREATE SCHEMA readyproof; END IF;
END $$;
CREATE TABLE store (id text NOT NULL, format bigint NOT NULL);
INSERT INTO store VALUES (replace(gen_random_uuid()::text, '-', ''), 1);
CREATE TABLE facts (name text COLLATE "C" PRIMARY KEY, value text NOT NULL);
CREATE TABLE claims (
  number bigint PRIMARY KEY, key text COLLATE "C" NOT NULL UNIQUE, task_id text NOT NULL, run_id text COLLATE "C" NOT NULL,
  fingerprint text NOT NULL, state text NOT NULL, owner text NOT NULL, claimed_at text NOT NULL,
  record_id text COLLATE "C", receipt text, result text);
CREATE INDEX open_claims ON claims (run_id) WHERE state IN ('running', 'unknown');
CREATE INDEX claims_by_record ON claims (record_id);
CREATE TABLE leases (owner text PRIMARY KEY, expires_at timestamptz NOT NULL);
CREATE TABLE spending (task_id text PRIMARY KEY, micro_usd bigint NOT NULL);
CREATE TABLE reads (
  task_id text, run_id text, name text, attempts bigint NOT NULL, queued text, PRIMARY KEY (task_id, run_id, name));
CREATE TABLE events (number bigint PRIMARY KEY, event text NOT NULL);
CREATE TABLE incidents (
  number bigint PRIMARY KEY, task_id text NOT NULL, last_claim bigint NOT NULL, incident text NOT NULL, resumption text);
CREATE TABLE outbox (record_id text PRIMARY KEY, envelope text, artifacts text);
CREATE TABLE statements (number bigint PRIMARY KEY, digest text NOT NULL UNIQUE, envelope text NOT NULL);
CREATE TABLE entries (
  number bigint PRIMARY KEY, kind text COLLATE "C" NOT NULL, record_id text COLLATE "C" NOT NULL, envelope text NOT NULL,
  receipt text NOT NULL, label text COLLATE "C" NOT NULL, UNIQUE (record_id, kind)) WITH (toast_tuple_target = 8160);
CREATE INDEX entries_by_label ON entries (label, kind, number);
CREATE TABLE content (digest text COLLATE "C" PRIMARY KEY, bytes bytea NOT NULL);
"#;

/// Gives the store's id.
pub fn prepare(link: &mut Link, server: &Server) -> Result<String> {
    let is_made = |count: Option<String>| count.is_some_and(|count| count != "0");
    if !is_made(link.script(&format!("{SETTINGS}{IS_MADE}"))?) {
        // Another process may have made it while we waited for our turn.
        if !is_made(link.script(&format!("{TAKE_TURN}{IS_MADE}"))?) {
            link.script(FORMAT_1)?;
        }
        link.script("COMMIT")?;
    }
    let found = link.script("SELECT format || ' ' || id FROM store")?.unwrap_or_default();
    match found.split_once(' ') {
        Some((FORMAT, id)) => Ok(id.into()),
        Some((version, _)) => {
            let problem = format_args!(
                "{} has format version {version}, which is newer than this release reads; upgrade readyproof",
                server.address
            );
            Err(Error::new(ErrorCode::LedgerNewer, problem))
        }
        None => Err(server.unusable("the store has lost its id")),
    }
}
