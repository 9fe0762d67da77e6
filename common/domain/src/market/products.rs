//! The products of the built-in markets. `docs/markets.md` says where each figure comes from.

use std::collections::BTreeMap;

use crate::auction::ProductRules;
use crate::product::Product;
use crate::reserve::{Direction, PriceUnit, Pricing, ReserveRules};
use crate::time::ClockTime;
use crate::units::{Mw, Ratio};

type Products = BTreeMap<Product, ProductRules>;

pub fn german() -> Products {
    let afrr = |direction| {
        let rules = ReserveRules {
            direction,
            block_hours: 4,
            pricing: Pricing::AsBid,
            price_unit: PriceUnit::PerMwHour,
            step_mw: Mw::whole(1),
            power_per_mw: Ratio::ONE,
            energy_minutes: 60,
        };
        ProductRules { reserve: Some(rules), ..closing_at(9) }
    };
    let mut all = coupled();
    all.insert(Product::named("AFRR_UP"), afrr(Direction::Up));
    all.insert(Product::named("AFRR_DOWN"), afrr(Direction::Down));
    all
}

pub fn dutch() -> Products {
    coupled()
}

/// The auctions that several countries hold together.
fn coupled() -> Products {
    let fcr = ReserveRules {
        direction: Direction::Both,
        block_hours: 4,
        pricing: Pricing::AsCleared,
        price_unit: PriceUnit::PerMw,
        step_mw: Mw::whole(1),
        power_per_mw: Ratio::thousandths(1_250),
        energy_minutes: 15,
    };
    let ida3 =
        ProductRules { same_day: true, delivery_from: ClockTime::at(12, 0), ..closing_at(10) };
    let all = [
        (
            "FCR",
            ProductRules { reserve: Some(fcr), bid_time: ClockTime::at(7, 0), ..closing_at(8) },
        ),
        ("IDA1", closing_at(15)),
        ("IDA2", closing_at(22)),
        ("IDA3", ida3),
    ];
    all.into_iter().map(|(name, rules)| (Product::named(name), rules)).collect()
}

/// The bid is made half an hour before the gate, and the result is due half an hour after it.
const fn closing_at(hour: i8) -> ProductRules {
    ProductRules {
        bid_time: ClockTime::at(hour - 1, 30),
        gate_closure_time: ClockTime::at(hour, 0),
        award_time: ClockTime::at(hour, 30),
        same_day: false,
        delivery_from: ClockTime::MIDNIGHT,
        reserve: None,
    }
}
