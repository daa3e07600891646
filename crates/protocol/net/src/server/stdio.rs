//! Events over this process's standard input and output, one message to a line.

use std::{
    io::{self, BufRead, Read},
    sync::Arc,
};

use readyproof_protocol_core::{Message, Method, RefusalKind, Suite};
use tokio::{
    io::AsyncWriteExt,
    sync::{mpsc::UnboundedReceiver, oneshot},
    time,
};

use super::{Shared, desk::STDOUT};
use crate::Result;

pub(super) async fn serve(shared: Arc<Shared>, mut frames: UnboundedReceiver<Arc<str>>) -> Result<()> {
    // Node makes a pipe non-blocking as soon as anything looks at it.
    for descriptor in [rustix::stdio::stdin(), rustix::stdio::stdout()] {
        rustix::io::ioctl_fionbio(descriptor, false).ok();
    }
    let (sender, mut ended) = oneshot::channel();
    let reading = Arc::clone(&shared);
    // A read of stdin cannot be cancelled, so it gets a thread that nothing waits for.
    std::thread::spawn(move || sender.send(read_messages(&reading)));

    let _stop_the_rest = shared.stop.clone().drop_guard();
    let mut stdout = tokio::io::stdout();
    loop {
        // Answers first, so that those already due go out before the end of the input counts.
        let frame = tokio::select! {
            biased;
            Some(frame) = frames.recv() => frame,
            result = &mut ended => return result.unwrap_or(Ok(())),
            () = shared.stop.cancelled() => return Ok(()),
        };
        let write = async {
            stdout.write_all(format!("{frame}\n").as_bytes()).await?;
            stdout.flush().await
        };
        let written = time::timeout(shared.limits.read_timeout(), write)
            .await
            .map_err(|_| "the client stopped reading stdout")?;
        written.map_err(|error| format!("cannot write to stdout: {error}"))?;
    }
}

/// One reader handles each message before it takes the next, which keeps their order. A held
/// request does not hold it up.
fn read_messages(shared: &Shared) -> Result<()> {
    let (mut stdin, max_bytes) = (io::stdin().lock(), shared.limits.max_message_bytes);
    for number in 1.. {
        let mut line = Vec::new();
        if (&mut stdin)
            .take(max_bytes as u64 + 1)
            .read_until(b'\n', &mut line)
            .map_err(|error| format!("cannot read stdin: {error}"))?
            == 0
        {
            break;
        }
        if line.len() > max_bytes && !line.ends_with(b"\n") {
            return Err(format!("line {number} of stdin: a message holds at most {max_bytes} bytes"));
        }
        if line.trim_ascii().is_empty() {
            continue;
        }
        let handled = Message::parse(&line, None).and_then(|message| {
            let is_recorded_if_refused = shared.suite == Suite::Catalogue && message.method == Method::Observe;
            let handled = shared
                .desk
                .with(|receiver| receiver.handle_message(message, STDOUT, |reference| shared.is_stored(reference)));
            handled.or_else(|refusal| {
                if is_recorded_if_refused && refusal.kind != RefusalKind::Full { Ok(()) } else { Err(refusal) }
            })
        });
        handled.map_err(|refusal| format!("line {number} of stdin: {}", refusal.message))?;
    }
    Ok(())
}
