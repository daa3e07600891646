//! The answer to `/receipts`, made a page at a time so that a peer who does not read it costs one page.

use std::{ops::Range, sync::Arc};

use futures::{StreamExt, stream};
use hyper::body::Bytes;
use readyproof_http::{Rejection, Reply, SMALL_BYTES, Share, streamed_reply};

use super::state::ServerState;

/// It lists the receipts that there are now.
pub fn reply(state: Arc<ServerState>) -> Reply {
    let all = 0..state.receiver.receipt_count();
    let pages = stream::try_unfold(all, move |left| next_page(Arc::clone(&state), left));
    let fixed = |text: &'static str| stream::iter([Ok(text.into())]);
    streamed_reply(fixed(r#"{"entries":["#).chain(pages).chain(fixed("]}")))
}

async fn next_page(state: Arc<ServerState>, left: Range<usize>) -> Result<Option<(Bytes, Range<usize>)>, Rejection> {
    if left.is_empty() {
        return Ok(None);
    }
    let page = state.receiver.call(|receiver| receiver.receipts().page(left.clone(), SMALL_BYTES));
    let share = Share::of(page.max_json_bytes(), state.limits.read_timeout()).await?;
    let mut json = if left.start > 0 { vec![b','] } else { Vec::new() };
    page.write_entries(&mut json);
    Ok(Some((share.holding(json), left.start + page.count()..left.end)))
}
