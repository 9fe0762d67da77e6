//! The lookups of the books: resources with their owners, settlements and closed months.

use std::fmt::Display;
use std::sync::Arc;

use vppflow_domain::by_product::ByProduct;
use vppflow_domain::id::Id;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::reserve::SoldReserve;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::{Date, Month};
use vppflow_domain::units::Money;
use vppflow_plant::{Fleet, unknown_resource};

use crate::{ClosedMonth, FormerOwners, Pool, Retired, Settlement};

/// Every resource that the pool has or had, and its owners.
#[derive(Debug)]
pub struct Register<'p, 'a> {
    pool: &'p Pool<'a>,
    fleet: Arc<Fleet>,
    former: Arc<FormerOwners>,
}

impl<'a> Pool<'a> {
    pub fn register(&self) -> Register<'_, 'a> {
        Register { pool: self, fleet: self.read(&()), former: self.read(&()) }
    }

    pub fn last_closed_month(&self) -> Option<Month> {
        self.last::<ClosedMonth>(..).map(|(month, _)| month)
    }

    /// What a day's reserve earns for its capacity. That is booked apart from the settlement.
    pub fn reserve_income(&self, date: Date) -> ByProduct {
        let amount = |it: SoldReserve| (it.product.clone(), it.amount(&self.market_day(date)));
        self.sold_reserves(date).into_iter().map(amount).collect()
    }

    /// A day's settlement with its corrections, and its income from reserve. `None` without either.
    pub fn booked(&self, date: Date) -> Option<Money> {
        let (settled, reserve) = (self.day(date).booked, self.reserve_income(date));
        (settled.is_some() || !reserve.is_empty())
            .then(|| (settled.unwrap_or_default() + reserve.total()).rounded())
    }

    /// The latest revision of a day's settlement, and its number.
    pub fn settlement(&self, date: Date) -> Option<(u64, Arc<Settlement>)> {
        let latest = self.last::<Settlement>((date, 0)..=(date, u64::MAX));
        latest.map(|((_, revision), settlement)| (revision, settlement))
    }
}

impl Register<'_, '_> {
    pub fn get(&self, id: &Id) -> Option<Arc<Resource>> {
        let retired = || Some(Arc::clone(&self.pool.get::<Retired>(id)?.0));
        self.fleet.0.get(id).cloned().or_else(retired)
    }

    /// The resource that an input names at `path`.
    pub fn find(&self, id: &Id, path: impl Display) -> Result<Arc<Resource>, Refusal> {
        self.get(id).ok_or_else(|| unknown_resource(id, path))
    }

    pub fn owner(&self, id: &Id, date: Date) -> Option<String> {
        match self.former.0.get(id).into_iter().flatten().find(|tenure| date < tenure.until) {
            Some(tenure) => tenure.owner.clone(),
            None => self.get(id)?.owner.clone(),
        }
    }
}
