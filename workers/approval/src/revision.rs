//! Documents that are replaced whole count their revisions, so that no edit undoes another unseen.

use vppflow_domain::refusal::{Code, Refusal};

/// Refuses a revision that is not the current one plus 1.
pub fn check_next(given: u32, current: Option<u32>) -> Result<(), Refusal> {
    let next = current.map_or(1, |current| current + 1);
    if given == next {
        return Ok(());
    }
    let cause = match current {
        Some(current) => format!("is {given}, and the one in effect is {current}"),
        None => format!("is {given}, and there is none yet"),
    };
    Err(Refusal::at(Code::StaleRevision, "revision", cause).remedy(format!(
        "Look at what is in effect, and send the whole document as revision {next}."
    )))
}
