//! What the aggregator keeps of each owner's month: its share, its fee, and less what a floor adds.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::owner_terms::{OwnerTerms, ShareBasis, StatedTerms};
use vppflow_domain::settings::Policy;
use vppflow_domain::statement::{MonthSummary, Share};
use vppflow_domain::time::Month;
use vppflow_domain::units::{Money, Percent};
use vppflow_state::{Pool, Ratings};

use super::shares::{Holder, Shares};

pub struct MonthTerms<'a> {
    pub share_pct: Percent,
    pub share_of: ShareBasis,
    owners: &'a BTreeMap<String, OwnerTerms>,
}

impl<'a> MonthTerms<'a> {
    pub const fn of_policy(policy: &'a Policy) -> Self {
        let (share_pct, share_of) = (policy.aggregator_share_pct, policy.aggregator_share_of);
        Self { share_pct, share_of, owners: &policy.owner_terms }
    }

    pub fn of_closed(month: &'a MonthSummary) -> Self {
        let share_of = month.aggregator_share_of.unwrap_or(ShareBasis::IncomeOrLoss);
        Self { share_pct: month.aggregator_share_pct, share_of, owners: &month.owner_terms }
    }

    pub fn of(&self, owner: Option<&str>) -> StatedTerms {
        let own = owner.and_then(|name| self.owners.get(name)).copied();
        own.unwrap_or_default().or(self.share_pct, self.share_of)
    }

    /// Splits each line's income by itself, so that one resource's loss offsets no other's share. An
    /// owner's fee and floor get a line without a resource.
    pub fn apply(&self, pool: &Pool<'_>, month: Month, mut shares: Shares) -> Shares {
        let mut payable = BTreeMap::<&str, Money>::new();
        for (holder, share) in &mut shares {
            let terms = self.of(holder.owner.as_deref());
            if !terms.counts_costs() {
                share.cost = Money::ZERO;
            }
            share.aggregator_share = terms.share(share.income, share.cost);
            share.payable = share.income - share.aggregator_share;
            if let Some((owner, _)) =
                holder.owner.as_ref().and_then(|it| self.owners.get_key_value(it))
            {
                *payable.entry(owner).or_default() += share.payable;
            }
        }
        let in_the_pool = LazyCell::new(|| owners_on_metered_days(pool, month));
        for owner in self.owners.keys() {
            let (terms, payable) = (self.of(Some(owner)), payable.get(owner.as_str()).copied());
            let fee = terms.fee_per_month.unwrap_or_default();
            let floor_top_up = terms.top_up(payable.unwrap_or_default() - fee);
            let kept = fee - floor_top_up;
            let line = Share {
                fee,
                floor_top_up,
                aggregator_share: kept,
                payable: -kept,
                ..Share::default()
            };
            if line != Share::default() && (payable.is_some() || in_the_pool.contains(owner)) {
                shares.insert(Holder { owner: Some(owner.clone()), resource: None }, line);
            }
        }
        shares
    }
}

/// A resource that stood idle all month has no line, and its owner still has their terms.
fn owners_on_metered_days(pool: &Pool<'_>, month: Month) -> BTreeSet<String> {
    let (register, mut owners) = (pool.register(), BTreeSet::new());
    for date in month.days() {
        let Some(kept) = pool.day(date).ratings else { continue };
        owners
            .extend(pool.read::<Ratings>(&kept).0.keys().filter_map(|id| register.owner(id, date)));
    }
    owners
}
