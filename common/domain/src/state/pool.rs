//! Typed access to one pool's records.

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use serde_json::value::{RawValue, to_raw_value};

use super::*;
use crate::calendar::MarketDay;
use crate::digest::Digest;
use crate::event::{DispatchCommand, Event, LedgerEntry, Permit, SituationForecast};
use crate::id::{Id, Token};
use crate::input::Receipt;
use crate::output::Output;
use crate::proposal::{Proposal, ProposalType, Recovery};
use crate::refusal::{Code, Refusal};
use crate::settings::{PersonKey, Settings};
use crate::time::Date;

/// A pool as its history and the facts applied since then have it.
pub struct Pool<'a> {
    id: &'a str,
    history: &'a dyn History,
    changes: Changes,
    pub(super) head: Head,
}

/// Where a record is kept.
pub fn key_of<T: Stored>(index: &T::Index) -> Key {
    format!("{}/{}", T::TABLE, index.encode())
}

impl<'a> Pool<'a> {
    pub fn open(id: &'a str, history: &'a dyn History) -> Self {
        let head = history.get(&key_of::<Head>(&())).and_then(Head::unwrap).unwrap_or_default();
        Self { id, history, changes: Changes::new(), head: Arc::unwrap_or_clone(head) }
    }

    /// Ends a decision whose hash is `chain`.
    pub(crate) fn close(mut self, chain: Digest) -> Changes {
        let head = Head { chain, ..std::mem::take(&mut self.head) };
        self.put(&(), head);
        self.changes
    }

    pub const fn id(&self) -> &'a str {
        self.id
    }

    pub const fn head(&self) -> &Head {
        &self.head
    }

    /// The `seq` that the next event gets.
    pub const fn next_seq(&self) -> u64 {
        self.head.seq + 1
    }

    pub fn get<T: Stored>(&self, index: &T::Index) -> Option<Arc<T>> {
        self.overlay().get(&key_of::<T>(index)).and_then(T::unwrap)
    }

    /// The record, or an empty one.
    pub fn read<T: Stored + Default>(&self, index: &T::Index) -> Arc<T> {
        self.get(index).unwrap_or_default()
    }

    /// The first `limit` records of a table, in that order, whose indexes are in `range`.
    pub fn scan<T: Stored>(
        &self,
        range: impl RangeBounds<T::Index>,
        order: Order,
        limit: usize,
    ) -> Vec<(T::Index, Arc<T>)> {
        // '0' is the character after '/', so these two enclose the table and nothing else.
        let bound = |given: Bound<&T::Index>, edge: char| match given {
            Bound::Unbounded => Bound::Excluded(format!("{}{edge}", T::TABLE)),
            given => given.map(key_of::<T>),
        };
        let (start, end) = (bound(range.start_bound(), '/'), bound(range.end_bound(), '0'));
        let range = (start.as_ref().map(String::as_str), end.as_ref().map(String::as_str));
        let typed = |(key, record): (Key, Record)| {
            T::Index::decode(&key[T::TABLE.len() + 1..]).zip(T::unwrap(record))
        };
        self.overlay().scan(range, order, limit).into_iter().filter_map(typed).collect()
    }

    /// The last record of a table whose index is in `range`.
    pub fn last<T: Stored>(&self, range: impl RangeBounds<T::Index>) -> Option<(T::Index, Arc<T>)> {
        self.scan(range, Order::Descending, 1).pop()
    }

    pub(super) fn put<T: Stored>(&mut self, index: &T::Index, value: impl Into<Arc<T>>) {
        self.changes.insert(key_of::<T>(index), Some(T::wrap(value.into())));
    }

    pub(super) fn remove<T: Stored>(&mut self, index: &T::Index) {
        self.changes.insert(key_of::<T>(index), None);
    }

    /// Changes a record if there is one. It is copied once in a decision, however often it changes.
    pub(super) fn amend<T: Stored>(&mut self, index: &T::Index, change: impl FnOnce(&mut T)) {
        if let Some(mut value) = self.get::<T>(index) {
            self.remove::<T>(index);
            change(Arc::make_mut(&mut value));
            self.put::<T>(index, value);
        }
    }

    /// Changes a record, which starts empty.
    pub(super) fn update<T: Stored + Default>(
        &mut self,
        index: &T::Index,
        change: impl FnOnce(&mut T),
    ) {
        if self.get::<T>(index).is_none() {
            self.put(index, T::default());
        }
        self.amend(index, change);
    }

    fn overlay(&self) -> Overlay<'_> {
        Overlay { base: self.history, changes: &self.changes }
    }
}

/// The lookups that most rules need.
impl Pool<'_> {
    /// # Panics
    /// For a pool that does not exist. The pipeline hands no such pool to a rule.
    pub fn settings(&self) -> Arc<Settings> {
        self.get(&()).expect("the pool exists")
    }

    /// False for a pool that does not exist.
    pub fn is_live(&self) -> bool {
        self.get::<Settings>(&()).is_some_and(|settings| settings.is_live())
    }

    pub fn market_day(&self, date: Date) -> MarketDay {
        self.settings().market.day(date)
    }

    pub fn day(&self, date: Date) -> Arc<Day> {
        self.read(&date)
    }

    /// # Panics
    /// For a `seq` that no event has had. Records hold no other.
    pub fn output(&self, seq: u64) -> Arc<Output> {
        self.get(&seq).expect("records name only events that there are")
    }

    /// The proposal that the event `seq` created.
    pub fn proposal(&self, seq: u64) -> Arc<Proposal> {
        match &self.output(seq).event {
            Event::ProposalCreated(proposal) => Arc::clone(proposal),
            other => unreachable!("event {seq} is a {}, not a proposal", other.name()),
        }
    }

    /// What a tool returned, in the making of the proposal that the event `seq` created.
    pub fn tool_outputs(&self, seq: u64, call: &ToolCall) -> Box<RawValue> {
        let outputs = match &call.outputs {
            ToolOutputs::Event(seq) => Ok(self.output(*seq).event.data()),
            ToolOutputs::Payload => to_raw_value(&self.proposal(seq).payload),
            ToolOutputs::Unpublished(outputs) => to_raw_value(outputs),
        };
        outputs.expect("outputs have text keys and no floats")
    }

    /// The latest forecast for a day.
    pub fn forecast(&self, date: Date) -> Option<SituationForecast> {
        match &self.output(self.day(date).forecast?).event {
            Event::SituationForecast(forecast) => Some(forecast.clone()),
            _ => None,
        }
    }

    /// The ledger entry that the event `seq` added.
    pub fn ledger_entry(&self, seq: u64) -> LedgerEntry {
        match &self.output(seq).event {
            Event::LedgerEntryAdded(entry) => entry.clone(),
            other => unreachable!("event {seq} is a {}, not a ledger entry", other.name()),
        }
    }

    pub fn proposal_named(&self, id: &Id) -> Option<Arc<ProposalState>> {
        self.get(&self.get::<ProposalById>(id)?.0)
    }

    /// The proposal that a message names as its `proposal_id`.
    pub fn find_proposal(&self, id: &Id) -> Result<Arc<ProposalState>, Refusal> {
        self.proposal_named(id).ok_or_else(|| {
            let cause = format!("is {id}, and the pool has no such proposal");
            Refusal::at(Code::UnknownProposal, "proposal_id", cause)
                .remedy("Take the id from the `inbox` or the `proposals` view.")
        })
    }

    pub fn proposal_with_digest(&self, digest: &Digest) -> Option<Arc<ProposalState>> {
        self.get(&self.get::<ProposalByDigest>(digest)?.0)
    }

    /// Reads the command in force for a unit.
    pub fn with_command<T>(
        &self,
        date: Date,
        unit: &Token,
        read: impl FnOnce(&DispatchCommand) -> T,
    ) -> Option<T> {
        match &self.output(*self.day(date).commands.get(unit)?).event {
            Event::DispatchCommand(command) => Some(read(command)),
            _ => None,
        }
    }

    pub fn permit(&self, date: Date, unit: &Token) -> Option<Permit> {
        self.with_command(date, unit, |command| command.permit)
    }

    /// The day's released plan, unless its permits have been ended.
    pub fn plan_in_force(&self, date: Date) -> Option<Arc<ProposalState>> {
        let (day, end) = (self.day(date), self.market_day(date).end());
        let any = day.commands.keys().next().and_then(|unit| self.permit(date, unit));
        self.get(&day.plan.filter(|_| any.is_none_or(|permit| permit.not_after() >= end))?)
    }

    /// The day of the command that a receipt answers, if that is its unit's latest.
    pub fn day_answered_by(&self, receipt: &Receipt) -> Option<Date> {
        let plan = self.proposal_with_digest(&receipt.proposal_digest)?;
        let date = plan.market_date?;
        let (day, latest) = (self.day(date), self.permit(date, &receipt.unit_id)?);
        let is_latest = receipt.revision.or(day.plan_revision) == Some(latest.revision());
        (day.plan == Some(plan.seq) && is_latest).then_some(date)
    }

    /// The change to the pool's settings that waits for approval.
    pub fn waiting_pool_change(&self) -> Option<Arc<Proposal>> {
        let is_one =
            |it: &Arc<ProposalState>| it.reference.proposal_type == ProposalType::PoolChange;
        self.inbox().into_iter().find(is_one).map(|state| self.proposal(state.seq))
    }

    /// That change's id and terms, if it is to take effect without a quorum.
    pub fn recovery(&self) -> Option<(Id, Recovery)> {
        let proposal = self.waiting_pool_change()?;
        Some((proposal.id.clone(), proposal.pool_change()?.recovery.clone()?))
    }

    /// The former approvers who can reject it, and halt.
    pub fn may_veto(&self) -> Vec<PersonKey> {
        self.recovery().map(|(_, recovery)| recovery.may_veto).unwrap_or_default()
    }

    /// The proposals that wait for a person, oldest first.
    pub fn inbox(&self) -> Vec<Arc<ProposalState>> {
        self.head.inbox.iter().filter_map(|seq| self.get(seq)).collect()
    }

    /// The envelopes that are active or suspended.
    pub fn envelopes(&self) -> Vec<Arc<EnvelopeState>> {
        self.head.envelopes.iter().filter_map(|id| self.get(id)).collect()
    }
}

impl fmt::Debug for Pool<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pool = formatter.debug_struct("Pool");
        pool.field("id", &self.id).field("head", &self.head).finish_non_exhaustive()
    }
}
