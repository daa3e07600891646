//! The origins that a grant names, and which of them a connection is for.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use url::{Host, Url};

#[derive(Clone)]
pub struct Origins(Vec<Url>);

impl Origins {
    pub fn parse(texts: &[String]) -> Result<Self, &'static str> {
        let mut origins = Vec::new();
        for text in texts {
            match Url::parse(text) {
                Ok(url) if is_bare_origin(&url) => origins.push(url),
                _ => return Err("a grant's `origins` are such as `https://example.com`, with no path or wildcard"),
            }
        }
        Ok(Self(origins))
    }

    /// Each only once.
    pub fn loopback_addresses(&self) -> Vec<SocketAddr> {
        let mut addresses: Vec<_> = self.0.iter().filter_map(loopback_address).collect();
        addresses.sort_unstable();
        addresses.dedup();
        addresses
    }

    pub fn at_loopback_address(&self, address: SocketAddr) -> Option<&Url> {
        self.0.iter().find(|origin| loopback_address(origin) == Some(address))
    }

    /// The scheme is not compared, since a tunnel does not name one.
    pub fn at_host_and_port_of(&self, url: &Url) -> Option<&Url> {
        let port = url.port_or_known_default();
        self.0.iter().find(|origin| origin.host() == url.host() && origin.port_or_known_default() == port)
    }

    /// Whether `text` is a URL at some other origin.
    pub fn excludes(&self, text: &str) -> bool {
        let Ok(url) = Url::parse(text) else { return false };
        url.origin().is_tuple() && self.0.iter().all(|granted| granted.origin() != url.origin())
    }
}

fn is_bare_origin(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https") && url.as_str() == url.origin().ascii_serialization() + "/"
}

fn loopback_address(url: &Url) -> Option<SocketAddr> {
    let address: IpAddr = match url.host()? {
        Host::Domain("localhost") => Ipv4Addr::LOCALHOST.into(),
        Host::Domain(_) => return None,
        Host::Ipv4(address) => address.into(),
        Host::Ipv6(address) => address.into(),
    };
    if !address.is_loopback() {
        return None;
    }
    Some(SocketAddr::new(address, url.port_or_known_default()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_has_a_scheme_a_host_and_nothing_else() {
        let cases = [
            ("https://example.com", true),
            ("http://[::1]:3000/", true),
            ("https://example.com/shop", false),
            ("https://user@example.com", false),
            ("ftp://example.com", false),
            ("example.com", false),
        ];
        for (text, is_origin) in cases {
            assert_eq!(Origins::parse(&[text.into()]).is_ok(), is_origin, "{text}");
        }
    }

    #[test]
    fn a_request_needs_both_the_host_and_the_port() {
        let origins = Origins::parse(&["https://example.com".into()]).unwrap();
        let cases = [
            ("https://EXAMPLE.com:443/a", true),
            ("http://example.com/", false),
            ("https://shop.example.com/", false),
            ("https://example.com@example.org/", false),
        ];
        for (url, is_granted) in cases {
            assert_eq!(origins.at_host_and_port_of(&url.parse().unwrap()).is_some(), is_granted, "{url}");
        }
    }
}
