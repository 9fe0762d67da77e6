//! How meter readings and bookings change a pool.

use std::collections::BTreeMap;
use std::sync::Arc;

use vppflow_domain::baseline::Baseline;
use vppflow_domain::event::{LedgerEntry, LedgerKind};
use vppflow_domain::id::Id;
use vppflow_domain::input::Metering;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::series::Series;
use vppflow_domain::statement::Contribution;
use vppflow_domain::time::{Date, Month};
use vppflow_domain::units::Mw;
use vppflow_plant::Fleet;

use crate::{
    Baselines, ClosedMonth, Contributions, LedgerLine, Meter, Metered, MonthEntries, Order, Pool,
    PricedDays, Rating, Ratings, Sources, TradingDay, Unstated,
};

impl Pool<'_> {
    pub(super) fn learn_prices(&mut self, date: Date, prices: &DayPrices, cause: &str) {
        let known = self.read::<DayPrices>(&date);
        self.update(&date, |sources: &mut Sources| {
            sources.day_ahead.learn(&known.day_ahead, &prices.day_ahead, cause);
            sources.real_time.learn(&known.real_time, &prices.real_time, cause);
            sources.real_time_long.learn(&known.real_time_long, &prices.real_time_long, cause);
            sources.real_time_short.learn(&known.real_time_short, &prices.real_time_short, cause);
        });
        self.update(&date, |known: &mut DayPrices| known.overlay(prices));
        let fingerprint = self.read::<DayPrices>(&date).fingerprint();
        let listed = self.read::<PricedDays>(&date.month()).0.get(&date).copied();
        if let Some(fingerprint) = fingerprint.filter(|it| Some(*it) != listed) {
            self.update(&date.month(), |PricedDays(all)| _ = all.insert(date, fingerprint));
        }
    }

    pub(super) fn meter(&mut self, metering: &Metering, cause: &str) {
        let news = |known: Option<&Metered>, given: &Series<Mw>| {
            let is_new = known.is_none_or(|known| known.mw != given.values);
            is_new.then(|| Metered { mw: given.values.clone(), input: cause.to_owned() })
        };
        self.update(&metering.market_date, |day: &mut TradingDay| {
            day.awaits_parts = metering.more_parts
        });
        self.update(&metering.market_date, |meter: &mut Meter| {
            let given = metering.metered_mw.as_ref();
            if let Some(total) = given.and_then(|given| news(meter.total.as_ref(), given)) {
                meter.total = Some(total);
            }
            for resource in &metering.resources {
                let known = meter.resources.get(&resource.id).map(Arc::as_ref);
                if let Some(own) = news(known, &resource.metered_mw) {
                    meter.resources.insert(resource.id.clone(), own.into());
                }
            }
        });
    }

    pub(super) fn keep_baselines(&mut self, date: Date, new: &BTreeMap<Id, Option<Arc<Baseline>>>) {
        self.update(&date, |Baselines(all)| {
            all.retain(|id, _| !new.contains_key(id));
            all.extend(new.iter().filter_map(|(id, it)| Some((id.clone(), it.clone()?))));
        });
    }

    pub(super) fn book(&mut self, entry: &LedgerEntry, seq: u64) {
        self.put(&seq, LedgerLine);
        let Some(amount) = entry.amount else { return };
        let month = entry.market_date.month();
        self.update(&month, |MonthEntries(entries)| entries.push(seq));
        self.put(&month, Unstated);
        if !matches!(entry.kind, LedgerKind::Adjustment | LedgerKind::Reserve) {
            self.update(&entry.market_date, |day: &mut TradingDay| {
                *day.booked.get_or_insert_default() += amount;
            });
        }
    }

    pub(super) fn keep_ratings(&mut self, date: Date) {
        let fleet = self.read::<Fleet>(&());
        let ratings = fleet.0.iter().map(|(id, it)| (id.clone(), Rating::of(it)));
        let ratings = Ratings(ratings.collect());
        let kept = match self.last::<Ratings>(..date) {
            Some((earlier, known)) if *known == ratings => earlier,
            _ => {
                self.put(&date, ratings);
                date
            }
        };
        self.update(&date, |day: &mut TradingDay| day.ratings = Some(kept));
    }

    pub(super) fn contribute(&mut self, date: Date, changed: &BTreeMap<Id, Contribution>) {
        self.put(&date.month(), Unstated);
        self.update(&date, |Contributions(all)| {
            all.extend(changed.iter().map(|(id, contribution)| (id.clone(), contribution.clone())));
            all.retain(|_, contribution| *contribution != Contribution::default());
        });
    }

    pub(super) fn close_month(&mut self, month: Month, seq: u64) {
        self.put(&month, ClosedMonth(seq));
        for (stated, _) in self.scan::<Unstated>(..=month, Order::Ascending, usize::MAX) {
            self.remove::<Unstated>(&stated);
        }
    }
}
