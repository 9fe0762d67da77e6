//! A narration puts words beside one event. No rule reads them.

use vppflow_domain::event::Event;
use vppflow_domain::narration::{About, Narration, NarrationFiled};
use vppflow_domain::output::Output;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::time::Date;
use vppflow_state::{Draft, Order, Pool, Review, ReviewKey};

pub fn decide(pool: &mut Draft<'_>, narration: Narration) -> Result<(), Refusal> {
    let source = pool.get::<Output>(&narration.source_seq);
    let current = source.and_then(|source| Some((subject(pool, &source)?, source)));
    let Some(((about, market_date), source)) = current else {
        let cause =
            format!("is {}, which is no day's latest review or forecast", narration.source_seq);
        return Err(Refusal::at(Code::UnknownSource, "source_seq", cause)
            .remedy("If a later one has replaced it, write about that one."));
    };
    vppflow_narration::check(&narration, &source.event.data_as_value())?;
    let Narration { source_seq, text, model } = narration;
    let filed = NarrationFiled { about, market_date, source_seq, text, model };
    pool.record(Event::NarrationFiled(filed));
    Ok(())
}

/// What the event is about, if it is a review or a forecast that still stands.
fn subject(pool: &Pool<'_>, source: &Output) -> Option<(About, Date)> {
    match &source.event {
        Event::SituationForecast(forecast) => {
            let date = forecast.market_date;
            (pool.day(date).forecast == Some(source.seq)).then_some((About::Situation, date))
        }
        Event::ReviewCompleted(review) => {
            let key = |rehearsal| ReviewKey { date: review.market_date, rehearsal };
            let reviews =
                pool.scan::<Review>(key(0)..=key(u32::MAX), Order::Descending, usize::MAX);
            let stands = reviews.iter().any(|(_, review)| review.event == Some(source.seq));
            stands.then_some((About::Review, review.market_date))
        }
        _ => None,
    }
}
