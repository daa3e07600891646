//! This process: its environment, the program that started it, and a way out when it is stuck.

use std::{collections::HashMap, path::PathBuf, time::Duration};

use napi::bindgen_prelude::Function;
use napi_derive::napi;
use readyproof_exec::{EnvironmentSources, LastWords};

#[napi(object, object_to_js = false)]
pub struct EnvironmentInput<'env> {
    pub inherited: HashMap<String, String>,
    pub files: Vec<String>,
    #[napi(ts_type = "(text: string) => Record<string, string>")]
    pub parse: Function<'env, String, HashMap<String, String>>,
}

impl EnvironmentInput<'_> {
    pub(crate) fn with_sources<T>(self, open: impl FnOnce(EnvironmentSources) -> T) -> T {
        let Self { inherited, files, parse } = self;
        open(EnvironmentSources {
            inherited: inherited.into_iter().collect(),
            files: files.into_iter().map(PathBuf::from).collect(),
            parse: &|text| {
                parse.call(text).map(|parsed| parsed.into_iter().collect()).map_err(|error| error.to_string())
            },
        })
    }
}

#[napi]
pub struct Launcher(readyproof_exec::Launcher);

#[napi]
impl Launcher {
    #[napi(factory, catch_unwind)]
    pub fn find() -> Self {
        Self(readyproof_exec::Launcher::find())
    }

    #[napi(catch_unwind)]
    pub fn is_gone(&self) -> bool {
        self.0.is_gone()
    }
}

#[napi]
pub struct Watchdog(Option<readyproof_exec::Watchdog>);

#[napi]
impl Watchdog {
    /// Unless it is stopped in time, it prints the two texts and ends the process.
    #[napi(constructor, catch_unwind)]
    pub fn new(after_ms: u32, stdout: String, stderr: String, exit_code: i32) -> Self {
        let last_words = LastWords { stdout, stderr, exit_code };
        Self(Some(readyproof_exec::Watchdog::start(Duration::from_millis(after_ms.into()), last_words)))
    }

    #[napi(catch_unwind)]
    pub fn stop(&mut self) {
        self.0 = None;
    }
}
