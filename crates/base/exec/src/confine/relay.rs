//! Carries connections from inside the namespace to the granted origins.

use std::{io, sync::Arc};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::loopback_address;

const MAX_HEAD_BYTES: u64 = 64 * 1024;

/// Connections to granted origins.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub reached: usize,
    pub unanswered: usize,
}

pub struct Relay {
    origins: Vec<Url>,
    traffic: Mutex<Traffic>,
}

impl Relay {
    pub fn new(origins: Vec<Url>) -> Self {
        Self { origins, traffic: Mutex::default() }
    }

    pub fn traffic(&self) -> Traffic {
        *self.traffic.lock()
    }

    pub fn listen(
        self: Arc<Self>,
        listener: std::net::TcpListener,
        is_proxy: bool,
    ) -> io::Result<AbortOnDropHandle<()>> {
        let listener = TcpListener::from_std(listener)?;
        Ok(AbortOnDropHandle::new(tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((inside, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                let relay = Arc::clone(&self);
                connections.spawn(async move {
                    if is_proxy { relay.proxy(inside).await } else { relay.forward(inside).await }
                });
            }
        })))
    }

    async fn forward(&self, mut inside: TcpStream) -> io::Result<()> {
        let address = inside.local_addr()?;
        let origin = self
            .origins
            .iter()
            .find(|origin| loopback_address(origin) == Some(address))
            .ok_or(io::ErrorKind::NotFound)?;
        tokio::io::copy_bidirectional(&mut inside, &mut self.connect(origin).await?).await.map(drop)
    }

    /// Only the first request line is read. The connection then goes to that origin and no other.
    async fn proxy(&self, inside: TcpStream) -> io::Result<()> {
        let (mut inside, mut head) = (BufReader::new(inside), String::new());
        let mut limited = (&mut inside).take(MAX_HEAD_BYTES);
        while !head.ends_with("\r\n\r\n") && limited.read_line(&mut head).await? > 0 {}
        let (is_tunnel, target) = (head.starts_with("CONNECT "), head.split(' ').nth(1).unwrap_or_default());
        let target = Url::parse(&if is_tunnel { format!("https://{target}") } else { target.into() }).ok();
        let is_target = |origin: &&Url| {
            target.as_ref().is_some_and(|url| {
                (url.host(), url.port_or_known_default()) == (origin.host(), origin.port_or_known_default())
            })
        };
        let Some(origin) = self.origins.iter().find(is_target) else {
            return inside
                .write_all(b"HTTP/1.1 403 Not a granted origin\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
                .await;
        };
        let mut outside = self.connect(origin).await?;
        match is_tunnel {
            true => inside.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?,
            false => outside.write_all(head.as_bytes()).await?,
        }
        tokio::io::copy_bidirectional(&mut inside, &mut outside).await.map(drop)
    }

    async fn connect(&self, origin: &Url) -> io::Result<TcpStream> {
        let address =
            format!("{}:{}", origin.host_str().unwrap_or_default(), origin.port_or_known_default().unwrap_or_default());
        let outside = TcpStream::connect(address).await;
        let mut traffic = self.traffic.lock();
        *if outside.is_ok() { &mut traffic.reached } else { &mut traffic.unanswered } += 1;
        outside
    }
}
