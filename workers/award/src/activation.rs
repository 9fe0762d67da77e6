//! Energy that the grid operator called. The devices have delivered it already, so it changes no plan.

use vppflow_domain::event::{Event, LedgerEntry, LedgerKind};
use vppflow_domain::input::Activation;
use vppflow_domain::limits::{TRADES_FOR_A_DATE, check_count};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::reserve::Direction;
use vppflow_domain::units::{Mw, Mwh, Ratio};
use vppflow_plant::Fleet;
use vppflow_state::{Deals, Draft, Fact};

pub fn decide(pool: &mut Draft<'_>, activation: Activation) -> Result<(), Refusal> {
    let Activation { market_date: date, product, activated_mwh, .. } = &activation;
    let (day, rules) =
        (pool.market_day(*date), pool.settings().market.find_reserve(product, "product")?);
    activated_mwh.check_fits(&day, "activated_mwh")?;
    activation.price_per_mwh.check_fits(&day, "price_per_mwh")?;
    if let Some(resource) = &activation.resource_id {
        pool.register().find(resource, "resource_id")?;
    }
    // Operators state both directions as positive figures, which would book a call down as a sale.
    let is_wrong = |mwh: &Mwh| match rules.direction {
        Direction::Up => *mwh < Mwh::ZERO,
        Direction::Down => *mwh > Mwh::ZERO,
        Direction::Both => false,
    };
    if let Some(at) = activated_mwh.values.iter().position(is_wrong) {
        let cause = format!("is {}, against the direction of {product}", activated_mwh.values[at]);
        return Err(Refusal::at(Code::OutOfRange, format!("activated_mwh.values[{at}]"), cause)
            .remedy("A call up is positive, and a call down is negative."));
    }
    // From full absorption to full delivery is the most that any call can move.
    let fleet = pool.read::<Fleet>(&());
    let most = fleet.0.values().map(|it| it.rating()).sum::<Mw>() * day.hours() * Ratio::whole(2);
    if let Some(at) =
        activated_mwh.values.iter().position(|mwh| mwh.abs() > most && !most.is_zero())
    {
        let cause = format!(
            "is {}, and the fleet can move {most} MWh in an interval",
            activated_mwh.values[at]
        );
        return Err(Refusal::at(
            Code::ImplausibleReading,
            format!("activated_mwh.values[{at}]"),
            cause,
        )
        .remedy("Check that it is in MWh, and not in MW or kWh."));
    }

    let entry = LedgerEntry::of_energy(LedgerKind::Activation, &pool.input_id(), activated_mwh);
    pool.record(Event::LedgerEntryAdded(LedgerEntry { product: product.clone(), ..entry }));
    pool.record(Fact::Activated(activation.into()));
    check_count(pool.read::<Deals>(&day.date()).activations.len(), TRADES_FOR_A_DATE, "market_date")
}
