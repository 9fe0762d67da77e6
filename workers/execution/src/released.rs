//! The released plan that a gateway's message is about.

use std::fmt::Display;

use vppflow_domain::digest::Digest;
use vppflow_domain::event::{Event, ExecutionRecorded};
use vppflow_domain::id::Token;
use vppflow_domain::input::Report;
use vppflow_domain::proposal::ProposalType;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::time::Date;
use vppflow_plant::FleetCapability;
use vppflow_state::{Draft, Fact, Pool, ProposalState};

use crate::senders;

/// A plan that was released, though another may have taken its place since.
pub struct ReleasedPlan {
    pub date: Date,
    digest: Digest,
}

impl ReleasedPlan {
    pub fn find(pool: &Pool<'_>, digest: Digest) -> Result<Self, Refusal> {
        let is_plan = |kind| kind == ProposalType::DispatchPlan;
        let found =
            pool.proposal_with_digest(&digest).filter(|it| is_plan(it.reference.proposal_type));
        let Some((date, state)) = found.and_then(|state| Some((state.market_date?, state))) else {
            let cause = "is not the digest of one of this pool's dispatch plans";
            return Err(Refusal::at(Code::UnknownProposal, "proposal_digest", cause)
                .remedy("Use the digest in the command's permit."));
        };
        if state.authority.is_none() {
            let (id, status) = (&state.reference.proposal_id, state.status);
            let cause = format!("names {id}, which is {status} and was never released");
            return Err(Refusal::at(Code::InvalidStatus, "proposal_digest", cause)
                .remedy("Name the plan in force, or have this one approved first."));
        }
        Ok(Self { date, digest })
    }

    /// Refuses a unit that has had no command for the day, or is not the sender's.
    pub fn check_unit(
        &self,
        pool: &Draft<'_>,
        unit: &Token,
        path: impl Display,
    ) -> Result<(), Refusal> {
        senders::check_own(pool, unit, &path)?;
        if pool.day(self.date).commands.contains_key(unit) {
            return Ok(());
        }
        let cause = format!("names {unit}, which has no command for {}", self.date);
        Err(Refusal::at(Code::UnknownUnit, path, cause).remedy("Use the command's unit_id."))
    }

    /// Keeps reports, and says how far their units have come.
    pub fn file(&self, pool: &mut Draft<'_>, reports: Vec<Report>) {
        let (date, units) =
            (self.date, Vec::from_iter(reports.iter().map(|it| it.unit_id.clone())));
        pool.record(Fact::Reported { date, reports });
        self.announce(pool, &pool.capability_of(date, &units), units.iter());
    }

    /// The one that was released last for a day.
    pub fn latest(pool: &Pool<'_>, date: Date) -> Option<Self> {
        Some(Self {
            date,
            digest: pool.get::<ProposalState>(&pool.day(date).plan?)?.reference.digest,
        })
    }

    /// Says how far these units have come.
    pub fn announce<'a>(
        &self,
        pool: &mut Draft<'_>,
        capability: &FleetCapability,
        units: impl Iterator<Item = &'a Token>,
    ) {
        let share = |unit: &Token| {
            let command = pool.command(self.date, unit)?;
            let share = pool.report(self.date, unit).fulfilment(&capability.as_owed(&command))?;
            Some((unit.clone(), share.rounded()))
        };
        let fulfilment = units.filter_map(share).collect();
        pool.record(Event::ExecutionRecorded(ExecutionRecorded {
            market_date: self.date,
            proposal_digest: self.digest,
            fulfilment,
        }));
    }
}
