//! What recording and replaying ask of a page.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use chromiumoxide::cdp::{
    browser_protocol::page::{CaptureScreenshotFormat, CaptureScreenshotParams},
    js_protocol::runtime::EvaluateParams,
};
use readyproof_steps::Target;

use super::{Page, elements::Query};
use crate::{
    context::Context,
    error::{Error, Result},
    interception::{SILENT_SOCKETS, drop_changes_in, restore_sockets_in},
};

const PICTURE_QUALITY: i64 = 60;
const PICTURE_TIMEOUT: Duration = Duration::from_secs(3);

/// While it is held, no request of a context that could change anything reaches a server. Cleanup comes after it.
pub struct DroppedChanges(Arc<Context>);

impl Drop for DroppedChanges {
    fn drop(&mut self) {
        self.0.drops_changes.store(false, Ordering::SeqCst);
        for session in self.0.read_tabs(|tabs| tabs.sessions()) {
            restore_sockets_in(&self.0.connection, &session);
        }
    }
}

impl Page {
    /// Words for the target's element that will find it in another attempt. It waits for the target as a step does.
    pub async fn lasting_target(&self, target: &Target, may_be_hidden: bool) -> Result<Option<String>> {
        let call = self.new_call();
        let query = Query::Lasting { is_for_action: true, may_be_hidden };
        Ok(call.within_deadline(call.ask_until_answered(target, query)).await?.1)
    }

    /// How many downloads and state-changing requests the steps of its context have brought about.
    pub fn count_of_effects(&self) -> usize {
        self.context.read_tabs(|tabs| tabs.changing_requests) + self.context.downloads.list().len()
    }

    pub async fn drop_changes(&self) -> Result<DroppedChanges> {
        let call = self.new_call();
        let dropping = async {
            call.tab().await?;
            self.context.drops_changes.store(true, Ordering::SeqCst);
            let dropped = DroppedChanges(Arc::clone(&self.context));
            for session in self.context.read_tabs(|tabs| tabs.sessions()) {
                drop_changes_in(&self.context.connection, &session);
                // Its answer also shows that the commands before it have taken effect.
                self.context.connection.call(Some(&session), EvaluateParams::new(SILENT_SOCKETS)).await?;
            }
            Ok(dropped)
        };
        call.within_deadline(dropping).await
    }

    /// A JPEG of the viewport, which is quicker to make than a PNG.
    pub async fn picture(&self) -> Result<Vec<u8>> {
        let call = self.new_call();
        let capture = CaptureScreenshotParams {
            format: Some(CaptureScreenshotFormat::Jpeg),
            quality: Some(PICTURE_QUALITY),
            optimize_for_speed: Some(true),
            ..Default::default()
        };
        let capturing = async { Ok(self.context.connection.call(Some(&call.tab().await?.session), capture).await?) };
        let encoded = String::from(call.within(PICTURE_TIMEOUT, capturing).await?.data);
        BASE64_STANDARD.decode(encoded).map_err(|_| Error::page_failed("Chromium sent an unreadable screenshot"))
    }
}
