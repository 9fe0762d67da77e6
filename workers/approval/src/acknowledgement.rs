//! A person says that they are dealing with an alert. It goes on firing.

use vppflow_domain::event::{AlertAcknowledged, Event};
use vppflow_domain::input::Acknowledgement;
use vppflow_domain::kind::Kind;
use vppflow_domain::limits::check_text;
use vppflow_domain::refusal::{Code, Refusal, quoted};
use vppflow_safety::{check_own_word, check_signer};
use vppflow_state::{AlertLine, Draft, Firing};

pub fn decide(
    pool: &mut Draft<'_>,
    Acknowledgement { key, by, note }: Acknowledgement,
) -> Result<(), Refusal> {
    check_own_word(pool, &by, "by")?;
    check_signer(&pool.settings(), Kind::Acknowledgement, &by, "by")?;
    check_text(Some(&key), "key")?;
    check_text(note.as_deref(), "note")?;
    let line = pool.get::<Firing>(&key).and_then(|it| pool.get::<AlertLine>(&it.0));
    let line = line.ok_or_else(|| {
        let cause = format!("is {}, and no such alert is firing", quoted(&key));
        Refusal::at(Code::UnknownAlert, "key", cause)
            .remedy("It may have resolved. Take the whole key from the `alerts` view.")
    })?;
    let (alert, note) = (line.alert.clone(), note.filter(|it| !it.trim().is_empty()));
    pool.record(Event::AlertAcknowledged(AlertAcknowledged { alert, by, note }));
    Ok(())
}
