//! `init --url`: a first project, from what the application's sign-in page shows. It types nothing there.

mod sign_in;

use std::collections::BTreeMap;

use readyproof_browser::{ChromiumOptions, ChromiumRuntime};
use url::Url;

use self::sign_in::SignIn;
use crate::{
    error::{Error, Result},
    file::FILE_NAME,
};

/// The text of each file, by its path.
pub async fn draft_project(url: &str) -> Result<BTreeMap<&'static str, String>> {
    let url = parse(url).map_err(|problem| Error::usage(format_args!("--url: {problem}")))?;
    let origins = Some(vec![url.origin().ascii_serialization()]);
    let chromium = ChromiumRuntime::new(ChromiumOptions { origins, ..ChromiumOptions::default() })?;
    let found = SignIn::find(&chromium, &url).await;
    chromium.close().await;
    let sign_in = found.map_err(|problem| Error::usage(format_args!("nothing was written: {problem}")))?;
    // The sign-in page itself does not show who has signed in.
    let home = if sign_in.is_at_given_url { "/" } else { url.path() };
    Ok(BTreeMap::from([(FILE_NAME, project_file(&url, &sign_in, home)), ("scenarios/signed-in.md", scenario(home))]))
}

/// The error never quotes the URL, which may hold a password.
fn parse(url: &str) -> std::result::Result<Url, &'static str> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("give an http or https URL, such as `http://localhost:3000`")?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
        return Err("it is written into the project, so it takes no credentials, `?` or `#`");
    }
    if url.host_str().is_some_and(|host| host.contains(['*', '$', '{', '}'])) {
        return Err("give the name or the address of one server");
    }
    Ok(url)
}

fn project_file(url: &Url, sign_in: &SignIn, home: &str) -> String {
    let mut steps = vec![format!("navigate: {}", quoted(url.path()))];
    steps.extend(sign_in.links.iter().map(|link| format!("click: {}", quoted(link))));
    for (field, value) in [(&sign_in.name, "${self.name}"), (&sign_in.password, "${self.password}")] {
        steps.push(format!("fill: {{ target: {}, text: '{value}' }}", quoted(field)));
    }
    steps.push(match &sign_in.submit {
        Some(button) => format!("click: {}", quoted(button)),
        None => "press: Enter".into(),
    });
    format!(
        "target: {target}
environment: local # must be disposable
baseUrl: {base_url}
identityEnv: [APP_USER] # variables that are no secrets

needs:
  user:
    values: {{ name: '${{APP_USER}}' }}
    secrets: {{ password: '${{APP_PASSWORD}}' }}
    signIn:
      - {steps}
    # A page that shows this text only to the account that has signed in.
    signedIn: {{ url: {home}, as: '${{self.name}}' }}
",
        target = quoted(url.host_str().unwrap_or_default()),
        base_url = quoted(&format!("${{BASE_URL:-{}}}", url.origin().ascii_serialization())),
        steps = steps.join("\n      - "),
        home = quoted(home),
    )
}

/// `signedIn` has seen the name, in any case. A check of it would have to know how the page spells it.
fn scenario(home: &str) -> String {
    format!(
        "---
needs: [user]
readOnly: true # its steps change nothing
---
# A user is signed in
## Steps
1. Open the page at {home}
## Expectations
- It asks for no password.
  ```check
  - expect: {{ target: 'input[type=password]', absent: true }}
  ```
"
    )
}

/// As a YAML text. It must have no line break.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
