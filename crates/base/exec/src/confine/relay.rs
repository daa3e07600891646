//! Carries connections from inside the namespace to the granted origins.

use std::{io, sync::Arc};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncWriteExt, copy_bidirectional},
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::{origins::Origins, proxy_request};

const TUNNEL_IS_OPEN: &[u8] = b"HTTP/1.1 200 OK\r\n\r\n";
const NOT_GRANTED: &[u8] = b"HTTP/1.1 403 Not a granted origin\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

/// Connections to granted origins.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub reached: usize,
    pub unanswered: usize,
}

/// How a listener's connections say where they are going.
#[derive(Clone, Copy)]
pub enum Route {
    /// The listener has the address of a loopback origin.
    Direct,
    /// Each starts with an HTTP proxy request.
    Proxy,
}

pub struct Relay {
    origins: Origins,
    traffic: Mutex<Traffic>,
}

impl Relay {
    pub fn new(origins: Origins) -> Self {
        Self { origins, traffic: Mutex::default() }
    }

    pub fn traffic(&self) -> Traffic {
        *self.traffic.lock()
    }

    /// Dropping the handle closes the listener and all its connections.
    pub fn listen(self: Arc<Self>, listener: std::net::TcpListener, route: Route) -> io::Result<AbortOnDropHandle<()>> {
        let listener = TcpListener::from_std(listener)?;
        Ok(AbortOnDropHandle::new(tokio::spawn(self.accept_all(listener, route))))
    }

    async fn accept_all(self: Arc<Self>, listener: TcpListener, route: Route) {
        let mut connections = JoinSet::new();
        while let Ok((inside, _)) = listener.accept().await {
            // Frees the connections that have ended.
            while connections.try_join_next().is_some() {}
            let relay = Arc::clone(&self);
            connections.spawn(async move {
                match route {
                    Route::Direct => relay.carry_direct(inside).await,
                    Route::Proxy => relay.carry_proxied(inside).await,
                }
            });
        }
    }

    async fn carry_direct(&self, mut inside: TcpStream) -> io::Result<()> {
        let origin = self.origins.at_loopback_address(inside.local_addr()?).ok_or(io::ErrorKind::NotFound)?;
        let mut outside = self.connect(origin).await?;
        copy_bidirectional(&mut inside, &mut outside).await?;
        Ok(())
    }

    /// Only the first request is read. The connection then goes to that origin and no other.
    async fn carry_proxied(&self, mut inside: TcpStream) -> io::Result<()> {
        let Some(request) = proxy_request::read(&mut inside).await? else {
            return inside.write_all(NOT_GRANTED).await;
        };
        let Some(origin) = self.origins.at_host_and_port_of(&request.target) else {
            return inside.write_all(NOT_GRANTED).await;
        };
        let mut outside = self.connect(origin).await?;
        if request.is_tunnel {
            inside.write_all(TUNNEL_IS_OPEN).await?;
        }
        outside.write_all(&request.for_origin).await?;
        copy_bidirectional(&mut inside, &mut outside).await?;
        Ok(())
    }

    async fn connect(&self, origin: &Url) -> io::Result<TcpStream> {
        let host = origin.host_str().unwrap_or_default();
        let port = origin.port_or_known_default().unwrap_or_default();
        let outside = TcpStream::connect(format!("{host}:{port}")).await;
        let mut traffic = self.traffic.lock();
        match outside {
            Ok(_) => traffic.reached += 1,
            Err(_) => traffic.unanswered += 1,
        }
        outside
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncReadExt;

    use super::*;

    #[tokio::test]
    async fn a_tunnel_carries_bytes_both_ways() {
        let origin = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = origin.local_addr().unwrap();
        let relay = Arc::new(Relay::new(Origins::parse(&[format!("https://{address}")]).unwrap()));
        let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut client = TcpStream::connect(proxy.local_addr().unwrap()).await.unwrap();
        let _listening = Arc::clone(&relay).listen(proxy.into_std().unwrap(), Route::Proxy).unwrap();

        client.write_all(format!("CONNECT {address} HTTP/1.1\r\n\r\nping").as_bytes()).await.unwrap();
        client.shutdown().await.unwrap();
        let (mut server, _) = origin.accept().await.unwrap();
        let mut received = String::new();
        server.read_to_string(&mut received).await.unwrap();
        assert_eq!(received, "ping");

        server.write_all(b"pong").await.unwrap();
        drop(server);
        let mut answer = String::new();
        client.read_to_string(&mut answer).await.unwrap();
        assert_eq!(answer, "HTTP/1.1 200 OK\r\n\r\npong");
        assert_eq!(relay.traffic().reached, 1);
    }
}
