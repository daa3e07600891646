//! One running browser, watched until it exits, hangs or is closed.

use std::{path::Path, sync::Arc, time::Duration};

use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use serde::de::IgnoredAny;
use tokio::{sync::SetOnce, time};

use crate::{
    connection::Connection,
    error::{Error, Result},
    events::{self, Router},
    process::Process,
};

const LAUNCH_TIMEOUT: Duration = Duration::from_secs(20);
const HEARTBEAT: Duration = Duration::from_secs(1);
const MISSED_HEARTBEATS: u32 = 5;

pub struct Browser {
    pub connection: Arc<Connection>,
    pub router: Arc<Router>,
    ended: Arc<SetOnce<()>>,
}

impl Browser {
    pub async fn launch(executable: &Path) -> Result<Self> {
        let failed = |detail: String| {
            Error::new("BROWSER_LAUNCH_FAILED", format!("{} did not start: {detail}", executable.display()))
        };
        let (process, pipe) = Process::spawn(executable).map_err(|error| failed(error.to_string()))?;
        let router = Arc::new(Router::default());
        let connection = Connection::open(pipe, {
            let router = Arc::clone(&router);
            move |connection, event| router.route(connection, event)
        });
        let browser = Self { connection, router, ended: Arc::default() };
        let attached = time::timeout(LAUNCH_TIMEOUT, browser.connection.call(None, events::auto_attach())).await;
        if !matches!(attached, Ok(Ok(_))) {
            let log = process.end().await;
            return Err(failed(if log.is_empty() { "it gave no answer and printed nothing".into() } else { log }));
        }

        let (connection, ended) = (Arc::clone(&browser.connection), Arc::clone(&browser.ended));
        tokio::spawn(async move {
            tokio::select! { () = connection.lost() => {}, () = hung(&connection) => connection.close() }
            process.end().await;
            ended.set(()).ok();
        });
        Ok(browser)
    }

    /// Resolves once the processes and the profile are gone.
    pub async fn close(&self) {
        self.connection.close();
        self.ended.wait().await;
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.connection.close();
    }
}

async fn hung(connection: &Connection) {
    'alive: loop {
        time::sleep(HEARTBEAT).await;
        let mut answer = std::pin::pin!(connection.call_as::<IgnoredAny>(None, GetVersionParams {}));
        // Counted in beats, so that a machine waking from sleep is not taken for a hang.
        for _ in 0..MISSED_HEARTBEATS {
            if time::timeout(HEARTBEAT, &mut answer).await.is_ok() {
                continue 'alive;
            }
        }
        return;
    }
}
