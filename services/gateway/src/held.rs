//! One unit's day: what the unit is given, what the pool wants, and what the pool must be told.

use serde::{Deserialize, Serialize};
use vppflow_domain::event::revision_at;
use vppflow_domain::input::{Failure, Receipt};
use vppflow_domain::time::Timestamp;

use crate::order::Order;

/// Why a unit may not have a permit just now.
#[derive(Clone, Debug)]
pub(crate) struct Hold {
    /// The `cause` of the commands that end the permits.
    pub(crate) cause: String,
    /// The answer to a command that is held back. There is none if the pool is about to end it.
    pub(crate) refusal: Option<Failure>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Held {
    /// The highest revision, which is the one that the unit gets. It may be the gateway's own.
    #[serde(rename = "event")]
    pub(crate) given: Order,
    /// Whether the unit has accepted that.
    pub(crate) delivered: bool,
    /// Whether it had accepted a halt before, and has been given no permit since.
    #[serde(default)]
    was_halted: bool,
    /// The pool's latest command, where that is not the one that is given.
    #[serde(default)]
    withheld: Option<Order>,
    /// The last receipt for the pool's latest command that the stream has stored.
    #[serde(default)]
    pub(crate) reported: Option<Receipt>,
    /// When its day is over, which for a halt is later than its permit's end.
    pub(crate) day_ends: Timestamp,
}

impl Held {
    pub(crate) fn new(order: Order) -> Self {
        let day_ends = order.day_ends();
        let (withheld, reported) = (None, None);
        Self { given: order, delivered: false, was_halted: false, withheld, reported, day_ends }
    }

    /// The pool's latest command. That goes by the stream's order and not by revision, since a
    /// restored pool has forgotten its higher ones.
    pub(crate) fn latest(&self) -> &Order {
        self.withheld.as_ref().unwrap_or(&self.given)
    }

    /// Notes the pool's next command. The unit gets nothing until [`advance`](Self::advance).
    pub(crate) fn record(&mut self, order: Order) {
        if !order.is_same(self.latest()) {
            self.day_ends = self.day_ends.max(order.permit.not_after());
            self.withheld = Some(order).filter(|order| !order.is_same(&self.given));
            self.reported = None;
        }
    }

    /// Gives the unit the pool's latest command if it may have it. True if that changes anything.
    pub(crate) fn advance(&mut self, hold: Option<&Hold>, now: Timestamp) -> bool {
        let given = self.given.revision();
        let is_due = |it: &mut Order| it.revision() > given && !(hold.is_some() && it.runs(now));
        self.withheld.take_if(is_due).map(|next| self.give(next, now)).is_some()
    }

    /// Ends the unit's permit, if any of it is left. True if that changes anything.
    pub(crate) fn end(&mut self, hold: &Hold, now: Timestamp) -> bool {
        if !self.given.runs(now) {
            return false;
        }
        let revision = self.given.revision().saturating_add(1).max(revision_at(now));
        let ended = self.give(self.given.ended(now, revision, &hold.cause), now);
        self.withheld.get_or_insert(ended);
        true
    }

    /// Gives back the command that this one replaces.
    fn give(&mut self, order: Order, now: Timestamp) -> Order {
        self.was_halted = self.is_halted(now) && !order.runs(now);
        self.delivered = false;
        std::mem::replace(&mut self.given, order)
    }

    /// Whether the unit itself has confirmed that it has nothing left to follow.
    pub(crate) fn is_halted(&self, now: Timestamp) -> bool {
        (self.delivered || self.was_halted) && !self.given.runs(now)
    }

    /// The answer to the pool's latest command, if there is one yet. `failure` is the unit's.
    pub(crate) fn receipt(
        &self,
        hold: Option<&Hold>,
        failure: Option<&Failure>,
        now: Timestamp,
    ) -> Option<Receipt> {
        let latest = self.latest();
        // One halt is as good as another.
        if self.withheld.is_none() || (latest.is_halt() && !self.given.runs(now)) {
            return match failure {
                _ if self.delivered => Some(latest.receipt(None)),
                failure => Some(latest.receipt(Some(failure?.clone()))),
            };
        }
        if let Some(hold) = hold {
            return Some(latest.receipt(Some(hold.refusal.clone()?)));
        }
        let holds = self.given.revision();
        let outranked = Failure::new("revision_held", format!("it holds revision {holds}"));
        Some(Receipt { holds_revision: Some(holds), ..latest.receipt(Some(outranked)) })
    }
}
