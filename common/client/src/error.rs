//! What can go wrong, and what to do about it.

use std::path::PathBuf;
use std::time::Duration;

/// A failure, with its cause and its remedy. None shows a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{0}. Correct the connection's settings.")]
    Settings(String),
    #[error("cannot read {}: {cause}. Check the path and the file's permissions.", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error(
        "no NATS server answers at {servers}: {cause}. Start one with `vppflow dev`, or name yours \
         with --nats."
    )]
    NoServer { servers: String, cause: String },
    #[error("the NATS server at {servers} refused the credentials. Check them against its users.")]
    Unauthorized { servers: String },
    #[error("{0}. Ask for that, or connect as a user of another role.")]
    Forbidden(String),
    #[error(
        "TLS with {servers} failed: {cause}. Check the CA, the client's certificate and the name \
         in the server's certificate."
    )]
    Tls { servers: String, cause: String },
    #[error(
        "JetStream is not enabled for this account. Start nats-server with --jetstream, or enable \
         it for the account. Through a leaf node, name the streams' JetStream domain with --domain."
    )]
    NoJetStream,
    #[error(
        "the server has no vppflow streams yet. Start `vppflow worker`, which creates them. \
         Through a leaf node, name their JetStream domain with --domain."
    )]
    NoStreams,
    #[error(
        "JetStream is not answering ({0}). Check the servers' health and this user's permissions, \
         then try again."
    )]
    Unavailable(String),
    #[error(
        "nothing takes {subject}. Check that this user's role may send that kind to that pool. If \
         it may, check the servers' health."
    )]
    NotTaken { subject: String },
    #[error(
        "the server allows no more consumers. Raise max_consumers, of the account and of the \
         streams: a worker needs two for each shard."
    )]
    TooManyConsumers,
    #[error(
        "the stream {stream} is full, and refuses more rather than lose any. Raise its max_bytes."
    )]
    Full { stream: String },
    #[error("JetStream refused: {description} (error {code}). The server's log says more.")]
    Refused { code: u64, description: String },
    #[error("{what} cannot be part of a subject. Use letters, digits, '_' and '-'.")]
    NotAToken { what: String },
    #[error(
        "the body has {bytes} bytes, and the server takes {most}. Split it, or raise the server's \
         max_payload."
    )]
    TooLarge { bytes: usize, most: usize },
    #[error(
        "input {seq} is stored, but no worker decided it within {waited:?}. It will be decided \
         once one runs: start `vppflow worker`, or see `vppflow status`."
    )]
    NoResult { seq: u64, waited: Duration },
    #[error(
        "no worker answered. Start `vppflow worker`, see `vppflow status`, or check that this user \
         may query that pool."
    )]
    NoWorker,
    #[error(
        "the durable name {name} already watches other subjects ({subjects}). Choose another \
         name, or watch the same pool and topics."
    )]
    DurableDiffers { name: String, subjects: String },
    #[error(
        "the streams have gone back to an earlier state, as after a restore. Start again as \
         docs/backup.md says."
    )]
    Rewound,
    #[error("the data at {dataref} is missing or damaged. Restore its bucket from a backup.")]
    LostData { dataref: String },
    #[error("passing over message {seq} on {subject}: {cause}")]
    BadEvent { seq: u64, subject: String, cause: Box<Self> },
    #[error("cannot read {what}: {cause}. Check that only vppflow's workers write there.")]
    Malformed { what: String, cause: String },
}

impl Error {
    /// Whether the same call may succeed in a moment with nothing changed.
    pub const fn is_passing(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::NotTaken { .. })
    }

    pub fn unavailable(cause: impl std::fmt::Display) -> Self {
        Self::Unavailable(cause.to_string())
    }

    pub fn malformed(what: impl Into<String>, cause: impl std::fmt::Display) -> Self {
        Self::Malformed { what: what.into(), cause: cause.to_string() }
    }
}
