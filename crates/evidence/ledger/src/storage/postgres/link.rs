//! One connection to PostgreSQL, driven by the thread that waits for its answers.

use std::{collections::HashMap, error::Error as StdError, sync::Arc, time::Duration};

use bytes::BytesMut;
use futures::future::try_join_all;
use tokio::runtime::{self, Runtime};
use tokio_postgres::{
    Client, Statement,
    error::Severity,
    types::{IsNull, ToSql, Type, to_sql_checked},
};

use super::server::Server;
use crate::{
    error::{Error, Result},
    storage::database::{Row, Value},
    waiting::Waiting,
};

pub const CONNECT_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, PartialEq)]
pub struct Request {
    pub sql: String,
    pub params: Vec<Value>,
}

impl Request {
    pub fn new(sql: &str, params: Vec<Value>) -> Self {
        Self { sql: sql.into(), params }
    }
}

pub struct Link {
    client: Client,
    statements: HashMap<String, Statement>,
    driver: Driver,
    server: Arc<Server>,
    waiting: Waiting,
    is_lost: bool,
}

/// A runtime of its own saves waking another thread for every message.
struct Driver(Option<Runtime>);

impl Link {
    pub fn connect(server: &Arc<Server>, waiting: &Waiting) -> Result<Self> {
        let driver = Driver(Some(runtime::Builder::new_current_thread().enable_all().build()?));
        let connecting = server.config.connect(server.tls()?);
        let (client, connection) = driver
            .runtime()
            .block_on(waiting.for_server(&server.address, Some(CONNECT_LIMIT), connecting))?
            .map_err(|error| explain(server, &error))?;
        driver.runtime().spawn(connection);
        let (server, waiting) = (Arc::clone(server), waiting.clone());
        Ok(Self { client, statements: HashMap::new(), driver, server, waiting, is_lost: false })
    }

    /// Whether it has served a call.
    pub fn is_used(&self) -> bool {
        !self.statements.is_empty()
    }

    /// Whether the last failure was the end of the connection.
    pub fn is_lost(&self) -> bool {
        self.is_lost
    }

    /// For statements without parameters. Gives the first column of the last row.
    pub fn script(&mut self, sql: &str) -> Result<Option<String>> {
        let answer = self.waiting.for_server(&self.server.address, None, self.client.simple_query(sql));
        let messages = self.driver.runtime().block_on(answer)?.map_err(|error| self.failed(&error))?;
        Ok(messages.iter().rev().find_map(|message| match message {
            tokio_postgres::SimpleQueryMessage::Row(row) => row.get(0).map(String::from),
            _ => None,
        }))
    }

    /// Sends them in order, without waiting between them, and gives the rows of each.
    pub fn send(&mut self, requests: &[Request]) -> Result<Vec<Vec<Row>>> {
        let Self { client, statements, .. } = self;
        let exchange = async {
            let unknown: Vec<_> = requests.iter().filter(|request| !statements.contains_key(&request.sql)).collect();
            let texts: Vec<_> = unknown.iter().map(|request| number_parameters(&request.sql)).collect();
            let prepared = try_join_all(texts.iter().map(|text| client.prepare(text))).await?;
            statements.extend(unknown.iter().map(|request| request.sql.clone()).zip(prepared));

            // Each is sent when it is first polled, and this polls them in order.
            let answers = requests.iter().map(async |request| {
                let params: Vec<_> = request.params.iter().map(|value| value as &(dyn ToSql + Sync)).collect();
                client.query(&statements[&request.sql], &params).await?.iter().map(read_row).collect()
            });
            try_join_all(answers).await
        };
        let answer = self.driver.runtime().block_on(self.waiting.for_server(&self.server.address, None, exchange))?;
        answer.map_err(|error| self.failed(&error))
    }

    fn failed(&mut self, error: &tokio_postgres::Error) -> Error {
        self.is_lost = error.as_db_error().is_none_or(|error| error.parsed_severity() != Some(Severity::Error));
        explain(&self.server, error)
    }
}

impl Driver {
    fn runtime(&self) -> &Runtime {
        self.0.as_ref().expect("it is taken only when it is dropped")
    }
}

impl Drop for Driver {
    /// An ordinary drop waits, which is not allowed in an async task.
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

/// The server's detail is left out, since it can quote a row.
pub fn explain(server: &Server, error: &tokio_postgres::Error) -> Error {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => server.unusable(refusal.message()),
        (None, Some(cause)) => server.unusable(format_args!("{error}: {cause}")),
        (None, None) => server.unusable(error),
    }
}

/// Our SQL has `?` only for parameters.
fn number_parameters(sql: &str) -> String {
    let mut parts = sql.split('?');
    let mut numbered = parts.next().unwrap_or_default().to_owned();
    for (number, part) in (1..).zip(parts) {
        numbered += &format!("${number}{part}");
    }
    numbered
}

fn read_row(row: &tokio_postgres::Row) -> std::result::Result<Row, tokio_postgres::Error> {
    let mut values = Vec::new();
    for (index, column) in row.columns().iter().enumerate() {
        let value = match *column.type_() {
            Type::INT4 => row.try_get::<_, Option<i32>>(index)?.map(|number| Value::Integer(number.into())),
            Type::INT8 => row.try_get::<_, Option<_>>(index)?.map(Value::Integer),
            Type::BYTEA => row.try_get::<_, Option<_>>(index)?.map(Value::Bytes),
            _ => row.try_get::<_, Option<_>>(index)?.map(Value::Text),
        };
        values.push(value.unwrap_or(Value::Null));
    }
    Ok(Row::new(values))
}

impl ToSql for Value {
    fn to_sql(
        &self,
        wanted: &Type,
        out: &mut BytesMut,
    ) -> std::result::Result<IsNull, Box<dyn StdError + Sync + Send>> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(number) => number.to_sql_checked(wanted, out),
            Self::Text(text) => text.to_sql_checked(wanted, out),
            Self::Bytes(bytes) => bytes.to_sql_checked(wanted, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
