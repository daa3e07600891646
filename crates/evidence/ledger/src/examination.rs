//! What `doctor` says of the ledger's databases. It makes and changes nothing.

use std::path::Path;

use readyproof_exec::Environment;
use readyproof_files::{StateFolder, variables_in};

use crate::{
    config::{Config, fill_in, resolve},
    storage::{Server, examine_local, examine_server, is_url, reach_server, store_id_of_checkout},
};

impl Config {
    /// Says what was seen of the store, or how to mend it. No part of a password is in either.
    pub async fn examine_store(
        &self,
        root: &Path,
        environment: &Environment,
        is_approved: bool,
    ) -> Result<String, String> {
        let state = StateFolder::new(root);
        let gate_folder = state.path("gate");
        let Some(written) = &self.store else { return examine_local(&gate_folder, &state.path("ledger")) };
        let unset = |error| format!("{error}; export it, or put it in .env");
        let store = fill_in(written, environment).map_err(unset)?;
        if !is_url(&store) {
            // A connection string of another form would be shown as a folder's name.
            if store.contains("password=") || store.split_once('@').is_some_and(|(login, _)| login.contains(':')) {
                return Err(
                    "the store seems to be a database, but has no `postgres://`; correct `evidence.store`".into()
                );
            }
            return examine_local(&gate_folder, &resolve(root, written, environment).map_err(unset)?);
        }
        let server =
            Server::parse(&store, root, environment).map_err(|error| format!("{error}; correct `evidence.store`"))?;
        // A file that nobody has approved must not be able to send the environment's secrets to a server of its choice.
        let is_assembled = !variables_in(written).is_empty() && !is_one_variable(written);
        if !is_approved && (is_assembled || server.has_password_of_environment) {
            return reach_server(&server).await;
        }
        examine_server(&server, store_id_of_checkout(&gate_folder)?.as_deref()).await
    }
}

/// Its value names the server and the password together.
fn is_one_variable(written: &str) -> bool {
    matches!(variables_in(written).as_slice(), [name] if written == format!("${{{name}}}"))
}
