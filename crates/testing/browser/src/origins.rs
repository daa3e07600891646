//! Which origins a context may reach.
//!
//! The same list has two readers. Chromium gets it as a proxy bypass list, which is what enforces
//! it: allowed origins are reached directly, and all else goes to a proxy that refuses. `check`
//! tells a refusal from an ordinary network error, and stops what would never reach a proxy.

use url::{Host, Position, Url};

use crate::{
    error::{Error, Result},
    refusal,
};

pub const LOOPBACK: &str = "loopback";

#[derive(Clone)]
pub struct Origins(Vec<Rule>);

#[derive(Clone)]
enum Rule {
    Loopback,
    Exact(Url),
    Subdomains(Url),
}

impl Origins {
    pub fn parse(patterns: &[String]) -> Result<Self> {
        let rules = patterns.iter().enumerate().map(|(index, pattern)| {
            Rule::parse(pattern).ok_or_else(|| {
                Error::invalid(format!(
                    "options.origins[{index}]: write an origin with no path or credentials, such as \
                     `https://example.com`, `https://*.example.com` or `http://127.0.0.1:3000`, or `{LOOPBACK}`"
                ))
            })
        });
        rules.collect::<Result<_>>().map(Self)
    }

    /// The error is the origin, or for a local scheme the scheme. A path or query could hold a secret.
    pub fn check(&self, url: &Url) -> std::result::Result<(), String> {
        if !matches!(url.scheme(), "http" | "https") {
            return if url.as_str() == "about:blank" { Ok(()) } else { Err(format!("{}:", url.scheme())) };
        }
        let is_ours = is_loopback(url) && url.port().is_some_and(refusal::is_own_port);
        if !is_ours && self.0.iter().any(|rule| rule.allows(url)) {
            Ok(())
        } else {
            Err(url.origin().ascii_serialization())
        }
    }

    pub fn bypass_list(&self) -> String {
        // Chromium bypasses a proxy for loopback and link-local addresses unless told not to.
        let mut rules = vec!["<-loopback>".to_owned()];
        for rule in &self.0 {
            let (url, wildcard) = match rule {
                Rule::Loopback => {
                    rules.push("localhost;*.localhost;127.0.0.0/8;[::1]".into());
                    continue;
                }
                Rule::Exact(url) => (url, ""),
                Rule::Subdomains(url) => (url, "*."),
            };
            let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
            for scheme in [url.scheme(), &url.scheme().replace("http", "ws")] {
                rules.push(format!("{scheme}://{wildcard}{host}:{port}"));
            }
        }
        rules.join(";")
    }
}

impl Rule {
    fn parse(pattern: &str) -> Option<Self> {
        if pattern == LOOPBACK {
            return Some(Self::Loopback);
        }
        let url = Url::parse(&pattern.replacen("://*.", "://", 1)).ok()?;
        // Anything else in a name would be syntax in the bypass list.
        let is_plain_name = |name: &str| {
            !name.starts_with('.') && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
        };
        let is_origin = matches!(url.scheme(), "http" | "https")
            && url[Position::BeforeUsername..Position::BeforeHost].is_empty()
            && &url[Position::BeforePath..] == "/"
            && url.domain().is_none_or(is_plain_name);
        match (is_origin, pattern.contains("://*.")) {
            (true, false) => Some(Self::Exact(url)),
            (true, true) if url.domain().is_some() => Some(Self::Subdomains(url)),
            _ => None,
        }
    }

    fn allows(&self, url: &Url) -> bool {
        match self {
            Self::Loopback => is_loopback(url),
            Self::Exact(allowed) => allowed.origin() == url.origin(),
            Self::Subdomains(parent) => {
                let prefix = url.domain().zip(parent.domain()).and_then(|(name, parent)| name.strip_suffix(parent));
                prefix.is_some_and(|prefix| prefix.ends_with('.'))
                    && url.scheme() == parent.scheme()
                    && url.port() == parent.port()
            }
        }
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(pattern: &str, url: &str) -> std::result::Result<(), String> {
        Origins::parse(&[pattern.into()]).unwrap().check(&Url::parse(url).unwrap())
    }

    #[test]
    fn allows_what_a_pattern_names() {
        for (pattern, url) in [
            ("https://example.com/", "https://EXAMPLE.com:443/a?b"),
            ("https://*.example.com", "https://a.b.example.com/"),
            ("https://bücher.example", "https://xn--bcher-kva.example/"),
            ("http://[::1]:3000", "http://[::1]:3000/"),
            ("loopback", "http://shop.localhost:1/"),
            ("loopback", "https://127.1.2.3/"),
        ] {
            assert_eq!(check(pattern, url), Ok(()), "{pattern} {url}");
        }
    }

    #[test]
    fn refuses_the_rest_by_origin_alone() {
        for (pattern, url, origin) in [
            ("https://example.com", "http://example.com/", "http://example.com"),
            ("https://example.com", "https://example.com:8443/?token=1", "https://example.com:8443"),
            ("https://example.com", "https://example.com:pw@other.example/", "https://other.example"),
            ("https://*.example.com", "https://example.com/", "https://example.com"),
            ("https://*.example.com", "https://notexample.com/", "https://notexample.com"),
            ("loopback", "http://localhost.example/", "http://localhost.example"),
            ("loopback", "file:///home/notes.txt", "file:"),
            ("loopback", "view-source:http://localhost/", "view-source:"),
        ] {
            assert_eq!(check(pattern, url), Err(origin.into()), "{pattern} {url}");
        }
    }

    #[test]
    fn rejects_patterns_that_are_not_origins() {
        for pattern in [
            "*",
            "example.com",
            "https://*",
            "https://a.*.com",
            "https://.example.com",
            "https://example.com/shop",
            "https://user@example.com",
            "https://a;b",
            "https://a,b",
            "http://*.127.0.0.1",
            "file:///",
        ] {
            assert!(Origins::parse(&[pattern.into()]).is_err(), "{pattern}");
        }
    }
}
