//! Changing a pool's settings. In a live pool, giving power takes the present quorum, and taking
//! it away takes one admin.

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::id::Id;
use vppflow_domain::proposal::{Payload, PoolChange, Recovery};
use vppflow_domain::reason::{self, Reason};
use vppflow_domain::settings::{PersonKey, Settings};
use vppflow_domain::time::Timestamp;
use vppflow_proposals as proposals;
use vppflow_safety::{Trigger, check_decider};
use vppflow_state::{Draft, Pool, RemovedApprovers, alerts};

use crate::inbox;
use crate::settings::{self, RECOVERY_DAYS};

/// Puts a revision into effect, or into the inbox if it needs more people than its signer.
pub(crate) fn revise(pool: &mut Draft<'_>, settings: Settings) {
    let current = pool.get::<Settings>(&()).filter(|it| it.policy.approvals_required > 1);
    let Some((current, by)) = current.zip(pool.signer().cloned()) else {
        return settings::enact_approved(pool, settings);
    };
    let grants = vppflow_safety::grants(&current, &settings);
    if grants.is_empty() {
        let removed = removed_by(pool, &settings);
        return settings::enact(pool, settings, removed);
    }
    let (recovery, previous) = (recovery(pool, &settings), Settings::clone(&current));
    let change = PoolChange { by: by.clone(), settings, previous, grants, recovery };
    let proposal = proposals::create(pool, None, Payload::PoolChange(change.into()), Vec::new());
    proposals::submit(pool, None, &proposal, Trigger { time: pool.time(), replan: false });
    if check_decider(&current, &by, "").is_ok() {
        inbox::approve(pool, &proposal.id, &by, None);
    }
}

/// The approvers whom no quorum has agreed to lose, once `next` is in effect.
fn removed_by(pool: &Pool<'_>, next: &Settings) -> Vec<PersonKey> {
    let (mut removed, staying) = (pool.read::<RemovedApprovers>(&()).0.clone(), next.approvers());
    removed.extend(pool.settings().approvers().into_iter().filter(|it| !staying.contains(it)));
    removed
}

/// The slow way out, if the approvers who stay are too few for a quorum.
fn recovery(pool: &Draft<'_>, next: &Settings) -> Option<Recovery> {
    let (current, staying) = (pool.settings(), next.approvers());
    let left = current.approvers().into_iter().filter(|it| staying.contains(it));
    let approvers: Vec<Id> = left.map(|it| it.id).collect();
    let not_before = pool.time()?.plus_minutes(RECOVERY_DAYS * 24 * 60);
    (approvers.len() < current.policy.approvals_required).then(|| Recovery {
        not_before,
        approvers,
        may_veto: removed_by(pool, next),
    })
}

/// Has a change take effect whose time for a veto is over.
pub(crate) fn recover(pool: &mut Draft<'_>) {
    if let Some((id, _)) = pool.recovery() {
        inbox::release_if_approved(pool, &id);
    }
}

pub(crate) fn recovery_due(pool: &Pool<'_>, now: Timestamp) -> Option<Timestamp> {
    pool.recovery().map(|(_, recovery)| recovery.not_before).filter(|&due| due > now)
}

/// Alerts on a change that needs no quorum, and again on each day that it waits.
pub fn watch_recovery(pool: &mut Draft<'_>) {
    let (before, waiting) = (pool.before().recovery(), pool.recovery());
    if let Some((id, recovery)) = before.filter(|before| Some(before) != waiting.as_ref()) {
        for (subject, _) in warnings(&id, &recovery) {
            alerts::resolve(pool, AlertCode::QuorumRecovery, subject);
        }
    }
    let Some(((id, recovery), now)) = waiting.zip(pool.time()) else { return };
    let (zone, due) = (&pool.settings().market.time_zone, recovery.not_before);
    let days =
        (0..=RECOVERY_DAYS as i16).find(|&it| zone.date_at(now).plus_days(it) >= zone.date_at(due));
    for (subject, call) in warnings(&id, &recovery) {
        let reasons = [reason::change_without_quorum(&id, due, days.unwrap_or_default()), call];
        alerts::raise_if_news(
            pool,
            AlertCode::QuorumRecovery,
            subject,
            Severity::Critical,
            reasons,
        );
    }
}

/// The subject and the last words of an alert for everyone, and of one for each person removed.
fn warnings(id: &Id, recovery: &Recovery) -> Vec<(String, Reason)> {
    let personal = recovery.may_veto.iter().map(|PersonKey { id: person, .. }| {
        let call = reason::person_may_veto(person);
        (format!("{id}/{person}"), call)
    });
    [(id.to_string(), reason::anyone_may_veto())].into_iter().chain(personal).collect()
}
