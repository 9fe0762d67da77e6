//! The trace that comes with a bid.

use vppflow_domain::evidence::Audit;
use vppflow_domain::limits::EVIDENCE_BYTES;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_state::Draft;
use vppflow_trace::Naming;

/// The trace that came with a bid, in canonical form, and what its audit found.
#[derive(Debug)]
pub struct Evidence {
    pub trace: String,
    pub audit: Audit,
}

/// A trace that cannot be read is its sender's to mend, and so rejects the bid. One that can be
/// read is judged by the safety chain, however little it shows.
pub fn audit(pool: &Draft<'_>, text: &str) -> Result<Evidence, Refusal> {
    check_size(text)?;
    let trace = vppflow_trace::decode(text, &Naming::default()).map_err(|error| {
        Refusal::at(Code::InvalidValue, "evidence", format!("cannot be read: {error}"))
            .remedy("Attach the trace as its runtime wrote it. `vppflow trace import` checks one.")
    })?;
    let canonical = trace.to_string();
    check_size(&canonical)?;
    let required = pool.settings().policy.evidence.clone().unwrap_or_default();
    Ok(Evidence { audit: vppflow_trace::audit(&trace, &required, None), trace: canonical })
}

fn check_size(trace: &str) -> Result<(), Refusal> {
    if trace.len() <= EVIDENCE_BYTES {
        return Ok(());
    }
    let cause = format!("comes to {} bytes, and the limit is {EVIDENCE_BYTES}", trace.len());
    Err(Refusal::at(Code::TooLarge, "evidence", cause).remedy("Cut its tools' outputs short."))
}
