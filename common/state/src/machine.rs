//! What the runtime is handed: a pure state machine for one pool.

use std::borrow::Cow;

use vppflow_domain::digest::Digest;
use vppflow_domain::time::Timestamp;

use crate::{Changes, Decision, History};

/// The longest subject token that is repeated in an answer.
const TOKEN_BYTES: usize = 128;

/// An input as it was published.
#[derive(Clone, Copy, Debug)]
pub struct RawInput<'a> {
    /// The pool's token, made [`answerable`].
    pub pool: &'a str,
    pub kind: &'a str,
    pub body: &'a [u8],
    /// When the stream stored it.
    pub at: Option<Timestamp>,
}

/// A decision, and the changes that [`Decision::fold`] would give for it.
#[derive(Debug)]
pub struct Transition {
    pub decision: Decision,
    pub changes: Changes,
}

/// Every method is a function of its arguments alone, and `history` is that of the one pool.
pub trait Machine: Send + Sync {
    /// Decides an input. Whatever it holds, it gets a result.
    fn step(&self, history: &dyn History, input: RawInput<'_>) -> Transition;

    /// Rejects an input without reading it, because an operator said so.
    fn skip(&self, history: &dyn History, input: RawInput<'_>, reason: &str) -> Transition;

    /// Decides an input again, for an audit. What no later release can be held to, such as a
    /// solver's answer, is taken from `recorded`; a machine that has no such thing just steps.
    fn replay(
        &self,
        history: &dyn History,
        input: RawInput<'_>,
        _recorded: &Decision,
    ) -> Transition {
        self.step(history, input)
    }

    /// Whether two decisions on one input may differ as they do, because `recorded` was made by
    /// the rules of an earlier release.
    fn is_by_earlier_rules(
        &self,
        _history: &dyn History,
        _recorded: &Decision,
        _recomputed: &Decision,
    ) -> bool {
        false
    }

    /// Whether a field of a decision, such as `Alert.summary`, only puts others into words. An audit
    /// does not compare those.
    fn is_wording(&self, _field: &str, _by_earlier_rules: bool) -> bool {
        false
    }

    /// Answers a request for a view, in JSON.
    fn query(&self, history: &dyn History, pool: &str, view: &str, body: &[u8]) -> String;
}

/// The token under which an input is answered: its own, unless no subject could carry that.
pub fn answerable(token: &str) -> Cow<'_, str> {
    let is_unfit = |c: char| c.is_whitespace() || c.is_control() || ".*>".contains(c);
    if token.is_empty() || token.len() > TOKEN_BYTES || token.contains(is_unfit) {
        // No valid name starts with '_', so this cannot be a real pool's.
        format!("_{:.16}", Digest::of_bytes(token.as_bytes())).into()
    } else {
        token.into()
    }
}
