//! Gives a page a file from the runtime's `files` folder, and from nowhere else.

use std::path::{Path, PathBuf};

use chromiumoxide::cdp::{browser_protocol::dom::SetFileInputFilesParams, js_protocol::runtime::ReleaseObjectParams};
use readyproof_steps::Target;

use super::{
    call::{Call, TryError},
    elements::Query,
    mouse::Clicks,
};
use crate::error::{Error, Result};

const MAX_LISTED_FILES: usize = 20;

impl Call<'_> {
    pub async fn upload(&self, target: &Target, name: &str) -> Result<()> {
        let path = find_file(self.context.settings.files.as_deref(), name)?;
        let give = SetFileInputFilesParams::new(vec![path.to_string_lossy().into()]);
        let connection = &self.context.connection;
        let (document, field): (_, Option<usize>) = self.ask_until_answered(target, Query::FileField).await?;
        if let Some(held) = field {
            let object_id = self.retry(|| self.handle_of(&document, held)).await?;
            let give = SetFileInputFilesParams { object_id: Some(object_id.clone()), ..give };
            connection.call(Some(&document.session), give).await?;
            connection.notify(Some(&document.session), ReleaseObjectParams::new(object_id));
        } else {
            let chooser = &self.context.happenings.file_chooser;
            chooser.lock().take();
            self.click(target, Clicks::default()).await?;
            let not_opened = || TryError::WaitingFor(format!("a click on `{target}` to ask for a file"));
            let chooser = self.retry(|| async { chooser.lock().take().ok_or_else(not_opened) }).await?;
            let give = SetFileInputFilesParams { backend_node_id: Some(chooser.field), ..give };
            connection.call(Some(&chooser.session), give).await?;
        }
        self.let_page_react(&document).await
    }
}

/// Links are followed before the check, so none leads out of the folder.
fn find_file(folder: Option<&Path>, name: &str) -> Result<PathBuf> {
    let Some(folder) = folder.and_then(|folder| folder.canonicalize().ok()) else {
        return Err(Error::invalid("there is no `files` folder to upload from"));
    };
    // A scenario may well write the folder's name too.
    let names = [name, name.strip_prefix("files/").unwrap_or(name)];
    for path in names.iter().filter_map(|name| folder.join(name).canonicalize().ok()) {
        if path.starts_with(&folder) && path.is_file() {
            return Ok(path);
        }
    }
    // The same words for a file elsewhere, so that they do not tell whether it exists.
    Err(Error::invalid(format!("`{name}` is not a file in the `files` folder, which has: {}", listing(&folder))))
}

fn listing(folder: &Path) -> String {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names.truncate(MAX_LISTED_FILES);
    if names.is_empty() { "nothing".into() } else { names.join(", ") }
}
