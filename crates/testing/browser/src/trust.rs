//! Has one browser trust private authorities, with nothing written outside its profile.
//!
//! They become ordinary roots, so Chromium still checks each certificate's name and dates.

use std::{fs, io, path::Path, process::Stdio};

use base64::{Engine, prelude::BASE64_STANDARD};
use readyproof_http::Authorities;
use serde_json::json;
use tokio::process::Command;

const NO_CERTUTIL: &str = "a headless shell needs `certutil` to trust `caFile`; \
    install `libnss3-tools` (Debian, Ubuntu) or `nss-tools` (Fedora, Alpine), or use a full browser";

/// A full browser reads the preference behind its `CACertificates` policy.
pub fn write_preferences(profile: &Path, authorities: &Authorities) -> io::Result<()> {
    let certificates: Vec<_> = authorities.certificates().iter().map(|der| BASE64_STANDARD.encode(der)).collect();
    let preferences = json!({ "certificates": { "ca_certificates": certificates } });
    fs::create_dir(profile.join("Default"))?;
    fs::write(profile.join("Default/Preferences"), preferences.to_string())
}

/// A headless shell has no preferences. On Linux it reads the NSS database in its home folder.
pub async fn write_nss_database(home: &Path, authorities: &Authorities) -> io::Result<()> {
    if !cfg!(target_os = "linux") {
        return Err(io::Error::other("a headless shell can trust `caFile` only on Linux; use a full browser"));
    }
    let database = home.join(".pki/nssdb");
    fs::create_dir_all(&database)?;
    certutil(&database, &["-N", "--empty-password"]).await?;
    for (index, certificate) in authorities.certificates().iter().enumerate() {
        let name = format!("authority-{index}");
        fs::write(database.join(&name), certificate)?;
        certutil(&database, &["-A", "-t", "C,,", "-n", &name, "-i", &name]).await?;
    }
    Ok(())
}

async fn certutil(database: &Path, arguments: &[&str]) -> io::Result<()> {
    let program = which::which("certutil").map_err(|_| io::Error::other(NO_CERTUTIL))?;
    let mut command = Command::new(program);
    command.current_dir(database).args(["-d", "sql:."]).args(arguments).stdin(Stdio::null()).kill_on_drop(true);
    let output = command.output().await?;
    if output.status.success() {
        return Ok(());
    }
    Err(io::Error::other(format!("`certutil` refused `caFile`: {}", String::from_utf8_lossy(&output.stderr).trim())))
}
