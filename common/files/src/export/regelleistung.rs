//! A bid for reserve as capacity bids: the body of `POST /batch` in version 3 of
//! regelleistung.net's API for providers.

use serde_json::{Value, json};
use vppflow_domain::refusal::quoted;
use vppflow_domain::reserve::{PriceUnit, ReserveBlock};
use vppflow_domain::units::{CapacityPrice, Mw};

use super::{ReleasedBid, as_json, json_number};
use crate::error::Faults;
use crate::wording::listed;
use crate::{FileError, blocks};

/// The German grid operators, and the EIC of each one's area.
pub const CONTROL_AREAS: [(&str, &str); 4] = [
    ("50Hertz", "10YDE-VE-------2"),
    ("Amprion", "10YDE-RWENET---I"),
    ("TenneT", "10YDE-EON------1"),
    ("TransnetBW", "10YDE-ENBW-----N"),
];

/// A bid does not say what its price is for, so the product's unit has to be the tender's.
const RESERVES: [(&str, PriceUnit); 3] =
    [("FCR", PriceUnit::PerMw), ("aFRR", PriceUnit::PerMwHour), ("mFRR", PriceUnit::PerMwHour)];

const BLOCK_HOURS: u8 = 4;
const MAX_OPERATIONS: usize = 100;
const MAX_TAG_CHARS: usize = 36;

/// The file's bytes: a simple bid for each offer. `area` is one of the [`CONTROL_AREAS`].
pub fn capacity_bids(bid: &ReleasedBid<'_>, area: &str) -> Result<Vec<u8>, FileError> {
    let product = bid.product;
    let rules = bid.auction()?.reserve.ok_or_else(|| {
        FileError::new(format!(
            "{product} is energy, and regelleistung.net takes reserve. Check --product."
        ))
    })?;
    let is_it = |(name, unit): &&(&str, PriceUnit)| {
        blocks::product_name(name, &blocks::name(&rules, 1)).as_deref() == Some(product.as_str())
            && (*unit, BLOCK_HOURS) == (rules.price_unit, rules.block_hours)
            && (bid.market.currency == "EUR" && bid.market.time_zone.to_string() == "Europe/Berlin")
    };
    let (reserve, _) = RESERVES.iter().find(is_it).ok_or_else(|| {
        FileError::new(format!(
            "regelleistung.net has no tender like this market's {product}: it takes German FCR, \
             aFRR and mFRR. Write the bid as a table."
        ))
    })?;
    let is_named = |it: &&(&str, &str)| it.0.eq_ignore_ascii_case(area) || it.1 == area;
    let (_, zone) = CONTROL_AREAS.iter().find(is_named).ok_or_else(|| {
        let names = listed(CONTROL_AREAS.map(|it| it.0));
        FileError::new(format!("{} is no control area. Give --area one of {names}.", quoted(area)))
    })?;
    rules.check_blocks(bid.blocks).map_err(|refusal| FileError::new(refusal.message))?;
    if !(1..=MAX_OPERATIONS).contains(&bid.blocks.len()) {
        return Err(FileError::new(format!(
            "The bid has {} offers, and a batch takes 1 to {MAX_OPERATIONS}. Write it as a table.",
            bid.blocks.len()
        )));
    }
    let is_plain = |it: &char| it.is_ascii_alphanumeric() || "_-".contains(*it);
    let tag = String::from_iter(bid.id.chars().filter(is_plain).take(MAX_TAG_CHARS));
    let operation = |offer: &ReserveBlock| -> Result<Value, FileError> {
        let (name, cent) = (blocks::name(&rules, offer.block), CapacityPrice::thousandths(10));
        let price = rules.price_of(offer).filter(|&price| {
            price >= CapacityPrice::ZERO
                && price.in_steps_of(cent) == price
                && offer.mw.in_steps_of(Mw::whole(1)) == offer.mw
        });
        let price = price.ok_or_else(|| {
            let cause = "An offer there is whole MW, at whole cents from 0 up in the product's \
                price_unit. Correct the bid.";
            FileError::at(&name, cause)
        })?;
        Ok(json!({"method": "POST", "path": "/bids", "body": {
            "bidType": "SIMPLE",
            "market": "CAPACITY",
            "productType": reserve,
            "deliveryDate": bid.date,
            "productName": name,
            "connectingZone": {"zoneType": "LFC_AREA", "zone": zone},
            "offeredQuantity": {"quantity": json_number(offer.mw.value()), "measureUnit": "MAW"},
            "prices": [{
                "type": "OFFER",
                "amount": json_number(price.value()),
                "currency": "EUR",
                "measureUnit": "MAW",
            }],
            "tag": tag,
        }}))
    };
    Ok(as_json(&json!({"ops": Faults::gather(bid.blocks.iter().map(operation))?})))
}
