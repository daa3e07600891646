use std::sync::LazyLock;

use minijinja::{Environment, value::Serde};
use serde::Serialize;

// A name's extension is what turns escaping on.
const TEMPLATES: [(&str, &str); 6] = [
    ("page.html", include_str!("templates/page.jinja")),
    ("parts.html", include_str!("templates/parts.jinja")),
    ("report.html", include_str!("templates/report.jinja")),
    ("records.html", include_str!("templates/records.jinja")),
    ("trace.html", include_str!("templates/trace.jinja")),
    ("style.css", include_str!("templates/style.css")),
];

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    for (name, source) in TEMPLATES {
        environment.add_template(name, source).expect("our templates are valid");
    }
    environment
});

/// `page` has the fields that `report.jinja` names.
pub fn html(page: &impl Serialize) -> Result<String, String> {
    render("report.html", page)
}

/// `page` has the fields that `trace.jinja` names.
pub fn trace_html(page: &impl Serialize) -> Result<String, String> {
    render("trace.html", page)
}

fn render(name: &str, page: &impl Serialize) -> Result<String, String> {
    ENVIRONMENT.get_template(name).and_then(|template| template.render(Serde(page))).map_err(|error| error.to_string())
}
