//! What the contract asks of an SDK, duty by duty. Every failure names one, and one that nothing
//! showed is reported as not tested.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "ConformanceParty")]
pub enum Party {
    Client,
    Server,
    Both,
}

impl Party {
    pub fn covers(self, other: Self) -> bool {
        self == other || self == Self::Both
    }

    /// What it has broken when nothing more exact is known.
    pub fn general_duty(self) -> Duty {
        if self == Self::Server { Duty::ServerRun } else { Duty::ClientRun }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(rename = "ConformanceDuty")]
pub enum Duty {
    ClientRun,
    Report,
    DerivedResults,
    UnknownWork,
    Reaping,
    EventCredentials,
    Correlation,
    Interruption,
    Staging,
    Effects,
    SettledView,
    ObserverEffects,
    ShortCircuit,
    FailurePolicy,
    ContentSelection,
    RawUploads,
    SourceUploads,
    UploadRequest,
    UploadCredentials,
    UploadConfirmation,
    ReceiverVerdict,
    CatalogueEvents,
    Registration,
    ServerRun,
    Readiness,
    UnknownSuite,
    Shutdown,
    Holding,
    ConcurrentReading,
    Authentication,
    Validation,
    UploadAuthorization,
    UploadIntegrity,
    ImmutableReferences,
    ReferenceResolution,
    ContentScope,
    StoredBytes,
    Discovery,
    Lineage,
    OwnCode,
    NoSleeps,
}

/// Each duty, whose it is, and what it asks.
#[rustfmt::skip]
pub const DUTIES: &[(Duty, Party, &str)] = {
    use {Duty::*, Party::*};
    &[
        (ClientRun, Client, "Carries out every scenario, and exits with 0"),
        (Report, Client, "Reports its language, one result for each scenario, and the server's receipts unchanged"),
        (DerivedResults, Client, "Derives its results, and does not copy `expected`"),
        (UnknownWork, Client, "Fails on a suite or an operation that it does not know"),
        (Reaping, Client, "Reaps its stdio server, however it ends"),
        (EventCredentials, Client, "Shows its credential with every event"),
        (Correlation, Client, "Lets a reply settle only the request whose id it has"),
        (Interruption, Client, "Publishes nothing after a cancellation, and does not wait for an interceptor"),
        (Staging, Client, "Keeps the first reply private until it is accepted, and ignores later ones"),
        (Effects, Client, "Applies a reply's effects all together or not at all, in their precedence"),
        (SettledView, Client, "Shows an observer the settled event, and no decision"),
        (ObserverEffects, Client, "Ignores what an observer answers"),
        (ShortCircuit, Client, "Has uncalled interceptors observe, and sends called ones no second copy"),
        (FailurePolicy, Client, "Goes on or stops after a failed interceptor, as its policy says"),
        (ContentSelection, Client, "Gives each subscription only the content that it selected"),
        (RawUploads, Client, "Uploads exact bytes, and sends the reference that the receiver gave"),
        (SourceUploads, Client, "Uploads a source before each delivery, and claims that in its report"),
        (UploadRequest, Client, "Uploads to the configured endpoint, with no reference or subscription of its own"),
        (UploadCredentials, Client, "Never sends the credential for events to an upload endpoint"),
        (UploadConfirmation, Client, "Sends an event only after a 201 with the right size and hash"),
        (ReceiverVerdict, Client, "Sends a bad upload as scripted, and reports the status that it got"),
        (CatalogueEvents, Client, "Sends each type of event unchanged"),
        (Registration, Client, "Judges a registration against the discovered manifest"),
        (ServerRun, Server, "Answers every scenario as written, and leaves exactly its receipts"),
        (Readiness, Server, "Writes a readiness file once it listens"),
        (UnknownSuite, Server, "Fails on a suite that it does not know"),
        (Shutdown, Server, "Ends on `/shutdown`, even while it holds a request"),
        (Holding, Server, "Records an intercept, holds it until its release, and keeps the release for retries"),
        (ConcurrentReading, Server, "Reads further requests while one is held"),
        (Authentication, Server, "Refuses events with a missing or wrong credential"),
        (Validation, Server, "Refuses an event that is not canonical"),
        (UploadAuthorization, Server, "Takes uploads only with the credential for uploads"),
        (UploadIntegrity, Server, "Checks an upload's size and hash, and confirms them"),
        (ImmutableReferences, Server, "Gives other bytes another reference"),
        (ReferenceResolution, Server, "Takes a reference that it gave, and refuses an unknown one"),
        (ContentScope, Server, "Refuses a reference from another scope"),
        (StoredBytes, Server, "Stores the bytes that it confirmed"),
        (Discovery, Server, "Offers the catalogue in its manifest"),
        (Lineage, Server, "Keeps lineage by source, and refuses an event that contradicts it"),
        (OwnCode, Both, "Runs the SDK's own codecs and evaluation, and bypasses them only where a step says so"),
        (NoSleeps, Both, "Orders races with barriers, and never with sleeps"),
    ]
};

impl Duty {
    pub fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }

    pub fn party(self) -> Party {
        DUTIES.iter().find(|(duty, ..)| *duty == self).map_or(Party::Both, |(_, party, _)| *party)
    }

    /// Whether it shows in a run of scenarios as a whole, and not in particular ones.
    pub fn spans_scenarios(self) -> bool {
        matches!(self, Self::ClientRun | Self::Report | Self::EventCredentials | Self::ServerRun | Self::Discovery)
    }

    /// For a run in which nothing showed it.
    pub fn why_not_tested(self) -> &'static str {
        match self {
            Self::OwnCode | Self::NoSleeps => "the wire cannot show it",
            Self::StoredBytes => "the wire shows it only with the feature `readBack`",
            Self::SourceUploads => "it needs our scenarios, and the feature `contentSources`",
            Self::Reaping => "it needs the mode `stdio`, and a client that writes `childPidFile`",
            Self::UploadCredentials => "it needs an upload in the mode `bearer`, `oauth` or `workload`",
            _ => "no scenario or probe for it was run to its end",
        }
    }
}

impl fmt::Display for Duty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
