//! A review's report.

use vppflow_domain::event::Gap;
use vppflow_pipeline::views::{ReportItem, ReviewItem};
use vppflow_state::UnitResult;

use super::{books, grouped, narrated, or_blank, plain, table};

pub fn text(ReportItem { review, settled, by_product, units, .. }: &ReportItem) -> String {
    let ReviewItem { review, narrative } = &review.data;
    let deviation = review.deviation_pct.map_or("Nothing was awarded.".into(), |pct| {
        format!("The meter deviated from the award by {pct}%.")
    });
    let settled = settled.map_or("It waits for prices to be settled.".into(), |amount| {
        format!("It settled at {}.", grouped(amount))
    });
    let (id, date, standing) = (&review.report_id, review.market_date, review.standing);
    let findings = review.findings.iter().map(|it| format!("\n  {}", plain(&it.summary)));
    let mut parts = vec![format!(
        "{id}\n{date} is {standing}. {deviation} {settled}{}{}",
        findings.collect::<String>(),
        books::products(by_product)
    )];
    parts.extend(narrative.clone().map(|words| plain(&narrated(words))));
    parts.extend(review.gap.map(gap));
    if !units.is_empty() {
        parts.push(table(
            ["Unit", "Commanded MWh", "Fulfilment", "Response cost"],
            units.iter().map(unit),
        ));
    }
    parts.join("\n\n")
}

fn gap(gap: Gap) -> String {
    let rows = [
        ("With perfect foresight", Some(gap.perfect_foresight)),
        ("  lost to reserve", gap.reserve),
        ("  lost to the forecast", Some(gap.forecast)),
        ("  lost to intraday deals", gap.intraday),
        ("  lost to capacity", Some(gap.capacity)),
        ("  lost to response", Some(gap.response)),
        ("Earned", Some(gap.earned)),
    ];
    table(
        ["After the resources' costs", "Amount"],
        rows.into_iter().filter_map(|(name, amount)| Some([name.into(), grouped(amount?)])),
    )
}

fn unit(it: &UnitResult) -> [String; 4] {
    let cost = or_blank(it.response_cost.map(grouped));
    [it.unit_id.to_string(), grouped(it.commanded_mwh), or_blank(it.fulfilment), cost]
}
