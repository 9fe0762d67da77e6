//! Who may do what.

use vppflow_domain::draft::Draft;
use vppflow_domain::id::Id;
use vppflow_domain::refusal::{Code, Refusal};
pub use vppflow_safety::{check_admin, check_bookkeeper, check_decider};

/// Refuses anyone who may not halt the pool: its approvers may, and so may those who can veto.
pub fn check_may_halt(pool: &Draft<'_>, by: &Id, path: &str) -> Result<(), Refusal> {
    if pool.may_veto().iter().any(|person| person.id == *by) {
        return Ok(());
    }
    check_decider(&pool.settings(), by, path)
}

/// Refuses an input that speaks for someone other than its signer.
pub fn check_own_word(pool: &Draft<'_>, named: &Id, path: &str) -> Result<(), Refusal> {
    match pool.signer() {
        Some(signer) if signer != named => Err(Refusal::at(
            Code::SignatureInvalid,
            path,
            format!("names {named}, and {signer} signed"),
        )
        .remedy("Each person signs for themselves.")),
        _ => Ok(()),
    }
}
