//! How each fact changes a pool. Nothing here decides, refuses or computes a result.

use std::sync::Arc;

use super::*;
use crate::fact::Fact;
use crate::input::{Availability, Award, FleetChange, Metering};
use crate::limits::OPEN_DAYS;
use crate::output::Output;
use crate::prices::DayPrices;
use crate::series::overlay;
use crate::settings::Settings;
use crate::time::Timestamp;
use crate::units::Ratio;

/// A restriction is forgotten once a later one starts this long after its end.
const RESTRICTION_MEMORY_MINUTES: i64 = 400 * 24 * 60;

impl Pool<'_> {
    pub(crate) fn apply(&mut self, fact: &Fact, time: Option<Timestamp>, cause: &str) {
        match fact {
            Fact::Event(event) => {
                self.head.seq += 1;
                let (seq, cause) = (self.head.seq, cause.to_owned());
                self.apply_event(event, seq, time);
                self.put(&seq, Output { seq, time, cause, event: event.clone() });
            }
            Fact::NameUsed { name, content } => self.put(name, UsedName(*content)),
            Fact::Configured(settings) => self.put::<Settings>(&(), Arc::clone(settings)),
            Fact::FleetChanged(change) => self.change_fleet(change),
            Fact::Contracted { id, contract } => {
                self.update(&contract.market_date, |Contracts(contracts)| {
                    contracts.retain(|id, _| contract.replaces.as_ref() != Some(id));
                    contracts.insert(id.clone(), contract.clone());
                });
            }
            Fact::PricesLearned { date, prices } => {
                self.update(date, |known: &mut DayPrices| known.overlay(prices));
            }
            Fact::Awarded(award) => self.book_award(award),
            Fact::Restricted(notice) => self.restrict(notice),
            Fact::LevelsRead { date, readings } => {
                self.update(date, |Readings(known)| known.extend(readings.clone()));
            }
            Fact::LevelsPlanned { date, levels } => {
                self.put::<ClosingLevels>(date, Arc::clone(levels));
            }
            Fact::Traced { proposal_id, lineage } => {
                if let Some(proposal) = self.proposal_named(proposal_id) {
                    self.put::<Lineage>(&proposal.seq, Arc::clone(lineage));
                }
            }
            Fact::Voted { proposal_id, by, verdict, comment } => {
                let vote =
                    CastVote { by: by.clone(), decision: *verdict, comment: comment.clone() };
                self.amend_proposal(proposal_id, |proposal| proposal.votes.push(vote));
            }
            Fact::VoteLapsed { proposal_id, by } => {
                self.amend_proposal(proposal_id, |state| state.votes.retain(|vote| vote.by != *by));
            }
            Fact::Halted { date, from_interval, halted } => {
                let ahead = *from_interval..self.market_day(*date).intervals();
                self.update(date, |day: &mut Day| {
                    day.halted_intervals.retain(|interval| !ahead.contains(interval));
                    day.halted_intervals.extend(ahead.filter(|_| *halted));
                });
            }
            Fact::Reported { date, reports } => self.update(date, |Reports(known)| {
                for report in reports {
                    let unit = known.entry(report.unit_id.clone()).or_default();
                    overlay(unit, &report.delivered_mw.values);
                }
            }),
            Fact::Metered(metering) => self.meter(metering),
            Fact::RehearsalBegun { date } => {
                self.remove::<Reports>(date);
                self.remove::<Meter>(date);
                self.update(date, |day: &mut Day| {
                    day.rehearsal += 1;
                    day.reviewed = false;
                });
            }
            Fact::Reviewed { key, review, memories } => self.keep_review(*key, review, memories),
            Fact::Scored { key, scoring } => self.put::<Scoring>(key, Arc::clone(scoring)),
            Fact::Ticked(time) => self.head.ticked = Some(*time),
        }
    }

    fn change_fleet(&mut self, change: &FleetChange) {
        let given_at = self.head.seq;
        self.update(&(), |Fleet(fleet)| {
            for id in &change.retire {
                fleet.remove(id);
            }
            fleet.extend(change.resources.iter().map(|new| (new.id.clone(), new.clone().into())));
        });
        self.update(&(), |Scores(scores)| {
            for id in &change.retire {
                scores.remove(id);
            }
            for resource in &change.resources {
                if resource.reliability_score.is_some() || !scores.contains_key(&resource.id) {
                    let value = resource.reliability_score.unwrap_or(Ratio::ONE);
                    scores.insert(resource.id.clone(), Score { value, given_at });
                }
            }
        });
        self.amend(&(), |Restrictions(restrictions)| {
            for id in &change.retire {
                restrictions.remove(id);
            }
        });
    }

    fn book_award(&mut self, award: &Arc<Award>) {
        let date = award.market_date;
        self.put::<Award>(&date, Arc::clone(award));
        if !self.day(date).reviewed {
            self.head.open_days.insert(date);
        }
        if self.head.open_days.len() > OPEN_DAYS {
            self.head.open_days.pop_first();
        }
    }

    fn restrict(&mut self, notice: &Availability) {
        let forgotten = notice.from.plus_minutes(-RESTRICTION_MEMORY_MINUTES);
        self.update(&(), |Restrictions(restrictions)| {
            for resource in &notice.resources {
                let new = Restriction {
                    from: notice.from,
                    until: notice.until,
                    max_mw: resource.max_mw.clone(),
                    min_mw: resource.min_mw.clone(),
                };
                let earlier = restrictions.entry(resource.id.clone()).or_default();
                earlier
                    .retain(|old| !new.hides(old) && old.until.is_none_or(|end| end > forgotten));
                earlier.push(new);
            }
        });
    }

    fn meter(&mut self, metering: &Metering) {
        self.update(&metering.market_date, |meter: &mut Meter| {
            meter.total_mw.clone_from(&metering.metered_mw.values);
            for resource in &metering.resources {
                meter.resources.insert(resource.id.clone(), resource.metered_mw.values.clone());
            }
        });
    }

    fn keep_review(&mut self, key: ReviewKey, review: &Arc<Review>, memories: &[Memory]) {
        let next = ReviewKey { rehearsal: key.rehearsal + 1, ..key };
        let replaced = (key, String::new())..(next, String::new());
        for (index, _) in self.scan::<Memory>(replaced, Order::Ascending, usize::MAX) {
            self.remove::<Memory>(&index);
        }
        for memory in memories {
            self.put(&(key, memory.topic.clone()), memory.clone());
        }
        self.put::<Review>(&key, Arc::clone(review));
        self.update(&key.date, |day: &mut Day| day.reviewed = true);
        self.head.open_days.remove(&key.date);
    }
}
