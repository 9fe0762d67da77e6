//! What a plan changes for each unit, as the rows of a table.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::units::Mw;
use vppflow_views::UnitChange;

use crate::figure::Figure;

/// A set-point is in whole kW.
const PLACES: u32 = 3;

pub struct Row {
    pub unit: String,
    pub from: String,
    pub until: String,
    pub before: String,
    pub after: String,
    /// `None` if work only moves between the unit's own resources.
    pub largest: Option<String>,
}

pub fn rows(day: &MarketDay, changes: &[UnitChange]) -> Vec<Row> {
    // As few places as show every figure, so that the columns line up.
    let needed = |value: rust_decimal::Decimal| value.normalize().scale().min(PLACES);
    let energies = changes.iter().flat_map(|it| [it.before_mwh, it.after_mwh]);
    let mwh_places = energies.map(|mwh| needed(mwh.value())).max().unwrap_or(0);
    let mw_places = changes.iter().map(|it| needed(it.largest_mw.value())).max().unwrap_or(0);
    let row = |it: &UnitChange| Row {
        unit: it.unit_id.to_string(),
        from: day.label_at(it.from),
        until: day.label_at(it.until),
        before: it.before_mwh.places(mwh_places),
        after: it.after_mwh.places(mwh_places),
        largest: (!it.largest_mw.is_zero()).then(|| {
            let sign = if it.largest_mw > Mw::ZERO { "+" } else { "" };
            format!("{sign}{}", it.largest_mw.places(mw_places))
        }),
    };
    changes.iter().map(row).collect()
}
