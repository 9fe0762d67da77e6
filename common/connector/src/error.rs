//! Why a connector cannot start or go on.

use std::path::PathBuf;

/// A failure, with its cause and its remedy. None shows a secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Settings(String),
    #[error(transparent)]
    Client(#[from] vppflow_client::Error),
    #[error(
        "cannot use {}: {cause}. Check the disk and the permissions. If the file is damaged, \
         remove it.",
        path.display()
    )]
    Storage { path: PathBuf, cause: String },
    #[error("another process has {} open. Stop it, or give this one its own --dir.", .0.display())]
    InUse(PathBuf),
    #[error("{} was made for the {label} {found}, not {wanted}. {remedy}", path.display())]
    MadeForOther {
        path: PathBuf,
        label: &'static str,
        found: String,
        wanted: String,
        remedy: &'static str,
    },
    #[error(
        "the durable consumer {0} is another directory's, or has handed out events that this \
         directory never saw. Use the directory that goes with it, choose another name, or \
         delete the consumer."
    )]
    DurableTaken(String),
    #[error(
        "the gateway that has {} open does not answer. End that process, and run this again.",
        .0.display()
    )]
    StopUnheard(PathBuf),
}
