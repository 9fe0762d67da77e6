//! The stages of the pass that follow the meter: baselines, settlements and reviews.

use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::event::{Event, RequestRef, ReviewCompleted};
use vppflow_domain::id::Id;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::time::Date;
use vppflow_plant::BaselineValidity;
use vppflow_state::{Draft, Fact, PlantFact, Pool, Sites};

use crate::{baselines, review};

/// Brings each metered day up to date that the decision's facts have made stale. The reviews are
/// recorded, and are to be [published](publish) once autonomy has acted on them.
pub fn bring_up_to_date(pool: &mut Draft<'_>) -> Vec<ReviewCompleted> {
    let Stale { metered, mut days, sites, with_own_meter } = Stale::of(pool);
    baselines::renew_validity(
        pool,
        &sites.values().flatten().cloned().chain(with_own_meter).collect(),
    );
    if let Some(date) = metered {
        baselines::renew_all(pool, &pool.capability(date));
    }
    for (date, sites) in sites {
        days.extend(baselines::renew_after(pool, date, &sites));
    }
    let review = |date| match metered == Some(date) {
        true => review::review(pool, &pool.capability(date)),
        false => review::correct(pool, date),
    };
    days.into_iter().filter_map(review).collect()
}

/// The latest review names the requests that they led to.
pub fn publish(pool: &mut Draft<'_>, mut reviews: Vec<ReviewCompleted>, requests: Vec<RequestRef>) {
    if let Some(latest) = reviews.last_mut() {
        latest.envelope_requests = requests;
    }
    reviews.into_iter().for_each(|review| pool.record(Event::ReviewCompleted(review)));
}

#[derive(Default)]
struct Stale {
    /// The day whose readings have just come whole.
    metered: Option<Date>,
    /// The days on which something changed that a settlement or a review rests on.
    days: BTreeSet<Date>,
    /// The sites whose day may now count otherwise toward later baselines.
    sites: BTreeMap<Date, BTreeSet<Id>>,
    /// The sites that have just been metered as resources.
    with_own_meter: Vec<Id>,
}

impl Stale {
    fn of(pool: &Draft<'_>) -> Self {
        let (mut stale, mut called) = (Self::default(), BTreeSet::new());
        for fact in pool.facts() {
            match fact {
                Fact::Metered(it) => {
                    stale.metered = (!it.more_parts).then_some(it.market_date);
                    let (sites, ids) =
                        (pool.read::<BaselineValidity>(&()), it.resources.iter().map(|it| &it.id));
                    stale
                        .with_own_meter
                        .extend(ids.filter(|id| sites.0.contains_key(*id)).cloned());
                }
                Fact::Contracted { contract, .. } => stale.days.extend([contract.market_date]),
                Fact::Reported { date, .. } | Fact::Plant(PlantFact::Measured { date, .. }) => {
                    stale.days.extend([*date])
                }
                Fact::PowerRead { date, readings } if !readings.loads.is_empty() => {
                    stale.days.extend(Some(*date).filter(|&it| !pool.own_use(it).is_empty()))
                }
                Fact::PricesLearned { date, .. } => {
                    stale.days.extend(Some(*date).filter(|&it| has_new_prices(pool, it)))
                }
                Fact::SitesRead { date, sites } => {
                    stale.sites.entry(*date).or_default().extend(sites.keys().cloned())
                }
                Fact::Awarded(award) => called.extend([award.market_date]),
                Fact::Traded { trade, .. } => called.extend([trade.market_date]),
                Fact::ReserveSold { date, .. } => called.extend([*date]),
                Fact::Activated(activation) => called.extend([activation.market_date]),
                Fact::Event(Event::DispatchCommand(command)) => {
                    called.extend([command.market_date])
                }
                _ => {}
            }
        }
        for date in called {
            stale
                .sites
                .entry(date)
                .or_default()
                .extend(pool.read::<Sites>(&date).0.keys().cloned());
        }
        stale.days.extend(stale.sites.keys().chain(&stale.metered));
        stale
    }
}

fn has_new_prices(pool: &Pool<'_>, date: Date) -> bool {
    let [before, now] = [&pool.before(), pool].map(|it| it.read::<DayPrices>(&date));
    (&before.day_ahead, &before.real_time) != (&now.day_ahead, &now.real_time)
        || before.real_time_long != now.real_time_long
        || before.real_time_short != now.real_time_short
}
