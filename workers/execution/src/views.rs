//! What gateways have answered, and what the plant has said.

mod gates;
mod loadings;
mod moment;
mod overview;
mod resource_day;
mod units;

use std::ops::Bound;

use vppflow_domain::id::{Id, Token};
use vppflow_domain::refusal::Refusal;
use vppflow_state::{Pool, ReceiptLine};
use vppflow_views::{PageBuilder, dated};

pub use self::loadings::loadings;
pub use self::moment::Moment;
pub use self::overview::overview;
pub use self::resource_day::resource_day;
pub use self::units::units;

pub fn receipts(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    page.of_table::<ReceiptLine, _>(pool, |&seq, _| dated!(pool, seq, GatewayReceipt))
}

pub fn now(
    moment: &Moment<'_, '_>,
    page: PageBuilder,
    unit: Option<&Token>,
) -> Result<PageBuilder, Refusal> {
    let rest = moment.fleet.0.range((page.after::<Id>()?, Bound::Unbounded));
    let asked = rest.filter(|(_, it)| unit.is_none_or(|unit| it.unit_id == *unit));
    Ok(page.fill(asked.map(|(id, resource)| (id.clone(), moment.item(resource)))))
}
