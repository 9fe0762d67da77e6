//! The grid connections, feeders and transformers that resources hang on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::Id;
use crate::limits::check_range;
use crate::refusal::Refusal;
use crate::resource::PowerLimit;
use crate::units::{Mw, Price};

/// Its flow is the sum of the set-points below it, less its own load and the loads below it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GridConnection {
    pub id: Id,
    /// The connection that it hangs on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Id>,
    /// The most that may flow out of it. Left out, there is no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub export_mw: Option<PowerLimit>,
    /// The most that may flow into it: zero or more. Left out, there is no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import_mw: Option<PowerLimit>,
    /// Consumption there that the pool neither controls nor trades.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub load_mw: Option<PowerLimit>,
    /// What the site pays for a MWh, if all that is below it is behind one meter. Its resources
    /// then cover its load first, sell only the rest, and charge from the grid at this price.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retail_price_per_mwh: Option<Price>,
}

impl GridConnection {
    /// The largest load that its own figures allow for. Zero if it has no import limit.
    pub fn load_rating(&self) -> Mw {
        let load = self.load_mw.as_ref().map_or(Mw::ZERO, PowerLimit::furthest);
        self.import_mw.as_ref().map_or(Mw::ZERO, |it| it.furthest().max(load))
    }

    /// Refuses figures that no connection can have. `path` is its place in the message.
    pub fn check(&self, interval_minutes: u16, path: &str) -> Result<(), Refusal> {
        let powers = [
            ("export_mw", &self.export_mw),
            ("import_mw", &self.import_mw),
            ("load_mw", &self.load_mw),
        ];
        for (name, power) in powers {
            if let Some(power) = power {
                power.check(Mw::ZERO..=Mw::LARGEST, interval_minutes, &format!("{path}.{name}"))?;
            }
        }
        let price = self.retail_price_per_mwh.unwrap_or_default();
        check_range(
            price,
            Price::ZERO..=Price::LARGEST,
            format_args!("{path}.retail_price_per_mwh"),
        )
    }
}
