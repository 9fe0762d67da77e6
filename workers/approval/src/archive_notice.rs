//! A consumer is about to miss messages, and a person must hear of it first.

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::input::ArchiveNotice;
use vppflow_domain::limits::check_text;
use vppflow_domain::reason;
use vppflow_domain::refusal::Refusal;
use vppflow_state::{Draft, alerts};

pub fn decide(pool: &mut Draft<'_>, notice: ArchiveNotice) -> Result<(), Refusal> {
    let ArchiveNotice { stream, consumer, waiting } = notice;
    check_text(Some(&stream), "stream")?;
    check_text(Some(&consumer), "consumer")?;
    let (code, subject) = (AlertCode::ConsumerBehind, format!("{stream}/{consumer}"));
    if waiting == 0 {
        alerts::resolve(pool, code, subject);
    } else {
        let reasons = [reason::consumer_behind(consumer, stream, waiting)];
        alerts::raise(pool, code, subject, Severity::Critical, reasons);
    }
    Ok(())
}
