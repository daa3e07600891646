//! One execution, verification or job, and the means to stop it.

use std::{
    path::Path,
    sync::{Arc, LazyLock},
};

use napi::{
    Result,
    bindgen_prelude::{Buffer, FnArgs},
    threadsafe_function::ThreadsafeFunctionCallMode::NonBlocking,
};
use napi_derive::napi;
use readyproof_catalog::ValidCatalog;
use readyproof_exec::Environment;
use readyproof_json::parse;
use readyproof_project::{Imported, Print, ProgressSink};
use readyproof_readiness::{Approval, VerifyOptions};
use readyproof_runner::{Cancellation, ExecuteOptions, Host, Interruption, RunSetup, Workers, new_id};
use readyproof_worker::{BuiltInHost, BuiltIns, OwnAgent, Worker};

use crate::{
    answer,
    browser::Chromium,
    host::{Callback, JsHost},
    project::Job,
    readiness::read_inspection,
    thrown, to_json,
    worker::CommandWorker,
};

type ShowProgress = Callback<FnArgs<(String, String)>, ()>;

#[napi]
pub struct Run {
    user_code: Arc<JsHost>,
    built_ins: BuiltIns,
    cancellation: Arc<Cancellation>,
}

#[napi]
impl Run {
    /// `start` gets the JSON of a `Call`, and must not throw. `methods` is the JSON of the runtime's method names.
    /// What `chromium` and `worker` can answer never reaches `start`.
    #[napi(
        constructor,
        catch_unwind,
        ts_args_type = "start: (id: number, call: string) => void, abort: (id: number) => void, methods: string, chromium?: Chromium, worker?: CommandWorker"
    )]
    pub fn new(
        start: Callback<FnArgs<(u32, String)>, ()>,
        abort: Callback<u32, ()>,
        methods: String,
        chromium: Option<&Chromium>,
        worker: Option<&CommandWorker>,
    ) -> Result<Self> {
        Ok(Self {
            user_code: Arc::new(JsHost::new(start, abort, parse("methods", &methods).map_err(thrown)?)),
            built_ins: BuiltIns {
                chromium: chromium.map(|chromium| Arc::clone(&chromium.0)),
                worker: worker.map(|worker| Worker::Standalone(Arc::clone(&worker.0))),
            },
            cancellation: Arc::default(),
        })
    }

    /// All that crosses from a host callback: the JSON of a `Reply`, and captured evidence.
    #[napi(catch_unwind)]
    pub fn answer(&self, id: u32, reply: String, evidence: Option<Buffer>) {
        self.user_code.answer(id, &reply, evidence);
    }

    /// Resolves with the JSON of a `RunReport`.
    #[napi(catch_unwind)]
    pub async fn execute(&self, catalog: String, host: String, options: String) -> Result<String> {
        let catalog = ValidCatalog::new(parse("catalog", &catalog).map_err(thrown)?, "catalog").map_err(thrown)?;
        let options: ExecuteOptions = parse("options", &options).map_err(thrown)?;
        let plan = options.plan(&catalog).map_err(thrown)?;
        let support = parse("host", &host).map_err(thrown)?;
        let run_id = new_id();
        let host = self.host();
        let redact = redactor_without_project();
        let setup = self.setup(&run_id, &host, options.workers, &redact);
        Ok(to_json(&readyproof_runner::execute(&plan, Path::new(""), &support, setup).await))
    }

    /// Resolves with the JSON of a review and its observations.
    #[napi(catch_unwind)]
    pub async fn verify(&self, request: String, host: String, approval: String, options: String) -> Result<String> {
        let inspection = read_inspection(request, &host).map_err(thrown)?;
        let options: VerifyOptions = parse("options", &options).map_err(thrown)?;
        let approval = Approval::from_any(&parse("approval", &approval).map_err(thrown)?);
        let run_id = new_id();
        let host = self.host();
        let redact = redactor_without_project();
        let setup = self.setup(&run_id, &host, options.workers, &redact);
        answer(inspection.verify(&approval, &*self.user_code, setup).await)
    }

    /// Resolves with the JSON of the job's result. `runtime` is the JSON of what the host's own runtime declares.
    #[napi(
        catch_unwind,
        ts_args_type = "job: Job, runtime: string, show: (kind: 'line' | 'status' | 'offer', text: string) => void, hasStatusLine: boolean"
    )]
    pub async fn perform(
        &self,
        job: &Job,
        runtime: String,
        show: ShowProgress,
        has_status_line: bool,
    ) -> Result<String> {
        let show = Arc::new(show);
        let printer = |kind: &'static str| -> Print {
            let show = Arc::clone(&show);
            Arc::new(move |text| _ = show.call((kind.into(), text).into(), NonBlocking))
        };
        let show_offer = printer("offer");
        let imported = Imported {
            own_agent: OwnAgent(Arc::new(move |offer| show_offer(to_json(&offer)))),
            host: &self.host(),
            prober: &*self.user_code,
            functions: Arc::clone(&self.user_code) as _,
            runtime: parse("host.runtime", &runtime).map_err(thrown)?,
            cancellation: Arc::clone(&self.cancellation),
            progress: ProgressSink {
                print_line: printer("line"),
                show_status: has_status_line.then(|| printer("status")),
            },
        };
        let result = job.get()?.perform(imported).await;
        // This clears the status line. It is awaited so that no earlier line comes after the result.
        show.call_async_catch(("status".into(), String::new()).into()).await.ok();
        answer(result)
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.cancellation.interrupt(Interruption::Cancelled);
    }

    /// Stops the run, because a callback threw outside its own promise.
    #[napi(catch_unwind)]
    pub fn report_stray_error(&self) {
        self.cancellation.interrupt(Interruption::StrayError);
    }

    fn host(&self) -> BuiltInHost<'_> {
        BuiltInHost::new(self.built_ins.clone(), &*self.user_code, self.user_code.error_reporter())
    }

    fn setup<'a>(
        &'a self,
        run_id: &'a str,
        host: &'a dyn Host,
        workers: Workers,
        redact: &'a (dyn Fn(&str) -> String + Sync),
    ) -> RunSetup<'a> {
        RunSetup { run_id, host, workers, cancellation: &self.cancellation, gate: None, listeners: &[], redact }
    }
}

/// Without a project, only a variable's name says that it is a secret. Most runs have nothing to redact, so
/// the environment is read on first use.
fn redactor_without_project() -> impl Fn(&str) -> String + Sync {
    let redactor = LazyLock::new(|| Environment::of_process().redactor(&[], &[]));
    move |text| redactor.redact(text)
}
