//! The records of a trading day.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vppflow_domain::digest::Digest;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::input::{Activation, Award, Contract, Trade};
use vppflow_domain::product::Product;
use vppflow_domain::reserve::SoldReserve;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Money, Price};

/// How far a day has come. Numbers are the `seq` of events.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TradingDay {
    /// The latest forecast.
    pub forecast: Option<u64>,
    /// The products for which a live pool has asked for its own bid.
    pub asked: BTreeSet<Product>,
    /// The released bid of each product.
    pub bids: BTreeMap<Product, u64>,
    /// The products with a deal that is newer than the latest released plan.
    pub unplanned: BTreeSet<Product>,
    /// The plan in force.
    pub plan: Option<u64>,
    /// The command in force for each unit.
    pub commands: BTreeMap<Token, u64>,
    /// The highest revision of any permit for the day.
    pub revision: u32,
    /// That of the commands that released each plan, by its digest.
    pub plan_revisions: BTreeMap<Digest, u32>,
    /// Whether a cut, a halt or another command has followed those of the plan in force.
    pub amended: bool,
    /// Whether all the permits of the latest released plan have been ended.
    #[serde(default)]
    pub recalled: bool,
    /// Where the pool's events stood when the latest award, trade or reserve was booked.
    pub awarded_at: u64,
    /// The first open interval of the latest plan, halt or resume. For an input without a time,
    /// the day has got this far.
    pub reached: usize,
    pub halted_intervals: BTreeSet<usize>,
    /// How often the day was simulated again after a review.
    pub rehearsal: u32,
    /// Whether this rehearsal has been reviewed.
    pub reviewed: bool,
    /// The settlement and its corrections, summed.
    pub booked: Option<Money>,
    /// Whether it is metered, and waits for a reading or a price to be settled.
    pub pending: bool,
    /// Whether its latest `metering` said that more would follow.
    pub awaits_parts: bool,
    /// The date under which the ratings of its fleet are kept.
    pub ratings: Option<Date>,
}

impl TradingDay {
    /// The released day-ahead bid.
    pub fn bid(&self) -> Option<u64> {
        self.bids.get(&Product::DAY_AHEAD).copied()
    }

    pub const fn is_metered(&self) -> bool {
        self.pending || self.booked.is_some()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contracts(pub BTreeMap<Id, Contract>);

/// What a day has beside its contracts and its day-ahead award.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Deals {
    pub intraday: BTreeMap<Product, Booked<Award>>,
    pub trades: BTreeMap<Id, Arc<Trade>>,
    pub reserves: BTreeMap<Product, Booked<SoldReserve>>,
    pub activations: Vec<Booked<Activation>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Booked<T> {
    pub deal: Arc<T>,
    /// `<kind>/<id>`
    pub input: String,
}

/// The fingerprint of each day of a month that has prices. By these a forecast knows which days it
/// has learnt already, without reading them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PricedDays(pub BTreeMap<Date, Digest>);

/// The inputs that a day's award and prices came from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sources {
    pub award: Option<String>,
    pub day_ahead: PriceSources,
    pub real_time: PriceSources,
    #[serde(default)]
    pub real_time_long: PriceSources,
    #[serde(default)]
    pub real_time_short: PriceSources,
}

/// The input that first gave each price, by the interval from which on it did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PriceSources(Vec<(usize, Option<String>)>);

impl PriceSources {
    pub fn inputs(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter_map(|(_, input)| input.as_ref())
    }

    /// Credits `input` with the prices in which `newer` differs from `known`.
    pub(crate) fn learn(&mut self, known: &[Option<Price>], newer: &[Option<Price>], input: &str) {
        if newer.is_empty() {
            return;
        }
        let source = |at: usize| match newer[at] {
            Some(price) if known.get(at) != Some(&Some(price)) => Some(input),
            _ => self.0.iter().rfind(|(from, _)| *from <= at).and_then(|(_, it)| it.as_deref()),
        };
        let starts = (0..newer.len()).filter(|&at| at == 0 || source(at) != source(at - 1));
        self.0 = starts.map(|at| (at, source(at).map(str::to_owned))).collect();
    }
}
