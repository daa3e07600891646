//! The tabs that a person would see in the window: the session's own, and those that pages opened.

use std::num::NonZeroUsize;

use chromiumoxide::cdp::browser_protocol::target::{ActivateTargetParams, CloseTargetParams, GetTargetInfoParams};
use serde::{Deserialize, de::IgnoredAny};

use super::{
    address::describe_page,
    call::{Call, TryError},
};
use crate::error::{Error, Result};

impl Call<'_> {
    /// Gives the list as it is afterwards.
    pub async fn change_tab(&self, number: Option<NonZeroUsize>, closes: bool) -> Result<String> {
        let connection = &self.context.connection;
        let ids = self.tab_ids().await?;
        let id = match number {
            Some(number) => ids.get(number.get() - 1).cloned(),
            None => Some(self.tab().await?.id),
        };
        let id = id.ok_or_else(|| Error::invalid(format!("there is no such tab; the last is tab {}", ids.len())))?;
        if !closes {
            self.context.update_tabs(|tabs| tabs.raise(&id));
            connection.notify(None, ActivateTargetParams::new(id));
        } else if id == ids[0] {
            return Err(Error::invalid("the first tab cannot be closed"));
        } else {
            connection.call_as::<IgnoredAny>(None, CloseTargetParams::new(id.clone())).await?;
            let is_open = || self.context.read_tabs(|tabs| tabs.popups.contains(&id));
            self.retry(|| async { if is_open() { Err(TryError::waiting_for("the tab to close")) } else { Ok(()) } })
                .await?;
        }
        self.list_tabs().await
    }

    /// In the order of their numbers.
    pub async fn tab_ids(&self) -> Result<Vec<String>> {
        let mut ids = vec![self.main_tab().await?.id];
        ids.extend(self.context.popups().await);
        Ok(ids)
    }

    async fn list_tabs(&self) -> Result<String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Reply {
            target_info: Info,
        }
        #[derive(Deserialize)]
        struct Info {
            title: String,
            url: String,
        }
        let current = self.tab().await?.id;
        let mut lines = Vec::new();
        for (number, id) in (1..).zip(self.tab_ids().await?) {
            let mark = if id == current { " (current)" } else { "" };
            let command = GetTargetInfoParams { target_id: Some(id.into()) };
            let Info { title, url } = self.context.connection.call_as::<Reply>(None, command).await?.target_info;
            lines.push(format!("tab {number}{mark}: {}", describe_page(&url, &title)));
        }
        Ok(lines.join("\n"))
    }
}
