//! A load repeats what it did at the same time on the wall clock.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::units::Mw;

use super::MeteredDay;
use super::median::{Sample, median};
use crate::float::{float, thousandths};

/// The median of the history, in which the nth latest day has the weight 1 ÷ n. `None` without any.
pub fn load(day: &MarketDay, history: &[MeteredDay<'_>]) -> Option<Vec<Mw>> {
    let mut by_slot = vec![Vec::new(); day.ordinary_intervals()];
    for (age, earlier) in (1..).zip(history) {
        for (slot, mw) in earlier.day.wall_clock_slots().into_iter().zip(earlier.mw) {
            let (value, weight) = (float(mw.value()), 1.0 / f64::from(age));
            by_slot[slot].push(Sample { value, weight, is_lower_bound: false });
        }
    }
    let medians = Vec::from_iter(by_slot.iter_mut().map(|samples| median(samples)));
    // An hour that the clocks skipped takes the load that followed it.
    let at = |slot: usize| medians[slot..].iter().chain(&medians).find_map(|it| *it);
    day.wall_clock_slots()
        .into_iter()
        .map(|it| Some(Mw::thousandths(thousandths(at(it)?))))
        .collect()
}
