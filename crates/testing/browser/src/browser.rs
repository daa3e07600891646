//! One running browser, watched until it exits, hangs or is closed.

use std::{path::PathBuf, pin::pin, sync::Arc, time::Duration};

use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use serde::de::IgnoredAny;
use tokio::{sync::SetOnce, time};

use crate::{
    connection::Connection,
    context::Context,
    error::{Error, ErrorCode, Result},
    launch::{Launch, explain_failure},
    process::Process,
    router::{self, Router},
    settings::ContextSettings,
};

const LAUNCH_TIMEOUT: Duration = Duration::from_secs(20);
const HEARTBEAT: Duration = Duration::from_secs(1);
const MAX_MISSED_HEARTBEATS: u32 = 5;

/// Dropping it ends the browser.
pub struct Browser {
    pub connection: Arc<Connection>,
    router: Arc<Router>,
    /// It is removed when the browser ends, with the downloads in it.
    profile: PathBuf,
    ended: Arc<SetOnce<()>>,
}

impl Browser {
    pub async fn launch(launch: &Launch) -> Result<Self> {
        let executable = launch.find_browser()?;
        let failed = |detail: &str| {
            Error::new(ErrorCode::BrowserLaunchFailed, format!("{} did not start: {detail}", executable.display()))
        };
        let (process, pipe) = Process::spawn(&executable, launch).await.map_err(|error| failed(&error.to_string()))?;
        let router = Arc::new(Router::default());
        let connection = Connection::open(pipe, {
            let router = Arc::clone(&router);
            move |connection, event| router.route(connection, event)
        });
        let browser = Self { connection, router, profile: process.profile.clone(), ended: Arc::default() };
        let attached = time::timeout(LAUNCH_TIMEOUT, browser.connection.call(None, router::auto_attach())).await;
        if !matches!(attached, Ok(Ok(_))) {
            let log = process.end().await;
            return Err(failed(explain_failure(&log)));
        }
        tokio::spawn(supervise(process, Arc::clone(&browser.connection), Arc::clone(&browser.ended)));
        Ok(browser)
    }

    pub async fn open_context(&self, settings: ContextSettings) -> Result<Arc<Context>> {
        let context = Arc::new(Context::open(Arc::clone(&self.connection), settings, &self.profile).await?);
        self.router.add(&context);
        Ok(context)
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

/// Ends the process once its connection closes or it stops answering.
async fn supervise(process: Process, connection: Arc<Connection>, ended: Arc<SetOnce<()>>) {
    tokio::select! {
        () = connection.lost() => {}
        () = until_hung(&connection) => connection.close(),
    }
    process.end().await;
    ended.set(()).ok();
}

async fn until_hung(connection: &Connection) {
    loop {
        time::sleep(HEARTBEAT).await;
        if !answers_in_time(connection).await {
            return;
        }
    }
}

async fn answers_in_time(connection: &Connection) -> bool {
    let mut answer = pin!(connection.call_as::<IgnoredAny>(None, GetVersionParams {}));
    // Several short waits, since one long wait would take a machine waking from sleep for a hang.
    for _ in 0..MAX_MISSED_HEARTBEATS {
        if time::timeout(HEARTBEAT, &mut answer).await.is_ok() {
            return true;
        }
    }
    false
}
