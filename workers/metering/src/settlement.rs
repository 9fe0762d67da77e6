//! Booking a day: at first its income, and from then on only what has changed.

mod estimates;
mod own_use;
mod performance;
mod terms;

use std::collections::BTreeMap;

use vppflow_domain::event::{AlertCode, Event, LedgerEntry, LedgerKind};
use vppflow_domain::id::Id;
use vppflow_domain::settlement::Terms;
use vppflow_domain::statement::Contribution;
use vppflow_domain::time::Date;
use vppflow_plant::FleetCapability;
use vppflow_state::{Contributions, Draft, Fact, Settlement, alerts};

use crate::meters::Readout;

pub use estimates::keep_ratings;
pub(crate) use performance::Performance;

pub(crate) struct Settled {
    pub terms: Terms,
    pub resources: BTreeMap<Id, Performance>,
}

/// Settles a day on its present figures. `None` while a price is missing.
pub(crate) fn settle(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    readout: &Readout,
    reference: Id,
) -> Option<Settled> {
    let date = capability.day().date();
    let terms = settle_for_the_pool(pool, capability, readout, reference)?;
    let resources = performance::of_resources(pool, capability, readout, &terms);
    let (known, nothing) = (pool.read::<Contributions>(&date), Contribution::default());
    let gone = known.0.keys().filter(|id| !resources.contains_key(*id));
    let changed: BTreeMap<Id, Contribution> = (resources.iter())
        .map(|(id, resource)| (id, &resource.contribution))
        .chain(gone.map(|id| (id, &nothing)))
        .filter(|&(id, now)| known.0.get(id).unwrap_or(&nothing) != now)
        .map(|(id, now)| (id.clone(), now.clone()))
        .collect();
    if !changed.is_empty() {
        pool.record(Fact::Contributed { date, changed });
    }
    Some(Settled { terms, resources })
}

/// The same, but the resources' contributions stay as they are.
pub(crate) fn settle_for_the_pool(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    readout: &Readout,
    reference: Id,
) -> Option<Terms> {
    let date = capability.day().date();
    let settlement = terms::gather(pool, capability, readout);
    set_pending(pool, date, settlement.is_none());
    let terms = settlement.as_ref()?.terms.clone();
    book(pool, date, settlement?, reference);
    Some(terms)
}

/// Notes whether a metered day waits for something, so that its month is not closed unawares.
pub(crate) fn set_pending(pool: &mut Draft<'_>, date: Date, pending: bool) {
    if pool.day(date).pending != pending {
        pool.record(Fact::Pending { date, pending });
    }
    if !pending {
        alerts::resolve(pool, AlertCode::SettlementMissing, date);
    }
}

fn book(pool: &mut Draft<'_>, date: Date, mut settlement: Settlement, reference: Id) {
    let (now, none) = (&settlement.terms, Terms::default());
    let latest = pool.settlement(date);
    let (revision, kind, earlier) = match &latest {
        None => (1, LedgerKind::Settlement, &none),
        Some((_, earlier)) if earlier.terms == *now => return,
        Some((last, earlier)) => (last + 1, LedgerKind::Correction, &earlier.terms),
    };
    let amount = now.total() - earlier.total();
    if revision == 1 || !amount.is_zero() {
        let mut entry = LedgerEntry::new(kind, date, reference);
        entry.amount = Some(amount.rounded());
        if now.has_other_products() || earlier.has_other_products() {
            entry.by_product = (now.by_product() - earlier.by_product()).rounded();
        }
        settlement.entry_seq = Some(pool.next_seq());
        pool.record(Event::LedgerEntryAdded(entry));
    }
    pool.record(Fact::Settled { date, revision, settlement: settlement.into() });
}
