//! The interface under the journal and the store. SQLite and PostgreSQL each implement it, and every
//! query above it is written once, in the SQL that both read.

use serde::de::{DeserializeOwned, value::StrDeserializer};

use crate::error::{Error, Result};

/// One connection. Parameters are written `?`.
pub trait Database {
    /// Starts a transaction that excludes every other writer.
    fn begin(&self) -> Result<()>;

    /// The transaction is durable on return.
    fn commit(&self) -> Result<()>;

    fn rollback(&self);

    /// In a transaction, its failure may be reported by a later call.
    fn run(&self, sql: &str, params: Vec<Value>) -> Result<()>;

    fn query(&self, sql: &str, params: Vec<Value>) -> Result<Vec<Row>>;

    /// Says that this query is about to be made, so that a server can answer several in one round trip.
    fn expect(&self, _sql: &str, _params: Vec<Value>) {}

    /// The same, for a query that seldom has any rows. A server can check several such in one statement.
    fn expect_no_rows(&self, _sql: &str, _params: Vec<Value>) {}

    /// The query for every fact's name and value. A server adds its own time.
    fn facts_query(&self) -> &'static str;
}

impl dyn Database + '_ {
    pub fn transaction<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        self.begin()?;
        let result = change().and_then(|result| self.commit().map(|()| result));
        if result.is_err() {
            self.rollback();
        }
        result
    }

    pub fn rows<T>(&self, sql: &str, params: Vec<Value>, read: fn(&mut Row) -> Result<T>) -> Result<Vec<T>> {
        self.query(sql, params)?.iter_mut().map(read).collect()
    }

    pub fn first<T>(&self, sql: &str, params: Vec<Value>, read: fn(&mut Row) -> Result<T>) -> Result<Option<T>> {
        self.query(sql, params)?.first_mut().map(read).transpose()
    }

    /// For a query with one column.
    pub fn values<T: FromValue>(&self, sql: &str, params: Vec<Value>) -> Result<Vec<T>> {
        self.rows(sql, params, Row::take)
    }

    /// For a query with one column and at most one row.
    pub fn value<T: FromValue>(&self, sql: &str, params: Vec<Value>) -> Result<Option<T>> {
        self.first(sql, params, Row::take)
    }

    pub fn has_row(&self, sql: &str, params: Vec<Value>) -> Result<bool> {
        Ok(!self.query(sql, params)?.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

#[derive(Clone)]
pub struct Row(std::vec::IntoIter<Value>);

impl Row {
    pub fn new(values: Vec<Value>) -> Self {
        Self(values.into_iter())
    }

    /// The next column.
    pub fn take<T: FromValue>(&mut self) -> Result<T> {
        let value = self.0.next().and_then(T::from_value);
        value.ok_or_else(|| Error::not_authentic("the ledger holds a value that readyproof did not write"))
    }

    pub fn into_values(self) -> Vec<Value> {
        self.0.collect()
    }
}

macro_rules! params {
    ($($value:expr),* $(,)?) => {
        vec![$($crate::storage::database::ToValue::to_value(&$value)),*]
    };
}
pub(super) use params;

pub trait ToValue {
    fn to_value(&self) -> Value;
}

impl ToValue for str {
    fn to_value(&self) -> Value {
        Value::Text(self.into())
    }
}

impl ToValue for String {
    fn to_value(&self) -> Value {
        Value::Text(self.clone())
    }
}

impl ToValue for [u8] {
    fn to_value(&self) -> Value {
        Value::Bytes(self.into())
    }
}

impl ToValue for i64 {
    fn to_value(&self) -> Value {
        Value::Integer(*self)
    }
}

impl ToValue for u32 {
    fn to_value(&self) -> Value {
        Value::Integer((*self).into())
    }
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value {
        (**self).to_value()
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

pub trait FromValue: Sized {
    fn from_value(value: Value) -> Option<Self>;
}

impl FromValue for String {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Text(text) = value { Some(text) } else { None }
    }
}

impl FromValue for Vec<u8> {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Bytes(bytes) = value { Some(bytes) } else { None }
    }
}

impl FromValue for i64 {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Integer(number) = value { Some(number) } else { None }
    }
}

impl FromValue for u32 {
    fn from_value(value: Value) -> Option<Self> {
        i64::from_value(value)?.try_into().ok()
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        if value == Value::Null { Some(None) } else { T::from_value(value).map(Some) }
    }
}

/// An enum in a text column, under the name that it has in JSON.
pub struct Named<T>(pub T);

impl<T: std::fmt::Display> ToValue for Named<T> {
    fn to_value(&self) -> Value {
        Value::Text(self.0.to_string())
    }
}

impl<T: DeserializeOwned> FromValue for Named<T> {
    fn from_value(value: Value) -> Option<Self> {
        let name = String::from_value(value)?;
        T::deserialize(StrDeserializer::<serde::de::value::Error>::new(&name)).ok().map(Self)
    }
}
