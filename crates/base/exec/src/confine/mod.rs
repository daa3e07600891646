//! Gives a command no network but the origins that it is granted.
//!
//! The command starts in a network namespace of its own, where there is only an empty loopback. We
//! hold listeners inside it, and carry their connections to the real origins. A loopback origin
//! keeps its address and port; any other is reached through an HTTP proxy. Nothing depends on the
//! command's good will: whatever it does not send that way has nowhere to go.

#[cfg(target_os = "linux")]
mod namespace;
mod relay;

use std::{
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::Arc,
};

use tokio::process::Command;
use tokio_util::task::AbortOnDropHandle;
use url::{Host, Url};

use self::relay::Relay;
pub use self::relay::Traffic;

pub struct Confinement {
    origins: Vec<Url>,
    /// Each loopback origin's, and last the proxy's.
    addresses: Vec<SocketAddr>,
}

/// Carries the command's connections until it is dropped.
pub struct Connected {
    relay: Arc<Relay>,
    _listeners: Vec<AbortOnDropHandle<()>>,
}

/// Gives the listeners, once the command has been spawned.
type Handover = Box<dyn FnOnce() -> io::Result<Vec<TcpListener>> + Send>;

impl Confinement {
    pub fn new(origins: &[String]) -> Result<Self, String> {
        let parse = |text: &String| {
            let url = Url::parse(text).ok().filter(|url| {
                ["http", "https"].contains(&url.scheme()) && url.origin().ascii_serialization() + "/" == url.as_str()
            });
            url.ok_or_else(|| {
                "a grant's `origins` are such as `https://example.com`, with no path or wildcard".to_owned()
            })
        };
        let origins: Vec<_> = origins.iter().map(parse).collect::<Result<_, _>>()?;
        let mut addresses: Vec<_> = origins.iter().filter_map(loopback_address).collect();
        addresses.sort_unstable();
        addresses.dedup();
        let free_port =
            (3128..u16::MAX).find(|port| addresses.iter().all(|address| address.port() != *port)).unwrap_or_default();
        addresses.push((Ipv4Addr::LOCALHOST, free_port).into());
        Ok(Self { origins, addresses })
    }

    /// Call what it returns once the command has been spawned.
    pub fn apply(&self, command: &mut Command) -> io::Result<impl FnOnce() -> io::Result<Connected> + Send + use<>> {
        let proxy = format!("http://{}", self.addresses[self.addresses.len() - 1]);
        command.envs(["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"].map(|name| (name, &proxy)));
        command
            .envs(["NO_PROXY", "no_proxy"].map(|name| (name, "127.0.0.1,localhost,::1")))
            .env("NODE_USE_ENV_PROXY", "1");
        let handover = isolate(command, &self.addresses)?;
        let relay = Arc::new(Relay::new(self.origins.clone()));
        Ok(move || {
            let mut listeners = handover()?;
            let proxy = listeners.pop().ok_or(io::ErrorKind::NotFound)?;
            let routes = listeners.into_iter().map(|listener| (listener, false)).chain([(proxy, true)]);
            let tasks = routes
                .map(|(listener, is_proxy)| Arc::clone(&relay).listen(listener, is_proxy))
                .collect::<io::Result<_>>()?;
            Ok(Connected { relay, _listeners: tasks })
        })
    }

    /// Whether `text` is a URL at an origin that is not granted.
    pub fn excludes(&self, text: &str) -> bool {
        Url::parse(text).is_ok_and(|url| {
            url.origin().is_tuple() && self.origins.iter().all(|origin| origin.origin() != url.origin())
        })
    }
}

impl Connected {
    pub fn traffic(&self) -> Traffic {
        self.relay.traffic()
    }
}

fn loopback_address(url: &Url) -> Option<SocketAddr> {
    let address = match url.host()? {
        Host::Domain("localhost") => Ipv4Addr::LOCALHOST.into(),
        Host::Domain(_) => return None,
        Host::Ipv4(address) => std::net::IpAddr::from(address),
        Host::Ipv6(address) => address.into(),
    };
    address.is_loopback().then_some(SocketAddr::new(address, url.port_or_known_default()?))
}

#[cfg(target_os = "linux")]
use self::namespace::isolate;

#[cfg(not(target_os = "linux"))]
fn isolate(_: &mut Command, _: &[SocketAddr]) -> io::Result<Handover> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "only Linux has network namespaces"))
}
