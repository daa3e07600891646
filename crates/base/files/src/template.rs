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
    let (mut expanded, mut rest) = (String::new(), template);
    while let Some(start) = rest.find("${")
        && let Some(length) = rest[start..].find('}')
    {
        let (source, inside) = (&rest[start..=start + length], &rest[start + 2..start + length]);
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        expanded.push_str(&rest[..start]);
        expanded.push_str(&value(&Placeholder {
            name,
            default,
            is_first: start == 0 && rest.len() == template.len(),
            source,
        })?);
        rest = &rest[start + length + 1..];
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
