use minijinja::{Environment, value::Serde};
use serde::Serialize;

/// `page` has the fields that `report.html` names.
pub fn html(page: &impl Serialize) -> Result<String, String> {
    // The name's extension is what turns escaping on.
    let rendered = Environment::new().render_named_str("report.html", include_str!("report.html"), Serde(page));
    rendered.map_err(|error| error.to_string())
}
