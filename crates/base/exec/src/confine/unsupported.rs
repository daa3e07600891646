//! Stands in for `namespace` on a system that has none. A command that cannot be confined does not run.

use std::{
    io,
    net::{SocketAddr, TcpListener},
    path::Path,
};

use tokio::process::Command;

use super::mounts::{Protected, View};

pub enum Handover {}

pub fn isolate(_: &mut Command, _: Vec<SocketAddr>, _: &View, _: &Path) -> io::Result<Handover> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn protect(_: &mut Command, _: &Protected, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

impl Handover {
    pub fn receive_listeners(self) -> io::Result<Vec<TcpListener>> {
        match self {}
    }
}
