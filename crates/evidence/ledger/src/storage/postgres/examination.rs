//! Looks at a server, and only reads. An error says how to mend its fault.

use std::{error::Error as _, io};

use tokio::{
    net::{TcpStream, UnixStream},
    time::timeout,
};
use tokio_postgres::{Client, config::Host, error::SqlState};

use super::{
    ANOTHER_LEDGER,
    link::{CONNECT_LIMIT, explain},
    schema::{FORMAT, IS_MADE},
    server::{DEFAULT_PORT, Server},
};

const OLDEST_VERSION: i32 = 15;
const START_IT: &str = "start it, or correct the host and port in `evidence.store`";

const ABOUT_SESSION: &str = "
SELECT current_setting('server_version_num')::int / 10000 AS version,
  current_setting('transaction_read_only') = 'on' AS is_read_only,
  quote_ident(current_user) AS role, quote_ident(current_database()) AS database,
  has_database_privilege(current_database(), 'CREATE') AS may_make_schema,
  (SELECT has_schema_privilege(oid, 'USAGE') FROM pg_catalog.pg_namespace WHERE nspname = 'readyproof') AS may_use,
  (SELECT has_schema_privilege(oid, 'CREATE') FROM pg_catalog.pg_namespace WHERE nspname = 'readyproof') AS may_fill,
  NOT EXISTS (
    SELECT FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace,
      unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) AS privilege
    WHERE n.nspname = 'readyproof' AND c.relkind = 'r' AND NOT has_table_privilege(c.oid, privilege)
  ) AS may_write";

/// `known_id` is that of the store that the server must hold.
pub async fn examine_server(server: &Server, known_id: Option<&str>) -> Result<String, String> {
    let tls = server.tls().map_err(|error| format!("{error}; correct `sslrootcert` in `evidence.store`"))?;
    let examining = async {
        let (client, connection) = server.config.connect(tls).await?;
        // It ends when the client is dropped.
        tokio::spawn(connection);
        judge(&client, known_id).await
    };
    match timeout(CONNECT_LIMIT, examining).await {
        Ok(Ok(Ok(seen))) => Ok(format!("the database at {} {seen}", server.address)),
        Ok(Ok(Err(fault))) => Err(server.unusable(fault).message),
        Ok(Err(error)) => Err(format!("{}; {}", explain(server, &error), advice(server, &error))),
        Err(_) => Err(unanswered(server)),
    }
}

/// Opens a connection, and sends nothing.
pub async fn reach_server(server: &Server) -> Result<String, String> {
    let port = *server.config.get_ports().first().unwrap_or(&DEFAULT_PORT);
    let connecting = async {
        match (server.config.get_hostaddrs().first(), &server.config.get_hosts()[0]) {
            (Some(address), _) => TcpStream::connect((*address, port)).await.map(drop),
            (None, Host::Tcp(name)) => TcpStream::connect((name.as_str(), port)).await.map(drop),
            (None, Host::Unix(folder)) => UnixStream::connect(folder.join(format!(".s.PGSQL.{port}"))).await.map(drop),
        }
    };
    match timeout(CONNECT_LIMIT, connecting).await {
        Ok(Ok(())) => Ok(format!(
            "{} takes connections; its credentials are in the environment, so they are tried only after `readyproof approve`",
            server.address
        )),
        Ok(Err(error)) => Err(format!("{}; {START_IT}", server.unusable(error))),
        Err(_) => Err(unanswered(server)),
    }
}

/// The inner error is a fault that the server's answers show.
async fn judge(client: &Client, known_id: Option<&str>) -> Result<Result<&'static str, String>, tokio_postgres::Error> {
    let session = client.query_one(ABOUT_SESSION, &[]).await?;
    let (version, role, database): (i32, &str, &str) =
        (session.try_get("version")?, session.try_get("role")?, session.try_get("database")?);
    let holds = |column| session.try_get::<_, Option<bool>>(column);
    let grant =
        |lack: &str, what: &str| Ok(Err(format!("{role} may not {lack}; as its owner, run `GRANT {what} TO {role}`")));

    if version < OLDEST_VERSION {
        return Ok(Err(format!("it is PostgreSQL {version}; upgrade it to {OLDEST_VERSION} or later")));
    }
    if holds("is_read_only")? == Some(true) {
        return Ok(Err("it is read-only; name the primary server in `evidence.store`, \
            or turn `default_transaction_read_only` off"
            .into()));
    }
    if holds("may_use")? == Some(false) {
        return grant("use the schema", "USAGE, CREATE ON SCHEMA readyproof");
    }
    if client.query_one(IS_MADE, &[]).await?.try_get::<_, i64>(0)? == 0 {
        return match holds("may_fill")? {
            _ if known_id.is_some() => Ok(Err(ANOTHER_LEDGER.into())),
            Some(false) => grant("make the ledger's tables", "CREATE ON SCHEMA readyproof"),
            None if holds("may_make_schema")? != Some(true) => {
                grant("make the ledger's schema", &format!("CREATE ON DATABASE {database}"))
            }
            Some(true) | None => Ok(Ok("answers, and the first use makes its ledger")),
        };
    }
    if holds("may_write")? != Some(true) {
        return grant("write to the ledger", "SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA readyproof");
    }
    let Some(store) = client.query_opt("SELECT format::text, id FROM readyproof.store", &[]).await? else {
        return Ok(Err("the store has lost its id; restore the database from a backup".into()));
    };
    let (format, id): (&str, &str) = (store.try_get(0)?, store.try_get(1)?);
    Ok(if format != FORMAT {
        Err(format!("its ledger has the newer format {format}; upgrade readyproof"))
    } else if known_id.is_some_and(|known| known != id) {
        Err(ANOTHER_LEDGER.into())
    } else {
        Ok("answers, and holds a ledger")
    })
}

fn advice(server: &Server, error: &tokio_postgres::Error) -> String {
    let database = server.config.get_dbname().unwrap_or_default().replace('"', "\"\"");
    let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
    // The driver tells the kinds of its own errors only in their text.
    let kind = error.to_string();
    match error.code() {
        Some(&SqlState::INVALID_PASSWORD) => "correct the user in `evidence.store`, or the password there or in PGPASSWORD",
        Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION) => {
            "correct the user or `sslmode` in `evidence.store`, or let it in through the server's pg_hba.conf"
        }
        Some(&SqlState::INVALID_CATALOG_NAME) => {
            return format!("run `CREATE DATABASE \"{database}\"` on the server, or correct `evidence.store`");
        }
        Some(&SqlState::INSUFFICIENT_PRIVILEGE) => "have the database's owner grant it",
        Some(&SqlState::TOO_MANY_CONNECTIONS) => "close some connections, or raise the server's limit",
        Some(_) => "see the server's log, and try again",
        None if kind.contains("configuration") => "give a user in `evidence.store`, and a password there or in PGPASSWORD",
        None if cause.and_then(io::Error::get_ref).is_some_and(|cause| cause.is::<rustls::Error>()) => {
            "use the host that its certificate names, and add `sslrootcert=FILE` to `evidence.store` for a private authority"
        }
        None if kind.contains("TLS") => "turn TLS on in the server, or on a private network use `sslmode=disable`",
        None => START_IT,
    }
    .into()
}

fn unanswered(server: &Server) -> String {
    server.unusable(format_args!("no answer came within {} seconds; {START_IT}", CONNECT_LIMIT.as_secs())).message
}
