//! A provider's own bids and their results, as `GET /bids` of regelleistung.net's API lists them.

use std::path::Path;

use rust_decimal::Decimal;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::number;
use vppflow_domain::refusal::{quoted, shortened};
use vppflow_domain::reserve::{PriceUnit, Pricing, ReserveBlock, ReserveRules};
use vppflow_domain::time::Date;

use super::Inputs;
use super::reserves::{self, Days};
use crate::error::Faults;
use crate::unit::check_currency;
use crate::wording::{add_note, counted};
use crate::{FileError, Options, blocks, text};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Bid {
    market: BidMarket,
    product_type: String,
    delivery_date: Date,
    product_name: Option<String>,
    bid_type: Option<String>,
    status: String,
    accepted_quantity: Option<Quantity>,
    #[serde(default)]
    prices: Vec<Price>,
    backup_for: Option<IgnoredAny>,
    /// The results of the whole market have one, and a provider's own bids do not.
    allocation_ranking: Option<IgnoredAny>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
enum BidMarket {
    Capacity,
    Energy,
}

#[derive(Deserialize)]
struct Quantity {
    quantity: Box<RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Price {
    amount: Box<RawValue>,
    measure_unit: String,
    resolution: Option<String>,
    currency: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
}

/// `None` if the file is something else.
pub fn read(path: &Path, options: &Options) -> Result<Option<Inputs>, FileError> {
    let bytes = text::read_bytes(path, text::MAX_FILE_BYTES)?;
    let json = text::decode_as(&bytes, options.encoding, "").map(|it| it.0).unwrap_or_default();
    if !json.trim_start().starts_with('[') || !json.contains("\"deliveryDate\"") {
        return Ok(None);
    }
    let bids: Vec<Bid> = serde_json::from_str(&json).map_err(|error| {
        let cause = shortened(&error.to_string(), 200);
        FileError::new(format!(
            "This is no list of bids from regelleistung.net: {cause}. Save it again."
        ))
    })?;
    let market = options.market.clone().unwrap_or_else(|| Profile::DeLu.into());
    let count = counted(bids.len(), "bid");
    let mut notes = vec![format!("The file lists {count}. It must have all of each day's.")];
    let (mut days, mut faults) = (Days::new(), Faults::default());
    for (number, bid) in (1..).zip(&bids) {
        if bid.market == BidMarket::Capacity {
            let added = bid.add_to(&mut days, &market);
            faults.keep(added.map_err(|cause| FileError::at(format_args!("bid {number}"), cause)));
        } else {
            add_note(&mut notes, "Bids for balancing energy are left out.".into());
        }
    }
    faults.check()?;
    days.retain(|(_, product), _| options.product.as_ref().is_none_or(|given| given == product));
    if days.is_empty() {
        return Err(FileError::new(
            "The file has no bid for that capacity. Check the query, and --product.",
        ));
    }
    Ok(Some(Inputs { bodies: reserves::bodies(days, &mut notes), notes }))
}

impl Bid {
    fn add_to(&self, days: &mut Days, market: &Market) -> Result<(), String> {
        if self.allocation_ranking.is_some() {
            return Err(
                "These are the whole market's results. Save your own, from `GET /bids`.".into()
            );
        }
        if self.bid_type.as_deref().is_some_and(|it| it != "SIMPLE") || self.backup_for.is_some() {
            return Err(
                "Only simple bids of your own are read. Write this award as a table.".into()
            );
        }
        let name = self.product_name.as_deref().unwrap_or_default();
        let product = blocks::product_name(&self.product_type, name).ok_or_else(|| {
            format!(
                "Its productName {} is no block such as POS_00_04. Save it again.",
                quoted(name)
            )
        })?;
        let (product, rules) = blocks::reserve(market, &product).map_err(|it| it.to_string())?;
        let block = (1..=rules.block_count()).find(|&block| blocks::name(&rules, block) == name);
        let block = block.ok_or_else(|| {
            format!("{} is no block of {product}. Check the market's `block_hours`.", quoted(name))
        })?;
        let sold = match self.status.as_str() {
            "ACCEPTED" => Some(self.sold(&rules, block, market)?),
            "REJECTED" => None,
            _ => return Err("It has no result yet. Save the list again after the award.".into()),
        };
        days.entry((self.delivery_date, product.clone())).or_default().extend(sold);
        Ok(())
    }

    fn sold(
        &self,
        rules: &ReserveRules,
        block: usize,
        market: &Market,
    ) -> Result<ReserveBlock, String> {
        let lacking =
            |what| format!("It is accepted, but has no {what}. Write this award as a table.");
        let figure = |raw: &RawValue| {
            number::parse(raw.get().trim_matches('"')).ok().filter(|it| *it >= Decimal::ZERO)
        };
        let mw = self.accepted_quantity.as_ref().and_then(|it| figure(&it.quantity));
        let of_kind = |kind| {
            let is_it = |it: &&Price| it.kind.as_deref().unwrap_or("OFFER") == kind;
            self.prices.iter().filter(|it| it.measure_unit == "MAW").find(is_it)
        };
        let own = of_kind("OFFER").filter(|_| rules.pricing == Pricing::AsBid);
        let price = of_kind("SETTLEMENT").or(own).ok_or_else(|| lacking("settlement price"))?;
        check_currency(price.currency.as_deref().or(Some("EUR")), market)
            .map_err(|it| it.to_string())?;
        let unit = match price.resolution.as_deref() {
            None => rules.price_unit,
            Some("PT1H") => PriceUnit::PerMwHour,
            Some("PT3H" | "PT4H" | "PT5H") => PriceUnit::PerMw,
            Some(_) => return Err(lacking("price for an hour or a block")),
        };
        let mw = mw.ok_or_else(|| lacking("acceptedQuantity"))?;
        let amount = figure(&price.amount).ok_or_else(|| lacking("amount"))?;
        Ok(reserves::priced(rules, block, mw, amount, unit))
    }
}
