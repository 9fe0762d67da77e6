//! Which edition of the rules decides a pool. The journal records each change, so that an audit
//! can tell a decision of an earlier release from a wrong one.

use vppflow_domain::event::{AlertCode, Event};
use vppflow_domain::refusal::Code;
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
    }
}

/// The rules of money and of who may sign have not changed, so an earlier edition excuses no other
/// amount, and no forged signature. Only which readings are settled at once has.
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
