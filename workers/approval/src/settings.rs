//! Putting a revision of a pool's settings into effect.

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::reason;
use vppflow_domain::settings::{PersonKey, Settings};
use vppflow_proposals as proposals;
use vppflow_safety::check_decider;
use vppflow_state::{Draft, Fact, RemovedApprovers, alerts};

/// How long a change that can have no quorum waits for a veto.
pub const RECOVERY_DAYS: i64 = 7;

/// Puts a revision into effect on the quorum's word, which also settles every earlier removal.
pub fn enact_approved(pool: &mut Draft<'_>, settings: Settings) {
    enact(pool, settings, Vec::new());
}

/// `removed` are the approvers whom no quorum has agreed to lose.
pub fn enact(pool: &mut Draft<'_>, settings: Settings, removed: Vec<PersonKey>) {
    // It was to follow the revision that this one replaces.
    let outdated = pool.waiting_pool_change().and_then(|it| pool.proposal_named(&it.id));
    outdated.into_iter().for_each(|state| proposals::supersede(pool, &state, None));
    if removed != pool.read::<RemovedApprovers>(&()).0 {
        pool.record(Fact::ApproversRemoved(removed));
    }
    let earlier = pool.get::<Settings>(&());
    pool.record(Fact::Configured(settings.into()));
    if let Some(earlier) = earlier {
        drop_lapsed_votes(pool, &earlier);
        watch_quorum(pool);
    }
}

fn watch_quorum(pool: &mut Draft<'_>) {
    let settings = pool.settings();
    let (left, needed) = (settings.approvers().len(), settings.policy.approvals_required);
    if left >= needed || needed == 1 || !settings.is_live() {
        return alerts::resolve(pool, AlertCode::QuorumLost, pool.id());
    }
    let reasons = [reason::quorum_lost(needed, left, RECOVERY_DAYS)];
    alerts::raise(pool, AlertCode::QuorumLost, pool.id(), Severity::Critical, reasons);
}

/// Takes the open votes from those who no longer decide for the pool, and from those whose key
/// is another than under the `earlier` settings: the old one may have been stolen.
fn drop_lapsed_votes(pool: &mut Draft<'_>, earlier: &Settings) {
    let settings = pool.settings();
    let key = |settings: &Settings, id| settings.person(id).and_then(|it| it.public_key.clone());
    let inbox = pool.inbox();
    for state in &inbox {
        let has_lapsed = |id| {
            check_decider(&settings, id, "").is_err() || key(&settings, id) != key(earlier, id)
        };
        for vote in state.votes.iter().filter(|vote| has_lapsed(&vote.by)) {
            let proposal_id = state.reference.proposal_id.clone();
            pool.record(Fact::VoteLapsed { proposal_id, by: vote.by.clone() });
        }
    }
}
