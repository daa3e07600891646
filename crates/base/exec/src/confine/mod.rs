//! Gives a command no network but the origins that it is granted, and no files but those of its view.
//!
//! The command starts in a network namespace of its own, where there is only an empty loopback. We
//! hold listeners inside it, and carry their connections to the real origins. A loopback origin
//! keeps its address and port; any other is reached through an HTTP proxy. The command need not
//! cooperate: whatever it does not send that way has nowhere to go.

#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only `namespace` mounts"))]
mod mounts;
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod namespace;
mod origins;
mod proxy_request;
mod relay;

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    path::Path,
    sync::Arc,
};

use tokio::process::Command;
use tokio_util::task::AbortOnDropHandle;

pub(crate) use self::namespace::protect;
pub use self::{
    mounts::{Protected, View},
    relay::Traffic,
};
use self::{
    origins::Origins,
    relay::{Relay, Route},
};

/// The proxy takes the first port from here that no granted origin has.
const FIRST_PROXY_PORT: u16 = 3128;

pub struct Confinement<'a> {
    origins: Origins,
    /// Inside the namespace.
    proxy: SocketAddr,
    view: View<'a>,
}

/// Carries the command's connections until it is dropped.
pub struct Connected {
    relay: Arc<Relay>,
    _listeners: Vec<AbortOnDropHandle<()>>,
}

impl Confinement<'_> {
    /// It has no files until it is given a view.
    pub fn new(origins: &[String]) -> Result<Self, String> {
        let origins = Origins::parse(origins)?;
        let taken = origins.loopback_addresses();
        let is_free = |port: &u16| taken.iter().all(|address| address.port() != *port);
        let port =
            (FIRST_PROXY_PORT..u16::MAX).find(is_free).ok_or("a grant's `origins` leave no port for the proxy")?;
        Ok(Self { origins, proxy: (Ipv4Addr::LOCALHOST, port).into(), view: View::default() })
    }

    pub fn with_view<'v>(&self, view: View<'v>) -> Confinement<'v> {
        Confinement { origins: self.origins.clone(), proxy: self.proxy, view }
    }

    /// Call what it returns once the command has been spawned. `folder` is the command's own.
    pub fn apply(
        &self,
        command: &mut Command,
        folder: &Path,
    ) -> io::Result<impl FnOnce() -> io::Result<Connected> + Send + use<>> {
        for name in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
            command.env(name, format!("http://{}", self.proxy));
        }
        for name in ["NO_PROXY", "no_proxy"] {
            command.env(name, "127.0.0.1,localhost,::1");
        }
        command.env("NODE_USE_ENV_PROXY", "1");
        command.env("TMPDIR", "/tmp");

        let proxy = self.proxy;
        let mut addresses = self.origins.loopback_addresses();
        addresses.push(proxy);
        let handover = namespace::isolate(command, addresses, &self.view, folder)?;
        let relay = Arc::new(Relay::new(self.origins.clone()));
        Ok(move || {
            let mut tasks = Vec::new();
            for listener in handover.receive_listeners()? {
                let route = if listener.local_addr()? == proxy { Route::Proxy } else { Route::Direct };
                tasks.push(Arc::clone(&relay).listen(listener, route)?);
            }
            Ok(Connected { relay, _listeners: tasks })
        })
    }

    /// Whether `text` is a URL at an origin that is not granted.
    pub fn excludes(&self, text: &str) -> bool {
        self.origins.excludes(text)
    }
}

impl Connected {
    pub fn traffic(&self) -> Traffic {
        self.relay.traffic()
    }
}
