//! The lines that correct a closed month: what it comes to now, less what has been stated for it.
//!
//! One owner's correction is kept off the others' statements. What is pooled stays shared by the
//! energies that it was first shared by, and a change that is too small for a line waits.

use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::statement::Share;
use vppflow_domain::units::Money;
use vppflow_state::Pool;

use super::shares::{self, Holder, Incomes, Shares};
use super::stated::Stated;
use super::terms::MonthTerms;

/// An owner whose own figures were not corrected gets no line for less, in whole units of money.
const LEAST_CORRECTION: i64 = 1;

pub fn lines(pool: &Pool<'_>, stated: &Stated) -> Shares {
    let Incomes { shares, estimated } =
        shares::of_month(pool, stated.month, stated.when_settled.as_ref());
    let (mut now, least, nobody) =
        (stated.complete(shares), Money::whole(LEAST_CORRECTION), Holder::default());
    let of_resources = now.iter().filter(|(holder, _)| holder.resource.is_some());
    let changes = Vec::from_iter(
        of_resources.map(|(holder, now)| (holder.clone(), stated.change(holder, now))),
    );
    let corrected = Vec::from_iter(
        changes.iter().filter(|(holder, change)| is_its_own(change, estimated.contains(holder))),
    );

    let mut moved = BTreeMap::<&Option<String>, Money>::new();
    for (holder, change) in &changes {
        *moved.entry(&holder.owner).or_default() += change.income.abs();
    }
    let mut left_alone: BTreeSet<_> =
        moved.into_iter().filter(|&(_, by)| by < least).map(|it| it.0).collect();
    corrected.iter().for_each(|(holder, _)| _ = left_alone.remove(&holder.owner));

    // What waits is the aggregator's meanwhile. Rounding stays with the line that caused it.
    let waiting = changes.iter().filter(|(holder, _)| left_alone.contains(&holder.owner));
    let mut carried: Money = waiting.map(|(_, change)| change.income).sum();
    let new = carried + stated.change(&nobody, &now[&nobody]).income;
    let largest = corrected.iter().max_by_key(|(_, change)| change.income.abs());
    if let Some((holder, _)) = largest.filter(|_| new.abs() < least) {
        let share = now.entry(holder.clone()).or_default();
        share.pooled_amount += new;
        share.income += new;
        carried -= new;
    }

    let mut now = MonthTerms::of_closed(&stated.summary).apply(pool, stated.month, now);
    let share = now.entry(nobody.clone()).or_default();
    share.pooled_amount += carried;
    share.income += carried;
    share.aggregator_share += carried;

    let mut lines: Shares =
        now.iter().map(|(holder, now)| (holder.clone(), stated.change(holder, now))).collect();
    lines.retain(|holder, change| match *holder == nobody {
        true => !change.income.is_zero(),
        false => !left_alone.contains(&holder.owner),
    });
    lines
}

/// Whether a change comes of the resource's own meter, or of something that names it.
fn is_its_own(change: &Share, is_estimated: bool) -> bool {
    let energies = [change.delivered_mwh, change.absorbed_mwh, change.imbalance_mwh];
    (!is_estimated && energies.iter().any(|mwh| !mwh.is_zero()))
        || !change.adjustment_amount.is_zero()
        || !change.by_product.is_empty()
}
