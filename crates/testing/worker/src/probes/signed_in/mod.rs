//! Checks that a good, settled page shows the account, and that it does not for a visitor who has
//! not signed in. It uses the tab that a worker would get, and leaves it on that page.

mod anonymous;
mod page;
mod search;
mod settling;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::search::AccountSearch;
use super::probing::{Patience, Probing, require_not_blank};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rigour {
    /// The page must settle with the account, and an anonymous visit must not show it.
    Proof,
    /// It is enough that the loaded page shows the account. This is for a sign-in that verification proves.
    Glance,
}

/// The page at `url` shows the account, and does not for a visitor who has not signed in.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a signed-in probe")]
pub struct SignedInCheck {
    pub url: String,
    pub selector: Option<String>,
    /// The text that names the account.
    pub r#as: String,
}

impl SignedInCheck {
    pub(super) async fn observe(&self, probing: &Probing<'_>) -> Result<(), String> {
        let context_id = probing.packet.context_id().ok_or("it needs the `browser` executor")?;
        let url = probing.access.expand_url(&self.url)?;
        let filled = Self { url, selector: self.selector.clone(), r#as: probing.access.expand_text(&self.r#as)? };
        filled.observe_in(context_id, Rigour::Proof, &probing.patience).await
    }

    /// Its texts must have been filled in.
    pub async fn observe_in(&self, context_id: &str, rigour: Rigour, patience: &Patience<'_>) -> Result<(), String> {
        require_not_blank(&self.r#as)?;
        let search = AccountSearch { patience, rigour, selector: self.selector.as_deref(), account: self.r#as.clone() };
        let signed_in = patience.unless_stopped(search.see_account(context_id, &self.url)).await?;
        match rigour {
            Rigour::Proof => search.require_absent_when_anonymous(context_id, &signed_in).await,
            Rigour::Glance => Ok(()),
        }
    }
}
