//! The names of streams, subjects and headers.

use vppflow_domain::refusal::quoted;

use crate::Error;

/// The stream of inputs.
pub const INPUTS: &str = "VPP_IN";
/// The stream of events and of the journal.
pub const OUTPUTS: &str = "VPP_OUT";
/// The stream that lists what the archive holds, if there is one.
pub const CATALOGUE: &str = "VPP_ARCHIVE";
/// In it, before the name of each pool whose results may have left the stream.
pub const ARCHIVED_POOL: &str = "vpp.archive.pool.";

/// On a result: its input's sequence in [`INPUTS`].
pub const INPUT_SEQ: &str = "Vpp-Input-Seq";
/// On a result: how many events its decision has, itself included.
pub const EVENTS: &str = "Vpp-Events";
/// On a query: the reply may come in parts.
pub const ACCEPT_PARTS: &str = "Vpp-Accept-Parts";
/// On a part of a reply: its number, from 1.
pub const PART: &str = "Vpp-Part";
/// On a reply or a journal record that has several parts: how many.
pub const PARTS: &str = "Vpp-Parts";

/// The longest token that a client puts in a subject. A longer line would close the connection.
const TOKEN_BYTES: usize = 256;

/// The tokens that end an input's subject: its pool and its kind. A query's are its pool and view.
pub fn pool_and_kind(subject: &str) -> (&str, &str) {
    let mut tokens = subject.rsplit('.');
    let kind = tokens.next().unwrap_or_default();
    (tokens.next().unwrap_or_default(), kind)
}

/// Refuses text that would not be exactly one token of a subject.
pub(crate) fn token(text: &str) -> Result<&str, Error> {
    let is_unfit = |c: char| c.is_whitespace() || c.is_control() || ".*>/\\".contains(c);
    if text.is_empty() || text.len() > TOKEN_BYTES || text.contains(is_unfit) {
        return Err(Error::NotAToken { what: quoted(text) });
    }
    Ok(text)
}
