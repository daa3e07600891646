//! Checks that a good, settled page shows the account, and that it does not for a visitor who has
//! not signed in. It uses the tab that a worker would get, and leaves it on that page.

mod anonymous;
mod page;
mod search;
mod settling;

use serde::{Deserialize, Serialize};

use self::search::AccountSearch;
use super::probing::Probing;

#[derive(Clone, Deserialize, Serialize)]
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
        let account = probing.expected_text(&self.r#as)?;
        let search = AccountSearch { probing, selector: self.selector.as_deref(), account };
        let signed_in = probing.unless_stopped(search.see_account(context_id, &url)).await?;
        search.require_absent_when_anonymous(context_id, &signed_in).await
    }
}
