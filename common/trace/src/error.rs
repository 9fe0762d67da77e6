//! Why a trace cannot be read.

use std::fmt::Display;

use vppflow_domain::refusal::shortened;

/// A parser's message may quote a whole value.
const CAUSE_CHARS: usize = 300;

/// A cause, with its place where it has one. It has no full stop.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TraceError(String);

pub(crate) type Result<T> = std::result::Result<T, TraceError>;

impl TraceError {
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(shortened(&cause.to_string(), CAUSE_CHARS))
    }

    /// For a part of a record, in which the parser's line and column would mislead.
    pub(crate) fn of_part(error: &serde_json::Error) -> Self {
        let place = format!(" at line {} column {}", error.line(), error.column());
        Self::new(error.to_string().trim_end_matches(&place))
    }

    pub(crate) fn within(self, place: impl Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }
}
