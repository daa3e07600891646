//! Events over this process's standard input and output, one message to a line.

use std::{
    io::{self, BufRead, Read},
    sync::Arc,
};

use readyproof_protocol_core::{Message, Refusal};
use tokio::{io::AsyncWriteExt, sync::oneshot, time};

use super::{audit::ClientFault, outbox::Outbox, shared_receiver::STDOUT, state::ServerState};
use crate::Result;

/// Writes what `outbox` gets until the input ends or the server stops. Its end stops the other listeners too.
pub async fn serve(state: Arc<ServerState>, outbox: Arc<Outbox>) -> Result<()> {
    // These reads and writes must block, and Node may have made the pipes non-blocking.
    for descriptor in [rustix::stdio::stdin(), rustix::stdio::stdout()] {
        rustix::io::ioctl_fionbio(descriptor, false).ok();
    }
    let (sender, mut ended) = oneshot::channel();
    let (for_reader, outbox_for_reader) = (Arc::clone(&state), Arc::clone(&outbox));
    // A read of stdin cannot be cancelled, so it gets a thread that nothing waits for.
    std::thread::spawn(move || sender.send(read_messages(&for_reader, &outbox_for_reader)));

    let _stop_on_return = state.stop.clone().drop_guard();
    let mut stdout = tokio::io::stdout();
    loop {
        // Answers first, so that those already due go out before the end of the input counts.
        let frame = tokio::select! {
            biased;
            frame = outbox.next() => frame,
            result = &mut ended => return result.unwrap_or(Ok(())),
            () = state.stop.cancelled() => return Ok(()),
        };
        let write = async {
            stdout.write_all(format!("{frame}\n").as_bytes()).await?;
            stdout.flush().await
        };
        let written =
            time::timeout(state.limits.read_timeout(), write).await.map_err(|_| "the client stopped reading stdout")?;
        written.map_err(|error| format!("cannot write to stdout: {error}"))?;
    }
}

/// Handles each message before it reads the next, which keeps their order. A held request does not
/// hold the reader up.
fn read_messages(state: &ServerState, outbox: &Outbox) -> Result<()> {
    let mut stdin = io::stdin().lock();
    let max_bytes = state.limits.max_message_bytes;
    for number in 1.. {
        outbox.wait_for_room();
        let mut line = Vec::new();
        let mut bounded = (&mut stdin).take(max_bytes as u64 + 1);
        bounded.read_until(b'\n', &mut line).map_err(|error| format!("cannot read stdin: {error}"))?;
        if line.is_empty() {
            break;
        }
        if line.len() > max_bytes && !line.ends_with(b"\n") {
            return Err(format!("line {number} of stdin: a message holds at most {max_bytes} bytes"));
        }
        if !line.trim_ascii().is_empty() {
            handle_line(state, &line).map_err(|Refusal { message, .. }| {
                state.audit(Some(ClientFault::Refused(message.clone())));
                format!("line {number} of stdin: {message}")
            })?;
        }
    }
    Ok(())
}

/// Stdio has no status to refuse with. A refusal therefore ends the server, unless it left a receipt.
fn handle_line(state: &ServerState, line: &[u8]) -> Result<(), Refusal> {
    let message = Message::parse(line, None)?;
    let method = message.method;
    state.receiver.call(|receiver| {
        match receiver.handle_message(message, STDOUT, |reference| state.is_stored(reference)) {
            Err(refusal) if receiver.records_refusal(method, &refusal) => Ok(()),
            handled => handled,
        }
    })
}
