//! A `postgres://` URL: where the server is, and how it is trusted. No message here quotes the URL.

use std::{
    fmt,
    net::IpAddr,
    path::{Path, PathBuf},
    sync::Arc,
};

use percent_encoding::percent_decode_str;
use readyproof_exec::Environment;
use readyproof_files::read_at_most;
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use tokio_postgres::{
    Config,
    config::{Host, SslMode},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::{Error, Result};

pub const DEFAULT_PORT: u16 = 5432;
const MAX_PEM_MEBIBYTES: u64 = 4;

pub struct Server {
    /// Its host, port and database, for messages.
    pub address: String,
    /// Its password is that in `PGPASSWORD`.
    pub has_password_of_environment: bool,
    pub(super) config: Config,
    /// Trusted in place of the system's authorities.
    root_certificates: Option<PathBuf>,
}

/// Anything with a scheme is taken for a URL, so that a misspelt one does not become a folder.
pub fn is_url(store: &str) -> bool {
    store.contains("://")
}

/// For a store as it is written in the settings, which may be malformed or have `${NAME}` in it.
pub fn without_password(written: &str) -> String {
    let Some((scheme, rest)) = written.split_once("://") else { return written.into() };
    let rest = match rest.rsplit_once('@') {
        Some((login, place)) => format!("{}@{place}", login.split(':').next().unwrap_or_default()),
        None => rest.into(),
    };
    let Some((place, query)) = rest.split_once('?') else { return format!("{scheme}://{rest}") };
    let kept: Vec<_> = query.split('&').filter(|pair| !pair.starts_with("password=")).collect();
    format!("{scheme}://{place}?{}", kept.join("&"))
}

impl Server {
    /// A relative `sslrootcert` starts from `folder`.
    pub fn parse(url: &str, folder: &Path, environment: &Environment) -> Result<Self> {
        let invalid = |problem: &str| Error::invalid_project(format_args!("the store's URL {problem}"));
        let Some(("postgres" | "postgresql", rest)) = url.split_once("://") else {
            return Err(invalid("must start with `postgres://`"));
        };
        // Read in another way, part of a password could be taken for the host, and be shown.
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        if login.contains(['/', '?']) {
            return Err(invalid("has a `/` or `?` before its last `@`; write them as %2F, %3F and %40"));
        }
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (mut mode, mut root_certificates, mut others) = (None, None, Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", "disable")) => mode = Some(SslMode::Disable),
                Some(("sslmode", "require" | "verify-ca" | "verify-full")) => mode = Some(SslMode::Require),
                Some(("sslmode", _)) => return Err(invalid("needs `sslmode=verify-full` or `sslmode=disable`")),
                Some(("sslrootcert", "system")) => mode = mode.or(Some(SslMode::Require)),
                Some(("sslrootcert", path)) => root_certificates = Some(folder.join(decoded(path))),
                _ => others.push(pair),
            }
        }
        let mut config: Config = format!("postgres://{place}?{}", others.join("&"))
            .parse()
            .map_err(|_| invalid("has a port or a parameter that is not understood"))?;
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        if !user.is_empty() {
            config.user(decoded(user));
        }
        let mut has_password_of_environment = false;
        if !password.is_empty() {
            config.password(percent_decode_str(password).collect::<Vec<_>>());
        } else if let (None, Some(password)) = (config.get_password(), environment.non_empty("PGPASSWORD")) {
            config.password(password);
            has_password_of_environment = true;
        }
        let (Some(host), Some(database)) = (config.get_hosts().first(), config.get_dbname()) else {
            return Err(invalid("must name a host and a database"));
        };
        let host = match host {
            Host::Tcp(name) => name.clone(),
            Host::Unix(path) => path.display().to_string(),
        };
        let address = format!("{host}:{}/{database}", config.get_ports().first().unwrap_or(&DEFAULT_PORT));
        let needs_tls = root_certificates.is_some() || !is_this_machine(&config);
        config.ssl_mode(mode.unwrap_or(if needs_tls { SslMode::Require } else { SslMode::Disable }));
        if config.get_application_name().is_none() {
            config.application_name("readyproof");
        }
        Ok(Self { address, has_password_of_environment, config, root_certificates })
    }

    /// Whenever TLS is used, the certificate and its name are checked.
    pub(super) fn tls(&self) -> Result<MakeRustlsConnect> {
        let mut roots = RootCertStore::empty();
        if let Some(path) = &self.root_certificates {
            let (pem, _) =
                read_at_most(path, MAX_PEM_MEBIBYTES).map_err(|error| self.unusable(Error::at(path)(error)))?;
            roots.add_parsable_certificates(CertificateDer::pem_slice_iter(&pem).flatten());
            if roots.is_empty() {
                return Err(self.unusable(Error::at(path)("it holds no certificate in PEM")));
            }
        } else if self.config.get_ssl_mode() != SslMode::Disable {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        #[allow(deprecated, reason = "the alternative needs a long C build")]
        let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let builder = builder.with_safe_default_protocol_versions().map_err(|error| self.unusable(error))?;
        let mut config = builder.with_root_certificates(roots).with_no_client_auth();
        config.alpn_protocols = vec![b"postgresql".into()];
        Ok(MakeRustlsConnect::new(config))
    }

    pub(super) fn unusable(&self, cause: impl fmt::Display) -> Error {
        Error::unavailable(format_args!("the database at {} cannot be used: {cause}", self.address))
    }
}

fn is_this_machine(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback()),
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str) -> Result<Server> {
        Server::parse(url, Path::new("/"), &Environment::default())
    }

    #[test]
    fn tls_is_required_unless_the_server_is_on_this_machine_or_the_url_says_not() {
        for (place, mode) in [
            ("db.example/l", SslMode::Require),
            ("localhost,db.example/l", SslMode::Require),
            ("localhost/l?hostaddr=192.0.2.1", SslMode::Require),
            ("localhost/l?sslmode=require", SslMode::Require),
            ("localhost/l?sslrootcert=ca.pem", SslMode::Require),
            ("db.example/l?sslmode=disable", SslMode::Disable),
            ("[::1]:5433/l", SslMode::Disable),
        ] {
            assert_eq!(parse(&format!("postgres://u:p@{place}")).unwrap().config.get_ssl_mode(), mode, "{place}");
        }
        assert!(parse("postgres://db.example/l?sslmode=prefer").is_err());
    }

    #[test]
    fn no_part_of_a_password_is_shown_or_hashed() {
        for url in [
            "postgres://u:SECRET@h/l",
            "postgres://u:SEC@RET@h/l",
            "postgres://u:SEC/RET@h/l",
            "postgres://u:SEC?RET@h/l",
            "postgres://u@h/l?password=SECRET&sslmode=disable",
            "postgres://u:SECRET@h:port/l",
            "postgress://u:SECRET@h/l",
        ] {
            let said = parse(url).map_or_else(|error| error.message, |server| server.address);
            let shown = said + &without_password(url);
            assert!(!shown.contains("SEC") && !shown.contains("RET"), "{shown}");
        }
        assert_eq!(without_password("../ledgers/a:b@c"), "../ledgers/a:b@c");
    }
}
