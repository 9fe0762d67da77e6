//! How each fact changes a pool. Nothing here decides, refuses or computes a result.
//!
//! All of it is part of the stored format, `OPEN_DAYS` too: a redb must equal its journal's fold.

use std::collections::BTreeSet;
use std::sync::Arc;

use vppflow_domain::id::Id;
use vppflow_domain::input::{Availability, FleetChange};
use vppflow_domain::limits::OPEN_DAYS;
use vppflow_domain::output::Output;
use vppflow_domain::proposal::CastVote;
use vppflow_domain::series::overlay;
use vppflow_domain::settings::Settings;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::Ratio;
use vppflow_plant::{
    BaselineValidity, ClosingLevels, ClosingRunStates, Connections, Fleet, Interruption,
    Interruptions, Readings, Restriction, Restrictions, UnitReport,
};

use crate::{
    Awaited, Contracts, Fact, FormerOwners, Lineage, Memory, Mention, Order, Pool, PowerReadings,
    RemovedApprovers, Replan, Retired, Review, ReviewKey, Score, Scores, Scoring, Settlement,
    Sites, Statements, TradingDay, UnitResults, UsedName,
};

impl Pool<'_> {
    pub(crate) fn apply(&mut self, fact: &Fact, time: Option<Timestamp>, cause: &str) {
        match fact {
            Fact::Event(event) => {
                self.head.seq += 1;
                self.head.time = time.or(self.head.time);
                let (seq, cause) = (self.head.seq, cause.to_owned());
                self.apply_event(event, seq, time, &cause);
                self.mention_event(event);
                self.put(&seq, Output { seq, time, cause, event: event.clone() });
            }
            Fact::RulesAdopted { edition } => self.head.rules = Some(*edition),
            Fact::NameUsed { name, content } => self.put(name, UsedName(*content)),
            Fact::Configured(settings) => self.put::<Settings>(&(), Arc::clone(settings)),
            Fact::ApproversRemoved(all) => self.put(&(), RemovedApprovers(all.clone())),
            Fact::FleetChanged(change) => self.change_fleet(change),
            Fact::Contracted { id, contract } => {
                self.update(&contract.market_date, |Contracts(contracts)| {
                    contracts.retain(|id, _| contract.replaces.as_ref() != Some(id));
                    contracts.insert(id.clone(), contract.clone());
                });
            }
            Fact::PricesLearned { date, prices } => self.learn_prices(*date, prices, cause),
            Fact::Awarded(award) => self.book_award(award, cause),
            Fact::Traded { id, trade } => self.book_trade(id, trade),
            Fact::ReserveSold { date, sold } => self.book_reserve(*date, sold, cause),
            Fact::Activated(activation) => self.book_activation(activation, cause),
            Fact::Restricted(notice) => self.restrict(notice),
            Fact::PowerForecastGiven(given) => self.keep_given_forecast(given),
            Fact::PowerForecastMade { date, resources, connections } => {
                self.keep_own_forecast(*date, resources, connections)
            }
            Fact::LevelsRead { date, readings } => self.update(date, |known: &mut Readings| {
                for (id, reading) in readings {
                    known.add(id, *reading, time.unwrap_or(reading.at));
                }
            }),
            Fact::LevelsPlanned { date, levels } => {
                self.put::<ClosingLevels>(date, Arc::clone(levels));
            }
            Fact::RunStatesPlanned { date, run_states } => {
                self.put::<ClosingRunStates>(date, Arc::clone(run_states))
            }
            Fact::Traced { proposal_id, lineage } => {
                if let Some(proposal) = self.proposal_named(proposal_id) {
                    self.put::<Lineage>(&proposal.seq, Arc::clone(lineage));
                }
            }
            Fact::Weighed { proposal_id, exposure } => {
                if let Some(proposal) = self.proposal_named(proposal_id) {
                    self.put(&proposal.seq, *exposure);
                }
            }
            Fact::Replanned { proposal_id, replan } => {
                if let Some(proposal) = self.proposal_named(proposal_id) {
                    self.put::<Replan>(&proposal.seq, Arc::clone(replan));
                }
            }
            Fact::Voted { proposal_id, by, verdict, comment } => {
                let vote =
                    CastVote { by: by.clone(), decision: *verdict, comment: comment.clone() };
                self.amend_proposal(proposal_id, |proposal| proposal.votes.push(vote.clone()));
                self.mention(proposal_id, Mention::Voted { time, cause: cause.into(), vote });
            }
            Fact::VoteLapsed { proposal_id, by } => {
                self.amend_proposal(proposal_id, |state| state.votes.retain(|vote| vote.by != *by));
                let (cause, by) = (cause.into(), by.clone());
                self.mention(proposal_id, Mention::VoteLapsed { time, cause, by });
            }
            Fact::Waiting { proposal_id, wait } => {
                self.amend_proposal(proposal_id, |state| state.wait = Some(wait.clone()));
            }
            Fact::Reworded(alert) => self.keep_alert(alert, self.head.seq, time),
            Fact::ControlTaken { .. } => {}
            Fact::Recalled { date } => {
                self.update(date, |day: &mut TradingDay| day.recalled = true)
            }
            Fact::Reached { date, interval } => {
                self.update(date, |day: &mut TradingDay| day.reached = *interval)
            }
            Fact::Halted { date, from_interval, halted } => {
                let ahead = *from_interval..self.market_day(*date).intervals();
                self.update(date, |day: &mut TradingDay| {
                    day.reached = *from_interval;
                    day.recalled |= *halted && !ahead.is_empty();
                    day.halted_intervals.retain(|interval| !ahead.contains(interval));
                    day.halted_intervals.extend(ahead.filter(|_| *halted));
                });
            }
            Fact::Interrupted { date, at, setpoints } => self.update(date, |Interruptions(all)| {
                for (id, &mw) in setpoints {
                    all.entry(id.clone()).or_default().push(Interruption { at: *at, mw });
                }
            }),
            Fact::Reported { date, reports } => {
                for report in reports {
                    self.update(&(*date, report.unit_id.to_string()), |UnitReport(known)| {
                        overlay(known, &report.delivered_mw.values);
                    });
                }
            }
            Fact::Plant(fact) => self.apply_plant(fact),
            Fact::Metered(metering) => self.meter(metering, cause),
            Fact::SitesRead { date, sites } => {
                self.update(date, |Sites(all)| all.extend(sites.clone()))
            }
            Fact::PowerRead { date, readings } => self.update(date, |known: &mut PowerReadings| {
                known.outputs.extend(readings.outputs.clone());
                known.loads.extend(readings.loads.clone());
            }),
            Fact::Baselined { date, baselines } => self.keep_baselines(*date, baselines),
            Fact::BaselinesRenewed { changed } => self.update(&(), |BaselineValidity(all)| {
                all.retain(|id, _| !changed.contains_key(id));
                all.extend(changed.iter().filter_map(|(id, until)| Some((id.clone(), (*until)?))));
            }),
            Fact::Settled { date, revision, settlement } => {
                self.put::<Settlement>(&(*date, *revision), Arc::clone(settlement));
            }
            Fact::Pending { date, pending } => {
                self.update(date, |day: &mut TradingDay| day.pending = *pending)
            }
            Fact::Rated { date } => self.keep_ratings(*date),
            Fact::Contributed { date, changed } => self.contribute(*date, changed),
            Fact::HandedOver { tenures } => self.update(&(), |former: &mut FormerOwners| {
                tenures.iter().for_each(|(id, last)| former.hand_over(id, last.clone()));
            }),
            Fact::Stated { month, statements } => {
                self.put::<Statements>(month, Arc::clone(statements));
            }
            Fact::RehearsalBegun { date } => {
                for unit in self.reports(*date).0.keys() {
                    self.remove::<UnitReport>(&(*date, unit.to_string()));
                }
                self.update(date, |day: &mut TradingDay| {
                    day.rehearsal += 1;
                    day.reviewed = false;
                });
            }
            Fact::Reviewed { key, review, units, memories } => {
                self.put::<UnitResults>(key, Arc::clone(units));
                self.keep_review(*key, review, memories);
            }
            Fact::Scored { key, scoring } => self.put::<Scoring>(key, Arc::clone(scoring)),
            Fact::Ticked { until } => self.head.ticked = Some(*until),
            Fact::AlarmSet(alarm) => self.head.alarm = Some(Arc::clone(alarm)),
            Fact::BidAsked { date, product } => {
                self.update(date, |day: &mut TradingDay| _ = day.asked.insert(product.clone()))
            }
            Fact::Awaiting { date, until, awaited } => {
                self.head.awaiting.insert(*date, *until);
                self.put::<Awaited>(date, Arc::clone(awaited));
            }
            Fact::AwaitingEnded { date } => {
                self.head.awaiting.remove(date);
                self.remove::<Awaited>(date);
            }
        }
    }

    fn change_fleet(&mut self, change: &FleetChange) {
        let (given_at, before) = (self.head.seq, self.read::<Fleet>(&()));
        for resource in change.retire.iter().filter_map(|id| before.0.get(id)) {
            self.put(&resource.id, Retired(Arc::clone(resource)));
        }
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
        if !(change.connections.is_empty() && change.retire_connections.is_empty()) {
            self.update(&(), |Connections(all)| {
                for id in &change.retire_connections {
                    all.remove(id);
                }
                all.extend(
                    change.connections.iter().map(|new| (new.id.clone(), new.clone().into())),
                );
            });
        }
        self.forget_forecasts(change);
        if !change.retire.is_empty() {
            self.forget(&change.retire.iter().collect());
        }
    }

    /// So that a resource which later takes one of these ids starts afresh.
    fn forget(&mut self, retired: &BTreeSet<&Id>) {
        retired.iter().for_each(|id| self.forget_status(id));
        self.amend(&(), |Restrictions(all)| all.retain(|id, _| !retired.contains(id)));
        self.amend(&(), |BaselineValidity(all)| all.retain(|id, _| !retired.contains(id)));
        for (date, _) in self.scan::<ClosingLevels>(.., Order::Descending, OPEN_DAYS + 1) {
            self.amend(&date, |ClosingLevels(all)| all.retain(|id, _| !retired.contains(id)));
            self.amend(&date, |ClosingRunStates(all)| all.retain(|id, _| !retired.contains(id)));
            self.amend(&date, |Readings(all)| all.retain(|id, _| !retired.contains(id)));
        }
    }

    fn restrict(&mut self, notice: &Availability) {
        // No day before this is planned or bid for again, so what held then can be forgotten.
        let reviewed = self.last::<Review>(..).map(|(key, _)| key.date);
        let oldest =
            reviewed.map(|date| self.head.open_days.first().map_or(date, |&it| it.min(date)));
        let horizon = oldest.map(|date| self.market_day(date).start());
        self.update(&(), |restrictions: &mut Restrictions| {
            for resource in &notice.resources {
                let new = Restriction {
                    from: notice.from,
                    until: notice.until,
                    max_mw: resource.max_mw.clone(),
                    min_mw: resource.min_mw.clone(),
                };
                restrictions.add(&resource.id, new, horizon);
            }
        });
    }

    fn keep_review(&mut self, key: ReviewKey, review: &Arc<Review>, memories: &[Memory]) {
        let replaced = self.get::<Review>(&key);
        self.head.reviews += usize::from(replaced.is_none());
        for topic in replaced.iter().flat_map(|it| &it.topics) {
            self.remove::<Memory>(&(topic.clone(), key));
        }
        for memory in memories {
            self.put(&(memory.topic.clone(), key), memory.clone());
        }
        self.put::<Review>(&key, Arc::clone(review));
        self.update(&key.date, |day: &mut TradingDay| day.reviewed = true);
        self.head.open_days.remove(&key.date);
    }
}
