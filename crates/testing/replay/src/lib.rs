//! Decides who performs a scenario: its recording, or else the worker, whose pass is then confirmed,
//! put to the control, and recorded.

mod distil;
mod host;
mod recorder;
mod recording;
mod replay;
mod variables;

pub use host::RecordingHost;
pub use recorder::{Mode, Recorder, Scenario};
pub use variables::Variables;
