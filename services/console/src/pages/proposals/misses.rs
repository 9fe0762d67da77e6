//! Where a plan misses its award, a store's level or a connection's limit, and which limit is why.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::proposal::{MissedLevel, Overload};
use vppflow_domain::reason::{self, Reason};
use vppflow_views::PlanOutline;

use crate::language::{Language, Phrase, say};

pub fn of(t: Language, day: &MarketDay, plan: &PlanOutline) -> Vec<Phrase> {
    let phrase = |reason: Reason| t.phrase(&reason.to_string(), &[reason]);
    let level = |it: &MissedLevel| match it.leaves_at.map(|time| day.zone().label(time)) {
        Some(time) => reason::not_ready_to_leave(
            &it.resource_id,
            time,
            day.date(),
            it.reached_mwh,
            it.final_mwh,
        ),
        None => reason::below_final_level(&it.resource_id, it.reached_mwh, it.final_mwh),
    };
    let overload =
        |Overload { connection_id: id, first_interval, last_interval, mw }: &Overload| {
            let (from, until) = (day.label(*first_interval), day.label(last_interval + 1));
            Phrase::from(say!(
                t,
                "From {from} to {until} the load at {id} passes its import limit by up to {mw} MW.",
                "{from} 至 {until}，{id} 的负荷超出下网限值最多 {mw} MW。"
            ))
        };
    let more = plan.unlisted;
    let rest = (more > 0).then(|| say!(t, "And {more} more.", "另有 {more} 项。").into());
    let not_held = plan.reserve_shortfalls.iter().map(|it| {
        let (from, until) = (day.label_at(it.from), day.label_at(it.until));
        reason::reserve_not_held(day.date(), from, until, &it.product, it.mw)
    });
    (not_held.map(phrase).chain(plan.overloads.iter().map(overload)))
        .chain(plan.missed_levels.iter().map(level).map(phrase))
        .chain(rest)
        .chain(plan.shortfalls.iter().map(|it| phrase(it.reason(day))))
        .collect()
}
