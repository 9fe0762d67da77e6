//! What gateways have answered.

use vppflow_domain::refusal::Refusal;
use vppflow_state::{Pool, ReceiptLine};
use vppflow_views::{PageBuilder, dated};

pub fn receipts(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    page.of_table::<ReceiptLine, _>(pool, |&seq, _| dated!(pool, seq, GatewayReceipt))
}
