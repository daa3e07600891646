//! Which origins a context may reach.
//!
//! The same list has two readers. Chromium gets it as a proxy bypass list, which is what enforces
//! it: allowed origins are reached directly, and all else goes to a proxy that refuses. `check`
//! tells a refusal from an ordinary network error, and stops what would never reach a proxy.

use readyproof_json::Misuse;
use url::{Host, Position, Url};

use crate::refusal;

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
    pub fn parse(patterns: &[String]) -> Result<Self, Misuse> {
        let mut rules = Vec::new();
        for (index, pattern) in patterns.iter().enumerate() {
            let Some(rule) = Rule::parse(pattern) else {
                let problem = format!(
                    "write an origin with no path or credentials, such as `https://example.com`, \
                     `https://*.example.com` or `http://127.0.0.1:3000`, or `{LOOPBACK}`"
                );
                return Err(Misuse::invalid(format_args!("options.origins[{index}]"), problem));
            };
            rules.push(rule);
        }
        Ok(Self(rules))
    }

    /// The error is the origin, or for a local scheme the scheme. A path or query could hold a secret.
    pub fn check(&self, url: &Url) -> Result<(), String> {
        if url.as_str() == "about:blank" {
            return Ok(());
        }
        if !is_web(url) {
            return Err(format!("{}:", url.scheme()));
        }
        let is_our_proxy = is_loopback(url) && url.port().is_some_and(refusal::is_own_port);
        if is_our_proxy || !self.0.iter().any(|rule| rule.allows(url)) {
            return Err(url.origin().ascii_serialization());
        }
        Ok(())
    }

    pub fn bypass_list(&self) -> String {
        // Chromium bypasses a proxy for loopback and link-local addresses unless told not to.
        let mut entries = vec!["<-loopback>".to_owned()];
        entries.extend(self.0.iter().map(Rule::bypass_entries));
        entries.join(";")
    }
}

impl Rule {
    fn parse(pattern: &str) -> Option<Self> {
        if pattern == LOOPBACK {
            return Some(Self::Loopback);
        }
        let url = Url::parse(&pattern.replacen("://*.", "://", 1)).ok()?;
        if !is_web(&url) {
            return None;
        }
        let has_credentials = !url[Position::BeforeUsername..Position::BeforeHost].is_empty();
        let ends_after_port = &url[Position::BeforePath..] == "/";
        if has_credentials || !ends_after_port || !url.domain().is_none_or(is_plain_name) {
            return None;
        }
        if !pattern.contains("://*.") {
            return Some(Self::Exact(url));
        }
        // An IP address has no subdomains.
        if url.domain().is_some() { Some(Self::Subdomains(url)) } else { None }
    }

    fn allows(&self, url: &Url) -> bool {
        match self {
            Self::Loopback => is_loopback(url),
            Self::Exact(allowed) => allowed.origin() == url.origin(),
            Self::Subdomains(parent) => {
                is_subdomain(url, parent) && url.scheme() == parent.scheme() && url.port() == parent.port()
            }
        }
    }

    /// An origin covers its WebSockets too.
    fn bypass_entries(&self) -> String {
        let (url, wildcard) = match self {
            Self::Loopback => return "localhost;*.localhost;127.0.0.0/8;[::1]".into(),
            Self::Exact(url) => (url, ""),
            Self::Subdomains(url) => (url, "*."),
        };
        let host = url.host_str().unwrap_or_default();
        let port = url.port_or_known_default().unwrap_or_default();
        let scheme = url.scheme();
        let socket_scheme = if scheme == "https" { "wss" } else { "ws" };
        format!("{scheme}://{wildcard}{host}:{port};{socket_scheme}://{wildcard}{host}:{port}")
    }
}

pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// Anything else in a name would be syntax in the bypass list.
fn is_plain_name(name: &str) -> bool {
    !name.starts_with('.') && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
}

fn is_subdomain(url: &Url, parent: &Url) -> bool {
    let (Some(name), Some(parent_name)) = (url.domain(), parent.domain()) else { return false };
    name.strip_suffix(parent_name).is_some_and(|prefix| prefix.ends_with('.'))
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

    fn check(pattern: &str, url: &str) -> Result<(), String> {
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
            ("loopback", "http://[::1]:8080/"),
            ("loopback", "http://0x7f.1/"),
            ("http://*.example.com:8080", "http://a.example.com:8080/"),
            ("https://example.com", "about:blank"),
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
            ("https://example.com", "https://www.example.com/", "https://www.example.com"),
            ("https://*.example.com", "http://a.example.com/", "http://a.example.com"),
            ("https://*.example.com", "https://a.example.com:8443/", "https://a.example.com:8443"),
            ("https://*.example.com", "https://a.example.com.other.example/", "https://a.example.com.other.example"),
            ("http://127.0.0.1:3000", "http://localhost:3000/", "http://localhost:3000"),
            ("loopback", "http://notlocalhost/", "http://notlocalhost"),
            ("loopback", "http://0.0.0.0/", "http://0.0.0.0"),
            ("loopback", "http://192.0.2.1/", "http://192.0.2.1"),
            ("loopback", "about:srcdoc", "about:"),
            ("loopback", "data:text/html,secret", "data:"),
            ("loopback", "blob:http://localhost/1", "blob:"),
            ("loopback", "file:///home/notes.txt", "file:"),
            ("loopback", "view-source:http://localhost/", "view-source:"),
        ] {
            assert_eq!(check(pattern, url), Err(origin.into()), "{pattern} {url}");
        }
    }

    #[test]
    fn an_empty_list_allows_nothing() {
        let origins = Origins::parse(&[]).unwrap();
        assert!(origins.check(&Url::parse("http://localhost/").unwrap()).is_err());
        assert_eq!(origins.bypass_list(), "<-loopback>");
    }

    #[test]
    fn the_bypass_list_names_each_scheme_and_port() {
        for (pattern, entries) in [
            ("loopback", "localhost;*.localhost;127.0.0.0/8;[::1]"),
            ("http://example.com", "http://example.com:80;ws://example.com:80"),
            ("https://*.example.com", "https://*.example.com:443;wss://*.example.com:443"),
            ("http://[::1]:3000", "http://[::1]:3000;ws://[::1]:3000"),
        ] {
            assert_eq!(Origins::parse(&[pattern.into()]).unwrap().bypass_list(), format!("<-loopback>;{entries}"));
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
            "ws://example.com",
            "https://example.com?a",
            "https://example.com#a",
            "https://*.*.example.com",
            "",
        ] {
            assert!(Origins::parse(&[pattern.into()]).is_err(), "{pattern}");
        }
    }
}
