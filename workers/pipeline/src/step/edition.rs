//! Which edition of the rules decides a pool. The journal records each change, so that an audit
//! can tell a decision of an earlier release from a wrong one.

use vppflow_domain::event::{AlertCode, Event};
use vppflow_domain::market::Market;
use vppflow_domain::refusal::Code;
use vppflow_domain::settings::Settings;
use vppflow_domain::units::Price;
use vppflow_state::{Decision, Draft, Fact, History, Pool};

/// Raise it in a release that decides some input otherwise than the one before.
const EDITION: u32 = 2;

pub fn is_current(pool: &Pool<'_>) -> bool {
    pool.head().rules >= Some(EDITION)
}

/// A pool takes up these rules with its next decision, and never goes back.
pub fn adopt(pool: &mut Draft<'_>) {
    if !is_current(pool) && pool.on_record().is_none_or(adopts) {
        pool.record(Fact::RulesAdopted { edition: EDITION });
        complete_the_market(pool);
    }
}

/// A pool of release 0.1.0 gets what its profile has gained, since no exchange takes a bid off its steps.
fn complete_the_market(pool: &mut Draft<'_>) {
    let Some(settings) = pool.get::<Settings>(&()) else { return };
    let (old, new) = (&settings.market, Market::from(settings.market.profile));
    let floor =
        |given: Price, now: Price| if given == Price::whole(-500) { now.min(given) } else { given };
    let market = Market {
        min_bid_price_per_mwh: floor(old.min_bid_price_per_mwh, new.min_bid_price_per_mwh),
        min_clearing_price_per_mwh: floor(
            old.min_clearing_price_per_mwh,
            new.min_clearing_price_per_mwh,
        ),
        quantity_step_mw: new.quantity_step_mw,
        price_step_per_mwh: new.price_step_per_mwh,
        unlimited_real_time_prices: new.unlimited_real_time_prices,
        products: new.products,
        ..old.clone()
    };
    if market != *old {
        pool.record(Fact::Configured(Settings { market, ..Settings::clone(&settings) }.into()));
    }
}

/// An audit settles days and closes months as the earlier edition did, and who may sign has not
/// changed. So that edition excuses no other amount, and no forged signature. It does differ in
/// which readings are settled at once.
pub fn excuses(history: &dyn History, recorded: &Decision, recomputed: &Decision) -> bool {
    !is_current(&Pool::open(&recorded.pool, history))
        && !adopts(recorded.facts.list())
        && (money(recorded).eq(money(recomputed)) || is_of_doubtful_readings(recomputed))
        && is_forged(recorded) == is_forged(recomputed)
}

fn adopts(facts: &[Fact]) -> bool {
    facts.iter().any(|fact| matches!(fact, Fact::RulesAdopted { edition } if *edition >= EDITION))
}

fn is_of_doubtful_readings(decision: &Decision) -> bool {
    let lacks_a_baseline =
        |event| matches!(event, Event::Alert(it) if it.code == AlertCode::BaselineMissing);
    decision
        .refusal()
        .is_some_and(|it| matches!(it.code, Code::ImplausibleReading | Code::UnknownField))
        || decision.outputs().any(|output| lacks_a_baseline(output.event))
}

fn is_forged(decision: &Decision) -> bool {
    use Code::*;
    decision.refusal().is_some_and(|it| {
        matches!(
            it.code,
            SignatureMissing
                | SignatureInvalid
                | ApproverUnknown
                | ApproverNotHuman
                | ApproverLacksRole
        )
    })
}

fn money(decision: &Decision) -> impl Iterator<Item = Event> {
    decision.outputs().map(|output| output.event).filter(|event| match event {
        Event::LedgerEntryAdded(entry) => entry.amount.is_some(),
        event => matches!(event, Event::MonthClosed(_)),
    })
}
