//! Whether the reserve that was sold was there. It goes by the commands and by what the simulated
//! plant did, and takes no plan's word for it.

use std::collections::BTreeMap;
use std::iter::Sum;

use serde::Serialize;
use vppflow_domain::id::Id;
use vppflow_domain::reserve::{HeldReserve, Room, SoldReserve};
use vppflow_domain::units::{Mw, Mwh, Ratio};
use vppflow_plant::Grid;

use super::plant::{Operated, Operation};
use crate::desk::Trade;

/// Set-points are whole kW, so a power or a level may miss its mark by so many thousandths.
const SLACK: i64 = 2;

/// Capacity times its hours, of all products together.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ReserveHours {
    pub reserve_offered_mw_hours: Mwh,
    pub reserve_sold_mw_hours: Mwh,
    /// It was in no command, or lacked the power, the stored energy or the connection.
    pub reserve_not_held_mw_hours: Mwh,
}

pub fn hours(trade: &Trade, operation: &Operation<'_>, grid: &Grid) -> ReserveHours {
    let (day, held) = (operation.day, Vec::from_iter(trade.held.values().flatten()));
    let sold = Vec::from_iter(trade.entered.values().filter_map(|it| it.sold.as_ref()));
    let backed = backed(&sold, &held, operation, grid);
    let in_hours = |mw: Vec<Mw>| (mw.into_iter().sum::<Mw>() * day.hours()).rounded();
    let product = |(sold, offers): (&SoldReserve, &[_])| {
        let mut lacking = sold.mw(day);
        for row in held.iter().filter(|row| row.product == sold.product) {
            let there = row.mw.values.iter().zip(&backed[&row.resource_id]);
            lacking
                .iter_mut()
                .zip(there)
                .for_each(|(lacking, (&mw, &share))| *lacking -= mw * share);
        }
        let offered = SoldReserve { blocks: offers.to_vec(), ..sold.clone() };
        ReserveHours {
            reserve_offered_mw_hours: in_hours(offered.mw(day)),
            reserve_sold_mw_hours: in_hours(sold.mw(day)),
            reserve_not_held_mw_hours: in_hours(
                lacking.iter().map(|&mw| mw.max(Mw::ZERO)).collect(),
            ),
        }
    };
    trade
        .entered
        .values()
        .filter_map(|it| Some((it.sold.as_ref()?, it.offers())))
        .map(product)
        .sum()
}

/// For each resource that holds any, the share that it could have delivered in each interval.
fn backed<'a>(
    sold: &[&SoldReserve],
    held: &[&'a HeldReserve],
    operation: &Operation<'_>,
    grid: &Grid,
) -> BTreeMap<&'a Id, Vec<Ratio>> {
    let (all, intervals) = (&operation.resources, operation.day.intervals());
    let find = |id: &Id| &all[all.partition_point(|it| it.resource.id < *id)];
    let none = vec![Room::default(); intervals];
    let (mut rooms, mut below) = (BTreeMap::new(), vec![none.clone(); grid.nodes().len()]);
    for row in held {
        let own = rooms.entry(&row.resource_id).or_insert_with(|| none.clone());
        let Some(sold) = sold.iter().find(|it| it.product == row.product) else { continue };
        for (at, room) in row.mw.values.iter().map(|&mw| sold.rules.room(mw)).enumerate() {
            own[at] = own[at] + room;
            for node in grid.upward(find(&row.resource_id).asset.connection.as_ref()) {
                below[node][at] = below[node][at] + room;
            }
        }
    }
    let flows = grid.sums(all.iter().map(|it| (&it.asset, &it.mw[..])));
    let shares = |(id, rooms): (&'a Id, Vec<Room>)| {
        let it = find(id);
        let share = |at: usize| {
            let lines = grid.upward(it.asset.connection.as_ref()).map(|node| {
                let limits = &grid.nodes()[node];
                let least = limits.least_mw.as_ref().map_or(-Mw::LARGEST, |it| it[at]);
                let most = limits.most_mw.as_ref().map_or(Mw::LARGEST, |it| it[at]);
                by_power(&below[node][at], flows[node][at], (least, most))
            });
            lines.fold(by_itself(it, &rooms[at], at), Ratio::min)
        };
        (id, (0..intervals).map(share).collect())
    };
    rooms.into_iter().map(shares).collect()
}

fn by_itself(it: &Operated<'_>, room: &Room, at: usize) -> Ratio {
    let least_run = it.resource.min_run_mw.filter(|_| it.asset.store.is_none());
    if least_run.is_some_and(|least| it.mw[at] < least) {
        return Ratio::ZERO;
    }
    let limits = (least_run.unwrap_or(it.asset.min_mw[at]), it.asset.max_mw[at]);
    let slack = Mwh::thousandths(SLACK);
    let by_energy = it.asset.store.iter().flat_map(|store| {
        it.levels[at].into_iter().flat_map(move |level| {
            let up = (level + slack - store.floor) * store.discharge_efficiency;
            let down = (store.capacity + slack - level) / store.charge_efficiency;
            [up.share_of(room.up_mwh), down.share_of(room.down_mwh)]
        })
    });
    whole_at_most(by_energy).min(by_power(room, it.mw[at], limits))
}

fn by_power(room: &Room, mw: Mw, (least, most): (Mw, Mw)) -> Ratio {
    let slack = Mw::thousandths(SLACK);
    whole_at_most([
        (most + slack - mw).share_of(room.up_mw),
        (mw + slack - least).share_of(room.down_mw),
    ])
}

fn whole_at_most(shares: impl IntoIterator<Item = Option<Ratio>>) -> Ratio {
    shares.into_iter().flatten().fold(Ratio::ONE, Ratio::min).max(Ratio::ZERO)
}

impl Sum for ReserveHours {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let zero = Mwh::ZERO.rounded();
        let none = Self {
            reserve_offered_mw_hours: zero,
            reserve_sold_mw_hours: zero,
            reserve_not_held_mw_hours: zero,
        };
        all.fold(none, |sum, it| Self {
            reserve_offered_mw_hours: sum.reserve_offered_mw_hours + it.reserve_offered_mw_hours,
            reserve_sold_mw_hours: sum.reserve_sold_mw_hours + it.reserve_sold_mw_hours,
            reserve_not_held_mw_hours: sum.reserve_not_held_mw_hours + it.reserve_not_held_mw_hours,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use vppflow_domain::market::{Market, Profile};
    use vppflow_domain::product::Product;
    use vppflow_domain::units::CapacityPrice;
    use vppflow_plant::FleetCapability;

    use super::*;
    use crate::backtest::plant::Plant;
    use crate::desk::Entered;

    /// 4 MW of aFRR up are sold in the first block, by a battery of 10 MW and 20 MWh with no losses.
    /// It is told to hold `held`, starts with `level`, and delivers `mw` in the first quarter-hour.
    fn not_held(held: i64, level: i64, mw: i64, export_mw: i64) -> String {
        let (market, product): (_, Product) =
            (Market::from(Profile::DeLu), "AFRR_UP".parse().unwrap());
        let (day, rules) =
            (market.day("2024-06-01".parse().unwrap()), market.find_reserve(&product, "").unwrap());
        let battery = json!([{
            "id": "battery", "unit_id": "site", "kind": "STORAGE", "max_mw": 10, "min_mw": -10,
            "cost_per_mwh": 0, "connection_id": "line", "reserves": {"AFRR_UP": 10},
            "energy": {"capacity_mwh": 20, "initial_mwh": level, "round_trip_efficiency": 1},
        }]);
        let line = serde_json::from_value(json!({"id": "line", "export_mw": export_mw})).unwrap();
        let resources: Vec<_> = serde_json::from_value(battery).unwrap();
        let actual = FleetCapability::fresh(day.clone(), resources, [line].into_iter().collect());
        let until =
            |end: usize, mw| (0..96).map(move |at| Mw::whole(if at < end { mw } else { 0 }));

        let (mut trade, id): (_, Id) = (Trade::default(), "battery".parse().unwrap());
        let row = HeldReserve {
            resource_id: id.clone(),
            product: product.clone(),
            mw: day.series(until(16, held)),
        };
        trade.held.insert("site".parse().unwrap(), vec![row]);
        let blocks = vec![rules.offer(1, Mw::whole(4), CapacityPrice::ZERO)];
        let sold = Some(SoldReserve { product: product.clone(), rules, blocks });
        trade.entered.insert(product, Entered { sold, ..Entered::default() });
        let operation = Plant::default().operate(&actual, &[(id, until(1, mw).collect())].into());
        let hours = hours(&trade, &operation, &actual.grid(0));
        assert_eq!(hours.reserve_sold_mw_hours, Mwh::whole(16));
        hours.reserve_not_held_mw_hours.rounded_to(1).to_string()
    }

    #[test]
    fn reserve_needs_its_command_its_energy_its_power_and_its_connection() {
        assert_eq!(not_held(4, 10, 6, 10), "0.0");
        // 1 MW is in no command, for 4 hours.
        assert_eq!(not_held(3, 10, 0, 10), "4.0");
        // 1 MWh backs 1 MW.
        assert_eq!(not_held(4, 1, 0, 10), "12.0");
        // At full power it has none to spare, for a quarter of an hour.
        assert_eq!(not_held(4, 10, 10, 20), "1.0");
        // The line takes 2 MW.
        assert_eq!(not_held(4, 10, 0, 2), "8.0");
    }
}
