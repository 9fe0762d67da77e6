//! Whether each decision stands where it should, and has the hash that it should.
//!
//! After a fault it takes up the chain again, so that what is wrong is named and not all that
//! follows it.

use std::collections::BTreeMap;
use std::mem::take;

use vppflow_domain::digest::Digest;
use vppflow_state::Decision;

use super::report::{Fault, Place, Report};

#[derive(Default)]
pub(super) struct Chain {
    /// The decision before, and the one with the latest events. They differ after a reordering.
    previous: Tip,
    furthest: Tip,
    /// Runs of events that no decision has had so far: the first, the last, and what came after.
    gaps: BTreeMap<u64, (u64, Place)>,
    /// A record without a decision has been reported since the last that had one.
    is_after_loss: bool,
}

#[derive(Clone, Default)]
struct Tip {
    hash: Digest,
    /// That of its last event.
    seq: u64,
    place: Place,
}

impl Chain {
    pub(super) fn lose_one(&mut self) {
        self.is_after_loss = true;
    }

    /// Takes the next decision, which has that many events. Gives whether it is out of order.
    pub(super) fn link(
        &mut self,
        decision: &Decision,
        events: u64,
        place: &Place,
        report: &mut Report,
    ) -> bool {
        report.head = decision.link(report.head);
        for kept in report.kept_heads.iter_mut().filter(|kept| kept.head == report.head) {
            kept.at = Some(place.clone());
        }

        let (first, before) = (decision.first_seq, decision.first_seq - 1);
        let tip = Tip { hash: decision.hash, seq: before + events, place: place.clone() };
        let follows = [&self.previous, &self.furthest].into_iter().find(|it| it.seq == before);
        let is_reordered = place.input_seq <= self.previous.place.input_seq;
        if is_reordered {
            let message = format!(
                "It stands after {}, whose input did not come before its own.",
                self.previous.place
            );
            report.find(Fault::Reordered, Some(place), message);
        }
        match follows {
            Some(earlier) if decision.link(earlier.hash) != decision.hash => {
                let message = "Its hash is not that of its content and of the hash before it: it was changed, or that hash was.";
                report.find(Fault::Changed, Some(place), message);
            }
            Some(_) => {}
            None if before > self.furthest.seq && self.is_after_loss => {}
            None if before > self.furthest.seq => {
                self.gaps.insert(self.furthest.seq + 1, (before, place.clone()));
            }
            None if is_reordered => {}
            None => {
                let message = format!(
                    "Its events start at {first}, and it stands after {}, whose events end at {}.",
                    self.previous.place, self.previous.seq
                );
                report.find(Fault::Reordered, Some(place), message);
            }
        }
        // A decision that comes late was not dropped.
        if let Some(rest) = self.gaps.remove(&first).filter(|(last, _)| tip.seq < *last) {
            self.gaps.insert(tip.seq + 1, rest);
        }
        if tip.seq > self.furthest.seq {
            self.furthest = tip.clone();
        }
        (self.previous, self.is_after_loss) = (tip, false);
        is_reordered
    }

    pub(super) fn has_gaps(&self) -> bool {
        !self.gaps.is_empty()
    }

    pub(super) fn finish(self, report: &mut Report) {
        for (first, (last, place)) in self.gaps {
            let message = format!(
                "Before it, a record or more is missing: from event {first} to event {last}."
            );
            report.find(Fault::Dropped, Some(&place), message);
        }
        let kept = take(&mut report.kept_heads);
        let last_found = kept.iter().filter_map(|it| it.at.as_ref()).max_by_key(|at| at.record);
        let since = last_found.map(|at| format!(" after {at}")).unwrap_or_default();
        for lost in kept.iter().filter(|it| it.at.is_none()) {
            let message = format!(
                "The chain has no link {}. It was cut short or rewritten{since}, or that is no head of this pool.",
                lost.head
            );
            report.find(Fault::HeadNotFound, None, message);
        }
        report.kept_heads = kept;
    }
}
