//! The ledger, newest first.

use askama::Template;
use serde_json::json;
use vppflow_domain::event::LedgerEntry;
use vppflow_domain::view::Dated;

use super::ROWS;
use crate::figure::Figure;
use crate::frame::{Pager, Shown};
use crate::language::Language;
use crate::visit::PoolVisit;

#[derive(Template)]
#[template(path = "ledger.html")]
struct Ledger<'a> {
    t: Language,
    at: &'a PoolVisit,
    entries: Vec<Dated<LedgerEntry>>,
    pager: Pager,
}

pub async fn ledger(at: PoolVisit) -> Shown {
    let page = at.page("ledger", ROWS, json!({"reversed": true})).await?;
    let (t, pager) = (at.t, at.pager(&page.next));
    at.show(t.pick("Ledger", "台账"), &Ledger { t, at: &at, entries: page.items, pager })
}
