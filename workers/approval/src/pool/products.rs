//! What makes a market's steps and products possible.

use vppflow_domain::auction::ProductRules;
use vppflow_domain::limits::{PRODUCTS_IN_A_MARKET, check_count, check_range};
use vppflow_domain::product::Product;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::reserve::ReserveRules;
use vppflow_domain::settings::Settings;
use vppflow_domain::units::{Mw, Price, Ratio};

pub fn check(Settings { market, policy, .. }: &Settings) -> Result<(), Refusal> {
    market.quantity_step_mw.iter().try_for_each(|&it| check_step(it, "market.quantity_step_mw"))?;
    if let Some(step) = market.price_step_per_mwh {
        let path = "market.price_step_per_mwh";
        let widest =
            (market.max_bid_price_per_mwh - market.min_bid_price_per_mwh).min(Price::LARGEST);
        check_range(step, Price::thousandths(1)..=widest, path)?;
        check_places(step == step.rounded(), path)?;
    }
    check_count(market.products.len(), PRODUCTS_IN_A_MARKET, "market.products")?;
    for (product, rules) in &market.products {
        let path = format!("market.products.{product}");
        if Product::BUILT_IN.contains(product) {
            return Err(Refusal::at(Code::InvalidValue, path, "has a name that is taken").remedy(
                "Name it otherwise. The day-ahead auction's figures are the market's own.",
            ));
        }
        check_times(rules, market.interval_minutes, &path)?;
        rules.reserve.iter().try_for_each(|it| check_reserve(it, &format!("{path}.reserve")))?;
    }
    policy.products.iter().flatten().try_for_each(|it| market.check_product(it, "policy.products"))
}

fn check_step(step: Mw, path: &str) -> Result<(), Refusal> {
    check_range(step, Mw::thousandths(1)..=Mw::whole(1_000), path)?;
    check_places(step == step.rounded(), path)
}

fn check_places(has_three_at_most: bool, path: &str) -> Result<(), Refusal> {
    match has_three_at_most {
        true => Ok(()),
        false => Err(Refusal::at(Code::InvalidValue, path, "has more than three places")
            .remedy("Use a multiple of 0.001.")),
    }
}

fn check_times(rules: &ProductRules, interval_minutes: u16, path: &str) -> Result<(), Refusal> {
    let ProductRules { bid_time, gate_closure_time: gate, award_time, delivery_from, .. } = *rules;
    let block_minutes =
        rules.reserve.map_or(interval_minutes, |it| u16::from(it.block_hours.max(1)) * 60);
    let (field, time, remedy) = match () {
        () if bid_time >= gate => ("bid_time", bid_time, "Bid before the gate closes."),
        () if award_time < gate => {
            ("award_time", award_time, "The result comes after the gate closes.")
        }
        () if rules.same_day && delivery_from < gate => (
            "delivery_from",
            delivery_from,
            "On the same day, delivery begins after the gate closes.",
        ),
        () if delivery_from.minutes_after_midnight() % usize::from(block_minutes) != 0 => (
            "delivery_from",
            delivery_from,
            "Give the start of an interval, or of a reserve's block.",
        ),
        () => return Ok(()),
    };
    let cause = format!("is {time}, and bidding closes at {gate}");
    Err(Refusal::at(Code::InvalidValue, format!("{path}.{field}"), cause).remedy(remedy))
}

fn check_reserve(rules: &ReserveRules, path: &str) -> Result<(), Refusal> {
    if !24u8.is_multiple_of(rules.block_hours) {
        let (path, cause) = (format!("{path}.block_hours"), format!("is {}", rules.block_hours));
        return Err(
            Refusal::at(Code::InvalidValue, path, cause).remedy("Use 1, 2, 3, 4, 6, 8, 12 or 24.")
        );
    }
    check_step(rules.step_mw, &format!("{path}.step_mw"))?;
    check_range(
        rules.power_per_mw,
        Ratio::ONE..=Ratio::whole(10),
        format_args!("{path}.power_per_mw"),
    )?;
    check_range(rules.energy_minutes, 0..=1_440, format_args!("{path}.energy_minutes"))
}
