//! Stands in for `namespace` on a system that has none. A command that cannot be confined does not run.

use std::{
    io,
    net::{SocketAddr, TcpListener},
};

use tokio::process::Command;

pub enum Handover {}

pub fn isolate(_: &mut Command, _: Vec<SocketAddr>) -> io::Result<Handover> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "only Linux has network namespaces"))
}

impl Handover {
    pub fn receive_listeners(self) -> io::Result<Vec<TcpListener>> {
        match self {}
    }
}
