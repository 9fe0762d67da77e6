//! Why a worker does not start or has stopped, and what to do about it.

use std::net::SocketAddr;
use std::path::PathBuf;

use vppflow_domain::id::Token;

/// A failure, with its cause and its remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Nats(#[from] vppflow_client::Error),
    #[error("{0}. Correct the worker's settings.")]
    Settings(String),
    #[error(
        "{server} is version {version}, and cannot commit atomically. Use nats-server 2.12.8 or later."
    )]
    ServerTooOld { server: String, version: String },
    #[error("the server's max_payload is {bytes} bytes. Set it to {least} or more.")]
    PayloadTooSmall { bytes: usize, least: usize },
    #[error(
        "the server has no room for {stream} with {bytes} bytes and {replicas} replicas ({cause}). \
         Ask for less, or give JetStream more storage or servers."
    )]
    NoRoom { stream: String, bytes: u64, replicas: u64, cause: String },
    #[error(
        "the stream {stream} is not as vppflow needs it: {fault}. Undo that change; if the stream \
         is not vppflow's, use another account."
    )]
    UnfitStream { stream: &'static str, fault: String },
    #[error(
        "{0}. Going on would lose or repeat decisions. Restore VPP_IN and VPP_OUT from one backup, \
         or delete both to start afresh; either way, empty the workers' directories."
    )]
    DamagedStreams(String),
    #[error(
        "{count} inputs were removed from VPP_IN before they were decided. Restore both streams \
         from a backup, or go on without those inputs by setting vppflow.inputs-lost={count} in \
         the metadata of VPP_IN."
    )]
    InputsLost { count: u64 },
    #[error("{what} has format {found}, and this release knows up to {known}. Upgrade vppflow.")]
    NewerFormat { what: String, found: u64, known: u64 },
    #[error(
        "workers of an earlier release are running ({0}), and could not read what this one writes. \
         Stop them all first; inputs wait meanwhile, and nothing is lost."
    )]
    EarlierWorkers(String),
    #[error("cannot use the archive at {location}: {cause}. {remedy}.")]
    Archive { location: String, cause: String, remedy: &'static str },
    #[error("the streams are being restored. If that has failed, run `vppflow restore` again.")]
    BeingRestored,
    #[error("cannot back up to {}: {cause}.", dir.display())]
    CannotBackUp { dir: PathBuf, cause: String },
    #[error("cannot restore {}: {cause}.", dir.display())]
    CannotRestore { dir: PathBuf, cause: String },
    #[error("{} is in use by another process. Stop it, or choose another directory.", .0.display())]
    DirectoryInUse(PathBuf),
    #[error(
        "{} belongs to other streams than this server's: {cause}. Check the server's URL. If the \
         streams were made anew or restored, empty the directory; the worker rebuilds it.",
        dir.display()
    )]
    OtherStreams { dir: PathBuf, cause: String },
    #[error(
        "storage failed in {}: {cause}. Nothing is lost. Check the disk, its free space and the \
         permissions, then start again; an emptied directory is rebuilt.",
        dir.display()
    )]
    Storage { dir: PathBuf, cause: String },
    #[error(
        "input {seq} ({kind} for pool {pool}) crashed the worker: {cause}. Report this, and reject \
         the input with `vppflow skip {seq}`."
    )]
    Crashed { seq: u64, pool: String, kind: String, cause: String },
    #[error("the worker failed: {0}. Report this, and start it again; nothing is lost.")]
    Internal(String),
    #[error("input {seq} cannot be skipped: {cause}. See `vppflow status`.")]
    CannotSkip { seq: u64, cause: String },
    #[error(
        "{0}. The journal holds other pools' decisions too, so only an admin or a worker may read \
         it. Ask one for `vppflow audit POOL --export FILE`, and audit that with --from."
    )]
    JournalForbidden(String),
    #[error("no input has been sent to {0}. Check the name.")]
    NothingToAudit(Token),
    #[error("cannot write {}: {cause}. Name a new file where there is room.", path.display())]
    CannotExport { path: PathBuf, cause: String },
    #[error(
        "cannot audit {}: {cause}. Give the pool's name and a file from `vppflow audit POOL \
         --export`, unpacked if it was compressed.",
        path.display()
    )]
    NotAnExport { path: PathBuf, cause: String },
    #[error("cannot serve metrics on {address}: {cause}. Choose another address.")]
    Listen { address: SocketAddr, cause: std::io::Error },
    #[error(
        "cannot run {} as nats-server: {cause}. Name a nats-server 2.12.8 or later in \
         VPPFLOW_NATS_SERVER.",
        program.display()
    )]
    NotAServer { program: PathBuf, cause: String },
    #[error("the local NATS server did not start: {cause}. Its log is {}.", log.display())]
    LocalServer { cause: String, log: PathBuf },
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Internal(error.to_string())
    }
}

/// Runs `work`, and gives the message of its panic if it has one.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic").to_owned()
    })
}
