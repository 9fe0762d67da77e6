//! The stages in their order.

use vppflow_domain::commitment::DealKind;
use vppflow_domain::digest::Digest;
use vppflow_domain::event::{Authority, CheckCode, DispatchCommand};
use vppflow_domain::proposal::{Bid, Payload, Plan, Proposal};
use vppflow_domain::reason;
use vppflow_domain::series::totals;
use vppflow_domain::time::Timestamp;
use vppflow_plant::FleetCapability;
use vppflow_state::{Draft, Fact, PlantFact, ProposalState};

use crate::plan_rules::{Judgement, PlanRules};
use crate::running::RunningChange;
use crate::{
    Objection, balance, bid_rules, evidence, exposure, gate, people, permit, reserve_bid,
    unmeasured,
};

/// A rejection lists at most this many breaches: a large fleet could have thousands alike.
const BREACHES_LISTED: usize = 20;

/// When and why a proposal was made.
#[derive(Clone, Copy, Debug)]
pub struct Trigger {
    pub time: Option<Timestamp>,
    /// The fleet changed, and the award did not.
    pub replan: bool,
}

#[derive(Debug)]
pub enum Ruling {
    /// It breaches a physical or market limit, which nobody can approve.
    Rejected(Vec<Objection>),
    /// It is for a person to decide.
    Suspended(Vec<Objection>),
    Cleared(Clearance),
}

/// Leave to release a proposal. Only an envelope or a quorum of people gives one.
#[derive(Debug)]
#[non_exhaustive]
pub struct Clearance {
    pub authority: Authority,
    /// For a plan, one for each unit that is or was commanded.
    pub commands: Vec<DispatchCommand>,
    /// What else the release establishes.
    pub facts: Vec<Fact>,
}

impl Clearance {
    const fn of(authority: Authority) -> Self {
        Self { authority, commands: Vec::new(), facts: Vec::new() }
    }

    /// Adds the commands of a plan that takes effect at `time`.
    fn command(
        &mut self,
        pool: &Draft<'_>,
        capability: &FleetCapability,
        (digest, plan): (Digest, &Plan),
        start: Start,
        time: Option<Timestamp>,
    ) {
        let running = RunningChange::of(capability, plan, time).filter(|_| start == Start::AtOnce);
        let from = running
            .as_ref()
            .map_or_else(|| next_open(capability, plan, time), RunningChange::interval);
        self.commands = permit::commands(pool, capability, digest, from, plan);
        if let Some((change, at)) = running.zip(time) {
            let (date, setpoints) = (capability.day().date(), change.interrupted());
            self.facts.extend((!setpoints.is_empty()).then_some(Fact::Interrupted {
                date,
                at,
                setpoints,
            }));
        }
    }
}

/// When a plan takes effect.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    AtOnce,
    NextInterval,
}

/// Runs a new proposal through the chain. `capability` is that of its day, if it has one, as the
/// pool stands.
pub fn examine(
    pool: &Draft<'_>,
    capability: Option<&FleetCapability>,
    proposal: &Proposal,
    trigger: Trigger,
) -> Ruling {
    assert_eq!(
        capability.map(|it| it.day().date()),
        proposal.market_date,
        "the proposal's own day"
    );
    match (&proposal.payload, capability) {
        (Payload::Bid(bid), Some(capability)) => {
            examine_bid(pool, capability, proposal, bid, trigger)
        }
        (Payload::Plan(plan), Some(capability)) => {
            examine_plan(pool, capability, proposal, plan, trigger)
        }
        (Payload::PoolChange(_), _) => {
            let reason = reason::power_takes_quorum();
            Ruling::Suspended(vec![Objection::new(CheckCode::ApprovalRequired, reason)])
        }
        _ => {
            let reason = reason::autonomy_takes_people();
            Ruling::Suspended(vec![Objection::new(CheckCode::ApprovalRequired, reason)])
        }
    }
}

/// Checks a proposal that people have voted on against today's state. It stays suspended until
/// enough of them have approved it, while the pool is halted, and if it is an outdated plan: none is
/// released in part. A halt does not hold up a change of people, which may be needed before anyone can resume.
pub fn examine_approved(
    pool: &Draft<'_>,
    state: &ProposalState,
    time: Option<Timestamp>,
) -> Ruling {
    let (settings, proposal) = (pool.settings(), pool.proposal(state.seq));
    let approvers = match proposal.pool_change() {
        Some(change) => people::quorum(&settings, state)
            .or_else(|| people::without_a_quorum(&settings, state, change, time)),
        None => people::quorum(&settings, state).filter(|_| pool.head().halt.is_none()),
    };
    let Some(approvers) = approvers else { return Ruling::Suspended(Vec::new()) };
    let mut clearance = Clearance::of(Authority::People { approvers });
    match (&proposal.payload, proposal.market_date.map(|date| pool.capability(date))) {
        (Payload::Bid(bid), Some(capability)) => {
            let breaches = bid_rules::breaches(pool, &capability, bid);
            if !breaches.is_empty() {
                return Ruling::Rejected(breaches);
            }
        }
        (Payload::Plan(plan), Some(capability)) => {
            let Some(start) = soonest_start(&capability, plan, time) else {
                return Ruling::Suspended(Vec::new());
            };
            clearance.command(pool, &capability, (proposal.digest, plan), start, time);
            let stores = unmeasured::unmeasured_stores(pool, &capability, plan);
            if !stores.is_empty() {
                let ids = stores.into_iter().map(|(id, _)| id).collect();
                clearance.facts.push(PlantFact::LevelsApproved(ids).into());
            }
        }
        _ => {}
    }
    Ruling::Cleared(clearance)
}

/// Whether the intervals of a plan that are still ahead at `time` now breach a limit, as when a
/// store has missed the charge that it was to deliver later.
pub fn is_outdated(capability: &FleetCapability, plan: &Plan, time: Option<Timestamp>) -> bool {
    soonest_start(capability, plan, time).is_none()
}

/// A plan that was to start within an interval still does so when a person has taken some time over
/// it. Within that same interval it is judged as of its making, and what the delay has left a store
/// short of is then cut. Otherwise nobody could ever approve one that fills a store to the brim.
fn soonest_start(
    capability: &FleetCapability,
    plan: &Plan,
    time: Option<Timestamp>,
) -> Option<Start> {
    let holds_from = |capability: &FleetCapability, from| {
        PlanRules::new(capability, from, plan).judge().breaches.is_empty()
    };
    let holds = |it: RunningChange<'_>| {
        it.breaches().is_empty() && holds_from(&it.outcome(), it.interval() + 1)
    };
    let at_once = RunningChange::of(capability, plan, time).is_some_and(|change| {
        let is_same_interval = change.interval() == plan.first_open_interval;
        holds(change)
            || (is_same_interval
                && RunningChange::of(capability, plan, plan.starts_at).is_some_and(holds))
    });
    match at_once {
        true => Some(Start::AtOnce),
        false => {
            holds_from(capability, next_open(capability, plan, time)).then_some(Start::NextInterval)
        }
    }
}

/// The plan's first interval that is wholly ahead.
fn next_open(capability: &FleetCapability, plan: &Plan, time: Option<Timestamp>) -> usize {
    capability.first_open(time.max(plan.starts_at)).max(plan.first_open_interval)
}

fn examine_bid(
    pool: &Draft<'_>,
    capability: &FleetCapability,
    proposal: &Proposal,
    bid: &Bid,
    trigger: Trigger,
) -> Ruling {
    let breaches = bid_rules::breaches(pool, capability, bid);
    if !breaches.is_empty() {
        return Ruling::Rejected(breaches);
    }
    let exposure = exposure::of_bid(pool, bid, capability.day());
    let mut objections = evidence::of_bid(&pool.settings(), bid);
    objections.extend(bid_rules::empty_without_a_forecast(capability, bid));
    objections.extend(reserve_bid::already_sold(capability, bid));
    objections.extend(bid_rules::earlier_award_unknown(pool, capability.day().date(), bid));
    match gate::pass(pool, proposal, exposure, trigger.time) {
        Ok(authority) if objections.is_empty() => Ruling::Cleared(Clearance::of(authority)),
        Ok(_) => Ruling::Suspended(objections),
        Err(closed) => Ruling::Suspended([objections, closed].concat()),
    }
}

fn examine_plan(
    pool: &Draft<'_>,
    capability: &FleetCapability,
    proposal: &Proposal,
    plan: &Plan,
    trigger: Trigger,
) -> Ruling {
    let (day, from) = (capability.day(), capability.first_open(trigger.time));
    let running = RunningChange::of(capability, plan, trigger.time);
    let changed = running.as_ref().map(RunningChange::outcome);
    let ahead = changed.as_ref().unwrap_or(capability);
    let rules = PlanRules::new(ahead, from, plan);
    let Judgement { mut breaches, concerns: mut objections } = rules.judge();
    breaches.extend(running.iter().flat_map(RunningChange::breaches));
    if !breaches.is_empty() {
        return Ruling::Rejected(breaches.into_iter().take(BREACHES_LISTED).collect());
    }
    let mut total = totals(plan.allocations.iter().map(|one| &one.mw.values[..]), day.intervals());
    total[..from].copy_from_slice(&ahead.commanded_total()[..from]);
    let state = pool.day(day.date());
    let (commitments, target) = (pool.commitments(day.date()), pool.target_mw(day.date()));
    if !(commitments.has_position() || state.plan.is_some())
        || balance::imbalance(day, &target, &plan.traded(total)) != plan.shortfall_mwh
        || rules.cost() != plan.cost
    {
        let reason = reason::plan_malformed();
        return Ruling::Rejected(vec![Objection::new(CheckCode::Malformed, reason)]);
    }

    objections.truncate(BREACHES_LISTED);
    let tolerance = pool.settings().policy.shortfall_tolerance_mwh;
    // A plan for an earlier award is no yardstick: nobody has accepted anything of this one.
    let is_award_accepted = trigger.replan && state.plan > Some(state.awarded_at);
    let is_no_worse = || {
        let in_force = || {
            let sites = pool.own_use(day.date());
            let unchanged = changed.as_ref().map(|_| capability.assets(from));
            let assets = unchanged.as_ref().unwrap_or(&rules.assets);
            balance::imbalance_in_force(capability, from, assets, &target, &sites)
        };
        is_award_accepted && plan.shortfall_mwh <= in_force()
    };
    if !balance::is_tolerated(pool, day.date(), plan.shortfall_mwh) && !is_no_worse() {
        objections.push(balance::shortfall(day, plan, tolerance));
    }
    if !plan.converged {
        let reason = reason::not_converged();
        objections.push(Objection::new(CheckCode::NotConverged, reason));
    }
    for award in commitments.of(DealKind::Award) {
        // Whoever released the plan in force has weighed this award against this bid.
        let is_weighed = (trigger.replan || !state.unplanned.is_empty())
            && !state.unplanned.contains(&award.product)
            && state.plan > state.bids.get(&award.product).copied();
        if !is_weighed {
            objections.extend(balance::award_against_bid(pool, day, award));
        }
    }
    objections.extend(unmeasured::objection(pool, capability, plan));

    let exposure = exposure::of_plan(plan, day);
    match gate::pass(pool, proposal, exposure, trigger.time) {
        Ok(authority) if objections.is_empty() => {
            let mut clearance = Clearance::of(authority);
            clearance.command(
                pool,
                capability,
                (proposal.digest, plan),
                Start::AtOnce,
                trigger.time,
            );
            Ruling::Cleared(clearance)
        }
        Ok(_) => Ruling::Suspended(objections),
        Err(closed) => Ruling::Suspended([objections, closed].concat()),
    }
}
