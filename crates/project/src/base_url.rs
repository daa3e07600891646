//! The project file's `baseUrl`, with its variables filled in.

use readyproof_exec::Environment;
use readyproof_files::{Placeholder, expand};
use url::Url;

/// The error never quotes the URL, which may hold a password.
pub fn resolve(template: &str, environment: &Environment) -> Result<Url, String> {
    let text = expand(template, |placeholder| value_of(placeholder, environment))?;
    let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("`baseUrl` must be an http or https URL, such as `http://localhost:3000`")?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
        return Err("`baseUrl` is shown to workers and in reports, so it takes no credentials, `?` or `#`".into());
    }
    // `browser.origins` would read it as a wildcard.
    if url.host_str().is_some_and(|host| host.contains('*')) {
        return Err("`baseUrl` names one server, so its host takes no `*`".into());
    }
    Ok(url)
}

pub fn value_of(placeholder: &Placeholder, environment: &Environment) -> Result<String, String> {
    let value = environment.non_empty(placeholder.name).or(placeholder.default);
    value.map(String::from).ok_or_else(|| format!("`{}` is not set", placeholder.name))
}
