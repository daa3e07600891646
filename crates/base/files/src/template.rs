//! `${NAME}` and `${NAME:-default}` in settings. A bare `$NAME` is left alone, for scripts to use.

pub struct Placeholder<'t> {
    pub name: &'t str,
    pub default: Option<&'t str>,
    /// Whether the text starts with it, as a URL starts with its base.
    pub is_first: bool,
    pub source: &'t str,
}

/// Values are never expanded in their turn.
pub fn expand<E>(template: &str, mut value: impl FnMut(&Placeholder) -> Result<String, E>) -> Result<String, E> {
    let mut expanded = String::new();
    let mut rest = template;
    while let Some(start) = rest.find("${")
        && let Some(length) = rest[start..].find('}')
    {
        let end = start + length;
        let inside = &rest[start + 2..end];
        let (name, default) = match inside.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (inside, None),
        };
        let is_first = start == 0 && rest.len() == template.len();
        expanded.push_str(&rest[..start]);
        expanded.push_str(&value(&Placeholder { name, default, is_first, source: &rest[start..=end] })?);
        rest = &rest[end + 1..];
    }
    Ok(expanded + rest)
}

pub fn variables_in(template: &str) -> Vec<String> {
    let mut names = Vec::new();
    let Ok(_) = expand::<std::convert::Infallible>(template, |placeholder| {
        names.push(placeholder.name.to_owned());
        Ok(String::new())
    });
    names
}

/// All that stands before a URL's path, however its scheme is written. The URL may be a template.
pub fn server_of(url: &str) -> String {
    let Ok(url) = expand::<std::convert::Infallible>(url, |placeholder| Ok(format!("${{{}}}", placeholder.name)));
    let url = url.split('?').next().unwrap_or_default();
    let (first, rest) = url.split_once('/').unwrap_or((url, ""));
    let starts_with_scheme = first.ends_with(':') || rest.starts_with('/');
    if !starts_with_scheme {
        return first.into();
    }
    let authority = rest.split('/').find(|part| !part.is_empty()).unwrap_or_default();
    format!("{first}{authority}")
}
