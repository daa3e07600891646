//! The project file's schema agrees with the reader about what is a project file.

use std::{fs, path::Path};

use readyproof_files::parse_yaml;
use readyproof_project::project_schema;
use serde_json::Value;

fn faults(yaml: &str) -> Vec<String> {
    let validator = jsonschema::validator_for(project_schema().as_value()).unwrap();
    let file: Value = parse_yaml(yaml).ok().flatten().expect(yaml);
    validator.iter_errors(&file).map(|error| format!("{}: {error}", error.instance_path())).collect()
}

#[test]
fn it_accepts_our_own_projects() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for name in ["gitea", "playwright", "shop"] {
        let yaml = fs::read_to_string(root.join("fixtures").join(name).join("readyproof.yaml")).unwrap();
        assert_eq!(faults(&yaml), [""; 0], "{name}");
    }
    for name in ["needs.md", "onboarding.md"] {
        let page = fs::read_to_string(root.join("docs").join(name)).unwrap();
        let examples = page.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next());
        let projects: Vec<_> = examples.filter(|example| example.contains("\nenvironment:")).collect();
        assert!(!projects.is_empty(), "{name}");
        projects.iter().for_each(|yaml| assert_eq!(faults(yaml), [""; 0], "{name}"));
    }
}

#[test]
fn it_refuses_a_misspelt_key_at_any_depth() {
    for (template, right, wrong) in [
        ("KEY: http://localhost", "baseUrl", "baseURL"),
        ("browser: { KEY: de }", "locale", "local"),
        ("worker: { command: [a], KEY: 5 }", "timeoutMs", "timeout"),
        ("needs: { a: { KEY: { http: / } } }", "exists", "exist"),
        ("needs: { a: { create: { KEY: button } } }", "click", "clik"),
        ("needs: { a: { create: [{ http: { url: /, KEY: POST } }] } }", "method", "metod"),
        ("needs: { a: { signIn: [{ fill: { target: a, text: b, KEY: c } }] } }", "by", "as"),
        (
            "scenarios: [{ testId: a, bindings: [{ id: b, kind: action, mechanism: m, probe: { KEY: { url: / } } }] }]",
            "http",
            "https",
        ),
    ] {
        let with = |key| faults(&format!("target: a\nenvironment: b\n{}", template.replace("KEY", key)));
        assert_eq!(with(right), [""; 0], "{right}");
        assert_ne!(with(wrong), [""; 0], "{wrong}");
    }
}
