//! Why a plan was made, what it changes, and which units did not take it.

use vppflow_domain::market::Market;
use vppflow_views::{Briefing, FailedUnit, UnitChange};

use super::{grouped, plain, table};

/// `None` for a proposal of which there is nothing to say. No line starts with a name from the
/// pool, so a script can still take those that do for the rows of a table above.
pub fn text(it: &Briefing, market: &Market) -> Option<String> {
    let (id, mut parts) = (&it.proposal.proposal_id, Vec::new());
    if !it.causes.is_empty() {
        let causes = Vec::from_iter(it.causes.iter().map(|cause| plain(&cause.to_string())));
        parts.push(under(&format!("Why {id} was made:"), &causes.join("\n")));
    }
    if let Some(day) = it.market_date.filter(|_| !it.changes.is_empty()).map(|it| market.day(it)) {
        let row = |it: &UnitChange| {
            let (from, until) = (day.label_at(it.from), day.label_at(it.until));
            let [before, after] = [it.before_mwh, it.after_mwh].map(grouped);
            [it.unit_id.to_string(), from, until, before, after, grouped(it.largest_mw)]
        };
        let header = ["Unit", "From", "Until", "MWh before", "MWh after", "Largest change, MW"];
        let rows = table(header, it.changes.iter().map(row));
        parts.push(under("What it changes:", &(rows + &rest(it.changed_units, it.changes.len()))));
    }
    if !it.failed_units.is_empty() {
        let row =
            |it: &FailedUnit| [it.unit_id.to_string(), it.code.to_string(), it.message.clone()];
        let rows = table(["Unit", "Code", "Message"], it.failed_units.iter().map(row));
        let rows = rows + &rest(it.failed_count, it.failed_units.len());
        parts.push(under(&format!("The units that did not take {id}:"), &rows));
    }
    (!parts.is_empty()).then(|| parts.join("\n"))
}

fn under(heading: &str, text: &str) -> String {
    text.lines().fold(heading.to_owned(), |all, line| format!("{all}\n  {line}"))
}

fn rest(count: usize, listed: usize) -> String {
    match count.saturating_sub(listed) {
        0 => String::new(),
        more => format!("\n… and {} more.", grouped(more)),
    }
}
