//! The pattern that `waitForUrl` takes.

use url::{Position, Url};
use wildmatch::WildMatch;

use crate::error::{Error, Result};

/// A path or a whole URL. It is never a substring match, which would take `/login?next=/account`
/// for `/account`.
pub(super) struct UrlPattern {
    url: Url,
    is_for_any_origin: bool,
}

impl UrlPattern {
    pub fn parse(pattern: &str) -> Result<Self> {
        let is_for_any_origin = pattern.starts_with('/');
        // A path gets a stand-in origin, so that it is escaped as the page's own URL is.
        let parsed = if is_for_any_origin { Url::parse(&format!("http://any{pattern}")) } else { Url::parse(pattern) };
        match parsed {
            Ok(url) if !before_path(&url).contains('*') => Ok(Self { url, is_for_any_origin }),
            _ => Err(Error::invalid("give a whole URL, or for any origin a path that starts with `/`")),
        }
    }

    pub fn matches(&self, url: &Url) -> bool {
        (self.is_for_any_origin || before_path(&self.url) == before_path(url))
            && WildMatch::new(self.url.path()).matches(url.path())
            && optional_part_matches(self.url.query(), url.query())
            && optional_part_matches(self.url.fragment(), url.fragment())
    }
}

fn before_path(url: &Url) -> &str {
    &url[..Position::BeforePath]
}

/// The query and the fragment count only where the pattern has them.
fn optional_part_matches(pattern: Option<&str>, part: Option<&str>) -> bool {
    match (pattern, part) {
        (None, _) => true,
        (Some(_), None) => false,
        (Some(pattern), Some(part)) => WildMatch::new(pattern).matches(part),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_parts_of_a_url() {
        for (pattern, url, is_match) in [
            ("/account", "https://shop.example/account?tab=1#top", true),
            ("/orders/*", "https://shop.example/orders/17/items", true),
            ("/café", "https://shop.example/caf%C3%A9", true),
            ("/search?q=*", "https://shop.example/search?q=tea", true),
            ("/#/home", "https://shop.example/#/home", true),
            ("https://shop.example:443/account", "https://shop.example/account", true),
            ("/account", "https://shop.example/login?next=/account", false),
            ("/account", "https://shop.example/account/locked", false),
            ("/account", "https://shop.example/old/account", false),
            ("/search?q=*", "https://shop.example/search", false),
            ("/#/home", "https://shop.example/#/login", false),
            ("https://shop.example/account", "https://other.example/account", false),
            ("https://shop.example/account", "http://shop.example/account", false),
        ] {
            let matches = UrlPattern::parse(pattern).unwrap().matches(&Url::parse(url).unwrap());
            assert_eq!(matches, is_match, "{pattern} {url}");
        }
    }

    #[test]
    fn a_pattern_needs_a_path_or_one_origin() {
        for pattern in ["account", "**/account", "https://*.example.com/", ""] {
            assert!(UrlPattern::parse(pattern).is_err(), "{pattern}");
        }
    }
}
