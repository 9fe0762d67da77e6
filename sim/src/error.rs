//! Why a simulation stopped.

use vppflow_domain::refusal::Refusal;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] vppflow_files::FileError),
    #[error(transparent)]
    Client(#[from] vppflow_client::Error),
    #[error(transparent)]
    Runtime(#[from] vppflow_runtime::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("cannot read an event: {0}")]
    Event(#[from] serde_json::Error),
    #[error("the pipeline rejected {cause} ({}): {refusal}", refusal.code)]
    Rejected { cause: String, refusal: Refusal },
    #[error("it was interrupted")]
    Interrupted,
    #[error("the workers did not answer in time")]
    Late,
    #[error("the {0} worker is not running")]
    NotRunning(vppflow_domain::kind::Role),
    #[error("a worker stopped before it was ready: {0}")]
    Worker(String),
    #[error("the gateway stopped before it was ready: {0}")]
    Gateway(String),
    #[error("{0}")]
    History(String),
    #[error("{}: {cause}", path.display())]
    Unusable { path: std::path::PathBuf, cause: String },
    #[error("{}: {refusal}", path.display())]
    Refused { path: std::path::PathBuf, refusal: Refusal },
}

impl Error {
    /// Blames a rejection on the file that the input came from.
    pub(crate) fn in_file(self, path: &std::path::Path) -> Self {
        match self {
            Self::Rejected { refusal, .. } => Self::Refused { path: path.into(), refusal },
            other => other,
        }
    }
}
